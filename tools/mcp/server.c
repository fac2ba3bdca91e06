/* The start is a chain of requests, each sent when the answer to the last one arrives, so the same
 * code serves it from a watch and from a wait of our own. A watch must not wait, and to end a child
 * is to wait, so a failure only sets the state; the next mcp_server_settle ends the process. */
#include "tools/mcp/server.h"

#include "base/error.h"
#include "base/secret.h"
#include "base/text.h"
#include "base/wait.h"
#include "tools/mcp/http/transport.h"

#define HANDSHAKE_VERSION "2025-11-25"
#define STATELESS_VERSION "2026-07-28"
#define META "io.modelcontextprotocol/"

enum { SILENCES_OF_A_HUNG_SERVER = 2, MOST_PAGES = 100, MOST_ROUNDS = 8, MESSAGE_LIMIT = 2000 };

/* After this many between two steps, a server that floods us is left to block. */
enum { BACKGROUND_WAKES = 256 };

struct mcp_server *mcp_server_new(const cJSON *entry, const char *root,
                                  const struct mcp_client *client)
{
    struct mcp_server *self = g_new(struct mcp_server, 1);
    *self = (struct mcp_server){.client = client, .tools = {"tools"}, .prompts = {"prompts"}};
    g_autoptr(GError) error = NULL;
    self->is_usable = mcp_settings_read(&self->settings, entry, root, &error);
    self->state = error ? MCP_FAILED : MCP_STOPPED;
    self->problem = error ? g_strdup(error->message) : NULL;
    return self;
}

bool mcp_server_has(const struct mcp_server *self, const char *capability)
{
    return json_get(json_get(self->welcome, "capabilities"), capability);
}

static bool is_running(const struct mcp_server *self)
{
    return self->state == MCP_STARTING || self->state == MCP_READY;
}

/* A server that refused the handshake has already given the better reason. */
static void fail(struct mcp_server *self, const char *why)
{
    self->state = MCP_FAILED;
    if (!self->problem)
        self->problem = secret_one_line(why, MESSAGE_LIMIT);
}

/* Says whether `answer` asks for a sign-in. */
static bool notice_sign_out(struct mcp_server *self, const cJSON *answer)
{
    if (json_get_int(answer, "error.code", 0) != MCP_HTTP_UNAUTHORIZED || !self->settings.url)
        return false;
    self->state = MCP_SIGNED_OUT;
    text_assign(&self->problem, json_get_text(answer, "error.message"));
    text_assign(&self->challenge, json_get_string(answer, "error.data.challenge"));
    text_assign(&self->renewal_problem, json_get_string(answer, "error.data.renewal_problem"));
    return true;
}

static cJSON *client_info(void)
{
    return json_object("name", json_string("stamina"), "version", json_string(STAMINA_VERSION),
                       NULL);
}

static cJSON *capabilities(const struct mcp_server *self)
{
    return json_object("elicitation", self->client->elicit ? json_object(NULL) : NULL, NULL);
}

/* Takes `params`. */
static gint64 request(struct mcp_server *self, const char *method, cJSON *params)
{
    if (self->stateless)
        json_set(params, "_meta",
                 json_object(META "protocolVersion", json_string(STATELESS_VERSION),
                             META "clientCapabilities", capabilities(self), META "clientInfo",
                             client_info(), NULL));
    return jsonrpc_request(&self->rpc, method, params);
}

/* With no cursor, the list starts over. */
static void request_page(struct mcp_server *self, struct mcp_list *list, const char *cursor)
{
    if (!cursor) {
        cJSON_Delete(list->partial);
        list->partial = json_array(NULL);
        list->pages = 0;
    }
    g_autofree char *method = g_strconcat(list->name, "/list", NULL);
    list->request = request(self, method, json_object("cursor", json_string(cursor), NULL));
}

static void publish(struct mcp_server *self, struct mcp_list *list)
{
    bool has_items = json_first(list->items) || json_first(list->partial);
    cJSON_Delete(list->items);
    list->items = g_steal_pointer(&list->partial);
    list->revision++;
    if (list == &self->prompts && has_items && self->client->prompts_changed)
        self->client->prompts_changed(self->client->data);
}

