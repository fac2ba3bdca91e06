/* What a request shows of its scenario. The model understands a sentence only if the request holds
 * it verbatim, in a message of any role. */
#pragma once

#include "bench/scenario/scenario.h"
#include "bench/sim/request.h"

/* Borrows everything. */
struct sight {
    const struct scenario *scenario;
    const struct request *request;
    int turn;          /* the latest that has a change in view; -1: there is none */
    int first_message; /* the first that shows one of that turn's changes */
    const char *start; /* the same place in the request's prompt */
};

struct sight sight_of(const struct scenario *task, const struct request *request);

/* `text` may be NULL. */
bool sight_shows(const struct sight *sight, const char *text);

/* For a change of the sight's turn. */
bool sight_shows_change(const struct sight *sight, const struct change *change);

/* The latest rule of its kind that is in view while its revocation is not, or NULL. */
const struct rule *sight_rule(const struct sight *sight, enum rule_kind kind);
