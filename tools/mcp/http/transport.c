/* Each message is a POST of its own, and the answer is one JSON text or a stream of them. A server
 * with sessions may also talk on a GET that stays open, the listener, and may end any stream early
 * for us to resume. With HTTP+SSE the listener is the session: it names the URL for the POSTs, and
 * carries all answers.
 *
 * So a `stream` here is one message or the listener, through as many HTTP exchanges as it takes:
 * again after a 401 or a redirect, and as a GET to resume. */
#include "tools/mcp/http/transport.h"

#include "base/error.h"
#include "base/http_pool.h"
#include "base/pattern.h"
#include "base/secret.h"
#include "base/sse.h"
#include "base/text.h"
#include "base/url.h"
#include "base/wait.h"
#include "tools/mcp/http/authorizer.h"
#include "tools/mcp/http/mirror.h"

enum { MOST_REDIRECTS = 3, MOST_IDLE_RECONNECTS = 3, USUAL_RETRY_MS = 1000, EXCERPT_LIMIT = 200 };

static const double HANG_UP_SECONDS = 0.5;

struct connection {
    struct jsonrpc_transport transport;
    const struct mcp_settings *settings;
    cJSON *const *tools;
    struct http_pool *pool;
    struct authorizer authorizer;
    GPtrArray *streams;
    GQueue incoming;
    char *url; /* for the POSTs; NULL until an HTTP+SSE server has named it */
    char *session, *version;
    char *ending; /* why nothing more will come */
    bool has_advanced;
};

struct stream {
    struct connection *connection;
    const char *method; /* of HTTP */
    cJSON *message;     /* NULL for the listener and the DELETE */
    gint64 due;         /* when to start the next exchange; WAIT_FOREVER during one */
    struct sse events;
    GString *json;
    char *resume_id;
    gint64 retry_ms;
    int redirects, idle_reconnects;
    bool has_renewed, is_answered, is_too_large;
};

static gint64 request_id(const struct stream *stream)
{
    return json_get(stream->message, "method") ? json_get_int(stream->message, "id", 0) : 0;
}

static bool is_listener(const struct stream *stream)
{
    return !stream->message && text_equal(stream->method, "GET");
}

/* The listener of HTTP+SSE. */
static bool is_session(const struct stream *stream)
{
    return is_listener(stream) && stream->connection->settings->transport == MCP_SSE;
}

static void take_endpoint(struct connection *self, const char *reference)
{
    g_autofree char *url =
        g_uri_resolve_relative(self->settings->url, reference, G_URI_FLAGS_ENCODED, NULL);
    if (url_same_origin(url, self->settings->url))
        self->url = g_steal_pointer(&url);
    else
        text_assign(&self->ending, "it wants its messages sent to another host");
}

static void take_message(const char *text, size_t length, void *data)
{
    struct stream *stream = data;
    struct connection *self = stream->connection;
    if (text_is_blank(text))
        return;
    if (!self->url) {
        take_endpoint(self, text);
        return;
    }
    g_autoptr(cJSON) message = json_parse(text, length, NULL);
    for (guint i = 0; i < self->streams->len; i++) {
        struct stream *asker = self->streams->pdata[i];
        if (!request_id(asker) || !jsonrpc_answers(message, request_id(asker)))
            continue;
        asker->is_answered = true;
        if (json_is(asker->message, "method", "initialize"))
            text_assign(&self->version, json_get_string(message, "result.protocolVersion"));
    }
    stream->idle_reconnects = 0;
    g_queue_push_tail(&self->incoming, g_utf8_make_valid(text, length));
}

static bool take_bytes(struct http_response *response, const char *bytes, size_t length, void *data)
{
    struct stream *stream = data;
    const char *type = http_header(response, "Content-Type");
    const char *session = http_header(response, "Mcp-Session-Id");
    if (session && json_is(stream->message, "method", "initialize"))
        text_assign(&stream->connection->session, session);
    if (type && !g_ascii_strncasecmp(type, "text/event-stream", strlen("text/event-stream")))
        stream->is_too_large = !sse_feed(&stream->events, bytes, length);
    else
        stream->is_too_large =
            g_string_append_len(stream->json, bytes, length)->len > JSONRPC_MESSAGE_LIMIT;
    return !stream->is_too_large;
}

static void stream_free(void *data)
{
    struct stream *stream = data;
    http_pool_cancel(stream->connection->pool, stream);
    cJSON_Delete(stream->message);
    sse_clear(&stream->events);
    g_string_free(stream->json, true);
    g_free(stream->resume_id);
    g_free(stream);
}

