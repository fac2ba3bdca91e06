/* The tests of fields. A 422 names every bad field, so one request carries a probe of each field.
 * Only if that goes wrong are its probes sent one by one, to find whose fault it is. */
#include "base/text.h"
#include "bench/tasks/rest/tester/history.h"
#include "bench/tasks/rest/tester/table.h"
#include "bench/tasks/rest/tester/values.h"

/* Updates get the first rounds of invalid values, which hold the nulls and the bounds. */
enum { UPDATE_ROUNDS = 3 };

struct field_test {
    struct test_run *run;
    struct table *table;
    cJSON *record; /* the one to update; NULL: create */
    bool valid;    /* whether the probes' values are valid */
};

/* A name may be given more than once. */
static bool names_exactly(const cJSON *names, const struct probe **probes, guint count)
{
    int matches = 0;
    for (guint i = 0; i < count; i++) {
        int before = matches;
        json_foreach (name, names)
            matches += text_equal(probes[i]->key, cJSON_GetStringValue(name));
        if (matches == before)
            return false;
    }
    return cJSON_IsArray(names) && matches == cJSON_GetArraySize(names);
}

static bool is_refused(const struct field_test *test, const cJSON *body,
                       const struct probe **probes, guint count)
{
    struct test_run *run = test->run;
    const char *plural = test->table->entity->plural;
    if (test->record) {
        test_run_send(run, "PATCH", body, "/%s/%d", plural, record_id(test->record));
        table_adopt_update(run, test->record);
    } else {
        test_run_send(run, "POST", body, "/%s", plural);
        table_undo_create(run, test->table);
    }
    return run->reply.status == 422 &&
           names_exactly(json_member(run->reply.json, "fields"), probes, count);
}

/* What a reader could not tell from the request alone. */
static char *remark_on(const struct field_test *test, const struct probe *probe)
{
    const struct field *field = entity_field(test->table->entity, probe->key);
    enum topic topic = probe->check.topic;
    if (test->valid && test->run->reply.status == 409)
        return g_strdup_printf(field->unique
                                   ? ", since no other record has this `%s`"
                                   : ", since `%s` is not unique: records may share a value",
                               probe->key);
    if (cJSON_IsString(probe->value) &&
        (topic == TOPIC_MINIMUM || topic == TOPIC_MAXIMUM || topic == TOPIC_CHARACTERS))
        return g_strdup_printf(", for a length of %ld",
                               g_utf8_strlen(probe->value->valuestring, -1));
    return NULL;
}

/* Sends the probes in one request. If it goes wrong and there is a `check`, fails that. */
static bool send_probes(const struct field_test *test, const struct probe **probes, guint count,
                        const struct check *check)
{
    struct test_run *run = test->run;
    struct table *table = test->table;
    g_autoptr(cJSON) body = test->record ? cJSON_CreateObject() : table_least_body(run, table);
    g_autoptr(cJSON) keys = cJSON_CreateArray();
    g_autoptr(cJSON) old = check ? json_copy(test->record) : NULL;
    for (guint i = 0; i < count; i++) {
        json_set(body, probes[i]->key, json_copy(probes[i]->value));
        json_append(keys, json_string(probes[i]->key));
    }
    bool right = !test->valid   ? is_refused(test, body, probes, count)
                 : test->record ? table_try_update(run, table, test->record, body)
                                : table_try_create(run, table, body) != NULL;
    if (right || !check)
        return right;
    g_autofree char *remark = count == 1 ? remark_on(test, *probes) : NULL;
    if (!test->valid)
        return test_run_fail(run, *check, "422 {\"error\": \"any message\", \"fields\": %s}%s",
                             test_run_show(run, keys), remark ?: "");
    struct check blamed = *check;
    if (check->member && run->reply.status == 409)
        blamed.topic = TOPIC_UNIQUE;
    return test_run_fail(run, blamed, "%s%s", table_show_prediction(run, table, old, body),
                         remark ?: "");
}

