#include "agent/command.h"

const struct command *const agent_commands[] = {
#define ENTRY(name) &command_##name,
#include "agent/commands/all.inc"
#undef ENTRY
    NULL,
};
