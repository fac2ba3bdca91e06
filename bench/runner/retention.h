/* What a request still holds after a compaction, and what an agent
 * has to fetch again. It looks at text alone, so it favours no agent's layout. */
#pragma once

#include "base/json.h"

/* Every string of a request's body but its tools, with runs of white space folded. */
char *request_text(const cJSON *request);

/* The bytes of those strings. Some agents offer fewer tools at times, with no compaction. */
size_t request_size(const cJSON *request);

/* How many of the rules in `facts` such a text lacks. A rule's label, such as "[3.0]", is no part
 * of it. */
int retention_missing_rules(const char *text, const cJSON *facts);

/* How many of `facts` ({"rules": sentences, "names": identifiers}) occur in such a text:
 * {"rules", "rules_kept", "names", "names_kept"}. */
cJSON *retention_measure(const char *text, const cJSON *facts);

/* Whether most of `summary` occurs in such a text. */
bool retention_has_summary(const char *text, const char *summary);

/* The shell command that a tool call runs, borrowed, or "". */
const char *call_command(const cJSON *arguments);

/* The last part of the path of the file that a tool call reads or writes, or NULL. */
char *call_file(const char *tool, const cJSON *arguments, bool *reads);
