/* JSON-RPC with a child process, one message on each line. Its pipes are served only while an
 * answer is awaited, so a server that floods them between calls just blocks. */
#pragma once

#include "base/json.h"

/* The child gets a session of its own, and is ended if we die. */
struct rpc *rpc_start(const char *const *argv, const char *const *environment,
                      const char *directory, GError **error);

/* Closes its input, and if it then lingers, ends it and its children. Accepts NULL. */
void rpc_free(struct rpc *self);

/* Whether it has exited or broken the protocol. */
bool rpc_is_over(struct rpc *self);

/* Both take `params`, which may be NULL, and never block. */
void rpc_notify(struct rpc *self, const char *method, cJSON *params);
void rpc_request(struct rpc *self, const char *method, cJSON *params);

/* The result of the last request. An error in answer is ERROR_DENIED. After ERROR_TIMED_OUT or
 * ERROR_INTERRUPTED the request has been cancelled. */
cJSON *rpc_await(struct rpc *self, gint64 deadline, GError **error);
