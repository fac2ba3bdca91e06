/* What a compaction strategy works with. context/strategies/NAME.c defines strategy_NAME. */
#pragma once

#include "context/compaction.h"

/* A plan starts as the last compaction left things. Its strings and JSON are its own. */
struct plan {
    gint64 keep_from;   /* earlier events are dropped */
    gint64 mask_before; /* earlier results are masked */
    size_t clip;        /* later ones are cut to this many bytes; 0: not at all */
    bool full_ledger;   /* without it: only pins, rules, the hooks' sections and the request */
    int economy;        /* how often the ledger's budgets are halved */
    char *summary;
    cJSON *rules;    /* see rules.h */
    gint64 examined; /* a model has looked for rules in the messages before this event */
    char *fallback;  /* why the strategy's first choice failed, or NULL */
};

/* One compaction in progress. */
struct job {
    const struct compaction *compaction;
    struct history *history;
    const GPtrArray *events;
    const char *argument; /* what follows the colon in the strategy's name */
    gint64 threshold;
    gint64 room; /* tokens below the threshold, beside the system prompt and the tools */
    double bytes_per_token;
    GPtrArray *messages; /* every "user" event, oldest first */
    guint request;       /* the index of the one that began this turn */
    cJSON *files;        /* [{"path", "changed"}], last touched first */
    char *contracts;     /* read on first use */
};

struct strategy {
    const char *name;
    bool takes_argument;

    /* Optional: a reason to compact that is not the size of the request. */
    bool (*is_due)(const struct compaction *compaction);

    /* On failure the plan is discarded, and one that needs no model is used. NULL: never compact.
     */
    bool (*propose)(struct job *job, struct plan *plan, GError **error);
};

#define ENTRY(name) extern const struct strategy strategy_##name;
#include "context/strategies/all.inc"
#undef ENTRY

/* The bytes in `percent` of the room, but in no more than `most_tokens`. */
size_t job_share(const struct job *job, int percent, gint64 most_tokens);

/* Where the latest steps begin that together hold at most `bytes`. It is at least the last step. */
gint64 job_cut(const struct job *job, size_t bytes);

/* The usual cut: enough recent work to go on from, and little enough that the next compaction is
 * far off. */
gint64 job_recent(const struct job *job);

/* The size of the request if `plan` were applied. */
gint64 plan_tokens(struct job *job, const struct plan *plan);

/* Masks all but recent results, and says whether that alone frees enough to be worth the loss of
 * the prompt cache. */
bool plan_mask(struct job *job, struct plan *plan);
