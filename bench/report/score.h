/* From the record of one run to its scores. */
#pragma once

#include "base/json.h"

/* For a million tokens. */
struct prices {
    double uncached, cached, output, cache_write;
};

/* How runs are scored. */
struct scoring {
    struct prices prices;
    int last_turn; /* later ones are left out */
};

/* {"seed", "finished", "scores": by measure, "turns_by_retries": [...], "series": a point for each
 * turn, "failures": the failed attempts, "ended_by": a cause if it did not get to the end} */
cJSON *score_run(const cJSON *record, const struct prices *prices);

/* Adds `amount` to a number in `object`, which starts at zero. */
void tally(cJSON *object, const char *key, double amount);

/* Sets a number in `object`, unless it is NAN or infinite. */
void set_measured(cJSON *object, const char *key, double value);

/* Sets the scores of a dependency task. */
void score_graph(cJSON *scores, const cJSON *record);
