/* The Responses API, as a translation at the two edges of the model, which otherwise works in the
 * shapes of Chat Completions. */
#pragma once

#include "bench/sim/exchange.h"

/* The Chat Completions request that means the same as `body`, as a new object. Reasoning items
 * are left out, and a tool that is no function only takes up tokens. */
cJSON *responses_to_chat(const cJSON *body);

/* The exchange's message as a new array: the events of a stream, or else one whole response. */
cJSON *responses_events(const struct exchange *exchange);
