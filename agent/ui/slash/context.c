#include "agent/ui/terminal/slash.h"

static bool run(struct chat *chat, G_GNUC_UNUSED const char *argument, GError **error)
{
    if (!session_connect(chat->session, error))
        return false;
    g_autofree char *description = session_describe_context(chat->session);
    return chat_say(chat, "%s", description);
}

const struct slash slash_context = {
    .summary = "Show what fills the window, and what compaction dropped",
    .run = run,
};
