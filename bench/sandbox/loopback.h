/* Sockets on 127.0.0.1, which in a run's own network is all there is. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A socket that listens on `*port`, or -1. If that is 0, it is set to a free port. */
int loopback_listen(int *port, GError **error);

bool loopback_answers(int port);
