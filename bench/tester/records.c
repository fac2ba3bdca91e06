/* The tests of an entity as a whole: its first record, its routes and its list. */
#include "base/text.h"
#include "bench/tester/table.h"
#include "bench/tester/values.h"

enum { MOST_NAMES = 2 * MAX_FIELDS };

/* Puts a refused body down to the fields that the server names. False if it names none. */
static bool blame_fields(struct exam *exam, struct table *table, const cJSON *body)
{
    const struct entity *entity = table->entity;
    int blamed = 0;
    json_foreach (name, exam->reply.status == 422 ? json_get(exam->reply.json, "fields") : NULL) {
        if (!cJSON_IsString(name) || blamed++ == MOST_NAMES)
            break;
        const struct field *field = entity_field(entity, name->valuestring);
        if (!field) {
            table_reject_key(exam, table, name->valuestring);
            continue;
        }
        bool sent = json_member(body, field->name);
        exam_fail(exam,
                  (struct check){entity->name, field->name, sent ? TOPIC_EXISTS : TOPIC_ABSENT},
                  "201, since `%s` is %s", field->name, sent ? "valid" : "optional");
        table->standing[field - entity->fields] = sent ? STANDING_BROKEN : STANDING_ALWAYS_SENT;
    }
    return blamed > 0;
}

/* The first record shows which fields the server has, and what it makes of their absence. */
static void compare_fields(struct exam *exam, struct table *table, const cJSON *body, cJSON *record)
{
    const struct entity *entity = table->entity;
    for (int i = 0; i < entity->field_count; i++) {
        const char *name = entity->fields[i].name;
        const cJSON *got = json_member(exam->reply.json, name), *wanted = json_member(record, name);
        bool sent = json_member(body, name);
        struct check check = {entity->name, name, TOPIC_EXISTS};
        if (!EXPECT(exam, check, got, "a record with the field `%s`", name)) {
            table->standing[i] = STANDING_BROKEN;
            continue;
        }
        check.topic = sent ? TOPIC_TYPE : TOPIC_ABSENT;
        if (!EXPECT(exam, check, cJSON_Compare(wanted, got, true), "a record whose `%s` is %s",
                    name, exam_show(exam, wanted)))
            table->standing[i] = STANDING_BROKEN;
    }
}

/* False if a record cannot be made without a target that the server fails to provide. */
static bool has_targets(struct exam *exam, struct table *table)
{
    for (int i = 0; i < table->entity->field_count; i++) {
        const struct field *field = &table->entity->fields[i];
        if (!field->target || table_named(exam, field->target)->base)
            continue;
        if (field->required)
            return false;
        table->standing[i] = STANDING_BROKEN;
    }
    return true;
}

bool examine_first_record(struct exam *exam, struct table *table)
{
    const struct entity *entity = table->entity;
    const struct check check = {entity->name, NULL, TOPIC_CREATE};
    for (int attempt = 0; attempt < 2 && has_targets(exam, table); attempt++) {
        g_autoptr(cJSON) body = table_least_body(exam, table);
        int status = exam_ask(exam, "POST", body, "/%s", entity->plural);
        if (blame_fields(exam, table, body))
            continue;
        int id = record_id(exam->reply.json);
        if (!EXPECT(exam, check, status == 201 && id, "%s",
                    table_show_prediction(exam, table, NULL, body)))
            return false;
        cJSON *record = table_predict(table, NULL, body);
        json_set(record, "id", json_number(id));
        g_ptr_array_add(table->records, record);
        compare_fields(exam, table, body, record);
        table->base = g_steal_pointer(&body);
        return table_agrees(exam, table, record, exam->reply.json);
    }
    return false;
}

void examine_list(struct exam *exam, struct table *table, struct check check)
{
    const GPtrArray *records = table->records;
    int status = exam_ask(exam, "GET", NULL, "/%s", table->entity->plural);
    const cJSON *list = exam->reply.json;
    if (!EXPECT(
            exam, check,
            status == 200 && cJSON_IsArray(list) && cJSON_GetArraySize(list) == (int)records->len,
            "200 and an array of %u records, not of %d", records->len, cJSON_GetArraySize(list)))
        return;
    int i = 0;
    json_foreach (got, list) {
        const cJSON *record = records->pdata[i++];
        if (!table_agrees(exam, table, record, got))
            exam_fail(exam, check, "the oldest first, and so as record %d of the array %s, not %s",
                      i, exam_show(exam, record), exam_show(exam, got));
    }
}

static void examine_deletion(struct exam *exam, struct table *table)
{
    const char *name = table->entity->name, *plural = table->entity->plural;
    const struct check check = {name, NULL, TOPIC_DELETE};
    cJSON *record = table_create_take(exam, table, check, table_least_body(exam, table));
    int id = record_id(record);
    if (!record || !table_delete(exam, table, check, record))
        return;
    static const char *const methods[] = {"GET", "DELETE", "PATCH"};
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++) {
        exam_ask(exam, methods[i], text_equal(methods[i], "PATCH") ? table->base : NULL, "/%s/%d",
                 plural, id);
        exam_expect_status(exam, (struct check){name, NULL, TOPIC_NOT_FOUND}, 404);
    }
    const struct check ids = {name, NULL, TOPIC_IDS};
    record = table_create_take(exam, table, ids, table_least_body(exam, table));
    bool reused = record_id(record) == id;
    for (guint i = 0; record && i + 1 < table->records->len; i++)
        reused |= record_id(table->records->pdata[i]) == record_id(record);
    if (record)
        EXPECT(exam, ids, !reused, "an id that no record has had, deleted ones included");
}

static void examine_routes(struct exam *exam, struct table *table)
{
    static const struct {
        const char *method, *path, *body;
        int status;
        enum topic topic;
    } cases[] = {
        {"GET", "/%s/first", NULL, 404, TOPIC_NOT_FOUND},
        {"POST", "/%s/%d/noSuchAction", "{}", 404, TOPIC_NOT_FOUND},
        {"DELETE", "/%s", NULL, 405, TOPIC_METHODS},
        {"PUT", "/%s/%d", "{}", 405, TOPIC_METHODS},
        {"POST", "/%s", "{\"unclosed\": ", 400, TOPIC_BAD_BODY},
        {"PATCH", "/%s/%d", "[]", 400, TOPIC_BAD_BODY},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strdup_printf(cases[i].path, table->entity->plural,
                                                record_id(table->records->pdata[0]));
        exam_ask_text(exam, cases[i].method, cases[i].body, path);
        if (exam->reply.status == 201)
            table_undo_create(exam, table);
        exam_expect_status(exam, (struct check){table->entity->name, NULL, cases[i].topic},
                           cases[i].status);
    }
}

void examine_records(struct exam *exam, struct table *table)
{
    const char *name = table->entity->name;
    const cJSON *first = table->records->pdata[0];
    exam_ask(exam, "GET", NULL, "/%s/%d", table->entity->plural, record_id(first));
    table_expect_record(exam, table, (struct check){name, NULL, TOPIC_READ}, first);
    examine_deletion(exam, table);
    examine_list(exam, table, (struct check){name, NULL, TOPIC_LIST});
    examine_routes(exam, table);
}
