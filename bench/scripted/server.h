/* A model whose replies a script writes at once, in the simulated model's wire formats. */
#pragma once

#include "bench/sim/exchange.h"

/* Times are on g_get_monotonic_time's clock. */
struct arrival {
    gint64 time;       /* when the request was whole */
    gint64 last_reply; /* when the last reply with a tool call was ready, or 0 */
};

/* Writes the exchange's message. It is called on the server's threads, one request at a time. */
typedef void script_function(struct exchange *exchange, struct arrival arrival, void *data);

/* Takes `listener`. */
struct scripted_server *scripted_server_start(int listener, script_function *script, void *data,
                                              GError **error);
void scripted_server_stop(struct scripted_server *self);
