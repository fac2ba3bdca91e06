#include "bench/tasks/rest/scenario/draw.h"

#include "bench/tasks/rest/scenario/words.h"

/* The tester builds a record at each level of a chain, so chains are kept short. */
enum { DEEPEST_TARGET = 3 };

#define RELATIONSHIPS (TYPE(TO_ONE) | TYPE(TO_MANY))
#define PLAIN (~RELATIONSHIPS)

static const struct {
    int weight;
    unsigned types; /* of the existing field that it alters, if it does */
} kinds[CHANGE_KINDS] = {
    [CHANGE_ADD_ENTITY] = {6},
    [CHANGE_DELETE_ENTITY] = {2},
    [CHANGE_RENAME_ENTITY] = {3},
    [CHANGE_ADD_FIELD] = {30},
    [CHANGE_DELETE_FIELD] = {10, PLAIN},
    [CHANGE_RENAME_FIELD] = {12, ~0U},
    [CHANGE_RETYPE_FIELD] = {8, PLAIN},
    [CHANGE_BOUNDS] = {10, TYPE(STRING) | TYPE(INTEGER) | TYPE(NUMBER) | TYPE(LIST)},
    [CHANGE_PATTERN] = {4, TYPE(STRING)},
    [CHANGE_UNIQUE] = {4, TYPE(STRING)},
    [CHANGE_VALUES] = {6, TYPE(ENUM)},
    [CHANGE_DEFAULT] = {7, PLAIN},
    [CHANGE_NULLABLE] = {7, ~TYPE(TO_MANY)},
    [CHANGE_REQUIRED] = {7, ~TYPE(TO_MANY)},
    [CHANGE_ADD_RELATIONSHIP] = {9},
    [CHANGE_REMOVE_RELATIONSHIP] = {4, RELATIONSHIPS},
    [CHANGE_DELETE_RULE] = {6, RELATIONSHIPS},
    [CHANGE_ADD_ACTION] = {12},
    [CHANGE_REMOVE_ACTION] = {4},
    [CHANGE_EFFECTS] = {5},
    [CHANGE_ADD_GUARD] = {5},
    [CHANGE_REMOVE_GUARD] = {4},
    [CHANGE_GUARD] = {5},
    [CHANGE_ADD_METRIC] = {12},
    [CHANGE_REMOVE_METRIC] = {4},
    [CHANGE_METRIC] = {6},
};

enum change_kind draw_change_kind(struct rng *rng)
{
    int total = 0;
    for (int kind = 0; kind < CHANGE_KINDS; kind++)
        total += kinds[kind].weight;
    enum change_kind kind = 0;
    for (int left = rng_below(rng, total); left >= kinds[kind].weight; kind++)
        left -= kinds[kind].weight;
    return kind;
}

static enum field_type draw_type(struct rng *rng)
{
    static const enum field_type common[] = {FIELD_STRING, FIELD_STRING, FIELD_INTEGER, FIELD_ENUM};
    int index = rng_below(rng, FIELD_TO_ONE + G_N_ELEMENTS(common));
    return index < FIELD_TO_ONE ? (enum field_type)index : common[index - FIELD_TO_ONE];
}

static const struct entity *draw_entity(struct rng *rng, const struct schema *schema)
{
    return schema->entity_count ? &schema->entities[rng_below(rng, schema->entity_count)] : NULL;
}

static const struct entity *draw_target(struct rng *rng, const struct schema *schema)
{
    const struct entity *target = draw_entity(rng, schema);
    return target && schema_depth(schema, target) <= DEEPEST_TARGET ? target : NULL;
}

static void draw_new_entity(struct rng *rng, const char *domain, const struct schema *schema,
                            struct change *change)
{
    change->entity = words_pick(rng, "entities", domain);
    change->plural = words_plural(change->entity);
    change->fields[change->field_count++] = draw_field(rng, FIELD_STRING, NULL);
    for (int more = rng_between(rng, 2, MAX_NEW_FIELDS - 2); more--;)
        change->fields[change->field_count++] = draw_field(rng, draw_type(rng), NULL);
    const struct entity *target = draw_target(rng, schema);
    if (target && rng_chance(rng, 0.4))
        change->fields[change->field_count++] = draw_relationship(rng, target);
}

static struct field draw_retyped(struct rng *rng, const struct field *old)
{
    const char *name = words_pick(rng, "retype", field_type_names[old->type]);
    return draw_field(rng, words_index(field_type_names, name), old->name);
}

