#include "feedback/checkpoint/trees.h"

#include "base/error.h"
#include "feedback/checkpoint/pack.h"

#include <sys/stat.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_diff, git_diff_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_patch, git_patch_free)

const struct entry entry_ignored = {MODE_UNSAVED, {"ignored"}};
static const struct entry absent;

struct entry entry_unsaved(const void *version, size_t length)
{
    return (struct entry){MODE_UNSAVED, pack_hash(GIT_OBJECT_COMMIT, version, length)};
}

struct entry entry_from(const git_tree_entry *source)
{
    if (!source)
        return absent;
    return (struct entry){git_tree_entry_filemode_raw(source), *git_tree_entry_id(source)};
}

bool entry_equal(const struct entry *a, const struct entry *b)
{
    return a->mode == b->mode && git_oid_equal(&a->id, &b->id);
}

bool entry_is_ignored(const struct entry *entry)
{
    return entry_equal(entry, &entry_ignored);
}

bool entry_is_blob(const struct entry *entry)
{
    return S_ISREG(entry->mode) || S_ISLNK(entry->mode);
}

static bool fail_with_git(const struct trees *self, GError **error)
{
    const git_error *cause = git_error_last();
    return error_set(error, "cannot read %s: %s", self->store->path,
                     cause ? cause->message : "libgit2 failed");
}

struct trees *trees_open(const struct store *store, GError **error)
{
    g_autofree char *objects = store_file(store, "objects");
    g_autoptr(trees) self = g_new0(struct trees, 1);
    self->store = store;
    git_libgit2_init();
    /* The user's git config has no say in the store. */
    for (int level = GIT_CONFIG_LEVEL_SYSTEM; level <= GIT_CONFIG_LEVEL_GLOBAL; level++)
        git_libgit2_opts(GIT_OPT_SET_SEARCH_PATH, level, "");
    git_libgit2_opts(GIT_OPT_SET_MWINDOW_FILE_LIMIT, (size_t)64);
    if (git_odb_open(&self->objects, objects) == 0 &&
        git_repository_wrap_odb(&self->repository, self->objects) == 0)
        return g_steal_pointer(&self);
    fail_with_git(self, error);
    return NULL;
}

void trees_close(struct trees *self)
{
    git_repository_free(self->repository);
    git_odb_free(self->objects);
    git_libgit2_shutdown();
    g_free(self);
}

bool trees_check(const struct trees *self, GError **error)
{
    return !self->damaged ||
           error_set(error, "part of the checkpoint is missing from %s, or is damaged",
                     self->store->path);
}

git_odb_object *trees_read(struct trees *self, const git_oid *id)
{
    git_odb_object *object = NULL;
    self->damaged |= git_odb_read(&object, self->objects, id) < 0;
    return object;
}

git_tree *trees_folder(struct trees *self, const struct entry *entry)
{
    git_tree *tree = NULL;
    if (S_ISDIR(entry->mode))
        self->damaged |= git_tree_lookup(&tree, self->repository, &entry->id) < 0;
    return tree;
}

static struct entry child_named(const git_tree *tree, const char *name)
{
    return entry_from(tree ? git_tree_entry_byname(tree, name) : NULL);
}

struct entry trees_find(struct trees *self, const git_oid *tree, const char *path)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    struct entry entry = {S_IFDIR, *tree};
    for (char **name = names; *name; name++) {
        if (entry.mode == MODE_UNSAVED)
            return entry_ignored;
        g_autoptr(git_tree) folder = trees_folder(self, &entry);
        entry = child_named(folder, *name);
    }
    return entry;
}

void trees_compare(struct trees *self, const char *path, const struct entry *from,
                   const struct entry *to, change_visitor *visit, void *data)
{
    if (entry_equal(from, to))
        return;
    if (*path && !(S_ISDIR(from->mode) && from->mode == to->mode))
        visit(path, from, to, data);
    if (from->mode == MODE_UNSAVED || to->mode == MODE_UNSAVED)
        return;
    g_autoptr(git_tree) old = trees_folder(self, from), new = trees_folder(self, to);
    const git_tree *sides[] = {old, new};
    for (int side = 0; side < 2; side++) {
        for (size_t i = 0; sides[side] && i < git_tree_entrycount(sides[side]); i++) {
            const char *name = git_tree_entry_name(git_tree_entry_byindex(sides[side], i));
            struct entry was = child_named(old, name), is = child_named(new, name);
            if (entry_equal(&was, &is) || (side == 1 && was.mode != MODE_ABSENT))
                continue;
            g_autofree char *below = g_build_filename(path, name, NULL);
            trees_compare(self, below, &was, &is, visit, data);
        }
    }
}

static bool append_patch(GString *out, git_patch *patch, bool stat)
{
    const git_diff_delta *file = git_patch_get_delta(patch);
    size_t added, removed;
    git_buf text = {0};
    if (stat && git_patch_line_stats(NULL, &added, &removed, patch) == 0)
        g_string_append_printf(out, "%c %s +%zu -%zu\n", git_diff_status_char(file->status),
                               file->new_file.path, added, removed);
    else if (git_patch_to_buf(&text, patch) < 0)
        return false;
    else if (memchr(text.ptr, '\0', text.size)) /* git looks for one only near a file's start */
        g_string_append_printf(out, "Binary file %s differs\n", file->new_file.path);
    else
        g_string_append_len(out, text.ptr, text.size);
    git_buf_dispose(&text);
    return true;
}

char *trees_diff(struct trees *self, const git_oid *from, const git_oid *to, bool stat,
                 GError **error)
{
    g_autoptr(git_tree) old = trees_folder(self, &(struct entry){S_IFDIR, *from});
    g_autoptr(git_tree) new = trees_folder(self, &(struct entry){S_IFDIR, *to});
    if (!trees_check(self, error))
        return NULL;
    g_autoptr(git_diff) diff = NULL;
    g_autoptr(GString) out = g_string_new(NULL);
    bool done = git_diff_tree_to_tree(&diff, self->repository, old, new, NULL) == 0;
    for (size_t i = 0; done && i < git_diff_num_deltas(diff); i++) {
        /* An unsaved file is no news, and nor is one that was unsaved on the other side. */
        const char *path = git_diff_get_delta(diff, i)->new_file.path;
        if (trees_find(self, from, path).mode == MODE_UNSAVED ||
            trees_find(self, to, path).mode == MODE_UNSAVED)
            continue;
        g_autoptr(git_patch) patch = NULL;
        done = git_patch_from_diff(&patch, diff, i) == 0 && append_patch(out, patch, stat);
    }
    if (done)
        return g_string_free(g_steal_pointer(&out), false);
    fail_with_git(self, error);
    return NULL;
}
