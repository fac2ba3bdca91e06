/* Reading the store's trees, with libgit2.
 *
 * They are git's trees, but exact: an entry has all of its permission bits, and an empty folder is
 * an empty tree. An unsaved path is a submodule entry, so "absent" is never a guess. */
#pragma once

#include "feedback/checkpoint/entry.h"
#include "feedback/checkpoint/store.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_odb_object, libgit2()->odb_object_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_tree, libgit2()->tree_free)

struct trees {
    const struct store *store;
    git_odb *objects;
    git_repository *repository;
    bool damaged; /* an object could not be read; it then counts as empty */
};

typedef struct trees trees;
struct trees *trees_open(const struct store *store, GError **error);
void trees_close(struct trees *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(trees, trees_close)

/* Fails if any read so far has. */
bool trees_check(const struct trees *self, GError **error);

/* Both are the caller's, or NULL. Anything but a folder has no tree. */
git_odb_object *trees_read(struct trees *self, const git_oid *id);
git_tree *trees_folder(struct trees *self, const struct entry *entry);

/* The caller's copy of a blob, which is empty if that is damaged. */
GString *trees_content(struct trees *self, const git_oid *id);

/* What `tree` has at `path`. Below something unsaved, all is entry_excluded. */
struct entry trees_find(struct trees *self, const git_oid *tree, const char *path);

/* Visits each path at which two entries differ, a folder before its content. It stays out of
 * whatever is unsaved on either side. A root's path is "", and is not visited. */
typedef void change_visitor(const char *path, const struct entry *from, const struct entry *to,
                            void *data);
void trees_compare(struct trees *self, const char *path, const struct entry *from,
                   const struct entry *to, change_visitor *visit, void *data);

/* Whether the content at a relative path must not be shown. */
typedef bool path_filter(const char *path, void *data);

/* A patch that `git apply` takes, or with `stat` a line for each file. It leaves out ignored
 * files, copies of them, and those that `hides`, which may be NULL, holds for. */
char *trees_diff(struct trees *self, const git_oid *from, const git_oid *to, bool stat,
                 path_filter *hides, void *data, GError **error);

/* Sets `error` to what libgit2 last said. */
bool trees_fail(const struct trees *self, GError **error);
