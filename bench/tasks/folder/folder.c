/* A task that is read from a folder: each of its steps is a turn.
 *
 * The sandbox stands in for the task's container. The agent's never holds the tests or the
 * solutions, and the folder is hidden from it. Tests run in a sandbox of their own, on a copy, so
 * nothing that they write is there at the next turn. */
#include "base/cli.h"
#include "base/error.h"
#include "base/file.h"
#include "base/git/repository.h"
#include "base/pattern.h"
#include "base/text.h"
#include "bench/tasks/folder/layout.h"
#include "bench/tasks/folder/scripts.h"
#include "bench/tasks/task.h"

#include <unistd.h>

/* A common place for a workspace in an image, and of no use to a task on this machine. */
#define SYSTEM_SOURCES "/usr/src"

struct folder_task {
    struct task task;
    struct task_folder folder;
};

static const struct task_folder *folder_of(const struct task *self)
{
    return &((const struct folder_task *)self)->folder;
}

static const struct task_step *step_of(const struct task *self, int turn)
{
    return &g_array_index(folder_of(self)->steps, struct task_step, turn);
}

static bool read_folder(struct task_folder *folder, const char *name, GError **error)
{
    g_autofree char *given = path_from_user(name), *path = realpath(given, NULL);
    if (!path)
        return error_set_errno(error, "--task %s", name);
    task_folder_init(folder, path);
    g_autofree char *harbor = task_folder_find(folder, "task.toml");
    g_autofree char *slopcode = task_folder_find(folder, "config.yaml");
    if (harbor || slopcode)
        return harbor ? harbor_read(folder, error) : slopcode_read(folder, error);
    return error_set(error,
                     "%s is no task: give a folder that holds a task.toml, or one of "
                     "SlopCodeBench's problems, which holds a config.yaml",
                     name);
}

/* The system's folders are read-only, and the sandbox has its own use for some others. A variable
 * that is left in a path is one that only the image defines. */
static bool check_inside_path(const struct task_folder *folder, const char *path, GError **error)
{
    static const char taken[] =
        "^/(?:(?:home|tmp)?$|(?!usr/src/)(?:usr|etc|opt|s?bin|lib(?:64)?|nix"
        "|proc|dev|tools|tests|solution|source|logs)(?:/|$))|\\$[\\w{]";
    return !pattern_occurs(taken, path) ||
           error_set(error,
                     "%s puts files at %s, which only a container allows: play it with "
                     "Harbor, or change that path",
                     folder->path, path);
}

static bool check_folder(const struct task_folder *folder, GError **error)
{
    for (guint i = 0; i < folder->placements->len; i++)
        if (!check_inside_path(
                folder, g_array_index(folder->placements, struct placement, i).destination, error))
            return false;
    if (folder->steps->len > TURNS_LIMIT)
        return error_set(error, "%s has over %d steps", folder->path, TURNS_LIMIT);
    return check_inside_path(folder, folder->workspace, error);
}

static bool check_settings(const cJSON *settings, GError **error)
{
    if (json_get_bool(settings, "no_sandbox"))
        return error_set(error, "a task folder needs the sandbox, which gives it its paths and "
                                "hides its tests: leave out --no-sandbox");
    return !(json_get(settings, "scenario") || json_get_bool(settings, "prebuilt")) ||
           error_set(error, "--scenario and --prebuilt are not for a task folder");
}

static void mention_skipped(const struct task_folder *folder)
{
    static bool mentioned; /* each arm opens the task */
    if (folder->skipped_commands > 0 && !mentioned)
        cli_fail(0,
                 "this machine stands in for the task's image, so %d of the Dockerfile's commands "
                 "are not run. --agent oracle shows whether it has what the task needs",
                 folder->skipped_commands);
    mentioned |= folder->skipped_commands > 0;
}

static bool open_folder(struct task *self, cJSON *settings, GError **error)
{
    struct task_folder *folder = &((struct folder_task *)self)->folder;
    if (!check_settings(settings, error) ||
        !read_folder(folder, json_get_text(settings, "task"), error) ||
        !check_folder(folder, error))
        return false;
    mention_skipped(folder);
    cJSON *checksum = task_folder_checksum(folder, error);
    self->program = "bash";
    self->turns =
        MIN((int)json_get_int(settings, "turns", TURNS_LIMIT) + 1, (int)folder->steps->len);
    json_set(settings, "turns", json_number(self->turns - 1));
    json_set(self->identity, "task", json_string_take(g_path_get_basename(folder->path)));
    json_set(self->identity, "task_checksum", checksum);
    json_set(self->identity, "language", cJSON_CreateNull());
    json_set(self->identity, "no_rules", cJSON_CreateNull());
    json_set(self->identity, "prebuilt", cJSON_CreateNull());
    return checksum;
}

static void clear(struct task *self)
{
    task_folder_clear(&((struct folder_task *)self)->folder);
}

