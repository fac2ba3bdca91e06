#include "context/replay/replay.h"

#include "base/error.h"
#include "base/text.h"
#include "base/wait.h"
#include "context/budget.h"

enum {
    USUAL_SUMMARY = 1500, /* tokens billed for a summary that no model wrote */
    READ_CALL = 50,       /* tokens of a call that reads something again */
};

struct replay {
    const struct replay_trial *trial;
    struct compaction compaction;
    double bytes_per_token;
    GArray *hashes;         /* one for each message of the last request */
    guint hashed_view;      /* its serial */
    GArray *source_seqs;    /* of the events played; the index is the seq here, less one */
    GHashTable *read_again; /* the events that misses needed since the last compaction */
    gint64 tokens_read_again;
    gint64 requests, input, cached, peak, summaries, summary_tokens, reads;
    gint64 needed[NEED_KINDS], missed[NEED_KINDS];
    double cost, miss_cost;
    bool was_automatic; /* the threshold was below the ceiling at times */
    cJSON *compactions;
    GError *stop;
};

static gint64 tokens_in(const struct replay *self, size_t bytes)
{
    return budget_tokens(bytes, self->bytes_per_token);
}

/* All input that is not read from the cache is written to it. */
static double price(const struct replay *self, gint64 input, gint64 cached, gint64 output)
{
    const struct replay_prices *prices = &self->trial->prices;
    return ((double)cached * prices->cached + (double)(input - cached) * prices->cache_write +
            (double)output * prices->output) /
           1e6;
}

static guint hash_at(const struct view *view, size_t index)
{
    const struct message *message = view_at(view, index);
    return g_str_hash(message->text) + (guint)message_bytes(message) +
           (index ? 0 : g_str_hash(view->system));
}

/* The tokens at the start of `view` that the last request began with too. */
static gint64 cached_tokens(const struct replay *self, const struct view *view)
{
    guint same = view->serial == self->hashed_view ? self->hashes->len - 1 : 0;
    while (same < MIN(self->hashes->len, view->messages->len) &&
           g_array_index(self->hashes, guint, same) == hash_at(view, same))
        same++;
    size_t bytes = view->bytes;
    for (size_t i = same; view_at(view, i); i++)
        bytes -= message_bytes(view_at(view, i));
    return self->hashes->len &&
                   view->tools == json_get(history_setup(self->compaction.history), "tools")
               ? tokens_in(self, bytes)
               : 0;
}

/* A view that has only grown keeps the hashes of all but its last message. */
static void remember_request(struct replay *self, const struct view *view)
{
    g_array_set_size(self->hashes, view->serial == self->hashed_view ? self->hashes->len - 1 : 0);
    self->hashed_view = view->serial;
    while (self->hashes->len < view->messages->len) {
        guint hash = hash_at(view, self->hashes->len);
        g_array_append_val(self->hashes, hash);
    }
}

static char *summarise_and_bill(void *data, const struct view *view, gint64 max_output,
                                GError **error)
{
    struct replay *self = data;
    const struct compaction *trial = &self->trial->compaction;
    char *answer = trial->summarise ? trial->summarise(trial->data, view, max_output, error) : NULL;
    if (!trial->summarise)
        error_set_code(error, ERROR_DENIED, "no model was asked");
    else if (!answer)
        return NULL;
    gint64 input = tokens_in(self, view->bytes);
    gint64 output = answer ? tokens_in(self, strlen(answer)) : USUAL_SUMMARY;
    self->summaries++;
    self->summary_tokens += input + output;
    self->cost += price(self, input, cached_tokens(self, view), output);
    return answer;
}

static void count_compaction(struct replay *self)
{
    g_hash_table_remove_all(self->read_again);
    self->tokens_read_again = 0;
    cJSON *entry = json_append(self->compactions, json_object(NULL));
    json_foreach (member, history_compaction(self->compaction.history))
        if (text_is_among(member->string, "turn|before|after|fallback"))
            json_set(entry, member->string, json_copy(member));
}

/* For the arms that are no strategy. */
static void record_compaction_take(struct replay *self, cJSON *event)
{
    struct history *history = self->compaction.history;
    g_autoptr(view) after = view_new(history_setup(history), event, history_events(history));
    json_set(event, "turn", json_number(history_turns(history)));
    json_set(event, "before", json_number(tokens_in(self, history_view(history)->bytes)));
    json_set(event, "after", json_number(tokens_in(self, after->bytes)));
    history_record(history, "compaction", event);
    count_compaction(self);
}

/* The seq here of the first event that the source has at or after `seq`. */
static gint64 renumber(const struct replay *self, gint64 seq)
{
    guint index = self->source_seqs->len;
    while (index && g_array_index(self->source_seqs, gint64, index - 1) >= seq)
        index--;
    return index + 1;
}

