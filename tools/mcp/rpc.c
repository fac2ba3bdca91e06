#include "tools/mcp/rpc.h"

#include "base/error.h"
#include "base/process.h"
#include "base/text.h"
#include "base/wait.h"

#include <errno.h>
#include <glib-unix.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

enum { IN, OUT, ERR, EXITED, DESCRIPTORS };
enum { MESSAGE_LIMIT = 32 << 20, BLOCK = 65536, LOG_KEPT = 600, METHOD_NOT_FOUND = -32601 };

static const double grace_seconds = 0.5;

struct rpc {
    GPid pid;
    struct pollfd fds[DESCRIPTORS];
    GString *outgoing, *incoming;
    size_t sent;  /* of `outgoing` */
    GString *log; /* the end of its stderr */
    int id;       /* of the last request */
    cJSON *answer;
};

static void detach(G_GNUC_UNUSED void *data)
{
    setsid();
#ifdef __linux__
    prctl(PR_SET_PDEATHSIG, SIGTERM);
#endif
}

struct rpc *rpc_start(const char *const *argv, const char *const *environment,
                      const char *directory, GError **error)
{
    g_autofree struct rpc *self = g_new0(struct rpc, 1);
    struct pollfd *fds = self->fds;
    GSpawnFlags flags =
        G_SPAWN_SEARCH_PATH_FROM_ENVP | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES;
    if (!g_spawn_async_with_pipes(directory, (char **)argv, (char **)environment, flags, detach,
                                  NULL, &self->pid, &fds[IN].fd, &fds[OUT].fd, &fds[ERR].fd, error))
        return NULL;
    fds[EXITED].fd = process_open(self->pid);
    for (int i = IN; i <= ERR; i++)
        g_unix_set_fd_nonblocking(fds[i].fd, true, NULL);
    for (int i = 0; i < DESCRIPTORS; i++)
        fds[i].events = i == IN ? POLLOUT : POLLIN;
    self->outgoing = g_string_new(NULL);
    self->incoming = g_string_new(NULL);
    self->log = g_string_new(NULL);
    return g_steal_pointer(&self);
}

static void hang_up(struct rpc *self, int which)
{
    if (self->fds[which].fd >= 0)
        close(self->fds[which].fd);
    self->fds[which].fd = -1;
}

/* It is left unreaped, so that its id stays ours to signal. */
static bool has_exited(const struct rpc *self)
{
    siginfo_t info = {0};
    return waitid(P_PID, self->pid, &info, WEXITED | WNOHANG | WNOWAIT) < 0 || info.si_pid;
}

void rpc_free(struct rpc *self)
{
    if (!self)
        return;
    hang_up(self, IN);
    for (const int *number = (const int[]){SIGTERM, SIGKILL, 0}; *number; number++) {
        if (!has_exited(self))
            wait_regardless(&self->fds[EXITED], 1, wait_deadline(grace_seconds));
        kill(-self->pid, *number);
    }
    waitpid(self->pid, NULL, 0);
    for (int i = 0; i < DESCRIPTORS; i++)
        hang_up(self, i);
    g_string_free(self->outgoing, true);
    g_string_free(self->incoming, true);
    g_string_free(self->log, true);
    cJSON_Delete(self->answer);
    g_free(self);
}

bool rpc_is_over(struct rpc *self)
{
    return self->fds[OUT].fd < 0 || has_exited(self);
}

static void flush(struct rpc *self)
{
    ssize_t count =
        write(self->fds[IN].fd, self->outgoing->str + self->sent, self->outgoing->len - self->sent);
    self->sent += MAX(count, 0);
    if (self->sent == self->outgoing->len || (count < 0 && errno != EAGAIN && errno != EINTR))
        self->sent = g_string_truncate(self->outgoing, 0)->len;
}

static void send_take(struct rpc *self, cJSON *message)
{
    json_set(message, "jsonrpc", json_string("2.0"));
    g_autofree char *line = json_print(message);
    cJSON_Delete(message);
    g_string_append_printf(self->outgoing, "%s\n", line);
    flush(self);
}

