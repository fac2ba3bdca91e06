/* A session's checkpoints: the project's files at given moments, in a private store that every
 * session of the project shares. The work tree and the user's .git are only read, until a restore.
 *
 * Checkpoints are numbered from 1. A function that takes a `name` accepts a number, "green" (the
 * last one) or "start" (the session's first). */
#pragma once

#include "context/log/history.h"
#include "feedback/hook.h"
#include "tools/shell/shell.h"

struct store_limits {
    guint64 file_bytes;    /* a larger file is noted but not saved */
    guint64 store_bytes;   /* past this, the oldest checkpoints go */
    guint64 free_bytes;    /* what must stay free on the store's disk */
    guint files, kept;     /* in one checkpoint; checkpoints in the store */
    double seconds;        /* for one checkpoint; 0: no limit */
    guint64 ignored_bytes; /* of ignored files in one checkpoint */
};

/* Touches no file. `history` must outlive it. With NULL `limits` no checkpoint is ever taken. */
typedef struct checkpoints checkpoints;
struct checkpoints *checkpoints_new(const char *root, struct history *history,
                                    const struct store_limits *limits);
void checkpoints_free(struct checkpoints *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(checkpoints, checkpoints_free)

/* Has what the commands and the jobs of `shell` change count as the agent's. `attended` says that a
 * user is at work between turns. `shell` may be freed first, but then no other call may follow. */
void checkpoints_observe(struct checkpoints *self, struct shell *shell, bool attended);

/* For a sub-agent: what it changes counts as the work of the session `id`, which is borrowed. */
void checkpoints_work_for(struct checkpoints *self, const char *id);

/* For its parent: counts the files of its "checkpoint" event with our own next checkpoint. */
void checkpoints_include(struct checkpoints *self, const cJSON *event);

/* Takes the checkpoints around each turn, and notes what tools change. Its data is a struct
 * checkpoints. */
extern const struct hook checkpoints_hook;

enum checkpoint_kind {
    CHECKPOINT_BEFORE, /* a turn; `label` is its prompt */
    CHECKPOINT_STEP,   /* within a turn; not listed again if nothing changed */
    CHECKPOINT_AFTER,
    CHECKPOINT_BETWEEN, /* what either becomes outside a turn */
    CHECKPOINT_SAFETY,  /* before a restore */
    CHECKPOINT_RESTORED,
    CHECKPOINT_SYNC, /* where the author of changes may change; never listed */
};

/* Starts a checkpoint in a child process, once the pending one is done. */
void checkpoints_begin(struct checkpoints *self, enum checkpoint_kind kind, const char *label);

/* Waits for the pending checkpoint, if any, and returns the id of the files in the last one,
 * borrowed until the next call. Two ids are equal if no file differs but ignored ones.
 * NULL means unknown: checkpoints are off, that one failed (the user has been told), or an
 * interrupt came. */
const char *checkpoints_wait(struct checkpoints *self);

/* Both at once, for a CHECKPOINT_STEP: the id of the files as they are now. */
const char *checkpoints_take(struct checkpoints *self, const char *label);

/* Marks the last checkpoint with a test run's verdict. */
void checkpoints_mark(struct checkpoints *self, bool green);

/* Within a turn, what changes between these two is the agent's. They go around any program that
 * works for the agent and does not go through the shell. They nest, and `self` may be NULL.
 * False means an interrupt: then neither run the program nor call the second. */
bool checkpoints_command_starts(struct checkpoints *self);
void checkpoints_command_ended(struct checkpoints *self);

enum restore_flags {
    RESTORE_FILES = 1,
    RESTORE_CONVERSATION = 2,
    RESTORE_BOTH = 3,
    RESTORE_FORCE = 4, /* also overwrite what someone else changed, or may have */
};

struct restore_result {
    char *report;  /* first what was left out and why, then the checkpoint, then the files */
    bool complete; /* nothing was left out */
    bool forcible; /* the same call with RESTORE_FORCE would take back more */
    char *prompt;  /* if the conversation went back to the start of a turn, what the user said */
};

typedef struct restore_result restore_result;
void restore_result_free(struct restore_result *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(restore_result, restore_result_free)

/* Takes back the agent's work since a checkpoint, or with NULL `name` the session's last turn that
 * is still in effect. It takes a checkpoint first.
 *
 * NULL with ERROR_NOT_FOUND means that there is nothing to go back to, and with ERROR_DENIED that
 * someone else changed the same lines, so nothing was done. Between turns it tells the model
 * whatever that must know. Within one it leaves such files out if it can and restores the rest, and
 * the report is for the caller to pass on. */
struct restore_result *checkpoints_restore(struct checkpoints *self, const char *name,
                                           enum restore_flags flags, GError **error);

/* The same for a caller that needs only the report. */
char *checkpoints_rollback(struct checkpoints *self, const char *name, enum restore_flags flags,
                           GError **error);

/* A unified diff for the caller to free, in any encoding; with `stat`, a line for each file.
 * Ignored files are never in it, and within a turn nor are those that the read gate closes. NULL
 * `from` is where `undo` would go back to, and NULL `to` is the files as they are now. */
char *checkpoints_diff(struct checkpoints *self, const char *from, const char *to, bool stat,
                       GError **error);

/* The caller's list of the session's checkpoints, or with `all` the project's, oldest first:
 * {"id", "time" (Unix ms), "session", "turn", "kind" ("before", "step", "after", "between",
 * "safety" or "restored"), "label", "files" (changed since the last), "tests"? ("green" or "red"),
 * "failure"?} */
cJSON *checkpoints_list(struct checkpoints *self, bool all, GError **error);

/* An item of that list in one line, without its id and its time. */
char *checkpoint_summary(const cJSON *checkpoint);
