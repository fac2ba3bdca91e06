#include "tools/shell/shell.h"

#include "base/error.h"
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "base/wait.h"
#include "tools/shell/denial.h"
#include "tools/shell/exec/supervisor_client.h"
#include "tools/shell/exec/writable.h"
#include "tools/shell/policy/effects.h"

#include <signal.h>

enum { JOBS_REMEMBERED = 32, PIDS_SHOWN = 6, COMMAND_SHOWN = 100 };

/* Seconds that we give: a background command to fail, a leftover to finish (as the `tee` of
 * `> >(tee log)` does), and a stopped tree to die, after an interrupt and otherwise. */
static const double start_time = 0.3, drain_time = 0.05, interrupt_time = 0.02, stop_time = 3;

struct shell {
    char *root, *output_folder, *program;
    struct shell_sandbox *sandbox;
    bool has_saved;        /* the protected places, before some command */
    bool may_have_written; /* a command has been alive since they were last checked */
    int delegations;       /* other processes that may be running commands for us */
    struct runs runs;
    int last_job;
    GStrv variables;
    struct shell_observer observer;
};

struct shell *shell_new(const struct shell_settings *settings)
{
    struct shell *self = g_new0(struct shell, 1);
    self->root = g_strdup(settings->root);
    self->output_folder = g_strdup(settings->output_folder);
    self->program = g_strdup(settings->program);
    self->sandbox = shell_sandbox_new(settings);
    runs_init(&self->runs);
    return self;
}

void shell_free(struct shell *self)
{
    if (!self)
        return;
    runs_clear(&self->runs);
    shell_sandbox_free(self->sandbox);
    g_free(self->root);
    g_strfreev(self->variables);
    g_free(self->output_folder);
    g_free(self->program);
    g_free(self);
}

void shell_result_free(struct shell_result *result)
{
    if (!result)
        return;
    g_free(result->output);
    g_free(result->denial);
    g_free(result);
}

char *shell_containment(struct shell *self)
{
    enum containment level = shell_sandbox_level(self->sandbox);
    return g_strdup(level == containment_probe() ? containment_describe(level)
                                                 : "off: shell.containment is false");
}

bool shell_may_write(struct shell *self, const char *path, GError **error)
{
    g_autofree char *destination = path_destination(path);
    return shell_sandbox_may_write(self->sandbox, path) ||
           error_set_code(error, ERROR_DENIED,
                          "%s is outside the folders that may be written: the project, temporary "
                          "folders and build caches. Work inside the project, or ask the user to "
                          "add the folder to the setting shell.writable",
                          destination);
}

struct protection *shell_protection(struct shell *self)
{
    return shell_sandbox_protection(self->sandbox);
}

static bool connect_once(struct shell *self, GError **error)
{
    runs_refresh(&self->runs);
    if (self->runs.channel >= 0)
        return true;
    struct confinement confinement = shell_sandbox_prepare(self->sandbox);
    g_auto(GStrv) mounted = runs_connect(&self->runs, self->program ? self->program : PROCESS_SELF,
                                         &confinement, error);
    if (mounted && shell_protection(self))
        protection_set_mounted(shell_protection(self), (const char *const *)mounted);
    return mounted;
}

/* While no process of ours could write, a change to a protected place is the user's. */
static void check_protected(struct shell *self, bool by_job)
{
    if (!self->may_have_written)
        return;
    runs_refresh(&self->runs);
    self->may_have_written = self->delegations > 0;
    for (guint i = 0; i < self->runs.all->len; i++)
        self->may_have_written |= !((struct run *)self->runs.all->pdata[i])->gone;
    protection_check(shell_protection(self), by_job);
}

/* Each of those processes guards the places too. But one may save what another's command has just
 * changed, and later put that back, so the last word must be ours. */
void shell_delegation_begins(struct shell *self)
{
    if (!shell_protection(self) || self->delegations++)
        return;
    check_protected(self, true);
    protection_save(shell_protection(self), "", self->root);
    self->has_saved = self->may_have_written = true;
}

void shell_delegation_ends(struct shell *self)
{
    self->delegations -= self->delegations > 0;
}

GPtrArray *shell_take_reverted(struct shell *self)
{
    check_protected(self, true);
    return self->has_saved ? protection_take_changes(shell_protection(self)) : NULL;
}