/* Takes `message`. */
static void add_stream(struct connection *self, const char *method, cJSON *message)
{
    struct stream *stream = g_new(struct stream, 1);
    *stream = (struct stream){self, method, message, .json = g_string_new(NULL),
                              .retry_ms = USUAL_RETRY_MS};
    sse_init(&stream->events, take_message, stream);
    g_ptr_array_add(self->streams, stream);
    http_pool_wake_at(self->pool, 0);
}

/* Answers its request, if it has one, and frees it. Takes `data`. */
static void fail(struct stream *stream, int code, const char *why, cJSON *data)
{
    struct connection *self = stream->connection;
    g_autoptr(cJSON) error =
        json_object("code", json_number(code), "message", json_string(why), "data", data, NULL);
    for (guint i = 0; i < self->streams->len; i++) {
        const struct stream *asker = self->streams->pdata[i];
        if (!request_id(asker) || (asker != stream && !is_session(stream)))
            continue;
        g_autoptr(cJSON) answer =
            json_object("id", json_number(request_id(asker)), "error", json_copy(error), NULL);
        g_queue_push_tail(&self->incoming, json_print(answer));
    }
    if (is_session(stream))
        text_assign(&self->ending, why);
    g_ptr_array_remove(self->streams, stream);
}

static GStrv headers_for(const struct stream *stream)
{
    const struct connection *self = stream->connection;
    bool posts = text_equal(stream->method, "POST");
    const cJSON *own_version = json_member(json_get(stream->message, "params._meta"),
                                           "io.modelcontextprotocol/protocolVersion");
    g_autoptr(cJSON) headers = json_object(NULL);
    authorizer_add_headers(&self->authorizer, headers);
    json_set(headers, "accept",
             json_string(posts ? "application/json, text/event-stream" : "text/event-stream"));
    json_set(headers, "content-type", json_string(posts ? "application/json" : NULL));
    json_set(headers, "mcp-protocol-version",
             own_version ? json_copy(own_version) : json_string(self->version));
    json_set(headers, "mcp-session-id", json_string(self->session));
    json_set(headers, "last-event-id", json_string(stream->resume_id));
    if (own_version)
        mirror_add_headers(headers, stream->message, *self->tools);

    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    json_foreach (header, headers) { /* "Name;" is how libcurl is asked for an empty one */
        g_autofree char *line = g_strconcat(header->string, *header->valuestring ? ": " : ";",
                                            header->valuestring, NULL);
        g_strv_builder_add(lines, line);
    }
    return g_strv_builder_end(lines);
}

/* False if that was the stream's end. */
static bool start_exchange(struct stream *stream)
{
    struct connection *self = stream->connection;
    g_auto(GStrv) headers = headers_for(stream);
    g_autofree char *body = text_equal(stream->method, "POST") ? json_print(stream->message) : NULL;
    struct http_request request = {.method = stream->method,
                                   .url = self->url ? self->url : self->settings->url,
                                   .headers = (const char *const *)headers,
                                   .body = body,
                                   .receive = take_bytes,
                                   .data = stream};
    g_autoptr(GError) error = NULL;
    stream->due = WAIT_FOREVER;
    if (self->settings->headers_helper && !self->authorizer.helped)
        error_set(&error, "%s", self->authorizer.problem);
    else if (http_pool_start(self->pool, &request, json_is(stream->message, "method", "tools/call"),
                             &error))
        return true;
    fail(stream, MCP_HTTP_UNREACHABLE, error->message, NULL);
    return false;
}

/* One attempt for each stream. */
static bool renew(struct stream *stream)
{
    bool renews = !stream->has_renewed && authorizer_renew(&stream->connection->authorizer);
    stream->has_renewed = true;
    return renews;
}

static void start_due_streams(struct connection *self)
{
    for (guint i = 0; i < self->streams->len && !authorizer_serve(&self->authorizer);) {
        struct stream *stream = self->streams->pdata[i];
        if (!self->url && !is_session(stream))
            break;
        bool is_due = stream->due <= g_get_monotonic_time();
        if (is_due && authorizer_is_stale(&self->authorizer) && renew(stream))
            continue;
        if (is_due && !start_exchange(stream))
            continue;
        http_pool_wake_at(self->pool, stream->due);
        /* A server refuses any request that arrives before this does. */
        if (json_is(stream->message, "method", "notifications/initialized"))
            break;
        i++;
    }
}

