/* The model is shown a placeholder for each key. This keeps it from saving that over the key. */
#include "agent/feature.h"
#include "agent/session.h"
#include "base/file.h"
#include "base/secret.h"

enum { FILE_LIMIT = 16 << 20 };

static enum verdict guard_keys(struct hook_event *event, G_GNUC_UNUSED void *data)
{
    const struct tool_call *call = event->call;
    const char *name = tool_string(call, "file_path");
    g_autofree char *arguments =
        name && call->tool->effects & EFFECT_WRITES ? json_print(call->arguments) : NULL;
    if (!arguments || !strstr(arguments, SECRET_PLACEHOLDER))
        return VERDICT_PASS;
    g_autofree char *path = workspace_resolve(call->workspace, name);
    g_autoptr(GString) content = path ? file_read(path, FILE_LIMIT, NULL) : NULL;
    if (!content || !secret_redact(content))
        return VERDICT_PASS;
    hook_note(event, "Not run: this file holds a key, which you are shown as " SECRET_PLACEHOLDER
                     ". Use edit on other text, and leave the key as it is.");
    return VERDICT_BLOCK;
}

static const struct hook hook = {"keys", ORDER_POLICY, {[HOOK_BEFORE_TOOL] = guard_keys}};

static bool attach(struct session *session, G_GNUC_UNUSED GError **error)
{
    hooks_add(session->hooks, &hook, NULL);
    return true;
}

const struct feature feature_keys = {.attach = attach};
