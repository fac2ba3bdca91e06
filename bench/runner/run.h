/* One arm on one seed. It takes two processes:
 *
 *     gateway   stays on this machine's network, with the key, the relay and the meter
 *     driver    its child, in the run's own network: starts the agent, tests, writes the results */
#pragma once

#include "bench/runner/arm.h"
#include "bench/runner/meter.h"
#include "bench/runner/study.h"

/* How a run, or a part of it, ended. These are also the exit statuses of `stamina-bench run`. */
enum run_outcome {
    RUN_SCORED = 0,
    RUN_BAD_SETUP = 2,
    RUN_UNAVAILABLE = 3,
    RUN_CAPPED = 4,
    RUN_INTERRUPTED = 130,
};

struct standing {
    atomic_int turn, passed;
    atomic_bool refused; /* a request, because a cap was reached */
};

/* Counters in memory that all the processes of a study share. */
struct counters {
    struct budget budget;
    atomic_bool stop;
    struct standing standings[];
};

struct assignment {
    const struct study *study;
    const struct arm *arm;
    int seed;
    struct counters *counters;
    struct standing *standing; /* this run's */
};

/* Plays the run from where its results end. The calling process, which must have one thread,
 * becomes the gateway. Says on stderr what went wrong, if anything did. */
enum run_outcome run_play(const struct assignment *assignment);