static void take_page(struct mcp_server *self, struct mcp_list *list, const cJSON *answer)
{
    const char *cursor = json_get_string(answer, "result.nextCursor");
    list->request = 0;
    json_foreach (item, json_get(json_get(answer, "result"), list->name))
        if (*json_get_text(item, "name"))
            json_append(list->partial, json_copy(item));
    if (!text_is_blank(cursor) && ++list->pages < MOST_PAGES)
        request_page(self, list, cursor);
    else if (json_get(answer, "result"))
        publish(self, list);
    else if (!notice_sign_out(self, answer) && list == &self->tools &&
             self->state == MCP_STARTING &&
             json_get_int(answer, "error.code", 0) != JSONRPC_METHOD_NOT_FOUND)
        fail(self, json_get_text(answer, "error.message"));
    if (self->state == MCP_STARTING && !self->tools.request)
        self->state = MCP_READY;
}

/* The handshake is tried first: a stateless server refuses it at once, while an older one may
 * answer server/discover with silence, or by crashing. */
static void take_refusal(struct mcp_server *self, const cJSON *answer)
{
    if (notice_sign_out(self, answer))
        return;
    fail(self, json_get_text(answer, "error.message"));
    if (self->stateless || json_get_int(answer, "error.code", 0) == MCP_HTTP_UNREACHABLE)
        return;
    self->state = MCP_STARTING;
    self->stateless = true;
    self->greeting = request(self, "server/discover", json_object(NULL));
}

static void take_welcome(struct mcp_server *self, const cJSON *welcome)
{
    g_clear_pointer(&self->problem, g_free);
    cJSON_Delete(self->welcome);
    self->welcome = json_copy(welcome);
    if (!self->stateless)
        jsonrpc_notify(&self->rpc, "notifications/initialized", NULL);
    if (mcp_server_has(self, "prompts"))
        request_page(self, &self->prompts, NULL);
    request_page(self, &self->tools, NULL); /* some servers do not declare their tools */
}

static void take_greeting(struct mcp_server *self, const cJSON *answer)
{
    self->greeting = 0;
    if (cJSON_IsObject(json_get(answer, "result")))
        take_welcome(self, json_get(answer, "result"));
    else
        take_refusal(self, answer);
}

/* Deals with any message but the answer that mcp_server_ask is waiting for. */
static void take_message(struct mcp_server *self, const cJSON *message)
{
    const cJSON *id = json_get(message, "id");
    if (id && json_is(message, "method", "ping"))
        jsonrpc_respond(&self->rpc, id, json_object(NULL));
    else if (id && json_get(message, "method"))
        jsonrpc_fail(&self->rpc, id, JSONRPC_METHOD_NOT_FOUND, "Method not found");
    else if (self->greeting && jsonrpc_answers(message, self->greeting))
        take_greeting(self, message);
    else if (self->tools.request && jsonrpc_answers(message, self->tools.request))
        take_page(self, &self->tools, message);
    else if (self->prompts.request && jsonrpc_answers(message, self->prompts.request))
        take_page(self, &self->prompts, message);
    else if (!self->greeting && json_is(message, "method", "notifications/tools/list_changed"))
        request_page(self, &self->tools, NULL);
    else if (!self->greeting && json_is(message, "method", "notifications/prompts/list_changed"))
        request_page(self, &self->prompts, NULL);
}

static void take_messages(struct mcp_server *self)
{
    g_autoptr(GError) ended = NULL;
    for (cJSON *message; is_running(self) && (message = jsonrpc_receive(&self->rpc, &ended));
         cJSON_Delete(message))
        take_message(self, message);
    if (ended)
        fail(self, ended->message);
    else if (self->state == MCP_STARTING && g_get_monotonic_time() >= self->deadline)
        fail(self, "it did not answer in time; raise mcp.start_timeout if it needs longer");
}

static void unwatch(struct mcp_server *self)
{
    for (int i = 0; i < JSONRPC_DESCRIPTORS; i++) {
        if (self->watched[i].events == POLLIN)
            wait_unwatch(self->watched[i].fd);
        self->watched[i].events = 0;
    }
}

static void on_wake(void *data);

