/* Saving the project's files as a tree in the store. */
#pragma once

#include "feedback/checkpoint/trees.h"

enum { FILES_ID_SIZE = 17 };

struct snapshot {
    git_oid tree;
    char id[FILES_ID_SIZE]; /* blind to ignored files; empty if only some are covered */
    guint changes;          /* files, since the last snapshot */
};

/* `wanted` is as for listing_new. Unless it is NULL or there is no last snapshot, the array
 * `written` gets the absolute paths of the first 50 files with new content. ERROR_TIMED_OUT means
 * that the project is over a limit. */
bool snapshot_take(struct snapshot *self, const struct store *store, GHashTable *wanted,
                   cJSON *written, GError **error);
