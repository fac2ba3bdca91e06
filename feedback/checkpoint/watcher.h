/* Whether anything in the project has changed since the last snapshot, without a look at each file.
 *
 * It only ever saves work: where the kernel cannot tell, as on a network file system or past a
 * limit on watches, the answer is always yes. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct watcher {
    int fd;       /* -1: it cannot tell. A snapshot's process shares it, and adds the watches */
    guint left;   /* how many more watches this snapshot may add */
    bool changed; /* an event has been read since watcher_reset */
};

void watcher_init(struct watcher *self);
void watcher_clear(struct watcher *self); /* from now on it cannot tell */

/* Watches a folder's entries, or a file. A failure clears the watcher. `self` may be NULL. */
void watcher_add(struct watcher *self, const char *folder, const char *relative);

bool watcher_saw_change(struct watcher *self);

/* Forgets what has happened so far, since a snapshot is about to start. */
void watcher_reset(struct watcher *self);

/* Forgets that absolute `path` was written since the last call of any of these, and the temporary
 * file that may have served for it. */
void watcher_discount(struct watcher *self, const char *path);
