/* Which processes came from which command. That is every descendant, whatever it does to get
 * away. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct process_tree {
    int id;      /* the command's serial number; 0 stands for all commands */
    GPid leader; /* its shell */
};

/* Makes this process the parent of every orphan among its descendants. */
void process_tree_adopt_orphans(void);

/* Marks all that this process starts from now on as coming from command `id`. */
void process_tree_mark(int id);

/* Whether anything is left of the command. Much cheaper than listing it. */
bool process_tree_lives(const struct process_tree *tree, GPid supervisor);

/* The GPids to hand to kill() to reach all that is left of the command. */
GArray *process_tree_members(const struct process_tree *tree, GPid supervisor);
