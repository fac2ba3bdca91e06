#include "feedback/goal/parallel/worktrees.h"

#include "base/error.h"
#include "base/git/libgit2.h"
#include "feedback/checkpoint/merge.h"

#include <sys/stat.h>

void merge_clear(struct merge *self)
{
    GPtrArray *lists[] = {self->changed, self->marked, self->dropped};
    GHashTable *trees[] = {self->base, self->worktree, self->project, self->merged};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_clear_pointer(&lists[i], g_ptr_array_unref);
    for (size_t i = 0; i < G_N_ELEMENTS(trees); i++)
        g_clear_pointer(&trees[i], g_hash_table_unref);
}

bool merge_read(struct merge *self, struct worktrees *worktrees, GError **error)
{
    g_autofree char *path = worktree_path(worktrees, self->number);
    g_autofree char *file = worktree_base_path(worktrees, self->number);
    if (!(self->base = tree_load(file)))
        return error_set(error, "%s is lost", file);
    if (!(self->worktree = tree_of_worktree(&worktrees->store, path, self->base, error)))
        return false;
    self->changed = tree_compare(self->base, self->worktree);
    return true;
}

static struct version version_in(const struct worktrees *worktrees, GHashTable *tree,
                                 const char *path)
{
    return tree_store_get(&worktrees->store, g_hash_table_lookup(tree, path));
}

bool merge_has_marks(const struct merge *self, const struct worktrees *worktrees, const char *path)
{
    g_auto(version) old = version_in(worktrees, self->base, path);
    g_auto(version) new = version_in(worktrees, self->worktree, path);
    return strstr(version_text(&new), CONFLICT_MARK) && !strstr(version_text(&old), CONFLICT_MARK);
}

static git_merge_file_input input_of(const GString *text)
{
    return (git_merge_file_input){GIT_MERGE_FILE_INPUT_VERSION, text->str, text->len};
}

/* NULL if libgit2 fails. */
static GString *with_marks(const GString *base, const GString *ours, const GString *theirs)
{
    git_merge_file_input inputs[] = {input_of(base), input_of(ours), input_of(theirs)};
    git_merge_file_options options = {GIT_MERGE_FILE_OPTIONS_VERSION, .our_label = "the project",
                                      .their_label = "your change"};
    git_merge_file_result result = {0};
    bool ok = libgit2()->merge_file(&result, &inputs[0], &inputs[1], &inputs[2], &options) == 0;
    GString *text = ok ? g_string_new_len(result.ptr, result.len) : NULL;
    libgit2()->merge_file_result_free(&result);
    return text;
}

/* For a path that both sides have changed, in different ways. */
static bool merge_file(struct merge *self, struct worktrees *worktrees, char *path, GError **error)
{
    g_auto(version) base = version_in(worktrees, self->base, path);
    g_auto(version) ours = version_in(worktrees, self->project, path);
    g_auto(version) theirs = version_in(worktrees, self->worktree, path);
    if (!base.mode)
        base = (struct version){ours.mode, g_string_new(NULL)};
    g_auto(version) result = {theirs.mode == base.mode ? ours.mode : theirs.mode};
    if (version_is_text(&base) && version_is_text(&ours) && version_is_text(&theirs) &&
        !(result.bytes = merge_texts(base.bytes, ours.bytes, theirs.bytes)) &&
        (result.bytes = with_marks(base.bytes, ours.bytes, theirs.bytes)))
        g_ptr_array_add(self->marked, path);
    if (!result.bytes) {
        g_ptr_array_add(self->dropped, path);
        return true;
    }
    struct node node;
    bool ok = tree_store_put(&worktrees->store, &result, &node, error);
    tree_set(self->merged, path, &node);
    return ok;
}

/* Whether the merged tree so far has a file or a link where `path` needs a folder. */
static bool is_blocked(GHashTable *tree, const char *path)
{
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        g_autofree char *folder = g_strndup(path, slash - path);
        const struct node *node = g_hash_table_lookup(tree, folder);
        if (node && !S_ISDIR(node->mode))
            return true;
    }
    return false;
}

