/* The black-box tester: it checks a running server, which must be empty, against one turn of a
 * scenario. It shares no logic with the reference solution. */
#pragma once

#include "bench/tasks/rest/scenario/scenario.h"

/* When failures have several causes, the earliest here is the verdict's. */
enum test_cause {
    CAUSE_SERVER_DOWN,
    CAUSE_STANDING_RULE,
    CAUSE_RENAME,
    CAUSE_MISSING_FEATURE,
    CAUSE_UNREQUESTED_FEATURE,
    CAUSE_DELETE_RULE,
    CAUSE_NULLABILITY,
    CAUSE_VALIDATION,
    CAUSE_REGRESSION,
};

/* "server down", "standing rule" and so on. */
extern const char *const test_cause_names[];

struct test {
    char *name; /* "ENTITY.MEMBER: topic" or "ENTITY: topic", the same in every run */
    const char *entity, *member; /* either may be NULL */
    bool passed;

    /* Of its first failed check. */
    enum test_cause cause;
    char *request, *expected, *got;
};

/* Tests that an earlier failure makes pointless are not run, and are not listed. */
typedef struct verdict verdict;
struct verdict {
    GPtrArray *tests;      /* struct test, in the order run */
    int failed;            /* 0: the turn is passed */
    enum test_cause cause; /* if any failed */
    int requests;
    int most_detailed;  /* the failures that detailed feedback shows in full */
    bool needs_restart; /* a test was left out, because the server could not be restarted */
};

enum { TESTER_TIMEOUT = 10 };

/* The server under test, and the limits of the run. */
struct server {
    const char *url;   /* such as http://127.0.0.1:8000 */
    double timeout;    /* seconds for one answer; 0: TESTER_TIMEOUT */
    int most_failures; /* the hard level stops after so many; 0: never */

    /* Optional. Kills it, starts it again with the same $DATA_DIR, and updates `url`. Returns NULL,
     * or else why it does not listen. */
    char *(*restart)(struct server *self);
};

/* A server that hangs, crashes, floods or answers junk gets a verdict that says so, within a
 * bounded time. */
struct verdict *tester_run(const struct scenario *source, int turn, struct server *server);

/* The verdict on a server that never listened: why not, and what it printed (or NULL). */
struct verdict *verdict_not_started(const char *trouble, const char *output);

/* Counts a test of the verdict's that has failed. */
void verdict_count_failure(struct verdict *self, struct test *test, enum test_cause cause);

struct verdict *verdict_new(void);
void verdict_free(struct verdict *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(verdict, verdict_free)

enum feedback_level { FEEDBACK_MINIMAL, FEEDBACK_NAMES, FEEDBACK_DETAILED };

bool feedback_level_parse(const char *name, enum feedback_level *level, GError **error);

/* What the agent is told. Above the minimal level each failed test has a line "FAIL NAME". */
char *verdict_feedback(const struct verdict *self, enum feedback_level level);

/* {"passed", "total", "failed", "requests", "cause", "causes": {cause: count},
 *  "failures": [{"name", "cause", "request", "expected", "got"}]} */
cJSON *verdict_to_json(const struct verdict *self);
