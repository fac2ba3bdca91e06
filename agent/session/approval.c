#include "agent/session/approval.h"

#include "base/error.h"

bool session_approve_call(struct session *session, struct tool_call *call, const char *purpose,
                          GError **error)
{
    g_auto(hook_event) event = {HOOK_BEFORE_TOOL, .call = call, .purpose = purpose};
    return hooks_run(session->hooks, &event) == VERDICT_PASS ||
           error_set(error, "%s", event.note ? event.note : "It was refused.");
}

char *session_approve_command(struct session *session, const char *command, const char *purpose,
                              GError **error)
{
    const struct tool *bash = toolbox_find(session->tools, "bash");
    if (!bash) {
        error_set(error, "This session runs no commands.");
        return NULL;
    }
    g_autoptr(cJSON) arguments = json_object("command", json_string(command), NULL);
    g_autoptr(cJSON) details = json_object(NULL);
    struct tool_call call = {bash,
                             purpose ? "test_command" : "plan_check",
                             arguments,
                             details,
                             toolbox_data(session->tools, bash),
                             session->workspace,
                             session->history};
    return session_approve_call(session, &call, purpose, error)
               ? g_strdup(tool_string(&call, "command"))
               : NULL;
}
