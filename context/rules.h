/* Standing rules: sentences of the user's that bind later work. A model only points at them. What
 * is kept is cut from the log itself, so a rule cannot be invented, reworded or worn away.
 *
 * A list of rules is [{"text", "seq", "retired"?}], in the order said. */
#pragma once

#include "context/history.h"

/* Adds the whole sentences around `quotation`, if one of `messages` ("user" events) holds it. */
void rules_add(cJSON *rules, const GPtrArray *messages, const char *quotation);

/* Takes in the two sections of `summary` that propose and retire rules, and removes them from it.
 */
void rules_take_from_summary(cJSON *rules, const GPtrArray *messages, GString *summary);

/* The caller's list of the texts of those that were neither retired nor unpinned. */
cJSON *rules_in_force(struct history *history, const cJSON *rules);

/* With no model: the sentences of `text` that sound like a rule or the end of one, or NULL. */
char *rules_guess(const char *text);
