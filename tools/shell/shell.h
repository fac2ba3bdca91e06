/* Running the commands of the model, the user and the tests. They all go to one supervisor
 * process, which starts with the first of them, contains them, and ends them when we end.
 * Each command is a fresh bash with no terminal and no input. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { SHELL_COMMAND_LIMIT = 120000 }; /* bytes; Linux takes 128 KiB in one argument */
enum { SHELL_OUTPUT_LIMIT = 16000 };   /* bytes in a result */

/* False, with a message for the model, past SHELL_COMMAND_LIMIT. */
bool shell_command_fits(const char *command, GError **error);

struct shell_settings {
    const char *root;            /* the project: writable, and where commands start */
    const char *const *writable; /* more writable folders, or NULL; "/" lifts the limit */
    bool uncontained;            /* ask nothing of the kernel, and limit no write */
    const char *output_folder;   /* keeps long output; NULL: none is kept */
    const char *program;         /* the stamina binary; NULL: this program */

    /* For protect/protection.h, which is also off with no `own_folder`. */
    bool unprotected;
    const char *own_folder;
    const char *const *agent_config, *const *agent_state, *const *skills;
};

typedef struct shell shell;
struct shell *shell_new(const struct shell_settings *settings); /* starts nothing */
void shell_free(struct shell *self);                            /* ends every job */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(shell, shell_free)

/* Adds to the environment of every later command. */
void shell_set_variable(struct shell *self, const char *name, const char *value);

/* Those additions, each "NAME=value", borrowed; or NULL. */
const char *const *shell_variables(const struct shell *self);

/* Gets stdout and stderr, merged, as they come: raw bytes, split anywhere. It never waits. */
typedef void shell_output_callback(const char *bytes, size_t length, void *data);

struct shell_request {
    const char *command;
    const char *directory;            /* NULL: the root */
    const char *const *environment;   /* additions, each "NAME=value", or NULL */
    double timeout;                   /* seconds, after which its whole tree is ended; 0: none */
    size_t output_limit;              /* 0: SHELL_OUTPUT_LIMIT */
    bool background;                  /* return after a moment, leaving it to run as a job */
    bool stop_leftovers;              /* end what it leaves running, instead of making that a job */
    bool by_user;                     /* it may change the protected places */
    bool discard_output;              /* only `on_output` gets it */
    shell_output_callback *on_output; /* optional */
    void *data;
};

struct shell_result {
    int status; /* the exit status, or 128 plus the signal; -1 if it still runs */
    bool timed_out, interrupted;
    int job;      /* the job that holds what still runs, or 0 */
    char *output; /* valid UTF-8: all of it, or its head and tail and where the whole is */
    char *denial; /* for the model, if the sandbox seems to have denied something; or NULL */
};

typedef struct shell_result shell_result;
void shell_result_free(struct shell_result *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(shell_result, shell_result_free)

/* Returns when the command's shell exits, even if a child holds its output open. The policy is
 * not consulted. A command that only reads gets nothing to write to. NULL means that it could not
 * be run. */
struct shell_result *shell_run(struct shell *self, const struct shell_request *request,
                               GError **error);

/* The output of `code`, byte for byte and unredacted. NULL if it is not sure to only read, fails,
 * or is slow. */
GString *shell_list(struct shell *self, const char *code, const char *directory);

/* Hears of every shell_run that may write. If `before` returns false, which it does only for an
 * interrupt, the command is not started and `after` is not called. */
struct shell_observer {
    bool (*before)(void *data);
    void (*after)(void *data);
    void *data;
};
void shell_observe(struct shell *self, const struct shell_observer *observer);

/* Rewrites each command's output before it is redacted, cut short or saved. `text` is the next
 * piece, which ends with a line if it can. `*state` starts as NULL for each command, and is freed
 * with g_free. `apply` never waits. It is spared the middle of a flood, which nobody will read,
 * unless `needs_all` says that it could lose its place there. */
struct shell_filter {
    void (*apply)(GString *text, void **state, void *data);
    bool (*needs_all)(void *data); /* may be NULL */
    void *data;
};
void shell_set_filter(struct shell *self, const struct shell_filter *filter);

/* The caller's array of the GPids of every running job's processes. */
GArray *shell_job_pids(struct shell *self);

/* A line for each running job, with its number, process ids and command; NULL if none runs. */
char *shell_jobs(struct shell *self);

/* Waits up to `seconds` (0: not at all) for a job to end, and gives the output since the last
 * look at it. The status is -1 for a job that outlived its shell, whose own says nothing of it. */
struct shell_result *shell_job_wait(struct shell *self, int number, double seconds, GError **error);

/* The same, after ending every process of the job. */
struct shell_result *shell_job_stop(struct shell *self, int number, GError **error);

void shell_stop_jobs(struct shell *self);

/* Whether absolute `path`, which need not exist, lies in a writable folder once symbolic links
 * are followed. If not, the error (ERROR_DENIED) explains the limit to the model. */
bool shell_may_write(struct shell *self, const char *path, GError **error);

/* NULL if it is off. */
struct protection *shell_protection(struct shell *self);

/* These go around the time in which another Stamina process runs commands for this session, and
 * they nest. What changes in the protected places meanwhile is put back as a job's change is. */
void shell_delegation_begins(struct shell *self);
void shell_delegation_ends(struct shell *self);

/* Puts back what jobs have changed in the protected places. Then as protection_take_changes. */
GPtrArray *shell_take_reverted(struct shell *self);

/* A line that says which level of containment is in force. */
char *shell_containment(struct shell *self);
