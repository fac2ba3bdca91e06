/* Every figure is inferred from the HTTP traffic, so that all agents are measured alike. A request
 * that is smaller than the last shows a compaction. One with no tools is a request for a summary,
 * unless its X-Request-Purpose header says what it is. The relay calls in from a thread for each
 * connection, so one lock guards the whole meter. */
#include "bench/runner/meter.h"

#include "base/pattern.h"
#include "base/text.h"
#include "bench/runner/exchanges.h"
#include "bench/runner/retention.h"
#include "bench/runner/side_conversations.h"

enum { BYTES_PER_TOKEN = 4, SETTLE_SECONDS = 5, WATCH_WIDTH = 70 };

static const char overflow_wording[] =
    "context.(length|size|window)|(prompt|input) (is )?too long|maximum (prompt|number of tokens)";
static const char call_markup[] =
    "<tool_call>|<function=|invoke name=|to=functions\\.|tool.calls?.begin|\\[TOOL_CALLS]";

struct metered_request {
    cJSON *body;
    size_t bytes;
    bool is_summary;
    int side;          /* the number of a side conversation, or 0 */
    cJSON *compaction; /* if this request shows one */
};

/* The measurements of one attempt. */
struct reading {
    int requests, summaries, errors, estimated, rereads;
    struct tokens step_tokens, summary_tokens;
    int rules_missing; /* from the last step; -1 before the first */
    cJSON *cache_lost;
    gint64 context, peak_context;
    const char *ending;
    char *error;
    cJSON *compactions;
    GArray *pauses; /* microseconds from a reply to the next request */
    gint64 began, first_request, last_reply;
};

struct meter {
    GMutex lock;
    GCond settled;
    int in_flight;
    struct meter_options options;
    struct exchanges *exchanges;
    cJSON *facts;
    struct reading reading;

    struct side_conversations sides;
    bool saw_tools, awaits_results;
    size_t last_size;    /* of the last step's request */
    gint64 last_context; /* its tokens */
    gint64 was_cached;   /* tokens that were in the cache before a pause, until the next reply */
    char *summary;       /* the latest summary since that step; empty if it failed */
    GHashTable *in_view; /* files read or written since the last compaction */
    GHashTable *dropped; /* files read or written only before it */
};

static void reading_init(struct reading *reading)
{
    *reading = (struct reading){.ending = "none",
                                .rules_missing = -1,
                                .began = g_get_monotonic_time(),
                                .compactions = json_array(NULL),
                                .pauses = g_array_new(false, false, sizeof(gint64))};
}

static void reading_clear(struct reading *reading)
{
    g_free(reading->error);
    cJSON_Delete(reading->cache_lost);
    cJSON_Delete(reading->compactions);
    g_array_unref(reading->pauses);
}

struct meter *meter_new(const struct meter_options *options)
{
    struct meter *meter = g_new0(struct meter, 1);
    g_mutex_init(&meter->lock);
    g_cond_init(&meter->settled);
    meter->options = *options;
    meter->exchanges = exchanges_new();
    side_conversations_init(&meter->sides);
    meter->in_view = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    meter->dropped = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    reading_init(&meter->reading);
    return meter;
}

void meter_free(struct meter *meter)
{
    reading_clear(&meter->reading);
    exchanges_free(meter->exchanges);
    side_conversations_clear(&meter->sides);
    cJSON_Delete(meter->facts);
    g_free(meter->summary);
    g_hash_table_unref(meter->in_view);
    g_hash_table_unref(meter->dropped);
    g_cond_clear(&meter->settled);
    g_mutex_clear(&meter->lock);
    g_free(meter);
}

void meter_begin_take(struct meter *meter, cJSON *facts, const struct last_request *last)
{
    g_mutex_lock(&meter->lock);
    if (meter->last_size == 0) { /* the run has just been resumed or forked */
        meter->last_size = last->size;
        meter->last_context = last->tokens;
        meter->saw_tools = last->had_tools;
        meter->was_cached = last->cached ? last->tokens : 0;
    }
    cJSON_Delete(meter->facts);
    meter->facts = facts;
    reading_clear(&meter->reading);
    reading_init(&meter->reading);
    g_mutex_unlock(&meter->lock);
}

static cJSON *describe_compaction(struct meter *meter, const char *text)
{
    cJSON *compaction = retention_measure(text, meter->facts);
    json_set(compaction, "before", json_number((double)meter->last_context));
    json_set(compaction, "summarised", json_bool(meter->summary));
    json_set(compaction, "fallback",
             json_bool(meter->summary && !retention_has_summary(text, meter->summary)));
    if (meter->options.watch)
        puts("    (compacted its context)");

    GHashTableIter files;
    void *path = NULL;
    g_hash_table_iter_init(&files, meter->in_view);
    while (g_hash_table_iter_next(&files, &path, NULL))
        g_hash_table_add(meter->dropped, g_strdup(path));
    g_hash_table_remove_all(meter->in_view);
    return compaction;
}

