/* Goal mode: a hook that lets no turn end until a command passes. Each time the model stops is the
 * end of a round. All of its state is in the log, so any later process takes it up. */
#pragma once

#include "feedback/goal/plan.h"
#include "feedback/tests/hook.h"

enum { GOAL_OBJECTIVE_LIMIT = 1 << 20, BRIEFING_ROOM = 6000 };

enum { GOAL_JOBS_LIMIT = 64 };

#define GOAL_WORKTREES_KEY "goal_worktrees" /* a state: the units that sub-agents have begun */

struct goal_settings {
    gint64 max_rounds, patience; /* rounds in all, and in a row without progress; 0: no limit */
    gint64 deep, joins; /* the depth, or the prerequisites, that make a unit hard; 0: never */
    bool interactive;
};

/* What only the session can do. */
struct goal_host {
    /* Puts a command of the model's to the policy, the user's hooks and the permissions. Returns
     * what may run in its place, for the caller to free. */
    char *(*approve)(void *data, const char *command, GError **error);
    void (*use_stronger)(void *data, bool stronger);
    void *data;
};

struct goal {
    struct history *history;
    struct test_guard *guard; /* runs the command, and audits a pass */
    struct test_suite *suite; /* the command's, while a turn works on the goal */
    struct goal_settings settings;
    struct goal_host host;
};

/* The data of each is a struct goal. One hook comes before the tests' and one after it. */
extern const struct hook goal_setup_hook, goal_hook;
extern const struct tool tool_plan;

/* Replaces the goal, and the plan. `given` may be NULL. */
void goal_set(struct history *history, const char *objective, const char *verify,
              const struct plan *given);
void goal_clear(struct history *history);

/* {"objective", "verify"}, borrowed, or NULL. */
const cJSON *goal_get(struct history *history);

/* {"status", "round", "idle"}, and the best so far of "units", "passed" and "failed", with the last
 * round's "files". Borrowed, or NULL. */
const cJSON *goal_progress(struct history *history);

/* Whether there is one that is neither met nor given up. */
bool goal_is_active(struct history *history);

/* How many sub-agents work on its units at once; 0 if the model does them itself. */
guint goal_jobs(struct history *history);
void goal_set_jobs(struct history *history, guint jobs);

/* Whether a unit is one for the stronger profile. */
bool goal_finds_hard(const struct goal *self, const struct unit *unit);

/* Makes the goal active again, with fresh limits if it had ended. */
void goal_revive(struct history *history);

/* For the caller to free: the prompt that starts or resumes the work, which holds the user's words
 * alone, and the goal for people. */
char *goal_prompt(struct history *history);
char *goal_describe(struct history *history);

/* Runs a unit's check. Returns NULL if it passes, or else why not, for the caller to free. */
char *unit_check(const struct unit *unit, struct test_guard *guard);
