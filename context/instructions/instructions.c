#include "context/instructions/instructions.h"

#include "base/error.h"
#include "base/file.h"
#include "base/front_matter.h"
#include "base/read_gate.h"
#include "base/secret.h"
#include "base/sort.h"
#include "base/text.h"
#include "base/walk.h"
#include "base/wildcard.h"
#include "context/instructions/imports.h"
#include "context/instructions/scoped_rule.h"

enum {
    FILE_LIMIT = 256 << 10,
    TOTAL_LIMIT = 2 << 20,
    IMPORT_DEPTH = 4,
    RULES_DEPTH = 5,
    RULES_ENTRIES = 1000, /* in one .claude/rules, with its subfolders */
};

/* Of each row, the first file that is not blank counts. */
enum { ROW_AGENTS, ROW_CLAUDE };
static const char *const names[][6] = {
    [ROW_AGENTS] = {"AGENTS.override.md", "AGENTS.md", "agents.md", "Agents.md", "AGENTS.MD"},
    [ROW_CLAUDE] = {"CLAUDE.md", "claude.md", "Claude.md", "CLAUDE.MD"},
    {".claude/CLAUDE.md"},
    {"CLAUDE.local.md"},
};

/* Why a file is being read. What it imports has the same origin. */
struct origin {
    bool is_users;      /* not the project's */
    const char *folder; /* that its wildcards start from */
    const char *scope, *trigger;
};

static void file_free(void *data)
{
    struct instruction_file *file = data;
    g_free(file->path);
    g_free(file->text);
    g_free(file->scope);
    g_free(file->trigger);
    g_free(file);
}

void instructions_free(struct instructions *self)
{
    g_ptr_array_unref(self->files);
    g_ptr_array_unref(self->problems);
    g_ptr_array_unref(self->rules);
    g_hash_table_unref(self->visited);
    g_free(self);
}

const struct instruction_file *instructions_at(const struct instructions *self, guint index)
{
    return self->files->pdata[index];
}

static void note_problem(struct instructions *self, const GError *error)
{
    if (error &&
        !g_ptr_array_find_with_equal_func(self->problems, error->message, g_str_equal, NULL))
        g_ptr_array_add(self->problems, g_strdup(error->message));
}

static bool is_excluded(const struct instructions *self, const char *path)
{
    json_foreach (wildcard, self->sources.excluded) {
        const char *text = wildcard->valuestring;
        g_autofree char *whole = g_str_has_prefix(text, "~/")
                                     ? g_build_filename(g_get_home_dir(), text + 2, NULL)
                                     : g_strdup(text);
        if (wildcard_match(whole, path) ||
            wildcard_match(whole, path_shorten(path, self->sources.root)))
            return true;
    }
    return false;
}

static bool leaves_project(const struct instructions *self, const char *path)
{
    g_autofree char *target = realpath(path, NULL);
    return target && !path_is_within(target, self->sources.root);
}

/* A cloned repository must not have the user's other files sent to the model. Nor must the model,
 * which can edit the project's instructions, so trust opens only Markdown. */
static bool may_reach(const struct instructions *self, const char *path,
                      const struct origin *origin, GError **error)
{
    if (origin->is_users || !leaves_project(self, path))
        return true;
    if (!self->sources.trusted)
        return error_set(error,
                         "%s is outside the project, which is not trusted. Pass --trust, or import "
                         "it from your own AGENTS.md",
                         path);
    g_autofree char *target = realpath(path, NULL);
    return g_file_test(path, G_FILE_TEST_IS_DIR) || (target && g_str_has_suffix(target, ".md")) ||
           error_set(
               error,
               "%s is outside the project and not Markdown. Import it from your own AGENTS.md",
               path);
}

/* NULL with no error if there is nothing to read. */
static char *read_text(struct instructions *self, const char *path, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || is_excluded(self, path))
        return NULL;
    if (!read_gate_allows(path)) {
        g_autoptr(GError) closed = NULL;
        error_set(&closed, "%s is closed to the model, as it is denied or may hold secrets", path);
        note_problem(self, closed);
        return NULL;
    }
    if (self->bytes > TOTAL_LIMIT) {
        error_set(error, "the instruction files hold over %d MiB in all, so the rest were not read",
                  TOTAL_LIMIT >> 20);
        return NULL;
    }
    g_autofree char *text = read_gate_read_text(path, FILE_LIMIT, error);
    self->bytes += text ? strlen(text) : 0;
    return text_is_blank(text) ? NULL : g_steal_pointer(&text);
}