static void repeat_compaction(struct replay *self, const cJSON *recorded)
{
    record_compaction_take(
        self, json_object("keep_from",
                          json_number(renumber(self, json_get_int(recorded, "keep_from", 0))),
                          "mask_before",
                          json_number(renumber(self, json_get_int(recorded, "mask_before", 0))),
                          "clip", json_copy(json_get(recorded, "clip")), "ledger",
                          json_copy(json_get(recorded, "ledger")), NULL));
}

static char *noise(size_t bytes, guint32 seed)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
    GString *text = g_string_new(NULL);
    while (text->len < bytes)
        g_string_append_printf(text, "name_%x dir/%x.c %d\n", g_rand_int(rand), g_rand_int(rand),
                               g_rand_int_range(rand, 0, 1000000));
    return g_string_free(text, false);
}

static void compact_as_control(struct replay *self)
{
    const GPtrArray *events = history_events(self->compaction.history);
    gint64 threshold = compaction_threshold(&self->compaction), keep_from = 0;
    if (self->compaction.tokens <= threshold)
        return;
    for (guint i = events->len; !keep_from && i-- > 0;)
        if (text_is_among(json_get_text(events->pdata[i], "type"), "user|reply"))
            keep_from = event_seq(events->pdata[i]);
    size_t padding = text_equal(self->compaction.settings.strategy, "noise")
                         ? (size_t)((double)threshold * self->bytes_per_token / 3)
                         : 0;
    record_compaction_take(self, json_object("keep_from", json_number(keep_from), "ledger",
                                             json_string_take(noise(padding, keep_from)), NULL));
}

static void compact_by_strategy(struct replay *self)
{
    struct compaction *compaction = &self->compaction;
    bool must = compaction->tokens > compaction->limit; /* a provider would refuse the request */
    if (!must && !compaction_is_due(compaction))
        return;
    g_autoptr(GError) error = NULL;
    if (compaction_run(compaction, &error)) {
        count_compaction(self);
        compaction->failed_at = 0;
    } else if (must || error_is(error, ERROR_INTERRUPTED)) {
        self->stop = g_steal_pointer(&error);
    } else {
        compaction->failed_at = compaction->tokens;
    }
}

static bool has_budget(const struct replay *self)
{
    return !text_is_among(self->compaction.settings.strategy, "none|" REPLAY_RECORDED);
}

static bool compact_if_due(struct replay *self)
{
    const char *arm = self->compaction.settings.strategy;
    self->compaction.tokens = tokens_in(self, history_view(self->compaction.history)->bytes);
    self->was_automatic =
        self->was_automatic || (has_budget(self) && compaction_threshold(&self->compaction) <
                                                        compaction_ceiling(&self->compaction));
    if (text_is_among(arm, REPLAY_CONTROLS))
        compact_as_control(self);
    else if (!text_equal(arm, REPLAY_RECORDED))
        compact_by_strategy(self);
    return !self->stop;
}

/* A miss is billed as one more request, which reads again the event that last held it. That read
 * serves later misses too, and is paid for in every request until the next compaction. */
static void count_misses(struct replay *self, const struct view *view, const GArray *needs)
{
    for (guint i = 0; needs && i < needs->len; i++) {
        const struct need *need = &g_array_index(needs, struct need, i);
        self->needed[need->kind]++;
        if (need_is_in_view(need, view))
            continue;
        self->missed[need->kind]++;
        if (!g_hash_table_add(self->read_again, GSIZE_TO_POINTER(need->source)))
            continue;
        gint64 cached = tokens_in(self, view->bytes) + self->tokens_read_again;
        gint64 read = READ_CALL + tokens_in(self, need->source_bytes);
        self->reads++;
        self->miss_cost += price(self, cached + read, cached, READ_CALL);
        self->tokens_read_again += read;
    }
}

static gint64 output_tokens(const struct replay *self, const cJSON *reply)
{
    return tokens_in(self, event_bytes(reply) + strlen(json_get_text(reply, "reasoning")));
}

/* Counts the request that `reply` would have answered, and writes its usage into the reply. */
static void count_request(struct replay *self, cJSON *reply)
{
    const struct view *view = history_view(self->compaction.history);
    gint64 tokens = tokens_in(self, view->bytes), cached = cached_tokens(self, view);
    remember_request(self, view);
    self->requests++;
    self->input += tokens;
    self->cached += cached;
    self->peak = MAX(self->peak, tokens);
    self->cost += price(self, tokens, cached, output_tokens(self, reply));
    self->miss_cost += price(self, self->tokens_read_again, self->tokens_read_again, 0);
    count_misses(self, view, needs_of_reply(self->trial->needs, event_seq(reply)));
    json_set(reply, "request_bytes", json_number(view->bytes));
    json_set(reply, "usage", json_object("input", json_number(tokens), NULL));
}

