/* Numbered copies of the project for sub-agents to work in, and merging their changes back.
 *
 * They are not git's linked worktrees: those start from a commit, are registered in the user's
 * repository and share its branches and its stash. These start from the files as they are, and
 * each has a repository of its own that only borrows the project's objects. One folder holds it
 * all, so that removing it leaves nothing:
 *
 *     N/        a worktree, which later units reuse with whatever was built in it
 *     N.base    the tree of the project when N was last brought up to date
 *     objects/  the trees' content
 *     landing.before, landing.after    the paths that the last merge changed in the project */
#pragma once

#include "feedback/goal/parallel/tree.h"

#define CONFLICT_MARK "<<<<<<< the project"

typedef struct worktrees worktrees;
struct worktrees {
    char *folder;
    const char *project;
    struct tree_store store;
};

/* Makes `folder` if need be. `project` is borrowed. */
struct worktrees *worktrees_open(const char *folder, const char *project, GError **error);
void worktrees_close(struct worktrees *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(worktrees, worktrees_close)

/* The caller's absolute path of worktree `number`. */
char *worktree_path(const struct worktrees *self, int number);

/* Makes it a copy of the project as that is now. */
bool worktree_reset(struct worktrees *self, int number, GError **error);

/* A three-way merge of a worktree into the project. Starts zeroed, but for `number`. */
typedef struct merge {
    int number;
    GHashTable *base, *worktree; /* trees */
    GPtrArray *changed;          /* the paths that differ between those two */

    /* Set by merge_with_project. In a conflict a text gets marks, and any other file stays as the
     * project has it. */
    GHashTable *project, *merged;
    GPtrArray *marked, *dropped; /* the paths of those two kinds */
} merge;

void merge_clear(struct merge *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(merge, merge_clear)

/* ERROR_DENIED is about a file that cannot land. */
bool merge_read(struct merge *self, struct worktrees *worktrees, GError **error);
bool merge_with_project(struct merge *self, struct worktrees *worktrees, GError **error);

/* Whether the worktree's file at `path` has the marks of an earlier conflict. */
bool merge_has_marks(const struct merge *self, const struct worktrees *worktrees, const char *path);

/* Puts the result, if there is one, into the worktree, for its sub-agent to go on from. */
bool merge_into_worktree(const struct merge *self, struct worktrees *worktrees, GError **error);

/* Saves what worktrees_take_back needs, and then, in a second call, changes the project. */
bool merge_save(const struct merge *self, const struct worktrees *worktrees, GError **error);
bool merge_into_project(const struct merge *self, const struct worktrees *worktrees,
                        GError **error);

/* Takes the last saved merge out of the project, however far it had come. Later changes to a file
 * are kept. If they touch the same lines it stays as it is, and its path is added to `kept`, which
 * takes it. ERROR_NOT_FOUND means that no merge is saved. */
bool worktrees_take_back(struct worktrees *self, GPtrArray *kept, GError **error);

/* For the files of this module: the caller's path of the file N.base. */
char *worktree_base_path(const struct worktrees *self, int number);
