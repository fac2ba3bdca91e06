/* Starts afresh from the ledger every few turns, and whenever the window fills. Needs no model. */
#include "context/compaction/strategy.h"

static bool is_due(const struct compaction *compaction)
{
    gint64 last = json_get_int(history_compaction(compaction->history), "turn", 1);
    gint64 every = compaction->settings.every_turns;
    return every && history_turns(compaction->history) - last >= every;
}

static bool propose(struct compaction_state *state, struct proposal *proposal,
                    G_GNUC_UNUSED GError **error)
{
    proposal->keep_from = MAX(state->request, compaction_default_cut(state));
    proposal->full_ledger = true;
    return true;
}

const struct strategy strategy_refresh = {.name = "refresh", .is_due = is_due, .propose = propose};
