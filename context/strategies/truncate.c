/* Drops the oldest steps. */
#include "context/strategy.h"

enum { KEPT_PERCENT = 40 };

static bool propose(struct job *job, struct plan *plan, G_GNUC_UNUSED GError **error)
{
    size_t half = (size_t)((double)job->compaction->tokens * job->bytes_per_token / 2);
    plan->keep_from = job_cut(job, MIN(job_share(job, KEPT_PERCENT, G_MAXINT), half));
    return true;
}

const struct strategy strategy_truncate = {.name = "truncate", .propose = propose};
