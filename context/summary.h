/* Having a model summarise what a plan drops, and checking what it wrote. */
#pragma once

#include "context/strategy.h"

struct summary_order {
    const char *prompt;     /* its "## " headings are required of the summary */
    const char *preamble;   /* goes before the transcript, or NULL */
    const GPtrArray *names; /* most of these must be mentioned; may be NULL */

    /* Optional: sees each summary that passed, and may take parts out of it. */
    void (*digest)(struct job *job, struct plan *plan, GString *summary);
};

/* Folds the events before plan->keep_from into plan->summary, in pieces if the window needs that.
 * The user's own prompt, if there is one, replaces the order's. A summary that fails its checks is
 * asked for once more; the error says what was wrong with the second. */
bool summary_write(struct job *job, struct plan *plan, const struct summary_order *order,
                   GError **error);
