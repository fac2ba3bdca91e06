#include "bench/tasks/rest/hard/scenario/author.h"
#include "bench/tasks/rest/scenario/words.h"

enum { MOST_FIELDS = 12, MOST_DEPTH = 2, SETTLING_TURNS = 4 };

static int count_fields(const struct author *self, const struct requirement *entity, unsigned types)
{
    int count = 0;
    requirements_foreach (each, self->live)
        count += each->kind == KIND_FIELD && each->entity == entity && types & 1U << each->type;
    return count;
}

static bool has_room(const struct author *self, const struct requirement *entity)
{
    return count_fields(self, entity, ~0U) < MOST_FIELDS;
}

/* A name of the vocabulary; when an entity has used them all up, one with a number. */
static const char *field_name(struct author *self, const struct requirement *entity,
                              enum hard_field_type type)
{
    const char *key = type == TYPE_TEXT ? "string" : hard_field_type_names[type];
    const char *const *words =
        type == TYPE_CHOICE ? words_list("hard", "choices") : words_list("fields", key);
    const char *name = author_name(self, entity->name, words);
    if (name)
        return name;
    g_autofree char *numbered = g_strdup_printf("%s_%u", *words, self->timeline->requirements->len);
    return words_intern(numbered);
}

static const struct requirement *add_field(struct author *self, const struct requirement *entity,
                                           enum hard_field_type type, bool required)
{
    struct requirement field = {.kind = KIND_FIELD, .entity = entity, .type = type};
    field.required = required;
    field.name = field_name(self, entity, type);
    const char *const *values = words_list("values", field.name) ?: words_list("values", "status");
    for (int i = 0; type == TYPE_CHOICE && i < CHOICE_VALUES; i++)
        field.values[i] = values[i];
    const struct requirement *added = author_ask(self, field);
    recall_apply_rules(self, added);
    return added;
}

static const struct requirement *add_link(struct author *self, const struct requirement *entity,
                                          const struct requirement *target, bool required)
{
    g_autofree char *name = g_strconcat(target->name, "_id", NULL);
    return author_ask(self, (struct requirement){.kind = KIND_FIELD,
                                                 .entity = entity,
                                                 .name = words_intern(name),
                                                 .type = TYPE_LINK,
                                                 .required = required,
                                                 .target = target});
}

static bool is_entity(const struct author *self G_GNUC_UNUSED, const struct requirement *each,
                      const void *data G_GNUC_UNUSED)
{
    return each->kind == KIND_ENTITY;
}

const struct requirement *author_pick_entity(struct author *self)
{
    return author_pick(self, is_entity, NULL);
}

static int depth_of(const struct author *self, const struct requirement *entity)
{
    requirements_foreach (each, self->live)
        if (each->entity == entity && each->target && each->required)
            return 1 + depth_of(self, each->target);
    return 0;
}

static bool can_be_parent(const struct author *self, const struct requirement *each,
                          const void *data G_GNUC_UNUSED)
{
    return each->kind == KIND_ENTITY && depth_of(self, each) < MOST_DEPTH;
}

/* Only an entity's first fields can be required, so that an old export stays valid. */
const struct requirement *author_ask_entity(struct author *self)
{
    const struct requirement *parent = author_pick(self, can_be_parent, NULL);
    const char *name = author_name(self, "", words_list("entities", self->domain));
    const struct requirement *entity = author_ask(
        self,
        (struct requirement){.kind = KIND_ENTITY, .name = name, .plural = words_plural(name)});
    recall_apply_rules(self, entity);
    if (parent)
        add_link(self, entity, parent, true);
    add_field(self, entity, TYPE_TEXT, true);
    add_field(self, entity, TYPE_INTEGER, rng_chance(&self->rng, 0.5));
    add_field(self, entity, TYPE_CHOICE, false);
    return entity;
}

/* Links lead to earlier entities, and at most one to each. */
static bool can_be_linked(const struct author *self, const struct requirement *each,
                          const void *data)
{
    const struct requirement *entity = data;
    if (each->kind != KIND_ENTITY || each->id >= entity->id)
        return false;
    requirements_foreach (link, self->live)
        if (link->entity == entity && link->target == each)
            return false;
    return true;
}

bool author_ask_field(struct author *self)
{
    const struct requirement *entity = author_pick_entity(self);
    const struct requirement *target = author_pick(self, can_be_linked, entity);
    if (!has_room(self, entity))
        return false;
    if (target && count_fields(self, entity, OPERAND_LINK) < 2)
        return add_link(self, entity, target, false);
    return add_field(self, entity, rng_below(&self->rng, TYPE_CHOICE), false);
}

static bool uses(const struct requirement *each, const struct requirement *field)
{
    return each->link == field || each->field == field || each->other == field;
}

struct vacancy {
    const struct requirement *draft;
    unsigned operand;
};

static bool fills(const struct author *self, const struct requirement *field, const void *data)
{
    const struct vacancy *vacancy = data;
    const struct requirement *draft = vacancy->draft;
    if (!requirement_accepts(draft, vacancy->operand, field) || uses(draft, field))
        return false;
    if (draft->kind == KIND_RENAME || draft->kind == KIND_RESCALE)
        if (field->from > self->turn - SETTLING_TURNS)
            return false;
    bool claims = hard_kind_has(draft->kind, TRAIT_EXCLUSIVE) && field->type < TYPE_CHOICE;
    requirements_foreach (each, self->live) {
        bool repeats = each->kind == draft->kind && each->entity == draft->entity &&
                       (each->kind != KIND_RENAME || each->from == self->turn);
        if (uses(each, field) &&
            (repeats || (claims && hard_kind_has(each->kind, TRAIT_EXCLUSIVE))))
            return false;
    }
    return true;
}