/* Many servers redirect /mcp to /mcp/. The headers never go to another host. */
static bool follow_redirect(struct stream *stream, const struct http_response *response)
{
    struct connection *self = stream->connection;
    const char *location = http_header(response, "Location");
    g_autofree char *url = location && self->url ? g_uri_resolve_relative(self->url, location,
                                                                          G_URI_FLAGS_ENCODED, NULL)
                                                 : NULL;
    if (!url_same_origin(url, self->url) || stream->redirects++ == MOST_REDIRECTS)
        return false;
    text_assign(&self->url, url);
    return true;
}

static void fail_with_status(struct stream *stream, const struct http_response *response)
{
    const struct connection *self = stream->connection;
    long status = response->status;
    const char *challenge = http_header(response, "WWW-Authenticate");
    g_autoptr(cJSON) body = json_parse(response->body->str, response->body->len, NULL);
    g_autofree char *text = g_utf8_make_valid(response->body->str, response->body->len);
    const char *words = status / 100 == 3 ? http_header(response, "Location")
                                          : json_get_string(body, "error.message");
    /* A refusal may quote the token, which would not be recognised once it is cut short. */
    g_autofree char *said = secret_one_line(words          ? words
                                            : *text == '<' ? ""
                                                           : text,
                                            EXCERPT_LIMIT);
    const char *problem = self->authorizer.problem;
    g_autofree char *why =
        g_strdup_printf("it answered HTTP %ld%s%s%s%s", status, *said ? ": " : "", said,
                        problem ? "; " : "", problem ? problem : "");
    if (status == 401 || (status == 403 && challenge && strstr(challenge, "insufficient_scope")))
        fail(stream, MCP_HTTP_UNAUTHORIZED, why,
             json_object("challenge", json_string(challenge), "renewal_problem",
                         json_string(problem), NULL));
    else if (self->session && text_equal(stream->method, "POST") &&
             (status == 404 || (status == 400 && pattern_occurs("session|not initialized", said))))
        fail(stream, MCP_HTTP_SESSION_LOST, why, NULL);
    else
        fail(stream, MCP_HTTP_FAILED, why, NULL);
}

static void handle_refusal(struct stream *stream, const struct http_response *response)
{
    if ((response->status == 401 && renew(stream)) ||
        (response->status / 100 == 3 && follow_redirect(stream, response)))
        stream->due = 0;
    else
        fail_with_status(stream, response);
}

/* A request's stream can be resumed only from an event that had an id. */
static bool reconnect(struct stream *stream)
{
    const struct sse *events = &stream->events;
    if (events->id && !text_equal(events->id, stream->resume_id)) {
        text_assign(&stream->resume_id, events->id);
        stream->idle_reconnects = 0;
    }
    if ((!stream->resume_id && !is_listener(stream)) || is_session(stream) ||
        stream->idle_reconnects++ == MOST_IDLE_RECONNECTS)
        return false;
    stream->retry_ms = events->retry > 0 ? MIN(events->retry, G_MAXINT) : stream->retry_ms;
    stream->due = g_get_monotonic_time() + stream->retry_ms * 1000;
    stream->method = "GET";
    stream->has_renewed = false;
    sse_clear(&stream->events);
    sse_init(&stream->events, take_message, stream);
    return true;
}

static void handle_end_of_body(struct stream *stream, const GError *error)
{
    struct connection *self = stream->connection;
    if (!error)
        sse_finish(&stream->events);
    if (!error && request_id(stream))
        take_message(stream->json->str, stream->json->len, stream);
    bool expects_more = is_listener(stream) || (request_id(stream) && !stream->is_answered &&
                                                self->settings->transport == MCP_HTTP);
    if (!expects_more)
        g_ptr_array_remove(self->streams, stream);
    else if (stream->json->len)
        fail(stream, MCP_HTTP_FAILED, "what it sent is no MCP message; check its \"url\"", NULL);
    else if (!reconnect(stream))
        fail(stream, MCP_HTTP_FAILED, "it closed the connection before it answered", NULL);
}

