/* The task folder, in Harbor's multi-step format. Files of the repository are kept in archives, so
 * that their links, modes and ignore rules mean nothing to whatever stores or copies the folder. */
#include "base/error.h"
#include "base/file.h"
#include "base/process.h"
#include "base/sort.h"
#include "bench/mine/miner.h"
#include "bench/tasks/folder/layout.h"

static const char test_script[] = {
#include "bench/mine/test.sh.inc"
};
static const char solve_script[] = {
#include "bench/mine/solve.sh.inc"
};
static const char setup_script[] = {
#include "bench/mine/setup.sh.inc"
};

static bool write_in(const char *folder, const char *name, const char *data, gssize length,
                     GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return file_write(path, data, length, g_str_has_suffix(name, ".sh") ? 0755 : 0644, error);
}

/* The same files always give the same bytes. `folder` must exist. */
static bool write_archive(const struct miner *self, const struct commit *commit, GTree *files,
                          const char *folder, const char *name, GError **error)
{
    g_autofree char *staging = g_build_filename(self->scratch, "staging", NULL);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    if (!range_export(self->range, commit, files, staging, error))
        return false;
    const char *const argv[] = {"tar",       "--sort=name", "--mtime=@0",      "--numeric-owner",
                                "--owner=0", "--group=0",   "--mode=a=rX,u+w", "-czf",
                                path,        "-C",          staging,           ".",
                                NULL};
    g_autoptr(process_result) result = process_run(&(struct process_request){.argv = argv}, error);
    if (result && result->interrupted)
        return error_set_code(error, ERROR_INTERRUPTED, "interrupted");
    return result && (result->status == 0 ||
                      error_set(error, "cannot write %s: %s", path, g_strchomp(result->err)));
}

bool output_test_script(const struct miner *self, const char *folder, GError **error)
{
    g_autofree char *command = g_strconcat(self->options->command, "\n", NULL);
    g_autofree char *test_files = g_strconcat(self->options->test_files, "\n", NULL);
    return write_in(folder, TEST_SCRIPT, test_script, -1, error) &&
           write_in(folder, "command.sh", command, -1, error) &&
           write_in(folder, "test-files.regex", test_files, -1, error);
}

bool output_test_files(const struct miner *self, const struct commit *commit, const char *folder,
                       GError **error)
{
    g_autoptr(GTree) files = range_files(self->range, commit, FILES_TESTS, error);
    return files && write_archive(self, commit, files, folder, "tests.tar.gz", error);
}

static bool write_tests(const struct miner *self, const struct mined_step *step, const char *folder,
                        GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < self->tests->len; i++)
        if (suite_run_proves(self, step->run, i))
            g_ptr_array_add(names, ((struct known_test *)self->tests->pdata[i])->name);
    sort_strings(names);
    g_autoptr(GString) required = g_string_new(NULL);
    for (guint i = 0; i < names->len; i++)
        g_string_append_printf(required, "%s\n", (char *)names->pdata[i]);
    return write_in(folder, REQUIRED_TESTS, required->str, -1, error) &&
           output_test_files(self, step->commit, folder, error);
}

static bool write_solution(const struct miner *self, const struct mined_step *step,
                           const char *folder, GError **error)
{
    g_autoptr(GTree) old = range_files(self->range, step->before, FILES_CODE, error);
    g_autoptr(GTree) new = old ? range_files(self->range, step->commit, FILES_CODE, error) : NULL;
    if (!new)
        return false;
    g_autoptr(GTree) changed = files_changed(new, old);
    g_autoptr(GString) removed = g_string_new(NULL);
    files_foreach (file, old) {
        const char *path = g_tree_node_key(file);
        if (!g_tree_lookup(new, path))
            g_string_append_len(removed, path, (gssize)strlen(path) + 1);
    }
    return write_in(folder, SOLVE_SCRIPT, solve_script, -1, error) &&
           write_in(folder, "removed", removed->str, (gssize)removed->len, error) &&
           write_archive(self, step->commit, changed, folder, "changed.tar.gz", error);
}

static bool write_start(const struct miner *self, const struct commit *start, const char *folder,
                        GError **error)
{
    g_autoptr(GTree) files = range_files(self->range, start, FILES_ALL, error);
    return files && write_in(folder, SETUP_SCRIPT, setup_script, -1, error) &&
           write_archive(self, start, files, folder, ".start.tar.gz", error);
}

static char *step_name(const struct miner *self, guint index)
{
    const struct mined_step *step = &g_array_index(self->steps, struct mined_step, index);
    return g_strdup_printf("%03u-%.8s", index, step->commit->id);
}

static bool write_step(const struct miner *self, guint index, const char *task, GError **error)
{
    const struct mined_step *step = &g_array_index(self->steps, struct mined_step, index);
    g_autofree char *name = step_name(self, index);
    g_autofree char *folder = g_build_filename(task, "steps", name, NULL);
    g_autofree char *tests = g_build_filename(folder, "tests", NULL);
    g_autofree char *solution = g_build_filename(folder, "solution", NULL);
    g_autofree char *workdir = g_build_filename(folder, "workdir", NULL);
    g_autofree char *prompt = prompt_for_step(self, index, error);
    return prompt && write_in(folder, "instruction.md", prompt, -1, error) &&
           write_tests(self, step, tests, error) && write_solution(self, step, solution, error) &&
           (index > 0 || write_start(self, step->before, workdir, error));
}

/* JSON's strings are TOML's too. */
static void add_string(GString *config, const char *before, const char *text, const char *after)
{
    g_autoptr(cJSON) string = json_string(text);
    g_autofree char *quoted = json_print(string);
    g_string_append_printf(config, "%s%s%s", before, quoted, after);
}

static void add_metadata(GString *config, const struct miner *self)
{
    const struct commit *start = g_array_index(self->steps, struct mined_step, 0).before;
    g_string_append_printf(config, "\n[metadata.mined]\nversion = %d\n", MINED_FORMAT);
    add_string(config, "repository = ", self->range->top, "\n");
    add_string(config, "start = ", start->id, "\n");
    g_string_append(config, "flaky = [\n");
    for (guint i = 0; i < self->tests->len; i++) {
        const struct known_test *test = self->tests->pdata[i];
        if (test->flaky)
            add_string(config, "    ", test->name, ",\n");
    }
    g_string_append(config, "]\n");
}

static bool write_config(const struct miner *self, const char *folder, GError **error)
{
    g_autoptr(GString) config = g_string_new("schema_version = \"1.4\"\n");
    add_metadata(config, self);
    g_string_append(config, "\n[environment]\nworkdir = \"" INSIDE_WORKSPACE "\"\n");
    for (guint i = 0; i < self->steps->len; i++) {
        g_autofree char *name = step_name(self, i);
        g_string_append_printf(
            config, "\n[[steps]]\nname = \"%s\"\nmin_reward = 1.0\nverifier.timeout_sec = %d\n",
            name, self->options->timeout);
    }
    return write_in(folder, "task.toml", config->str, -1, error);
}

bool output_task(const struct miner *self, const char *folder, GError **error)
{
    g_autofree char *tests = g_build_filename(folder, "tests", NULL);
    g_autofree char *dockerfile =
        g_strdup_printf("FROM %s\nWORKDIR " INSIDE_WORKSPACE "\n", self->options->image);
    for (guint i = 0; i < self->steps->len; i++)
        if (!write_step(self, i, folder, error))
            return false;
    return output_test_script(self, tests, error) &&
           write_in(folder, "environment/Dockerfile", dockerfile, -1, error) &&
           write_config(self, folder, error);
}
