#include "agent/model/stream.h"

#include "agent/model/discover.h"
#include "agent/model/endpoint.h"
#include "base/error.h"
#include "base/sse.h"
#include "base/text.h"
#include "base/wait.h"
#include "context/budget.h"

enum { STREAM_LIMIT = 256 << 20, PLAIN_BODY_LIMIT = 16 << 20 };
enum { RUNAWAY_FACTOR = 64 }; /* bytes for each token that a reply may have */

static const double USAGE_GRACE = 5, CLOSE_GRACE = 0.25; /* seconds after a reply is whole */

struct stream {
    struct model *model;
    const struct query *query;
    const struct wire *wire;
    struct reply_builder *reply;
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

static void take_back_deltas(struct stream *stream)
{
    if (!stream->query->is_summary && (stream->text_shown || stream->reasoning_shown))
        history_announce(stream->query->history, "discard", NULL);
    stream->text_shown = stream->reasoning_shown = 0;
}

static void show_deltas(struct stream *stream)
{
    struct reply_builder *reply = stream->reply;
    if (reply_builder_separate_thoughts(reply))
        take_back_deltas(stream);
    show_growth(stream, "reasoning", reply->reasoning, &stream->reasoning_shown);
    if (!stream->wire->unwrap && !reply_builder_is_thinking(reply))
        show_growth(stream, "text", reply->text, &stream->text_shown);
}

static void on_event(const char *data, size_t length, void *context)
{
    struct stream *stream = context;
    struct reply_builder *reply = stream->reply;
    if (stream->error || stream->fault || reply->closed || text_is_blank(data))
        return;
    if (g_str_has_prefix(data, "[DONE]")) {
        reply->closed = true;
        if (!reply->finish && stream->model->wire == &wire_chat)
            reply->finish = "stop";
        return;
    }
    g_autoptr(cJSON) event = json_parse(data, length, NULL);
    if (!event) {
        /* It may have held a piece of a call, so what surrounds it cannot be trusted. */
        stream->fault = reply->finish ? NULL : "the stream was cut or garbled";
    } else if (failure_in_event(event)) {
        stream->error = g_strndup(data, length);
    } else if (!json_is(event, "type", "ping") && !json_is(event, "type", "keepalive")) {
        stream->progressed = stream->started = true;
        stream->wire->decode(reply, event);
        show_deltas(stream);
    }
    /* Some servers ignore the cap on output, and a model that repeats itself never ends. */
    if (reply_builder_bytes(reply) > RUNAWAY_FACTOR * (size_t)stream->model->max_output) {
        reply->finish = "length";
        reply->closed = true;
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
    if (stream->reply->closed)
        response->deadline = MIN(response->deadline, wait_deadline(CLOSE_GRACE));
    else if (stream->progressed)
        response->deadline =
            wait_deadline(stream->reply->finish ? USAGE_GRACE : stream->idle_timeout);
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
    if (!json_get_int(usage, "input", 0)) {
        g_autofree char *output = json_print(reply);
        json_set(usage, "input",
                 json_number(budget_tokens(query->view->bytes, USUAL_BYTES_PER_TOKEN)));
        json_set(usage, "output",
                 json_number(budget_tokens(strlen(output), USUAL_BYTES_PER_TOKEN)));
        json_set(usage, "estimated", json_bool(true));
    }
    double cost = prices_cost(&model->prices, usage);
    if (cost > 0 && !json_get(usage, "cost"))
        json_set(usage, "cost", json_number(cost));
}

static cJSON *take_reply(struct stream *stream)
{
    if (stream->wire->unwrap) {
        stream->wire->unwrap(stream->reply);
        show_growth(stream, "text", stream->reply->text, &stream->text_shown);
    }
    cJSON *reply = reply_builder_finish(stream->reply);
    complete_usage(stream->model, stream->query, reply);
    return reply;
}

static cJSON *take_without_calls(struct stream *stream, const char *finish)
{
    stream->reply->finish = finish;
    cJSON *reply = take_reply(stream);
    json_set(reply, "calls", NULL);
    json_set(reply, "native", NULL);
    return reply;
}

/* What the user has already read is kept. */
static cJSON *take_interrupted(struct stream *stream)
{
    bool was_shown = !stream->wire->unwrap && !text_is_blank(stream->reply->text->str);
    return was_shown ? take_without_calls(stream, "interrupted") : NULL;
}

static void explain(const struct stream *stream, const struct http_response *response,
                    const GError *error, struct failure *failure)
{
    const struct model *model = stream->model;
    /* Where no reasoning was sent back, leaving it out would change nothing. */
    enum quirk unused = view_has_native(stream->query->view) ? 0 : QUIRK_TAKES_REASONING;
    struct rejection rejection = {.wire = model->wire,
                                  .quirks = model->quirks,
                                  .flippable = ~(model->fixed_quirks | unused),
                                  .extra = model->extra,
                                  .suspects_images = stream->query->suspects_images};
    if (error_is(error, ERROR_INTERRUPTED)) {
        failure_set(failure, FAILURE_INTERRUPTED, "interrupted");
    } else if (stream->error) {
        rejection.body = stream->error;
        failure_classify(failure, &rejection);
    } else if (response && response->status / 100 != 2) {
        rejection.status = response->status;
        rejection.response = response;
        rejection.body = response->body->str;
        failure_classify(failure, &rejection);
    } else if (error_is(error, ERROR_TIMED_OUT)) {
        failure_set(failure, FAILURE_TRANSIENT, "%s",
                    stream->started ? "the reply stalled (model.idle_timeout)"
                                    : "no reply began (model.first_token_timeout)");
        failure->timed_out = true;
    } else if (error) {
        failure_set(failure, error_is(error, ERROR_DENIED) ? FAILURE_SETUP : FAILURE_TRANSIENT,
                    "%s", error->message);
        failure->unreachable = error_is(error, ERROR_NOT_FOUND);
    } else {
        failure_set(failure, FAILURE_TRANSIENT, "%s",
                    stream->fault ? stream->fault : "the stream ended before the reply did");
    }
}

/* The provider's complaint about a call becomes a reply with an error, which the model is told. */
static cJSON *take_bad_call(struct stream *stream, const struct failure *failure)
{
    cJSON *reply = take_without_calls(stream, "stop");
    json_set(reply, "error",
             json_string_take(g_strdup_printf(
                 "Your tool call did not run, because the server rejected it: %s\n%s%s%s"
                 "Make the call again, as the tool's definition says.",
                 failure->message, *failure->bad_call ? "You wrote: " : "", failure->bad_call,
                 *failure->bad_call ? "\n" : "")));
    return reply;
}

/* A server that was not asked about itself in advance shows what it is in its first response. */
static bool lost_its_tools(struct stream *stream, const struct http_response *response)
{
    return response && stream->wire == &wire_chat && stream->query->view->tools &&
           text_equal(http_header(response, "server"), "llama.cpp") &&
           !(stream->model->fixed_quirks & QUIRK_SCHEMA_CALLS) &&
           !stream->model->template_checked && model_template_drops_calls(stream->model);
}

static cJSON *exchange(struct stream *stream, double timeout, struct failure *failure)
{
    struct model *model = stream->model;
    g_autofree char *url = endpoint_url(model), *body = endpoint_body(model, stream->query);
    g_auto(GStrv) headers = endpoint_headers(model, stream->query);
    struct http_request request = {.url = url,
                                   .headers = (const char *const *)headers,
                                   .body = body,
                                   .timeout = timeout,
                                   .receive = on_bytes,
                                   .data = stream};
    g_autoptr(GError) error = NULL;
    g_autoptr(http_response) response = http_send(model->http, &request, &error);
    if (lost_its_tools(stream, response)) {
        failure_set(failure, FAILURE_QUIRK, "the chat template cannot show tool calls");
        failure->quirk = QUIRK_SCHEMA_CALLS;
        return NULL;
    }
    if (response)
        finish_stream(stream);
    if (stream->reply->finish && !stream->error && !stream->fault)
        return take_reply(stream);
    explain(stream, response, error, failure);
    if (failure->kind == FAILURE_BAD_CALL && stream->query->view->tools)
        return take_bad_call(stream, failure);
    return failure->kind == FAILURE_INTERRUPTED ? take_interrupted(stream) : NULL;
}

cJSON *stream_request(struct model *model, const struct query *query, double stretch,
                      struct failure *failure)
{
    g_autoptr(reply_builder) builder = reply_builder_new();
    g_autoptr(GString) plain = g_string_new(NULL);
    struct stream stream = {.model = model,
                            .query = query,
                            .wire = endpoint_wire(model, query->view),
                            .reply = builder,
                            .plain = plain,
                            .idle_timeout = model->idle_timeout * stretch};
    sse_init(&stream.sse, on_event, &stream);
    history_activity(query->history, "%s", query->is_summary ? "Summarising" : "Thinking");
    cJSON *reply = exchange(&stream, model->first_token_timeout * stretch, failure);
    if (!reply)
        take_back_deltas(&stream);
    sse_clear(&stream.sse);
    g_free(stream.error);
    return reply;
}
