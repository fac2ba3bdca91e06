/* Measures an agent by its requests and replies alone. docs/bench/benchmark-scores.md defines each
 * figure. Safe to call from any thread. */
#pragma once

#include "bench/runner/budget.h"
#include "bench/runner/reply.h"
#include "bench/runner/traffic.h"

struct meter_options {
    struct budget *budget;
    const cJSON *prices;  /* or NULL */
    atomic_bool *refused; /* set when a request finds the budget spent */
    bool watch;           /* prints each tool call on stdout */
};

/* What `options` points to is borrowed. */
struct meter *meter_new(const struct meter_options *options);
void meter_free(struct meter *meter);

/* Starts a new reading. `facts` is what the agent should have in view from now on:
 * {"rules": [...], "names": [...]}, or NULL. */
void meter_begin_take(struct meter *meter, cJSON *facts, const struct last_request *last);

/* Call as a request goes out. NULL means that the budget is spent and it must not.
 * `purpose` is the X-Request-Purpose header, if any. */
struct metered_request *meter_request(struct meter *meter, const GString *body,
                                      const char *purpose);

/* Call once for each request, however it ended. Frees `request`. */
void meter_reply(struct meter *meter, struct metered_request *request, const struct reply *reply);

/* The reading so far: the "traffic" of a result. Waits for requests under way. */
cJSON *meter_read(struct meter *meter);

/* The requests and replies since the last call: see exchanges.h. */
cJSON *meter_steal_exchanges(struct meter *meter);
