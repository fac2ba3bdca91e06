/* A hard scenario: every requirement with the turns in which it holds, and what each turn says.
 * The first N turns do not depend on how many follow. It owns all that it lends. */
#pragma once

#include "base/json.h"
#include "bench/tasks/rest/hard/scenario/requirement.h"

/* A request that rests on what was said this many turns before, or more, tests memory. */
enum { LONG_AGO = 20 };

enum item_type {
    ITEM_CHANGE,      /* it says all that it asks for */
    ITEM_RECALL,      /* it asks for something by pointing to `source` */
    ITEM_IMPLIED,     /* the standing rule of `source` asks for it; it has no sentence */
    ITEM_INTERACTION, /* it settles `interaction` */

    /* The rest are said for a later turn to rest on. */
    ITEM_AGREEMENT, /* a figure to remember */
    ITEM_PLAN,      /* a change to remember, and not to build yet */
    ITEM_RULE,      /* a standing rule */
};

extern const char *const item_type_names[];

/* One numbered line of a prompt. */
struct timeline_item {
    enum item_type type;
    int turn, number; /* its label is [turn.number] */
    const char *sentence;
    const struct requirement *added, *removed; /* either may be NULL */
    const struct timeline_item *source;
    const struct interaction *interaction;
    int spent; /* the turn that uses or corrects an agreement or a plan, or NEVER */
};

typedef struct timeline timeline;
struct timeline {
    guint32 seed;
    GPtrArray *requirements; /* struct requirement */
    GPtrArray *items;        /* struct timeline_item, in the order said */
    GPtrArray *prompts;      /* one for each turn */
    GStringChunk *text;
};

struct timeline *timeline_new(guint32 seed);
void timeline_free(struct timeline *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(timeline, timeline_free)

/* Draws turns 0 to `turns`. `domain` is a key of vocabulary.txt; `language` is for the prompt. */
struct timeline *timeline_draw(guint32 seed, int turns, const char *domain, const char *language,
                               bool has_rules);

/* The "requirements", "items" and "prompts" of a saved scenario. Reading checks them. */
void timeline_save(const struct timeline *self, cJSON *json);
struct timeline *timeline_load(guint32 seed, const cJSON *json, GError **error);

/* A field's name after `turn`. */
const char *timeline_name(const struct timeline *self, const struct requirement *field, int turn);

/* The sentences that a later turn may rest on: agreements, plans and standing rules. */
cJSON *timeline_to_remember(const struct timeline *self, int turn);

/* These loop over a GPtrArray that does not grow meanwhile, and declare their variable. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define array_foreach(type, each, array)                                                           \
    for (type * each, **each##_at = (type **)(array)->pdata;                                       \
         each##_at && each##_at < (type **)(array)->pdata + (array)->len && (each = *each##_at);   \
         each##_at++)
/* NOLINTEND(bugprone-macro-parentheses) */
#define requirements_foreach(each, array) array_foreach (const struct requirement, each, array)
#define items_foreach(each, array) array_foreach (const struct timeline_item, each, array)
