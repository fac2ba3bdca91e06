/* Every request and reply that passes the relay, in the form of exchanges.jsonl, which
 * docs/bench/benchmark-scores.md describes. Requests repeat each other, so each message is stored
 * once, under its checksum. No I/O, and no lock. */
#pragma once

#include "bench/runner/reply.h"

struct exchanges *exchanges_new(void);
void exchanges_free(struct exchanges *self);

/* Takes `request`, which may be NULL. Returns the entry, borrowed, for the caller to add to. */
cJSON *exchanges_add_take(struct exchanges *self, cJSON *request, const struct reply *reply);

/* The entries since the last call, as an array that is the caller's. */
cJSON *exchanges_steal(struct exchanges *self);