static void watch(struct mcp_server *self)
{
    if (!is_running(self))
        return;
    self->rpc.transport->descriptors(self->rpc.transport, self->watched);
    for (int i = 0; i < JSONRPC_DESCRIPTORS; i++)
        if (self->watched[i].fd >= 0 && self->watched[i].events == POLLIN)
            wait_watch(self->watched[i].fd, on_wake, self);
}

static void on_wake(void *data)
{
    struct mcp_server *self = data;
    unwatch(self);
    take_messages(self);
    if (self->state == MCP_STARTING || --self->wakes_left > 0)
        watch(self);
}

/* The end of whatever took the server from its watch. */
static void leave_to_background(struct mcp_server *self)
{
    self->wakes_left = BACKGROUND_WAKES;
    watch(self);
    if (!is_running(self))
        jsonrpc_clear(&self->rpc);
}

void mcp_server_hang_up(struct mcp_server *self)
{
    unwatch(self);
    if (is_running(self))
        self->state = MCP_STOPPED;
    if (self->rpc.transport)
        self->rpc.transport->hang_up(self->rpc.transport);
}

void mcp_server_stop(struct mcp_server *self)
{
    mcp_server_hang_up(self);
    jsonrpc_clear(&self->rpc);
}

void mcp_server_free(struct mcp_server *self)
{
    mcp_server_stop(self);
    mcp_settings_clear(&self->settings);
    cJSON_Delete(self->tools.items);
    cJSON_Delete(self->tools.partial);
    cJSON_Delete(self->prompts.items);
    cJSON_Delete(self->prompts.partial);
    cJSON_Delete(self->welcome);
    g_free(self->problem);
    g_free(self->challenge);
    g_free(self->renewal_problem);
    g_free(self);
}

void mcp_server_start(struct mcp_server *self)
{
    const struct mcp_settings *settings = &self->settings;
    if (!self->is_usable)
        return;
    mcp_server_stop(self);
    g_clear_pointer(&self->problem, g_free);
    self->state = MCP_STARTING;
    self->stateless = false;
    self->silences = 0;
    self->tools.request = self->prompts.request = 0;
    self->deadline = wait_deadline(self->client->start_seconds);
    g_autoptr(GError) error = NULL;
    self->rpc.transport = settings->url
                              ? mcp_over_http(settings, &self->tools.items)
                              : jsonrpc_over_child((const char *const *)settings->argv,
                                                   (const char *const *)settings->environment,
                                                   settings->directory, &error);
    if (error)
        fail(self, error->message);
    else
        self->greeting =
            request(self, "initialize",
                    json_object("protocolVersion", json_string(HANDSHAKE_VERSION), "capabilities",
                                capabilities(self), "clientInfo", client_info(), NULL));
    leave_to_background(self);
}

static bool is_settled(const struct mcp_server *self)
{
    return !is_running(self) ||
           (self->state == MCP_READY && !self->tools.request && !self->prompts.request);
}

void mcp_server_settle(struct mcp_server *self, gint64 deadline)
{
    unwatch(self);
    take_messages(self); /* what it said before it ended, if it has */
    for (take_messages(self);
         !is_settled(self) && g_get_monotonic_time() < deadline && !wait_interrupted();
         take_messages(self)) {
        struct pollfd fds[JSONRPC_DESCRIPTORS];
        self->rpc.transport->descriptors(self->rpc.transport, fds);
        wait_for(fds, JSONRPC_DESCRIPTORS,
                 self->state == MCP_STARTING ? MIN(deadline, self->deadline) : deadline);
    }
    leave_to_background(self);
}

bool mcp_server_connect(struct mcp_server *self, GError **error)
{
    mcp_server_settle(self, 0);
    if (!is_running(self))
        mcp_server_start(self);
    if (self->state == MCP_STARTING)
        mcp_server_settle(self, self->deadline);
    return self->state == MCP_READY ||
           error_set_code(error, ERROR_NOT_FOUND, "%s",
                          self->state == MCP_STARTING ? "it was interrupted" : self->problem);
}

/* The result for a request that needs the user, or NULL if it is of another kind. */
static cJSON *elicit(const struct mcp_server *self, const cJSON *message)
{
    const struct mcp_client *client = self->client;
    return client->elicit && json_is(message, "method", "elicitation/create")
               ? client->elicit(client->data, self->settings.name, json_get(message, "params"))
               : NULL;
}