void rpc_notify(struct rpc *self, const char *method, cJSON *params)
{
    send_take(self, json_object("method", json_string(method), "params", params, NULL));
}

void rpc_request(struct rpc *self, const char *method, cJSON *params)
{
    send_take(self, json_object("id", json_number(++self->id), "method", json_string(method),
                                "params", params, NULL));
}

/* Servers do print other things on stdout; those lines are passed over. */
static void take_line(struct rpc *self, const char *line, size_t length)
{
    g_autoptr(cJSON) message = json_parse(line, length, NULL);
    const cJSON *id = json_get(message, "id");
    if (!json_get(message, "method")) {
        if (!self->answer && json_get_int(message, "id", 0) == self->id)
            self->answer = g_steal_pointer(&message);
    } else if (id && self->outgoing->len < BLOCK) {
        bool ping = json_is(message, "method", "ping");
        cJSON *body = ping ? json_object(NULL)
                           : json_object("code", json_number(METHOD_NOT_FOUND), "message",
                                         json_string("Method not found"), NULL);
        send_take(self, json_object("id", json_copy(id), ping ? "result" : "error", body, NULL));
    }
}

/* Appends one block to `buffer`, and returns its size. */
static size_t drain(struct rpc *self, int stream, GString *buffer)
{
    char block[BLOCK];
    ssize_t count = read(self->fds[stream].fd, block, sizeof block);
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR))
        hang_up(self, stream);
    g_string_append_len(buffer, block, MAX(count, 0));
    return MAX(count, 0);
}

/* Whether anything came on stdout. */
static bool receive(struct rpc *self)
{
    size_t count = drain(self, OUT, self->incoming);
    drain(self, ERR, self->log); /* second, to have the last words of one that has just exited */
    g_string_erase(self->log, 0, MAX(self->log->len, LOG_KEPT) - LOG_KEPT);
    const char *line = self->incoming->str, *end = line + self->incoming->len;
    for (const char *at = end - count; (at = memchr(at, '\n', end - at)); line = ++at)
        take_line(self, line, at - line);
    if (line > self->incoming->str)
        g_string_erase(self->incoming, 0, line - self->incoming->str);
    if (self->incoming->len > MESSAGE_LIMIT)
        hang_up(self, OUT);
    return count > 0;
}

static bool explain_exit(const struct rpc *self, GError **error)
{
    g_autofree char *valid = g_utf8_make_valid(self->log->str, self->log->len);
    g_autofree char *log = text_one_line(valid, LOG_KEPT);
    return error_set(error, "it exited%s%s", *log ? ", saying: " : "", log);
}

static bool await_answer(struct rpc *self, gint64 deadline, GError **error)
{
    for (;;) {
        bool over = rpc_is_over(self), busy = receive(self);
        if (self->answer)
            return true;
        if (self->incoming->len > MESSAGE_LIMIT)
            return error_set(error, "it sent a message of over %d MiB", MESSAGE_LIMIT >> 20);
        if ((over && !busy) || self->fds[OUT].fd < 0)
            return explain_exit(self, error);
        size_t first = self->outgoing->len ? IN : OUT;
        if (wait_for(self->fds + first, DESCRIPTORS - first, deadline) == WAIT_INTERRUPTED)
            return error_set_code(error, ERROR_INTERRUPTED, "it was interrupted");
        if (g_get_monotonic_time() >= deadline)
            return error_set_code(error, ERROR_TIMED_OUT, "it did not answer in time");
        if (self->outgoing->len)
            flush(self);
    }
}

cJSON *rpc_await(struct rpc *self, gint64 deadline, GError **error)
{
    if (!await_answer(self, deadline, error)) {
        rpc_notify(self, "notifications/cancelled",
                   json_object("requestId", json_number(self->id), NULL));
        return NULL;
    }
    g_autoptr(cJSON) answer = g_steal_pointer(&self->answer);
    if (cJSON_IsObject(json_get(answer, "result")))
        return cJSON_DetachItemFromObjectCaseSensitive(answer, "result");
    g_autofree char *message = text_one_line(json_get_text(answer, "error.message"), 2000);
    error_set_code(error, ERROR_DENIED, "it answered with an error: %s", message);
    return NULL;
}
