/* A job is a unit with a worktree and a sub-agent. Each prompt to that sub-agent is a process of
 * its own that goes on in the same log, so nothing writes to a worktree while it is merged, and
 * taking up a job after a kill is the same as sending it back.
 *
 * The state GOAL_WORKTREES_KEY lists the jobs: {UNIT: {"worktree", "subagent", "sent_back"?}}. */
#include "agent/subagent/scheduler.h"

#include "agent/features/mode.h"
#include "agent/permissions/gate.h"
#include "agent/subagent/subagents.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "base/wait.h"
#include "feedback/goal/parallel/landing.h"
#include "feedback/permissions/sensitive_paths.h"
#include "feedback/tests/summary.h"
#include "tools/files/files.h"
#include "tools/shell/protect/protection.h"
#include "tools/shell/shell.h"

enum { ANSWER_SHOWN = 300, FAILURE_SHOWN = 1500, REPORT_ROOM = 6000 };

#define GO_ON "You were interrupted. Look at what is done, and finish the unit."

static const char unit_terms[] = {
#include "agent/subagent/unit.md.inc"
};

struct job {
    struct unit *unit;
    int worktree;
    char *subagent;
    char *sent_back; /* the last prompt about a landing that failed, or NULL */
    guint retries, conflicts;
    bool is_waiting; /* an earlier process began it, and this one has not yet */
};

/* Lasts until no unit is ready. */
struct run {
    struct scheduler *scheduler;
    struct session *session;
    struct hook_event *event; /* halted, once the turn cannot go on */
    struct plan *plan;
    struct landings landings;
    GPtrArray *jobs;
    GString *landed, *failed; /* for the model */
};

static void job_free(void *data)
{
    g_free(((struct job *)data)->subagent);
    g_free(((struct job *)data)->sent_back);
    g_free(data);
}

static void save_jobs(struct run *self)
{
    cJSON *state = self->jobs->len ? json_object(NULL) : NULL;
    for (guint i = 0; i < self->jobs->len; i++) {
        const struct job *job = self->jobs->pdata[i];
        json_set(state, job->unit->id,
                 json_object("worktree", json_number(job->worktree), "subagent",
                             json_string(job->subagent), "sent_back", json_string(job->sent_back),
                             NULL));
    }
    history_set_state(self->session->history, GOAL_WORKTREES_KEY, state);
}

static struct job *add_job(struct run *self, struct job job)
{
    g_ptr_array_add(self->jobs, g_memdup2(&job, sizeof job));
    return self->jobs->pdata[self->jobs->len - 1];
}

static void end_job(struct run *self, struct job *job)
{
    g_ptr_array_remove(self->jobs, job);
    save_jobs(self);
}

static void load_jobs(struct run *self)
{
    json_foreach (item, history_state(self->session->history, GOAL_WORKTREES_KEY)) {
        struct unit *unit = g_hash_table_lookup(self->plan->by_id, item->string);
        int worktree = json_get_int(item, "worktree", 0);
        g_autofree char *base = worktree_base_path(self->landings.worktrees, worktree);
        if (unit && unit->state == UNIT_OPEN && g_file_test(base, G_FILE_TEST_EXISTS))
            add_job(self,
                    (struct job){unit, worktree, g_strdup(json_get_text(item, "subagent")),
                                 g_strdup(json_get_string(item, "sent_back")), .is_waiting = true});
    }
    save_jobs(self);
}

/* The jobs stay as they are, for the next turn. */
static void halt(struct run *self, enum outcome outcome, const char *message)
{
    if (!self->event->message)
        hook_halt(self->event, outcome, "%s", message);
    subagents_cancel(self->session->subagents);
}

static void halt_on_error(struct run *self, const GError *error)
{
    g_autofree char *message = g_strdup_printf(
        "The units cannot run side by side: %s. With --jobs 0 the model does them itself.",
        error->message);
    halt(self, OUTCOME_UNFINISHED, message);
}

