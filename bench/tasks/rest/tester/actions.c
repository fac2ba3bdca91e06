/* The tests of an action. One record is put in a state in which the action succeeds, and then
 * each field that matters is varied in turn, with the outcome worked out from the schema. */
#include "bench/tasks/rest/tester/history.h"
#include "bench/tasks/rest/tester/table.h"
#include "bench/tasks/rest/tester/values.h"

struct action_test {
    struct test_run *run;
    struct table *table;
    const struct action *action;
    cJSON *record;
    cJSON *ready; /* the values with which the action succeeds and all its effects show */
};

/* The record after the action, or NULL if it must be refused. */
static cJSON *outcome(const struct action_test *test)
{
    const struct action *action = test->action;
    for (int i = 0; i < action->guard_count; i++)
        if (!condition_holds(&action->guards[i],
                             json_member(test->record, action->guards[i].field)))
            return NULL;
    g_autoptr(cJSON) after = json_copy(test->record);
    for (int i = 0; i < action->effect_count; i++) {
        const struct effect *effect = &action->effects[i];
        double before = json_get_number(after, effect->field, 0);
        cJSON *value = json_set(after, effect->field, cJSON_Parse(effect->literal));
        if (effect->operation != EFFECT_ADD)
            continue;
        cJSON_SetNumberHelper(value, before + value->valuedouble);
        if (!field_in_bounds(entity_field(test->table->entity, effect->field), value->valuedouble))
            return NULL;
    }
    return g_steal_pointer(&after);
}

static struct check about(const struct action_test *test, enum topic topic)
{
    return (struct check){test->table->entity->name, test->action->name, topic};
}

static int act(const struct action_test *test, int id)
{
    return test_run_send(test->run, "POST", &(cJSON){.type = cJSON_Object}, "/%s/%d/%s",
                         test->table->entity->plural, id, test->action->name);
}

static bool is_stored(const struct action_test *test, enum topic topic)
{
    struct test_run *run = test->run;
    int status = test_run_send(run, "GET", NULL, "/%s/%d", test->table->entity->plural,
                               record_id(test->record));
    return EXPECT(run, about(test, topic),
                  status == 200 && table_agrees(run, test->table, test->record, run->reply.json),
                  "200 %s, after `%s` %s", test_run_show(run, test->record), test->action->name,
                  topic == TOPIC_EFFECTS ? "succeeded" : "was refused");
}

/* Tests the action in one state. False if further states should not be tried. */
static bool try_state(const struct action_test *test, const char *field, const cJSON *value)
{
    struct test_run *run = test->run;
    g_autoptr(cJSON) state = json_copy(test->ready);
    if (field)
        json_set(state, field, json_copy(value));
    if (!table_update_take(run, test->table, about(test, TOPIC_EFFECTS), test->record,
                           json_copy(state)))
        return false;
    g_autoptr(cJSON) after = outcome(test);
    int status = act(test, record_id(test->record));
    int wanted = after ? 200 : test->action->refusal;
    bool refused = status / 100 == 4;
    table_adopt_update(run, test->record);
    if (!EXPECT(run, about(test, TOPIC_EXISTS), status != 404 && status != 405, "%d", wanted))
        return false;

    enum topic topic = refused != !after ? TOPIC_GUARDS : after ? TOPIC_EFFECTS : TOPIC_REFUSAL;
    if (topic != TOPIC_GUARDS)
        test_run_pass(run, about(test, TOPIC_GUARDS));
    bool right =
        status == wanted && (!after || table_agrees(run, test->table, after, run->reply.json));
    return EXPECT(run, about(test, topic), right, "for a record with %s: %d %s",
                  test_run_show(run, state), wanted,
                  after ? test_run_show(run, after) : "and no change") &&
           (after || is_stored(test, TOPIC_GUARDS));
}

static bool try_cases(const struct action_test *test, const struct condition *condition,
                      const struct field *field)
{
    if (!field || !table_can_use(test->table, field->name))
        return true;
    g_autoptr(cJSON) cases = condition_cases(condition, field);
    json_foreach (value, cases)
        if (!cJSON_Compare(value, json_member(test->ready, field->name), true) &&
            !try_state(test, field->name, value))
            return false;
    return true;
}

/* The last value from which a counter may step, as a condition. NULL if it may step forever. */
static const struct condition *step_limit(struct test_run *run, const struct effect *effect,
                                          const struct field *field, struct condition *last)
{
    int step = (int)g_ascii_strtod(effect->literal, NULL);
    struct bound limit = step > 0 ? field->max : field->min;
    if (effect->operation != EFFECT_ADD || !limit.set)
        return NULL;
    g_autoptr(cJSON) edge = json_number(limit.value - step);
    *last =
        (struct condition){field->name, step > 0 ? AT_MOST : AT_LEAST, test_run_show(run, edge)};
    return last;
}

