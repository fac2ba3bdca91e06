/* Starting the agent's server in a sandbox, and testing it. */
#include "base/error.h"
#include "bench/sandbox/sandboxed.h"
#include "bench/tasks/rest/rest.h"
#include "bench/tasks/rest/tester/launcher.h"

#define DATA_FOLDER "data" /* in the copy's /tmp */

struct sandbox_launcher {
    struct launcher launcher;
    const struct sandbox *box;
    struct sandboxed server;
};

static int start(struct launcher *launcher, const char *command, const char *port, GError **error)
{
    struct sandbox_launcher *self = (struct sandbox_launcher *)launcher;
    g_autofree char *data = g_build_filename(self->box->inside.temporary, DATA_FOLDER, NULL);
    g_auto(GStrv) environment =
        g_environ_setenv(sandbox_environment(self->box), "PORT", port, true);
    environment = g_environ_setenv(environment, "DATA_DIR", data, true);
    const char *argv[] = {"/bin/sh", "-c", command, NULL};
    return sandboxed_start(&self->server, self->box, argv, environment, NULL, error)
               ? self->server.exit_fd
               : -1;
}

static char *stop(struct launcher *launcher)
{
    struct sandbox_launcher *self = (struct sandbox_launcher *)launcher;
    sandboxed_end(&self->server);
    return self->server.output;
}

static bool is_interrupted(const struct launcher *launcher)
{
    return sandbox_is_stopping(((const struct sandbox_launcher *)launcher)->box);
}

struct verdict *rest_test(const struct task *self, int turn, struct sandbox *copy, GError **error)
{
    g_autofree char *data = g_build_filename(copy->outside.temporary, DATA_FOLDER, NULL);
    if (g_mkdir_with_parents(data, 0700) != 0) {
        error_set_errno(error, "cannot make %s", data);
        return NULL;
    }
    struct sandbox_launcher inside = {{.start = start, stop, is_interrupted}, copy};
    return launcher_test(&inside.launcher, self->scenario, turn, error);
}
