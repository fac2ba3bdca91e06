#include "context/compaction.h"

#include "base/error.h"
#include "base/text.h"
#include "context/budget.h"
#include "context/ledger.h"

enum {
    RECENT_PERCENT = 15,
    RECENT_TOKENS = 20000,
    MASKED_PERCENT = 50, /* of the room: masking must get below this */
    LEAST_ROOM = 1000,   /* tokens */
    LEAST_CLIP = 1000,   /* bytes */
};

static const struct strategy *const strategies[] = {
#define ENTRY(name) &strategy_##name,
#include "context/strategies/all.inc"
#undef ENTRY
};

static const struct strategy *find_strategy(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(strategies); i++) {
        if (!g_str_has_prefix(name, strategies[i]->name))
            continue;
        const char *rest = name + strlen(strategies[i]->name);
        if (strategies[i]->takes_argument ? rest[0] == ':' && rest[1] : !rest[0])
            return strategies[i];
    }
    return NULL;
}

bool compaction_check_strategy(const char *name, GError **error)
{
    if (name && find_strategy(name))
        return true;
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(strategies); i++)
        g_string_append_printf(names, "%s%s%s", i ? ", " : "", strategies[i]->name,
                               strategies[i]->takes_argument ? ":PROGRAM" : "");
    return error_set(error, "there is no compaction strategy \"%s\". Choose one of %s",
                     name ? name : "", names->str);
}

gint64 compaction_threshold(const struct compaction *self)
{
    gint64 threshold = self->limit;
    if (self->settings.at_share > 0)
        threshold = MIN(threshold, (gint64)(self->settings.at_share * (double)self->window));
    return self->settings.at_tokens ? MIN(threshold, self->settings.at_tokens) : threshold;
}

static gint64 steps_since_compaction(const struct history *history)
{
    const GPtrArray *events = history_events(history);
    gint64 steps = 0, since = event_seq(history_compaction(history));
    for (guint i = events->len; i-- > 0 && event_seq(events->pdata[i]) > since;)
        steps += event_is(events->pdata[i], "reply");
    return steps;
}

bool compaction_is_due(const struct compaction *self)
{
    const struct strategy *strategy = find_strategy(self->settings.strategy);
    if (!strategy->propose ||
        self->tokens <= MIN(self->limit, self->failed_at + self->failed_at / 10))
        return false;
    /* What could not be brought under the threshold is not compacted again at every step. */
    gint64 after = json_get_int(history_compaction(self->history), "after", 0);
    gint64 threshold = MAX(compaction_threshold(self), MIN(self->limit, after + after / 4));
    gint64 steps = self->settings.at_steps;
    return self->tokens > threshold || (steps && steps_since_compaction(self->history) >= steps) ||
           (strategy->is_due && strategy->is_due(self));
}

size_t job_share(const struct job *job, int percent, gint64 most_tokens)
{
    gint64 tokens = MIN(job->room * percent / 100, most_tokens);
    return (size_t)((double)tokens * job->bytes_per_token);
}

gint64 job_cut(const struct job *job, size_t bytes)
{
    gint64 cut = 0;
    size_t held = 0;
    for (guint i = job->events->len; i-- > 0;) {
        const cJSON *event = job->events->pdata[i];
        g_autofree char *calls = json_print(json_get(event, "calls"));
        held += strlen(json_get_text(event, "text")) + strlen(calls);
        if (held > bytes && cut)
            break;
        if (event_is(event, "user") || event_is(event, "reply"))
            cut = event_seq(event);
    }
    return cut;
}

gint64 job_recent(const struct job *job)
{
    /* The threshold may be far off, when steps or the user called for this compaction. */
    size_t quarter = (size_t)((double)job->compaction->tokens * job->bytes_per_token / 4);
    return job_cut(job, MIN(job_share(job, RECENT_PERCENT, RECENT_TOKENS), quarter));
}

static cJSON *plan_to_event(struct job *job, const struct plan *plan)
{
    return json_object("strategy", json_string(job->compaction->settings.strategy), "keep_from",
                       json_number(plan->keep_from), "mask_before", json_number(plan->mask_before),
                       "clip", plan->clip ? json_number(plan->clip) : NULL, "ledger",
                       json_string_take(ledger_write(job, plan)), NULL);
}

static gint64 tokens_with(const struct job *job, const cJSON *compaction)
{
    g_autoptr(view) view = view_new(history_setup(job->history), compaction, job->events);
    return budget_tokens(view->bytes, job->bytes_per_token);
}

gint64 plan_tokens(struct job *job, const struct plan *plan)
{
    g_autoptr(cJSON) event = plan_to_event(job, plan);
    return tokens_with(job, event);
}

bool plan_mask(struct job *job, struct plan *plan)
{
    plan->mask_before = MAX(plan->mask_before, job_recent(job));
    gint64 freed = MIN(job->compaction->tokens, job->threshold) - plan_tokens(job, plan);
    return freed >= job->room * (100 - MASKED_PERCENT) / 100;
}

static void plan_init(struct plan *plan, const struct job *job)
{
    const cJSON *last = history_compaction(job->history), *rules = json_get(last, "rules");
    *plan = (struct plan){.keep_from = json_get_int(last, "keep_from", 0),
                          .mask_before = json_get_int(last, "mask_before", 0),
                          .summary = g_strdup(json_get_string(last, "summary")),
                          .rules = rules ? json_copy(rules) : json_array(NULL),
                          .examined = json_get_int(last, "examined", 0)};
}

