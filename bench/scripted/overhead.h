/* What an agent itself costs, against a model that takes no time. The model's steps cycle through a
 * shell command, a new file, and an edit of that file. The agent's first start is not measured. */
#pragma once

#include "bench/runner/arm.h"

enum figure {
    FIGURE_START,      /* milliseconds to the first request */
    FIGURE_STEP_EARLY, /* from a reply to the next request: the median of the first tenth */
    FIGURE_STEP_LATE,  /* and of the last */
    FIGURE_CPU,        /* seconds */
    FIGURE_MEMORY,     /* MiB: the peak of the resident sets of all its processes, added up */
    FIGURE_PROMPT,     /* KB of tools and messages in the first request */
    FIGURES,
};

struct overhead {
    int files, steps; /* in the repository, and to take */
    double figures[FIGURES];
};

/* Fills in the figures from one trial, as trial_run. */
bool overhead_measure(const struct arm *arm, struct overhead *overhead);
