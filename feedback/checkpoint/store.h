/* The folder that holds one project's checkpoints, laid out as a bare git repository with no refs:
 *
 *     objects/pack/  the files and the trees (pack.h, trees.h)
 *     journal        the format's version, and the list of checkpoints (journal.h)
 *     listing        how the project looked last time; only a cache (listing.h)
 *
 * Each write is an append or a rename, and objects land before anything names them, so a kill at
 * any point leaves every listed checkpoint whole. */
#pragma once

#include "feedback/checkpoint/checkpoints.h"

struct store {
    const char *root; /* the project */
    const struct store_limits *limits;
    char *path, *packs;
    int lock;
};

/* Makes the store if need be, and holds its lock until store_close. Both pointers are borrowed.
 * A child process, which must not serve its parent's watches, is to `block` on the lock. */
typedef struct store store;
struct store *store_open(const char *root, const struct store_limits *limits, bool block,
                         GError **error);
void store_close(struct store *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(store, store_close)

/* The caller's path of a file in the store. */
char *store_file(const struct store *self, const char *name);

/* The paths of the files in objects/pack. */
GPtrArray *store_pack_files(const struct store *self);

/* Waits until the objects and the journal are on the disk. */
void store_sync(const struct store *self);

/* Whether `bytes` more would leave the free space that the limits ask for. */
bool store_has_room(const struct store *self, guint64 bytes, GError **error);

/* Removes the stores of other projects that have had no checkpoint for 30 days. */
void store_remove_abandoned(const struct store *self);
