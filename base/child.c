#include "base/child.h"

#include "base/process.h"
#include "base/wait.h"

#include <errno.h>
#include <glib-unix.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BLOCK = 65536 };

static void detach(G_GNUC_UNUSED void *data)
{
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

bool child_start(struct child *self, const char *const *argv, const char *const *environment,
                 const char *directory, GError **error)
{
    struct pollfd *fds = self->fds;
    GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_SEARCH_PATH_FROM_ENVP |
                        G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES;
    if (!g_spawn_async_with_pipes(directory, (char **)argv, (char **)environment, flags, detach,
                                  NULL, &self->pid, &fds[CHILD_IN].fd, &fds[CHILD_OUT].fd,
                                  &fds[CHILD_ERR].fd, error))
        return false;
    fds[CHILD_EXITED].fd = process_open(self->pid);
    for (int i = 0; i < CHILD_DESCRIPTORS; i++)
        fds[i].events = i == CHILD_IN ? POLLOUT : POLLIN;
    for (int i = CHILD_IN; i <= CHILD_ERR; i++)
        g_unix_set_fd_nonblocking(fds[i].fd, true, NULL);
    return true;
}

/* It is left unreaped, so that its id stays ours to signal. */
bool child_has_exited(const struct child *self)
{
    siginfo_t info = {0};
    return waitid(P_PID, self->pid, &info, WEXITED | WNOHANG | WNOWAIT) < 0 || info.si_pid;
}

int child_stop(struct child *self, double grace, bool end_group)
{
    pipe_close(&self->fds[CHILD_IN]);
    for (const int *number = (const int[]){SIGTERM, SIGKILL, 0}; *number; number++) {
        if (grace > 0 && !child_has_exited(self))
            wait_regardless(&self->fds[CHILD_EXITED], 1, wait_deadline(grace));
        if (end_group || !child_has_exited(self))
            kill(-self->pid, *number);
    }
    int status = 0;
    waitpid(self->pid, &status, 0);
    for (int i = 0; i < CHILD_DESCRIPTORS; i++)
        pipe_close(&self->fds[i]);
    return process_status(status);
}

void pipe_close(struct pollfd *end)
{
    if (end->fd >= 0)
        close(end->fd);
    end->fd = -1;
}

static size_t count_or_close(struct pollfd *end, ssize_t count)
{
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR))
        pipe_close(end);
    return MAX(count, 0);
}

size_t pipe_read(struct pollfd *end, GString *out)
{
    char block[BLOCK];
    size_t count = count_or_close(end, read(end->fd, block, sizeof block));
    g_string_append_len(out, block, count);
    return count;
}

size_t pipe_write(struct pollfd *end, const char *bytes, size_t length)
{
    return length ? count_or_close(end, write(end->fd, bytes, length)) : 0;
}
