/* What `stamina undo` and `stamina rollback` share. */
#pragma once

#include "base/cli.h"

/* Runs either command. With `named`, its argument is the checkpoint to go back to. */
int go_back_command(const struct command *command, bool named, int argc, char **argv);
