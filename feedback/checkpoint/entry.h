/* One version of one path, as a checkpoint's tree or the journal holds it. */
#pragma once

#include "base/git/libgit2.h"
#include "feedback/checkpoint/oid.h"

#include <sys/stat.h>

enum {
    MODE_ABSENT = 0,
    MODE_UNSAVED = GIT_FILEMODE_COMMIT, /* it was there, but the store has no copy */
    MODE_REPOSITORY = S_IFIFO,          /* a .git; the id is that of its state (git_state.h) */
};

struct entry {
    guint32 mode; /* as from stat, or one of the above */
    git_oid id;
    bool ignored; /* a saved file that git ignores, whose content is never shown */
};

/* What stat says of a file that tells one version from the next. Times are in nanoseconds. */
struct stamp {
    guint64 inode, size, modified, changed;
};

struct stamp stamp_of(const struct stat *status);
bool stamp_equal(const struct stamp *a, const struct stamp *b);

/* An unsaved path whose changes go unseen as well, such as a build folder. */
extern const struct entry entry_excluded;

/* An unsaved path whose changes show: it is too large, or cannot be read. */
struct entry entry_unsaved(const struct stamp *stamp);

/* Folders are equal if all that they hold is. */
bool entry_equal(const struct entry *a, const struct entry *b);

/* The same, but of a folder it compares only the mode. */
bool entry_same_version(const struct entry *a, const struct entry *b);

bool entry_is_excluded(const struct entry *entry);
bool entry_is_blob(const struct entry *entry); /* a file or a link that was saved */

/* A tree has no space for `ignored` but in the mode, where it takes the type of a socket. */
guint32 entry_tree_mode(const struct entry *entry);
struct entry entry_from_tree(const git_tree_entry *source); /* NULL is an absent one */

/* What is at `name` in the open `folder` now. A file's or a link's bytes go into `content`, and
 * a file of more than `limit` bytes is unsaved. */
struct entry entry_read(int folder, const char *name, guint64 limit, GString *content);

/* Only the bytes, for a caller that has the mode and the size already. */
bool entry_read_content(int folder, const char *name, guint32 mode, size_t size, guint64 limit,
                        GString *content);
