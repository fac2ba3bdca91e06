/* The HTTP side of the simulated model and of the scripted one. It takes requests of up to 64 MiB,
 * and sends each response with the delay, stall or cut that it asks for. */
#pragma once

#include "bench/sim/exchange.h"

/* Each connection calls it from a thread of its own. The server takes the response's body. */
typedef struct response http_handler(const char *path, const GString *body, void *data);

/* Takes `listener`. */
struct http_server *http_server_start(int listener, http_handler *handler, void *data,
                                      GError **error);

/* Drops open connections, waits for their threads, and frees the server. */
void http_server_stop(struct http_server *self);
