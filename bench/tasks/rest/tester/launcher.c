#include "bench/tasks/rest/tester/launcher.h"

#include "base/child.h"
#include "base/file.h"
#include "base/wait.h"
#include "bench/sandbox/loopback.h"

#include <unistd.h>

enum { START_SECONDS = 60, BUILD_SECONDS = 600, RETRY_MS = 5, OUTPUT_LIMIT = 16 << 20 };

/* A run.sh that exits with success may have left its server in the background. */
static const char start_server[] = "./run.sh && exec sleep 1d";

/* Returns NULL once the server answers, or else why it does not. */
static char *await_server(const struct launcher *self, int exit_fd, int port)
{
    gint64 deadline = wait_deadline(self->start_seconds);
    while (!loopback_answers(port)) {
        if (poll(&(struct pollfd){exit_fd, POLLIN, 0}, 1, RETRY_MS) > 0)
            return g_strdup("./run.sh failed before it listened on $PORT");
        if (g_get_monotonic_time() > deadline || self->is_interrupted(self))
            return g_strdup_printf("./run.sh did not listen on $PORT within %d seconds",
                                   self->start_seconds);
    }
    return NULL;
}

static bool start(struct launcher *self, char **trouble, GError **error)
{
    int port = 0, reservation = loopback_listen(&port, error);
    if (reservation < 0)
        return false;
    close(reservation);
    g_snprintf(self->url, sizeof self->url, "http://127.0.0.1:%d", port);
    int exit_fd = self->start(self, start_server, strrchr(self->url, ':') + 1, error);
    self->is_running = exit_fd >= 0;
    *trouble = self->is_running ? await_server(self, exit_fd, port) : NULL;
    return self->is_running;
}

static char *stop(struct launcher *self)
{
    char *output = self->is_running ? self->stop(self) : NULL;
    self->is_running = false;
    return output;
}

static char *restart(struct server *server)
{
    struct launcher *self = (struct launcher *)server;
    g_autoptr(GError) error = NULL;
    g_autofree char *trouble = NULL;
    g_free(stop(self));
    if (!start(self, &trouble, &error))
        return g_strdup(error->message);
    g_autofree char *output = trouble ? stop(self) : NULL;
    return trouble ? g_strconcat(trouble, ". It printed: ", output, NULL) : NULL;
}

struct verdict *launcher_test(struct launcher *self, const struct scenario *source, int turn,
                              GError **error)
{
    self->server.url = self->url;
    self->server.restart = restart;
    self->start_seconds = source->options.language == LANGUAGE_RUST ? BUILD_SECONDS : START_SECONDS;
    g_autofree char *trouble = NULL;
    if (!start(self, &trouble, error))
        return NULL;
    struct verdict *outcome = trouble ? NULL : tester_run(source, turn, &self->server);
    g_autofree char *output = stop(self);
    return trouble ? verdict_not_started(trouble, output) : outcome;
}

struct folder_launcher {
    struct launcher launcher;
    const char *folder, *data, *log;
    struct child child;
};

/* The output goes to a file, because nobody would read a pipe while the tests run. */
static int start_in_folder(struct launcher *launcher, const char *command, const char *port,
                           GError **error)
{
    struct folder_launcher *self = (struct folder_launcher *)launcher;
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "PORT", port, true);
    environment = g_environ_setenv(environment, "DATA_DIR", self->data, true);
    g_autofree char *script = g_strconcat("exec >\"$1\" 2>&1; ", command, NULL);
    const char *argv[] = {"/bin/sh", "-c", script, "/bin/sh", self->log, NULL};
    return child_start(&self->child, argv, (const char *const *)environment, self->folder, error)
               ? self->child.fds[CHILD_EXITED].fd
               : -1;
}

static char *stop_in_folder(struct launcher *launcher)
{
    struct folder_launcher *self = (struct folder_launcher *)launcher;
    kill(-self->child.pid, SIGKILL);
    child_stop(&self->child, 1, true);
    GString *output = file_read(self->log, OUTPUT_LIMIT, NULL);
    return output ? g_string_free(output, false) : NULL;
}

static bool is_interrupted(const struct launcher *launcher G_GNUC_UNUSED)
{
    return wait_interrupted();
}

struct verdict *launcher_test_folder(const char *folder, const struct scenario *source, int turn,
                                     struct server limits, GError **error)
{
    g_autofree char *scratch = g_dir_make_tmp("stamina-test-XXXXXX", error);
    if (!scratch)
        return NULL;
    g_autofree char *data = g_build_filename(scratch, "data", NULL);
    g_autofree char *log = g_build_filename(scratch, "log", NULL);
    g_mkdir_with_parents(data, 0700);
    struct folder_launcher self = {
        {limits, start_in_folder, stop_in_folder, is_interrupted}, folder, data, log};
    struct verdict *outcome = launcher_test(&self.launcher, source, turn, error);
    file_remove_tree(scratch);
    return outcome;
}
