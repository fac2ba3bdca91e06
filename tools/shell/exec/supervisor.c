#include "tools/shell/exec/supervisor.h"

#include "base/cli.h"
#include "base/error.h"
#include "base/process.h"
#include "base/wait.h"
#include "tools/shell/exec/mounts.h"
#include "tools/shell/exec/process_tree.h"
#include "tools/shell/exec/spawner.h"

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

struct supervised {
    struct process_tree tree;
    bool exited, lingers;
    bool unprotected; /* the mounts are lifted until its shell exits */
    gint64 kill_at;
};

static GPtrArray *commands;
static GPtrArray *mounted; /* the read-only folders, then NULL */
static int child_pipe[2];

static void on_child(G_GNUC_UNUSED int number)
{
    int saved = errno;
    G_GNUC_UNUSED ssize_t written = write(child_pipe[1], "", 1);
    errno = saved;
}

static void report(enum channel_message_kind kind, const struct supervised *command, int value)
{
    channel_send(CHANNEL, &(struct channel_message){kind, command->tree.id, value});
}

static void signal_tree(const struct supervised *command, int number)
{
    g_autoptr(GArray) members = process_tree_members(&command->tree, getpid());
    for (guint i = 0; i < members->len; i++) {
        kill(g_array_index(members, GPid, i), number);
        if (number == SIGTERM) /* a stopped process would not act on it */
            kill(g_array_index(members, GPid, i), SIGCONT);
    }
}

static void stop(struct supervised *command)
{
    if (command->kill_at != WAIT_FOREVER)
        return;
    command->kill_at = wait_deadline(grace);
    signal_tree(command, SIGTERM);
}

static struct supervised *add_command(int id, GPid leader, bool unprotected)
{
    struct supervised *command = g_new(struct supervised, 1);
    *command =
        (struct supervised){{id, leader}, .unprotected = unprotected, .kill_at = WAIT_FOREVER};
    g_ptr_array_add(commands, command);
    return command;
}

static void set_protected(bool protect)
{
    for (char **folder = (char **)mounted->pdata; *folder; folder++) {
        if (protect)
            mounts_protect(*folder);
        else
            mounts_lift(*folder);
    }
}

static void run(const struct channel_message *order)
{
    g_autoptr(GError) error = NULL;
    bool unprotected = order->value == RUN_UNPROTECTED;
    if (unprotected)
        set_protected(false);
    GPid pid = spawner_run(order, &error);
    close(order->fd);
    if (error && unprotected)
        set_protected(true);
    if (error)
        channel_send(CHANNEL, &(struct channel_message){REPORT_FAILED, order->id,
                                                        .words = (char *[]){error->message, NULL}});
    else
        report(REPORT_STARTED, add_command(order->id, pid, unprotected), pid);
}

static bool take_order(void)
{
    struct channel_message order;
    if (!channel_receive(CHANNEL, &order))
        return false;
    if (order.kind == ORDER_RUN)
        run(&order);
    for (guint i = 0; order.kind == ORDER_STOP && i < commands->len; i++)
        if (((struct supervised *)commands->pdata[i])->tree.id == order.id)
            stop(commands->pdata[i]);
    g_strfreev(order.words);
    return true;
}

/* Says whether `pid` was a command's shell. */
static bool note_exit(GPid pid, int status)
{
    for (guint i = 0; i < commands->len; i++) {
        struct supervised *command = commands->pdata[i];
        if (!command->exited && command->tree.leader == pid) {
            command->exited = true;
            if (command->unprotected)
                set_protected(true);
            report(REPORT_EXITED, command, process_status(status));
            return true;
        }
    }
    return false;
}

struct reaped {
    bool children_left, orphan_ended;
};

static struct reaped reap(void)
{
    for (char bytes[64]; read(child_pipe[0], bytes, sizeof bytes) > 0;)
        continue;
    bool orphan_ended = false;
    GPid pid;
    for (int status; (pid = waitpid(-1, &status, WNOHANG)) > 0;)
        orphan_ended |= !note_exit(pid, status);
    return (struct reaped){pid == 0, orphan_ended};
}

/* The last process of a tree is always our child, which spares most reviews a search. */
static bool is_gone(const struct supervised *command, struct reaped reaped)
{
    if (!command->exited || (command->lingers && !reaped.orphan_ended))
        return false;
    return !reaped.children_left || !process_tree_lives(&command->tree, getpid());
}

