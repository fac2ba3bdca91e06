/* The process that the editor talks to. A session blocks the process that runs it, so each gets a
 * worker process of its own, and this one only passes messages on. That also keeps a crash, a
 * cancel or a slow test in one session from touching another. */
#include "agent/ui/acp/acp.h"

#include "base/jsonrpc.h"
#include "base/text.h"
#include "base/wait.h"

#include <unistd.h>

enum { PROTOCOL_VERSION = 1, PAGE = 100, MOST_SESSIONS = 64 };

static const double SHUTDOWN_SECONDS = 10; /* for the workers, once the client has gone */

struct worker {
    struct jsonrpc rpc;
    char *session_id;  /* NULL until it has opened the session, and again once that is closed */
    cJSON *unanswered; /* the ids of the client's requests, by their printed form */
    cJSON *questions;  /* the ids of its own requests, by the ids that the client was given */
    bool has_answered;
};

struct router {
    struct jsonrpc client;
    const char *const *worker_argv;
    char **environment;
    GPtrArray *workers;
    bool client_takes_notices;
    gint64 deadline; /* WAIT_FOREVER until the client has gone */
};

static void worker_free(void *data)
{
    struct worker *worker = data;
    jsonrpc_clear(&worker->rpc);
    cJSON_Delete(worker->unanswered);
    cJSON_Delete(worker->questions);
    g_free(worker->session_id);
    g_free(worker);
}

static struct worker *worker_at(const struct router *self, guint index)
{
    return self->workers->pdata[index];
}

static struct worker *find_worker(const struct router *self, const char *session_id)
{
    for (guint i = 0; session_id && i < self->workers->len; i++)
        if (text_equal(worker_at(self, i)->session_id, session_id))
            return worker_at(self, i);
    return NULL;
}

static struct worker *start_worker(struct router *self, const cJSON *id)
{
    g_autoptr(GError) error = NULL;
    struct jsonrpc_transport *transport =
        self->workers->len < MOST_SESSIONS
            ? jsonrpc_over_child(self->worker_argv, (const char *const *)self->environment, NULL,
                                 &error)
            : NULL;
    if (!transport) {
        jsonrpc_fail(&self->client, id, JSONRPC_INTERNAL_ERROR, "Cannot start a session: %s",
                     error ? error->message : "too many are open. Close one first.");
        return NULL;
    }
    struct worker *worker = g_new(struct worker, 1);
    *worker = (struct worker){{transport}, NULL, json_object(NULL), json_object(NULL)};
    g_ptr_array_add(self->workers, worker);
    jsonrpc_notify(&worker->rpc, "_stamina/client",
                   json_object("notices", json_bool(self->client_takes_notices), NULL));
    return worker;
}

static void initialize(struct router *self, const cJSON *id, const cJSON *params)
{
    static const char capabilities[] =
        "{\"loadSession\": true,"
        " \"promptCapabilities\": {\"image\": true, \"embeddedContext\": true},"
        " \"mcpCapabilities\": {\"http\": true, \"sse\": true},"
        " \"sessionCapabilities\": {\"list\": {}, \"resume\": {}, \"close\": {}}}";
    if (!json_is_whole(json_get(params, "protocolVersion"))) {
        jsonrpc_fail(&self->client, id, JSONRPC_INVALID_PARAMS,
                     "protocolVersion must be a number.");
        return;
    }
    self->client_takes_notices = json_get(params, "clientCapabilities.session.notices");
    cJSON *info = json_object("name", json_string("stamina"), "title", json_string("Stamina"),
                              "version", json_string(STAMINA_VERSION), NULL);
    jsonrpc_respond(&self->client, id,
                    json_object("protocolVersion", json_number(PROTOCOL_VERSION),
                                "agentCapabilities", json_parse(capabilities, -1, NULL),
                                "agentInfo", info, "authMethods", json_array(NULL), NULL));
}

