/* One session of an agent against a scripted model, in a sandbox that is thrown away afterwards. */
#pragma once

#include "bench/runner/installed_agent.h"
#include "bench/scripted/server.h"

struct trial {
    struct installed_agent *agent;
    int listener; /* where the agent looks for its model */
    struct scripted_server *server;
};

/* An arm on the scripted model for each of the comma-separated `agents`, or for the default agent
 * if that is NULL. On failure it says why on stderr and returns NULL. */
GPtrArray *trial_arms_new(cJSON *settings, const char *agents);

typedef bool trial_function(struct trial *trial, void *data, GError **error);

/* Calls `play` in a child process, because entering the network namespace cannot be undone. The
 * `size` bytes at `data` are copied there and back. Says on stderr what went wrong, if anything
 * did. The calling process must have one thread. */
bool trial_run(const struct arm *arm, trial_function *play, void *data, size_t size);

/* Writing and reading the workspace. A file that is absent holds nothing, not even "". */
bool trial_write(const struct trial *trial, const char *name, const char *text, GError **error);
bool trial_file_holds(const struct trial *trial, const char *name, const char *text);

/* Makes the workspace a git repository with one commit, and starts the model. */
bool trial_begin(struct trial *trial, script_function *script, void *data, GError **error);

/* After this the script's data is safe to read. */
void trial_stop_model(struct trial *trial);

/* Waits for a child of the trial's agent, up to the arm's timeout, and ends it. Returns its exit
 * status, and replaces `*output`, which is the caller's, with its output. */
int trial_finish(const struct trial *trial, struct sandboxed *child, char **output);

/* Has the model make one call. */
void trial_call(const struct trial *trial, struct exchange *exchange, const struct step *step);