static gint64 call_deadline(const struct mcp_server *self)
{
    double own = self->settings.call_seconds;
    return wait_deadline(own ? own : self->client->call_seconds);
}

static cJSON *await_answer(struct mcp_server *self, gint64 id, GError **error)
{
    gint64 deadline = call_deadline(self);
    for (cJSON *message; (message = jsonrpc_await(&self->rpc, deadline, error));
         cJSON_Delete(message)) {
        if (jsonrpc_answers(message, id))
            return message;
        cJSON *filled = json_get(message, "id") ? elicit(self, message) : NULL;
        if (filled) {
            jsonrpc_respond(&self->rpc, json_get(message, "id"), filled);
            deadline = call_deadline(self); /* the user's time is not the server's */
        } else {
            take_message(self, message);
        }
    }
    jsonrpc_notify(&self->rpc, "notifications/cancelled",
                   json_object("requestId", json_number(id), NULL));
    return NULL;
}

/* The server's answer, which may be an error. */
static cJSON *exchange(struct mcp_server *self, const char *method, const cJSON *params,
                       GError **error)
{
    if (!mcp_server_connect(self, error))
        return NULL;
    unwatch(self);
    GError *problem = NULL;
    cJSON *answer = await_answer(self, request(self, method, json_copy(params)), &problem);
    self->silences = error_is(problem, ERROR_TIMED_OUT) ? self->silences + 1 : 0;
    if (self->silences >= SILENCES_OF_A_HUNG_SERVER || error_is(problem, ERROR_FAILED))
        fail(self, problem->message);
    if (json_get_int(answer, "error.code", 0) == MCP_HTTP_SESSION_LOST && self->settings.url)
        self->state = MCP_STOPPED;
    notice_sign_out(self, answer);
    leave_to_background(self);
    if (problem)
        g_propagate_error(error, problem);
    return answer;
}

/* A stateless server asks the user in a result, and wants the request again with the input. */
static bool add_input(const struct mcp_server *self, cJSON *params, const cJSON *result)
{
    const cJSON *requests = json_get(result, "inputRequests");
    json_set(params, "requestState", json_copy(json_get(result, "requestState")));
    cJSON *responses =
        json_set(params, "inputResponses", json_first(requests) ? json_object(NULL) : NULL);
    json_foreach (needed, requests)
        if (!needed->string || !json_set(responses, needed->string, elicit(self, needed)))
            return false;
    return true;
}

static cJSON *take_result(cJSON *answer, GError **error)
{
    if (json_is(answer, "result.resultType", "input_required")) {
        error_set_code(error, ERROR_DENIED, "it wants input that cannot be given here");
        return NULL;
    }
    if (cJSON_IsObject(json_get(answer, "result")))
        return cJSON_DetachItemFromObjectCaseSensitive(answer, "result");
    g_autofree char *said = text_one_line(json_get_text(answer, "error.message"), MESSAGE_LIMIT);
    gint64 code = json_get_int(answer, "error.code", 0);
    if (code == MCP_HTTP_FAILED)
        error_set(error, "%s", said);
    else if (code <= MCP_HTTP_UNAUTHORIZED && code >= MCP_HTTP_UNREACHABLE)
        error_set_code(error, ERROR_NOT_FOUND, "%s", said);
    else
        error_set_code(error, ERROR_DENIED, "it answered with an error: %s", said);
    return NULL;
}

cJSON *mcp_server_ask(struct mcp_server *self, const char *method, const cJSON *params,
                      GError **error)
{
    g_autoptr(cJSON) sent = json_copy(params), answer = exchange(self, method, sent, error);
    if (answer && self->state == MCP_STOPPED) { /* its session was lost */
        cJSON_Delete(answer);
        answer = exchange(self, method, sent, error);
    }
    for (int round = 0;
         round < MOST_ROUNDS && json_is(answer, "result.resultType", "input_required") &&
         add_input(self, sent, json_get(answer, "result"));
         round++) {
        cJSON_Delete(answer);
        answer = exchange(self, method, sent, error);
    }
    return answer ? take_result(answer, error) : NULL;
}
