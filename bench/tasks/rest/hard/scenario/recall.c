/* What the agent must remember. An agreed figure and a plan are each used once, and a change that
 * is taken back is named only by its label, so the code does not show what is meant. */
#include "bench/tasks/rest/hard/scenario/author.h"
#include "bench/tasks/rest/scenario/words.h"

enum { TRIES = 20, MOST_RULES = 3 };

static struct recall_note *note_at(const struct author *self, guint index)
{
    return &g_array_index(self->notes, struct recall_note, index);
}

/* One at random that is unspent, and was said at least `age` turns ago. */
static struct recall_note *pick_note(struct author *self, enum item_type type, int age)
{
    struct recall_note *chosen = NULL;
    for (guint i = 0, seen = 0; i < self->notes->len; i++) {
        const struct timeline_item *item = note_at(self, i)->item;
        if (item->type == type && item->spent == NEVER && item->turn <= self->turn - age &&
            rng_below(&self->rng, (int)++seen) == 0)
            chosen = note_at(self, i);
    }
    return chosen;
}

static bool is_explained(const struct author *self, enum hard_kind kind)
{
    return kind < FIRST_BEHAVIOUR || self->explained & KIND_BIT(kind);
}

static void say_agreement(struct author *self, struct recall_note *note, const char *event)
{
    g_autofree char *digits = g_strdup_printf("%d", note->number);
    note->item = author_say(self, (struct timeline_item){ITEM_AGREEMENT},
                            words_say(&self->rng, "agreement", event, note->name, digits));
}

/* Its kind has a wide range, so that the figure cannot be guessed. */
static bool agree(struct author *self)
{
    struct recall_note note = {.kind = rng_chance(&self->rng, 0.5) ? KIND_LIMIT : KIND_MAXIMUM};
    if (!(note.name = author_name(self, "agreement", words_list("agreement", "topics"))))
        return false;
    note.number = rng_between(&self->rng, hard_kinds[note.kind].low, hard_kinds[note.kind].high);
    say_agreement(self, &note, "said");
    g_array_append_val(self->notes, note);
    return true;
}

static bool correct(struct author *self)
{
    struct recall_note *note = pick_note(self, ITEM_AGREEMENT, 3);
    if (!note)
        return false;
    int step = rng_between(&self->rng, 1, 9);
    note->number += note->number + step > hard_kinds[note->kind].high ? -step : step;
    note->item->spent = self->turn;
    say_agreement(self, note, "corrected");
    return true;
}

static bool propose_plan(struct author *self, struct requirement *draft)
{
    for (int i = 0; i < TRIES; i++) {
        enum hard_kind kind = rng_between(&self->rng, KIND_LIMIT, KINDS - 1);
        if (is_explained(self, kind) && !hard_kind_has(kind, TRAIT_PERMANENT) &&
            propose_draft(self, kind, author_pick_entity(self), draft))
            return true;
    }
    return false;
}

static bool plan(struct author *self)
{
    struct requirement draft;
    struct recall_note note = {0};
    if (!propose_plan(self, &draft) ||
        !(note.name = author_name(self, "plan", words_list("plan", "names"))))
        return false;
    propose_complete(self, &draft);
    g_autofree char *request = hard_prose_request(self->timeline, &draft, "ask", NULL, &self->rng);
    note.planned = author_add(self, &draft, NEVER);
    note.item = author_say(self, (struct timeline_item){ITEM_PLAN},
                           words_say(&self->rng, "plan", "said", note.name, request));
    g_array_append_val(self->notes, note);
    return true;
}

bool recall_add_note(struct author *self)
{
    int roll = rng_below(&self->rng, 10);
    return (roll < 2 && correct(self)) || (roll < 6 && plan(self)) || agree(self);
}

static bool use_agreement(struct author *self)
{
    struct recall_note *note = pick_note(self, ITEM_AGREEMENT, LONG_AGO);
    if (!note)
        return false;
    const struct requirement *old = author_pick_numbered(self, note->kind);
    struct requirement draft;
    if (propose_draft(self, note->kind, author_pick_entity(self), &draft)) {
        old = NULL;
        propose_complete(self, &draft);
    } else if (old && old->number != note->number) {
        draft = *old;
        author_end(self, old);
    } else {
        return false;
    }
    draft.number = note->number;
    g_autofree char *request =
        hard_prose_request(self->timeline, &draft, old ? "again" : "ask", "N", &self->rng);
    const struct requirement *added = author_add(self, &draft, self->turn);
    author_say(self, (struct timeline_item){ITEM_RECALL, .added = added, old, note->item},
               words_say(&self->rng, "agreement", "used", request, note->name));
    note->item->spent = self->turn;
    return true;
}

