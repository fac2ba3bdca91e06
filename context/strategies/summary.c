/* Replaces all but the latest steps with a plain summary: the usual baseline. */
#include "context/summary.h"

static const char prompt[] = {
#include "context/prompts/summary.md.inc"
};

static bool propose(struct job *job, struct plan *plan, GError **error)
{
    plan->keep_from = job_recent(job);
    return summary_write(job, plan, &(struct summary_order){.prompt = prompt}, error);
}

const struct strategy strategy_summary = {.name = "summary", .propose = propose};
