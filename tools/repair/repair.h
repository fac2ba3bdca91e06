/* Repairing malformed tool calls in a reply, where only one reading is possible. No I/O. */
#pragma once

#include "tools/tool.h"

/* `reply` has "text", "reasoning", "finish" and "calls": [{"id", "name", "raw"}], where "raw" is
 * the text of the arguments as it came. Any of them may be absent.
 *
 * Afterwards each call has "arguments", an object, in place of "raw". One that cannot be repaired
 * keeps "raw" and gains "error", a message for the model; one that came with "error" is left
 * alone. Calls written as text move from "text" or "reasoning" to "calls", with no id. If text was
 * meant as a call and cannot be read, the reply gains "error". Each repair is named in "repairs",
 * a list of short strings. Whether names and arguments then fit the tools is for tool_check. */
void repair_reply(const struct toolbox *tools, cJSON *reply);

/* A step of that: renames and converts members of `arguments` to fit a JSON Schema. What it
 * changed is added to `repairs`, a JSON array that may be NULL. */
void repair_arguments(cJSON *arguments, const cJSON *schema, cJSON *repairs);