static bool use_plan(struct author *self)
{
    struct recall_note *note = pick_note(self, ITEM_PLAN, LONG_AGO);
    if (!note)
        return false;
    note->planned->from = note->item->spent = self->turn;
    author_say(self,
               (struct timeline_item){ITEM_RECALL, .added = note->planned, .source = note->item},
               words_say(&self->rng, "plan", "used", note->name));
    return true;
}

/* The first use of a kind stays, since its item also holds the definition. */
static const struct timeline_item *pick_to_take_back(struct author *self)
{
    const struct timeline_item *chosen = NULL;
    guint64 met = 0;
    int seen = 0;
    items_foreach (item, self->timeline->items) {
        if (item->type != ITEM_CHANGE || !item->added || item->turn > self->turn - LONG_AGO)
            continue;
        enum hard_kind kind = item->added->kind;
        bool can = item->removed || (met & KIND_BIT(kind) && !hard_kind_has(kind, TRAIT_PERMANENT));
        met |= KIND_BIT(kind);
        if (can && item->added->until == NEVER && rng_below(&self->rng, ++seen) == 0)
            chosen = item;
    }
    return chosen;
}

static bool take_back(struct author *self)
{
    const struct timeline_item *item = pick_to_take_back(self);
    if (!item)
        return false;
    author_end(self, item->added);
    const struct requirement *back =
        item->removed ? author_add(self, item->removed, self->turn) : NULL;
    g_autofree char *turn = g_strdup_printf("%d", item->turn);
    g_autofree char *number = g_strdup_printf("%d", item->number);
    author_say(self, (struct timeline_item){ITEM_RECALL, .added = back, item->added, item},
               words_say(&self->rng, "hard", "take_back", turn, number));
    return true;
}

bool recall_use(struct author *self)
{
    static bool (*const ways[])(struct author *) = {use_agreement, use_plan, take_back};
    int count = G_N_ELEMENTS(ways), start = rng_below(&self->rng, count);
    for (int i = 0; i < count; i++)
        if (ways[(start + i) % count](self))
            return true;
    return false;
}

bool recall_give_rule(struct author *self)
{
    static const enum hard_kind choices[] = {KIND_LIMIT, KIND_SORT, KIND_RANGE, KIND_HISTORY,
                                             KIND_TRASH};
    guint64 given = 0;
    int count = 0;
    for (guint i = 0; i < self->notes->len; i++) {
        if (note_at(self, i)->item->type == ITEM_RULE) {
            given |= KIND_BIT(note_at(self, i)->kind);
            count++;
        }
    }
    struct recall_note note = {
        .kind = choices[count ? rng_below(&self->rng, G_N_ELEMENTS(choices)) : 0]};
    if (count == MOST_RULES || given & KIND_BIT(note.kind) || !is_explained(self, note.kind))
        return false;
    note.number = rng_between(&self->rng, hard_kinds[note.kind].low, hard_kinds[note.kind].high);
    g_autofree char *digits = g_strdup_printf("%d", note.number);
    g_autofree char *rule = words_say(NULL, "standing", hard_kinds[note.kind].name, digits);
    note.item = author_say(self, (struct timeline_item){ITEM_RULE},
                           words_say(&self->rng, "standing", "said", rule));
    g_array_append_val(self->notes, note);
    return true;
}

void recall_apply_rules(struct author *self, const struct requirement *added)
{
    for (guint i = 0; i < self->notes->len; i++) {
        const struct recall_note *note = note_at(self, i);
        unsigned operand = hard_kinds[note->kind].field;
        struct requirement draft = {.kind = note->kind, .entity = added->entity};
        if (note->item->type != ITEM_RULE ||
            !(operand ? requirement_accepts(&draft, operand, added) : added->kind == KIND_ENTITY))
            continue;
        draft.field = operand ? added : NULL;
        draft.number = note->number;
        const struct requirement *implied = author_add(self, &draft, self->turn);
        author_say(self,
                   (struct timeline_item){ITEM_IMPLIED, .added = implied, .source = note->item},
                   NULL);
    }
}