static cJSON *session_info(const cJSON *about)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(json_get_int(about, "updated", 0));
    return json_object("sessionId", json_string(json_get_text(about, "id")), "cwd",
                       json_string(json_get_text(about, "directory")), "title",
                       json_string(json_get_text(about, "title")), "updatedAt",
                       json_string_take(time ? g_date_time_format_iso8601(time) : NULL), NULL);
}

static void list_sessions(struct router *self, const cJSON *id, const cJSON *params)
{
    const char *cwd = json_get_string(params, "cwd"), *cursor = json_get_string(params, "cursor");
    guint64 skip = 0;
    if (cursor && !g_ascii_string_to_unsigned(cursor, 10, 0, G_MAXINT, &skip, NULL)) {
        jsonrpc_fail(&self->client, id, JSONRPC_INVALID_PARAMS, "That cursor is not one of ours.");
        return;
    }
    g_autofree char *folder = cwd ? realpath(cwd, NULL) : NULL;
    g_autoptr(cJSON) found = sessions_recent(folder ? folder : cwd, skip, PAGE);
    cJSON *sessions = json_array(NULL);
    json_foreach (about, found)
        json_append(sessions, session_info(about));
    char *next = cJSON_GetArraySize(found) == PAGE ? g_strdup_printf("%d", (int)skip + PAGE) : NULL;
    jsonrpc_respond(&self->client, id,
                    json_object("sessions", sessions, "nextCursor", json_string_take(next), NULL));
}

static void pass_to_session(struct router *self, const char *method, const cJSON *message)
{
    const cJSON *id = json_get(message, "id");
    const char *session_id = json_get_string(message, "params.sessionId");
    bool is_new = text_equal(method, "session/new");
    struct worker *worker = is_new ? NULL : find_worker(self, session_id);
    if (!worker && id && text_is_among(method, "session/new|session/load|session/resume")) {
        if ((worker = start_worker(self, id)) && !is_new)
            worker->session_id = g_strdup(session_id);
    } else if (!worker && id) {
        jsonrpc_fail(&self->client, id, session_id ? ACP_NOT_FOUND : JSONRPC_INVALID_PARAMS,
                     "sessionId names no open session. Send session/new or session/load first.");
    }
    if (!worker)
        return;
    g_autofree char *printed = id ? json_print(id) : NULL;
    if (id)
        json_set(worker->unanswered, printed, json_copy(id));
    if (text_equal(method, "session/close"))
        text_assign(&worker->session_id, NULL);
    jsonrpc_send(&worker->rpc, message);
}

static void pass_answer(struct router *self, cJSON *message)
{
    g_autofree char *printed = json_print(json_member(message, "id"));
    for (guint i = 0; i < self->workers->len; i++) {
        struct worker *worker = worker_at(self, i);
        if (!json_member(worker->questions, printed))
            continue;
        json_set(message, "id", json_copy(json_member(worker->questions, printed)));
        json_set(worker->questions, printed, NULL);
        jsonrpc_send(&worker->rpc, message);
    }
}

static void on_client_message(struct router *self, cJSON *message)
{
    const char *method = json_get_string(message, "method");
    const cJSON *id = json_get(message, "id"), *params = json_get(message, "params");
    if (!method)
        pass_answer(self, message);
    else if (text_is_among(method, "session/new|session/load|session/resume|session/close|"
                                   "session/prompt|session/cancel|session/set_mode"))
        pass_to_session(self, method, message);
    else if (id && text_equal(method, "initialize"))
        initialize(self, id, params);
    else if (id && text_equal(method, "session/list"))
        list_sessions(self, id, params);
    else if (id)
        jsonrpc_fail(&self->client, id, JSONRPC_METHOD_NOT_FOUND, "There is no method %.80s.",
                     method);
}

