/* Test runs in words. Returned strings are the caller's. */
#pragma once

#include "feedback/tests/test_history.h"

enum { SUMMARY_LIMIT = 3600 }; /* bytes, whatever the run printed */

/* One line, such as "2 failed (1 regression), 10 passed". `known` has judged `report`. */
char *summary_line(const struct test_report *report, const struct test_history *known);

/* Regressions, then other failures, each with its place and its reason; or if none has a reason,
 * the head and the tail of the output. "" for a green run. Paths lose the prefix `root`. */
char *summary_failures(const struct test_report *report, const struct test_history *known,
                       const char *root);

/* A line for each kind of change up to `last`, or "". With the failures it fits SUMMARY_LIMIT. */
char *summary_changes(const struct test_history *known, enum status_change last);

/* Appends "HEADING: a, b and 3 more\n" in about `budget` bytes, unless there are no names. */
void summary_names(GString *out, const char *heading, const GPtrArray *names, size_t budget);
