/* What a restore must change, and what it must leave alone.
 *
 * The journal says who changed a path: the agent if it changed within a turn, the user if between
 * turns. Where a turn was cut off and it cannot tell, both did. */
#pragma once

#include "feedback/checkpoint/journal.h"

struct restore_aim {
    int target;   /* an index into the journal */
    int end;      /* to undo one turn, its last checkpoint; -1 for all that followed the target */
    bool force;   /* the user's changes go too */
    bool in_turn; /* nobody asked for it, so other sessions' work counts as the user's */
};

struct file_change {
    char *path;
    struct entry have, want;
};

struct restore_plan {
    GArray *changes;      /* each folder before its content */
    GPtrArray *conflicts; /* paths that both changed */
    GPtrArray *kept;      /* that only the user changed */
    GPtrArray *unsaved;   /* that cannot go back, because one side was never saved */
};

/* `now` is the root of the files as they are. The caller ends with trees_check. */
typedef struct restore_plan restore_plan;
struct restore_plan *restore_plan_new(struct trees *trees, const GArray *journal,
                                      const struct restore_aim *aim, const struct entry *now);
void restore_plan_free(struct restore_plan *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(restore_plan, restore_plan_free)

/* Whether the store has, intact, all that the plan would write and all that it would replace. */
bool restore_plan_verify(const struct restore_plan *self, struct trees *trees, GError **error);

/* Changes the project. Each file is replaced in one step, and no link is followed. After a
 * failure it goes on with the other files. */
bool restore_plan_apply(const struct restore_plan *self, struct trees *trees, GError **error);