static bool play(const cJSON *event, void *data)
{
    struct replay *self = data;
    const char *type = json_get_text(event, "type");
    if (event_is(event, "compaction") && !json_is(event, "strategy", "import") &&
        text_equal(self->compaction.settings.strategy, REPLAY_RECORDED))
        repeat_compaction(self, event);
    if (text_is_among(type, "compaction|image_mask|summary|rewind|end"))
        return true;
    if (wait_interrupted())
        return error_set_code(&self->stop, ERROR_INTERRUPTED, "interrupted");
    if (event_is(event, "reply") && !compact_if_due(self))
        return false;
    cJSON *copy = json_copy(event);
    if (event_is(event, "reply"))
        count_request(self, copy);
    json_set(copy, "seq", NULL);
    gint64 seq = history_record(self->compaction.history, type, copy), source = event_seq(event);
    while (self->source_seqs->len < seq)
        g_array_append_val(self->source_seqs, source);
    return true;
}

struct losses {
    const struct view *view;
    gint64 keep_from, mask_before;
    cJSON *turns; /* the turns whose user messages are no longer whole in the view */
    int messages, results, results_dropped, results_masked;
};

static bool is_in_view(const struct view *view, const char *text)
{
    const struct message *message;
    for (size_t i = 0; (message = view_at(view, i)); i++)
        if (message->role == ROLE_USER && strstr(message->text, text))
            return true;
    return false;
}

static bool count_loss(const cJSON *event, void *data)
{
    struct losses *losses = data;
    losses->messages += event_is(event, "user");
    if (event_is(event, "user") && !is_in_view(losses->view, json_get_text(event, "text")))
        json_append(losses->turns, json_copy(json_get(event, "turn")));
    if (event_is(event, "result")) {
        losses->results++;
        if (event_seq(event) < losses->keep_from)
            losses->results_dropped++;
        else if (event_seq(event) < losses->mask_before)
            losses->results_masked++;
    }
    return true;
}

static cJSON *describe_end(struct history *history)
{
    const cJSON *last = history_compaction(history);
    const struct view *view = history_view(history);
    struct losses losses = {view, json_get_int(last, "keep_from", 0),
                            json_get_int(last, "mask_before", 0), json_array(NULL)};
    history_scan(history, NULL, 0, count_loss, &losses);
    return json_object(
        "turns", json_number(history_turns(history)), "messages", json_number(losses.messages),
        "messages_dropped", losses.turns, "results", json_number(losses.results), "results_dropped",
        json_number(losses.results_dropped), "results_masked", json_number(losses.results_masked),
        "rules", json_copy(json_get(last, "rules")), "ledger", json_copy(json_get(last, "ledger")),
        NULL);
}

static cJSON *by_kind(const gint64 *counts)
{
    return json_object("paths", json_number(counts[NEED_PATH]), "names",
                       json_number(counts[NEED_NAME]), "values", json_number(counts[NEED_VALUE]),
                       "lines", json_number(counts[NEED_LINE]), NULL);
}

static cJSON *describe(struct replay *self)
{
    const struct compaction *compaction = &self->compaction;
    return json_object("strategy", json_string(compaction->settings.strategy), "window",
                       json_number(compaction->window), "budget",
                       has_budget(self) ? json_number(compaction_ceiling(compaction)) : NULL,
                       "automatic", self->was_automatic ? json_bool(true) : NULL, "requests",
                       json_number(self->requests), "input", json_number(self->input), "cached",
                       json_number(self->cached), "peak", json_number(self->peak), "summaries",
                       json_number(self->summaries), "summary_tokens",
                       json_number(self->summary_tokens), "needed", by_kind(self->needed), "missed",
                       by_kind(self->missed), "reads", json_number(self->reads), "cost",
                       json_number(self->cost + self->miss_cost), "miss_cost",
                       json_number(self->miss_cost), "compactions", json_copy(self->compactions),
                       "stopped", json_string(self->stop ? self->stop->message : NULL), "end",
                       describe_end(compaction->history), NULL);
}

cJSON *replay_run(const struct replay_trial *trial, GError **error)
{
    g_autoptr(history) history = history_new_in_memory();
    g_autoptr(GArray) hashes = g_array_new(false, false, sizeof(guint));
    g_autoptr(GArray) source_seqs = g_array_new(false, false, sizeof(gint64));
    g_autoptr(GHashTable) read_again = g_hash_table_new(NULL, NULL);
    g_autoptr(cJSON) compactions = json_array(NULL);
    struct replay self = {trial,
                          trial->compaction,
                          budget_bytes_per_token(trial->source),
                          hashes,
                          .source_seqs = source_seqs,
                          .read_again = read_again,
                          .compactions = compactions};
    self.compaction.history = history;
    self.compaction.log_only = true; /* today's files would tell a strategy the future */
    self.compaction.summarise = summarise_and_bill;
    self.compaction.data = &self;
    history_scan(trial->source, NULL, 0, play, &self);

    g_autoptr(GError) stop = self.stop;
    if (!error_is(stop, ERROR_INTERRUPTED))
        return describe(&self);
    g_propagate_error(error, g_steal_pointer(&stop));
    return NULL;
}
