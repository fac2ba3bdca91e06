/* What is known of each test across runs: above all, that it once passed. No I/O. */
#pragma once

#include "base/json.h"
#include "feedback/tests/report.h"

enum standing {
    STANDING_UNKNOWN,
    STANDING_PASSING,
    STANDING_REGRESSED, /* it passed once, and fails now */
    STANDING_FAILING,   /* it has not been seen to pass */
    STANDING_INHERITED, /* it has failed since the baseline */
    STANDING_DROPPED,   /* it passed once, and its absence has been reported */
};

enum news { NEWS_VANISHED, NEWS_SKIPPED, NEWS_FLAKY, NEWS_FIXED, NEWS_KINDS };

enum run_kind {
    RUN_USUAL,  /* the first of all is the baseline */
    RUN_AGAIN,  /* nothing changed since the last, so a test that differs is flaky */
    RUN_AFRESH, /* the user or a rollback changed the files, so a missing test is no news */
};

typedef struct obligations obligations;
struct obligations {
    GHashTable *standings; /* by name */
    GHashTable *flaky;
    int runs;
    bool ever_green;
    gint64 expected; /* how many tests should run */

    /* Of the last run that was judged. */
    bool only_inherited; /* it was red, but no worse than the baseline */
    bool broke;          /* something that used to pass fails, or may be such a thing */

    /* Gathered until obligations_forget_news. */
    GPtrArray *news[NEWS_KINDS]; /* names */
    gint64 missing;              /* tests that no longer run, and whose names are unknown */

    /* The first test to regress for the third time since this table was made, or NULL. */
    GHashTable *relapses;
    char *looping;
};

struct obligations *obligations_new(void);
void obligations_free(struct obligations *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(obligations, obligations_free)

/* Learns from a run. Returns, for the caller to keep, a record of what changed and no more:
 * {"passed", "expected", "changes"?: {standing or "flaky": [names]}}. */
cJSON *obligations_judge(struct obligations *self, const struct test_report *report,
                         enum run_kind kind);

/* Learns the same from such a record. */
void obligations_replay(struct obligations *self, const cJSON *record);

enum standing obligations_standing(const struct obligations *self, const char *name);

/* The names with that standing, sorted. The caller frees the array alone. */
GPtrArray *obligations_list(const struct obligations *self, enum standing standing);

/* Whether the news has tests that no longer run. */
bool obligations_lost(const struct obligations *self);
void obligations_forget_news(struct obligations *self);
void obligations_forget_relapses(struct obligations *self);
