/* What the files that implement checkpoints.h share. */
#pragma once

#include "feedback/checkpoint/activity.h"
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

    /* The last one but for CHECKPOINT_SYNC; 0 and "" if it failed. */
    gint64 last;
    char files_id[FILES_ID_SIZE];
    char *failure;   /* the last that the user was told of */
    cJSON *unlisted; /* the "files" and "paths" that syncs have found since */

    /* Whose the changes are: see attribution.c. */
    const char *author; /* the id of the session whose work this one's changes are */
    struct shell *shell;
    bool attended;
    struct watcher watcher;
    int commands;    /* how many have started and not ended */
    bool only_reads; /* the shell is running a command that can change nothing */
    struct activity activity;
    char *activity_path;
    int activity_fd;
    int job_exit;      /* readable when a job's process ends, or -1 */
    struct edit *edit; /* the file tool that is running */
};

/* Starts a checkpoint in a child process. None may be pending. `next` is the session's activity
 * from then on. */
void checkpoints_start(struct checkpoints *self, enum checkpoint_kind kind, const char *label,
                       const struct activity *next);

/* Takes a snapshot in this process and completes the draft `record` with it. That joins the
 * journal, unless it says nothing new: then it gets the id of the last one. */
bool checkpoints_save(struct checkpoints *self, const struct store *store, cJSON *record,
                      const struct snapshot_request *request, GError **error);

/* Fetches the store of a resumed session whose folder has been moved here. */
void checkpoints_follow_session(struct checkpoints *self);

/* Makes the file that tells other sessions what this one is doing. The store must exist. */
void checkpoints_open_activity(struct checkpoints *self);

/* The activity that starts now. */
struct activity attribution_next(struct checkpoints *self);

/* Tells other sessions of the activity in force, and waits for the end of its jobs. */
void attribution_publish(struct checkpoints *self);
void attribution_ignore_jobs(struct checkpoints *self);

/* If any job is running, brings the journal up to date, so that the time in which the job may have
 * written stays short. */
void attribution_check_jobs(struct checkpoints *self);

/* These go right around a tool that writes the files which its arguments name. */
void edit_begin(struct checkpoints *self, const struct tool_call *call);
void edit_end(struct checkpoints *self);

/* The store, locked, with its journal and its trees. */
struct lookup {
    struct store *store;
    GArray *journal;
    struct trees *trees;
    struct cursor cursor; /* this session's */
};

/* Waits for the pending checkpoint first. */
typedef struct lookup lookup;
struct lookup *lookup_open(struct checkpoints *owner, GError **error);
void lookup_close(struct lookup *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lookup, lookup_close)

/* Reads the journal again. Indexes into it stay valid. */
bool lookup_refresh(struct lookup *self, const struct checkpoints *owner, GError **error);

/* The index of the checkpoint that `name` stands for, or with NULL of the one that undo goes back
 * to. It is -1 if there is none, or if that one failed. */
int lookup_find(const struct lookup *self, const struct checkpoints *owner, const char *name,
                GError **error);
