#include "bench/sandbox/sandboxed.h"

#include "base/error.h"
#include "base/file.h"
#include "base/process.h"
#include "base/wait.h"

#include <glib-unix.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum { OUTPUT_LIMIT = 4000, BLOCK = 16 << 10, QUIET_MS = 100, LAST_BLOCKS = 64 };

static void detach(void *data G_GNUC_UNUSED)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

/* A thread, so that a server that logs each request never waits for the tester. Once the child has
 * ended it reads at most LAST_BLOCKS more, since a stray process may write for ever. */
static void *read_output(void *data)
{
    struct sandboxed *child = data;
    struct pollfd pipe = {child->output_fd, POLLIN, 0};
    char block[BLOCK];
    for (int left = LAST_BLOCKS; left > 0; left -= child->ending) {
        bool ending = child->ending;
        if (poll(&pipe, 1, QUIET_MS) <= 0) {
            if (ending)
                break;
            continue;
        }
        ssize_t length = read(child->output_fd, block, sizeof block);
        if (length <= 0)
            break;
        excerpt_append(&child->excerpt, block, length);
        if (child->scan)
            test_scan_feed(child->scan, block, length);
    }
    return NULL;
}

static int open_input(const char *input)
{
    int fd = memfd_create("input", MFD_CLOEXEC);
    if (fd >= 0 && input && file_write_fd(fd, input, strlen(input)))
        lseek(fd, 0, SEEK_SET);
    return fd;
}

static bool start(struct sandboxed *child, const struct sandbox *box, const char *const *argv,
                  char **environment, const char *input, GError **error)
{
    g_auto(GStrv) command = sandbox_command(box, argv);
    int output[2];
    if (!g_unix_open_pipe(output, FD_CLOEXEC, error))
        return false;
    child->isolated = box->isolated;
    child->output_fd = output[0];
    int input_fd = open_input(input);
    bool started = g_spawn_async_with_fds(box->outside.workspace, command, environment,
                                          G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH, detach,
                                          NULL, &child->pid, input_fd, output[1], output[1], error);
    close(input_fd);
    close(output[1]);
    if (!started) {
        close(output[0]);
        return false;
    }
    child->exit_fd = process_open(child->pid);
    excerpt_init(&child->excerpt, OUTPUT_LIMIT);
    child->reader = g_thread_new("output", read_output, child);
    if (child->exit_fd >= 0)
        return true;
    sandboxed_end(child);
    g_free(child->output);
    return error_set(error, "the benchmark needs pidfd_open, which came with Linux 5.3");
}

bool sandboxed_start(struct sandboxed *child, const struct sandbox *box, const char *const *argv,
                     char **environment, const char *input, GError **error)
{
    *child = (struct sandboxed){0};
    return start(child, box, argv, environment, input, error);
}

static double to_seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / G_USEC_PER_SEC;
}

/* The first process of the namespace is in the group too. It is the one that has added up what
 * the others used, and it is reaped only once they are all gone. */
void sandboxed_end(struct sandboxed *child)
{
    int status = 0;
    struct rusage usage;
    kill(-child->pid, SIGKILL);
    for (pid_t pid = 0; (pid = wait4(-child->pid, &status, 0, &usage)) > 0;) {
        child->cpu_seconds += to_seconds(usage.ru_utime) + to_seconds(usage.ru_stime);
        if (pid == child->pid)
            child->status = process_status(status);
        /* bwrap's own peak is left out, because it inherits that of this process. */
        if (pid != child->pid || !child->isolated)
            child->memory_kb = MAX(child->memory_kb, usage.ru_maxrss);
    }
    child->ending = true;
    g_thread_join(child->reader);
    child->output = excerpt_text(&child->excerpt);
    excerpt_clear(&child->excerpt);
    close(child->output_fd);
    close(child->exit_fd);
}

static enum wait_result await_exit(const struct sandboxed *child, const struct sandbox *box,
                                   gint64 deadline)
{
    enum wait_result result = WAIT_TIMED_OUT;
    while (result == WAIT_TIMED_OUT && g_get_monotonic_time() < deadline)
        result = sandbox_is_stopping(box)
                     ? WAIT_INTERRUPTED
                     : wait_readable(child->exit_fd, wait_deadline(QUIET_MS / 1000.0));
    return result;
}

struct test_report *sandboxed_run(const struct sandbox *box, const char *const *argv,
                                  double seconds, GError **error)
{
    g_auto(GStrv) environment = sandbox_environment(box);
    struct sandboxed child = {.scan = test_scan_new()};
    if (!start(&child, box, argv, environment, NULL, error)) {
        test_report_free(test_scan_finish(child.scan));
        return NULL;
    }
    enum wait_result result = await_exit(&child, box, wait_deadline(seconds));
    sandboxed_end(&child);
    g_free(child.output);
    g_autoptr(test_report) report = test_scan_finish(child.scan);
    report->status = child.status;
    report->timed_out = result == WAIT_TIMED_OUT;
    if (result != WAIT_INTERRUPTED)
        return g_steal_pointer(&report);
    error_set_code(error, ERROR_INTERRUPTED, "interrupted");
    return NULL;
}

void sandboxed_end_strays(void)
{
    g_autofree char *path = g_strdup_printf("/proc/self/task/%d/children", getpid());
    for (;;) {
        g_autofree char *children = NULL;
        if (!g_file_get_contents(path, &children, NULL, NULL))
            return;
        pid_t pid = (pid_t)g_ascii_strtoll(children, NULL, 10);
        if (pid <= 0 || kill(pid, SIGKILL) != 0 || waitpid(pid, NULL, 0) != pid)
            return;
    }
}
