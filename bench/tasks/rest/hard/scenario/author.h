/* The state of a timeline that is being drawn. author.c records what is said, propose.c finds
 * requirements that fit, recall.c deals in what must be remembered, and draw.c composes turns. */
#pragma once

#include "bench/tasks/rest/hard/scenario/prose.h"

/* What has been said for a later turn to rest on. */
struct recall_note {
    struct timeline_item *item;
    const char *name;            /* an agreement's topic, or a plan's name */
    enum hard_kind kind;         /* what an agreement or a standing rule is for */
    int number;                  /* their figure */
    struct requirement *planned; /* a plan's */
};

struct author {
    struct timeline *timeline;
    const char *domain;
    bool has_rules;
    struct rng rng;
    int turn;
    int said; /* the items of this turn that have a label */
    GString *prompt;

    GPtrArray *live;     /* struct requirement: those that hold or are planned */
    GArray *notes;       /* struct recall_note */
    GHashTable *names;   /* those that are taken, as "ENTITY.NAME" */
    guint64 explained;   /* kinds */
    guint64 settled;     /* interactions */
    int migrations;      /* renames and removals of fields */
    int recalling_turns; /* how many have rested on something said long ago */
};

/* Adds an item to this turn. Takes `sentence`, which is NULL for an implied item. */
struct timeline_item *author_say(struct author *self, struct timeline_item item, char *sentence);

/* Adds a copy of `draft` to the timeline. It holds from `from`, which is this turn or NEVER. */
struct requirement *author_add(struct author *self, const struct requirement *draft, int from);
void author_end(struct author *self, const struct requirement *old);

/* Asks for `draft` in plain words, with the fields that it lacks before it. */
const struct requirement *author_ask(struct author *self, struct requirement draft);

/* Settles each interaction that has newly arisen. */
void author_settle(struct author *self);

/* Whether `draft` would give rise to one. */
bool author_would_settle(const struct author *self, const struct requirement *draft);

/* A live requirement for which `fits` is true, at random, or NULL. */
typedef bool requirement_test(const struct author *self, const struct requirement *each,
                              const void *data);
const struct requirement *author_pick(struct author *self, requirement_test *fits,
                                      const void *data);

/* A word of a list in vocabulary.txt that is not taken within `scope`, and now is; or NULL. */
const char *author_name(struct author *self, const char *scope, const char *const *words);

/* propose.c. A draft has no field yet where no existing one fits; propose_complete adds those. */
bool propose_draft(struct author *self, enum hard_kind kind, const struct requirement *entity,
                   struct requirement *draft);
void propose_complete(struct author *self, struct requirement *draft);

/* Asks for a new entity with its first fields. */
const struct requirement *author_ask_entity(struct author *self);

/* Asks for one more field of some entity. False if that has no room. */
bool author_ask_field(struct author *self);

const struct requirement *author_pick_entity(struct author *self);

/* The kind that `entity` must get before it can have `kind`, which may be `kind` itself. */
enum hard_kind propose_first_need(const struct author *self, enum hard_kind kind,
                                  const struct requirement *entity);

/* A live requirement of that kind, with a number, that no turn has touched lately; or NULL.
 * KINDS stands for any kind. */
const struct requirement *author_pick_numbered(struct author *self, enum hard_kind kind);

/* recall.c. Each says whether it found something to say. */
bool recall_add_note(struct author *self);
bool recall_use(struct author *self);
bool recall_give_rule(struct author *self);

/* Adds what the standing rules imply for a new entity or field. */
void recall_apply_rules(struct author *self, const struct requirement *added);
