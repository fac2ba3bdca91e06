/* The tests are run by the very script that will judge agents, in the same sandbox, so that what is
 * measured here holds when the task is played. The home is kept between runs, for compilers'
 * caches. */
#include "base/error.h"
#include "base/text.h"
#include "bench/mine/miner.h"
#include "bench/sandbox/sandboxed.h"
#include "bench/sandbox/tree.h"
#include "bench/tasks/folder/layout.h"

static void known_test_free(void *data)
{
    g_free(((struct known_test *)data)->name);
    g_free(data);
}

static void suite_run_free(void *data)
{
    struct suite_run *run = data;
    g_byte_array_unref(run->passes);
    g_free(run->output);
    g_free(run);
}

static char *tests_folder(const struct miner *self)
{
    return g_build_filename(self->scratch, "tests", NULL);
}

void suite_runs_init(struct miner *self)
{
    self->tests = g_ptr_array_new_with_free_func(known_test_free);
    self->test_indexes = g_hash_table_new(g_str_hash, g_str_equal);
    self->runs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, suite_run_free);

    g_autofree char *tests = tests_folder(self);
    sandbox_bind(self->box, tests, INSIDE_TESTS, false);
    text_assign(&self->box->inside.workspace, INSIDE_WORKSPACE);
    self->box->variables = g_environ_setenv(self->box->variables, COPY_VARIABLE, "1", true);
}

void suite_runs_clear(struct miner *self)
{
    g_hash_table_unref(self->runs);
    g_hash_table_unref(self->test_indexes);
    g_ptr_array_unref(self->tests);
    g_free(self->packed_tests);
}

/* Cargo names an integration test's target after its file or its folder. */
static bool is_test_target(GTree *tests, const char *target)
{
    files_foreach (file, tests) {
        g_autofree char *path = g_strdelimit(g_strdup(g_tree_node_key(file)), "-", '_');
        const char *name = g_strrstr(path, "tests/");
        name = name ? name + strlen("tests/") : "";
        if (g_str_has_prefix(name, target) && strcspn(name, "./") == strlen(target))
            return true;
    }
    return false;
}

/* Doctests, which pytest names by their file, and the unit and doc tests of a Rust crate. */
static bool is_in_source(const char *name, GTree *code, GTree *tests)
{
    const char *colons = strstr(name, "::"), *arrow = strstr(name, " › ");
    g_autofree char *file = g_strndup(name, colons ? colons - name : 0);
    g_autofree char *target = g_strndup(name, arrow ? arrow - name : 0);
    return g_tree_lookup(code, file) ||
           (g_tree_lookup(code, "Cargo.toml") &&
            pattern_occurs("^\\w+ › (?:[\\w:]+$|\\S+\\.rs - )", name) &&
            !is_test_target(tests, target));
}

static guint test_index(struct miner *self, const char *name, GTree *code, GTree *tests)
{
    void *index = NULL;
    if (g_hash_table_lookup_extended(self->test_indexes, name, NULL, &index))
        return GPOINTER_TO_UINT(index);
    struct known_test test = {g_strdup(name), .in_source = is_in_source(name, code, tests)};
    g_hash_table_insert(self->test_indexes, test.name, GUINT_TO_POINTER(self->tests->len));
    g_ptr_array_add(self->tests, g_memdup2(&test, sizeof test));
    return self->tests->len - 1;
}

static struct suite_run *suite_run_new(struct miner *self, const struct test_report *report,
                                       GTree *code, GTree *tests)
{
    struct suite_run *run = g_new(struct suite_run, 1);
    *run = (struct suite_run){.passes = g_byte_array_new(),
                              .green = test_report_is_green(report),
                              .timed_out = report->timed_out,
                              .hides_passes = report->hides_passes,
                              .output = g_strdup(report->output)};
    /* Nothing passes in a run that times out, as when an agent is judged. */
    for (guint i = 0; i < report->results->len && !report->timed_out; i++) {
        const struct test_result *result = report->results->pdata[i];
        if (result->outcome != TEST_PASSED || strpbrk(result->name, "\r\n"))
            continue;
        guint index = test_index(self, result->name, code, tests);
        while (run->passes->len <= index)
            g_byte_array_append(run->passes, &(guint8){false}, 1);
        run->passes->data[index] = true;
        run->pass_count++;
    }
    return run;
}

static bool pack_tests(struct miner *self, const struct commit *commit, GError **error)
{
    if (text_equal(self->packed_tests, commit->tests_checksum))
        return true;
    g_autofree char *folder = tests_folder(self);
    text_assign(&self->packed_tests, commit->tests_checksum);
    return output_test_script(self, folder, error) &&
           output_test_files(self, commit, folder, error);
}

static struct suite_run *run_suite(struct miner *self, const struct commit *code,
                                   const struct commit *tests, GError **error)
{
    const struct sandbox_paths *outside = &self->box->outside;
    tree_remove(outside->temporary);
    g_mkdir_with_parents(outside->temporary, 0755);
    g_autoptr(GTree) code_files = range_files(self->range, code, FILES_CODE, error);
    g_autoptr(GTree) test_files =
        code_files ? range_files(self->range, tests, FILES_TESTS, error) : NULL;
    if (!test_files || !pack_tests(self, tests, error) ||
        !range_export(self->range, code, code_files, outside->workspace, error))
        return NULL;
    const char *const argv[] = {"bash", INSIDE_TESTS "/" TEST_SCRIPT, NULL};
    g_autoptr(test_report) report = sandboxed_run(self->box, argv, self->options->timeout, error);
    return report ? suite_run_new(self, report, code_files, test_files) : NULL;
}

const struct suite_run *suite_run_get(struct miner *self, struct commit *code, struct commit *tests,
                                      int number, GError **error)
{
    if (!range_checksum(self->range, code, error) || !range_checksum(self->range, tests, error))
        return NULL;
    g_autofree char *key =
        g_strdup_printf("%s %s %d", code->code_checksum, tests->tests_checksum, number);
    struct suite_run *run = g_hash_table_lookup(self->runs, key);
    if (!run && (run = run_suite(self, code, tests, error)))
        g_hash_table_insert(self->runs, g_steal_pointer(&key), run);
    return run;
}

bool suite_run_passed(const struct suite_run *run, guint test)
{
    return test < run->passes->len && run->passes->data[test];
}

bool suite_run_proves(const struct miner *self, const struct suite_run *run, guint test)
{
    const struct known_test *known = self->tests->pdata[test];
    return suite_run_passed(run, test) && !known->flaky && !known->in_source;
}
