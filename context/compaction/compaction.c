/* A strategy may ask a model or run a program, so it can fail or propose too much. Each compaction
 * therefore has three steps: the strategy proposes (masking replaces it if it fails), `tighten`
 * cuts further until the request fits, and `commit` logs the result as one event. Sizes are
 * measured by building the view that would result, so they cannot disagree with what is sent. */
#include "context/compaction/compaction.h"

#include "base/error.h"
#include "base/text.h"
#include "context/budget.h"
#include "context/compaction/ledger.h"
#include "context/compaction/words.h"
#include "context/compaction/working_set.h"
#include "context/image.h"

/* The automatic thresholds, in tokens of steps. Every step pays for the whole conversation again,
 * and little of the last turn's output is needed in the next. docs/bench/retention.md has the
 * curves. */
enum { BETWEEN_TURNS = 40000, WITHIN_A_TURN = 90000 };

enum {
    RECENT_PERCENT = 30,
    RECENT_TOKENS = 20000,
    MASKED_PERCENT = 60,   /* masking must leave less than this share of the capacity in use */
    LEAST_CAPACITY = 1000, /* tokens */
    LEAST_CLIP = 1000,     /* bytes */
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

gint64 compaction_ceiling(const struct compaction *self)
{
    gint64 ceiling = self->limit;
    if (self->settings.at_share > 0)
        ceiling = MIN(ceiling, (gint64)(self->settings.at_share * (double)self->window));
    return self->settings.at_tokens > 0 ? MIN(ceiling, self->settings.at_tokens) : ceiling;
}

/* The bytes of this turn's prompt with its attachments. */
static size_t prompt_bytes(const GPtrArray *events)
{
    size_t bytes = 0;
    for (guint i = events->len; i-- > 0;) {
        const cJSON *event = events->pdata[i];
        if (event_is(event, "user") || json_is(event, "source", "attachment"))
            bytes += strlen(json_get_text(event, "text")) + images_weight(event);
        if (event_starts_turn(event))
            break;
    }
    return bytes;
}

/* The tokens of steps that an automatic threshold allows now. */
static gint64 room_for_steps(const struct history *history)
{
    const GPtrArray *events = history_events(history);
    for (guint i = events->len; i-- > 0 && !event_is(events->pdata[i], "reply");)
        if (event_starts_turn(events->pdata[i]))
            return BETWEEN_TURNS;
    return WITHIN_A_TURN;
}

/* What a compaction cannot free does not count, or a long prompt would leave no room for work. */
gint64 compaction_threshold(const struct compaction *self)
{
    gint64 ceiling = compaction_ceiling(self);
    if (self->settings.at_tokens != COMPACT_AUTOMATICALLY || ceiling <= BETWEEN_TURNS)
        return ceiling;
    const cJSON *setup = history_setup(self->history);
    g_autofree char *tools = json_print(json_get(setup, "tools"));
    size_t fixed = strlen(json_get_text(setup, "system")) +
                   strlen(json_get_text(setup, "instructions")) + strlen(tools) +
                   strlen(json_get_text(history_compaction(self->history), "ledger")) +
                   prompt_bytes(history_events(self->history));
    return MIN(ceiling, budget_tokens(fixed, budget_bytes_per_token(self->history)) +
                            room_for_steps(self->history));
}

static gint64 steps_since_compaction(const struct history *history)
{
    const GPtrArray *events = history_events(history);
    gint64 steps = 0, since = event_seq(history_compaction(history));
    for (guint i = events->len; i-- > 0 && event_seq(events->pdata[i]) > since;)
        steps += event_is(events->pdata[i], "reply");
    return steps;
}

bool compaction_lacks_ledger(const struct compaction *self)
{
    const cJSON *last = history_compaction(self->history);
    return json_get(last, "native") && !json_get_bool(last, "supplemented") &&
           !view_at(history_view(self->history), 0)->compaction;
}

static bool is_too_large(const struct compaction *self)
{
    /* Every step asks this, and the exact threshold takes a pass over the whole turn. */
    if (self->tokens <= MIN(compaction_ceiling(self), room_for_steps(self->history)))
        return false;
    /* If the last compaction ended above the threshold, wait until the request grows by a
     * quarter. */
    gint64 after = json_get_int(history_compaction(self->history), "after", 0);
    return self->tokens > MAX(compaction_threshold(self), MIN(self->limit, after + after / 4));
}

bool compaction_is_due(const struct compaction *self)
{
    const struct strategy *strategy = find_strategy(self->settings.strategy);
    if (!strategy->propose ||
        self->tokens <= MIN(self->limit, self->failed_at + self->failed_at / 10))
        return false;
    gint64 steps = self->settings.at_steps;
    return is_too_large(self) || (steps && steps_since_compaction(self->history) >= steps) ||
           (strategy->is_due && strategy->is_due(self));
}

size_t compaction_budget(const struct compaction_state *state, int percent, gint64 most_tokens)
{
    gint64 tokens = MIN(state->capacity * percent / 100, most_tokens);
    return (size_t)((double)tokens * state->bytes_per_token);
}

gint64 compaction_cut(const struct compaction_state *state, size_t bytes)
{
    gint64 cut = 0;
    size_t held = 0;
    for (guint i = state->events->len; i-- > 0;) {
        const cJSON *event = state->events->pdata[i];
        held += event_bytes(event) + images_weight(event);
        if (held > bytes && cut)
            break;
        if (event_is(event, "user") || event_is(event, "reply"))
            cut = event_seq(event);
    }
    return cut;
}

/* A manual or step-count compaction can come far below the threshold, so the size caps it too. */
static size_t recent_bytes(const struct compaction_state *state)
{
    const struct compaction *self = state->compaction;
    size_t part = (size_t)((double)self->tokens * state->bytes_per_token / (self->manual ? 4 : 3));
    return MIN(compaction_budget(state, RECENT_PERCENT, RECENT_TOKENS), part);
}

gint64 compaction_default_cut(const struct compaction_state *state)
{
    return compaction_cut(state, recent_bytes(state));
}

static cJSON *proposal_to_event(struct compaction_state *state, const struct proposal *proposal)
{
    return json_object("strategy", json_string(state->compaction->settings.strategy), "keep_from",
                       json_number(proposal->keep_from), "mask_before",
                       json_number(proposal->mask_before), "clip",
                       proposal->clip ? json_number(proposal->clip) : NULL, "ledger",
                       json_string_take(ledger_write(state, proposal)), "native",
                       json_copy(proposal->native), NULL);
}

static gint64 tokens_with(const struct compaction_state *state, const cJSON *compaction)
{
    g_autoptr(view) view = view_new(history_setup(state->history), compaction, state->events);
    return budget_tokens(view->bytes, state->bytes_per_token);
}

gint64 proposal_tokens(struct compaction_state *state, const struct proposal *proposal)
{
    g_autoptr(cJSON) event = proposal_to_event(state, proposal);
    return tokens_with(state, event);
}

bool proposal_mask(struct compaction_state *state, struct proposal *proposal)
{
    proposal->mask_before = MAX(proposal->mask_before, compaction_default_cut(state));
    gint64 freed =
        MIN(state->compaction->tokens, state->threshold) - proposal_tokens(state, proposal);
    return freed >= state->capacity * (100 - MASKED_PERCENT) / 100;
}

static cJSON *list_in(const cJSON *event, const char *member)
{
    return json_get(event, member) ? json_copy(json_get(event, member)) : json_array(NULL);
}

/* One that the provider has refused is no model's any more, so that it is never sent again. */
static cJSON *carry_native(const struct history *history)
{
    const cJSON *last = history_compaction(history), *setup = history_setup(history);
    cJSON *native = json_copy(json_get(last, "native"));
    if (native && json_get_bool(setup, "repeated") && event_seq(setup) > event_seq(last))
        json_set(native, "model", NULL);
    return native;
}

static void proposal_init(struct proposal *proposal, const struct compaction_state *state)
{
    const cJSON *last = history_compaction(state->history);
    *proposal = (struct proposal){.keep_from = json_get_int(last, "keep_from", 0),
                                  .mask_before = json_get_int(last, "mask_before", 0),
                                  .full_ledger = state->supplements,
                                  .summary = g_strdup(json_get_string(last, "summary")),
                                  .native = carry_native(state->history),
                                  .rules = list_in(last, "rules"),
                                  .finished = list_in(last, "finished"),
                                  .examined = json_get_int(last, "examined", 0)};
}

static void proposal_clear(struct proposal *proposal)
{
    g_free(proposal->summary);
    g_free(proposal->fallback);
    cJSON_Delete(proposal->native);
    cJSON_Delete(proposal->rules);
    cJSON_Delete(proposal->finished);
}

static bool exceeds(struct compaction_state *state, const struct proposal *proposal, gint64 tokens)
{
    return proposal_tokens(state, proposal) > tokens;
}

/* The size that a compaction aims for, in tokens. */
static gint64 goal_of(const struct compaction_state *state)
{
    return state->threshold - state->capacity / 5;
}

/* Drops content, the least useful first. Old steps and long outputs go to get under the threshold.
 * The ledger and the last step are cut only if the request would not fit the window. */
static void tighten(struct compaction_state *state, struct proposal *proposal)
{
    gint64 limit = state->compaction->limit, goal = goal_of(state);
    for (size_t bytes = recent_bytes(state); bytes >= LEAST_CLIP && exceeds(state, proposal, goal);
         bytes = bytes * 2 / 3)
        proposal->keep_from = MAX(proposal->keep_from, compaction_cut(state, bytes));
    if (exceeds(state, proposal, goal))
        proposal->keep_from = MAX(proposal->keep_from, compaction_cut(state, 0));
    /* The model has yet to see the last step's output, so that is not cut merely to save money. */
    gint64 spare = compaction_ceiling(state->compaction) - state->threshold;
    for (size_t clip = compaction_budget(state, 40, G_MAXINT);
         clip >= LEAST_CLIP && exceeds(state, proposal, goal + spare); clip /= 2)
        proposal->clip = clip;

    while (proposal->halvings < LEDGER_HALVINGS && exceeds(state, proposal, limit))
        proposal->halvings++;
    if (exceeds(state, proposal, limit))
        proposal->clip = LEAST_CLIP / 4;
    if (exceeds(state, proposal, limit)) {
        proposal->keep_from = history_last(state->history) + 1;
        if (exceeds(state, proposal, limit))
            g_clear_pointer(&proposal->native, cJSON_Delete); /* which cannot be shortened */
        proposal->halvings = 0;
        while (proposal->halvings <= LEDGER_HALVINGS && exceeds(state, proposal, limit))
            proposal->halvings++;
    }
}

static bool propose(const struct strategy *strategy, struct compaction_state *state,
                    struct proposal *proposal, GError **error)
{
    g_autoptr(GError) fault = NULL;
    gint64 earliest = proposal->keep_from, end = history_last(state->history) + 1;
    if (strategy->propose(state, proposal, &fault)) {
        proposal->keep_from = CLAMP(proposal->keep_from, earliest, end);
        proposal->mask_before = MIN(proposal->mask_before, end);
        return true;
    }
    if (error_is(fault, ERROR_INTERRUPTED))
        return error_set_code(error, ERROR_INTERRUPTED, "interrupted");
    bool full_ledger = proposal->full_ledger;
    proposal_clear(proposal);
    proposal_init(proposal, state);
    proposal->fallback = text_one_line(fault->message, 300);
    proposal->full_ledger = full_ledger;
    return strategy_mask.propose(state, proposal, error);
}

static bool commit(struct compaction_state *state, const struct proposal *proposal, GError **error)
{
    const struct compaction *self = state->compaction;
    g_autoptr(cJSON) event = proposal_to_event(state, proposal);
    gint64 after = tokens_with(state, event);
    if (after > self->limit)
        return error_set(error,
                         "the system prompt, AGENTS.md, the pins and the current request alone "
                         "take about %" G_GINT64_FORMAT " tokens, and a window of %" G_GINT64_FORMAT
                         " allows %" G_GINT64_FORMAT ". Shorten them, or use a larger window",
                         after, self->window, self->limit);
    if (after >= self->tokens && self->tokens <= self->limit && !compaction_lacks_ledger(self))
        return error_set_code(error, ERROR_NOT_FOUND, "compacting now would free no space");

    json_set(event, "before", json_number(self->tokens));
    json_set(event, "after", json_number(after));
    json_set(event, "turn", json_number(history_turns(state->history)));
    json_set(event, "fallback", json_string(proposal->fallback));
    json_set(event, "summary", json_string(proposal->summary));
    json_set(event, "rules", json_copy(proposal->rules));
    json_set(event, "finished", json_copy(proposal->finished));
    json_set(event, "examined", json_number(proposal->examined));
    json_set(event, "files", json_copy(state->files));
    json_set(event, "supplemented", state->supplements ? json_bool(true) : NULL);
    const struct words *words = proposal->full_ledger ? state->words : NULL;
    g_autoptr(cJSON) known = list_in(history_compaction(state->history), "left_out");
    json_set(event, "left_out", words ? words_left_out(words) : NULL);
    history_record(state->history, "compaction", g_steal_pointer(&event));
    if (words)
        words_tell_user(words, known, state->history);
    return true;
}

static bool collect_message(const cJSON *event, void *data)
{
    struct compaction_state *state = data;
    if (event_starts_turn(event))
        state->request = event_seq(event);
    g_ptr_array_add(state->messages, json_copy(event));
    return true;
}

static void state_init(struct compaction_state *state, const struct compaction *compaction)
{
    const char *colon = strchr(compaction->settings.strategy, ':');
    *state = (struct compaction_state){
        .compaction = compaction,
        .history = compaction->history,
        .events = history_events(compaction->history),
        .argument = colon ? colon + 1 : NULL,
        .threshold = compaction_threshold(compaction),
        .bytes_per_token = budget_bytes_per_token(compaction->history),
        .messages = g_ptr_array_new_with_free_func((GDestroyNotify)cJSON_Delete),
        .files = ledger_files(compaction->history, compaction->directory),
        .supplements = compaction_lacks_ledger(compaction) ||
                       json_get_bool(history_compaction(compaction->history), "supplemented")};
    history_scan(state->history, "user", 0, collect_message, state);
    g_autoptr(cJSON) bare = json_object("keep_from", json_number(G_MAXINT32), NULL);
    state->capacity = MAX(state->threshold - tokens_with(state, bare), LEAST_CAPACITY);
}

static void state_clear(struct compaction_state *state)
{
    g_clear_pointer(&state->words, words_free);
    g_clear_pointer(&state->working_set, working_set_free);
    g_ptr_array_unref(state->messages);
    cJSON_Delete(state->files);
    g_free(state->contracts);
}

bool compaction_run(const struct compaction *self, GError **error)
{
    const struct strategy *strategy = find_strategy(self->settings.strategy);
    if (!strategy->propose && !compaction_lacks_ledger(self))
        return error_set(error, "%scompaction is off. Go on with --compaction schema",
                         self->manual ? "" : "the window is full, and ");
    struct compaction_state state;
    struct proposal proposal;
    state_init(&state, self);
    proposal_init(&proposal, &state);
    bool only_supplements = !strategy->propose || (compaction_lacks_ledger(self) && !self->manual &&
                                                   !exceeds(&state, &proposal, goal_of(&state)));
    bool ok = only_supplements || propose(strategy, &state, &proposal, error);
    if (ok) {
        tighten(&state, &proposal);
        ok = commit(&state, &proposal, error);
    }
    proposal_clear(&proposal);
    state_clear(&state);
    return ok;
}
