#include "agent/ui/terminal/slash.h"

static bool run(struct chat *chat, G_GNUC_UNUSED const char *argument, GError **error)
{
    if (!history_turns(chat->session->history))
        return error_set(error,
                         "Nothing has been asked in this session. /resume lists the others.");
    return chat_turn(chat, NULL, error);
}

const struct slash slash_continue = {
    .summary = "Go on with a turn that was interrupted or cut short",
    .run = run,
};
