/* Starting sub-agents and waiting for them. The parent stays on its one thread: it polls every
 * child's pipes, and serves each message to its end, so questions reach the user one at a time. */
#include "agent/subagent/subagents.h"

#include "agent/features/mode.h"
#include "agent/subagent/inheritance.h"
#include "base/process.h"
#include "base/text.h"
#include "base/wait.h"
#include "context/log/sessions.h"
#include "tools/shell/exec/containment.h"
#include "tools/shell/shell.h"

enum { TITLE_LIMIT = 80 };

static const double EXIT_SECONDS = 5, MODE_CHECK_SECONDS = 0.1;

static struct subagent *subagent_new(const char *id)
{
    struct subagent *self = g_new(struct subagent, 1);
    *self = (struct subagent){.id = g_strdup(id),
                              .outcome = OUTCOME_INTERRUPTED,
                              .edited = g_ptr_array_new_with_free_func(g_free)};
    return self;
}

void subagent_free(struct subagent *self)
{
    jsonrpc_clear(&self->rpc);
    g_ptr_array_unref(self->edited);
    g_free(self->id);
    g_free(self->answer);
    g_free(self->message);
    g_free(self->prompt);
    g_free(self->title);
    g_free(self->call_id);
    g_free(self);
}

const char *subagent_number(const char *id)
{
    const char *dot = strrchr(id, '.');
    return dot ? dot + 1 : id;
}

static bool count_event(G_GNUC_UNUSED const cJSON *event, void *count)
{
    ++*(int *)count;
    return true;
}

char *subagents_register(struct subagents *self, const char *title, cJSON *about)
{
    struct history *history = self->session->history;
    int count = 0;
    history_scan(history, "subagent", SCAN_REWOUND, count_event, &count);
    char *id = g_strdup_printf("%s.%d", history_id(history), count + 1);
    g_autofree char *line = text_one_line(title, TITLE_LIMIT);
    json_set(about, "id", json_string(id));
    json_set(about, "title", json_string(line));
    json_set(about, "summary", json_string_take(g_strdup_printf("Sub-agent %s: %s", id, line)));
    history_record(history, "subagent", about);
    return id;
}

/* Only the parent proposes a plan, so its sub-agents just read. */
static enum permission_mode mode_for(const struct subagents *self, const struct subagent *child)
{
    enum permission_mode mode = MIN(session_mode(self->session), child->loosest_mode);
    return mode_allows_changes(mode) ? mode : MODE_READ_ONLY;
}

static void send_prompt(struct subagent *child, const char *directory, const char *prompt)
{
    jsonrpc_request(
        &child->rpc, "session/new",
        json_object("cwd", json_string(directory), "mcpServers", json_array(NULL), NULL));
    cJSON *block = json_object("type", json_string("text"), "text", json_string(prompt), NULL);
    jsonrpc_request(
        &child->rpc, "session/prompt",
        json_object("sessionId", json_string(child->id), "prompt", json_array(block, NULL), NULL));
}

bool subagents_start(struct subagents *self, const struct assignment *assignment, GError **error)
{
    if (containment_probe() == CONTAIN_GUARD) /* its commands may be the session's first */
        containment_hide_memory();
    g_autoptr(subagent) child = subagent_new(assignment->id);
    child->rpc.transport = jsonrpc_over_child(
        (const char *[]){PROCESS_SELF, "acp", "--worker", NULL}, NULL, "/", error);
    if (!child->rpc.transport)
        return false;
    child->data = assignment->data;
    child->title = text_one_line(assignment->title, TITLE_LIMIT);
    child->call_id = g_strdup(assignment->call_id);
    child->loosest_mode =
        assignment->agent && assignment->agent->only_reads ? MODE_READ_ONLY : MODE_AUTO;
    child->mode = mode_for(self, child);

    cJSON *inheritance = inheritance_for(self->session, assignment, child->mode);
    g_autofree char *directory = g_strdup(json_get_text(inheritance, "directory"));
    jsonrpc_notify(&child->rpc, "_stamina/parent", inheritance);
    send_prompt(child, directory, assignment->prompt);
    subagents_show(self, child, "starting");
    g_ptr_array_add(self->running, g_steal_pointer(&child));
    return true;
}

