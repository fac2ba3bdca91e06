/* One session, driven by the protocol. Requests wait in a queue and are served one at a time. Input
 * is read from inside every wait, so a cancel, a change of mode or the answer to a question takes
 * effect while a turn blocks. */
#include "agent/ui/acp/acp.h"

#include "agent/ui/acp/parent.h"
#include "agent/ui/acp/updates.h"
#include "base/error.h"
#include "base/text.h"
#include "base/wait.h"

#include <glib-unix.h>
#include <unistd.h>

struct worker {
    struct frontend frontend;
    struct options *options;
    struct jsonrpc rpc;
    struct updates updates; /* holds the session */
    GQueue requests;
    cJSON *answer; /* to the question that is open */
    cJSON *end;    /* the last turn's "end" event */
    bool is_working, is_closing, input_has_ended;
};

static void render(struct frontend *frontend, const cJSON *event)
{
    struct worker *self = (struct worker *)frontend;
    if (json_is(event, "type", "end")) {
        cJSON_Delete(self->end);
        self->end = json_copy(event);
    }
    if (!self->options->parent) {
        updates_render(&self->updates, event);
        return;
    }
    cJSON *for_parent = parent_event(event);
    if (for_parent)
        jsonrpc_notify(&self->rpc, "_stamina/event", for_parent);
}

/* Takes `params`. The answer is then in self->answer, unless an interrupt came first. */
static void await_answer(struct worker *self, const char *method, cJSON *params)
{
    g_clear_pointer(&self->answer, cJSON_Delete);
    jsonrpc_request(&self->rpc, method, params);
    while (!self->answer && wait_readable(STDIN_FILENO, WAIT_FOREVER) != WAIT_INTERRUPTED)
        continue;
}

static cJSON *ask_parent(struct frontend *frontend, const char *method, cJSON *params)
{
    struct worker *self = (struct worker *)frontend;
    await_answer(self, method, params);
    return json_copy(json_get(self->answer, "result"));
}

/* An editor's buttons take no text, so the choices that need some are left out. */
static cJSON *permission_options(const struct choice *choices)
{
    static const char *const kinds[CHOICE_EDIT + 1] = {[CHOICE_ALLOW_ONCE] = "allow_once",
                                                       [CHOICE_ALLOW_ALWAYS] = "allow_always",
                                                       [CHOICE_REJECT] = "reject_once"};
    cJSON *options = json_array(NULL);
    for (const struct choice *choice = choices; choice->key; choice++)
        if (kinds[choice->kind])
            json_append(options, json_object("optionId", json_string((char[]){choice->key, 0}),
                                             "name", json_string(choice->label), "kind",
                                             json_string(kinds[choice->kind]), NULL));
    return options;
}

/* An answer that names none of the options gets the last choice, which rejects. Only a parent
 * sends the text that a CHOICE_REDIRECT needs. */
static const struct choice *chosen(const struct choice *choices, const cJSON *answer)
{
    const char *id = json_get_text(answer, "result.outcome.optionId");
    bool has_text = json_get_string(answer, "result._meta.text");
    for (; choices[1].key; choices++) {
        bool is_possible =
            choices->kind == CHOICE_REDIRECT ? has_text : choices->kind != CHOICE_EDIT;
        if (is_possible && text_equal(id, (char[]){choices->key, 0}))
            break;
    }
    return choices;
}

static const struct choice *ask(struct frontend *frontend, const struct question *question,
                                char **text)
{
    struct worker *self = (struct worker *)frontend;
    g_autoptr(cJSON) call = updates_open_question(&self->updates, question);
    await_answer(self, "session/request_permission",
                 json_object("sessionId", json_string(self->updates.session_id), "toolCall",
                             json_copy(call), "options", permission_options(question->choices),
                             "_meta", self->options->parent ? parent_question(question) : NULL,
                             NULL));
    if (json_is(self->answer, "result.outcome.outcome", "cancelled"))
        wait_interrupt();
    const struct choice *choice =
        wait_interrupted() ? NULL : chosen(question->choices, self->answer);
    updates_close_question(&self->updates, question, call, choice && choice->kind < CHOICE_REJECT);
    if (choice && choice->kind == CHOICE_REDIRECT)
        *text = g_strdup(json_get_text(self->answer, "result._meta.text"));
    return choice;
}

