#include "agent/ui/terminal/slash.h"

#include "agent/ui/terminal/mode.h"

static bool run(struct chat *chat, const char *name, GError **error)
{
    g_autoptr(menu) modes = mode_menu();
    if (!name)
        name = chat->console->pick(chat->console, "Work in which mode?", modes);
    return !name || (mode_set(chat->session, name, error) &&
                     chat_say(chat, "The mode is %s.", mode_of(chat->session)));
}

const struct slash slash_mode = {
    .arguments = "[NAME]",
    .summary = "Change what is asked first: ask, auto or read-only",
    .run = run,
};