static void prompt(struct run *self, struct job *job, const char *text)
{
    struct session *session = self->session;
    g_autofree char *worktree = worktree_path(self->landings.worktrees, job->worktree);
    const char *stronger = config_string(session->config, "feedback.stronger_profile");
    bool is_hard = goal_finds_hard(self->scheduler->goal, job->unit) ||
                   job->retries > config_integer(session->config, "feedback.stronger_after");
    struct assignment assignment = {.id = job->subagent,
                                    .title = job->unit->id,
                                    .prompt = text,
                                    .worktree = worktree,
                                    .profile =
                                        is_hard && !text_is_blank(stronger) ? stronger : NULL,
                                    .data = job};
    g_autoptr(GError) error = NULL;
    if (!subagents_start(session->subagents, &assignment, &error))
        halt_on_error(self, error);
}

static void give_unit(struct run *self, struct job *job)
{
    const struct unit *unit = job->unit;
    g_autoptr(GString) text = g_string_new(unit_terms);
    g_string_append_printf(text, "\n# Unit: %s\n%s\n", unit->id, unit->text);
    if (unit->check)
        g_string_append_printf(text, "\nIt is done when this passes: %s\n", unit->check);
    prompt(self, job, text->str);
}

static void give_up(struct run *self, struct job *job, const char *why)
{
    g_autofree char *line = text_one_line(why, ANSWER_SHOWN),
                    *clipped = text_clip(why, FAILURE_SHOWN);
    history_warn(self->session->history, "Unit %s is left to the main agent. %s", job->unit->id,
                 line);
    g_string_append_printf(self->failed, "- %s: %s\n", job->unit->id,
                           self->failed->len < REPORT_ROOM ? clipped : "");
    g_hash_table_add(self->scheduler->given_up, g_strdup(job->unit->id));
    end_job(self, job);
}

static bool may_retry(const struct run *self, struct job *job)
{
    return job->retries++ < config_integer(self->session->config, "feedback.retries");
}

static void report_landed(struct run *self, struct job *job, const char *answer)
{
    g_autofree char *line = text_one_line(answer, ANSWER_SHOWN);
    if (self->landed->len < REPORT_ROOM)
        g_string_append_printf(self->landed, "- %s: %s\n", job->unit->id, line);
    history_notice(self->session->history, "Unit %s has landed: %u of %u done", job->unit->id,
                   plan_count(self->plan, UNIT_DONE), self->plan->units->len);
    end_job(self, job);
}

/* The message is logged first. After a kill, nothing else might show that the worktree has lost a
 * change which is to be made again. */
static void send_back(struct run *self, struct job *job, const struct merge *merge, const char *why)
{
    g_free(job->sent_back);
    job->sent_back = g_strconcat("Your unit has not landed. ", why, NULL);
    save_jobs(self);
    g_autoptr(GError) error = NULL;
    if (merge_into_worktree(merge, self->landings.worktrees, &error))
        prompt(self, job, job->sent_back);
    else
        halt_on_error(self, error);
}

/* Each other unit can cause one conflict that is not this one's fault. */
static void land(struct run *self, struct job *job, const char *answer)
{
    g_auto(merge) merge = {job->worktree};
    g_autoptr(GString) message = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    enum landing result =
        land_unit(&self->landings, self->plan, job->unit, &merge, message, &error);
    g_autofree char *reason = g_strndup(message->str, strcspn(message->str, "\n"));
    if (result == LANDED) {
        report_landed(self, job, answer);
    } else if (result == LANDING_FAILED) {
        halt_on_error(self, error);
    } else if ((result == LANDING_CONFLICT && job->conflicts++ < self->plan->units->len) ||
               may_retry(self, job)) {
        history_notice(self->session->history, "Unit %s goes back. %s", job->unit->id, reason);
        send_back(self, job, &merge, message->str);
    } else {
        give_up(self, job, reason);
    }
}

