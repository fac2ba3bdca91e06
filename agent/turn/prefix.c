/* The fixed start of every request. It is stored in the log, so that it stays the same across
 * resumes and releases for as long as the prompt cache depends on it. */
#include "agent/features/instructions.h"
#include "agent/model/model.h"
#include "agent/turn/turn.h"
#include "base/json_compare.h"
#include "base/secret.h"

#include <sys/utsname.h>

static const char system_prompt[] = {
#include "agent/turn/system.md.inc"
};

static cJSON *describe(const struct session *session)
{
    struct utsname system;
    uname(&system);
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *day = g_date_time_format(now, "%F");
    g_autofree char *folder = g_utf8_make_valid(session->workspace->directory, -1);
    char *prompt =
        g_strdup_printf("%s\nWorking folder: %s\nSystem: %s. Date: %s.\n%s", system_prompt, folder,
                        system.sysname, day, session->prompt->str);
    return json_object("model", json_string(session->model->name), "api",
                       json_string(session->model->wire->name), "directory", json_string(folder),
                       "system", json_string_take(prompt), "tools",
                       json_copy(toolbox_describe(session->tools)), NULL);
}

static bool differ(const cJSON *a, const cJSON *b, const char *member)
{
    return !json_same(json_get(a, member), json_get(b, member));
}

bool setup_refresh(struct session *session, bool afresh, GError **error)
{
    const cJSON *old = history_setup(session->history);
    g_autoptr(cJSON) now = describe(session);
    if (!session_add_instructions(session, now, error))
        return false;
    /* Redacted as the log has it, or it would seem to change at every turn. */
    secret_redact_json(now, NULL);
    if (differ(old, now, "model") || differ(old, now, "api") || differ(old, now, "tools") ||
        differ(old, now, "directory") ||
        (afresh && (differ(old, now, "system") || differ(old, now, "instructions"))))
        history_record(session->history, "setup", g_steal_pointer(&now));
    return true;
}

void setup_repeat(struct history *history)
{
    cJSON *setup = json_copy(history_setup(history));
    json_set(setup, "seq", NULL);
    json_set(setup, "repeated", json_bool(true));
    history_record(history, "setup", setup);
}
