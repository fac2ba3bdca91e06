/* Setting a run up, whether it is new, resumed or forked.
 *
 * The results file is its only state. Each line is applied in the same way whether it was just
 * written or read back, so a stopped run resumes by reading its file. */
#include "bench/runner/run.h"

#include "base/process.h"
#include "base/text.h"
#include "bench/runner/driver.h"
#include "bench/runner/gateway.h"
#include "bench/runner/run_folder.h"
#include "bench/runner/trajectory.h"
#include "bench/sandbox/tree.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static cJSON *header(const struct driver *driver)
{
    const struct task *task = driver->task;
    return json_object("type", json_string("run"), "version", json_number(RECORD_FORMAT), "arm",
                       json_string(driver->arm->name), "seed",
                       json_number(driver->assignment->seed), "started", record_time(), "settings",
                       arm_identity(driver->arm), "prices", json_copy(driver->arm->prices), "study",
                       study_describe(driver->assignment->study), "graph",
                       task->kind->graph ? task->kind->graph(task) : NULL, NULL);
}

static void apply_line(struct driver *driver, const cJSON *line)
{
    progress_advance(&driver->progress, line);
    driver->assignment->standing->turn = driver->progress.turn;
    driver->assignment->standing->passed = driver->progress.passed;
    if (record_is_work(line))
        text_assign(&driver->feedback, json_get_string(line, "feedback"));
}

/* The header is written with the first result, so a run that could not start can be tried again
 * with other settings. */
bool driver_append(struct driver *driver, const cJSON *line, GError **error)
{
    g_autoptr(cJSON) lines = g_steal_pointer(&driver->unwritten);
    driver->unwritten = json_array(NULL);
    if (lseek(driver->record, 0, SEEK_END) == 0)
        json_insert(lines, 0, header(driver));
    apply_line(driver, json_append(lines, json_copy(line)));
    return record_append(driver->record, lines, error);
}

/* The lines of the shared turns come first in a forked run's results. They are appended with its
 * first result, for the same reason as the header. */
static bool fork_from_trunk(struct driver *driver, GError **error)
{
    const struct study *study = driver->assignment->study;
    g_autofree char *trunk = study_path(study, study->trunk, driver->assignment->seed, NULL);
    g_autofree char *path = g_build_filename(trunk, RECORD_NAME, NULL);
    g_autoptr(cJSON) record = record_read(path, error);
    if (!record || !folders_copy(trunk, driver->folder, agent_folders, error) ||
        !folders_copy(trunk, driver->folder, (const char *[]){EXCHANGES_NAME, NULL}, error))
        return false;
    json_foreach (line, record) {
        if (record_is_work(line)) {
            json_set(line, "shared", json_bool(true));
            apply_line(driver, json_append(driver->unwritten, json_copy(line)));
        }
    }
    return true;
}

/* Puts the agent's folders as they were before the work that was cut short, if any was. */
static bool resume(struct driver *driver, const cJSON *record, GError **error)
{
    g_autofree char *backup = g_build_filename(driver->folder, BACKUP, NULL);
    g_autoptr(cJSON) amendment = arm_amendment(driver->arm, json_first(record));
    json_foreach (line, record)
        apply_line(driver, line);
    return (!amendment || driver_append(driver, amendment, error)) &&
           (backup_label(backup) != driver->progress.backup_label ||
            folders_copy(backup, driver->folder, agent_folders, error));
}

static void remove_backups(const struct driver *driver)
{
    g_autofree char *backup = g_build_filename(driver->folder, BACKUP, NULL);
    g_autofree char *reference = g_build_filename(driver->folder, KEPT_REFERENCE, NULL);
    tree_remove(backup);
    tree_remove(reference);
}

