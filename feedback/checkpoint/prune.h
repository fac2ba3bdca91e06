/* Keeping the store within its limits. */
#pragma once

#include "feedback/checkpoint/store.h"

/* If the store is too large or in too many pieces, copies the newest checkpoints that fit into one
 * compressed pack and drops the rest. The last snapshot must be in the journal, as `newest`. */
bool prune_if_due(const struct store *store, gint64 newest, GError **error);
