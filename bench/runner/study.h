/* Every arm on every seed, a few runs at a time. */
#pragma once

#include "base/cli.h"
#include "bench/runner/arm.h"

typedef struct study {
    GPtrArray *arms;   /* of struct arm */
    struct arm *trunk; /* with --fork-at, what plays the shared turns; or NULL */
    cJSON *seeds;
    char *folder; /* absolute */
    int jobs;
    int shard, shards; /* takes run number `shard`, from 0, of each `shards` */
    gint64 token_cap;  /* 0: none */
    double cost_cap;   /* likewise */
    bool watch;
} study;

/* Reads the flags of `run`, and `more_options`, from the shell words of `preset`, if any, and then
 * from `argv`, which stays as it is. On bad usage it says why and returns NULL. */
struct study *study_parse(const struct command *command, const GOptionEntry *more_options,
                          const char *preset, int argc, char **argv);
void study_free(struct study *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(study, study_free)

/* The folder of a run or, with a `name`, a file in it. */
char *study_path(const struct study *self, const struct arm *arm, int seed, const char *name);

/* The "study" of a header. */
cJSON *study_describe(const struct study *self);

/* fork.c: makes the trunk from the first arm, and checks that every arm can go on from it. */
bool study_fork_at(struct study *self, int turn, GError **error);

/* Plays what is left of it, with progress on stderr. Returns an enum run_outcome. */
int study_run(const struct study *self);