static bool install(struct driver *driver, GError **error)
{
    const struct task *task = driver->task;
    const char *results = driver->assignment->study->folder;
    g_autofree char *place = json_get_bool(driver->arm->settings, "no_sandbox")
                                 ? g_strdup(driver->folder)
                                 : run_folder_conceal(driver->folder, results, error);
    if (!place || !(driver->installed = installed_agent_new(driver->arm, place, results, error)))
        return false;
    struct sandbox *box = driver->installed->box;
    box->stop = &driver->assignment->counters->stop;
    if (task->kind->shape_sandbox && !task->kind->shape_sandbox(task, box, error))
        return false;
    int port = driver->arm->player == PLAYER_AGENT ? gateway_open(driver->link, error) : 0;
    return port >= 0 &&
           installed_agent_configure(driver->installed, port, driver->agent_key, error) &&
           (!json_get_bool(driver->arm->settings, "visible_tests") ||
            driver_offer_tests(driver, error));
}

static bool prepare(struct driver *driver, const cJSON *record, GError **error)
{
    const struct arm *trunk = driver->assignment->study->trunk;
    run_folder_restore(driver->folder);
    if (json_first(record))
        return resume(driver, record, error) && install(driver, error);
    g_autofree char *exchanges = g_build_filename(driver->folder, EXCHANGES_NAME, NULL);
    unlink(exchanges);
    sandbox_erase(driver->folder);
    remove_backups(driver);
    if (trunk && trunk != driver->arm)
        return fork_from_trunk(driver, error) && install(driver, error);
    return install(driver, error) &&
           driver->task->kind->populate(driver->task, driver->installed->box, error);
}

static int report_error(const struct assignment *assignment, int outcome, const GError *error)
{
    return error ? cli_fail(outcome, "%s, seed %d: %s", assignment->arm->name, assignment->seed,
                            error->message)
                 : outcome;
}

/* No score rests on it, so a failure is only reported. */
static void write_trajectory(const struct driver *driver)
{
    g_autoptr(GError) error = NULL;
    if (!trajectory_write(driver->folder, driver->arm, driver->assignment->seed, &error))
        report_error(driver->assignment, RUN_SCORED, error);
}

static enum run_outcome play_folder(struct driver *driver, GError **error)
{
    g_autofree char *path = g_build_filename(driver->folder, RECORD_NAME, NULL);
    g_mkdir_with_parents(driver->folder, 0755);
    driver->record = record_open(path, error);
    g_autoptr(cJSON) record = driver->record >= 0 ? record_read(path, error) : NULL;
    if (!record)
        return RUN_BAD_SETUP;
    enum run_outcome outcome =
        prepare(driver, record, error) ? driver_play(driver, error) : RUN_BAD_SETUP;
    g_clear_pointer(&driver->installed, installed_agent_free);
    run_folder_restore(driver->folder);
    if (outcome == RUN_SCORED)
        remove_backups(driver);
    write_trajectory(driver);
    return outcome;
}

static enum run_outcome drive(struct driver *driver)
{
    const struct assignment *assignment = driver->assignment;
    g_autoptr(GError) error = NULL;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    driver->folder = study_path(assignment->study, driver->arm, assignment->seed, NULL);
    driver->unwritten = json_array(NULL);
    enum run_outcome outcome = play_folder(driver, &error);
    g_free(driver->folder);
    g_free(driver->feedback);
    cJSON_Delete(driver->unwritten);
    g_clear_pointer(&driver->sources, g_tree_unref);
    if (outcome == RUN_BAD_SETUP && assignment->counters->stop)
        return RUN_INTERRUPTED; /* an interrupt also makes a task's scripts fail */
    return report_error(assignment, outcome, error);
}

enum run_outcome run_play(const struct assignment *assignment)
{
    g_autoptr(GError) error = NULL;
    const struct arm *arm = assignment->arm;
    struct task *task = arm->task;
    if (task->kind->draw)
        task->kind->draw(task, assignment->seed);
    g_autofree char *agent_key = g_uuid_string_random();
    int link[2], status = 0;
    pid_t driver = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, link) == 0 ? fork() : -1;
    if (driver < 0)
        return cli_fail(RUN_BAD_SETUP, "cannot start a run: %s", g_strerror(errno));
    close(link[driver == 0 ? 0 : 1]);
    if (driver == 0)
        return drive(
            &(struct driver){assignment, arm, task, link[1], agent_key, .test_listener = -1});
    gateway_serve(link[0], assignment, agent_key, &error);
    close(link[0]);
    waitpid(driver, &status, 0);
    return report_error(assignment, process_status(status), error);
}
