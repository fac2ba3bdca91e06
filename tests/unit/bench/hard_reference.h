/* Measuring the hard level, and running its tester against the reference solution. */
#pragma once

#include "bench/tasks/rest/hard/scenario/spec.h"
#include "tests/unit/bench/reference.h"

struct scenario *hard_draw(int seed, int turns);

struct hard_mix {
    int new_kind;        /* turns that define a kind of behaviour */
    int new_interaction; /* turns that only settle a new interaction */
    int long_ago;        /* turns with a request that rests on what was said LONG_AGO or before */
};

/* A kind or an interaction counts only in a turn that adds code to the reference solution. */
struct hard_mix hard_measure(const struct scenario *source);

/* Prints the feedback, if it fails. */
bool hard_reference_passes(const struct scenario *source, int turn);

/* What is withheld: a kind's or an interaction's name, or how a change was asked for. */
const char *hard_omission_name(const struct timeline_item *item);

/* Whether leaving it out changes the reference solution, and nothing else in its turn needs it. */
bool hard_can_withhold(const struct scenario *source, const struct timeline_item *item);

/* Whether the reference without it fails by a wrong answer. A crash does not count. */
bool hard_omission_is_caught(const struct scenario *source, const struct timeline_item *item);
