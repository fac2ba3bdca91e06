/* A step's request: the commits' messages, and the names that its tests need. The change to the
 * code is read only for those names, and is never shown, not even to a model that rewords the
 * request. */
#include "base/cli.h"
#include "base/error.h"
#include "base/process.h"
#include "base/text.h"
#include "bench/mine/miner.h"
#include "bench/mine/names.h"
#include "bench/sandbox/tree.h"

enum {
    MESSAGES_LIMIT = 24 << 10,
    NAMES_LIMIT = 8 << 10,
    TESTS_LIMIT = 48 << 10,
    REPLACED_LIMIT = 256 << 10
};

static const char not_source[] =
    "(?:^|/)(?:\\.|docs?/|examples?/"
    "|(?:README|CHANGE(?:LOG|S)|HISTORY|NEWS|LICEN[CS]E|AUTHORS)[^/a-z]*$)"
    "|\\.(?:md|rst|txt|adoc|lock|sum|min\\.js|map)$|-lock\\.\\w+$"
    "|^(?:[^/]+\\.(?:json|ya?ml|toml|cfg|ini|in|nuspec|gemspec)|\\w+file)$";

/* The message of a commit that only changes the version. */
static const char release[] = "\\A(?=.*\\b(?:bump|prepare|release|version)\\b)\\W*(?:\\w+\\W+){0,4}"
                              "v?\\d+\\.\\d\\S*\\z";

/* Lines that name people or tools, and say nothing of the change. */
static const char trailer[] = "^(?:[\\w-]+-by|Change-Id|Cc|git-svn-id): |^-{5,}$"
                              "|^Merge pull request #\\d+ from \\S+$";

static char *clean_message(const char *message)
{
    g_autofree char *safe = text_for_terminal(message);
    g_auto(GStrv) lines = g_strsplit(safe, "\n", -1);
    GString *kept = g_string_new(NULL);
    for (char **line = lines; *line && !g_str_has_prefix(*line, "diff --git "); line++)
        if (!pattern_occurs(trailer, *line))
            g_string_append_printf(kept, "%s\n", g_strchomp(*line));
    return g_strstrip(g_string_free(kept, false));
}

static bool touches_source(const struct commit_range *commits, const char *paths)
{
    g_auto(GStrv) lines = g_strsplit(paths, "\n", -1);
    for (char **path = lines; *path; path++)
        if (**path && !pattern_occurs(not_source, *path) &&
            !pattern_find(commits->test_files, *path, -1, 0))
            return true;
    return false;
}

/* Appends the messages of the other commits since the previous step that changed the source: those
 * that were folded in, and those that a merge brought. */
static bool add_other_messages(GString *text, const struct commit_range *commits,
                               const struct mined_step *step, GError **error)
{
    g_autofree char *range = g_strconcat(step->before->id, "..", step->commit->id, NULL);
    const char *const words[] = {
        "log", "--reverse", "--no-merges", "--name-only", "--format=%x1e%H%x1f%B%x1f",
        range, "--",        NULL};
    g_autofree char *log = range_git(commits, words, error);
    g_auto(GStrv) entries = g_strsplit(log ?: "", "\x1e", -1);
    const char *heading = text->len ? "\n\nThese changes belong to the same request:\n" : "";
    for (char **entry = entries; *entry; entry++) {
        g_auto(GStrv) parts = g_strsplit(*entry, "\x1f", 3);
        if (g_strv_length(parts) < 3 || text_equal(parts[0], step->commit->id) ||
            !touches_source(commits, parts[2]))
            continue;
        g_autofree char *message = clean_message(parts[1]);
        if (!*message || pattern_occurs(release, message))
            continue;
        g_autoptr(GString) item = g_string_new(message);
        g_string_replace(item, "\n", "\n  ", 0);
        g_string_replace(item, "\n  \n", "\n\n", 0);
        g_string_append_printf(text, "%s\n- %s", heading, item->str);
        heading = "";
    }
    return log;
}

static char *messages(const struct commit_range *commits, const struct mined_step *step,
                      GError **error)
{
    const char *const words[] = {"log", "-1", "--format=%B", step->commit->id, "--", NULL};
    g_autofree char *own = range_git(commits, words, error);
    if (!own)
        return NULL;
    g_autofree char *clean = clean_message(own);
    g_autoptr(GString) text = g_string_new(clean);
    return add_other_messages(text, commits, step, error) ? text_clip(text->str, MESSAGES_LIMIT)
                                                          : NULL;
}

/* The files of one kind before and after a step. */
typedef struct versions {
    GTree *old, *new, *changed;
} versions;

static bool versions_load(struct versions *self, const struct commit_range *commits,
                          const struct mined_step *step, enum file_kinds kinds, GError **error)
{
    self->old = range_files(commits, step->before, kinds, error);
    self->new = self->old ? range_files(commits, step->commit, kinds, error) : NULL;
    self->changed = self->new ? files_changed(self->new, self->old) : NULL;
    return self->changed;
}

