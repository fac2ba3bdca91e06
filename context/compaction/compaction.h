/* Shrinking the conversation to fit the context window. A strategy makes a proposal; compaction_run
 * makes sure that the result fits, and logs it as one event. If a strategy fails, one that needs no
 * model is used instead. */
#pragma once

#include "context/log/history.h"

enum { COMPACT_AUTOMATICALLY = -1 }; /* for at_tokens */

struct compaction_settings {
    const char *strategy;                    /* a name, or "exec:PROGRAM" */
    double at_share;                         /* compact at this fraction of the window */
    gint64 at_tokens, at_steps, every_turns; /* 0 turns that trigger off */
    const char *prompt_file;                 /* replaces the prompt for a summary, or NULL */
    double program_timeout;
};

/* The text of the model's whole reply to `view`, in at most `max_output` tokens. If the view asks
 * for the provider's compaction, the text is the JSON for the "native" of a compaction event. */
typedef char *summariser(void *data, const struct view *view, gint64 max_output, GError **error);

struct compaction {
    struct history *history;
    struct compaction_settings settings;
    const char *directory; /* the base of relative paths in events */
    gint64 window, limit;  /* in tokens: the context window, and the largest request */
    gint64 tokens;         /* the size of the request now */
    gint64 failed_at;      /* `tokens` at the last attempt that freed nothing, or 0 */
    bool manual;
    bool log_only;        /* the ledger reads no file */
    const char *focus;    /* what the user wants kept, or NULL */
    const char *sections; /* what the hooks add to the ledger, or NULL */
    summariser *summarise;
    void *data;
};

/* Whether `name` is a strategy. If not, the error lists those that exist. */
bool compaction_check_strategy(const char *name, GError **error);

/* The size in tokens at which to compact now. An automatic one is lower at the start of a turn, and
 * never above the ceiling, which the window and the settings fix. */
gint64 compaction_threshold(const struct compaction *self);
gint64 compaction_ceiling(const struct compaction *self);

/* Whether to compact now. After an attempt that freed nothing, this stays false until the request
 * has grown by a tenth or no longer fits. */
bool compaction_is_due(const struct compaction *self);

/* Whether the user's words were left to a provider's summary that is no longer sent as it came, as
 * after a change of model. The next compaction_run puts the full ledger beside it, due or not. */
bool compaction_lacks_ledger(const struct compaction *self);

/* True if it recorded a compaction. If not, the error is ERROR_NOT_FOUND when the request fits and
 * nothing would be gained, ERROR_INTERRUPTED, or else says why the request cannot fit. */
bool compaction_run(const struct compaction *self, GError **error);
