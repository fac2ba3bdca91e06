/* Test runs in words. Returned strings are the caller's. */
#pragma once

#include "feedback/tests/obligations.h"

enum { DIGEST_LIMIT = 3600 }; /* bytes, whatever the run printed */

/* One line, such as "2 failed (1 regression), 10 passed". `known` has judged `report`. */
char *digest_summary(const struct test_report *report, const struct obligations *known);

/* Regressions, then other failures, each with its place and its reason; or if none has a reason,
 * the head and the tail of the output. "" for a green run. Paths lose the prefix `root`. */
char *digest_failures(const struct test_report *report, const struct obligations *known,
                      const char *root);

/* A line for each kind of news up to `last`, or "". With the failures it fits DIGEST_LIMIT. */
char *digest_news(const struct obligations *known, enum news last);

/* Appends "HEADING: a, b and 3 more\n" in about `room` bytes, unless there are no names. */
void digest_names(GString *out, const char *heading, const GPtrArray *names, size_t room);
