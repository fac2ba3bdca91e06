#include "tools/shell/exec/supervisor_client.h"

#include "base/error.h"
#include "base/text.h"
#include "base/wait.h"
#include "tools/shell/exec/channel.h"
#include "tools/shell/exec/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BLOCK = 65536, LAST_BLOCKS = 16 };

static void close_watched(int *fd)
{
    if (*fd >= 0) {
        wait_unwatch(*fd);
        close(*fd);
    }
    *fd = -1;
}

static bool read_block(struct run *run)
{
    char block[BLOCK];
    ssize_t count = run->output < 0 ? 0 : read(run->output, block, sizeof block);
    if (count == 0)
        close_watched(&run->output);
    if (count <= 0)
        return false;
    capture_append(&run->capture, block, count);
    if (run->on_output)
        run->on_output(block, count, run->data);
    return true;
}

static void on_output(void *run)
{
    read_block(run);
}

/* Bounded by the size of the largest pipe, because a leftover may write for ever. */
static void read_pending(struct run *run)
{
    for (int i = 0; i < LAST_BLOCKS && read_block(run); i++)
        continue;
}

static void free_run(void *data)
{
    struct run *run = data;
    close_watched(&run->output);
    capture_clear(&run->capture);
    g_free(run->command);
    g_free(run->directory);
    g_free(run->failure);
    g_free(run);
}

static void apply(struct run *run, const struct channel_message *report)
{
    if (report->kind == REPORT_STARTED)
        run->tree.leader = report->value;
    else
        read_pending(run);
    if (report->kind == REPORT_FAILED)
        text_assign(&run->failure, report->words[0]);
    if (report->kind == REPORT_EXITED)
        run->status = report->value;
    run->lingers |= report->kind == REPORT_LINGERS;
    run->gone |= report->kind == REPORT_GONE || report->kind == REPORT_FAILED;
}

static void disconnect(struct runs *runs)
{
    shutdown(runs->channel, SHUT_RDWR); /* a forked helper may hold a copy of our end */
    close_watched(&runs->channel);
    while (waitpid(runs->supervisor, NULL, 0) < 0 && errno == EINTR)
        continue;
}

/* Someone killed the supervisor. The next command starts another. */
static void abandon(struct runs *runs)
{
    disconnect(runs);
    for (guint i = 0; i < runs->all->len; i++) {
        struct run *run = runs->all->pdata[i];
        if (run->gone)
            continue;
        if (run->tree.leader > 1)
            kill(-run->tree.leader, SIGKILL);
        run->gone = true;
        text_assign(&run->failure, "the supervisor of commands was killed, and the command with "
                                   "it; check what it had done before you run it again");
    }
}

static void take_report(struct runs *runs)
{
    struct channel_message report;
    if (!channel_receive(runs->channel, &report)) {
        abandon(runs);
        return;
    }
    for (guint i = 0; i < runs->all->len; i++)
        if (((struct run *)runs->all->pdata[i])->tree.id == report.id)
            apply(runs->all->pdata[i], &report);
    g_strfreev(report.words);
}

static void take_reports(void *data)
{
    struct runs *runs = data;
    while (poll(&(struct pollfd){runs->channel, POLLIN, 0}, 1, 0) > 0)
        take_report(runs);
}

void runs_refresh(struct runs *runs)
{
    take_reports(runs);
    for (guint i = 0; i < runs->all->len; i++)
        read_pending(runs->all->pdata[i]);
}

void runs_init(struct runs *runs)
{
    *runs = (struct runs){g_ptr_array_new_with_free_func(free_run), .channel = -1};
}

void runs_clear(struct runs *runs)
{
    if (runs->channel >= 0)
        disconnect(runs);
    g_ptr_array_unref(runs->all);
}

GStrv runs_connect(struct runs *runs, const char *program, const struct confinement *confinement,
                   GError **error)
{
    if (!supervisor_start(program, confinement, &runs->supervisor, &runs->channel, error))
        return NULL;
    struct channel_message ready;
    if (!channel_receive(runs->channel, &ready)) {
        disconnect(runs);
        error_set(error, "the supervisor of commands ended as soon as it started");
        return NULL;
    }
    wait_watch(runs->channel, take_reports, runs);
    return ready.words;
}

struct run *runs_start(struct runs *runs, const struct shell_request *request, enum run_mode mode,
                       const char *directory, const char *output_folder, GError **error)
{
    int ends[2];
    if (!g_unix_open_pipe(ends, FD_CLOEXEC, error))
        return NULL;
    struct run *run = g_new(struct run, 1);
    *run = (struct run){
        runs,         {++runs->last_id}, g_strdup(request->command),      g_strdup(directory),
        .status = -1, .output = ends[0], .on_output = request->on_output, .data = request->data};
    capture_init(&run->capture, &runs->filter, output_folder,
                 request->output_limit ? request->output_limit : SHELL_OUTPUT_LIMIT);
    g_ptr_array_add(runs->all, run);
    g_unix_set_fd_nonblocking(run->output, true, NULL);
    wait_watch(run->output, on_output, run);

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, directory, request->command, NULL);
    if (request->environment)
        g_strv_builder_addv(builder, (const char **)request->environment);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    channel_send(runs->channel,
                 &(struct channel_message){ORDER_RUN, run->tree.id, mode, ends[1], words});
    close(ends[1]);
    return run;
}

void run_stop(const struct run *run)
{
    channel_send(run->owner->channel, &(struct channel_message){ORDER_STOP, run->tree.id});
}

static bool wait_until(struct run *run, enum run_goal goal, gint64 deadline,
                       enum wait_result (*wait)(struct pollfd *, size_t, gint64))
{
    while (!run->gone && !(goal == UNTIL_EXITED && run->lingers))
        if (wait(&(struct pollfd){run->owner->channel, POLLIN, 0}, 1, deadline) != WAIT_READY)
            return false;
    return true;
}

bool run_wait(struct run *run, enum run_goal goal, gint64 deadline)
{
    return wait_until(run, goal, deadline, wait_for);
}

bool run_wait_regardless(struct run *run, gint64 deadline)
{
    return wait_until(run, UNTIL_GONE, deadline, wait_regardless);
}