static void on_worker_message(struct router *self, struct worker *worker, cJSON *message)
{
    const cJSON *id = json_get(message, "id");
    g_autofree char *printed = id ? json_print(id) : NULL;
    if (id && json_get(message, "method")) {
        g_autofree char *given = g_strdup_printf("%" G_GINT64_FORMAT, ++self->client.last_id);
        json_set(worker->questions, given, json_copy(id));
        json_set(message, "id", json_number(self->client.last_id));
    } else if (id) {
        json_set(worker->unanswered, printed, NULL);
        /* Its first answer is to the opening. After a failure there it is about to exit. */
        if (!worker->has_answered && json_get(message, "error"))
            text_assign(&worker->session_id, NULL);
        worker->has_answered = true;
    }
    if (json_get_string(message, "result.sessionId"))
        text_assign(&worker->session_id, json_get_string(message, "result.sessionId"));
    jsonrpc_send(&self->client, message);
}

/* False once it has ended. */
static bool serve_worker(struct router *self, struct worker *worker)
{
    g_autoptr(GError) ended = NULL;
    for (cJSON *message; (message = jsonrpc_receive(&worker->rpc, &ended)); cJSON_Delete(message))
        on_worker_message(self, worker, message);
    json_foreach (id, ended ? worker->unanswered : NULL)
        jsonrpc_fail(&self->client, id, JSONRPC_INTERNAL_ERROR,
                     "The session's process ended: %s. Every finished step is saved, so load the "
                     "session again.",
                     ended->message);
    return !ended;
}

/* A worker whose input ends interrupts its turn, saves it and ends its commands. */
static void begin_shutdown(struct router *self)
{
    self->deadline = wait_deadline(SHUTDOWN_SECONDS);
    for (guint i = 0; i < self->workers->len; i++) {
        struct jsonrpc_transport *transport = worker_at(self, i)->rpc.transport;
        transport->hang_up(transport);
    }
}

static void serve_client(struct router *self)
{
    g_autoptr(GError) ended = NULL;
    for (cJSON *message; (message = jsonrpc_receive(&self->client, &ended)); cJSON_Delete(message))
        on_client_message(self, message);
    if ((ended || wait_interrupted()) && self->deadline == WAIT_FOREVER)
        begin_shutdown(self);
}

static void await_messages(struct router *self)
{
    struct pollfd fds[(MOST_SESSIONS + 1) * JSONRPC_DESCRIPTORS];
    size_t count = 0;
    for (guint i = 0; i <= self->workers->len; i++, count += JSONRPC_DESCRIPTORS) {
        struct jsonrpc *rpc = i < self->workers->len ? &worker_at(self, i)->rpc : &self->client;
        rpc->transport->descriptors(rpc->transport, fds + count);
    }
    if (self->deadline == WAIT_FOREVER)
        wait_for(fds, count, WAIT_FOREVER);
    else
        wait_regardless(fds, count, self->deadline);
}

/* The workers need the keys in our environment, but their commands must not find them in /proc. */
static char **take_environment(void)
{
    char **copy = g_get_environ(), **original = environ;
    environ = g_strdupv(copy);
    for (char **variable = original; *variable; variable++)
        memset(*variable, 0, strlen(*variable));
    return copy;
}

int acp_serve(const char *const *worker_argv)
{
    g_auto(GStrv) environment = take_environment();
    g_autoptr(GPtrArray) workers = g_ptr_array_new_with_free_func(worker_free);
    struct router self = {{jsonrpc_over_stdio(), .is_strict = true},
                          worker_argv,
                          environment,
                          workers,
                          .deadline = WAIT_FOREVER};
    while (self.deadline == WAIT_FOREVER ||
           (workers->len && g_get_monotonic_time() < self.deadline)) {
        await_messages(&self);
        serve_client(&self);
        for (guint i = workers->len; i-- > 0;)
            if (!serve_worker(&self, workers->pdata[i]))
                g_ptr_array_remove_index(workers, i);
    }
    jsonrpc_clear(&self.client);
    return 0;
}
