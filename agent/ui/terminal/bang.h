/* "!command": the user runs a shell command, and the model is told what came of it. */
#pragma once

#include "agent/ui/terminal/chat.h"

bool bang_run(struct chat *chat, const char *command, GError **error);
