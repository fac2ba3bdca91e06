/* Gives a plan's ready units to sub-agents, as many at once as the goal's --jobs, and lands their
 * work. What is under way is kept in the log, so a later turn or process takes it up. */
#pragma once

#include "agent/session/session.h"
#include "feedback/goal/goal.h"

struct scheduler {
    struct session *session;
    struct goal *goal;
    GHashTable *given_up; /* the ids of the units that are left to the model; it owns its keys */
};

/* Works until no unit is ready. It tells the model the result in `event`, which is of
 * HOOK_BEFORE_STEP, or halts that. */
enum verdict scheduler_run(struct scheduler *self, struct hook_event *event);

/* Settles a landing that an earlier process left half done, if there is one. */
bool scheduler_recover(const struct scheduler *self, GError **error);

/* Does nothing while a job or a landing still needs them. */
void scheduler_remove_worktrees(const struct scheduler *self);
