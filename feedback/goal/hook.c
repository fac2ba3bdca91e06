/* The rounds of a goal: telling the model the terms, and judging each of its stops. */
#include "feedback/goal/goal.h"

#include "base/secret.h"
#include "base/text.h"
#include "base/wait.h"
#include "feedback/tests/summary.h"

enum { LEDGER_ROOM = 1500, CHECKS_SHOWN = 2, CHECK_ROOM = 1500, NAMES_ROOM = 200 };

static const char *how_to_plan(bool has_plan, bool has_jobs)
{
    if (has_jobs)
        return has_plan ? "Sub-agents do the plan's units, and you do what they leave."
                        : "Look at the project, then lay the work out with the plan tool, in one "
                          "call. Sub-agents do the units side by side as soon as you have, so give "
                          "each a text that says all they need, a check, and its prerequisites, "
                          "and keep them to separate files where you can.";
    return has_plan ? "Work on the units that are ready, and report each to the plan tool as done."
                    : "If the work has several parts, lay them out with the plan tool first.";
}

static void state_terms(struct history *history, struct hook_event *event)
{
    static const char terms[] = {
#include "feedback/goal/goal.md.inc"
    };
    g_autoptr(plan) units = plan_recall(history);
    g_autoptr(GString) text = g_string_new(terms);
    g_string_replace(text, "$PLANNING", how_to_plan(units->units->len, goal_jobs(history)), 1);
    g_string_replace(text, "$VERIFY", json_get_text(goal_get(history), "verify"), 1);
    g_autofree char *briefing =
        units->units->len && !goal_jobs(history) ? plan_briefing(units, BRIEFING_ROOM) : NULL;
    hook_note(event, "%s\n%s", text->str, briefing ? briefing : "");
}

char *unit_check(const struct unit *unit, struct test_guard *guard)
{
    struct selection *selection = test_guard_selection(guard);
    g_autoptr(test_report) report = selection_run_check(selection, unit->check);
    if (!report)
        return g_strdup("interrupted");
    if (test_report_is_green(report))
        return NULL;
    g_autoptr(test_history) known = test_history_new();
    cJSON_Delete(test_history_judge(known, report, RUN_USUAL));
    g_autofree char *summary = summary_line(report, known);
    g_autofree char *failures = summary_failures(report, known, selection->site.directory);
    g_autofree char *clipped = secret_clip(failures, CHECK_ROOM);
    return g_strchomp(g_strconcat(summary, "\n", clipped, NULL));
}

/* What a round came to. */
typedef struct review {
    struct plan *plan;
    GString *findings;
    char *summary;
    int unmet; /* failing checks that the goal cannot do without */
    bool green;
    bool shows_nothing; /* it passed before any work, and no work was done */
    gint64 passed, failed;
} review;