/* From [{"name", "value"}]. */
static cJSON *object_of_pairs(const cJSON *pairs)
{
    cJSON *object = json_object(NULL);
    json_foreach (pair, pairs)
        json_set(object, json_get_text(pair, "name"), json_string(json_get_text(pair, "value")));
    return object;
}

/* The editor's MCP servers, as the config has them. */
static char *mcp_setting(const cJSON *listed)
{
    g_autoptr(cJSON) servers = json_object(NULL);
    json_foreach (item, listed) {
        cJSON *server = json_set(servers, json_get_text(item, "name"), json_copy(item));
        if (!cJSON_IsObject(server))
            continue;
        json_set(server, "env", object_of_pairs(json_get(item, "env")));
        json_set(server, "headers", object_of_pairs(json_get(item, "headers")));
        json_set(server, "expanded", json_bool(true));
    }
    g_autofree char *printed = json_print(servers);
    return g_strconcat("mcpServers=", printed, NULL);
}

/* The client cannot be asked about a session that it does not know yet, so trust in the project is
 * what `stamina trust` or --trust gave. */
static bool open_session(struct worker *self, const cJSON *params, bool is_new, GError **error)
{
    struct options *options = self->options;
    const char *cwd = json_get_text(params, "cwd");
    g_autofree char *folder = g_path_is_absolute(cwd) ? realpath(cwd, NULL) : NULL;
    if (!folder || !g_file_test(folder, G_FILE_TEST_IS_DIR) || chdir(folder) != 0)
        return error_set_code(error, ERROR_DENIED, "cwd must be the absolute path of a folder");
    if (!is_new && !*json_get_text(params, "sessionId"))
        return error_set_code(error, ERROR_DENIED, "sessionId is missing");
    text_assign(&options->directory, folder);
    text_assign(&options->resume, is_new ? NULL : json_get_text(params, "sessionId"));
    options->resume_latest = false;
    g_ptr_array_add(options->settings, mcp_setting(json_get(params, "mcpServers")));
    struct session *session = session_open(options, &self->frontend, SESSION_WRITE, error);
    if (!options->parent)
        self->frontend.ask = ask;
    if (session)
        updates_follow(&self->updates, session, options->resume);
    return session != NULL;
}

static void serve_opening(struct worker *self, const char *method, const cJSON *id,
                          const cJSON *params)
{
    bool is_new = text_equal(method, "session/new");
    g_autoptr(GError) error = NULL;
    if (!self->updates.session && !open_session(self, params, is_new, &error)) {
        int code = error_is(error, ERROR_DENIED) ? JSONRPC_INVALID_PARAMS : JSONRPC_INTERNAL_ERROR;
        jsonrpc_fail(&self->rpc, id, error_is(error, ERROR_NOT_FOUND) ? ACP_NOT_FOUND : code, "%s",
                     error->message);
        self->is_closing = true;
        return;
    }
    if (text_equal(method, "session/load"))
        updates_replay(&self->updates);
    jsonrpc_respond(&self->rpc, id,
                    json_object("sessionId", json_string(is_new ? self->updates.session_id : NULL),
                                "modes", updates_modes(&self->updates), NULL));
    updates_begin(&self->updates);
}

/* The blocks of a prompt as session_prompt takes them. */
static cJSON *content_parts(const cJSON *blocks, GError **error)
{
    g_autoptr(cJSON) parts = json_array(NULL);
    json_foreach (block, cJSON_IsArray(blocks) ? blocks : NULL) {
        const cJSON *source =
            json_is(block, "type", "resource") ? json_get(block, "resource") : block;
        const char *uri = json_get_string(source, "uri"), *text = json_get_string(source, "text");
        const char *data = json_get_text(source, source == block ? "data" : "blob");
        const char *image =
            *data && g_str_has_prefix(json_get_text(source, "mimeType"), "image/") ? data : NULL;
        if (!text_is_among(json_get_text(block, "type"), "text|image|resource|resource_link") ||
            !(uri || text || image)) {
            error_set(error,
                      "A prompt can hold text, images, links and resources, and nothing else.");
            return NULL;
        }
        g_autofree char *bare = uri ? g_strndup(uri, strcspn(uri, "?#")) : NULL;
        char *path = bare ? g_filename_from_uri(bare, NULL, NULL) : NULL;
        if (uri || image || !text_is_blank(text))
            json_append(parts, json_object("uri", json_string(image ? NULL : uri), "path",
                                           json_string_take(path), "text", json_string(text),
                                           "image", json_string(image), NULL));
    }
    if (!parts->child)
        error_set(error, "The prompt is empty.");
    return parts->child ? g_steal_pointer(&parts) : NULL;
}

