#include "agent/ui/terminal/slash.h"

#include "agent/ui/terminal/restore.h"

static bool run(struct chat *chat, G_GNUC_UNUSED const char *argument, GError **error)
{
    return restore_checkpoint(chat, NULL, RESTORE_BOTH, error);
}

const struct slash slash_undo = {
    .summary = "Take back the last turn's changes and messages",
    .run = run,
};
