/* Tool calls in Claude Code's names and fields, which the scripts that users have depend on. */
#pragma once

#include "tools/tool.h"

/* Sets tool_name, tool_input and tool_use_id in `input`. */
void dialect_describe_call(const struct tool_call *call, cJSON *input);

/* The caller's tool_response. */
cJSON *dialect_response(const struct tool_call *call, const char *output, bool failed);

/* Replaces the call's arguments with a script's updatedInput, if the tool accepts that. */
bool dialect_update_call(struct tool_call *call, const cJSON *updated, GError **error);
