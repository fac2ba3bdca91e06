/* The folder that holds one project's checkpoints, laid out as a bare git repository with no refs:
 *
 *     objects/   the files and the trees: a pack for each snapshot (pack.h, trees.h), and a loose
 *                object for each version that a file tool read or wrote
 *     journal    the format's version, the checkpoints, and who changed what (journal.h)
 *     active/    what each running session is doing (activity.h)
 *     listing    how the project looked last time; only a cache (listing.h)
 *
 * Each write is an append or a rename, and objects land before anything names them, so a kill at
 * any point leaves every listed checkpoint whole. */
#pragma once

#include "feedback/checkpoint/checkpoints.h"
#include "feedback/checkpoint/oid.h"

struct store {
    const char *root; /* the project */
    const struct store_limits *limits;
    char *path, *packs;
    int lock;
};

/* The folder of the store for the project at `root`, which need not exist. */
char *store_path(const char *root);

/* If `root` has no store and the folder `former` is gone, takes over the store that had it. */
void store_adopt(const char *root, const char *former);

/* Makes the store if need be, and holds its lock until store_close. Both pointers are borrowed.
 * A child process, which must not serve its parent's watches, is to `block` on the lock. */
typedef struct store store;
struct store *store_open(const char *root, const struct store_limits *limits, bool block,
                         GError **error);
void store_close(struct store *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(store, store_close)

/* The caller's path of a file in the store. */
char *store_file(const struct store *self, const char *name);

/* The paths of what is in one of its folders. */
GPtrArray *store_list(const struct store *self, const char *name);

/* The paths of all files that hold objects, packed or loose. */
GPtrArray *store_object_files(const struct store *self);

/* Saves one blob, whose id the caller has worked out. */
bool store_add_blob(const struct store *self, const git_oid *id, const GString *content);

/* Waits until the objects and the journal are on the disk. */
void store_sync(const struct store *self);

/* Whether `bytes` more would leave the free space that the limits ask for. */
bool store_has_room(const struct store *self, guint64 bytes, GError **error);

/* Removes the stores of other projects that have had no checkpoint for 30 days. */
void store_remove_abandoned(const struct store *self);
