/* Starting a server with its ./run.sh, testing it, and ending it. Each start is on a new port, so a
 * server need not be able to bind one that was just in use. */
#pragma once

#include "bench/tasks/rest/tester/tester.h"

/* Where the server runs: in a sandbox, or plainly on this machine. */
struct launcher {
    struct server server; /* first; launcher_test fills in its `url` and `restart` */

    /* Runs a line of sh in the server's folder, with $PORT and $DATA_DIR. Returns a descriptor that
     * becomes readable when it exits, or -1. */
    int (*start)(struct launcher *self, const char *command, const char *port, GError **error);

    /* Kills all that `start` started, and returns what it printed. */
    char *(*stop)(struct launcher *self);

    bool (*is_interrupted)(const struct launcher *self);

    /* Private. */
    int start_seconds;
    bool is_running;
    char url[32];
};

/* NULL means that the server could not even be tried. */
struct verdict *launcher_test(struct launcher *self, const struct scenario *source, int turn,
                              GError **error);

/* The same for the server in `folder`, as the user, with a temporary $DATA_DIR. `limits` gives the
 * timeout and the most failures. */
struct verdict *launcher_test_folder(const char *folder, const struct scenario *source, int turn,
                                     struct server limits, GError **error);
