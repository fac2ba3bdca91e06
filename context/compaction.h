/* Making room in the window. A strategy proposes a plan; compaction_run makes sure that the result
 * fits and holds what it must, and logs it as one event. A strategy's failure is never the
 * session's, because there is always a plan that needs no model. */
#pragma once

#include "context/history.h"

struct compaction_settings {
    const char *strategy;                    /* a name, or "exec:PROGRAM" */
    double at_share;                         /* of the window */
    gint64 at_tokens, at_steps, every_turns; /* 0: never */
    const char *prompt_file;                 /* replaces the prompt for a summary, or NULL */
    double program_timeout;
};

/* The model's whole answer to one question, in at most `max_output` tokens. */
typedef char *summariser(void *data, const char *system, const char *question, gint64 max_output,
                         GError **error);

struct compaction {
    struct history *history;
    struct compaction_settings settings;
    const char *directory; /* what the paths in events start from */
    gint64 window, limit;  /* tokens: the model's, and the most that a request may have */
    gint64 tokens;         /* in the request as it is */
    gint64 failed_at;      /* `tokens` when the last try came to nothing, or 0 */
    bool manual;
    const char *focus;    /* what the user wants kept, or NULL */
    const char *sections; /* of the ledger, from the hooks, or NULL */
    summariser *summarise;
    void *data;
};

/* The error lists the strategies. */
bool compaction_check_strategy(const char *name, GError **error);

/* The size in tokens at which to compact. */
gint64 compaction_threshold(const struct compaction *self);

/* After a try that came to nothing, not until the request has grown by a tenth or cannot fit. */
bool compaction_is_due(const struct compaction *self);

/* True if it recorded a compaction. If not, the error is ERROR_NOT_FOUND when the request fits and
 * nothing would be gained, ERROR_INTERRUPTED, or else says why the request cannot be made to fit.
 */
bool compaction_run(const struct compaction *self, GError **error);
