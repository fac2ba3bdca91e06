/* The parts of the protocol's ToolCall. `status` is as session_status gives it, and results are the
 * caller's. No I/O. */
#pragma once

#include "base/json.h"

/* The title, kind, locations and input of an item of a reply's "calls". */
cJSON *tool_call_describe(const cJSON *call, const cJSON *status);

/* Content for text. Editors show it as Markdown, so it goes into a code fence. */
cJSON *tool_call_text(const char *text, const char *language);

/* Content for a unified diff of the file `name`: a diff for each hunk. */
cJSON *tool_call_diffs(const char *diff, const char *name, const cJSON *status);