static void run_round(const struct field_test *test, const struct probe **probes, guint count)
{
    const struct check together = {test->table->entity->name, NULL, TOPIC_ALL_FIELDS};
    bool right = send_probes(test, probes, count, NULL), explained = false;
    for (guint i = 0; i < count; i++) {
        if (right || send_probes(test, &probes[i], 1, &probes[i]->check))
            test_run_pass(test->run, probes[i]->check);
        else
            explained = true;
    }
    if (right) {
        test_run_pass(test->run, together);
    } else if (!explained) {
        /* A unique value that was just accepted alone would now be refused for a good reason. */
        guint kept = 0;
        for (guint i = 0; i < count; i++)
            if (!test->valid || test->record ||
                !entity_field(test->table->entity, probes[i]->key)->unique)
                probes[kept++] = probes[i];
        if (send_probes(test, probes, kept, &together))
            test_run_fail(test->run, together, "this answer the first time too");
    }
}

static void run_rounds(const struct field_test *test, const GArray *probes, int rounds)
{
    for (int round = 0; round < rounds && !test->run->over; round++) {
        g_autoptr(GPtrArray) chosen = g_ptr_array_new();
        for (guint i = 0; i < probes->len; i++)
            if (g_array_index(probes, struct probe, i).round == round)
                g_ptr_array_add(chosen, &g_array_index(probes, struct probe, i));
        if (!chosen->len)
            return;
        run_round(test, (const struct probe **)chosen->pdata, chosen->len);
    }
}

static void add_probe(GArray *probes, const char *key, cJSON *value, struct check check, int round)
{
    struct probe probe = {key, value, check, round};
    g_array_append_val(probes, probe);
}

static void add_unknown_keys(GArray *probes, struct test_run *run, struct table *table)
{
    const char *name = table->entity->name;
    const struct check unknown = {name, NULL, TOPIC_UNKNOWN_KEYS};
    add_probe(probes, "id", json_number(UNKNOWN_ID), unknown, 0);
    add_probe(probes, "noSuchField", json_string("text"), unknown, 1);
    for (guint i = 0; i < run->removed_names->len; i++) {
        const struct removed_name *removed =
            &g_array_index(run->removed_names, struct removed_name, i);
        const struct field *field = entity_field(removed->was, removed->member);
        if (field && text_equal(removed->entity, name))
            add_probe(probes, field->name, value_typical(run, table, field),
                      (struct check){name, field->name, TOPIC_GONE}, 0);
    }
}

static void test_creation(struct test_run *run, struct table *table, GArray *invalid)
{
    const struct entity *entity = table->entity;
    g_autoptr(GArray) valid = probes_new();
    g_autoptr(GArray) absent = probes_new();
    for (const struct field *field = entity->fields; field < entity->fields + entity->field_count;
         field++) {
        if (!table_can_use(table, field->name))
            continue;
        probes_add_valid(valid, run, table, field);
        probes_add_invalid(invalid, run, table, field);
        if (field->required)
            add_probe(absent, field->name, NULL,
                      (struct check){entity->name, field->name, TOPIC_ABSENT}, 0);
    }
    add_unknown_keys(invalid, run, table);
    run_rounds(&(struct field_test){run, table, .valid = true}, valid, G_MAXINT);
    run_rounds(&(struct field_test){run, table}, invalid, G_MAXINT);
    run_rounds(&(struct field_test){run, table}, absent, 1);
}

/* A value is free again once its holder has another, and once its holder is deleted. */
static void test_release(struct test_run *run, struct table *table, const struct field *field,
                         cJSON *holder)
{
    const struct check check = {table->entity->name, field->name, TOPIC_UNIQUE};
    g_autoptr(cJSON) patch =
        json_object(field->name, json_copy(json_member(holder, field->name)), NULL);
    g_autoptr(cJSON) body = table_least_body(run, table);
    json_set(body, field->name, json_copy(patch->child));
    if (!table_update_take(run, table, (struct check){check.entity, field->name, TOPIC_UPDATE},
                           holder,
                           json_object(field->name, value_typical(run, table, field), NULL)))
        return;
    cJSON *heir = table_try_create(run, table, body);
    if (EXPECT(run, check, heir, "201, since the record that had this `%s` now has another",
               field->name) &&
        table_delete(run, table, (struct check){check.entity, NULL, TOPIC_DELETE}, heir))
        EXPECT(run, check, table_try_update(run, table, holder, patch),
               "200, since the record that had this `%s` was deleted", field->name);
}

