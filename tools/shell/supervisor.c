#include "tools/shell/supervisor.h"

#include "base/cli.h"
#include "base/error.h"
#include "base/process.h"
#include "base/wait.h"
#include "tools/shell/lineage.h"
#include "tools/shell/spawner.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHANNEL = STDIN_FILENO };

/* Seconds from SIGTERM to SIGKILL, between SIGKILLs, and before we leave what will not die. */
static const double grace = 0.5, kill_interval = 0.02, patience = 3;

struct tree {
    struct lineage lineage;
    bool exited, lingers;
    gint64 kill_at;
};

static GPtrArray *trees;
static int child_pipe[2];

static void on_child(G_GNUC_UNUSED int number)
{
    int saved = errno;
    G_GNUC_UNUSED ssize_t written = write(child_pipe[1], "", 1);
    errno = saved;
}

static void report(enum message_kind kind, const struct tree *tree, int value)
{
    channel_send(CHANNEL, &(struct message){kind, tree->lineage.id, value});
}

static void signal_tree(const struct tree *tree, int number)
{
    g_autoptr(GArray) members = lineage_members(&tree->lineage, getpid());
    for (guint i = 0; i < members->len; i++) {
        kill(g_array_index(members, GPid, i), number);
        if (number == SIGTERM) /* a stopped process would not act on it */
            kill(g_array_index(members, GPid, i), SIGCONT);
    }
}

static void stop(struct tree *tree)
{
    if (tree->kill_at != WAIT_FOREVER)
        return;
    tree->kill_at = wait_deadline(grace);
    signal_tree(tree, SIGTERM);
}

static struct tree *add_tree(int id, GPid leader)
{
    struct tree *tree = g_new(struct tree, 1);
    *tree = (struct tree){{id, leader}, .kill_at = WAIT_FOREVER};
    g_ptr_array_add(trees, tree);
    return tree;
}

static void run(const struct message *order)
{
    g_autoptr(GError) error = NULL;
    GPid pid = spawner_run(order, &error);
    close(order->fd);
    if (error)
        channel_send(CHANNEL, &(struct message){REPORT_FAILED, order->id,
                                                .words = (char *[]){error->message, NULL}});
    else
        report(REPORT_STARTED, add_tree(order->id, pid), pid);
}

static bool take_order(void)
{
    struct message order;
    if (!channel_receive(CHANNEL, &order))
        return false;
    if (order.kind == ORDER_RUN)
        run(&order);
    for (guint i = 0; order.kind == ORDER_STOP && i < trees->len; i++)
        if (((struct tree *)trees->pdata[i])->lineage.id == order.id)
            stop(trees->pdata[i]);
    g_strfreev(order.words);
    return true;
}

/* Says whether `pid` was a command's shell. */
static bool note_exit(GPid pid, int status)
{
    for (guint i = 0; i < trees->len; i++) {
        struct tree *tree = trees->pdata[i];
        if (!tree->exited && tree->lineage.leader == pid) {
            tree->exited = true;
            report(REPORT_EXITED, tree, process_status(status));
            return true;
        }
    }
    return false;
}

struct harvest {
    bool children_left, orphan_ended;
};

static struct harvest reap(void)
{
    for (char bytes[64]; read(child_pipe[0], bytes, sizeof bytes) > 0;)
        continue;
    bool orphan_ended = false;
    GPid pid;
    for (int status; (pid = waitpid(-1, &status, WNOHANG)) > 0;)
        orphan_ended |= !note_exit(pid, status);
    return (struct harvest){pid == 0, orphan_ended};
}

/* The last process of a tree is always our child, which spares most reviews a search. */
static bool is_gone(const struct tree *tree, struct harvest harvest)
{
    if (!tree->exited || (LINEAGE_ADOPTS && tree->lingers && !harvest.orphan_ended))
        return false;
    return (LINEAGE_ADOPTS && !harvest.children_left) || !lineage_lives(&tree->lineage, getpid());
}

/* Reports what has ended and kills what is overdue. Returns when to look again. */
static gint64 review(void)
{
    struct harvest harvest = reap();
    gint64 next = WAIT_FOREVER;
    for (guint i = trees->len; i-- > 0;) {
        struct tree *tree = trees->pdata[i];
        if (is_gone(tree, harvest)) {
            report(REPORT_GONE, tree, 0);
            g_ptr_array_remove_index(trees, i);
            continue;
        }
        if (tree->exited && !tree->lingers) {
            tree->lingers = true;
            report(REPORT_LINGERS, tree, 0);
        }
        if (g_get_monotonic_time() >= tree->kill_at) {
            signal_tree(tree, SIGKILL);
            tree->kill_at = wait_deadline(kill_interval);
        }
        next = MIN(next, tree->kill_at);
        if (tree->exited && !LINEAGE_ADOPTS) /* no SIGCHLD will tell us */
            next = MIN(next, wait_deadline(grace));
    }
    return next;
}

static void end_everything(void)
{
    shutdown(CHANNEL, SHUT_RDWR);
    if (LINEAGE_ADOPTS) { /* one tree for all, which covers a process that shed its mark too */
        g_ptr_array_set_size(trees, 0);
        add_tree(0, 0)->exited = true;
    }
    review();
    for (guint i = 0; i < trees->len; i++)
        stop(trees->pdata[i]);
    gint64 give_up = wait_deadline(patience);
    for (gint64 next; next = review(), trees->len && g_get_monotonic_time() < give_up;)
        wait_regardless(&(struct pollfd){child_pipe[0], POLLIN, 0}, 1, MIN(next, give_up));
}

int supervisor_main(int argc, char **argv)
{
    struct stat input;
    if (argc < 2 || fstat(CHANNEL, &input) < 0 || !S_ISSOCK(input.st_mode))
        return cli_fail(EXIT_USAGE, "`supervise` is for Stamina's own use");
    if (!g_unix_open_pipe(child_pipe, FD_CLOEXEC, NULL))
        return EXIT_FAILURE;
    g_unix_set_fd_nonblocking(child_pipe[0], true, NULL);
    g_unix_set_fd_nonblocking(child_pipe[1], true, NULL);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = on_child, .sa_flags = SA_RESTART}, NULL);
    wait_catch_signals();
    lineage_adopt_orphans();
    containment_hide_memory();
    spawner_start(strtol(argv[1], NULL, 10), (const char *const *)argv + 2);

    trees = g_ptr_array_new_with_free_func(g_free);
    struct pollfd fds[] = {{CHANNEL, POLLIN, 0}, {child_pipe[0], POLLIN, 0}};
    while (wait_for(fds, G_N_ELEMENTS(fds), review()) != WAIT_INTERRUPTED)
        if (fds[0].revents && !take_order())
            break;
    end_everything();
    return EXIT_SUCCESS;
}

/* So that neither Ctrl-C nor a signal to the agent's group keeps it from cleaning up. */
static void leave_session(G_GNUC_UNUSED void *data)
{
    setsid();
}

bool supervisor_start(const char *program, enum containment level, const char *const *writable,
                      GPid *pid, int *channel, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) < 0)
        return error_set_errno(error, "cannot start the supervisor");
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);

    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, program, "supervise", (char[]){'0' + level, 0}, NULL);
    g_strv_builder_addv(words, (const char **)writable);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    bool started = g_spawn_async_with_fds(NULL, argv, NULL,
                                          G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL,
                                          leave_session, NULL, pid, ends[1], -1, -1, error);
    close(ends[1]);
    if (started)
        *channel = ends[0];
    else
        close(ends[0]);
    return started;
}
