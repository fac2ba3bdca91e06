/* The ledger: what code, and no model, carries across a compaction. */
#pragma once

#include "context/strategy.h"

/* With a plan's economy past this, only the pins and the current request are left. */
enum { LEDGER_HALVINGS = 4 };

/* The text that opens the conversation after `plan`, or NULL if there is nothing to say. */
char *ledger_write(struct job *job, const struct plan *plan);

/* The files that the session has touched, as in struct job. */
cJSON *ledger_files(struct history *history, const char *directory);

/* The schemas and contracts in those files as they are now, those of changed files first. */
const char *ledger_contracts(struct job *job);

/* Appends the user's messages from before event `end`, up to the current request: the latest ones
 * whole, and of older ones from `examined` on, the sentences that sound like rules. */
void ledger_append_messages(GString *out, const struct job *job, gint64 end, gint64 examined,
                            int economy);
