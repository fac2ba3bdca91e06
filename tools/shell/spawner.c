#include "tools/shell/spawner.h"

#include "base/error.h"
#include "tools/shell/lineage.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

struct errand {
    const struct message *order;
    GPid pid;
    GError **error;
};

static struct {
    enum containment level;
    const char *const *writable;
    GAsyncQueue *asked, *done;
} spawner;

/* Nobody is there to answer a prompt, quit a pager or close an editor. */
static const char *const unattended[] = {
    "TERM=dumb",
    "PAGER=cat",
    "GIT_PAGER=cat",
    "MANPAGER=cat",
    "EDITOR=true",
    "VISUAL=true",
    "GIT_EDITOR=true",
    "GIT_TERMINAL_PROMPT=0",
    "SSH_ASKPASS_REQUIRE=never",
    "DEBIAN_FRONTEND=noninteractive",
    "PYTHONUNBUFFERED=1",
    NULL,
};

static GStrv assign_take(GStrv environment, const char *const *assignments)
{
    for (; *assignments; assignments++) {
        g_auto(GStrv) pair = g_strsplit(*assignments, "=", 2);
        if (pair[0] && pair[1])
            environment = g_environ_setenv(environment, pair[0], pair[1], true);
    }
    return environment;
}

static void become_command(void *id)
{
    setsid();
    lineage_mark(GPOINTER_TO_INT(id));
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL); /* whoever started the agent may have ignored some */
}

static void spawn(struct errand *errand)
{
    const struct message *order = errand->order;
    g_auto(GStrv) environment = assign_take(g_get_environ(), unattended);
    environment = assign_take(environment, (const char *const *)order->words + 2);
    char *argv[] = {"bash", "-c", "--", order->words[1], NULL};
    g_spawn_async_with_fds(order->words[0], argv, environment,
                           G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, become_command,
                           GINT_TO_POINTER(order->id), &errand->pid, -1, order->fd, order->fd,
                           errand->error);
}

static void *serve(G_GNUC_UNUSED void *data)
{
    int failure = containment_enter(spawner.level, spawner.writable, getppid()) ? 0 : errno;
    for (struct errand *errand; (errand = g_async_queue_pop(spawner.asked));) {
        if (failure)
            error_set(errand->error,
                      "the kernel refused to contain commands (%s); the user can run them "
                      "uncontained with --set shell.containment=false",
                      g_strerror(failure));
        else
            spawn(errand);
        g_async_queue_push(spawner.done, errand);
    }
    return NULL;
}

void spawner_start(enum containment level, const char *const *writable)
{
    spawner.level = level;
    spawner.writable = writable;
    spawner.asked = g_async_queue_new();
    spawner.done = g_async_queue_new();
    g_thread_unref(g_thread_new("spawner", serve, NULL));
}

GPid spawner_run(const struct message *order, GError **error)
{
    struct errand errand = {order, 0, error};
    g_async_queue_push(spawner.asked, &errand);
    g_async_queue_pop(spawner.done);
    return errand.pid;
}
