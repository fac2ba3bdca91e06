/* Which processes came from which command. On Linux that is every descendant, whatever it does
 * to get away; elsewhere it is the command's process group. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#ifdef __linux__
enum { LINEAGE_ADOPTS = 1 };
#else
enum { LINEAGE_ADOPTS = 0 };
#endif

struct lineage {
    int id;      /* the command's serial number; 0 stands for all commands */
    GPid leader; /* its shell */
};

/* Makes this process the parent of every orphan among its descendants, if LINEAGE_ADOPTS. */
void lineage_adopt_orphans(void);

/* Marks all that this process starts from now on as coming from command `id`. */
void lineage_mark(int id);

/* Whether anything is left of the command. Much cheaper than listing it. */
bool lineage_lives(const struct lineage *lineage, GPid supervisor);

/* The GPids to hand to kill() to reach all that is left of the command. */
GArray *lineage_members(const struct lineage *lineage, GPid supervisor);
