/* The paths in the user's git index, which is read when it is first asked and need not exist.
 *
 * libgit2 takes longer to start and to load a large index than the rest of a checkpoint does. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct tracked {
    char *path;
    GString *names; /* each with its terminator */
    GArray *starts; /* their offsets, in git's order */
};

void tracked_init(struct tracked *self, const char *root);
void tracked_clear(struct tracked *self);

/* Whether git tracks the file at relative `path`, or anything in that folder. Of an index that is
 * damaged, split or for SHA-256, it may miss some. */
bool tracked_has(struct tracked *self, const char *path, bool is_folder);