static bool run_command(struct worker *self, const char *message, GError **error)
{
    g_auto(command_result) result = {0};
    if (!session_command(self->updates.session, message, &result, error))
        return false;
    if (result.next == NEXT_SWITCH || result.next == NEXT_EXIT)
        return error_set(error, "Open and close sessions with the editor's own commands.");
    g_autoptr(cJSON) commands =
        result.next == NEXT_HELP ? session_commands(self->updates.session) : NULL;
    g_autoptr(GString) list = g_string_new(NULL);
    json_foreach (command, commands)
        if (!json_get_bool(command, "needs_terminal"))
            g_string_append_printf(list, "/%s: %s\n", json_get_text(command, "name"),
                                   json_get_text(command, "summary"));
    json_foreach (item, result.items)
        g_string_append_printf(list, "%s %s  %s\n", result.target, json_get_text(item, "value"),
                               json_get_text(item, "detail"));
    if (list->len)
        updates_report(&self->updates, list->str, NULL);
    return true;
}

/* A command that fails is told of as text, and the prompt is answered as usual. */
static void serve_command(struct worker *self, const char *message)
{
    g_autoptr(GError) error = NULL;
    if (!run_command(self, message, &error))
        updates_report(&self->updates, error->message, NULL);
}

static void answer_prompt(struct worker *self, const cJSON *id)
{
    enum outcome outcome = json_get_int(self->end, "status", OUTCOME_DONE);
    const char *reason = wait_interrupted()               ? "cancelled"
                         : outcome == OUTCOME_OVER_BUDGET ? "max_turn_requests"
                                                          : "end_turn";
    if (outcome == OUTCOME_USAGE || outcome == OUTCOME_UNAVAILABLE)
        jsonrpc_fail(&self->rpc, id, JSONRPC_INTERNAL_ERROR, "%s",
                     json_get_text(self->end, "message"));
    else
        jsonrpc_respond(&self->rpc, id, json_object("stopReason", json_string(reason), NULL));
}

static void serve_prompt(struct worker *self, const cJSON *id, const cJSON *params)
{
    struct session *session = self->updates.session;
    g_autoptr(GError) error = NULL;
    g_autoptr(cJSON) parts = content_parts(json_get(params, "prompt"), &error);
    if (!parts) {
        jsonrpc_fail(&self->rpc, id, JSONRPC_INVALID_PARAMS, "%s", error->message);
        return;
    }
    const char *text =
        parts->child->next || json_get(parts, "0.uri") ? "" : json_get_text(parts, "0.text");
    g_clear_pointer(&self->end, cJSON_Delete);
    if (message_is_command(text))
        serve_command(self, text);
    else if (session_connect(session, &error))
        session_prompt(session, parts);
    updates_show_state(&self->updates);
    if (error && !wait_interrupted())
        jsonrpc_fail(&self->rpc, id, JSONRPC_INTERNAL_ERROR, "%s", error->message);
    else
        answer_prompt(self, id);
}

/* A model wrote the prompt, so nothing in it is a command or a mention. */
static void serve_parent_prompt(struct worker *self, const cJSON *id, const cJSON *params)
{
    session_turn(self->updates.session, json_get_text(params, "prompt.0.text"));
    answer_prompt(self, id);
}

