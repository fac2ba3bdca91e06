/* What a compaction strategy works with. context/strategies/NAME.c defines strategy_NAME. */
#pragma once

#include "context/compaction/compaction.h"

/* What to drop, mask and keep. It starts as the last compaction left it, and owns its members. */
struct proposal {
    gint64 keep_from;   /* earlier events are dropped */
    gint64 mask_before; /* earlier results and long arguments are masked */
    size_t clip;        /* later ones are cut to this many bytes; 0: not at all */
    bool full_ledger;   /* if false: only pins, rules, hook sections and the request */
    int halvings;       /* how many times the ledger's budgets are halved */
    char *summary;
    cJSON *native;   /* a summary that the provider made, or NULL */
    cJSON *rules;    /* see rules.h */
    cJSON *finished; /* see words.h */
    gint64 examined; /* the search for finished sentences goes on from this event */
    char *fallback;  /* why the strategy's first choice failed, or NULL */
};

/* One compaction in progress. */
struct compaction_state {
    const struct compaction *compaction;
    struct history *history;
    const GPtrArray *events;
    const char *argument; /* what follows the colon in the strategy's name */
    gint64 threshold;
    gint64 capacity; /* the threshold less the system prompt and tools, in tokens */
    double bytes_per_token;
    GPtrArray *messages; /* every "user" event, oldest first */
    gint64 request;      /* the number of the one that began this turn, or 0 */
    cJSON *files;        /* [{"path", "changed"}], last touched first */
    bool supplements;    /* a provider's summary was lost, so every ledger from then on is full */

    /* The ledger makes these on first use. */
    struct words *words;
    struct working_set *working_set;
    char *contracts;
};

struct strategy {
    const char *name;
    bool takes_argument;

    /* Optional: a reason to compact that is not the size of the request. */
    bool (*is_due)(const struct compaction *compaction);

    /* NULL means never compact. If it fails, a strategy that needs no model is used. */
    bool (*propose)(struct compaction_state *state, struct proposal *proposal, GError **error);
};

#define ENTRY(name) extern const struct strategy strategy_##name;
#include "context/strategies/all.inc"
#undef ENTRY

/* A budget in bytes: `percent` of the capacity, but at most `most_tokens`. */
size_t compaction_budget(const struct compaction_state *state, int percent, gint64 most_tokens);

/* The first event of the latest steps that fit in `bytes`. The last step is always included. */
gint64 compaction_cut(const struct compaction_state *state, size_t bytes);

/* The default cut. It keeps enough recent work to continue, and delays the next compaction. */
gint64 compaction_default_cut(const struct compaction_state *state);

/* The size of the request if `proposal` were applied. */
gint64 proposal_tokens(struct compaction_state *state, const struct proposal *proposal);

/* Masks all but recent results, and says whether that alone frees enough to be worth the loss of
 * the prompt cache. */
bool proposal_mask(struct compaction_state *state, struct proposal *proposal);