/* One that stopped short may still have done enough, if there is a check to tell. */
static void take_result(struct run *self, struct job *job, const struct subagent *child)
{
    const char *why = child->message ? child->message : "It was interrupted.";
    if (child->outcome == OUTCOME_USAGE || child->outcome == OUTCOME_UNAVAILABLE ||
        child->outcome == OUTCOME_OVER_BUDGET)
        halt(self, child->outcome, why);
    else if (child->answer && (child->outcome == OUTCOME_DONE || job->unit->check))
        land(self, job, child->answer);
    else if ((!child->has_ended || child->outcome == OUTCOME_INTERRUPTED) && may_retry(self, job))
        prompt(self, job, GO_ON);
    else
        give_up(self, job, why);
}

static void take_up(struct run *self, struct job *job)
{
    job->is_waiting = false;
    g_autoptr(subagent) child = subagents_recall(self->session->subagents, job->subagent);
    if (!child)
        give_unit(self, job);
    else if (job->sent_back && !text_equal(job->sent_back, child->prompt))
        prompt(self, job, job->sent_back);
    else if (child->answer && child->outcome <= OUTCOME_UNFINISHED)
        take_result(self, job, child);
    else
        prompt(self, job, GO_ON);
}

static struct job *find_job(const struct run *self, const struct unit *unit, int worktree)
{
    for (guint i = 0; i < self->jobs->len; i++) {
        struct job *job = self->jobs->pdata[i];
        if (job->unit == unit || job->worktree == worktree)
            return job;
    }
    return NULL;
}

static void start_job(struct run *self, struct unit *unit)
{
    int worktree = 1;
    while (find_job(self, NULL, worktree))
        worktree++;
    g_autoptr(GError) error = NULL;
    history_activity(self->session->history, "Copying the project");
    if (!worktree_reset(self->landings.worktrees, worktree, &error)) {
        halt_on_error(self, error);
        return;
    }
    char *id = subagents_register(self->session->subagents, unit->id,
                                  json_object("unit", json_string(unit->id), NULL));
    struct job *job = add_job(self, (struct job){unit, worktree, id});
    save_jobs(self);
    give_unit(self, job);
}

static bool is_ready(const struct scheduler *self, const struct unit *unit)
{
    return unit->state == UNIT_OPEN && !unit_waits_for(unit) &&
           !g_hash_table_contains(self->given_up, unit->id);
}

/* Jobs that were begun come first. False if there is none to start. */
static bool start_one(struct run *self)
{
    for (guint i = 0; i < self->jobs->len; i++)
        if (((struct job *)self->jobs->pdata[i])->is_waiting) {
            take_up(self, self->jobs->pdata[i]);
            return true;
        }
    for (guint i = 0; i < self->plan->order->len; i++) {
        struct unit *unit = self->plan->order->pdata[i];
        if (is_ready(self->scheduler, unit) && !find_job(self, unit, 0)) {
            start_job(self, unit);
            return true;
        }
    }
    return false;
}

/* Once the user has typed something, no unit starts before the model has read it. */
static bool may_start(struct session *session)
{
    struct frontend *frontend = session->frontend;
    char *typed = frontend->take_steering ? frontend->take_steering(frontend) : NULL;
    if (typed)
        g_queue_push_tail(&session->redirections, typed);
    return !session->redirections.length && mode_allows_changes(session_mode(session));
}

static bool has_stopped(const struct run *self)
{
    return self->event->message || wait_interrupted();
}

static void run_jobs(struct run *self)
{
    struct subagents *subagents = self->session->subagents;
    for (;;) {
        while (!has_stopped(self) && subagents->running->len < goal_jobs(self->session->history) &&
               may_start(self->session) && start_one(self))
            continue;
        g_autoptr(subagent) child = subagents_next(subagents);
        if (!child)
            return;
        if (!has_stopped(self))
            take_result(self, child->data, child);
    }
}