/* Reports what has ended and kills what is overdue. Returns when to look again. */
static gint64 review(void)
{
    struct reaped reaped = reap();
    gint64 next = WAIT_FOREVER;
    for (guint i = commands->len; i-- > 0;) {
        struct supervised *command = commands->pdata[i];
        if (is_gone(command, reaped)) {
            report(REPORT_GONE, command, 0);
            g_ptr_array_remove_index(commands, i);
            continue;
        }
        if (command->exited && !command->lingers) {
            command->lingers = true;
            report(REPORT_LINGERS, command, 0);
        }
        if (g_get_monotonic_time() >= command->kill_at) {
            signal_tree(command, SIGKILL);
            command->kill_at = wait_deadline(kill_interval);
        }
        next = MIN(next, command->kill_at);
    }
    return next;
}

static void end_everything(void)
{
    shutdown(CHANNEL, SHUT_RDWR);
    /* One tree for all, which covers a process that shed its mark too. */
    g_ptr_array_set_size(commands, 0);
    add_command(0, 0, false)->exited = true;
    review();
    for (guint i = 0; i < commands->len; i++)
        stop(commands->pdata[i]);
    gint64 give_up = wait_deadline(patience);
    for (gint64 next; next = review(), commands->len && g_get_monotonic_time() < give_up;)
        wait_regardless(&(struct pollfd){child_pipe[0], POLLIN, 0}, 1, MIN(next, give_up));
}

/* Ends the list that starts at `*next`, in place, and moves on to the one after it. */
static const char *const *take_list(char ***next)
{
    char **list = *next, **end = list;
    while (*end && !g_str_equal(*end, "--"))
        end++;
    *next = end + (*end != NULL);
    *end = NULL;
    return (const char *const *)list;
}

static void mount_read_only(const char *const *folders)
{
    mounted = g_ptr_array_new();
    for (bool may_mount = *folders && mounts_enter(); may_mount && *folders; folders++)
        if (mounts_protect(*folders))
            g_ptr_array_add(mounted, (char *)*folders);
    g_ptr_array_add(mounted, NULL);
    channel_send(CHANNEL,
                 &(struct channel_message){REPORT_READY, .words = (char **)mounted->pdata});
}

int supervisor_main(int argc, char **argv)
{
    struct stat input;
    if (argc < 2 || fstat(CHANNEL, &input) < 0 || !S_ISSOCK(input.st_mode))
        return cli_fail(EXIT_USAGE, "`supervise` is for Stamina's own use");
    char **lists = argv + 2;
    struct confinement confinement = {strtol(argv[1], NULL, 10)};
    confinement.writable = take_list(&lists);
    confinement.read_only = take_list(&lists);
    confinement.for_readers = take_list(&lists);
    mount_read_only(confinement.read_only);
    if (!g_unix_open_pipe(child_pipe, FD_CLOEXEC, NULL))
        return EXIT_FAILURE;
    g_unix_set_fd_nonblocking(child_pipe[0], true, NULL);
    g_unix_set_fd_nonblocking(child_pipe[1], true, NULL);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = on_child, .sa_flags = SA_RESTART}, NULL);
    wait_catch_signals();
    process_tree_adopt_orphans();
    containment_hide_memory();
    spawner_start(&confinement);

    commands = g_ptr_array_new_with_free_func(g_free);
    struct pollfd fds[] = {{CHANNEL, POLLIN, 0}, {child_pipe[0], POLLIN, 0}};
    while (wait_for(fds, G_N_ELEMENTS(fds), review()) != WAIT_INTERRUPTED)
        if (fds[0].revents && !take_order())
            break;
    end_everything();
    spawner_end();
    return EXIT_SUCCESS;
}

/* So that neither Ctrl-C nor a signal to the agent's group keeps it from cleaning up. */
static void leave_session(G_GNUC_UNUSED void *data)
{
    setsid();
}

static void add_list(GStrvBuilder *words, const char *const *list)
{
    if (list)
        g_strv_builder_addv(words, (const char **)list);
    g_strv_builder_add(words, "--");
}

bool supervisor_start(const char *program, const struct confinement *confinement, GPid *pid,
                      int *channel, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) < 0)
        return error_set_errno(error, "cannot start the supervisor");
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);

    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, program, "supervise", (char[]){'0' + confinement->level, 0},
                            NULL);
    add_list(words, confinement->writable);
    add_list(words, confinement->read_only);
    add_list(words, confinement->for_readers);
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
