/* A scenario whose changes a model chooses and names. They are of the same kinds, and pass the same
 * checks, as those that a seed draws. The seed still gives the domain, the rules and the wording.
 */
#pragma once

#include "bench/scenario/scenario.h"

struct sampler {
    const char *base_url; /* of a Chat Completions service */
    const char *model;
    const char *key; /* or NULL */
};

/* If the model fails, sets `error` and still gives the turns that were finished, or NULL if none.
 */
struct scenario *sampler_run(const struct sampler *sampler, const struct scenario_options *options,
                             GError **error);
