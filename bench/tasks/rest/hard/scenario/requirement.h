/* One thing that a hard scenario asks of the server: an entity, a field, or one use of a kind of
 * behaviour. wording.txt defines each kind, in the words that the agent is given. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum hard_kind {
    /* What any REST API has. */
    KIND_ENTITY,
    KIND_FIELD,
    KIND_RENAME,
    KIND_LIMIT,
    KIND_MAXIMUM,

    /* Rules on one record. */
    KIND_NORMALIZE,
    KIND_IMMUTABLE,
    KIND_ORDERED,
    KIND_REQUIRED_WHEN,
    KIND_WORKFLOW,
    KIND_FROZEN,

    /* Rules among records. */
    KIND_UNIQUE,
    KIND_UNIQUE_WITHIN,
    KIND_QUOTA,
    KIND_CAPACITY,
    KIND_OVERLAP,
    KIND_SOLE,
    KIND_GATE,
    KIND_CASCADE,
    KIND_SET_NULL,

    /* Fields that the server sets. */
    KIND_PRODUCT,
    KIND_COUNT,
    KIND_SUM,
    KIND_LOOKUP,
    KIND_SNAPSHOT,
    KIND_SEQUENCE,

    /* Ways to read. */
    KIND_PAGE,
    KIND_FILTER,
    KIND_RANGE,
    KIND_SEARCH,
    KIND_SORT,
    KIND_SELECT,
    KIND_EXPAND,
    KIND_NESTED,
    KIND_SUMMARY,

    /* Who may do what, and when. */
    KIND_USERS,
    KIND_ADMIN_DELETE,
    KIND_ADMIN_FIELD,
    KIND_HIDDEN,
    KIND_OWNER,
    KIND_PRIVATE,
    KIND_LOCK,
    KIND_TIMESTAMPS,
    KIND_EDIT_WINDOW,
    KIND_RATE_LIMIT,

    /* Ways to write, and what is kept. */
    KIND_TRASH,
    KIND_VERSION,
    KIND_HISTORY,
    KIND_IDEMPOTENCY,
    KIND_DRY_RUN,
    KIND_BATCH,
    KIND_COPY,
    KIND_TRANSFER,
    KIND_PERSISTENCE,
    KIND_IMPORT,
    KIND_RESCALE,

    KINDS,
    FIRST_BEHAVIOUR = KIND_NORMALIZE,
};

/* A set of kinds is a guint64. */
#define KIND_BIT(kind) (G_GUINT64_CONSTANT(1) << (kind))

/* The types before TYPE_CHOICE need neither `values` nor a `target`. */
enum hard_field_type { TYPE_TEXT, TYPE_INTEGER, TYPE_BOOLEAN, TYPE_CHOICE, TYPE_LINK, TYPES };

extern const char *const hard_field_type_names[];

enum {
    NEVER = G_MAXINT,
    CHOICE_VALUES = 4,

    /* Which of a choice's values each of these kinds is about. */
    REQUIRED_WHEN_VALUE = 1,
    GATE_VALUE = 2,
    FROZEN_VALUE = 3,
};

/* Its strings are interned. It refers only to earlier requirements. */
struct requirement {
    int id; /* its place in the timeline */
    enum hard_kind kind;
    int said;  /* the turn that first spoke of it */
    int from;  /* the first turn in which it holds, or NEVER */
    int until; /* the turn from which it no longer does, or NEVER */

    const struct requirement *entity; /* an entity's is itself; NULL if it is for the whole API */
    const struct requirement *link, *field, *other; /* fields, as its hard_kind_info says */
    int number;
    const char *name; /* an entity's or a field's first, a rename's new one, a server-set field's */
    const char *plural; /* an entity's */

    /* Of a field. An entity has at most one required link, to its parent. */
    enum hard_field_type type;
    bool required;
    const struct requirement *target;  /* a link's: an earlier entity */
    const char *values[CHOICE_VALUES]; /* a choice's */
};

/* What may be a requirement's `link`, `field` or `other`: some types, and conditions. */
enum hard_operand {
    OPERAND_TEXT = 1 << TYPE_TEXT,
    OPERAND_INTEGER = 1 << TYPE_INTEGER,
    OPERAND_BOOLEAN = 1 << TYPE_BOOLEAN,
    OPERAND_CHOICE = 1 << TYPE_CHOICE,
    OPERAND_LINK = 1 << TYPE_LINK,
    OPERAND_REQUIRED = 1 << TYPES,
    OPERAND_OPTIONAL = 2 << TYPES,
    OPERAND_OF_TARGET = 4 << TYPES, /* a field of the link's target */
};

enum hard_trait {
    TRAIT_GLOBAL = 1,    /* it is for the whole API */
    TRAIT_REPEATS = 2,   /* an entity may have one for each field or link, and not just one */
    TRAIT_EXCLUSIVE = 4, /* no two such share a field, but for a choice, so none contradict */
    TRAIT_PERMANENT = 8, /* it is never taken back, since others may rest on it */
};

struct hard_kind_info {
    const char *name;
    unsigned traits;
    unsigned link, field, other; /* enum hard_operand; 0 if it has none */
    int low, high;               /* of its number, if it has one */
    guint64 needs;               /* kinds that its entity, or the whole API, must have */
};

extern const struct hard_kind_info hard_kinds[KINDS];

bool hard_kind_has(enum hard_kind kind, enum hard_trait trait);
bool requirement_holds(const struct requirement *self, int turn);

/* Whether `field` can be this operand of `self`, whose entity and link are already chosen. */
bool requirement_accepts(const struct requirement *self, unsigned operand,
                         const struct requirement *field);

/* The value of a choice that it is about, or NULL. */
const char *requirement_value(const struct requirement *self);

/* Where two kinds meet and their definitions leave the outcome open, the prompt settles it, once,
 * in the turn in which they first meet. */
enum interaction_place {
    MEET_ON_ENTITY, /* both are on one entity, or the second is for the whole API */
    MEET_ON_FIELD,
    MEET_BY_LINK, /* the first one's link leads to the second one's entity */
};

struct interaction {
    const char *name;
    enum hard_kind first;
    guint64 seconds; /* any of these kinds */
    enum interaction_place meeting;
    guint64 unless; /* with any of these on the entity it makes no difference, and stays unsaid */
};

extern const struct interaction interactions[];
extern const int interaction_count;

bool interaction_joins(const struct interaction *self, const struct requirement *first,
                       const struct requirement *second);