/* `field` starts as a copy of the one that it alters. */
static void draw_alteration(struct rng *rng, enum change_kind kind, struct field *field)
{
    if (kind == CHANGE_RETYPE_FIELD) {
        *field = draw_retyped(rng, field);
    } else if (kind == CHANGE_BOUNDS) {
        draw_bounds(rng, field);
    } else if (kind == CHANGE_PATTERN) {
        field->pattern = rng_chance(rng, 0.75) ? words_pick(rng, "all", "patterns") : NULL;
    } else if (kind == CHANGE_UNIQUE) {
        field->unique = !field->unique;
    } else if (kind == CHANGE_VALUES) {
        draw_values(rng, field);
    } else if (kind == CHANGE_DEFAULT && !field->required) {
        field->fallback = rng_chance(rng, 0.8) ? draw_literal(rng, field) : NULL;
    } else if (kind == CHANGE_NULLABLE) {
        field->nullable = !field->nullable;
    } else if (kind == CHANGE_REQUIRED) {
        field->required = !field->required;
        field->fallback = field->required || field->nullable ? NULL : draw_literal(rng, field);
    } else if (kind == CHANGE_DELETE_RULE) {
        field->on_delete = rng_between(rng, DELETE_RESTRICT, DELETE_SET_NULL);
    }
}

static bool draw_field_change(struct rng *rng, const struct entity *entity, struct change *change)
{
    const struct field *old = draw_field_of(rng, entity, kinds[change->kind].types);
    if (!old)
        return false;
    change->member = old->name;
    if (change->kind == CHANGE_RENAME_FIELD) {
        change->new_name = old->target ? draw_relationship_name(rng, old, true)
                                       : draw_field_name(rng, old->type, old->pattern);
    } else if (change->kind != CHANGE_DELETE_FIELD && change->kind != CHANGE_REMOVE_RELATIONSHIP) {
        change->field = *old;
        draw_alteration(rng, change->kind, &change->field);
    }
    return true;
}

static bool draw_action_change(struct rng *rng, const struct entity *entity, struct change *change)
{
    if (!entity->action_count)
        return false;
    const struct action *old = &entity->actions[rng_below(rng, entity->action_count)];
    change->member = old->name;
    if (change->kind == CHANGE_EFFECTS) {
        struct action other = draw_action(rng, entity);
        change->action = *old;
        change->action.effect_count = other.effect_count;
        memcpy(change->action.effects, other.effects, sizeof other.effects);
    } else if (change->kind == CHANGE_ADD_GUARD) {
        change->guard = draw_any_condition(rng, entity);
    } else if (change->kind != CHANGE_REMOVE_ACTION) {
        if (!old->guard_count)
            return false;
        change->guard = old->guards[rng_below(rng, old->guard_count)];
        if (change->kind == CHANGE_GUARD)
            change->guard = draw_condition(rng, entity_field(entity, change->guard.field));
    }
    return true;
}

static bool draw_metric_change(struct rng *rng, const struct schema *schema,
                               const struct entity *entity, struct change *change)
{
    if (!entity->metric_count)
        return false;
    const struct metric *old = &entity->metrics[rng_below(rng, entity->metric_count)];
    change->member = old->name;
    if (change->kind == CHANGE_REMOVE_METRIC)
        return true;
    struct metric other = draw_metric(rng, schema, entity), *metric = &change->metric;
    *metric = *old;
    int aspect = rng_below(rng, 3);
    if (aspect == 0) {
        metric->aggregate = other.aggregate;
        metric->field = other.field;
    } else if (aspect == 1) {
        metric->filter = other.filter;
    } else {
        metric->group_by = other.group_by;
        metric->via = other.via;
    }
    return true;
}

bool draw_change(struct rng *rng, const char *domain, const struct schema *schema,
                 enum change_kind kind, struct change *change)
{
    const struct entity *entity = draw_entity(rng, schema), *target = draw_target(rng, schema);
    *change = (struct change){.kind = kind, .entity = entity ? entity->name : NULL};
    switch (kind) {
    case CHANGE_ADD_ENTITY:
        draw_new_entity(rng, domain, schema, change);
        return true;
    case CHANGE_DELETE_ENTITY:
        return true;
    case CHANGE_RENAME_ENTITY:
        change->new_name = words_pick(rng, "entities", domain);
        change->plural = words_plural(change->new_name);
        return true;
    case CHANGE_ADD_FIELD:
        change->field = draw_field(rng, draw_type(rng), NULL);
        change->member = change->field.name;
        return true;
    case CHANGE_ADD_RELATIONSHIP:
        if (!target)
            return false;
        change->field = draw_relationship(rng, target);
        change->member = change->field.name;
        return true;
    case CHANGE_ADD_ACTION:
        change->action = draw_action(rng, entity);
        change->member = change->action.name;
        return true;
    case CHANGE_ADD_METRIC:
        change->metric = draw_metric(rng, schema, entity);
        change->member = change->metric.name;
        return true;
    default:
        return kinds[kind].types          ? draw_field_change(rng, entity, change)
               : kind < CHANGE_ADD_METRIC ? draw_action_change(rng, entity, change)
                                          : draw_metric_change(rng, schema, entity, change);
    }
}
