/* The coder: it looks at the files that a turn's changes touch, edits them, checks that the edits
 * took, runs the tests if it was told how, and ends its turn. */
#pragma once

#include "bench/sim/exchange.h"
#include "bench/sim/sight.h"

/* Writes the next message. */
void coder_reply(struct exchange *exchange, const struct sight *sight);

/* Writes the message that ends the turn. */
void coder_close(struct exchange *exchange);
