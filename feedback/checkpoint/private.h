/* What checkpoints.c, which takes checkpoints, shares with the files that use them. */
#pragma once

#include "feedback/checkpoint/journal.h"
#include "feedback/checkpoint/snapshot.h"

struct checkpoints {
    char *root;
    struct history *history;
    struct store_limits limits;
    bool off, in_turn;
    GHashTable *wanted; /* the paths that tools wrote, and their folders */

    /* The pending checkpoint. */
    GPid child;
    int answer;
    cJSON *draft;

    /* The last one; 0 and "" if it failed. */
    gint64 last;
    char files_id[FILES_ID_SIZE];
    char *failure; /* the last that the user was told of */
};

/* The store, locked, with its journal and its trees. */
struct archive {
    struct store *store;
    GArray *journal;
    struct trees *trees;
    struct standing standing; /* this session's */
};

/* Waits for the pending checkpoint first. */
typedef struct archive archive;
struct archive *archive_open(struct checkpoints *owner, GError **error);
void archive_close(struct archive *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(archive, archive_close)

/* The index of the checkpoint that `name` stands for, or with NULL of the one that undo goes back
 * to. It is -1 if there is none, or if that one failed. */
int archive_find(const struct archive *self, const struct checkpoints *owner, const char *name,
                 GError **error);

/* Completes a draft with a snapshot's outcome. */
void record_set_snapshot(cJSON *record, const struct snapshot *snapshot);
