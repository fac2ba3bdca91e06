/* One request and its stream, and the retries around them. */
#include "agent/model/model.h"

#include "base/error.h"
#include "base/sse.h"
#include "base/text.h"
#include "base/wait.h"
#include "context/budget.h"

#include <math.h>

enum { STREAM_LIMIT = 256 << 20, PLAIN_BODY_LIMIT = 16 << 20, SUMMARY_ATTEMPTS = 2 };
enum { RUNAWAY_FACTOR = 64 }; /* bytes for each token that a reply may have */

/* Seconds. */
static const double FIRST_DELAY = 0.25, LONGEST_DELAY = 30;
static const double USAGE_GRACE = 5, CLOSE_GRACE = 0.25; /* after a reply is whole */
static const double FIRST_CONTACT_PATIENCE = 15;         /* a wrong URL is no outage */

struct stream {
    struct model *model;
    const struct query *query;
    const struct wire *wire;
    struct draft *draft;
    struct sse sse;
    GString *plain; /* the body, until it shows itself to be a stream */
    size_t received, text_shown, reasoning_shown;
    bool progressed, started;
    double idle_timeout;
    char *error; /* the event that reported one */
    const char *fault;
};

static void show_growth(struct stream *stream, const char *name, const GString *text, size_t *shown)
{
    if (text->len > *shown && !stream->query->is_summary)
        history_announce(stream->query->history, "delta",
                         json_object(name, json_string(text->str + *shown), NULL));
    *shown = text->len;
}

static void on_event(const char *data, size_t length, void *context)
{
    struct stream *stream = context;
    struct draft *draft = stream->draft;
    if (stream->error || stream->fault || draft->closed || text_is_blank(data))
        return;
    if (g_str_has_prefix(data, "[DONE]")) {
        draft->closed = true;
        if (!draft->finish && stream->model->wire == &wire_chat)
            draft->finish = "stop";
        return;
    }
    g_autoptr(cJSON) event = json_parse(data, length, NULL);
    if (!event) {
        /* It may have held a piece of a call, so what surrounds it cannot be trusted. */
        stream->fault = draft->finish ? NULL : "the stream was cut or garbled";
    } else if (failure_in_event(event)) {
        stream->error = g_strndup(data, length);
    } else if (!json_is(event, "type", "ping") && !json_is(event, "type", "keepalive")) {
        stream->progressed = stream->started = true;
        stream->wire->decode(draft, event);
        show_growth(stream, "reasoning", draft->reasoning, &stream->reasoning_shown);
        if (!stream->wire->unwrap)
            show_growth(stream, "text", draft->text, &stream->text_shown);
    }
    /* Some servers ignore the cap on output, and a model that repeats itself never ends. */
    if (draft_bytes(draft) > RUNAWAY_FACTOR * (size_t)stream->model->max_output) {
        draft->finish = "length";
        draft->closed = true;
    }
}

static bool on_bytes(struct http_response *response, const char *bytes, size_t length, void *data)
{
    struct stream *stream = data;
    if (!stream->started && stream->plain->len < PLAIN_BODY_LIMIT)
        g_string_append_len(stream->plain, bytes, length);
    stream->progressed = false;
    if (!sse_feed(&stream->sse, bytes, length) || (stream->received += length) > STREAM_LIMIT)
        stream->fault = "the stream has no end";
    if (stream->draft->closed)
        response->deadline = MIN(response->deadline, wait_deadline(CLOSE_GRACE));
    else if (stream->progressed)
        response->deadline =
            wait_deadline(stream->draft->finish ? USAGE_GRACE : stream->idle_timeout);
    return !stream->error && !stream->fault;
}

/* A server may ignore "stream", or put an error in a body of status 200. */
static void finish_stream(struct stream *stream)
{
    sse_finish(&stream->sse);
    if (!stream->started && stream->plain->str[strspn(stream->plain->str, " \r\n")] == '{')
        on_event(stream->plain->str, stream->plain->len, stream);
}

