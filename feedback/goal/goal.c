/* A goal as the log's state holds it. hook.c works toward it. */
#include "feedback/goal/goal.h"

#include "base/text.h"

enum { OBJECTIVE_SHOWN = 200 };

const cJSON *goal_progress(struct history *history)
{
    return history_state(history, "goal_progress");
}

bool goal_is_active(struct history *history)
{
    return goal_get(history) && json_is(goal_progress(history), "status", "active");
}

const cJSON *goal_get(struct history *history)
{
    return history_state(history, "goal");
}

void goal_clear(struct history *history)
{
    static const char *const keys[] = {"goal",       "goal_progress", "goal_start",      "plan",
                                       "plan_marks", "goal_jobs",     GOAL_WORKTREES_KEY};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        history_set_state(history, keys[i], NULL);
}

/* The goal is written last, so a crash leaves all of this or none. */
void goal_set(struct history *history, const char *objective, const char *verify,
              const struct plan *given)
{
    goal_clear(history);
    if (given)
        plan_store(given, history);
    goal_revive(history);
    history_set_state(
        history, "goal",
        json_object("objective", json_string(objective), "verify", json_string(verify), NULL));
}

guint goal_jobs(struct history *history)
{
    return json_get_int(history_state(history, "goal_jobs"), "count", 0);
}

void goal_set_jobs(struct history *history, guint jobs)
{
    history_set_state(history, "goal_jobs",
                      jobs ? json_object("count", json_number(jobs), NULL) : NULL);
    if (!jobs)
        history_set_state(history, GOAL_WORKTREES_KEY, NULL);
}

void goal_revive(struct history *history)
{
    if (!goal_is_active(history))
        history_set_state(history, "goal_progress",
                          json_object("status", json_string("active"), NULL));
}

char *goal_prompt(struct history *history)
{
    return g_strdup(json_get_text(goal_get(history), "objective"));
}

char *goal_describe(struct history *history)
{
    const cJSON *goal = goal_get(history), *progress = goal_progress(history);
    if (!goal)
        return g_strdup("There is no goal.");
    g_autofree char *objective = text_one_line(json_get_text(goal, "objective"), OBJECTIVE_SHOWN);
    return g_strdup_printf(
        "Goal: %s\nVerified by: %s\nStatus: %s; rounds so far: %" G_GINT64_FORMAT, objective,
        json_get_text(goal, "verify"), json_get_text(progress, "status"),
        json_get_int(progress, "round", 0));
}
