/* A scenario whose changes a model chooses and names. They are of the same kinds, and pass the same
 * checks, as those that a seed draws. The seed still gives the domain, rules and wording. */
#pragma once

#include "bench/tasks/rest/scenario/scenario.h"

struct sampler {
    const char *base_url; /* of a Chat Completions service */
    const char *model;
    const char *key; /* or NULL */
};

/* Adds the next turn to a scenario that was loaded or comes from build_start. If the model fails,
 * the scenario is as it was. */
bool sampler_add_turn(const struct sampler *sampler, struct scenario *self, GError **error);
