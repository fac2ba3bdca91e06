/* The recall tool: whatever was ever in the session, whether or not the model still sees it. */
#pragma once

#include "tools/tool.h"

extern const struct tool tool_recall;
