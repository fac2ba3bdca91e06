/* The hook that keeps work green: it runs the tests after changes and before a turn may end, and
 * decides what follows a red result. */
#pragma once

#include "feedback/hook.h"
#include "feedback/tests/suite.h"

struct guard_settings {
    int retries;
    int stronger_after; /* retries on the usual profile */
    double slow;        /* seconds; a slower suite waits for the end of the turn */
    bool rollback, interactive;
};

/* What only the session can do. */
struct guard_host {
    bool (*allows_red)(void *data, const char *digest); /* may failures from before stay? */
    void (*use_stronger)(void *data, bool stronger);
    void *data;
};

struct test_guard {
    struct test_site site;
    struct guard_settings settings;
    struct guard_host host;
    struct test_suite *suite; /* NULL: there is no test command */

    /* Set while a later hook sends the model back itself, so spent retries end no turn. */
    bool defers;

    /* The last run by this process. */
    char *tree;     /* the files as it left them, or NULL if unknown */
    bool satisfied; /* it was green, or no redder than is allowed */
    bool edited;    /* since then a file tool wrote, perhaps to a file that `tree` ignores */
    bool current;   /* since then no turn has begun, and no call could have changed anything */
    char *told;     /* its failures, if the model has them */

    /* This turn. */
    char *left; /* the files as the last turn left them tested, until this one acts; or NULL */
    bool acted; /* a call with effects came since the last request */
    bool ran, settled; /* the tests have run; the files are those of their last run */
    bool gave_up;      /* the retries ran out when the model last stopped */
    int retries;
};

extern const struct hook test_guard_hook; /* its data is a struct test_guard */

/* NULL turns the tests off. */
void test_guard_set_command(struct test_guard *self, const char *command);

/* Runs the tests now, between turns. Returns the digest for the caller to free, or NULL if
 * interrupted. */
char *test_guard_run(struct test_guard *self);

/* Frees what the hook has gathered. */
void test_guard_clear(struct test_guard *self);
