#include "bench/mine/range.h"

#include "base/error.h"
#include "base/process.h"
#include "base/text.h"
#include "bench/order.h"
#include "bench/sandbox/tree.h"

#include <unistd.h>

#define SUBMODULE_MODE "160000"

enum { OUTPUT_LIMIT = 256 << 20 };

/* Runs git in `folder`, with `request` for all but the command line. */
static GString *run_git(const char *folder, const char *const *words,
                        struct process_request request, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "git", "-C", folder, "-c", "core.splitIndex=false", "-c",
                            "core.fsmonitor=false", "-c", "core.sparseCheckout=false", "-c",
                            "core.autocrlf=false", "-c", "core.hooksPath=/dev/null", "-c",
                            "log.showSignature=false", NULL);
    g_strv_builder_addv(builder, (const char **)words);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_autoptr(GString) out = g_string_new(NULL);
    request.argv = (const char *const *)argv;
    request.raw_out = out;
    request.output_limit = request.output_limit ?: OUTPUT_LIMIT;
    g_autoptr(process_result) result = process_run(&request, error);
    if (!result)
        return NULL;
    if (result->interrupted)
        error_set_code(error, ERROR_INTERRUPTED, "interrupted");
    else if (result->status != 0)
        error_set(error, "git says: %s", g_strchomp(result->err));
    else if (out->len >= request.output_limit)
        error_set(error, "git %s printed over %zu bytes", words[0], request.output_limit);
    else
        return g_steal_pointer(&out);
    return NULL;
}

static char *ask_git(const char *folder, const char *const *words, GError **error)
{
    g_autoptr(GString) out = run_git(folder, words, (struct process_request){0}, error);
    return out ? g_strchomp(g_utf8_make_valid(out->str, (gssize)out->len)) : NULL;
}

char *range_git(const struct commit_range *self, const char *const *words, GError **error)
{
    return ask_git(self->git_folder, words, error);
}

static void commit_free(void *data)
{
    struct commit *commit = data;
    g_free(commit->id);
    g_free(commit->code_checksum);
    g_free(commit->tests_checksum);
    g_free(commit);
}

static void add_commit(struct commit_range *self, const char *id)
{
    struct commit *commit = g_new0(struct commit, 1);
    commit->id = g_strndup(id, strcspn(id, " "));
    g_ptr_array_add(self->commits, commit);
}

static bool list_commits(struct commit_range *self, const char *range, GError **error)
{
    const char *const words[] = {
        "rev-list", "--first-parent", "--reverse", "--parents", "--end-of-options", range, "--",
        NULL};
    g_autofree char *listing = range_git(self, words, error);
    if (!listing)
        return false;
    g_auto(GStrv) lines = g_strsplit(listing, "\n", -1);
    const char *first_parent = lines[0] ? strchr(lines[0], ' ') : NULL;
    if (first_parent)
        add_commit(self, first_parent + 1);
    for (char **line = lines; *line; line++)
        add_commit(self, *line);
    if (self->commits->len < 2)
        return error_set(error, "%s holds no change: write the older commit first, as in v1..v2",
                         range);
    return self->commits->len <= RANGE_COMMIT_LIMIT ||
           error_set(error, "%s has over %d commits: give a shorter range", range,
                     RANGE_COMMIT_LIMIT);
}

struct commit_range *range_open(const char *repository, const char *range, const char *test_files,
                                const char *scratch, GError **error)
{
    g_autoptr(commit_range) self = g_new0(struct commit_range, 1);
    self->commits = g_ptr_array_new_with_free_func(commit_free);
    self->index = g_build_filename(scratch, "index", NULL);
    self->test_files = pattern_new(test_files, 0, error);
    if (!self->test_files) {
        g_prefix_error(error, "--test-files takes a regular expression: ");
        return NULL;
    }
    self->git_folder =
        ask_git(repository, (const char *[]){"rev-parse", "--absolute-git-dir", NULL}, error);
    if (!self->git_folder)
        return NULL;
    self->top = ask_git(repository, (const char *[]){"rev-parse", "--show-toplevel", NULL}, NULL)
                    ?: g_strdup(self->git_folder);
    return list_commits(self, range, error) ? g_steal_pointer(&self) : NULL;
}

void range_free(struct commit_range *self)
{
    g_free(self->git_folder);
    g_free(self->top);
    g_ptr_array_unref(self->commits);
    g_clear_pointer(&self->test_files, pattern_free);
    g_free(self->index);
    g_free(self);
}

