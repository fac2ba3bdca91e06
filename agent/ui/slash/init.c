#include "agent/ui/terminal/slash.h"

static const char prompt[] = {
#include "agent/ui/slash/init.md.inc"
};

static bool run(struct chat *chat, G_GNUC_UNUSED const char *argument, GError **error)
{
    return chat_turn(chat, prompt, error);
}

const struct slash slash_init = {
    .summary = "Have the model draft an AGENTS.md for this project",
    .run = run,
};
