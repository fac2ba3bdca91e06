#include "feedback/checkpoint/trees.h"

#include "base/error.h"

bool trees_fail(const struct trees *self, GError **error)
{
    const git_error *cause = libgit2()->error_last();
    return error_set(error, "cannot read %s: %s", self->store->path,
                     cause ? cause->message : "libgit2 failed");
}

struct trees *trees_open(const struct store *store, GError **error)
{
    g_autofree char *objects = store_file(store, "objects");
    g_autoptr(trees) self = g_new0(struct trees, 1);
    self->store = store;
    /* The user's git config has no say in the store. */
    for (int level = GIT_CONFIG_LEVEL_SYSTEM; level <= GIT_CONFIG_LEVEL_GLOBAL; level++)
        libgit2()->libgit2_opts(GIT_OPT_SET_SEARCH_PATH, level, "");
    libgit2()->libgit2_opts(GIT_OPT_SET_MWINDOW_FILE_LIMIT, (size_t)64);
    /* By default a large tree is not cached, and is parsed again for each path in it. */
    libgit2()->libgit2_opts(GIT_OPT_SET_CACHE_OBJECT_LIMIT, GIT_OBJECT_TREE, (size_t)64 << 20);
    libgit2()->libgit2_opts(GIT_OPT_SET_CACHE_MAX_SIZE, (ssize_t)64 << 20);
    if (libgit2()->odb_open(&self->objects, objects) == 0 &&
        libgit2()->repository_wrap_odb(&self->repository, self->objects) == 0)
        return g_steal_pointer(&self);
    trees_fail(self, error);
    return NULL;
}

void trees_close(struct trees *self)
{
    libgit2()->repository_free(self->repository);
    libgit2()->odb_free(self->objects);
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
    self->damaged |= libgit2()->odb_read(&object, self->objects, id) < 0;
    return object;
}

GString *trees_content(struct trees *self, const git_oid *id)
{
    g_autoptr(git_odb_object) blob = trees_read(self, id);
    return blob ? g_string_new_len(libgit2()->odb_object_data(blob),
                                   libgit2()->odb_object_size(blob))
                : g_string_new(NULL);
}

git_tree *trees_folder(struct trees *self, const struct entry *entry)
{
    git_tree *tree = NULL;
    if (S_ISDIR(entry->mode))
        self->damaged |= libgit2()->tree_lookup(&tree, self->repository, &entry->id) < 0;
    return tree;
}

static struct entry child_named(const git_tree *tree, const char *name)
{
    return entry_from_tree(tree ? libgit2()->tree_entry_byname(tree, name) : NULL);
}

struct entry trees_find(struct trees *self, const git_oid *tree, const char *path)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    struct entry entry = {S_IFDIR, *tree};
    for (char **name = names; *name; name++) {
        if (entry.mode == MODE_UNSAVED)
            return entry_excluded;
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
        for (size_t i = 0; sides[side] && i < libgit2()->tree_entrycount(sides[side]); i++) {
            const char *name =
                libgit2()->tree_entry_name(libgit2()->tree_entry_byindex(sides[side], i));
            struct entry was = child_named(old, name), is = child_named(new, name);
            if (entry_equal(&was, &is) || (side == 1 && was.mode != MODE_ABSENT))
                continue;
            g_autofree char *below = g_build_filename(path, name, NULL);
            trees_compare(self, below, &was, &is, visit, data);
        }
    }
}
