#include "agent/ui/terminal/slash.h"

#include "agent/features/goal.h"

static bool run(struct chat *chat, G_GNUC_UNUSED const char *argument, G_GNUC_UNUSED GError **error)
{
    g_autofree char *description = session_describe_plan(chat->session);
    return chat_say(chat, "%s", description);
}

const struct slash slash_plan = {
    .summary = "Show the plan, and how far it has come",
    .run = run,
};
