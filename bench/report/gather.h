/* Finds results, from any number of machines, and merges them. */
#pragma once

#include "bench/report/score.h"

/* A new array of the arms, in the order in which they were given to `run`. Each has its "name",
 * "settings", any "prices", its scored "runs" by seed, and the seeds that are "missing".
 *
 * Runs of one arm whose settings differ are an error, and so are two finished runs of one seed that
 * are not copies of each other. */
cJSON *gather_arms(char *const *folders, const struct scoring *scoring, GError **error);

/* Each returns a part of its first argument, or NULL. */
cJSON *arm_run(const cJSON *arm, double seed);
cJSON *arm_named(const cJSON *arms, const char *name);
