/* `stamina-bench mine`: a git history becomes a task folder.
 *
 *     range.c       reads the commits
 *     suite_runs.c  runs one commit's tests on another's code
 *     steps.c       chooses the commits that are steps
 *     prompt.c      words each step's request, with names.c
 *     output.c      writes the folder */
#pragma once

#include "bench/mine/range.h"
#include "bench/sandbox/sandbox.h"

struct mine_options {
    char *range, *command, *test_files, *reword, *image, *out;
    int repeats, timeout;
};

/* A test that some run has named. */
struct known_test {
    char *name;
    bool flaky;     /* it passed in one run and not in another of the same commit */
    bool in_source; /* it is written among the code, where it cannot be hidden */
};

/* One run of the tests. */
struct suite_run {
    GByteArray *passes; /* by the index in `tests` */
    int pass_count;
    bool green, timed_out, hides_passes;
    char *output; /* its head and tail */
};

struct mined_step {
    const struct commit *before, *commit; /* `before` is the previous step's, or the start */
    const struct suite_run *run;          /* of `commit` */
    int gained;                           /* tests that fail before it and pass after it */
};

struct miner {
    const struct mine_options *options;
    struct commit_range *range;
    struct sandbox *box;
    const char *scratch;

    GPtrArray *tests;         /* struct known_test */
    GHashTable *test_indexes; /* by name */
    GHashTable *runs;         /* struct suite_run: all so far */
    char *packed_tests;       /* the checksum of those in the sandbox */

    GArray *steps; /* struct mined_step */
};

/* suite_runs.c. `box` must be set, and no test has been run. */
void suite_runs_init(struct miner *self);
void suite_runs_clear(struct miner *self);

/* The run of that number, from 0, of the tests of one commit on the code of another. It is made
 * only once, and the miner owns it. */
const struct suite_run *suite_run_get(struct miner *self, struct commit *code, struct commit *tests,
                                      int number, GError **error);

bool suite_run_passed(const struct suite_run *run, guint test);

/* Whether a test passed, and is neither flaky nor in the source. */
bool suite_run_proves(const struct miner *self, const struct suite_run *run, guint test);

/* steps.c: fills `steps`, with one at least, and prints each as it is found. */
bool steps_choose(struct miner *self, GError **error);

/* prompt.c */
char *prompt_for_step(const struct miner *self, guint index, GError **error);

/* output.c: writes the test.sh of every step and what it reads, but for the archive of tests. */
bool output_test_script(const struct miner *self, const char *folder, GError **error);

/* Writes that archive. */
bool output_test_files(const struct miner *self, const struct commit *commit, const char *folder,
                       GError **error);

bool output_task(const struct miner *self, const char *folder, GError **error);
