#include "agent/session/slash.h"

static bool rewind_to(struct slash_call *call, const char *name, GError **error)
{
    static const enum restore_flags flags[] = {RESTORE_BOTH, RESTORE_FILES, RESTORE_CONVERSATION};
    static const struct choice choices[] = {
        {'b', CHOICE_ALLOW_ONCE, "Both files and conversation"},
        {'f', CHOICE_ALLOW_ONCE, "Files only"},
        {'c', CHOICE_ALLOW_ONCE, "Conversation only"},
        {'n', CHOICE_REJECT, "Nothing"},
        {0},
    };
    struct question question = {"Take back what?", .choices = choices};
    int choice = call->session->frontend->ask ? session_ask(call->session, &question) : 0;
    return choice == NO_ANSWER || choices[choice].kind == CHOICE_REJECT ||
           slash_restore(call, name, flags[choice], error);
}

static bool run(struct slash_call *call, const char *name, GError **error)
{
    if (name)
        return rewind_to(call, name, error);
    g_autoptr(cJSON) list = checkpoints_list(call->session->checkpoints, false, error);
    if (!list)
        return false;
    if (!list->child)
        return slash_say(call, "This session has no checkpoint yet.");
    while (list->child) {
        g_autoptr(cJSON) newest = cJSON_DetachItemViaPointer(list, json_last(list));
        g_autofree char *id = g_strdup_printf("%d", (int)json_get_int(newest, "id", 0));
        g_autofree char *summary = checkpoint_summary(newest);
        slash_offer(call, id, summary);
    }
    return slash_pick(call, "Go back to which checkpoint?");
}

const struct slash slash_rewind = {
    .arguments = "[NUMBER]",
    .summary = "Take the files or the conversation back to a checkpoint",
    .run = run,
};