/* Drops what has ended, but for the latest jobs, whose output may yet be asked for. */
static void forget_old_runs(struct shell *self)
{
    for (guint i = self->runs.all->len; i-- > 0;) {
        const struct run *run = self->runs.all->pdata[i];
        if (run->gone && (!run->job || run->job <= self->last_job - JOBS_REMEMBERED))
            g_ptr_array_remove_index(self->runs.all, i);
    }
}

static char *nearest_folder(const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    return g_file_test(path, G_FILE_TEST_IS_DIR) || g_str_equal(parent, path)
               ? g_strdup(path)
               : nearest_folder(parent);
}

bool shell_command_fits(const char *command, GError **error)
{
    return strlen(command) <= SHELL_COMMAND_LIMIT ||
           error_set(error,
                     "the command is longer than the limit of %d bytes; put long text in a file",
                     SHELL_COMMAND_LIMIT);
}

static struct run *start(struct shell *self, const struct shell_request *request,
                         enum run_mode mode, GError **error)
{
    const char *wanted = request->directory ? request->directory : self->root;
    g_autofree char *folder = nearest_folder(wanted);
    struct run *run = runs_start(&self->runs, request, mode, folder,
                                 request->discard_output ? NULL : self->output_folder, error);
    if (run && !g_str_equal(folder, wanted)) {
        g_autofree char *notice =
            g_strdup_printf("[%s no longer exists, so this ran in %s]\n", wanted, folder);
        capture_append(&run->capture, notice, strlen(notice));
    }
    return run;
}

static struct shell_result *conclude(struct shell *self, struct run *run, bool timed_out,
                                     GError **error)
{
    struct shell_result *result = NULL;
    run->on_output = NULL;
    if (run->failure) {
        error_set(error, "%s", run->failure);
    } else {
        result = g_new(struct shell_result, 1);
        *result = (struct shell_result){run->status, timed_out, wait_interrupted(),
                                        run->gone ? 0 : run->job,
                                        capture_read(&run->capture, run->gone || run->output < 0)};
        result->denial =
            denial_explain(self->sandbox, run->command, run->directory, result->output);
    }
    forget_old_runs(self);
    return result;
}

static void end_tree(struct run *run)
{
    run_stop(run);
    if (!run_wait(run, UNTIL_GONE, wait_deadline(stop_time)))
        run_wait_regardless(run, wait_deadline(interrupt_time));
}

static struct shell_result *run_command(struct shell *self, const struct shell_request *request,
                                        enum run_mode mode, GError **error)
{
    gint64 deadline = wait_deadline(request->background ? start_time : request->timeout);
    struct run *run = start(self, request, mode, error);
    if (!run)
        return NULL;
    bool exited = run_wait(run, UNTIL_EXITED, deadline);
    bool timed_out = !exited && !request->background && !wait_interrupted();
    if (exited)
        run_wait(run, UNTIL_GONE, wait_deadline(drain_time));
    bool unwanted = timed_out || request->stop_leftovers || (!exited && wait_interrupted());
    if (!run->gone && unwanted)
        end_tree(run);
    else if (!run->gone)
        run->job = ++self->last_job;
    if (unwanted && run->status < 0)
        run->status = 128 + SIGKILL; /* which is on its way */
    return conclude(self, run, timed_out, error);
}

void shell_observe(struct shell *self, const struct shell_observer *observer)
{
    self->observer = *observer;
}

void shell_set_filter(struct shell *self, const struct shell_filter *filter)
{
    self->runs.filter = *filter;
}

static struct shell_result *run_protected(struct shell *self, const struct shell_request *request,
                                          GError **error)
{
    struct protection *protection = shell_protection(self);
    const char *directory = request->directory ? request->directory : self->root;
    if (!protection)
        return run_command(self, request, RUN_USUAL, error);
    check_protected(self, true);
    protection_save(protection, request->command, directory);
    self->has_saved = true;
    struct shell_result *result =
        run_command(self, request, request->by_user ? RUN_UNPROTECTED : RUN_USUAL, error);
    if (request->by_user)
        protection_save(protection, "", directory);
    self->may_have_written = true;
    check_protected(self, false);
    return result;
}

void shell_set_variable(struct shell *self, const char *name, const char *value)
{
    self->variables = g_environ_setenv(self->variables, name, value, true);
}

const char *const *shell_variables(const struct shell *self)
{
    return (const char *const *)self->variables;
}