/* This also stops a cycle of imports, and a CLAUDE.md that is a link to AGENTS.md or a copy. */
static bool is_covered(const struct instructions *self, const char *text, const char *scope)
{
    for (guint i = 0; i < self->files->len; i++) {
        const struct instruction_file *file = instructions_at(self, i);
        if ((!file->scope || text_equal(file->scope, scope)) && text_equal(file->text, text))
            return true;
    }
    return false;
}

static void add_text(struct instructions *self, const char *path, const char *text,
                     const struct origin *origin, int depth);

static void add_import(struct instructions *self, const char *path, const struct origin *origin,
                       int depth)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *text = NULL;
    if (depth > IMPORT_DEPTH)
        error_set(&error, "%s is more than %d imports deep", path, IMPORT_DEPTH);
    else if (may_reach(self, path, origin, &error))
        text = read_text(self, path, &error);
    if (text)
        add_text(self, path, text, origin, depth);
    note_problem(self, error);
}

static void add_text(struct instructions *self, const char *path, const char *text,
                     const struct origin *origin, int depth)
{
    g_autofree char *stripped = g_strstrip(g_strdup(text));
    if (!*stripped || is_covered(self, stripped, origin->scope))
        return;
    g_autofree char *valid_path = g_utf8_make_valid(path, -1);
    struct instruction_file file = {secret_redacted(valid_path), g_steal_pointer(&stripped),
                                    origin->scope ? g_utf8_make_valid(origin->scope, -1) : NULL,
                                    g_strdup(origin->trigger)};
    g_ptr_array_add(self->files, g_memdup2(&file, sizeof file));
    g_autoptr(GPtrArray) imports = imports_find(text, path);
    for (guint i = 0; i < imports->len; i++)
        add_import(self, imports->pdata[i], origin, depth + 1);
}

static void add_rule(struct instructions *self, const char *path, const char *text,
                     const struct origin *origin)
{
    struct scoped_rule *rule = scoped_rule_new(path, text, origin->folder, origin->scope);
    if (rule) {
        rule->is_users = origin->is_users;
        g_ptr_array_add(self->rules, rule);
    } else {
        add_text(self, path, front_matter_body(text), origin, 0);
    }
}

/* Links are followed, since people share rules through them. `left` bounds a cycle of those. */
static void add_rules(struct instructions *self, const char *path, const struct origin *origin,
                      int depth, int *left)
{
    g_autoptr(GError) error = NULL;
    bool is_wanted = g_str_has_suffix(path, ".md") || g_file_test(path, G_FILE_TEST_IS_DIR);
    bool is_open = is_wanted && may_reach(self, path, origin, &error);
    g_autofree char *text =
        is_open && g_str_has_suffix(path, ".md") ? read_text(self, path, &error) : NULL;
    note_problem(self, error);
    if (text)
        add_rule(self, path, text, origin);

    g_autoptr(GDir) folder = is_open && depth < RULES_DEPTH ? g_dir_open(path, 0, NULL) : NULL;
    g_autoptr(GPtrArray) children = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; folder && (name = g_dir_read_name(folder)) && (*left)-- > 0;)
        g_ptr_array_add(children, g_build_filename(path, name, NULL));
    sort_strings(children);
    for (guint i = 0; i < children->len; i++)
        add_rules(self, children->pdata[i], origin, depth + 1, left);
}

static void add_rules_in(struct instructions *self, const char *folder, const char *name,
                         const struct origin *origin)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        add_rules(self, path, origin, 0, &(int){RULES_ENTRIES});
}

/* People link these to a file that they share between projects, so Markdown may lie outside. */
static bool check_link(const struct instructions *self, const char *path, GError **error)
{
    g_autofree char *target = realpath(path, NULL);
    return !leaves_project(self, path) || g_str_has_suffix(target, ".md") ||
           error_set(error,
                     "%s links to %s, which is outside the project and not Markdown. "
                     "Remove the link",
                     path, target);
}

