#include "base/process.h"

#include "base/child.h"
#include "base/excerpt.h"
#include "base/wait.h"

#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DEFAULT_LIMIT = 1 << 20, LAST_BLOCKS = 16 };

struct run {
    struct child child;
    const char *input;
    size_t input_left, limit;
    struct excerpt output[CHILD_ERR + 1];
    GString *raw_out;
};

void process_result_free(struct process_result *result)
{
    if (!result)
        return;
    g_free(result->out);
    g_free(result->err);
    g_free(result);
}

int process_status(int wait_status)
{
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

int process_open(GPid pid)
{
    return syscall(SYS_pidfd_open, pid, 0);
}

char *process_self(void)
{
    char *path = g_file_read_link(PROCESS_SELF, NULL);
    return path ? path : g_find_program_in_path(g_get_prgname());
}

static void feed(struct run *run)
{
    size_t count = pipe_write(&run->child.fds[CHILD_IN], run->input, run->input_left);
    run->input += count;
    run->input_left -= count;
    if (!run->input_left)
        pipe_close(&run->child.fds[CHILD_IN]);
}

static bool drain(struct run *run, int stream)
{
    g_autoptr(GString) block = g_string_new(NULL);
    bool is_raw = stream == CHILD_OUT && run->raw_out;
    bool keeps_raw = is_raw && run->raw_out->len < run->limit;
    size_t count = pipe_read(&run->child.fds[stream], keeps_raw ? run->raw_out : block);
    if (!is_raw)
        excerpt_append(&run->output[stream], block->str, count);
    return count > 0;
}

static void serve_pipes(struct run *run, gint64 deadline, struct process_result *result)
{
    struct pollfd *fds = run->child.fds;
    while (!child_has_exited(&run->child) && !result->interrupted && !result->timed_out) {
        gint64 until = fds[CHILD_EXITED].fd < 0 ? MIN(deadline, wait_deadline(0.01)) : deadline;
        result->interrupted = wait_for(fds, CHILD_DESCRIPTORS, until) == WAIT_INTERRUPTED;
        result->timed_out = g_get_monotonic_time() >= deadline;
        feed(run);
        drain(run, CHILD_OUT);
        drain(run, CHILD_ERR);
    }
}

static char *finish_output(struct run *run, int stream)
{
    /* Bounded, because something that the child left running may write for ever. */
    for (int i = 0; i < LAST_BLOCKS && drain(run, stream); i++)
        continue;
    char *text = excerpt_text(&run->output[stream]);
    excerpt_clear(&run->output[stream]);
    return text;
}

struct process_result *process_run(const struct process_request *request, GError **error)
{
    struct run run = {.input = request->input ? request->input : "",
                      .input_left = request->input ? strlen(request->input) : 0,
                      .limit = request->output_limit ? request->output_limit : DEFAULT_LIMIT,
                      .raw_out = request->raw_out};
    gint64 deadline = wait_deadline(request->timeout);
    if (!child_start(&run.child, request->argv, request->environment, request->directory, error))
        return NULL;
    excerpt_init(&run.output[CHILD_OUT], run.limit);
    excerpt_init(&run.output[CHILD_ERR], run.limit);

    struct process_result *result = g_new0(struct process_result, 1);
    serve_pipes(&run, deadline, result);
    result->out = finish_output(&run, CHILD_OUT);
    result->err = finish_output(&run, CHILD_ERR);
    result->status = child_stop(&run.child, 0, result->interrupted || result->timed_out);
    return result;
}
