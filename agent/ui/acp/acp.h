/* The Agent Client Protocol, version 1, on standard input and output. Each returns the exit status
 * once the client has gone. */
#pragma once

#include "agent/api.h"

enum { ACP_NOT_FOUND = -32002 }; /* an error's code */

/* Serves any number of sessions. For each it runs `worker_argv`, which calls acp_serve_one. */
int acp_serve(const char *const *worker_argv);

/* Serves one session in this process. It changes the folder and the settings in `options`. */
int acp_serve_one(struct options *options);
