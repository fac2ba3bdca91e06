/* The JSON-RPC transport that puts a message on each line of a pair of pipes.
 *
 * Output waits in a buffer, so that two ends that write at once cannot block each other. `receive`
 * reads one block at a time, and says "none yet" before it reads another, so an end that never
 * stops writing cannot keep the caller from its deadline. */
#include "base/jsonrpc.h"

#include "base/error.h"
#include "base/secret.h"
#include "base/text.h"
#include "base/wait.h"

#include <glib-unix.h>
#include <unistd.h>

/* Bytes. More is kept than is shown, since a secret that a cut splits is not recognised. */
enum { LOG_KEPT = 16 << 10, LOG_SHOWN = 600 };

static const double grace_seconds = 0.5, flush_seconds = 5;

struct lines {
    struct jsonrpc_transport transport;
    struct child other;                 /* with no pid, it is whoever holds our standard streams */
    GString *outgoing, *incoming, *log; /* the log is the end of the child's stderr */
    size_t sent, taken, searched;       /* offsets in `outgoing`, and two in `incoming` */
    bool has_read, is_skipping, is_hung_up;
};

static void flush(struct lines *self)
{
    struct pollfd *end = &self->other.fds[CHILD_IN];
    self->sent +=
        pipe_write(end, self->outgoing->str + self->sent, self->outgoing->len - self->sent);
    if (self->sent == self->outgoing->len || end->fd < 0) {
        g_string_truncate(self->outgoing, 0);
        self->sent = 0;
    }
    if (self->is_hung_up && !self->outgoing->len)
        pipe_close(end);
}

static void send_line(struct jsonrpc_transport *transport, const char *message)
{
    struct lines *self = (struct lines *)transport;
    /* An end that has left this much unread is not coming back for it. */
    if (self->outgoing->len - self->sent > 4 * (size_t)JSONRPC_MESSAGE_LIMIT)
        pipe_close(&self->other.fds[CHILD_IN]);
    g_string_append_c(g_string_append(self->outgoing, message), '\n');
    flush(self);
}

static void keep_last(GString *text, size_t bytes)
{
    if (text->len > bytes)
        g_string_erase(text, 0, text->len - bytes);
}

/* False if there will never be more. */
static bool read_block(struct lines *self)
{
    bool has_exited = self->other.pid && child_has_exited(&self->other);
    g_string_erase(self->incoming, 0, self->taken);
    self->searched -= self->taken;
    self->taken = 0;
    size_t count = pipe_read(&self->other.fds[CHILD_OUT], self->incoming);
    pipe_read(&self->other.fds[CHILD_ERR], self->log);
    keep_last(self->log, LOG_KEPT);
    if (count || (!has_exited && self->other.fds[CHILD_OUT].fd >= 0))
        return true;
    if (!self->incoming->len)
        return false;
    g_string_append_c(self->incoming, '\n');
    return true;
}

static char *take_line(struct lines *self)
{
    const char *all = self->incoming->str, *start = all + self->taken;
    const char *end = memchr(all + self->searched, '\n', self->incoming->len - self->searched);
    self->searched = end ? (size_t)(end + 1 - all) : self->incoming->len;
    if (!end)
        return NULL;
    self->taken = self->searched;
    size_t length = self->is_skipping ? 0 : end - start;
    self->is_skipping = false;
    return g_utf8_make_valid(start, length);
}

static char *receive_line(struct jsonrpc_transport *transport, GError **error)
{
    struct lines *self = (struct lines *)transport;
    flush(self);
    char *line = take_line(self);
    if (line)
        return line;
    if (self->incoming->len - self->taken > JSONRPC_MESSAGE_LIMIT) {
        if (!self->is_skipping)
            error_set_code(error, ERROR_DENIED, "it sent a message of over %d MiB",
                           JSONRPC_MESSAGE_LIMIT >> 20);
        self->taken = self->searched;
        self->is_skipping = true;
        return NULL;
    }
    if (self->has_read) {
        self->has_read = false;
        return NULL;
    }
    if (read_block(self)) {
        line = take_line(self);
        self->has_read = line && self->other.fds[CHILD_OUT].fd >= 0;
        return line;
    }
    secret_redact(self->log);
    keep_last(self->log, LOG_SHOWN);
    g_autofree char *valid = g_utf8_make_valid(self->log->str, self->log->len);
    g_autofree char *log = text_one_line(valid, LOG_SHOWN);
    error_set(error, "it exited%s%s", *log ? ", saying: " : "", log);
    return NULL;
}

static void list_descriptors(struct jsonrpc_transport *transport, struct pollfd *fds)
{
    struct lines *self = (struct lines *)transport;
    for (int i = 0; i < CHILD_DESCRIPTORS; i++)
        fds[i] = self->other.fds[i];
    if (!self->outgoing->len)
        fds[CHILD_IN].fd = -1;
}

static void hang_up(struct jsonrpc_transport *transport)
{
    ((struct lines *)transport)->is_hung_up = true;
    flush((struct lines *)transport);
}

static void free_lines(struct jsonrpc_transport *transport)
{
    struct lines *self = (struct lines *)transport;
    if (self->other.pid)
        child_stop(&self->other, grace_seconds, true);
    while (self->outgoing->len && !self->other.pid &&
           wait_regardless(&self->other.fds[CHILD_IN], 1, wait_deadline(flush_seconds)) ==
               WAIT_READY)
        flush(self);
    g_string_free(self->outgoing, true);
    g_string_free(self->incoming, true);
    g_string_free(self->log, true);
    g_free(self);
}

static struct jsonrpc_transport *lines_new(struct child other)
{
    struct lines *self = g_new(struct lines, 1);
    *self = (struct lines){{send_line, receive_line, list_descriptors, hang_up, free_lines},
                           other,
                           g_string_new(NULL),
                           g_string_new(NULL),
                           g_string_new(NULL)};
    return &self->transport;
}

struct jsonrpc_transport *jsonrpc_over_stdio(void)
{
    /* Copies, so that closing one does not free the number of a standard stream. */
    int out = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0),
        in = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    g_unix_set_fd_nonblocking(out, true, NULL);
    g_unix_set_fd_nonblocking(in, true, NULL);
    return lines_new((struct child){0, {{out, POLLOUT}, {in, POLLIN}, {-1}, {-1}}});
}

struct jsonrpc_transport *jsonrpc_over_child(const char *const *argv,
                                             const char *const *environment, const char *directory,
                                             GError **error)
{
    struct child other;
    return child_start(&other, argv, environment, directory, error) ? lines_new(other) : NULL;
}
