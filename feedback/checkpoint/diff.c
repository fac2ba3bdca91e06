/* The difference between two trees, as text. */
#include "feedback/checkpoint/trees.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_diff, libgit2()->diff_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_patch, libgit2()->patch_free)

/* A file is shown only if it is found fit to be. */
struct selection {
    GHashTable *secrets; /* the ids of what ignored files hold */
    GHashTable *paths;
    path_filter *hides;
    void *data;
};

static void note_secret(G_GNUC_UNUSED const char *path, G_GNUC_UNUSED const struct entry *from,
                        const struct entry *to, void *secrets)
{
    if (to->ignored)
        g_hash_table_add(secrets, g_memdup2(&to->id, sizeof to->id));
}

static bool may_show(const struct selection *selection, const struct entry *entry)
{
    return entry->mode != MODE_UNSAVED && entry->mode != MODE_REPOSITORY && !entry->ignored &&
           !g_hash_table_contains(selection->secrets, &entry->id);
}

static void select_path(const char *path, const struct entry *from, const struct entry *to,
                        void *data)
{
    struct selection *selection = data;
    if (may_show(selection, from) && may_show(selection, to) &&
        !(selection->hides && selection->hides(path, selection->data)))
        g_hash_table_add(selection->paths, g_strdup(path));
}

static GHashTable *select_paths(struct trees *self, const struct entry *from,
                                const struct entry *to, path_filter *hides, void *data)
{
    g_autoptr(GHashTable) secrets = g_hash_table_new_full(oid_hash, oid_equal, g_free, NULL);
    trees_compare(self, "", &(struct entry){MODE_ABSENT}, from, note_secret, secrets);
    trees_compare(self, "", from, to, note_secret, secrets);
    git_oid empty = oid_of(GIT_OBJECT_BLOB, "", 0);
    g_hash_table_remove(secrets, &empty);
    struct selection selection = {
        secrets, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL), hides, data};
    trees_compare(self, "", from, to, select_path, &selection);
    return selection.paths;
}

static bool append_patch(GString *out, git_patch *patch, bool stat)
{
    const git_diff_delta *file = libgit2()->patch_get_delta(patch);
    size_t added, removed;
    git_buf text = {0};
    if (stat && libgit2()->patch_line_stats(NULL, &added, &removed, patch) == 0)
        g_string_append_printf(out, "%c %s +%zu -%zu\n", libgit2()->diff_status_char(file->status),
                               file->new_file.path, added, removed);
    else if (libgit2()->patch_to_buf(&text, patch) < 0)
        return false;
    else if (memchr(text.ptr, '\0', text.size)) /* git looks for one only near a file's start */
        g_string_append_printf(out, "Binary file %s differs\n", file->new_file.path);
    else
        g_string_append_len(out, text.ptr, text.size);
    libgit2()->buf_dispose(&text);
    return true;
}

char *trees_diff(struct trees *self, const git_oid *from, const git_oid *to, bool stat,
                 path_filter *hides, void *data, GError **error)
{
    struct entry old_root = {S_IFDIR, *from}, new_root = {S_IFDIR, *to};
    g_autoptr(git_tree) old = trees_folder(self, &old_root), new = trees_folder(self, &new_root);
    g_autoptr(GHashTable) shown = select_paths(self, &old_root, &new_root, hides, data);
    if (!trees_check(self, error))
        return NULL;
    g_autoptr(git_diff) diff = NULL;
    g_autoptr(GString) out = g_string_new(NULL);
    bool done = libgit2()->diff_tree_to_tree(&diff, self->repository, old, new, NULL) == 0;
    for (size_t i = 0; done && i < libgit2()->diff_num_deltas(diff); i++) {
        g_autoptr(git_patch) patch = NULL;
        if (g_hash_table_contains(shown, libgit2()->diff_get_delta(diff, i)->new_file.path))
            done =
                libgit2()->patch_from_diff(&patch, diff, i) == 0 && append_patch(out, patch, stat);
    }
    if (done)
        return g_string_free(g_steal_pointer(&out), false);
    trees_fail(self, error);
    return NULL;
}