static void complete_usage(const struct model *model, const struct query *query, cJSON *reply)
{
    cJSON *usage = json_get(reply, "usage");
    if (!json_get(usage, "input")) {
        g_autofree char *output = json_print(reply);
        json_set(usage, "input",
                 json_number(budget_tokens(query->view->bytes, USUAL_BYTES_PER_TOKEN)));
        json_set(usage, "output",
                 json_number(budget_tokens(strlen(output), USUAL_BYTES_PER_TOKEN)));
        json_set(usage, "estimated", json_bool(true));
    }
    double cached = json_get_number(usage, "cached", 0);
    double cost = (json_get_number(usage, "input", 0) - cached) * model->price.input +
                  json_get_number(usage, "cache_write", 0) * model->price.input / 4 +
                  cached * model->price.cached +
                  json_get_number(usage, "output", 0) * model->price.output;
    if (cost > 0 && !json_get(usage, "cost"))
        json_set(usage, "cost", json_number(cost / 1e6));
}

static cJSON *take_reply(struct stream *stream)
{
    if (stream->wire->unwrap) {
        stream->wire->unwrap(stream->draft);
        show_growth(stream, "text", stream->draft->text, &stream->text_shown);
    }
    cJSON *reply = draft_to_reply(stream->draft);
    complete_usage(stream->model, stream->query, reply);
    return reply;
}

/* What the user has already read is kept. */
static cJSON *take_interrupted(struct stream *stream)
{
    if (stream->wire->unwrap || text_is_blank(stream->draft->text->str))
        return NULL;
    stream->draft->finish = "interrupted";
    cJSON *reply = take_reply(stream);
    json_set(reply, "calls", NULL);
    json_set(reply, "native", NULL);
    return reply;
}

static void explain(const struct stream *stream, const struct http_response *response,
                    const GError *error, struct failure *failure)
{
    const struct model *model = stream->model;
    struct rejection rejection = {.traits = model->traits, .fixed = model->fixed_traits};
    if (error_is(error, ERROR_INTERRUPTED)) {
        failure_set(failure, FAILURE_INTERRUPTED, "interrupted");
    } else if (stream->error) {
        rejection.body = stream->error;
        failure_classify(failure, &rejection);
    } else if (response && response->status / 100 != 2) {
        rejection.status = response->status;
        rejection.headers = response->headers;
        rejection.body = response->body->str;
        failure_classify(failure, &rejection);
    } else if (error_is(error, ERROR_TIMED_OUT)) {
        failure_set(failure, FAILURE_PASSING, "%s",
                    stream->started ? "the reply stalled (model.idle_timeout)"
                                    : "no reply began (model.first_token_timeout)");
        failure->timed_out = true;
    } else if (error) {
        failure_set(failure, error_is(error, ERROR_DENIED) ? FAILURE_SETUP : FAILURE_PASSING, "%s",
                    error->message);
        failure->unreachable = error_is(error, ERROR_NOT_FOUND);
    } else {
        failure_set(failure, FAILURE_PASSING, "%s",
                    stream->fault ? stream->fault : "the stream ended before the reply did");
    }
}

static char *encode(const struct stream *stream)
{
    struct model *model = stream->model;
    struct request request = {
        .view = stream->query->view,
        .model = model->name,
        .effort = model->effort,
        .cache_key = history_id(stream->query->history),
        .max_output = MIN(stream->query->max_output, model->max_output),
        .traits = model->traits,
    };
    return printer_print(&model->printer, stream->wire, &request);
}

static cJSON *exchange(struct stream *stream, double timeout, struct failure *failure)
{
    struct model *model = stream->model;
    g_autofree char *url = g_strconcat(model->base_url, stream->wire->path, NULL);
    g_autofree char *body = encode(stream);
    g_auto(GStrv) headers = model_headers(model, stream->query->is_summary ? "summary" : "step");
    struct http_request request = {.url = url,
                                   .headers = (const char *const *)headers,
                                   .body = body,
                                   .timeout = timeout,
                                   .receive = on_bytes,
                                   .data = stream};
    g_autoptr(GError) error = NULL;
    g_autoptr(http_response) response = http_send(model->http, &request, &error);
    if (response)
        finish_stream(stream);
    if (stream->draft->finish && !stream->error && !stream->fault)
        return take_reply(stream);
    explain(stream, response, error, failure);
    return failure->kind == FAILURE_INTERRUPTED ? take_interrupted(stream) : NULL;
}