static enum file_kinds kind_of(const struct commit_range *self, const char *path)
{
    return pattern_find(self->test_files, path, -1, 0) ? FILES_TESTS : FILES_CODE;
}

GTree *range_files(const struct commit_range *self, const struct commit *commit,
                   enum file_kinds kinds, GError **error)
{
    const char *const words[] = {"ls-tree", "-rz", "--full-tree", commit->id, NULL};
    g_autoptr(GString) out = run_git(self->git_folder, words, (struct process_request){0}, error);
    if (!out)
        return NULL;
    GTree *files = string_tree_new();
    for (const char *entry = out->str; entry < out->str + out->len; entry += strlen(entry) + 1) {
        const char *tab = strchr(entry, '\t');
        if (tab && !g_str_has_prefix(entry, SUBMODULE_MODE) && kind_of(self, tab + 1) & kinds)
            g_tree_insert(files, g_strdup(tab + 1), g_strndup(entry, tab - entry));
    }
    return files;
}

GTree *files_changed(GTree *files, GTree *others)
{
    GTree *changed = string_tree_new();
    files_foreach (file, files) {
        const char *path = g_tree_node_key(file), *version = g_tree_node_value(file);
        if (!text_equal(version, g_tree_lookup(others, path)))
            g_tree_insert(changed, g_strdup(path), g_strdup(version));
    }
    return changed;
}

bool range_checksum(const struct commit_range *self, struct commit *commit, GError **error)
{
    if (commit->code_checksum)
        return true;
    g_autoptr(GTree) files = range_files(self, commit, FILES_ALL, error);
    if (!files)
        return false;
    g_autoptr(GChecksum) code = g_checksum_new(G_CHECKSUM_SHA256);
    g_autoptr(GChecksum) tests = g_checksum_new(G_CHECKSUM_SHA256);
    files_foreach (file, files) {
        GChecksum *checksum = kind_of(self, g_tree_node_key(file)) == FILES_CODE ? code : tests;
        g_checksum_update(checksum, g_tree_node_key(file), -1);
        g_checksum_update(checksum, g_tree_node_value(file), -1);
    }
    commit->code_checksum = g_strdup(g_checksum_get_string(code));
    commit->tests_checksum = g_strdup(g_checksum_get_string(tests));
    return true;
}

/* Not `git archive`, which leaves out what is marked export-ignore, as tests often are. */
bool range_export(const struct commit_range *self, const struct commit *commit, GTree *files,
                  const char *folder, GError **error)
{
    tree_remove(folder);
    unlink(self->index);
    if (g_mkdir_with_parents(folder, 0755) != 0)
        return error_set_errno(error, "cannot make %s", folder);
    g_autoptr(GString) paths = g_string_new(NULL);
    files_foreach (file, files) {
        g_autofree char *escaped = g_strescape(g_tree_node_key(file), NULL);
        g_string_append_printf(paths, "\"%s\"\n", escaped);
    }
    g_auto(GStrv) environment = g_get_environ();
    environment = g_environ_setenv(environment, "GIT_DIR", self->git_folder, true);
    environment = g_environ_setenv(environment, "GIT_WORK_TREE", folder, true);
    environment = g_environ_setenv(environment, "GIT_INDEX_FILE", self->index, true);
    struct process_request request = {.environment = (const char *const *)environment};
    g_autoptr(GString) read =
        run_git(folder, (const char *[]){"read-tree", commit->id, NULL}, request, error);
    request.input = paths->str;
    g_autoptr(GString) written =
        read ? run_git(folder, (const char *[]){"checkout-index", "--stdin", NULL}, request, error)
             : NULL;
    return written;
}

char *range_text(const struct commit_range *self, GTree *files, const char *path)
{
    const char *version = g_tree_lookup(files, path);
    if (!version)
        return g_strdup("");
    const char *const words[] = {"cat-file", "blob", strrchr(version, ' ') + 1, NULL};
    g_autoptr(GString) bytes = run_git(
        self->git_folder, words, (struct process_request){.output_limit = RANGE_TEXT_LIMIT}, NULL);
    if (!bytes || strlen(bytes->str) < bytes->len)
        return g_strdup("");
    /* Not g_string_replace, which moves the rest of the text at each line. */
    g_auto(GStrv) lines = g_strsplit(bytes->str, "\r\n", -1);
    g_autofree char *text = g_strjoinv("\n", lines);
    return g_utf8_make_valid(text, -1);
}
