#include "agent/ui/terminal/slash.h"

static bool run(struct chat *chat, G_GNUC_UNUSED const char *argument, G_GNUC_UNUSED GError **error)
{
    chat->leaving = true;
    return true;
}

const struct slash slash_exit = {
    .summary = "Leave; the session is kept",
    .run = run,
};
