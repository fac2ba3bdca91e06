#include "agent/command.h"
#include "agent/going_back.h"

static int run(const struct command *self, int argc, char **argv)
{
    return go_back_command(self, true, argc, argv);
}

const struct command command_rollback = {
    .name = "rollback",
    .arguments = "[NUMBER | green | start]",
    .summary = "Go back to a checkpoint, by default the last one with green tests",
    .details = "Examples:\n"
               "  stamina rollback 12\n"
               "  stamina rollback green --files",
    .run = run,
};
