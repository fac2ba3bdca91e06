/* What the model has done to the project in this turn, as far as the tests care. A change is the
 * model's if one of its calls or jobs could have made it, and otherwise the user's. */
#pragma once

#include "feedback/tests/audit/originals.h"
#include "feedback/tests/suite.h"

struct work {
    const struct test_site *site;
    struct stamps *stamps;       /* NULL while there is nothing to test */
    struct originals *originals; /* NULL if the project had no tests when the model began */

    int actions;    /* calls that could change anything */
    int changes;    /* times that the model changed files */
    bool in_batch;  /* it has acted since the last look at the files */
    bool had_jobs;  /* at the last look */
    bool is_shared; /* a sub-agent may be changing files at this moment */
    bool changed_code, user_changed_tests;
};

/* Frees what it holds, and leaves it ready for the next turn. */
void work_reset(struct work *self);

/* The id of the files at the last look, borrowed. It takes the first look if need be. */
const char *work_files(struct work *self);

/* Copies the test files, and the scripts that the commands of `suites` name, unless that is done or
 * the model has already changed something. */
void work_keep_originals(struct work *self, const GPtrArray *suites);

/* Takes up the originals of an earlier turn. What changed since is put down to `author`. */
void work_resume(struct work *self, enum changed_by author);

/* Looks at the files. Returns whether any changed; the folders in which the model changed some are
 * added to the set `folders`, which takes them. */
bool work_look(struct work *self, GHashTable *folders);

/* Looks at the files after Stamina's own doing, such as a test run, which counts as no change. */
void work_absorb(struct work *self, enum changed_by author);

/* The caller's struct test_change for each test file that the model has changed. */
GPtrArray *work_test_changes(const struct work *self);

/* Keeps the originals for a later turn, or deletes them. */
void work_end(struct work *self, bool stays_open);
