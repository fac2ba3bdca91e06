/* Whether a good result was earned: did every test that the user had still have to be met? */
#pragma once

#include "feedback/tests/work.h"

/* Sets suite->silenced to a list as below, running the original tests if need be. False if that
 * was interrupted. */
bool audit_suite(struct test_suite *suite, struct work *work);

/* Whether the suite's last run is acceptable, with no test file changed and no test gone. */
bool audit_is_needless(const struct test_suite *suite, const struct work *work);

/* The caller's list of the tests that were dropped or changed: {"name", "change", "why"?}.
 * `suite` has an acceptable run of the present files. `changes` holds the struct test_change, and
 * `original` is the run with those taken back, or NULL if there was none. If the user has
 * edited tests meanwhile, only those that still run there are missed. */
cJSON *audit_results(const struct test_suite *suite, const struct test_report *original,
                     const GPtrArray *changes, bool user_took_part);

/* The caller's text with a line for each finding. Past about `budget` bytes it counts the rest. */
char *audit_describe(const cJSON *findings, bool with_reasons, size_t budget);
