#include "agent/command.h"
#include "agent/restore_command.h"

static int run(const struct command *self, int argc, char **argv)
{
    return restore_command(self, false, argc, argv);
}

const struct command command_undo = {
    .name = "undo",
    .arguments = "",
    .summary = "Take back the last turn's changes and messages",
    .details = "Run it again to take back the turn before. Your own changes stay.\n"
               "It exits 1 if it had to leave anything out, and says first what and why.",
    .run = run,
};