/* `variable` is one more, or NULL. */
static GStrv environment_for(const struct shell *self, const struct shell_request *request,
                             const char *variable)
{
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    if (self->variables)
        g_strv_builder_addv(all, (const char **)self->variables);
    if (request->environment)
        g_strv_builder_addv(all, (const char **)request->environment);
    g_strv_builder_add_many(all, variable, NULL);
    return g_strv_builder_end(all);
}

struct shell_result *shell_run(struct shell *self, const struct shell_request *request,
                               GError **error)
{
    if (!shell_command_fits(request->command, error) || !connect_once(self, error))
        return NULL;
    bool only_reads = !request->by_user && command_only_reads_in(request->command, self->root);
    struct shell_request extended = *request;
    g_auto(GStrv) for_reading = environment_for(self, request, NULL);
    extended.environment = (const char *const *)for_reading;
    if (only_reads)
        return run_command(self, &extended, RUN_READ_ONLY, error);

    const struct shell_observer *observer = &self->observer;
    if (observer->before && !observer->before(observer->data)) {
        error_set_code(error, ERROR_INTERRUPTED, "the user interrupted before the command began");
        return NULL;
    }
    g_auto(GStrv) environment =
        environment_for(self, request, shell_sandbox_prepare_signing(self->sandbox));
    extended.environment = (const char *const *)environment;
    struct shell_result *result = run_protected(self, &extended, error);
    if (observer->after)
        observer->after(observer->data);
    return result;
}

GArray *shell_job_pids(struct shell *self)
{
    GArray *all = g_array_new(false, false, sizeof(GPid));
    runs_refresh(&self->runs);
    for (guint i = 0; i < self->runs.all->len; i++) {
        const struct run *run = self->runs.all->pdata[i];
        if (!run->job || run->gone)
            continue;
        g_autoptr(GArray) pids = process_tree_members(&run->tree, run->owner->supervisor);
        g_array_append_vals(all, pids->data, pids->len);
    }
    return all;
}

static void describe_job(const struct run *run, GString *out)
{
    g_autoptr(GArray) pids = process_tree_members(&run->tree, run->owner->supervisor);
    g_autofree char *command = text_one_line(run->command, COMMAND_SHOWN);
    g_string_append_printf(out, "job %d (pid", run->job);
    for (guint i = 0; i < MIN(pids->len, PIDS_SHOWN); i++)
        g_string_append_printf(out, " %d", g_array_index(pids, GPid, i));
    g_string_append_printf(out, "%s): %s\n", pids->len > PIDS_SHOWN ? " ..." : "", command);
}

char *shell_jobs(struct shell *self)
{
    GString *list = g_string_new(NULL);
    runs_refresh(&self->runs);
    for (guint i = 0; i < self->runs.all->len; i++) {
        const struct run *run = self->runs.all->pdata[i];
        if (run->job && !run->gone)
            describe_job(run, list);
    }
    return g_string_free(list, list->len == 0);
}

static struct run *find_job(struct shell *self, int number, GError **error)
{
    g_autofree char *jobs = shell_jobs(self);
    for (guint i = 0; number > 0 && i < self->runs.all->len; i++)
        if (((struct run *)self->runs.all->pdata[i])->job == number)
            return self->runs.all->pdata[i];
    error_set_code(error, ERROR_NOT_FOUND, "there is no job %d. %s%s", number,
                   jobs ? "These are running:\n" : "None is running: jobs end when Stamina exits.",
                   jobs ? jobs : "");
    return NULL;
}

struct shell_result *shell_job_wait(struct shell *self, int number, double seconds, GError **error)
{
    struct run *run = find_job(self, number, error);
    if (run && seconds > 0)
        run_wait(run, UNTIL_GONE, wait_deadline(seconds));
    if (run && run->lingers)
        run->status = -1;
    return run ? conclude(self, run, false, error) : NULL;
}

struct shell_result *shell_job_stop(struct shell *self, int number, GError **error)
{
    struct run *run = find_job(self, number, error);
    if (run && !run->gone)
        end_tree(run);
    return run ? conclude(self, run, false, error) : NULL;
}

void shell_stop_jobs(struct shell *self)
{
    for (guint i = 0; i < self->runs.all->len; i++)
        if (!((struct run *)self->runs.all->pdata[i])->gone)
            run_stop(self->runs.all->pdata[i]);
    gint64 deadline = wait_deadline(stop_time);
    for (guint i = 0; i < self->runs.all->len; i++)
        run_wait_regardless(self->runs.all->pdata[i], deadline);
}
