/* The YAML between two lines of "---" at the top of a Markdown file, as skills and agents have it.
 *
 * Real files are often not valid YAML, as when a description has a colon. So each top-level key is
 * cut out and read by itself, and only front_matter_json is strict. Keys ignore letter case.
 * `text` is the whole file, with LF line ends. All results but the body are the caller's. */
#pragma once

#include "base/json.h"

/* What follows the front matter; all of `text` if it has none. */
const char *front_matter_body(const char *text);

/* A scalar, whether plain, quoted or a block, on one line of at most `limit` characters; or "". */
char *front_matter_text(const char *text, const char *key, size_t limit);

/* true, yes, on or 1, or their opposites. */
bool front_matter_flag(const char *text, const char *key, bool fallback);

/* A list of strings, from a YAML list or from words separated by commas or spaces. Brackets keep a
 * word together, as in "Bash(git add *), Read". NULL if the key is absent or has no value. */
cJSON *front_matter_list(const char *text, const char *key);

/* Any value, without aliases and at most 32 levels deep. NULL with no error if it is absent. */
cJSON *front_matter_json(const char *text, const char *key, GError **error);
