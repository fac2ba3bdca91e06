/* What the coder means the workspace to hold: the last turn's solution, altered by the changes in
 * view under the rules in view, slips and all. A file that should not exist has the empty text. */
#pragma once

#include "bench/sim/desk.h"
#include "bench/sim/sim.h"

struct intent {
    GTree *before, *meant; /* the files as the turn began, and as they should end */
    GTree *right;          /* only to tell that code which is there already needs no more work */
    GPtrArray *paths;      /* where `before` and `meant` differ */
};

void intent_init(struct intent *intent, const struct sight *sight,
                 const struct sim_settings *settings, struct desk *desk);
void intent_clear(struct intent *intent);

/* Whether a survey has shown that the file needs nothing more. */
bool intent_is_met(const struct intent *intent, const char *path, const struct known_file *file);

/* What a file should become, given its text, which may be NULL. Parts that are right already stay
 * so, even if the sentence that asked for them has since gone out of view. */
char *intent_goal(const struct intent *intent, const char *path, const char *text);
