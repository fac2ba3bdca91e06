/* The state of the process that drives a run (see run.h), and its parts. */
#pragma once

#include "bench/runner/installed_agent.h"
#include "bench/runner/record.h"
#include "bench/runner/run.h"

#define TEST_COMMAND "run-tests"

/* Backups (run_folder.h) in the run's folder, until it ends. */
#define BACKUP "backup"            /* of the agent's folders, labelled as `progress` says */
#define KEPT_REFERENCE "reference" /* of a workspace, labelled with its turn */

struct driver {
    const struct assignment *assignment;
    const struct arm *arm;
    const struct task *task;
    int link; /* to the gateway */
    const char *agent_key;

    char *folder; /* the run's */
    struct installed_agent *installed;
    int test_listener; /* what TEST_COMMAND connects to; -1 while tests are hidden */
    int record;
    cJSON *unwritten; /* lines that go before the next result */
    struct progress progress;
    char *feedback; /* of the last attempt, if it failed */
    GTree *sources; /* of the workspace after the last attempt or replacement */
};

/* run.c: appends a line to the results, and advances `progress`. */
bool driver_append(struct driver *driver, const cJSON *line, GError **error);

/* play.c: plays the turns that are left. */
enum run_outcome driver_play(struct driver *driver, GError **error);

/* visible_tests.c: puts TEST_COMMAND on the agent's PATH. */
bool driver_offer_tests(struct driver *driver, GError **error);

/* Answers one use of that command, and counts it in `attempt`. */
void driver_serve_tests(const struct driver *driver, cJSON *attempt);

/* launch.c: gives the agent `prompt` and waits for it to finish, restarting it after a crash. Adds
 * "agent", "traffic" and "exchanges" to `attempt`. */
bool launch_attempt(struct driver *driver, const char *prompt, cJSON *attempt, GError **error);

/* Whether `attempt` is the first that this arm's agent made, and got no answer from the model. */
bool driver_is_unconnected(const struct driver *driver, const cJSON *attempt);

/* judge.c: has the task judge a copy of the workspace, and returns what it says.
 * `sources` are those of the workspace as it is now. */
cJSON *judge_workspace(const struct driver *driver, GTree *sources, GError **error);

/* reference.c: replaces the workspace, which is in BACKUP, with the reference of this turn. */
bool reference_put_in_place(const struct driver *driver, GError **error);