static void report(const struct run *self)
{
    if (self->landed->len)
        hook_note(self->event, "Sub-agents did these units, which are now in the project:\n%s",
                  self->landed->str);
    if (self->failed->len)
        hook_note(self->event,
                  "They could not land these, so none of their work on them is in the project. Do "
                  "them yourself, and report each to the plan tool as done:\n%s",
                  self->failed->str);
    bool is_done = plan_count(self->plan, UNIT_DONE) == self->plan->units->len;
    g_autofree char *briefing = plan_briefing(self->plan, BRIEFING_ROOM);
    if (is_done && !has_stopped(self) && !self->session->redirections.length)
        self->event->answer = g_strconcat("Every unit has landed.\n", self->landed->str, NULL);
    else if (!has_stopped(self))
        hook_note(self->event, "%s", briefing);
}

/* The user cannot be asked about a merge, so it is refused wherever a command would be. */
static char *refusal_to_land(void *data, const char *path)
{
    struct session *session = data;
    g_autoptr(cJSON) arguments = json_object("file_path", json_string(path), NULL);
    struct tool_call call = {&tool_write, .arguments = arguments, .workspace = session->workspace};
    g_autoptr(decision) decided = permissions_decide(&session->gate->permissions, &call);
    struct protection *protection = shell_protection(session->shell);
    if (protection && (protection_describe(protection, path) ||
                       path_controls_what_runs(path + strlen(session->workspace->root))))
        return g_strdup("it would run later, outside the sandbox");
    return g_strdup(decided->refusal);
}

static char *folder_of(const struct scheduler *self)
{
    return g_build_filename(history_folder(self->session->history), "worktrees", NULL);
}

static struct landings landings_for(const struct scheduler *self, struct worktrees *worktrees)
{
    return (struct landings){self->goal, worktrees, self->session->workspace, refusal_to_land,
                             self->session};
}

static struct worktrees *open_worktrees(const struct scheduler *self, GError **error)
{
    g_autofree char *folder = folder_of(self);
    return worktrees_open(folder, self->session->workspace->root, error);
}

void scheduler_remove_worktrees(const struct scheduler *self)
{
    struct history *history = self->session->history;
    g_autofree char *folder = folder_of(self);
    if (!history_state(history, GOAL_WORKTREES_KEY) && !landing_is_pending(history))
        file_remove_tree(folder);
}

static bool any_is_ready(const struct scheduler *self, const struct plan *plan)
{
    for (guint i = 0; i < plan->order->len; i++)
        if (is_ready(self, plan->order->pdata[i]))
            return true;
    return false;
}

enum verdict scheduler_run(struct scheduler *self, struct hook_event *event)
{
    g_autoptr(plan) plan = plan_recall(self->session->history);
    if (!any_is_ready(self, plan) || !may_start(self->session))
        return VERDICT_PASS;
    g_autoptr(GError) error = NULL;
    g_autoptr(worktrees) worktrees = open_worktrees(self, &error);
    if (!worktrees)
        return hook_halt(event, OUTCOME_UNFINISHED, "%s", error->message);
    g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func(job_free);
    g_autoptr(GString) landed = g_string_new(NULL), failed = g_string_new(NULL);
    struct run run = {self, self->session, event, plan, landings_for(self, worktrees),
                      jobs, landed,        failed};
    load_jobs(&run);
    run_jobs(&run);
    report(&run);
    landings_clear(&run.landings);
    scheduler_remove_worktrees(self);
    return event->message ? VERDICT_HALT : VERDICT_PASS;
}

bool scheduler_recover(const struct scheduler *self, GError **error)
{
    if (!landing_is_pending(self->session->history))
        return true;
    g_autoptr(worktrees) worktrees = open_worktrees(self, error);
    struct landings landings = landings_for(self, worktrees);
    return worktrees && landing_recover(&landings, error);
}
