/* The agent's side of the supervisor: the commands under way, kept current by every wait. Their
 * output is drained for as long as they live, so a server never blocks or gets SIGPIPE. */
#pragma once

#include "tools/shell/exec/capture.h"
#include "tools/shell/exec/containment.h"
#include "tools/shell/exec/process_tree.h"
#include "tools/shell/shell.h"

struct run {
    struct runs *owner;
    struct process_tree tree;
    char *command, *directory;
    int job;       /* its number, once it is a job */
    int status;    /* of its shell; -1 while that runs */
    bool lingers;  /* other processes outlived the shell */
    bool gone;     /* no process is left */
    char *failure; /* why it never started, or was lost */
    int output;
    struct capture capture;
    shell_output_callback *on_output;
    void *data;
};

struct runs {
    GPtrArray *all; /* removing a run frees it */
    GPid supervisor;
    int channel; /* -1 while there is no supervisor */
    int last_id;
    struct shell_filter filter;
};

void runs_init(struct runs *runs);
void runs_clear(struct runs *runs); /* returns once every process has ended */

/* Starts the supervisor, and gives the folders that it could make read-only. */
GStrv runs_connect(struct runs *runs, const char *program, const struct confinement *confinement,
                   GError **error);

struct run *runs_start(struct runs *runs, const struct shell_request *request, enum run_mode mode,
                       const char *directory, const char *output_folder, GError **error);

/* Asks for the end of its whole tree, and does not wait. */
void run_stop(const struct run *run);

enum run_goal { UNTIL_EXITED, UNTIL_GONE };

/* Says whether the goal was reached before the deadline or an interrupt. */
bool run_wait(struct run *run, enum run_goal goal, gint64 deadline);

/* The same, deaf to interrupts. */
bool run_wait_regardless(struct run *run, gint64 deadline);

/* Takes in what has arrived, without waiting. */
void runs_refresh(struct runs *runs);
