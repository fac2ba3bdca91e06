#include "bench/tasks/dag/dag.h"

#include "base/text.h"
#include "bench/tasks/rest/scenario/build.h"
#include "bench/tasks/rest/scenario/draw.h"
#include "bench/tasks/rest/scenario/words.h"
#include "bench/tasks/rest/tester/tester.h"

enum { FEWEST_UNITS = 20, MOST_UNITS = 100, UNITS_PER_ENTITY = 6, CHAIN = 4 };

const char *dag_unit_id(const struct change *unit)
{
    g_autofree char *id = g_strjoin(".", unit->entity, unit->member, NULL);
    return words_intern(id);
}

static bool refers_to(const struct change *unit, const char *entity)
{
    for (int i = 0; i < unit->field_count; i++)
        if (text_equal(unit->fields[i].target, entity))
            return true;
    return text_equal(unit->field.target, entity);
}

bool dag_needs(const struct change *unit, const struct change *prerequisite)
{
    bool same_entity = unit->member && text_equal(unit->entity, prerequisite->entity);
    if (!prerequisite->member)
        return same_entity || refers_to(unit, prerequisite->entity);
    return same_entity &&
           text_equal(unit->metric.via ?: unit->metric.group_by, prerequisite->member);
}

/* The first entities form a chain, each belonging to the one before, so the graph has depth. */
static void draw_entity_unit(struct scenario *self, struct rng *rng)
{
    const struct schema *schema = scenario_schema(self, 0);
    struct change unit;
    draw_change(rng, self->domain, schema, CHANGE_ADD_ENTITY, &unit);
    if (schema->entity_count > 0 && schema->entity_count < CHAIN) {
        unit.field_count -= field_is_relationship(&unit.fields[unit.field_count - 1]);
        unit.fields[unit.field_count++] =
            draw_relationship(rng, &schema->entities[schema->entity_count - 1]);
    }
    build_add(self, &unit, NULL);
}

/* A unit must not break those that do not need it, so a relationship is never required. Analytics
 * never reach a second relationship, which would be a prerequisite that `dag_needs` cannot see. */
static bool is_independent(const struct schema *schema, const struct change *unit)
{
    const struct entity *entity = schema_entity(schema, unit->entity);
    const struct field *group =
        entity_field(metric_group_owner(schema, entity, &unit->metric), unit->metric.group_by);
    return !unit->field.required && !(unit->metric.via && group->target);
}

void dag_draw_units(struct scenario *self, struct rng *rng)
{
    static const enum change_kind kinds[] = {CHANGE_ADD_RELATIONSHIP, CHANGE_ADD_ACTION,
                                             CHANGE_ADD_METRIC};
    const struct turn *turn = scenario_turn(self, 0);
    int units = rng_between(rng, FEWEST_UNITS, MOST_UNITS);
    while (turn->schema.entity_count < CLAMP(units / UNITS_PER_ENTITY, CHAIN + 1, MAX_ENTITIES))
        draw_entity_unit(self, rng);
    while (turn->change_count < units) {
        struct change unit;
        enum change_kind kind = kinds[rng_below(rng, G_N_ELEMENTS(kinds))];
        if (draw_change(rng, self->domain, &turn->schema, kind, &unit) &&
            is_independent(&turn->schema, &unit))
            build_add(self, &unit, NULL);
    }
}

static cJSON *edge_to_json(const struct change *prerequisite, const struct change *unit)
{
    const char *label = prerequisite->member                             ? "groups through"
                        : text_equal(unit->entity, prerequisite->entity) ? "belongs to"
                                                                         : "refers to";
    return json_object("from", json_string(dag_unit_id(prerequisite)), "to",
                       json_string(dag_unit_id(unit)), "type", json_string("requires"), "label",
                       json_string(label), NULL);
}

cJSON *dag_to_json(const struct scenario *task)
{
    const struct turn *turn = scenario_turn(task, 0);
    cJSON *nodes = cJSON_CreateArray(), *edges = cJSON_CreateArray();
    int layers[MOST_UNITS] = {0};
    for (int i = 0; i < turn->change_count; i++) {
        for (int j = 0; j < i; j++) {
            if (dag_needs(&turn->changes[i], &turn->changes[j])) {
                layers[i] = MAX(layers[i], layers[j] + 1);
                json_append(edges, edge_to_json(&turn->changes[j], &turn->changes[i]));
            }
        }
        json_append(nodes, json_object("id", json_string(dag_unit_id(&turn->changes[i])), "layer",
                                       json_number(layers[i]), "has_tests", json_bool(true), NULL));
    }
    return json_object("nodes", nodes, "edges", edges, NULL);
}

/* The unit that asks for a member (NULL: for the entity itself), or NULL. */
static const struct change *unit_of(const struct scenario *task, const char *entity,
                                    const char *member)
{
    const struct turn *turn = scenario_turn(task, 0);
    const struct change *whole = NULL;
    for (const struct change *unit = turn->changes; unit < turn->changes + turn->change_count;
         unit++) {
        if (text_equal(unit->entity, entity) && text_equal(unit->member, member))
            return unit;
        if (text_equal(unit->entity, entity) && !unit->member)
            whole = unit;
    }
    return whole;
}

/* Passing only the early tests proves nothing, since the rest may have been skipped. */
static bool is_conclusive(const struct change *unit, const struct test *test)
{
    const char *topic = strchr(test->name, ':');
    return text_equal(topic, unit->kind == CHANGE_ADD_ENTITY   ? ": list"
                             : unit->kind == CHANGE_ADD_ACTION ? ": effects"
                             : unit->kind == CHANGE_ADD_METRIC ? ": result"
                                                               : ": delete rule");
}

cJSON *dag_judge_units(const struct scenario *task, const struct verdict *outcome)
{
    const struct turn *turn = scenario_turn(task, 0);
    cJSON *units = cJSON_CreateObject();
    for (const struct change *unit = turn->changes; unit < turn->changes + turn->change_count;
         unit++) {
        bool tested = false, failed = false;
        for (guint i = 0; i < outcome->tests->len; i++) {
            const struct test *test = outcome->tests->pdata[i];
            if (text_equal(test->entity, unit->entity) &&
                unit_of(task, test->entity, test->member) == unit) {
                tested |= is_conclusive(unit, test);
                failed |= !test->passed;
            }
        }
        json_set(units, dag_unit_id(unit), json_bool(tested && !failed));
    }
    return units;
}
