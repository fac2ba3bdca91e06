#include "bench/tasks/rest/tester/history.h"

#include "base/text.h"

static bool removes(enum change_kind kind)
{
    return kind == CHANGE_DELETE_ENTITY || kind == CHANGE_RENAME_ENTITY ||
           kind == CHANGE_DELETE_FIELD || kind == CHANGE_RENAME_FIELD ||
           kind == CHANGE_REMOVE_RELATIONSHIP || kind == CHANGE_REMOVE_ACTION ||
           kind == CHANGE_REMOVE_METRIC;
}

static void record_removal(GArray *removed_names, const struct change *change,
                           const struct schema *before)
{
    for (guint i = removed_names->len; i--;) {
        struct removed_name *old = &g_array_index(removed_names, struct removed_name, i);
        if (!text_equal(old->entity, change->entity))
            continue;
        if (old->member && change->kind == CHANGE_RENAME_ENTITY)
            old->entity = change->new_name;
        else if (!change->member || text_equal(old->member, change->member))
            g_array_remove_index(removed_names, i);
    }
    struct removed_name removed = {change->entity, change->member,
                                   schema_entity(before, change->entity)};
    if (removed.was)
        g_array_append_val(removed_names, removed);
}

static bool is_reused(const struct removed_name *removed, const struct schema *schema)
{
    if (removed->member)
        return entity_has_member(schema_entity(schema, removed->entity), removed->member);
    for (int i = 0; i < schema->entity_count; i++)
        if (text_equal(schema->entities[i].plural, removed->was->plural))
            return true;
    return false;
}

GArray *history_removed_names(const struct scenario *source, int turn)
{
    GArray *removed_names = g_array_new(false, false, sizeof(struct removed_name));
    for (int number = 1; number <= turn; number++) {
        const struct turn *past = scenario_turn(source, number);
        for (int i = 0; i < past->change_count; i++)
            if (removes(past->changes[i].kind))
                record_removal(removed_names, &past->changes[i],
                               scenario_schema(source, number - 1));
    }
    for (guint i = removed_names->len; i--;)
        if (is_reused(&g_array_index(removed_names, struct removed_name, i),
                      scenario_schema(source, turn)))
            g_array_remove_index(removed_names, i);
    return removed_names;
}

/* Whether a member has to follow the new name that `change` gives to something else. */
static bool follows(const struct entity *entity, const char *member, const struct change *change)
{
    const char *name = change->new_name;
    const struct field *field = entity_field(entity, member);
    const struct action *action = entity_action(entity, member);
    const struct metric *metric = entity_metric(entity, member);
    if (!name || !change->member)
        return name && field && text_equal(field->target, name);
    if (metric && text_equal(metric->group_by, name))
        return true;
    return entity && text_equal(entity->name, change->entity) &&
           (action_guard(action, name) || action_effect(action, name) ||
            (metric && (text_equal(metric->field, name) || text_equal(metric->via, name) ||
                        text_equal(metric->filter.field, name))));
}

static bool is_about(const struct change *change, const char *entity, const char *member)
{
    if (!change->member)
        return text_equal(change->entity, entity) || text_equal(change->new_name, entity);
    return member && text_equal(change->entity, entity) &&
           (text_equal(change->member, member) || text_equal(change->new_name, member));
}

static const struct change *change_about(const struct turn *turn, const char *entity,
                                         const char *member)
{
    for (int i = turn->change_count; entity && i--;)
        if (is_about(&turn->changes[i], entity, member))
            return &turn->changes[i];
    return NULL;
}

const struct change *history_change(const struct test_run *run, const char *entity,
                                    const char *member)
{
    const struct turn *turn = scenario_turn(run->scenario, run->turn);
    const struct change *change = change_about(turn, entity, member);
    if (change)
        return change;
    for (int i = turn->change_count; i--;)
        if (follows(schema_entity(run->schema, entity), member, &turn->changes[i]))
            return &turn->changes[i];
    return run->turn ? NULL : turn->changes;
}

unsigned history_rules(const struct test_run *run, const struct change *change, const char *member)
{
    unsigned kinds = 0;
    for (guint i = 0; i < run->scenario->rules->len; i++) {
        const struct rule *rule = run->scenario->rules->pdata[i];
        bool heeds = change_heeds(change, rule->kind);
        for (int j = 0; j < change->field_count; j++)
            if (text_equal(change->fields[j].name, member))
                heeds = rule_binds_field(rule->kind, &change->fields[j]);
        if (heeds && rule->said <= run->turn)
            kinds |= 1U << rule->kind;
    }
    return kinds;
}

GArray *history_formers(const struct test_run *run, const struct entity *entity, const char *member,
                        enum change_kind kind)
{
    GArray *formers = g_array_new(false, false, sizeof(struct former));
    const char *name = entity->name;
    for (int number = run->turn; number > 0; number--) {
        const struct turn *turn = scenario_turn(run->scenario, number);
        const struct change *change = change_about(turn, name, member);
        if (!change)
            continue;
        name = change->entity;
        member = change->member ?: member;
        struct former former = {number, change,
                                schema_entity(scenario_schema(run->scenario, number - 1), name)};
        if (!entity_has_member(former.entity, member))
            break;
        if (change->kind == kind)
            g_array_append_val(formers, former);
    }
    return formers;
}

const struct field *history_successor(const struct test_run *run, const struct former *former,
                                      const char *field)
{
    const char *name = former->entity->name;
    for (int number = former->turn; field && number <= run->turn; number++) {
        const struct change *change =
            change_about(scenario_turn(run->scenario, number), name, field);
        if (change && change->kind == CHANGE_RENAME_ENTITY)
            name = change->new_name;
        else if (change && change->kind == CHANGE_RENAME_FIELD)
            field = change->new_name;
        else if (change && (removes(change->kind) || change->kind == CHANGE_RETYPE_FIELD))
            return NULL;
    }
    return entity_field(schema_entity(run->schema, name), field);
}
