#include "agent/command.h"
#include "agent/restore_command.h"

static int run(const struct command *self, int argc, char **argv)
{
    return restore_command(self, true, argc, argv);
}

const struct command command_rollback = {
    .name = "rollback",
    .arguments = "[NUMBER | green | start]",
    .summary = "Go back to a checkpoint, by default the last green one",
    .details = "A checkpoint is green if its tests passed, apart from known failures.\n\n"
               "Examples:\n"
               "  stamina rollback 12\n"
               "  stamina rollback green --files",
    .run = run,
};
