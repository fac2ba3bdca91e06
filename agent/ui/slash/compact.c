#include "agent/ui/terminal/slash.h"

static bool run(struct chat *chat, const char *focus, GError **error)
{
    return session_connect(chat->session, error) && session_compact(chat->session, focus, error);
}

const struct slash slash_compact = {
    .arguments = "[FOCUS]",
    .summary = "Make room in the window now; FOCUS says what matters",
    .run = run,
};
