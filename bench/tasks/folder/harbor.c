/* Harbor's task format: task.toml, environment/, and steps/NAME/ for each step. A task with no
 * steps is one step, with its files at the top. */
#include "base/error.h"
#include "base/pattern.h"
#include "base/text.h"
#include "bench/tasks/folder/layout.h"
#include "bench/tasks/folder/task_folder.h"

enum { TEST_SECONDS = 600 };

static char *find_in(const struct task_folder *self, const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return task_folder_find(self, path);
}

/* The script need not be executable. Its first line chooses the interpreter, or else bash. */
static char **script_command(char *path)
{
    char *start =
        "read -r line <\"$0\"; [[ $line = '#!'* ]] || line='#!bash'; exec ${line:2} \"$0\"";
    return g_strdupv((char *[]){"bash", "-c", start, path, NULL});
}

/* An item of a list has no name, which scripts_add_variables refuses. */
static void add_variables(cJSON *variables, const cJSON *more)
{
    json_foreach (variable, more)
        json_set(variables, variable->string ?: "", json_copy(variable));
}

static bool read_tests(const struct task_folder *self, struct task_step *step, const cJSON *config,
                       const char *folder, GError **error)
{
    g_autofree char *own = find_in(self, folder, "tests/" TEST_SCRIPT);
    g_autofree char *shared = task_folder_find(self, "tests/" TEST_SCRIPT);
    if (!own && !shared)
        return error_set(error, "%s has no %s/tests/" TEST_SCRIPT, self->path, folder);
    step->tests[0] = task_folder_find(self, "tests");
    step->tests[1] = config ? find_in(self, folder, "tests") : NULL;
    if (json_get(self->config, "metadata.mined") &&
        !(step->required = find_in(self, folder, "tests/" REQUIRED_TESTS)))
        return error_set(error, "%s has no %s/tests/" REQUIRED_TESTS, self->path, folder);
    step->test_command = script_command(INSIDE_TESTS "/" TEST_SCRIPT);
    step->test_seconds =
        json_get_number(config, "verifier.timeout_sec",
                        json_get_number(self->config, "verifier.timeout_sec", TEST_SECONDS));
    step->variables = json_object(NULL);
    add_variables(step->variables, json_get(self->config, "verifier.env"));
    add_variables(step->variables, json_get(config, "verifier.env"));
    const cJSON *least = json_get(config, "min_reward");
    step->min_reward =
        cJSON_IsNumber(least) ? json_object("reward", json_copy(least), NULL) : json_copy(least);
    return true;
}

/* `config` is the step's own, or NULL in a task with no steps. */
static bool read_step(struct task_folder *self, const cJSON *config, GError **error)
{
    const char *name = config ? json_get_text(config, "name") : "task";
    if (!pattern_occurs("\\A(?!\\.\\.?\\z)[^/\\p{Cc}]+\\z", name))
        return error_set(error, "%s/task.toml: step %u needs the name of its folder in steps/",
                         self->path, self->steps->len + 1);
    g_autofree char *folder = config ? g_build_filename("steps", name, NULL) : g_strdup(".");
    g_autofree char *instruction = g_build_filename(folder, "instruction.md", NULL);
    struct task_step *step = task_folder_add_step(self);
    step->name = g_strdup(name);
    step->workdir = config ? find_in(self, folder, "workdir") : NULL;
    step->solution = find_in(self, folder, "solution") ?: task_folder_find(self, "solution");
    step->solve_command = script_command(INSIDE_SOLUTION "/" SOLVE_SCRIPT);
    step->instruction = task_folder_read_instruction(self, instruction, error);
    return step->instruction && read_tests(self, step, config, folder, error);
}

/* What only containers can give, or NULL. */
static const char *unmet_need(const struct task_folder *self)
{
    g_autofree char *compose = task_folder_find(self, "environment/docker-compose.yaml");
    if (compose)
        return "the services of a docker-compose.yaml";
    if (json_first(json_get(self->config, "environment.mcp_servers")))
        return "MCP servers";
    if (g_ascii_strcasecmp(json_get_text(self->config, "environment.os"), "windows") == 0)
        return "Windows";
    return NULL;
}

static bool read_environment(struct task_folder *self, GError **error)
{
    g_autofree char *dockerfile = task_folder_find(self, "environment/Dockerfile");
    g_autofree char *files = task_folder_find(self, "environment");
    const char *workdir = json_get_string(self->config, "environment.workdir");
    if (dockerfile && !dockerfile_read(self, dockerfile, error))
        return false;
    if (workdir || !self->workspace) {
        g_free(self->workspace);
        self->workspace = g_canonicalize_filename(workdir ?: INSIDE_WORKSPACE, "/");
    }
    if (!dockerfile && files)
        task_folder_place(self, files, self->workspace);
    add_variables(self->variables, json_get(self->config, "environment.env"));
    self->solve_variables = json_copy(json_get(self->config, "solution.env"));
    return true;
}

bool harbor_read(struct task_folder *self, GError **error)
{
    if (!task_folder_read_config(self, "task.toml", error))
        return false;
    const char *need = unmet_need(self);
    if (need)
        return error_set(error, "%s needs %s, so play it with Harbor", self->path, need);
    if (json_get_int(self->config, "metadata.mined.version", 0) > MINED_FORMAT)
        return error_set(error, "%s was mined by a later release: upgrade stamina-bench",
                         self->path);
    self->origin = g_strdup(json_get_string(self->config, "metadata.mined.repository"));

    const cJSON *steps = json_get(self->config, "steps");
    json_foreach (step, steps)
        if (!read_step(self, step, error))
            return false;
    return (json_first(steps) || read_step(self, NULL, error)) && read_environment(self, error);
}