/* Both deadlines are `stretch` times their usual length. */
static cJSON *attempt(struct model *model, const struct query *query, double stretch,
                      struct failure *failure)
{
    bool constrained = model->traits & TRAIT_SCHEMA_CALLS && query->view->tools;
    g_autoptr(draft) draft = draft_new();
    g_autoptr(GString) plain = g_string_new(NULL);
    struct stream stream = {model, query,          constrained ? &wire_constrained : model->wire,
                            draft, .plain = plain, .idle_timeout = model->idle_timeout * stretch};
    sse_init(&stream.sse, on_event, &stream);
    history_activity(query->history, "%s", query->is_summary ? "Summarising" : "Thinking");
    cJSON *reply = exchange(&stream, model->first_token_timeout * stretch, failure);
    if (!reply && !query->is_summary && (stream.text_shown || stream.reasoning_shown))
        history_announce(query->history, "discard", NULL);
    sse_clear(&stream.sse);
    g_free(stream.error);
    return reply;
}

/* Changes what the failure says to change, if there is such a thing. */
static bool adapt(struct model *model, const struct query *query, const struct failure *failure)
{
    if (failure->kind == FAILURE_TRAIT) {
        model->traits ^= failure->trait;
        model->fixed_traits |= failure->trait;
        model->flipped_traits ^= failure->trait;
        if (failure->trait == TRAIT_THINKS && model->effort)
            history_warn(query->history, "Going on without model.effort. %s", failure->message);
        if (failure->trait == TRAIT_SCHEMA_CALLS)
            history_notice(query->history, "This server has no tool calls, so replies are "
                                           "constrained by a JSON Schema instead.");
        return true;
    }
    if (failure->kind != FAILURE_TOO_LONG || failure->limit >= model->max_output)
        return false;
    model->max_output = failure->limit;
    return true;
}

/* Waits before attempt `number`, or says that it is time to give up. */
static bool back_off(struct model *model, const struct query *query, int number, double waited,
                     struct failure *failure)
{
    double patience = model->patience;
    if (failure->unreachable && !model->has_answered)
        patience = MIN(patience, FIRST_CONTACT_PATIENCE);
    if (waited >= patience || (query->is_summary && number > SUMMARY_ATTEMPTS))
        return false;
    if (failure->retry_after > MAX(patience, LONGEST_DELAY)) {
        g_autofree char *said = g_strdup(failure->message);
        failure_set(failure, FAILURE_QUOTA, "%s (it asks to wait %.0f minutes)", said,
                    ceil(failure->retry_after / 60));
        return false;
    }
    double delay =
        MIN(ldexp(FIRST_DELAY, number - 2), LONGEST_DELAY) * g_random_double_range(0.75, 1);
    delay = MAX(MIN(delay, patience - waited), failure->retry_after);
    history_announce(query->history, "retry",
                     json_object("attempt", json_number(number), "seconds",
                                 json_number(round(delay * 100) / 100), "message",
                                 json_string(failure->message), NULL));
    if (wait_sleep(delay))
        return true;
    failure_set(failure, FAILURE_INTERRUPTED, "interrupted");
    return false;
}

cJSON *model_ask(struct model *self, const struct query *query, struct failure *failure)
{
    g_autoptr(GTimer) outage = NULL;
    bool was_crowded = false;
    double stretch = 1;
    for (int number = 1;;) {
        cJSON *reply = attempt(self, query, stretch, failure);
        self->has_answered |= reply != NULL;
        if (reply)
            return reply;
        if (adapt(self, query, failure))
            continue;
        bool may_pass =
            failure->kind == FAILURE_PASSING || (failure->kind == FAILURE_CROWDED && !was_crowded);
        was_crowded |= failure->kind == FAILURE_CROWDED;
        outage = outage ? outage : g_timer_new();
        if (!may_pass || !back_off(self, query, ++number, g_timer_elapsed(outage, NULL), failure))
            return NULL;
        stretch *= failure->timed_out ? 2 : 1;
    }
}