static void review_clear(struct review *self)
{
    plan_free(self->plan);
    g_string_free(self->findings, true);
    g_free(self->summary);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(review, review_clear)

/* Prerequisites come first, so one pass finishes whole chains. Units may share a check. */
static void check_units(struct review *self, struct test_guard *guard)
{
    g_autoptr(GHashTable) results = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    for (guint i = 0; i < self->plan->order->len; i++) {
        struct unit *unit = self->plan->order->pdata[i];
        bool is_due = unit->state != UNIT_OPEN || (unit->given && self->green);
        if (!unit->check || (!is_due && unit_waits_for(unit)))
            continue;
        if (!g_hash_table_contains(results, unit->check))
            g_hash_table_insert(results, (char *)unit->check, unit_check(unit, guard));
        if (wait_interrupted())
            return;
        const char *failure = g_hash_table_lookup(results, unit->check);
        if (failure && is_due && self->unmet++ < CHECKS_SHOWN)
            g_string_append_printf(self->findings, "\nThe check of %s%s: %s", unit->id,
                                   unit->state == UNIT_OPEN ? "" : ", which passed before",
                                   failure);
        if (!failure || unit->state != UNIT_OPEN)
            unit->state = failure ? UNIT_BROKEN : UNIT_DONE;
    }
}

/* The state "goal_start" has "idle" for as long as the command passed before any work, and
 * the model has changed nothing. */
static void note_work(struct goal *self)
{
    if (test_guard_selection(self->guard)->work.changes &&
        json_get_bool(history_state(self->history, "goal_start"), "idle"))
        history_set_state(self->history, "goal_start", json_object(NULL));
}

/* Once in a turn, has the command take part in it and tells the model the terms. */
static enum verdict take_up(struct hook_event *event, void *data)
{
    struct goal *self = data;
    const cJSON *goal = goal_get(self->history);
    if (!goal_is_active(self->history) ||
        (self->suite && json_is(goal, "verify", self->suite->command)))
        return VERDICT_PASS;
    self->suite =
        selection_add_goal(test_guard_selection(self->guard), json_get_text(goal, "verify"));
    if (!self->suite)
        return hook_halt(event, OUTCOME_INTERRUPTED, "Interrupted while the goal was verified.");
    if (event->point == HOOK_BEFORE_STEP)
        state_terms(self->history, event);
    if (history_state(self->history, "goal_start"))
        return VERDICT_PASS;
    history_set_state(self->history, "goal_start",
                      json_object("idle", json_bool(self->suite->known->is_green), NULL));
    g_autofree char *summary = self->suite->report ? test_suite_summary(self->suite, false) : NULL;
    if (summary)
        hook_note(event, "Before you start: %s", summary);
    return VERDICT_PASS;
}

/* The tests' hook has just run the command. */
static void read_verdict(struct review *round, struct goal *self)
{
    struct test_suite *suite = self->suite;
    g_autofree char *summary =
        test_suite_summary(suite, suite->source != SOURCE_GOAL && !suite->acceptable);
    g_string_append(round->findings, summary);
    round->summary = g_strdup(suite->summary);
    round->green = test_report_is_green(suite->report);
    round->passed = test_report_count(suite->report, TEST_PASSED);
    round->failed = test_report_count(suite->report, TEST_FAILED);
    note_work(self);
    round->shows_nothing =
        round->green && json_get_bool(history_state(self->history, "goal_start"), "idle");
}

static bool raise_record(cJSON *progress, const char *key, gint64 value)
{
    if (json_get(progress, key) && value <= json_get_int(progress, key, 0))
        return false;
    json_set(progress, key, json_number(value));
    return true;
}

/* Progress is a new best. Where the command counts no tests, any change of files has to do. */
static bool record_progress(const struct review *self, cJSON *progress, const char *files)
{
    bool advanced = raise_record(progress, "units", plan_count(self->plan, UNIT_DONE));
    advanced |= raise_record(progress, "passed", self->passed);
    if (self->failed && self->failed < json_get_int(progress, "failed", G_MAXINT)) {
        json_set(progress, "failed", json_number(self->failed));
        advanced = true;
    }
    advanced |= !self->passed && !self->failed && files && !json_is(progress, "files", files);
    json_set(progress, "files", json_string(files));
    return advanced;
}

static bool reaches(gint64 count, gint64 limit)
{
    return limit && count >= limit;
}

/* Why the goal is not met, or NULL if it is. */
static const char *shortfall(const struct review *round, const struct test_guard *guard)
{
    if (!round->green)
        return round->summary;
    if (round->unmet)
        return "a unit's check fails";
    if (test_guard_objection(guard))
        return test_guard_objection(guard);
    return round->shows_nothing ? "its command passed before any work, and nothing has changed"
                                : NULL;
}

static void mention_open_units(const struct plan *units, struct history *history)
{
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    for (guint i = 0; i < units->order->len; i++) {
        const struct unit *unit = units->order->pdata[i];
        if (unit->state == UNIT_OPEN && !unit->check)
            g_ptr_array_add(open, (char *)unit->id);
    }
    g_autoptr(GString) line = g_string_new(NULL);
    summary_names(line, "Units with no check that were never reported as done", open, NAMES_ROOM);
    if (open->len)
        history_warn(history, "%s", g_strchomp(line->str));
}

static enum verdict decide(struct goal *self, struct hook_event *event, const struct review *round,
                           cJSON *progress)
{
    gint64 number = json_get_int(progress, "round", 0) + 1;
    bool advanced = record_progress(round, progress, self->suite->files);
    gint64 idle = advanced ? 0 : json_get_int(progress, "idle", 0) + 1;
    json_set(progress, "round", json_number(number));
    json_set(progress, "idle", json_number(idle));

    const char *why = shortfall(round, self->guard);
    if (!why) {
        json_set(progress, "status", json_string("met"));
        history_notice(self->history, "The goal is met, in round %" G_GINT64_FORMAT, number);
        mention_open_units(round->plan, self->history);
        return VERDICT_PASS;
    }
    g_autofree char *briefing = plan_briefing(round->plan, BRIEFING_ROOM);
    hook_note(event, "The goal is not met after round %" G_GINT64_FORMAT "%s%s.%s\n%s%s%s", number,
              round->green ? ": " : "", round->green ? why : "",
              idle ? " This round made no progress: try another approach." : " Go on.",
              round->findings->str, round->plan->units->len ? "\n" : "",
              round->plan->units->len ? briefing : "");
    const char *resume = self->settings.interactive ? "/goal resume" : "stamina goal --continue";
    if (round->shows_nothing && number > 1) {
        json_set(progress, "status", json_string("stalled"));
        return hook_halt(event, OUTCOME_UNFINISHED,
                         "The goal is not met: `%s` passed before any work and nothing has "
                         "changed, so it cannot show this goal. Give a --verify command that fails "
                         "until the goal is met.",
                         self->suite->command);
    }
    if (reaches(idle, self->settings.patience)) {
        json_set(progress, "status", json_string("stalled"));
        return hook_halt(event, OUTCOME_UNFINISHED,
                         "The goal is not met (%s), and %" G_GINT64_FORMAT
                         " rounds made no progress (goal.patience). `%s` tries again.",
                         why, idle, resume);
    }
    if (reaches(number, self->settings.max_rounds)) {
        json_set(progress, "status", json_string("out of rounds"));
        return hook_halt(event, OUTCOME_OVER_BUDGET,
                         "The goal is not met (%s) after %" G_GINT64_FORMAT " rounds "
                         "(goal.max_rounds). `%s` goes on.",
                         why, number, resume);
    }
    history_notice(self->history, "Round %" G_GINT64_FORMAT " did not meet the goal: %s", number,
                   why);
    return VERDICT_BLOCK;
}

static enum verdict before_stop(struct hook_event *event, void *data)
{
    struct goal *self = data;
    struct history *history = self->history;
    if (!goal_is_active(history))
        return VERDICT_PASS;
    g_auto(review) round = {plan_recall(history), g_string_new(NULL)};
    read_verdict(&round, self);
    check_units(&round, self->guard);
    if (wait_interrupted())
        return hook_halt(event, OUTCOME_INTERRUPTED, "Interrupted while the goal was verified.");
    if (round.plan->units->len)
        plan_store(round.plan, history);
    cJSON *progress = json_copy(goal_progress(history));
    enum verdict verdict = decide(self, event, &round, progress);
    history_set_state(history, "goal_progress", progress);
    return verdict;
}

bool goal_finds_hard(const struct goal *self, const struct unit *unit)
{
    return reaches(unit->depth, self->settings.deep) ||
           reaches(unit->needs->len, self->settings.joins);
}

static bool next_unit_is_hard(const struct goal *self)
{
    g_autoptr(plan) units = plan_recall(self->history);
    g_autoptr(GPtrArray) frontier = plan_frontier(units);
    return frontier->len && !goal_jobs(self->history) && goal_finds_hard(self, frontier->pdata[0]);
}

/* A goal that was given up is still the work in hand, until a prompt about something else. */
static enum verdict on_turn_start(struct hook_event *event, void *data)
{
    struct goal *self = data;
    struct history *history = self->history;
    const char *status = json_get_text(goal_progress(history), "status");
    bool given_up = text_is_among(status, "stalled|out of rounds");
    if (given_up && event->text) {
        cJSON *progress = json_copy(goal_progress(history));
        json_set(progress, "status", json_string("set aside"));
        history_set_state(history, "goal_progress", progress);
    } else if (given_up) {
        goal_revive(history);
    }
    self->suite = NULL;
    return VERDICT_PASS;
}

static enum verdict before_step(struct hook_event *event, void *data)
{
    struct goal *self = data;
    bool is_active = goal_is_active(self->history);
    self->host.use_stronger(self->host.data, is_active && next_unit_is_hard(self));
    note_work(self);
    return take_up(event, self);
}

static enum verdict on_turn_end(struct hook_event *event G_GNUC_UNUSED, void *data)
{
    struct goal *self = data;
    self->host.use_stronger(self->host.data, false);
    return VERDICT_PASS;
}

static enum verdict on_ledger(struct hook_event *event, void *data)
{
    struct history *history = ((struct goal *)data)->history;
    if (goal_is_active(history)) {
        g_autofree char *objective =
            secret_clip(json_get_text(goal_get(history), "objective"), LEDGER_ROOM);
        hook_note(event, "## Goal\n%s\nIt is met when `%s` passes.", objective,
                  json_get_text(goal_get(history), "verify"));
    }
    g_autoptr(plan) units = plan_recall(history);
    g_autofree char *briefing = plan_briefing(units, LEDGER_ROOM);
    if (plan_count(units, UNIT_DONE) < units->units->len)
        hook_note(event, "## Plan\n%s", briefing);
    return VERDICT_PASS;
}

/* A turn that is resumed may stop before its first step. */
const struct hook goal_setup_hook = {
    .name = "goal",
    .order = ORDER_CHECKPOINTS,
    .on[HOOK_BEFORE_STOP] = take_up,
};

const struct hook goal_hook = {
    .name = "goal",
    .order = ORDER_GOAL,
    .on[HOOK_TURN_START] = on_turn_start,
    .on[HOOK_BEFORE_STEP] = before_step,
    .on[HOOK_BEFORE_STOP] = before_stop,
    .on[HOOK_TURN_END] = on_turn_end,
    .on[HOOK_LEDGER] = on_ledger,
};
