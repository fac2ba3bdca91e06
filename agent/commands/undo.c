#include "agent/command.h"
#include "agent/going_back.h"

static int run(const struct command *self, int argc, char **argv)
{
    return go_back_command(self, false, argc, argv);
}

const struct command command_undo = {
    .name = "undo",
    .arguments = "",
    .summary = "Take back the last turn: its changes to files, and its conversation",
    .details = "Run it again to take back the turn before. Your own changes to other files stay.",
    .run = run,
};