bool merge_with_project(struct merge *self, struct worktrees *worktrees, GError **error)
{
    if (!(self->project = tree_of_project(&worktrees->store, worktrees->project, error)))
        return false;
    self->merged = tree_copy(self->project);
    self->marked = g_ptr_array_new();
    self->dropped = g_ptr_array_new();
    bool ok = true;
    for (guint i = 0; ok && i < self->changed->len; i++) {
        char *path = self->changed->pdata[i];
        const struct node *ours = g_hash_table_lookup(self->project, path),
                          *theirs = g_hash_table_lookup(self->worktree, path);
        if (theirs && is_blocked(self->merged, path)) {
            g_ptr_array_add(self->dropped, path);
        } else if (node_equal(ours, g_hash_table_lookup(self->base, path))) {
            tree_set(self->merged, path, theirs);
        } else if (!node_equal(ours, theirs)) {
            ok = merge_file(self, worktrees, path, error);
        }
    }
    return ok;
}

/* After a kill between the two steps, the next merge finds the same changes on both sides. */
bool merge_into_worktree(const struct merge *self, struct worktrees *worktrees, GError **error)
{
    g_autofree char *path = worktree_path(worktrees, self->number);
    g_autofree char *file = worktree_base_path(worktrees, self->number);
    return !self->merged ||
           (tree_apply(&worktrees->store, path, self->worktree, self->merged, error) &&
            tree_save(self->project, file, error));
}

static char *landing_path(const struct worktrees *worktrees, const char *side)
{
    return g_strconcat(worktrees->folder, "/landing.", side, NULL);
}

static bool save_side(const struct merge *self, const struct worktrees *worktrees, GHashTable *tree,
                      const char *side, GError **error)
{
    g_autoptr(GHashTable) part = tree_new();
    for (guint i = 0; i < self->changed->len; i++)
        tree_set(part, self->changed->pdata[i], g_hash_table_lookup(tree, self->changed->pdata[i]));
    g_autofree char *file = landing_path(worktrees, side);
    return tree_save(part, file, error);
}

bool merge_save(const struct merge *self, const struct worktrees *worktrees, GError **error)
{
    return save_side(self, worktrees, self->project, "before", error) &&
           save_side(self, worktrees, self->merged, "after", error);
}

bool merge_into_project(const struct merge *self, const struct worktrees *worktrees, GError **error)
{
    return tree_apply(&worktrees->store, worktrees->project, self->project, self->merged, error);
}

/* Sets `node` to the file `now` without the change from `old` to `new`, if that is possible. */
static bool revert_text(struct worktrees *self, const struct version *now,
                        const struct version *old, const struct version *new, struct node *node)
{
    if (!version_is_text(now) || !version_is_text(old) || !version_is_text(new))
        return false;
    g_auto(version) reverted = {old->mode, merge_texts(new->bytes, now->bytes, old->bytes)};
    return reverted.bytes && tree_store_put(&self->store, &reverted, node, NULL);
}

bool worktrees_take_back(struct worktrees *self, GPtrArray *kept, GError **error)
{
    g_autofree char *before_file = landing_path(self, "before");
    g_autofree char *after_file = landing_path(self, "after");
    g_autoptr(GHashTable) before = tree_load(before_file), after = tree_load(after_file);
    if (!before || !after)
        return error_set_code(error, ERROR_NOT_FOUND, "%s is lost",
                              before ? after_file : before_file);
    g_autoptr(GHashTable) from = tree_new(), to = tree_new();
    g_autoptr(GPtrArray) paths = tree_compare(before, after);
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        g_auto(version) now = version_read(self->project, path);
        g_auto(version) old = version_in(self, before, path), new = version_in(self, after, path);
        bool is_ours = !now.mode || S_ISDIR(now.mode) || version_is_start_of(&now, &new) ||
                       version_is_start_of(&now, &old);
        struct node reverted;
        if (version_equal(&now, &old))
            continue;
        if (is_ours || revert_text(self, &now, &old, &new, &reverted)) {
            tree_set(from, path, now.mode ? &(struct node){now.mode, .digest = "any"} : NULL);
            tree_set(to, path, is_ours ? g_hash_table_lookup(before, path) : &reverted);
        } else {
            g_ptr_array_add(kept, g_strdup(path));
        }
    }
    return tree_apply(&self->store, self->project, from, to, error);
}
