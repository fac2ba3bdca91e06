/* JUnit XML documents, each from the start of a line, among other output. */
#pragma once

#include "base/test_output/report.h"

/* Past these a document is cut short. */
enum { JUNIT_NODE_LIMIT = 16 << 20, JUNIT_DEPTH_LIMIT = 64 };

struct junit *junit_new(void);

/* Whether the bytes, a line or a part of one, belonged to a document. */
bool junit_feed(struct junit *self, const char *bytes, size_t length, bool starts_line);

/* Frees the reader. If there were test cases they replace those of *report, which are the same
 * tests under other names when a command prints both its progress and its report. */
void junit_finish(struct junit *self, struct test_report **report);