/* A history only grows unless it is compacted, so most requests need not be searched. The margin
 * is for a retry that changes a parameter. */
static void note_step(struct meter *meter, struct metered_request *request, gint64 arrival)
{
    struct reading *reading = &meter->reading;
    size_t size = request_size(request->body);
    bool shrank = size < meter->last_size - meter->last_size / 100;
    if (shrank || reading->rules_missing < 0) {
        g_autofree char *text = request_text(request->body);
        reading->rules_missing = retention_missing_rules(text, meter->facts);
        request->compaction = shrank ? describe_compaction(meter, text) : NULL;
    }
    g_clear_pointer(&meter->summary, g_free);
    meter->last_size = size;
    if (reading->last_reply) {
        gint64 pause = arrival - reading->last_reply;
        g_array_append_val(reading->pauses, pause);
    }
}

struct metered_request *meter_request(struct meter *meter, const GString *body, const char *purpose)
{
    if (budget_reached_cap(meter->options.budget)) {
        *meter->options.refused = true;
        return NULL;
    }
    gint64 arrival = g_get_monotonic_time();
    struct metered_request *request = g_new0(struct metered_request, 1);
    request->body = json_parse(body->str, (gssize)body->len, NULL);
    request->bytes = body->len;
    bool has_tools = json_get(request->body, "tools.0");
    g_mutex_lock(&meter->lock);
    meter->in_flight++;
    if (!meter->reading.first_request)
        meter->reading.first_request = arrival;
    meter->saw_tools |= has_tools;
    request->is_summary = purpose ? text_equal(purpose, "summary") : meter->saw_tools && !has_tools;
    if (!request->is_summary)
        request->side = side_conversation_of(&meter->sides, request->body,
                                             meter->awaits_results && !meter->summary);
    if (!request->is_summary && !request->side)
        note_step(meter, request, arrival);
    g_mutex_unlock(&meter->lock);
    return request;
}

static void watch_call(const struct reply_call *call, const char *path, const cJSON *arguments)
{
    g_autofree char *line =
        g_strdup_printf("%s %s", call->name, path ? path : call_command(arguments));
    g_autofree char *safe = text_for_terminal(line);
    g_autofree char *brief = text_one_line(safe, WATCH_WIDTH);
    printf("    %s\n", brief);
}

/* Returns whether the call's arguments are well formed. */
static bool note_call(struct meter *meter, const struct reply_call *call)
{
    g_autoptr(cJSON) arguments =
        json_parse(call->arguments->len ? call->arguments->str : "{}", -1, NULL);
    bool reads = false;
    g_autofree char *path = call_file(call->name, arguments, &reads);
    if (meter->options.watch)
        watch_call(call, path, arguments);
    if (path) {
        if (g_hash_table_remove(meter->dropped, path) && reads)
            meter->reading.rereads++;
        g_hash_table_add(meter->in_view, g_steal_pointer(&path));
    }
    return cJSON_IsObject(arguments);
}

static const char *note_answer(struct meter *meter, const struct reply *reply)
{
    bool valid = reply->calls->len > 0 || !pattern_occurs(call_markup, reply->text->str);
    for (guint i = 0; i < reply->calls->len; i++)
        valid &= note_call(meter, reply->calls->pdata[i]);
    if (!valid)
        return "invalid_call";
    return reply->calls->len > 0 ? "calls" : "answer";
}

static const char *name_failure(const struct reply *reply)
{
    if (reply->error && pattern_occurs(overflow_wording, reply->error))
        return "overflow";
    return reply->status == 400 || reply->status == 422 ? "rejected" : "unavailable";
}

/* A cache expires during a pause. The report needs to know how much was paid for again. */
static void note_cache_lost(struct meter *meter, const struct metered_request *request,
                            const struct tokens *used)
{
    gint64 lost = MIN(meter->was_cached, tokens_input(used)) - used->cached;
    bool has_own_prefix = request->is_summary && !json_get(request->body, "tools.0");
    meter->was_cached = 0;
    if (lost <= 0 || request->compaction || has_own_prefix)
        return;
    gint64 written = MIN(lost, used->cache_write);
    meter->reading.cache_lost =
        json_object("uncached", json_number((double)(lost - written)), "cache_write",
                    json_number((double)written), "summary", json_bool(request->is_summary), NULL);
}

/* Returns the tokens of input. A service that reports none is taken to charge by size. */
static gint64 charge(struct meter *meter, const struct metered_request *request,
                     const struct reply *reply)
{
    struct tokens used = reply->tokens;
    if (tokens_input(&used) == 0 && reply->status == 200) {
        size_t written = reply->text->len;
        for (guint i = 0; i < reply->calls->len; i++)
            written += ((struct reply_call *)reply->calls->pdata[i])->arguments->len;
        used = (struct tokens){.uncached = (gint64)request->bytes / BYTES_PER_TOKEN,
                               .output = (gint64)written / BYTES_PER_TOKEN};
        meter->reading.estimated++;
    }
    struct tokens *sum =
        request->is_summary ? &meter->reading.summary_tokens : &meter->reading.step_tokens;
    sum->uncached += used.uncached;
    sum->cached += used.cached;
    sum->cache_write += used.cache_write;
    sum->output += used.output;
    g_autoptr(cJSON) counts = tokens_to_json(&used);
    budget_charge(meter->options.budget, counts, meter->options.prices);
    if (tokens_input(&used) > 0)
        note_cache_lost(meter, request, &used);
    return tokens_input(&used);
}

