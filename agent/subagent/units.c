#include "agent/subagent/units.h"

#include "agent/subagent/scheduler.h"

struct units {
    struct scheduler scheduler;
    struct history *history;
    bool has_news; /* the turn began with a message that the model has yet to read */
};

static enum verdict run_ready_units(struct hook_event *event, void *data)
{
    struct units *self = data;
    if (!goal_is_active(self->history) || !goal_jobs(self->history) ||
        (self->has_news && !event->step))
        return VERDICT_PASS;
    return scheduler_run(&self->scheduler, event);
}

/* Before the goal takes its baseline. */
static enum verdict recover(struct hook_event *event, void *data)
{
    struct units *self = data;
    g_autoptr(GError) error = NULL;
    if (scheduler_recover(&self->scheduler, &error))
        return VERDICT_PASS;
    return hook_halt(event, OUTCOME_UNFINISHED, "Cannot go on: %s.", error->message);
}

static enum verdict on_turn_start(struct hook_event *event, void *data)
{
    struct units *self = data;
    self->has_news = event->text && !json_is(goal_get(self->history), "objective", event->text);
    return VERDICT_PASS;
}

static enum verdict on_turn_end(G_GNUC_UNUSED struct hook_event *event, void *data)
{
    struct units *self = data;
    g_hash_table_remove_all(self->scheduler.given_up);
    if (!goal_is_active(self->history))
        history_set_state(self->history, GOAL_WORKTREES_KEY, NULL);
    scheduler_remove_worktrees(&self->scheduler);
    return VERDICT_PASS;
}

static const struct hook recovery_hook = {
    .name = "goal",
    .order = ORDER_CHECKPOINTS,
    .on[HOOK_BEFORE_STEP] = recover,
};

static const struct hook hook = {
    .name = "goal",
    .order = ORDER_GOAL,
    .on[HOOK_TURN_START] = on_turn_start,
    .on[HOOK_BEFORE_STEP] = run_ready_units,
    .on[HOOK_TURN_END] = on_turn_end,
};

static void units_free(void *data)
{
    g_hash_table_unref(((struct units *)data)->scheduler.given_up);
    g_free(data);
}

void units_attach(struct session *session, struct goal *goal)
{
    struct units *self = session_own(session, g_new(struct units, 1), units_free);
    GHashTable *given_up = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    *self = (struct units){{session, goal, given_up}, session->history};
    hooks_add(session->hooks, &recovery_hook, self);
    hooks_add(session->hooks, &hook, self);
}
