#include "agent/ui/terminal/slash.h"

static bool run(struct chat *chat, G_GNUC_UNUSED const char *argument, GError **error)
{
    return chat_switch(chat, NULL, error) && chat_say(chat, "This is a new session.");
}

const struct slash slash_new = {
    .summary = "Start a new session",
    .run = run,
};
