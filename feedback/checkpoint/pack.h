/* Writes git objects into one new pack, which libgit2 and git then read.
 *
 * libgit2 can only write a file for each object, or a pack after a search for deltas. On a first
 * checkpoint the one takes six times as much CPU and the other far more
 * (docs/guide/checkpoints.md). */
#pragma once

#include "feedback/checkpoint/store.h"

/* Touches no file before the first object. Freeing an unfinished pack discards it. */
typedef struct pack pack;
struct pack *pack_new(const struct store *store, bool compress);
void pack_free(struct pack *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(pack, pack_free)

/* Adds an object, unless this pack has it. A failure is kept for pack_finish. */
void pack_add(struct pack *self, const git_oid *id, git_object_t type, const void *data,
              size_t length);

/* Makes the objects visible, all at once. */
bool pack_finish(struct pack *self, GError **error);

/* What the names of a finished pack's two files start with; NULL if it had no object. */
const char *pack_stem(const struct pack *self);