/* `holder` has a value in every field. */
static void test_uniqueness(struct test_run *run, struct table *table, const struct field *field,
                            cJSON *holder)
{
    const struct check check = {table->entity->name, field->name, TOPIC_UNIQUE};
    const char *plural = table->entity->plural;
    const cJSON *taken = json_member(holder, field->name);
    g_autoptr(cJSON) body = table_least_body(run, table);
    json_set(body, field->name, json_copy(taken));
    int status = test_run_send(run, "POST", body, "/%s", plural);
    table_undo_create(run, table);
    if (!EXPECT(run, check, status == 409, "409, since another record has that `%s`", field->name))
        return;

    json_set(body, "noSuchField", json_number(1));
    status = test_run_send(run, "POST", body, "/%s", plural);
    table_undo_create(run, table);
    EXPECT(run, check, status != 409, "422, which comes before 409");

    cJSON *other = table->records->pdata[0];
    g_autoptr(cJSON) patch = json_object(field->name, json_copy(taken), NULL);
    status = test_run_send(run, "PATCH", patch, "/%s/%d", plural, record_id(other));
    table_adopt_update(run, other);
    if (EXPECT(run, check, status == 409, "409, since another record has that `%s`", field->name))
        test_release(run, table, field, holder);
}

/* Three rounds: a new value for each field, the same again, and null. */
static void test_valid_updates(struct test_run *run, struct table *table, cJSON *record)
{
    const struct entity *entity = table->entity;
    g_autoptr(GArray) probes = probes_new();
    for (const struct field *field = entity->fields; field < entity->fields + entity->field_count;
         field++) {
        if (!table_can_use(table, field->name))
            continue;
        struct check check = {entity->name, field->name, TOPIC_UPDATE};
        cJSON *value = value_typical(run, table, field);
        add_probe(probes, field->name, value, check, 0);
        check.topic = field->unique ? TOPIC_UNIQUE : TOPIC_UPDATE;
        add_probe(probes, field->name, json_copy(value), check, 1);
        check.topic = TOPIC_NULL;
        if (field->nullable)
            add_probe(probes, field->name, cJSON_CreateNull(), check, 2);
    }
    run_rounds(&(struct field_test){run, table, record, true}, probes, G_MAXINT);
}

static void test_updates(struct test_run *run, struct table *table, const GArray *invalid)
{
    const struct entity *entity = table->entity;
    const struct check check = {entity->name, NULL, TOPIC_UPDATE};
    cJSON *record = table_create_take(run, table, (struct check){entity->name, NULL, TOPIC_CREATE},
                                      table_full_body(run, table));
    if (!record)
        return;
    for (int i = 0; i < entity->field_count; i++)
        if (entity->fields[i].unique && table_can_use(table, entity->fields[i].name))
            test_uniqueness(run, table, &entity->fields[i], record);

    test_run_send(run, "PATCH", &(cJSON){.type = cJSON_Object}, "/%s/%d", entity->plural,
                  record_id(record));
    if (table_expect_record(run, table, check, record)) {
        test_valid_updates(run, table, record);
        run_rounds(&(struct field_test){run, table, record}, invalid, UPDATE_ROUNDS);

        g_autoptr(cJSON) half_good = table_full_body(run, table);
        json_set(half_good, "noSuchField", json_number(1));
        test_run_send(run, "PATCH", half_good, "/%s/%d", entity->plural, record_id(record));
        table_adopt_update(run, record);
        test_run_send(run, "GET", NULL, "/%s/%d", entity->plural, record_id(record));
        EXPECT(run, check, table_agrees(run, table, record, run->reply.json),
               "200 %s, which is what the updates made it: those that failed change nothing",
               test_run_show(run, record));
    }
    table_delete(run, table, (struct check){entity->name, NULL, TOPIC_DELETE}, record);
}

void test_fields(struct test_run *run, struct table *table)
{
    const struct entity *entity = table->entity;
    g_autoptr(GArray) invalid = probes_new();
    test_creation(run, table, invalid);
    for (int i = 0; i < entity->field_count; i++)
        if (test_run_has_failed(run, entity->name, entity->fields[i].name))
            table->health[i] = HEALTH_BROKEN;
    for (guint i = invalid->len; i--;)
        if (!table_can_use(table, g_array_index(invalid, struct probe, i).key))
            g_array_remove_index(invalid, i);
    test_updates(run, table, invalid);
}