static void serve(struct worker *self, const cJSON *request)
{
    const char *method = json_get_text(request, "method");
    const cJSON *id = json_get(request, "id"), *params = json_get(request, "params");
    if (text_equal(method, "session/close")) {
        self->is_closing = true;
        updates_clear(&self->updates); /* first, so that the log's lock is free for the next load */
        jsonrpc_respond(&self->rpc, id, json_object(NULL));
    } else if (text_equal(method, "session/set_mode")) {
        g_autoptr(GError) error = NULL;
        if (session_set_mode(self->updates.session, json_get_text(params, "modeId"), &error))
            jsonrpc_respond(&self->rpc, id, json_object(NULL));
        else
            jsonrpc_fail(&self->rpc, id, JSONRPC_INVALID_PARAMS, "%s", error->message);
        updates_show_state(&self->updates);
    } else if (!text_equal(method, "session/prompt")) {
        serve_opening(self, method, id, params);
    } else if (json_get_bool(request, "cancelled")) {
        jsonrpc_respond(&self->rpc, id, json_object("stopReason", json_string("cancelled"), NULL));
    } else {
        self->is_working = true;
        if (self->options->parent)
            serve_parent_prompt(self, id, params);
        else
            serve_prompt(self, id, params);
        self->is_working = false;
    }
}

static void cancel_prompts(struct worker *self)
{
    for (GList *link = self->requests.head; link; link = link->next)
        json_set(link->data, "cancelled", json_bool(true));
    if (self->is_working)
        wait_interrupt();
}

static void become_subagent(struct worker *self, const cJSON *inheritance)
{
    self->options->parent = json_copy(inheritance);
    self->options->yes = json_get_bool(inheritance, "yes");
    self->frontend = (struct frontend){render, json_get_bool(inheritance, "can_ask") ? ask : NULL,
                                       .ask_parent = ask_parent};
}

static void take_message(struct worker *self, const cJSON *message)
{
    const char *method = json_get_string(message, "method");
    if (method && text_is_among(method, "session/cancel|session/close"))
        cancel_prompts(self);
    if (jsonrpc_answers(message, self->rpc.last_id) && !self->answer)
        self->answer = json_copy(message);
    else if (text_equal(method, "_stamina/client"))
        self->updates.takes_notices = json_get_bool(message, "params.notices");
    else if (text_equal(method, "_stamina/parent") && !self->options->parent)
        become_subagent(self, json_get(message, "params"));
    else if (text_equal(method, "session/cancel") && json_get(message, "id"))
        jsonrpc_respond(&self->rpc, json_get(message, "id"), json_object(NULL));
    else if (text_equal(method, "session/set_mode") && json_get(message, "id") && self->is_working)
        serve(self, message);
    else if (method && json_get(message, "id"))
        g_queue_push_tail(&self->requests, json_copy(message));
}

static void on_input(void *data)
{
    struct worker *self = data;
    g_autoptr(GError) ended = NULL;
    for (cJSON *message; (message = jsonrpc_receive(&self->rpc, &ended)); cJSON_Delete(message))
        take_message(self, message);
    if (ended) {
        wait_unwatch(STDIN_FILENO);
        cancel_prompts(self);
        self->input_has_ended = true;
    }
}

int acp_serve_one(struct options *options)
{
    struct worker self = {{render, .interactive = true}, options, {jsonrpc_over_stdio()}};
    self.updates.rpc = &self.rpc;
    /* The router always reads, and no update should wait for the next one. */
    g_unix_set_fd_nonblocking(STDOUT_FILENO, false, NULL);
    wait_watch(STDIN_FILENO, on_input, &self);
    while (!self.is_closing && !wait_quitting() &&
           (self.requests.length || !self.input_has_ended)) {
        wait_clear_interrupt();
        g_autoptr(cJSON) request = g_queue_pop_head(&self.requests);
        if (request)
            serve(&self, request);
        else
            wait_readable(STDIN_FILENO, WAIT_FOREVER);
    }
    wait_unwatch(STDIN_FILENO);
    updates_clear(&self.updates);
    g_queue_clear_full(&self.requests, (GDestroyNotify)cJSON_Delete);
    cJSON_Delete(self.answer);
    cJSON_Delete(self.end);
    jsonrpc_clear(&self.rpc);
    return 0;
}