static void keep_exchange(struct meter *meter, struct metered_request *request,
                          const struct reply *reply)
{
    cJSON *entry = exchanges_add_take(meter->exchanges, g_steal_pointer(&request->body), reply);
    json_set(entry, "summary", request->is_summary ? json_bool(true) : NULL);
    json_set(entry, "subagent", request->side ? json_number(request->side) : NULL);
    json_set(entry, "compaction", request->compaction ? json_bool(true) : NULL);
}

void meter_reply(struct meter *meter, struct metered_request *request, const struct reply *reply)
{
    g_mutex_lock(&meter->lock);
    struct reading *reading = &meter->reading;
    bool failed = reply->error || !reply->complete;
    gint64 input = charge(meter, request, reply);
    keep_exchange(meter, request, reply);
    reading->requests++;
    reading->errors += failed;
    reading->last_reply = failed ? 0 : g_get_monotonic_time();
    text_assign(&reading->error, reply->error);
    if (request->is_summary) {
        reading->summaries++;
        reading->ending = "summary";
        text_assign(&meter->summary, failed ? "" : reply->text->str);
    } else if (failed) {
        reading->ending = name_failure(reply);
    } else if (!request->side) {
        meter->awaits_results = reply->calls->len > 0;
        reading->ending = note_answer(meter, reply);
        reading->context = meter->last_context = input;
        reading->peak_context = MAX(reading->peak_context, input);
    }
    if (request->compaction) {
        json_set(request->compaction, "after", input ? json_number((double)input) : NULL);
        json_append(reading->compactions, request->compaction);
    }
    g_free(request);
    meter->in_flight--;
    g_cond_signal(&meter->settled);
    g_mutex_unlock(&meter->lock);
}

static int compare_pauses(const void *a, const void *b)
{
    return (*(const gint64 *)a > *(const gint64 *)b) - (*(const gint64 *)a < *(const gint64 *)b);
}

static cJSON *median_milliseconds(GArray *pauses)
{
    g_array_sort(pauses, compare_pauses);
    guint middle = pauses->len / 2;
    return pauses->len ? json_number((double)g_array_index(pauses, gint64, middle) / 1000) : NULL;
}

static cJSON *reading_to_json(struct reading *reading)
{
    cJSON *json = json_object(NULL);
    json_set(json, "requests", json_number(reading->requests));
    json_set(json, "summaries", json_number(reading->summaries));
    json_set(json, "errors", json_number(reading->errors));
    json_set(json, "estimated", json_number(reading->estimated));
    json_set(json, "step_tokens", tokens_to_json(&reading->step_tokens));
    json_set(json, "summary_tokens", tokens_to_json(&reading->summary_tokens));
    json_set(json, "context", json_number((double)reading->context));
    json_set(json, "peak_context", json_number((double)reading->peak_context));
    if (reading->first_request)
        json_set(json, "start_ms", json_number((reading->first_request - reading->began) / 1e3));
    json_set(json, "step_ms", median_milliseconds(reading->pauses));
    json_set(json, "compactions", json_copy(reading->compactions));
    json_set(json, "cache_lost", json_copy(reading->cache_lost));
    if (reading->rules_missing >= 0)
        json_set(json, "rules_missing", json_number(reading->rules_missing));
    json_set(json, "rereads", json_number(reading->rereads));
    json_set(json, "ending", json_string(reading->ending));
    json_set(json, "error", json_string(reading->error));
    return json;
}

cJSON *meter_read(struct meter *meter)
{
    gint64 deadline = g_get_monotonic_time() + SETTLE_SECONDS * G_TIME_SPAN_SECOND;
    g_mutex_lock(&meter->lock);
    while (meter->in_flight > 0 && g_cond_wait_until(&meter->settled, &meter->lock, deadline))
        continue;
    cJSON *traffic = reading_to_json(&meter->reading);
    json_set(traffic, "size", json_number((double)meter->last_size));
    json_set(traffic, "tools", json_bool(meter->saw_tools));
    meter->awaits_results = false;
    side_conversations_end(&meter->sides);
    meter->reading.last_reply = 0; /* what follows is a new start, not a step */
    g_mutex_unlock(&meter->lock);
    return traffic;
}

cJSON *meter_steal_exchanges(struct meter *meter)
{
    g_mutex_lock(&meter->lock);
    cJSON *entries = exchanges_steal(meter->exchanges);
    g_mutex_unlock(&meter->lock);
    return entries;
}
