/* The project's files and folders in the order of the walk, each with its stamp and its id.
 *
 * The store keeps the last listing. A checkpoint first checks its stamps, on several threads, and
 * then walks and reads only where one has changed. */
#pragma once

#include "feedback/checkpoint/trees.h"

#include <sys/stat.h>

/* A restore writes each file under this name before it renames it. No listing has it. */
#define RESTORE_SCRATCH ".stamina-restore"

struct stamp {
    guint64 inode, size, modified, changed; /* times are in nanoseconds */
};

struct stamp stamp_of(const struct stat *status);

struct item {
    struct stamp stamp;
    guint64 rules;      /* the walk's digest of them */
    guint64 digest;     /* of all but ignored files, here and below */
    struct entry entry; /* until the item is `saved`, the id is that of its last version */
    guint32 last_mode;
    guint32 path;  /* an offset into the listing's paths */
    guint32 below; /* how many of the items that follow are in this folder */
    bool saved;    /* the store has this version, and all that is below */
    bool settled;  /* old enough that any further change will show in the stamp */
    bool wanted;   /* ignored, but covered all the same */
};

struct listing {
    GArray *items; /* the first is the root */
    GString *paths;
    struct stamp index; /* of the user's git index */
    guint64 unsaved_bytes;
    guint removed; /* files that the last listing had */
    bool is_first; /* there is no last listing */
    bool partial;  /* the root is too wide to cover whole */
};

/* Lists the project, but reads no file. Ignored paths are covered if git tracks them, if they were
 * covered so before, or if they and their folders are in the set `wanted`. */
typedef struct listing listing;
struct listing *listing_new(const struct store *store, GHashTable *wanted, GError **error);
void listing_free(struct listing *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(listing, listing_free)

/* Makes it the store's last listing. The store must have all that it names. */
void listing_keep(const struct listing *self, const struct store *store);

/* Has the next checkpoint save everything afresh. */
void listing_forget(const struct store *store);

/* The last listing, checked against the project. With none, it is empty. */
struct last_listing {
    const struct item *items;
    const char *paths;
    guint count;
    bool same_index;
    bool *current; /* by item: its stamp is as it was */
    GMappedFile *file;
};

void last_listing_init(struct last_listing *self, const struct store *store,
                       const struct stamp *index);
void last_listing_clear(struct last_listing *self);
