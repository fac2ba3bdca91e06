/* The sentences that ask for requirements, from wording.txt. Results are the caller's. */
#pragma once

#include "bench/tasks/rest/hard/scenario/timeline.h"
#include "bench/tasks/rest/scenario/rng.h"

/* `group` is "ask" or "again". Fields are named as the timeline last named them. `number` stands
 * for the requirement's own, unless it is NULL. */
char *hard_prose_request(const struct timeline *source, const struct requirement *wanted,
                         const char *group, const char *number, struct rng *rng);

/* The definition of its kind, with it as the example; NULL if the kind needs none. */
char *hard_prose_definition(const struct timeline *source, const struct requirement *wanted);

char *hard_prose_interaction(const struct interaction *interaction);
