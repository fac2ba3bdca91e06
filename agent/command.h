/* stamina's subcommands: agent/commands/NAME.c defines command_NAME. The one whose name is ""
 * runs when no other is named. */
#pragma once

#include "base/cli.h"

#define ENTRY(name) extern const struct command command_##name;
#include "agent/commands/all.inc"
#undef ENTRY

/* All of them, then NULL. */
extern const struct command *const agent_commands[];