/* These make no sense for a new field, or a standing rule may give them to it already. */
static const guint64 for_old_fields = KIND_BIT(KIND_RENAME) | KIND_BIT(KIND_RESCALE) |
                                      KIND_BIT(KIND_LIMIT) | KIND_BIT(KIND_SORT) |
                                      KIND_BIT(KIND_RANGE);

/* False if there is no field for the operand, and none can be added. */
static bool choose(struct author *self, struct requirement *draft, unsigned operand,
                   const struct requirement **field)
{
    if (!operand || (*field = author_pick(self, fills, &(struct vacancy){draft, operand})))
        return true;
    if (operand & OPERAND_LINK || KIND_BIT(draft->kind) & for_old_fields)
        return false;
    return has_room(self, operand & OPERAND_OF_TARGET ? draft->link->target : draft->entity);
}

static const struct requirement *find(const struct author *self, enum hard_kind kind,
                                      const struct requirement *entity)
{
    requirements_foreach (each, self->live)
        if (each->kind == kind && (!each->entity || each->entity == entity))
            return each;
    return NULL;
}

enum hard_kind propose_first_need(const struct author *self, enum hard_kind kind,
                                  const struct requirement *entity)
{
    for (enum hard_kind need = 0; need < KINDS; need++)
        if (hard_kinds[kind].needs & KIND_BIT(need) && !find(self, need, entity))
            return propose_first_need(self, need, entity);
    return kind;
}

/* Asking again for what this turn took back would cancel that out. */
static bool was_just_ended(const struct author *self, enum hard_kind kind,
                           const struct requirement *entity)
{
    for (guint i = self->timeline->items->len; i--;) {
        const struct timeline_item *item = self->timeline->items->pdata[i];
        if (item->turn < self->turn)
            break;
        if (item->removed && item->removed->kind == kind && item->removed->entity == entity)
            return true;
    }
    return false;
}

bool propose_draft(struct author *self, enum hard_kind kind, const struct requirement *entity,
                   struct requirement *draft)
{
    const struct hard_kind_info *info = &hard_kinds[kind];
    if (propose_first_need(self, kind, entity) != kind || was_just_ended(self, kind, entity) ||
        (!hard_kind_has(kind, TRAIT_REPEATS) && find(self, kind, entity)))
        return false;
    *draft = (struct requirement){.kind = kind};
    draft->entity = hard_kind_has(kind, TRAIT_GLOBAL) ? NULL : entity;
    draft->number = info->high ? rng_between(&self->rng, info->low, info->high) : 0;
    return choose(self, draft, info->link, &draft->link) &&
           choose(self, draft, info->field, &draft->field) &&
           choose(self, draft, info->other, &draft->other);
}

static void supply(struct author *self, const struct requirement *draft, unsigned operand,
                   const struct requirement **field)
{
    if (operand && !*field)
        *field = add_field(self, operand & OPERAND_OF_TARGET ? draft->link->target : draft->entity,
                           g_bit_nth_lsf(operand, -1), false);
}

static char *new_name(struct author *self, const struct requirement *draft)
{
    const char *field = draft->field ? timeline_name(self->timeline, draft->field, NEVER) : NULL;
    switch (draft->kind) {
    case KIND_RENAME:
        return g_strdup(field_name(self, draft->entity, draft->field->type));
    case KIND_PRODUCT:
        return g_strconcat(field, "_times_", timeline_name(self->timeline, draft->other, NEVER),
                           NULL);
    case KIND_COUNT:
        return g_strconcat("number_of_", draft->entity->plural, NULL);
    case KIND_SUM:
        return g_strconcat("total_", draft->entity->name, "_", field, NULL);
    case KIND_LOOKUP:
        return g_strconcat("current_", draft->link->target->name, "_", field, NULL);
    case KIND_SNAPSHOT:
        return g_strconcat("original_", draft->link->target->name, "_", field, NULL);
    case KIND_SEQUENCE:
        return g_strconcat("number_in_", draft->link->target->name, NULL);
    default:
        return g_strdup(draft->name);
    }
}

void propose_complete(struct author *self, struct requirement *draft)
{
    supply(self, draft, hard_kinds[draft->kind].field, &draft->field);
    supply(self, draft, hard_kinds[draft->kind].other, &draft->other);
    g_autofree char *name = new_name(self, draft);
    draft->name = words_intern(name);
}

static bool can_be_renumbered(const struct author *self, const struct requirement *each,
                              const void *data)
{
    enum hard_kind kind = *(const enum hard_kind *)data;
    return (kind == KINDS || each->kind == kind) && each->number && each->kind != KIND_RESCALE &&
           each->from <= self->turn - SETTLING_TURNS;
}

const struct requirement *author_pick_numbered(struct author *self, enum hard_kind kind)
{
    return author_pick(self, can_be_renumbered, &kind);
}