static void on_exchange_end(const struct http_response *response, const GError *error, void *data)
{
    struct stream *stream = data;
    bool was_not_sent = text_equal(stream->method, "POST") &&
                        (error_is(error, ERROR_NOT_FOUND) || error_is(error, ERROR_DENIED));
    if (stream->is_too_large)
        fail(stream, MCP_HTTP_FAILED, "it sent a message of over 32 MiB", NULL);
    else if (response && response->status / 100 != 2)
        handle_refusal(stream, response);
    else if (response)
        handle_end_of_body(stream, error);
    else if (!reconnect(stream))
        fail(stream, was_not_sent ? MCP_HTTP_UNREACHABLE : MCP_HTTP_FAILED, error->message, NULL);
}

/* An answered stream is kept until now, so that its connection can be used again if it ends. */
static void drop_finished_streams(struct connection *self, gint64 cancelled)
{
    for (guint i = self->streams->len; i-- > 0;) {
        const struct stream *stream = self->streams->pdata[i];
        if (stream->is_answered || (cancelled && request_id(stream) == cancelled))
            g_ptr_array_remove_index(self->streams, i);
    }
}

static void send_message(struct jsonrpc_transport *transport, const char *text)
{
    struct connection *self = (struct connection *)transport;
    g_autoptr(cJSON) message = json_parse(text, -1, NULL);
    bool cancels = json_is(message, "method", "notifications/cancelled");
    drop_finished_streams(self, cancels ? json_get_int(message, "params.requestId", 0) : 0);
    if (cancels && !self->version) /* without a handshake, to close the stream is to cancel */
        return;
    bool listens = json_is(message, "method", "notifications/initialized") &&
                   self->settings->transport == MCP_HTTP;
    add_stream(self, "POST", g_steal_pointer(&message));
    if (listens)
        add_stream(self, "GET", NULL);
}

static void advance(struct connection *self)
{
    http_pool_advance(self->pool, on_exchange_end);
    authorizer_serve(&self->authorizer);
    start_due_streams(self);
}

/* It returns NULL between two reads, so that a flood cannot hold the caller past a deadline. */
static char *receive_message(struct jsonrpc_transport *transport, GError **error)
{
    struct connection *self = (struct connection *)transport;
    if (!self->incoming.length && !self->has_advanced && !self->ending)
        advance(self);
    self->has_advanced = self->incoming.length;
    if (!self->incoming.length && self->ending)
        error_set(error, "%s", self->ending);
    return g_queue_pop_head(&self->incoming);
}

static void list_descriptors(struct jsonrpc_transport *transport, struct pollfd *fds)
{
    const struct connection *self = (struct connection *)transport;
    const struct child *child = &self->authorizer.child;
    for (int i = 0; i < CHILD_DESCRIPTORS; i++)
        fds[i] = child->pid ? child->fds[i] : (struct pollfd){-1};
    fds[CHILD_IN] = (struct pollfd){http_pool_descriptor(self->pool), POLLIN};
}

static void hang_up(struct jsonrpc_transport *transport)
{
    struct connection *self = (struct connection *)transport;
    if (!self->session || self->ending)
        return;
    text_assign(&self->ending, "the session was ended");
    g_ptr_array_set_size(self->streams, 0);
    add_stream(self, "DELETE", NULL);
    ((struct stream *)self->streams->pdata[0])->has_renewed = true;
    advance(self);
}

static void free_connection(struct jsonrpc_transport *transport)
{
    struct connection *self = (struct connection *)transport;
    hang_up(transport);
    struct pollfd pool = {http_pool_descriptor(self->pool), POLLIN};
    gint64 deadline = wait_deadline(HANG_UP_SECONDS);
    while (self->session && self->streams->len && g_get_monotonic_time() < deadline &&
           wait_regardless(&pool, 1, deadline) == WAIT_READY)
        advance(self);
    g_ptr_array_unref(self->streams);
    http_pool_free(self->pool);
    authorizer_clear(&self->authorizer);
    g_queue_clear_full(&self->incoming, g_free);
    g_free(self->url);
    g_free(self->session);
    g_free(self->version);
    g_free(self->ending);
    g_free(self);
}

struct jsonrpc_transport *mcp_over_http(const struct mcp_settings *settings, cJSON *const *tools)
{
    struct connection *self = g_new(struct connection, 1);
    *self = (struct connection){
        .transport = {send_message, receive_message, list_descriptors, hang_up, free_connection},
        .settings = settings,
        .tools = tools,
        .pool = http_pool_new(),
        .streams = g_ptr_array_new_with_free_func(stream_free),
    };
    authorizer_init(&self->authorizer, settings);
    if (settings->transport == MCP_SSE)
        add_stream(self, "GET", NULL);
    else
        self->url = g_strdup(settings->url);
    return &self->transport;
}
