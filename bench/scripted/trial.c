#include "bench/scripted/trial.h"

#include "base/cli.h"
#include "base/error.h"
#include "base/file.h"
#include "base/wait.h"
#include "bench/sandbox/loopback.h"
#include "bench/sandbox/tree.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FILE_LIMIT = 1 << 20 };

static const char commit_all[] = "git init -q && git add -A && git -c gc.auto=0 -c user.name=bench "
                                 "-c user.email=bench@localhost commit -q -m Start";

GPtrArray *trial_arms_new(cJSON *settings, const char *agents)
{
    json_set(settings, "model", json_string("sim"));
    if (agents)
        json_set(settings, "agent", json_string(agents));
    g_autoptr(GError) error = NULL;
    GPtrArray *arms = arms_new(settings, NULL, &error);
    if (!arms)
        cli_fail(EXIT_USAGE, "%s", error->message);
    return arms;
}

bool trial_write(const struct trial *trial, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(trial->agent->box->outside.workspace, name, NULL);
    return file_write(path, text, -1, 0644, error);
}

bool trial_file_holds(const struct trial *trial, const char *name, const char *text)
{
    g_autofree char *content = sandbox_read(trial->agent->box, name, FILE_LIMIT);
    return content && strstr(content, text);
}

int trial_finish(const struct trial *trial, struct sandboxed *child, char **output)
{
    wait_readable(child->exit_fd, wait_deadline(arm_count(trial->agent->arm, "timeout")));
    sandboxed_end(child);
    sandboxed_end_strays();
    g_free(*output);
    *output = child->output;
    return child->status;
}

bool trial_begin(struct trial *trial, script_function *script, void *data, GError **error)
{
    g_auto(GStrv) environment = sandbox_environment(trial->agent->box);
    g_autofree char *output = NULL;
    struct sandboxed git;
    if (!sandboxed_start(&git, trial->agent->box, (const char *[]){"sh", "-c", commit_all, NULL},
                         environment, NULL, error))
        return false;
    if (trial_finish(trial, &git, &output) != 0)
        return error_set(error, "cannot make a git repository: %s", output);
    trial->server = scripted_server_start(trial->listener, script, data, error);
    return trial->server;
}

void trial_stop_model(struct trial *trial)
{
    g_clear_pointer(&trial->server, scripted_server_stop);
}

void trial_call(const struct trial *trial, struct exchange *exchange, const struct step *step)
{
    exchange_call(exchange, step, trial->agent->box->inside.workspace);
}

static int play_in(const char *folder, const struct arm *arm, trial_function *play, void *data)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(installed_agent) agent = installed_agent_new(arm, folder, folder, &error);
    int port = 0;
    struct trial trial = {agent, agent ? loopback_listen(&port, &error) : -1};
    bool played = trial.listener >= 0 && installed_agent_configure(agent, port, "none", &error) &&
                  play(&trial, data, &error);
    trial_stop_model(&trial);
    return played ? 0 : cli_fail(1, "%s: %s", arm->name, error->message);
}

bool trial_run(const struct arm *arm, trial_function *play, void *data, size_t size)
{
    void *shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    g_autofree char *folder = g_dir_make_tmp("stamina-trial-XXXXXX", NULL);
    fflush(NULL);
    pid_t pid = shared != MAP_FAILED && folder ? fork() : -1;
    if (pid < 0)
        return cli_fail(false, "cannot start a trial: %s", g_strerror(errno));
    if (pid == 0)
        exit(play_in(folder, arm, play, memcpy(shared, data, size)));
    int status = 0;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    memcpy(data, shared, size);
    munmap(shared, size);
    tree_remove(folder);
    return status == 0;
}
