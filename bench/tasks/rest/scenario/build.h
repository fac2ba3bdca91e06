/* Putting a scenario together, turn by turn, whoever chooses its changes. */
#pragma once

#include "bench/tasks/rest/scenario/scenario.h"

/* A scenario with its domain and no turns. */
struct scenario *build_start(const struct scenario_options *options);

/* Both open the next turn. The second also draws whether it gives or withdraws a standing rule. */
struct turn *build_open_bare_turn(struct scenario *self);
struct turn *build_open_turn(struct scenario *self);

/* These do so in the open turn, where the rule must not be, or must be, in force. Each lends the
 * rule, for its sentence to be set. */
struct rule *build_give_rule(struct scenario *self, enum rule_kind kind, int value);
struct rule *build_revoke_rule(struct scenario *self, enum rule_kind kind);

/* Fills a scenario that has no turn yet with the hard turns of `source`. */
void build_from_timeline_take(struct scenario *self, struct timeline *source);

/* Adds `change` to the open turn, with a sentence if it has none. Refuses one that does not fit the
 * schema, that changes nothing, or whose subject this turn has changed already. */
bool build_add(struct scenario *self, const struct change *change, GError **error);

/* Takes the open turn back, with its rule. */
void build_drop_turn(struct scenario *self);

/* Writes the open turn's prompt. */
void build_close_turn(struct scenario *self);

/* The changes of a turn that the seed chooses. */
void build_draw_turn(struct scenario *self);
