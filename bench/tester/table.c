#include "bench/tester/table.h"

#include "base/text.h"
#include "bench/tester/history.h"
#include "bench/tester/values.h"

enum { MOST_EXTRA_KEYS = 5, LONGEST_KEY = 40 };

struct table *table_named(struct exam *exam, const char *entity)
{
    const struct entity *found = schema_entity(exam->schema, entity);
    return found ? &exam->tables[found - exam->schema->entities] : NULL;
}

bool table_can_use(const struct table *table, const char *field)
{
    const struct field *found = entity_field(table->entity, field);
    return !found || table->standing[found - table->entity->fields] != STANDING_BROKEN;
}

int record_id(const cJSON *record)
{
    const cJSON *id = json_member(record, "id");
    return cJSON_IsNumber(id) && id->valuedouble == id->valueint ? MAX(id->valueint, 0) : 0;
}

/* Values that the server took once are sent again, so that they cannot be why a later test fails.
 */
cJSON *table_least_body(struct exam *exam, struct table *table)
{
    cJSON *body = cJSON_CreateObject();
    for (int i = 0; i < table->entity->field_count; i++) {
        const struct field *field = &table->entity->fields[i];
        const cJSON *known = json_member(table->base, field->name);
        bool wanted = field->required ? table->standing[i] != STANDING_BROKEN
                                      : table->standing[i] == STANDING_ALWAYS_SENT;
        if (known && field->type != FIELD_STRING)
            json_set(body, field->name, json_copy(known));
        else if (known || wanted)
            json_set(body, field->name, value_typical(exam, table, field));
    }
    return body;
}

cJSON *table_full_body(struct exam *exam, struct table *table)
{
    cJSON *body = table_least_body(exam, table);
    for (int i = 0; i < table->entity->field_count; i++)
        if (table->standing[i] != STANDING_BROKEN)
            json_set(body, table->entity->fields[i].name,
                     value_typical(exam, table, &table->entity->fields[i]));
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

void table_reject_key(struct exam *exam, const struct table *table, const char *key)
{
    g_autofree char *name =
        g_strcanon(g_strndup(key, LONGEST_KEY), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-", '?');
    struct check check = {table->entity->name, g_intern_string(name), TOPIC_UNREQUESTED};
    for (guint i = 0; i < exam->ghosts->len; i++) {
        const struct ghost *ghost = &g_array_index(exam->ghosts, struct ghost, i);
        if (text_equal(ghost->entity, check.entity) && text_equal(ghost->member, key))
            check.topic = TOPIC_GONE;
    }
    exam_fail(exam, check, "no field `%s`", name);
}

bool table_agrees(struct exam *exam, const struct table *table, const cJSON *expected,
                  const cJSON *got)
{
    int extras = 0;
    json_foreach (member, cJSON_IsObject(got) ? got : NULL)
        if (!text_equal(member->string, "id") && !entity_field(table->entity, member->string) &&
            extras++ < MOST_EXTRA_KEYS)
            table_reject_key(exam, table, member->string);
    json_foreach (member, expected)
        if (!cJSON_Compare(member, json_member(got, member->string), true) &&
            table_can_use(table, member->string))
            return false;
    return record_id(got) > 0;
}

bool table_expect_record(struct exam *exam, const struct table *table, struct check check,
                         const cJSON *record)
{
    return EXPECT(exam, check,
                  exam->reply.status == 200 && table_agrees(exam, table, record, exam->reply.json),
                  "200 %s", exam_show(exam, record));
}

void table_undo_create(struct exam *exam, const struct table *table)
{
    int id = exam->reply.status / 100 == 2 ? record_id(exam->reply.json) : 0;
    if (!id)
        return;
    struct reply kept = exam->reply;
    exam->reply = (struct reply){0};
    exam_ask(exam, "DELETE", NULL, "/%s/%d", table->entity->plural, id);
    exam_reply_clear(&exam->reply);
    exam->reply = kept;
}

/* Comparing two nested objects takes cJSON exponential time, so the account holds none. */
static bool is_flat(const cJSON *value)
{
    json_foreach (item, value)
        if (item->child)
            return false;
    return !cJSON_IsObject(value);
}

void table_adopt_update(const struct exam *exam, cJSON *record)
{
    if (exam->reply.status != 200 || record_id(exam->reply.json) != record_id(record))
        return;
    json_foreach (member, exam->reply.json) {
        const cJSON *old = json_member(record, member->string);
        if (old && is_flat(member) && !cJSON_Compare(old, member, true))
            json_set(record, member->string, json_copy(member));
    }
}

cJSON *table_try_create(struct exam *exam, struct table *table, const cJSON *body)
{
    g_autoptr(cJSON) record = table_predict(table, NULL, body);
    if (exam_ask(exam, "POST", body, "/%s", table->entity->plural) != 201 ||
        !table_agrees(exam, table, record, exam->reply.json)) {
        table_undo_create(exam, table);
        return NULL;
    }
    json_set(record, "id", json_number(record_id(exam->reply.json)));
    g_ptr_array_add(table->records, record);
    return g_steal_pointer(&record);
}

bool table_try_update(struct exam *exam, struct table *table, cJSON *record, const cJSON *body)
{
    g_autoptr(cJSON) expected = table_predict(table, record, body);
    bool agrees =
        exam_ask(exam, "PATCH", body, "/%s/%d", table->entity->plural, record_id(record)) == 200 &&
        table_agrees(exam, table, expected, exam->reply.json);
    table_adopt_update(exam, record);
    return agrees;
}

const char *table_show_prediction(struct exam *exam, const struct table *table, const cJSON *old,
                                  const cJSON *body)
{
    g_autoptr(cJSON) record = table_predict(table, old, body);
    g_autofree char *text =
        g_strconcat(old ? "200 " : "201, an id and ", exam_show(exam, record), NULL);
    return g_string_chunk_insert(exam->scratch, text);
}

cJSON *table_create_take(struct exam *exam, struct table *table, struct check check, cJSON *body)
{
    g_autoptr(cJSON) owned = body;
    cJSON *record = table_try_create(exam, table, owned);
    if (!record && !exam_has_failed(exam, table->entity->name, NULL))
        exam_fail(exam, check, "%s", table_show_prediction(exam, table, NULL, owned));
    return record;
}

bool table_update_take(struct exam *exam, struct table *table, struct check check, cJSON *record,
                       cJSON *body)
{
    g_autoptr(cJSON) owned = body;
    g_autoptr(cJSON) old = json_copy(record);
    bool updated = table_try_update(exam, table, record, owned);
    if (!updated && !exam_has_failed(exam, table->entity->name, NULL))
        exam_fail(exam, check, "%s", table_show_prediction(exam, table, old, owned));
    return updated;
}

bool table_delete(struct exam *exam, struct table *table, struct check check, cJSON *record)
{
    exam_ask(exam, "DELETE", NULL, "/%s/%d", table->entity->plural, record_id(record));
    return exam_expect_status(exam, check, 204) && g_ptr_array_remove(table->records, record);
}
