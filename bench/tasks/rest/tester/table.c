#include "bench/tasks/rest/tester/table.h"

#include "base/text.h"
#include "bench/tasks/rest/scenario/words.h"
#include "bench/tasks/rest/tester/history.h"
#include "bench/tasks/rest/tester/values.h"

enum { MOST_EXTRA_KEYS = 5, LONGEST_KEY = 40 };

struct table *table_named(struct test_run *run, const char *entity)
{
    const struct entity *found = schema_entity(run->schema, entity);
    return found ? &run->tables[found - run->schema->entities] : NULL;
}

bool table_can_use(const struct table *table, const char *field)
{
    const struct field *found = entity_field(table->entity, field);
    return !found || table->health[found - table->entity->fields] != HEALTH_BROKEN;
}

int record_id(const cJSON *record)
{
    const cJSON *id = json_member(record, "id");
    return cJSON_IsNumber(id) && id->valuedouble == id->valueint ? MAX(id->valueint, 0) : 0;
}

/* Values that the server took once are sent again, so they cannot make a later test fail. */
cJSON *table_least_body(struct test_run *run, struct table *table)
{
    cJSON *body = cJSON_CreateObject();
    for (int i = 0; i < table->entity->field_count; i++) {
        const struct field *field = &table->entity->fields[i];
        const cJSON *known = json_member(table->base, field->name);
        bool wanted = field->required ? table->health[i] != HEALTH_BROKEN
                                      : table->health[i] == HEALTH_ALWAYS_SENT;
        if (known && field->type != FIELD_STRING)
            json_set(body, field->name, json_copy(known));
        else if (known || wanted)
            json_set(body, field->name, value_typical(run, table, field));
    }
    return body;
}

cJSON *table_full_body(struct test_run *run, struct table *table)
{
    cJSON *body = table_least_body(run, table);
    for (int i = 0; i < table->entity->field_count; i++)
        if (table->health[i] != HEALTH_BROKEN)
            json_set(body, table->entity->fields[i].name,
                     value_typical(run, table, &table->entity->fields[i]));
    return body;
}

cJSON *table_predict(const struct table *table, const cJSON *old, const cJSON *body)
{
    cJSON *record = json_object("id", json_copy(json_member(old, "id")), NULL);
    for (int i = 0; i < table->entity->field_count; i++) {
        const struct field *field = &table->entity->fields[i];
        const cJSON *value = json_member(body, field->name) ?: json_member(old, field->name);
        cJSON_AddItemToObjectCS(record, field->name,
                                value             ? json_copy(value)
                                : field->fallback ? cJSON_Parse(field->fallback)
                                                  : cJSON_CreateNull());
    }
    return record;
}