/* A value that meets `condition`, and if it can, one that the action's effect would change. */
static cJSON *value_meeting(const struct action *action, const struct condition *condition,
                            const struct field *field)
{
    const struct effect *effect = action_effect(action, field->name);
    bool sets = effect && effect->operation == EFFECT_SET;
    g_autoptr(cJSON) target = sets ? cJSON_Parse(effect->literal) : NULL;
    g_autoptr(cJSON) cases = condition_cases(condition, field);
    json_foreach (value, cases)
        if (condition_holds(condition, value) && !cJSON_Compare(value, target, true))
            return json_copy(value);
    return NULL;
}

static cJSON *ready_state(const struct action_test *test)
{
    const struct action *action = test->action;
    const struct entity *entity = test->table->entity;
    cJSON *state = cJSON_CreateObject();
    for (int i = 0; i < action->effect_count; i++) {
        const struct effect *effect = &action->effects[i];
        const struct field *field = entity_field(entity, effect->field);
        struct condition wish = {field->name, IS_NOT, effect->literal};
        bool free = effect->operation == EFFECT_ADD && !step_limit(test->run, effect, field, &wish);
        json_set(state, field->name,
                 free ? value_typical(test->run, test->table, field)
                      : value_meeting(action, &wish, field));
    }
    for (const struct condition *guard = action->guards;
         guard < action->guards + action->guard_count; guard++)
        json_set(state, guard->field,
                 value_meeting(action, guard, entity_field(entity, guard->field)));
    return state;
}

static bool try_limits(const struct action_test *test)
{
    const struct action *action = test->action;
    const struct entity *entity = test->table->entity;
    bool going = true;
    for (int i = 0; going && i < action->guard_count; i++)
        going = try_cases(test, &action->guards[i], entity_field(entity, action->guards[i].field));
    for (int i = 0; going && i < action->effect_count; i++) {
        const struct field *field = entity_field(entity, action->effects[i].field);
        struct condition limit;
        if (step_limit(test->run, &action->effects[i], field, &limit))
            going = try_cases(test, &limit, field);
    }
    return going;
}

/* A guard or an effect that was taken away shows only in some states. */
static bool try_former_guards(const struct action_test *test)
{
    g_autoptr(GArray) formers =
        history_formers(test->run, test->table->entity, test->action->name, CHANGE_REMOVE_GUARD);
    bool going = true;
    for (guint i = 0; i < formers->len; i++) {
        const struct former *former = &g_array_index(formers, struct former, i);
        const struct action *old = entity_action(former->entity, test->action->name);
        for (int j = 0; going && j < old->guard_count; j++) {
            const struct field *field = history_successor(test->run, former, old->guards[j].field);
            if (field && !action_guard(test->action, field->name))
                going = try_cases(test, &old->guards[j], field);
        }
    }
    return going;
}

static bool try_former_effects(const struct action_test *test)
{
    g_autoptr(GArray) formers =
        history_formers(test->run, test->table->entity, test->action->name, CHANGE_EFFECTS);
    bool going = true;
    for (guint i = 0; i < formers->len; i++) {
        const struct former *former = &g_array_index(formers, struct former, i);
        const struct action *old = entity_action(former->entity, test->action->name);
        for (int j = 0; going && j < old->effect_count; j++) {
            const struct field *field = history_successor(test->run, former, old->effects[j].field);
            if (field && !action_effect(test->action, field->name) && !field_is_numeric(field))
                going = try_cases(test, NULL, field);
        }
    }
    return going;
}

void test_action(struct test_run *run, struct table *table, const struct action *action)
{
    struct action_test test = {run, table, action};
    g_autoptr(cJSON) ready = test.ready = ready_state(&test);
    json_foreach (value, ready)
        if (!table_can_use(table, value->string))
            return;
    test.record =
        table_create_take(run, table, about(&test, TOPIC_EFFECTS), table_full_body(run, table));
    if (!test.record)
        return;
    if (try_state(&test, NULL, NULL) && is_stored(&test, TOPIC_EFFECTS) && try_limits(&test) &&
        try_former_guards(&test) && try_former_effects(&test)) {
        act(&test, UNKNOWN_ID);
        test_run_expect_status(run, about(&test, TOPIC_NOT_FOUND), 404);
        test_run_send(run, "GET", NULL, "/%s/%d/%s", table->entity->plural, record_id(test.record),
                      action->name);
        test_run_expect_status(run, (struct check){table->entity->name, NULL, TOPIC_METHODS}, 405);
    }
    table_delete(run, table, (struct check){table->entity->name, NULL, TOPIC_DELETE}, test.record);
}
