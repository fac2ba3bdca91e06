/* A turn has up to four parts: a request that rests on something said long ago, a piece of new
 * behaviour, a routine change, and something to remember. */
#include "bench/tasks/rest/hard/scenario/author.h"
#include "bench/tasks/rest/scenario/words.h"

enum {
    MOST_ENTITIES = 6,
    MOST_MIGRATIONS = 50,
    TURNS_PER_ENTITY = 14,
    TRIES = 200,
    FIRST_RULE_TURN = 2
};

static enum hard_kind any_behaviour(struct author *self)
{
    return rng_between(&self->rng, FIRST_BEHAVIOUR, KINDS - 1);
}

/* A kind that rests on others brings the first of those that is missing. */
static bool ask_new_kind(struct author *self)
{
    for (int i = 0; i < TRIES; i++) {
        enum hard_kind kind = any_behaviour(self);
        const struct requirement *entity = author_pick_entity(self);
        struct requirement draft;
        kind = propose_first_need(self, kind, entity);
        if (!(self->explained & KIND_BIT(kind)) && propose_draft(self, kind, entity, &draft))
            return author_ask(self, draft);
    }
    return false;
}

static bool ask_known_kind(struct author *self, bool must_interact)
{
    for (int i = 0; i < TRIES; i++) {
        enum hard_kind kind = any_behaviour(self);
        struct requirement draft;
        if (self->explained & KIND_BIT(kind) &&
            propose_draft(self, kind, author_pick_entity(self), &draft) &&
            (!must_interact || author_would_settle(self, &draft)))
            return author_ask(self, draft);
    }
    return false;
}

static bool ask_behaviour(struct author *self)
{
    int roll = rng_below(&self->rng, 10);
    return (roll < 5 && ask_new_kind(self)) || (roll < 9 && ask_known_kind(self, true)) ||
           (roll < 8 && ask_new_kind(self)) || ask_known_kind(self, false);
}

static bool ask_plain(struct author *self, enum hard_kind kind)
{
    struct requirement draft;
    return propose_draft(self, kind, author_pick_entity(self), &draft) && author_ask(self, draft);
}

static bool renumber(struct author *self)
{
    const struct requirement *old = author_pick_numbered(self, KINDS);
    if (!old)
        return false;
    struct requirement draft = *old;
    draft.number =
        rng_between(&self->rng, hard_kinds[old->kind].low, hard_kinds[old->kind].high - 1);
    draft.number += draft.number >= old->number; /* any but the old one */
    author_end(self, old);
    const struct requirement *added = author_add(self, &draft, self->turn);
    return author_say(self, (struct timeline_item){ITEM_CHANGE, .added = added, old},
                      hard_prose_request(self->timeline, added, "again", NULL, &self->rng));
}

static bool is_unused_field(const struct author *self, const struct requirement *field,
                            const void *data G_GNUC_UNUSED)
{
    if (field->kind != KIND_FIELD || field->required || field->target || field->from == self->turn)
        return false;
    requirements_foreach (each, self->timeline->requirements)
        if ((each->field == field || each->other == field) && each->until >= self->turn &&
            (each->kind != KIND_RENAME || each->from == self->turn))
            return false;
    return true;
}

static bool remove_field(struct author *self)
{
    const struct requirement *field = author_pick(self, is_unused_field, NULL);
    if (!field)
        return false;
    author_end(self, field);
    return author_say(self, (struct timeline_item){ITEM_CHANGE, .removed = field},
                      words_say(&self->rng, "hard", "removal", field->entity->name,
                                timeline_name(self->timeline, field, NEVER)));
}

/* An import must know of every one, so they are limited. */
static bool ask_migration(struct author *self, bool renames)
{
    bool asked = self->migrations < MOST_MIGRATIONS &&
                 (renames ? ask_plain(self, KIND_RENAME) : remove_field(self));
    self->migrations += asked;
    return asked;
}

static bool ask_routine(struct author *self)
{
    switch (rng_below(&self->rng, 10)) {
    case 0:
        return ask_plain(self, rng_chance(&self->rng, 0.5) ? KIND_LIMIT : KIND_MAXIMUM);
    case 1:
        return ask_migration(self, true);
    case 2:
        return ask_migration(self, false);
    case 3:
    case 4:
        return author_ask_field(self);
    case 5:
    case 6:
        return renumber(self);
    default:
        return ask_known_kind(self, false);
    }
}

/* Chance alone would leave some seeds with too few, so a third of the later turns is kept up. */
static bool is_time_to_recall(struct author *self)
{
    return self->turn > LONG_AGO &&
           (rng_chance(&self->rng, 0.25) || self->recalling_turns * 3 < self->turn - LONG_AGO + 3);
}

static void draw_later_turn(struct author *self)
{
    if (is_time_to_recall(self))
        self->recalling_turns += recall_use(self);
    if (self->turn % TURNS_PER_ENTITY == TURNS_PER_ENTITY / 2 &&
        self->turn / TURNS_PER_ENTITY + 2 < MOST_ENTITIES)
        author_ask_entity(self);
    ask_behaviour(self);
    if (rng_chance(&self->rng, 0.7))
        ask_routine(self);
    while (!self->said)
        ask_routine(self);
    author_settle(self);
    if (rng_chance(&self->rng, self->turn < 6 ? 0.7 : 0.3))
        recall_add_note(self);
    if (self->has_rules && (self->turn == FIRST_RULE_TURN ||
                            (self->turn > FIRST_RULE_TURN && rng_chance(&self->rng, 0.15))))
        recall_give_rule(self);
}

static void draw_turn(struct author *self, const char *language)
{
    self->rng = rng_new(self->timeline->seed, "hard", self->turn);
    self->said = 0;
    self->prompt = g_string_new(NULL);
    g_autofree char *opening =
        words_say(&self->rng, "prompt", self->turn ? "next" : "first", self->domain, language);
    g_string_append_printf(self->prompt, "%s\n\n", opening);
    if (self->turn == 0) {
        author_ask_entity(self);
        author_ask_entity(self);
        ask_plain(self, KIND_LIMIT);
    } else {
        draw_later_turn(self);
        g_string_append_printf(self->prompt, "\n%s\n", words_pick(&self->rng, "prompt", "end"));
    }
    g_ptr_array_add(self->timeline->prompts, g_string_free(self->prompt, false));
}

struct timeline *timeline_draw(guint32 seed, int turns, const char *domain, const char *language,
                               bool has_rules)
{
    struct author self = {timeline_new(seed),
                          domain,
                          has_rules,
                          .live = g_ptr_array_new(),
                          .notes = g_array_new(false, false, sizeof(struct recall_note)),
                          .names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    for (; self.turn <= turns; self.turn++)
        draw_turn(&self, language);
    g_ptr_array_unref(self.live);
    g_array_unref(self.notes);
    g_hash_table_unref(self.names);
    return self.timeline;
}