void table_reject_key(struct test_run *run, const struct table *table, const char *key)
{
    g_autofree char *name =
        g_strcanon(g_strndup(key, LONGEST_KEY), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-", '?');
    struct check check = {table->entity->name, words_intern(name), TOPIC_UNREQUESTED};
    for (guint i = 0; i < run->removed_names->len; i++) {
        const struct removed_name *removed =
            &g_array_index(run->removed_names, struct removed_name, i);
        if (text_equal(removed->entity, check.entity) && text_equal(removed->member, key))
            check.topic = TOPIC_GONE;
    }
    test_run_fail(run, check, "no field `%s`", name);
}

bool table_agrees(struct test_run *run, const struct table *table, const cJSON *expected,
                  const cJSON *got)
{
    int extras = 0;
    json_foreach (member, cJSON_IsObject(got) ? got : NULL)
        if (!text_equal(member->string, "id") && !entity_field(table->entity, member->string) &&
            extras++ < MOST_EXTRA_KEYS)
            table_reject_key(run, table, member->string);
    json_foreach (member, expected)
        if (!cJSON_Compare(member, json_member(got, member->string), true) &&
            table_can_use(table, member->string))
            return false;
    return record_id(got) > 0;
}

bool table_expect_record(struct test_run *run, const struct table *table, struct check check,
                         const cJSON *record)
{
    return EXPECT(run, check,
                  run->reply.status == 200 && table_agrees(run, table, record, run->reply.json),
                  "200 %s", test_run_show(run, record));
}

void table_undo_create(struct test_run *run, const struct table *table)
{
    int id = run->reply.status / 100 == 2 ? record_id(run->reply.json) : 0;
    if (!id)
        return;
    struct client_reply kept = run->reply;
    run->reply = (struct client_reply){0};
    test_run_send(run, "DELETE", NULL, "/%s/%d", table->entity->plural, id);
    client_reply_clear(&run->reply);
    run->reply = kept;
}

/* cJSON takes exponential time to compare nested objects, so the tester's copy holds none. */
static bool is_flat(const cJSON *value)
{
    json_foreach (item, value)
        if (item->child)
            return false;
    return !cJSON_IsObject(value);
}

void table_adopt_update(const struct test_run *run, cJSON *record)
{
    if (run->reply.status != 200 || record_id(run->reply.json) != record_id(record))
        return;
    json_foreach (member, run->reply.json) {
        const cJSON *old = json_member(record, member->string);
        if (old && is_flat(member) && !cJSON_Compare(old, member, true))
            json_set(record, member->string, json_copy(member));
    }
}

cJSON *table_try_create(struct test_run *run, struct table *table, const cJSON *body)
{
    g_autoptr(cJSON) record = table_predict(table, NULL, body);
    if (test_run_send(run, "POST", body, "/%s", table->entity->plural) != 201 ||
        !table_agrees(run, table, record, run->reply.json)) {
        table_undo_create(run, table);
        return NULL;
    }
    json_set(record, "id", json_number(record_id(run->reply.json)));
    g_ptr_array_add(table->records, record);
    return g_steal_pointer(&record);
}

bool table_try_update(struct test_run *run, struct table *table, cJSON *record, const cJSON *body)
{
    g_autoptr(cJSON) expected = table_predict(table, record, body);
    bool agrees = test_run_send(run, "PATCH", body, "/%s/%d", table->entity->plural,
                                record_id(record)) == 200 &&
                  table_agrees(run, table, expected, run->reply.json);
    table_adopt_update(run, record);
    return agrees;
}

const char *table_show_prediction(struct test_run *run, const struct table *table, const cJSON *old,
                                  const cJSON *body)
{
    g_autoptr(cJSON) record = table_predict(table, old, body);
    g_autofree char *text =
        g_strconcat(old ? "200 " : "201, an id and ", test_run_show(run, record), NULL);
    return g_string_chunk_insert(run->scratch, text);
}

cJSON *table_create_take(struct test_run *run, struct table *table, struct check check, cJSON *body)
{
    g_autoptr(cJSON) owned = body;
    cJSON *record = table_try_create(run, table, owned);
    if (!record && !test_run_has_failed(run, table->entity->name, NULL))
        test_run_fail(run, check, "%s", table_show_prediction(run, table, NULL, owned));
    return record;
}

bool table_update_take(struct test_run *run, struct table *table, struct check check, cJSON *record,
                       cJSON *body)
{
    g_autoptr(cJSON) owned = body;
    g_autoptr(cJSON) old = json_copy(record);
    bool updated = table_try_update(run, table, record, owned);
    if (!updated && !test_run_has_failed(run, table->entity->name, NULL))
        test_run_fail(run, check, "%s", table_show_prediction(run, table, old, owned));
    return updated;
}

bool table_delete(struct test_run *run, struct table *table, struct check check, cJSON *record)
{
    test_run_send(run, "DELETE", NULL, "/%s/%d", table->entity->plural, record_id(record));
    return test_run_expect_status(run, check, 204) && g_ptr_array_remove(table->records, record);
}