static bool add_first_of(struct instructions *self, const char *folder, const char *const *row,
                         const struct origin *origin, GError **error)
{
    g_autoptr(GError) failure = NULL;
    for (bool found = false; *row && !found && !failure; row++) {
        g_autofree char *path = g_build_filename(folder, *row, NULL);
        if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || is_excluded(self, path))
            continue;
        bool is_safe = origin->is_users || check_link(self, path, &failure);
        g_autofree char *text = is_safe ? read_text(self, path, &failure) : NULL;
        if ((found = text))
            add_text(self, path, text, origin, 0);
    }
    if (!failure || !error) {
        note_problem(self, failure);
        return true;
    }
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

/* A file that cannot be read is only listed as a problem, unless it is the folder's AGENTS.md or
 * CLAUDE.md and `error` is given. */
static bool add_folder(struct instructions *self, const char *folder, const struct origin *origin,
                       GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (!add_first_of(self, folder, names[i], origin, i <= ROW_CLAUDE ? error : NULL))
            return false;
    add_rules_in(self, folder, ".claude/rules", origin);
    return true;
}

static bool add_users(struct instructions *self, GError **error)
{
    const struct origin origin = {.is_users = true, .folder = self->sources.root};
    const char *moved = g_getenv("CLAUDE_CONFIG_DIR");
    g_autofree char *claude = text_is_blank(moved)
                                  ? g_build_filename(g_get_home_dir(), ".claude", NULL)
                                  : g_canonicalize_filename(moved, NULL);
    g_autofree char *own = g_build_filename(g_get_user_config_dir(), "stamina", NULL);
    add_first_of(self, claude, names[ROW_CLAUDE], &origin, NULL);
    add_rules_in(self, claude, "rules", &origin);
    return add_folder(self, own, &origin, error);
}

static bool add_down_to(struct instructions *self, const char *folder, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(folder);
    if (strlen(folder) > strlen(self->sources.root) && !add_down_to(self, parent, error))
        return false;
    g_hash_table_add(self->visited, g_strdup(folder));
    return add_folder(self, folder, &(struct origin){.folder = folder}, error);
}

struct instructions *instructions_new(const struct instruction_sources *sources, GError **error)
{
    g_autoptr(instructions) self = g_new(struct instructions, 1);
    *self = (struct instructions){
        .files = g_ptr_array_new_with_free_func(file_free),
        .problems = g_ptr_array_new_with_free_func(g_free),
        .sources = *sources,
        .rules = g_ptr_array_new_with_free_func((GDestroyNotify)scoped_rule_free),
        .visited = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    bool ok = add_users(self, error) && add_down_to(self, sources->directory, error);
    return ok ? g_steal_pointer(&self) : NULL;
}

/* What lies in node_modules or a build folder was written by others, for work of their own. */
static bool is_ignored(const struct instructions *self, const char *folder)
{
    g_autofree char *inside = g_build_filename(path_shorten(folder, self->sources.root), "_", NULL);
    return walk_ignores(self->sources.root, inside);
}

static void add_subfolder(struct instructions *self, const char *folder)
{
    if (!g_hash_table_add(self->visited, g_strdup(folder)))
        return;
    g_autofree char *parent = g_path_get_dirname(folder);
    add_subfolder(self, parent);
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR) || leaves_project(self, folder))
        return;
    guint files = self->files->len, rules = self->rules->len, problems = self->problems->len;
    g_autofree char *scope = g_strconcat(path_shorten(folder, self->sources.root), "/", NULL);
    add_folder(self, folder, &(struct origin){false, folder, scope, folder}, NULL);
    /* Asked afterwards, because it costs more than finding that a folder has no instructions. */
    bool found =
        self->files->len + self->rules->len + self->problems->len > files + rules + problems;
    if (found && is_ignored(self, folder)) {
        g_ptr_array_set_size(self->files, (int)files);
        g_ptr_array_set_size(self->rules, (int)rules);
        g_ptr_array_set_size(self->problems, (int)problems);
    }
}

void instructions_add_for(struct instructions *self, const char *path)
{
    if (strlen(path) >= PATH_MAX || !path_is_within(path, self->sources.root))
        return;
    add_subfolder(self, path);
    for (guint i = 0; i < self->rules->len; i++) {
        const struct scoped_rule *rule = self->rules->pdata[i];
        if (scoped_rule_matches(rule, path)) {
            add_text(self, rule->path, rule->text,
                     &(struct origin){rule->is_users, rule->folder, rule->scope, path}, 0);
            g_ptr_array_remove_index(self->rules, i--);
        }
    }
}
