/* Reading the store's trees, with libgit2.
 *
 * They are git's trees, but exact: an entry has all of its permission bits, and an empty folder is
 * an empty tree. What was there but not saved is a submodule entry, so "absent" is never a guess.
 */
#pragma once

#include "feedback/checkpoint/store.h"

#include <git2.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_odb_object, git_odb_object_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_tree, git_tree_free)

enum { MODE_ABSENT = 0, MODE_UNSAVED = GIT_FILEMODE_COMMIT };

struct entry {
    guint32 mode; /* as from stat, or one of the above */
    git_oid id;
};

extern const struct entry entry_ignored;

/* For a file that is too large or cannot be read. `version` is any bytes that change with it. */
struct entry entry_unsaved(const void *version, size_t length);

struct entry entry_from(const git_tree_entry *source);
bool entry_equal(const struct entry *a, const struct entry *b);
bool entry_is_ignored(const struct entry *entry);
bool entry_is_blob(const struct entry *entry); /* a file or a link that was saved */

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

/* What `tree` has at `path`. Below something unsaved, all is entry_ignored. */
struct entry trees_find(struct trees *self, const git_oid *tree, const char *path);

/* Visits each path at which two entries differ, a folder before its content. It stays out of
 * whatever is unsaved on either side. A root's path is "", and is not visited. */
typedef void change_visitor(const char *path, const struct entry *from, const struct entry *to,
                            void *data);
void trees_compare(struct trees *self, const char *path, const struct entry *from,
                   const struct entry *to, change_visitor *visit, void *data);

/* A patch that `git apply` takes, or with `stat` a line for each file. */
char *trees_diff(struct trees *self, const git_oid *from, const git_oid *to, bool stat,
                 GError **error);
