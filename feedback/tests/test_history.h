/* What is known of each test across runs: above all, that it once passed. No I/O. */
#pragma once

#include "base/json.h"
#include "base/test_output/report.h"

enum test_status {
    STATUS_UNKNOWN,
    STATUS_PASSING,
    STATUS_REGRESSED, /* it passed once, and fails now */
    STATUS_FAILING,   /* it has not been seen to pass */
    STATUS_INHERITED, /* it has failed since the baseline */
    STATUS_DROPPED,   /* it passed once, and no longer runs */
};

enum status_change { CHANGE_FLAKY, CHANGE_FIXED, CHANGE_KINDS };

enum run_kind {
    RUN_BASELINE, /* whatever differs from the last run is not the model's doing */
    RUN_USUAL,
    RUN_AGAIN, /* nothing changed since the last, so a test that differs is flaky */
};

typedef struct test_history test_history;
struct test_history {
    GHashTable *statuses; /* by name */
    GHashTable *flaky;
    int runs;
    bool ever_green, is_green;
    gint64 expected;   /* how many tests should run */
    bool never_worked; /* it has failed since the baseline, with no failing test to show for it */

    /* Since the model's work was last accepted. */
    GHashTable *before;       /* the status that each test had, if the model has changed it */
    GHashTable *left_failing; /* those that failed the last time that they ran */
    gint64 expected_before;
    bool had_known_result; /* there was a run before, and any failure in it had a name */

    /* Of the last run that was judged. */
    bool only_inherited; /* it was red, but no worse than the baseline */
    bool broke;          /* something that used to pass fails, or may be such a thing */

    /* Gathered until test_history_forget_changes. */
    GPtrArray *changes[CHANGE_KINDS]; /* names */

    /* The first test to regress for the third time since this table was made, or NULL. */
    GHashTable *relapses;
    char *looping;
};

struct test_history *test_history_new(void);
void test_history_free(struct test_history *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(test_history, test_history_free)

/* Learns from a run. Returns, for the caller to keep, a record of what changed and no more:
 * {"passed", "expected", "by_model"?, "unexplained"?, "changes"?: {status or "flaky": [names]}}. */
cJSON *test_history_judge(struct test_history *self, const struct test_report *report,
                          enum run_kind kind);

/* Learns the same from such a record. */
void test_history_replay(struct test_history *self, const cJSON *record);

enum test_status test_history_status(const struct test_history *self, const char *name);

/* The names with that status, sorted. The caller frees the array alone. */
GPtrArray *test_history_list(const struct test_history *self, enum test_status status);

bool status_is_red(enum test_status status);

/* Makes the present statuses the ones that later runs are held to. */
void test_history_accept(struct test_history *self);

void test_history_forget_changes(struct test_history *self);
void test_history_forget_relapses(struct test_history *self);