/* The history of a linked worktree or a submodule is not within `top`. */
static void hide_history(const char *top, struct sandbox *box)
{
    g_autoptr(repository) found = repository_at(top);
    if (found)
        sandbox_hide(box, found->common);
}

/* A repository that holds the task has its tests and solutions too. */
static void hide_answers(const struct task_folder *folder, struct sandbox *box)
{
    for (g_autofree char *path = g_strdup(folder->path); *path; *strrchr(path, '/') = '\0')
        hide_history(path, box);
    if (folder->origin && g_file_test(folder->origin, G_FILE_TEST_IS_DIR)) {
        hide_history(folder->origin, box);
        sandbox_hide(box, folder->origin);
    }
    sandbox_hide(box, folder->path);
}

static bool shape_sandbox(const struct task *self, struct sandbox *box, GError **error)
{
    const struct task_folder *folder = folder_of(self);
    text_assign(&box->inside.workspace, folder->workspace);
    if (path_is_within(folder->workspace, SYSTEM_SOURCES))
        sandbox_hide(box, SYSTEM_SOURCES);
    hide_answers(folder, box);
    for (guint i = 0; i < folder->placements->len; i++) {
        const struct placement *placement = &g_array_index(folder->placements, struct placement, i);
        if (!path_is_within(placement->destination, folder->workspace))
            sandbox_bind(box, placement->source, placement->destination, false);
    }
    return scripts_add_variables(box, folder->variables, self->settings, error);
}

static bool add_tests(const struct task *self, int turn, struct sandbox *copy, GError **error)
{
    const struct task_step *step = step_of(self, turn);
    copy->offline = !json_get_bool(self->settings, "network");
    return scripts_add_variables(copy, step->variables, self->settings, error) &&
           scripts_add_tests(copy, step, error);
}

/* A package that the tests lack must not become the agent's score. */
static bool check_tests(const struct task *self, const struct sandbox *box, GError **error)
{
    const char *const *command = (const char *const *)folder_of(self)->check_command;
    g_autoptr(sandbox) copy = sandbox_copy(box, error);
    if (copy && add_tests(self, 0, copy, error) &&
        scripts_run(copy, command, NULL, "Loading them", error))
        return true;
    g_prefix_error(error, "the tests cannot run. They need a python3 with pytest, pytest-timeout "
                          "and what they import, on PATH and shown with --mount. ");
    return false;
}

static bool populate(const struct task *self, struct sandbox *box, GError **error)
{
    const struct task_folder *folder = folder_of(self);
    for (guint i = 0; i < folder->placements->len; i++) {
        const struct placement *placement = &g_array_index(folder->placements, struct placement, i);
        if (path_is_within(placement->destination, folder->workspace) &&
            !scripts_copy_in(box, placement->source, placement->destination, error))
            return false;
    }
    return !folder->check_command || check_tests(self, box, error);
}

static bool begin_turn(const struct task *self, int turn, struct sandbox *box, GError **error)
{
    const struct task_step *step = step_of(self, turn);
    if (!step->workdir)
        return true;
    g_autofree char *script = g_build_filename(step->workdir, SETUP_SCRIPT, NULL);
    g_autofree char *what = g_strdup_printf("the " SETUP_SCRIPT " of step %s", step->name);
    const char *const command[] = {"bash", "./" SETUP_SCRIPT, NULL};
    return scripts_copy_in(box, step->workdir, box->inside.workspace, error) &&
           (access(script, F_OK) != 0 || scripts_run(box, command, NULL, what, error));
}

static char *prompt(const struct task *self, int turn)
{
    return g_strdup(step_of(self, turn)->instruction);
}

static cJSON *judge(const struct task *self, int turn, struct sandbox *copy, GError **error)
{
    const struct task_step *step = step_of(self, turn);
    const char *level = json_get_text(self->settings, "feedback");
    cJSON *tests =
        add_tests(self, turn, copy, error) ? scripts_test(copy, step, level, error) : NULL;
    if (tests)
        json_set(tests, "step", json_string(step->name));
    return tests;
}

static bool apply_reference(const struct task *self, int turn, struct sandbox *box, GError **error)
{
    const struct task_step *step = step_of(self, turn);
    if (!step->solution)
        return error_set(error, "step %s has no solution to apply", step->name);
    g_autofree char *what = g_strdup_printf("the solution of step %s", step->name);
    char **variables = g_strdupv(box->variables);
    bool applied =
        scripts_add_variables(box, folder_of(self)->solve_variables, self->settings, error) &&
        scripts_run(box, (const char *const *)step->solve_command, step->solution, what, error);
    g_strfreev(box->variables);
    box->variables = variables;
    return applied;
}

const struct task_kind task_kind_folder = {
    .size = sizeof(struct folder_task),
    .open = open_folder,
    .clear = clear,
    .shape_sandbox = shape_sandbox,
    .populate = populate,
    .begin_turn = begin_turn,
    .prompt = prompt,
    .judge = judge,
    .apply_reference = apply_reference,
};