static void plan_clear(struct plan *plan)
{
    g_free(plan->summary);
    g_free(plan->fallback);
    cJSON_Delete(plan->rules);
}

static bool exceeds(struct job *job, const struct plan *plan, gint64 tokens)
{
    return plan_tokens(job, plan) > tokens;
}

/* Gives up more and more, the least missed first. What the model needs to go on is given up only
 * to fit the window, and never just to get under the threshold. */
static void tighten(struct job *job, struct plan *plan)
{
    gint64 limit = job->compaction->limit, goal = job->threshold - job->room / 8;
    if (exceeds(job, plan, goal))
        plan->keep_from = MAX(plan->keep_from, job_recent(job));
    if (exceeds(job, plan, goal))
        plan->keep_from = MAX(plan->keep_from, job_cut(job, 0));
    for (size_t clip = job_share(job, 40, G_MAXINT); clip >= LEAST_CLIP && exceeds(job, plan, goal);
         clip /= 2)
        plan->clip = clip;

    while (plan->economy < LEDGER_HALVINGS && exceeds(job, plan, limit))
        plan->economy++;
    if (exceeds(job, plan, limit))
        plan->clip = LEAST_CLIP / 4;
    if (exceeds(job, plan, limit)) {
        plan->keep_from = history_last(job->history) + 1;
        for (plan->economy = 0; plan->economy <= LEDGER_HALVINGS && exceeds(job, plan, limit);)
            plan->economy++;
    }
}

static bool propose(const struct strategy *strategy, struct job *job, struct plan *plan,
                    GError **error)
{
    g_autoptr(GError) fault = NULL;
    gint64 earliest = plan->keep_from, end = history_last(job->history) + 1;
    if (strategy->propose(job, plan, &fault)) {
        plan->keep_from = CLAMP(plan->keep_from, earliest, end);
        plan->mask_before = MIN(plan->mask_before, end);
        return true;
    }
    if (error_is(fault, ERROR_INTERRUPTED))
        return error_set_code(error, ERROR_INTERRUPTED, "interrupted");
    bool full_ledger = plan->full_ledger;
    plan_clear(plan);
    plan_init(plan, job);
    plan->fallback = text_one_line(fault->message, 300);
    plan->full_ledger = full_ledger;
    return strategy_mask.propose(job, plan, error);
}

static bool commit(struct job *job, const struct plan *plan, GError **error)
{
    const struct compaction *self = job->compaction;
    g_autoptr(cJSON) event = plan_to_event(job, plan);
    gint64 after = tokens_with(job, event);
    if (after > self->limit)
        return error_set(error,
                         "the system prompt, AGENTS.md, the pins and the current request alone "
                         "take about %" G_GINT64_FORMAT " tokens, and a window of %" G_GINT64_FORMAT
                         " has room for %" G_GINT64_FORMAT ". Shorten them, or use a larger window",
                         after, self->window, self->limit);
    if (after >= self->tokens && self->tokens <= self->limit)
        return error_set_code(error, ERROR_NOT_FOUND, "compacting now would make no room");

    json_set(event, "before", json_number(self->tokens));
    json_set(event, "after", json_number(after));
    json_set(event, "turn", json_number(history_turns(job->history)));
    json_set(event, "fallback", json_string(plan->fallback));
    json_set(event, "summary", json_string(plan->summary));
    json_set(event, "rules", json_copy(plan->rules));
    json_set(event, "examined", json_number(plan->examined));
    json_set(event, "files", json_copy(job->files));
    history_record(job->history, "compaction", g_steal_pointer(&event));
    return true;
}

static bool collect_message(const cJSON *event, void *data)
{
    struct job *job = data;
    if (!json_get_bool(event, "steering"))
        job->request = job->messages->len;
    g_ptr_array_add(job->messages, json_copy(event));
    return true;
}

static void job_init(struct job *job, const struct compaction *compaction)
{
    const char *colon = strchr(compaction->settings.strategy, ':');
    *job = (struct job){.compaction = compaction,
                        .history = compaction->history,
                        .events = history_events(compaction->history),
                        .argument = colon ? colon + 1 : NULL,
                        .threshold = compaction_threshold(compaction),
                        .bytes_per_token = budget_bytes_per_token(compaction->history),
                        .messages = g_ptr_array_new_with_free_func((GDestroyNotify)cJSON_Delete),
                        .files = ledger_files(compaction->history, compaction->directory)};
    history_scan(job->history, "user", 0, collect_message, job);
    g_autoptr(cJSON) bare = json_object("keep_from", json_number(G_MAXINT32), NULL);
    job->room = MAX(job->threshold - tokens_with(job, bare), LEAST_ROOM);
}

static void job_clear(struct job *job)
{
    g_ptr_array_unref(job->messages);
    cJSON_Delete(job->files);
    g_free(job->contracts);
}

bool compaction_run(const struct compaction *self, GError **error)
{
    const struct strategy *strategy = find_strategy(self->settings.strategy);
    if (!strategy->propose)
        return error_set(error, "%scompaction is off. Go on with --compaction schema",
                         self->manual ? "" : "the window is full, and ");
    struct job job;
    struct plan plan;
    job_init(&job, self);
    plan_init(&plan, &job);
    bool ok = propose(strategy, &job, &plan, error);
    if (ok) {
        tighten(&job, &plan);
        ok = commit(&job, &plan, error);
    }
    plan_clear(&plan);
    job_clear(&job);
    return ok;
}
