/* Masks old tool output, and drops the oldest steps only once that is not enough. */
#include "context/strategy.h"

static bool propose(struct job *job, struct plan *plan, GError **error)
{
    return plan_mask(job, plan) || strategy_truncate.propose(job, plan, error);
}

const struct strategy strategy_mask = {.name = "mask", .propose = propose};
