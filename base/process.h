/* Running a helper program to its end. The model's commands do not come here: they go to the
 * supervisor in tools/shell/. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct process_request {
    const char *const *argv;        /* argv[0] is looked up in PATH */
    const char *directory;          /* NULL: ours */
    const char *const *environment; /* NULL: ours */
    const char *input;              /* written to its stdin, which is then closed */
    double timeout;                 /* seconds from the start; 0: none */
    size_t output_limit;            /* bytes kept of each stream, head and tail; 0: 1 MiB */
    GString *raw_out; /* if set, gets stdout byte for byte, until it is at the limit */
};

struct process_result {
    int status; /* the exit status, or 128 plus the signal */
    bool timed_out, interrupted;
    char *out, *err; /* valid UTF-8 */
};

void process_result_free(struct process_result *result);
typedef struct process_result process_result;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(process_result, process_result_free)

/* Runs the program in a session of its own, with no terminal. Returns when it exits, even if a
 * child of it holds its pipes; a timeout or an interrupt kills its process group.
 * NULL means that it could not be started. */
struct process_result *process_run(const struct process_request *request, GError **error);

/* The exit status that a shell would report for a status from waitpid. */
int process_status(int wait_status);

/* A descriptor that becomes readable when child `pid` exits, or -1 on a system without them. */
int process_open(GPid pid);

/* Starts the running program again, even after an upgrade has replaced its file. */
#define PROCESS_SELF "/proc/self/exe"

/* The absolute path of the running program, to find what is installed beside it. */
char *process_self(void);