/* A sub-agent whose input ends interrupts its turn, saves it and ends its commands. */
void subagents_cancel(struct subagents *self)
{
    if (self->deadline || !self->running->len)
        return;
    self->deadline = wait_deadline(EXIT_SECONDS);
    for (guint i = 0; i < self->running->len; i++) {
        struct jsonrpc_transport *transport =
            ((struct subagent *)self->running->pdata[i])->rpc.transport;
        transport->hang_up(transport);
    }
}

/* The user can change the mode at any time. */
static void pass_on_mode(struct subagents *self, struct subagent *child)
{
    if (child->mode == mode_for(self, child) || !child->has_begun || child->has_ended)
        return;
    child->mode = mode_for(self, child);
    jsonrpc_request(&child->rpc, "session/set_mode",
                    json_object("sessionId", json_string(child->id), "modeId",
                                json_string(mode_name(child->mode)), NULL));
}

/* False once it has exited, or has had its time to. */
static bool serve(struct subagents *self, struct subagent *child)
{
    g_autoptr(GError) ended = NULL;
    pass_on_mode(self, child);
    for (cJSON *message; (message = jsonrpc_receive(&child->rpc, &ended)); cJSON_Delete(message))
        subagents_serve(self, child, message);
    if (ended && !child->has_ended && !self->deadline) {
        child->outcome = OUTCOME_UNFINISHED;
        child->message = g_strdup_printf("Its process crashed: %s.", ended->message);
    }
    return !ended && !(self->deadline && g_get_monotonic_time() >= self->deadline);
}

static void await_messages(struct subagents *self)
{
    size_t count = (size_t)self->running->len * JSONRPC_DESCRIPTORS;
    g_autofree struct pollfd *fds = g_new(struct pollfd, count);
    for (size_t i = 0; i < self->running->len; i++) {
        struct jsonrpc_transport *transport =
            ((struct subagent *)self->running->pdata[i])->rpc.transport;
        transport->descriptors(transport, fds + i * JSONRPC_DESCRIPTORS);
    }
    if (self->deadline)
        wait_regardless(fds, count, self->deadline);
    else
        wait_for(fds, count, wait_deadline(MODE_CHECK_SECONDS));
}

struct subagent *subagents_next(struct subagents *self)
{
    for (; self->running->len; await_messages(self)) {
        if (wait_interrupted())
            subagents_cancel(self);
        for (guint i = 0; i < self->running->len; i++) {
            if (serve(self, self->running->pdata[i]))
                continue;
            struct subagent *child = g_ptr_array_steal_index(self->running, i);
            jsonrpc_clear(&child->rpc);
            self->deadline = self->running->len ? self->deadline : 0;
            if (child->may_change_files)
                shell_delegation_ends(self->session->shell);
            subagents_show(self, child, NULL);
            return child;
        }
    }
    return NULL;
}

static bool learn_from_log(const cJSON *event, void *child)
{
    subagent_learn(child, event);
    return true;
}

/* If its parent was killed, a sub-agent runs a moment longer, and holds its log's lock. */
static struct history *open_once_free(const char *path)
{
    gint64 deadline = wait_deadline(EXIT_SECONDS);
    struct history *history;
    while (!(history = history_open(path, true, NULL)) && g_get_monotonic_time() < deadline &&
           wait_sleep(0.02))
        continue;
    return history ? history : history_open(path, false, NULL);
}

struct subagent *subagents_recall(struct subagents *self, const char *id)
{
    g_autofree char *path = sessions_subagent_path(history_path(self->session->history), id);
    g_autoptr(history) history =
        g_file_test(path, G_FILE_TEST_EXISTS) ? open_once_free(path) : NULL;
    g_autoptr(subagent) child = subagent_new(id);
    if (history)
        history_scan(history, NULL, 0, learn_from_log, child);
    return child->has_begun ? g_steal_pointer(&child) : NULL;
}