static void versions_clear(struct versions *self)
{
    g_clear_pointer(&self->old, g_tree_unref);
    g_clear_pointer(&self->new, g_tree_unref);
    g_clear_pointer(&self->changed, g_tree_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(versions, versions_clear)

/* The old text of the source files that the step changes or removes. */
static char *replaced_source(const struct commit_range *commits, const struct versions *code)
{
    g_autoptr(GTree) replaced = files_changed(code->old, code->new);
    GString *all = g_string_new(NULL);
    files_foreach (file, replaced) {
        if (all->len >= REPLACED_LIMIT || pattern_occurs(not_source, g_tree_node_key(file)))
            continue;
        g_autofree char *text = range_text(commits, code->old, g_tree_node_key(file));
        g_string_append_printf(all, "%s\n", text);
    }
    return g_string_free(all, false);
}

/* Code that only moves to a new file is no news, unless the tests look for it there. */
static void add_file_names(GString *list, const struct commit_range *commits,
                           const struct versions *code, const struct test_uses *uses,
                           const char *replaced, const char *path)
{
    g_autofree char *old = range_text(commits, code->old, path);
    g_autofree char *new = range_text(commits, code->new, path);
    bool is_new = !g_tree_lookup(code->old, path);
    bool is_imported = is_new && test_uses_module(uses, path);
    g_autoptr(GPtrArray) names =
        names_needed(uses, path, is_new && !is_imported ? replaced : old, new);
    if (names->len == 0 && !is_imported)
        return;
    g_string_append_printf(list, "- `%s`%s", path, is_new ? " (new)" : "");
    for (guint i = 0; i < names->len; i++)
        g_string_append_printf(list, "%s `%s`", i ? "," : ":", (char *)names->pdata[i]);
    g_string_append_c(list, '\n');
}

static char *list_names(const struct commit_range *commits, const struct versions *code,
                        const struct versions *tests)
{
    g_autoptr(test_uses) uses = test_uses_new();
    files_foreach (file, tests->changed) {
        const char *path = g_tree_node_key(file);
        g_autofree char *old = range_text(commits, tests->old, path);
        g_autofree char *new = range_text(commits, tests->new, path);
        test_uses_add(uses, path, old, new);
    }
    g_autofree char *replaced = replaced_source(commits, code);
    g_autoptr(GString) list = g_string_new(NULL);
    files_foreach (file, code->changed)
        if (!pattern_occurs(not_source, g_tree_node_key(file)))
            add_file_names(list, commits, code, uses, replaced, g_tree_node_key(file));
    g_autofree char *safe = text_for_terminal(list->str);
    return text_clip(safe, NAMES_LIMIT);
}

static char *diff_tests(const struct commit_range *commits, const struct mined_step *step,
                        const struct versions *tests)
{
    g_autoptr(GString) all = g_string_new(NULL);
    files_foreach (file, tests->changed) {
        g_autofree char *path = g_strconcat(":(literal)", (char *)g_tree_node_key(file), NULL);
        const char *const words[] = {"diff-tree", "-p", step->before->id, step->commit->id, "--",
                                     path,        NULL};
        g_autofree char *diff = all->len < TESTS_LIMIT ? range_git(commits, words, NULL) : NULL;
        if (diff)
            g_string_append_printf(all, "%s\n", diff);
    }
    return text_clip(all->str, TESTS_LIMIT);
}

/* The user's command runs in an empty folder, since it may be an agent. If it fails the messages
 * stay, which is better than losing all the runs of the tests. */
static bool reword(const struct miner *self, const struct mined_step *step,
                   const struct versions *tests, char **request, GError **error)
{
    static const char instructions[] = {
#include "bench/mine/reword.md.inc"
    };
    g_autofree char *diff = diff_tests(self->range, step, tests);
    g_autofree char *input = g_strdup_printf(
        "%s\n<messages>\n%s\n</messages>\n\n<tests>\n%s</tests>\n", instructions, *request, diff);
    g_autofree char *empty = g_build_filename(self->scratch, "reword", NULL);
    tree_remove(empty);
    g_mkdir_with_parents(empty, 0755);
    struct process_request call = {.argv =
                                       (const char *[]){"sh", "-c", self->options->reword, NULL},
                                   .directory = empty,
                                   .input = input,
                                   .timeout = self->options->timeout,
                                   .output_limit = MESSAGES_LIMIT};
    g_autoptr(process_result) result = process_run(&call, error);
    if (!result || result->interrupted)
        return result && error_set_code(error, ERROR_INTERRUPTED, "interrupted");
    if (result->status == 0 && !text_is_blank(result->out)) {
        g_free(*request);
        *request = g_strstrip(text_for_terminal(result->out));
    } else {
        cli_fail(0, "%.12s keeps its message: --reword gave no request, and status %d. %s",
                 step->commit->id, result->status, g_strchomp(result->err));
    }
    return true;
}

char *prompt_for_step(const struct miner *self, guint index, GError **error)
{
    const struct mined_step *step = &g_array_index(self->steps, struct mined_step, index);
    g_auto(versions) code = {0}, tests = {0};
    g_autofree char *request = messages(self->range, step, error);
    if (!request || !versions_load(&code, self->range, step, FILES_CODE, error) ||
        !versions_load(&tests, self->range, step, FILES_TESTS, error) ||
        (self->options->reword && !reword(self, step, &tests, &request, error)))
        return NULL;

    GString *prompt = g_string_new(NULL);
    if (index == 0)
        g_string_append_printf(
            prompt,
            "You will be asked for one change after another to the project in this folder. After "
            "each, hidden tests check it and all that worked before. They take the place of the "
            "project's test files, and are run with:\n\n    %s\n\n",
            self->options->command);
    g_string_append_printf(prompt, "Make this change:\n\n%s\n", request);
    g_autofree char *names = list_names(self->range, &code, &tests);
    if (*names)
        g_string_append_printf(prompt, "\nThe tests rely on these names and texts:\n\n%s", names);
    return g_string_free(prompt, false);
}
