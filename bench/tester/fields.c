/* The tests of fields. A 422 names every bad field, so one request carries a probe of each field.
 * Only if that goes wrong are its probes sent one by one, to find whose fault it is. */
#include "base/text.h"
#include "bench/tester/history.h"
#include "bench/tester/table.h"
#include "bench/tester/values.h"

/* Updates get the first rounds of invalid values, which hold the nulls and the bounds. */
enum { UPDATE_ROUNDS = 3 };

struct trial {
    struct exam *exam;
    struct table *table;
    cJSON *record; /* the one to update; NULL: create */
    bool valid;    /* whether the probes are */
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

static bool is_refused(const struct trial *trial, const cJSON *body, const struct probe **probes,
                       guint count)
{
    struct exam *exam = trial->exam;
    const char *plural = trial->table->entity->plural;
    if (trial->record) {
        exam_ask(exam, "PATCH", body, "/%s/%d", plural, record_id(trial->record));
        table_adopt_update(exam, trial->record);
    } else {
        exam_ask(exam, "POST", body, "/%s", plural);
        table_undo_create(exam, trial->table);
    }
    return exam->reply.status == 422 &&
           names_exactly(json_member(exam->reply.json, "fields"), probes, count);
}

/* What a reader could not tell from the request alone. */
static char *remark_on(const struct trial *trial, const struct probe *probe)
{
    const struct field *field = entity_field(trial->table->entity, probe->key);
    enum topic topic = probe->check.topic;
    if (trial->valid && trial->exam->reply.status == 409)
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
static bool send_probes(const struct trial *trial, const struct probe **probes, guint count,
                        const struct check *check)
{
    struct exam *exam = trial->exam;
    struct table *table = trial->table;
    g_autoptr(cJSON) body = trial->record ? cJSON_CreateObject() : table_least_body(exam, table);
    g_autoptr(cJSON) keys = cJSON_CreateArray();
    g_autoptr(cJSON) old = check ? json_copy(trial->record) : NULL;
    for (guint i = 0; i < count; i++) {
        json_set(body, probes[i]->key, json_copy(probes[i]->value));
        json_append(keys, json_string(probes[i]->key));
    }
    bool right = !trial->valid   ? is_refused(trial, body, probes, count)
                 : trial->record ? table_try_update(exam, table, trial->record, body)
                                 : table_try_create(exam, table, body) != NULL;
    if (right || !check)
        return right;
    g_autofree char *remark = count == 1 ? remark_on(trial, *probes) : NULL;
    if (!trial->valid)
        return exam_fail(exam, *check, "422 {\"error\": \"any message\", \"fields\": %s}%s",
                         exam_show(exam, keys), remark ?: "");
    struct check blamed = *check;
    if (check->member && exam->reply.status == 409)
        blamed.topic = TOPIC_UNIQUE;
    return exam_fail(exam, blamed, "%s%s", table_show_prediction(exam, table, old, body),
                     remark ?: "");
}

static void run_round(const struct trial *trial, const struct probe **probes, guint count)
{
    const struct check together = {trial->table->entity->name, NULL, TOPIC_ALL_FIELDS};
    bool right = send_probes(trial, probes, count, NULL), explained = false;
    for (guint i = 0; i < count; i++) {
        if (right || send_probes(trial, &probes[i], 1, &probes[i]->check))
            exam_pass(trial->exam, probes[i]->check);
        else
            explained = true;
    }
    if (right) {
        exam_pass(trial->exam, together);
    } else if (!explained) {
        /* A unique value that was just accepted alone would now be refused for a good reason. */
        guint kept = 0;
        for (guint i = 0; i < count; i++)
            if (!trial->valid || trial->record ||
                !entity_field(trial->table->entity, probes[i]->key)->unique)
                probes[kept++] = probes[i];
        if (send_probes(trial, probes, kept, &together))
            exam_fail(trial->exam, together, "this answer the first time too");
    }
}

static void run_rounds(const struct trial *trial, const GArray *probes, int rounds)
{
    for (int round = 0; round < rounds && !trial->exam->over; round++) {
        g_autoptr(GPtrArray) chosen = g_ptr_array_new();
        for (guint i = 0; i < probes->len; i++)
            if (g_array_index(probes, struct probe, i).round == round)
                g_ptr_array_add(chosen, &g_array_index(probes, struct probe, i));
        if (!chosen->len)
            return;
        run_round(trial, (const struct probe **)chosen->pdata, chosen->len);
    }
}

static void add_probe(GArray *probes, const char *key, cJSON *value, struct check check, int round)
{
    struct probe probe = {key, value, check, round};
    g_array_append_val(probes, probe);
}

static void add_unknown_keys(GArray *probes, struct exam *exam, struct table *table)
{
    const char *name = table->entity->name;
    const struct check unknown = {name, NULL, TOPIC_UNKNOWN_KEYS};
    add_probe(probes, "id", json_number(UNKNOWN_ID), unknown, 0);
    add_probe(probes, "noSuchField", json_string("text"), unknown, 1);
    for (guint i = 0; i < exam->ghosts->len; i++) {
        const struct ghost *ghost = &g_array_index(exam->ghosts, struct ghost, i);
        const struct field *field = entity_field(ghost->was, ghost->member);
        if (field && text_equal(ghost->entity, name))
            add_probe(probes, field->name, value_typical(exam, table, field),
                      (struct check){name, field->name, TOPIC_GONE}, 0);
    }
}

static void examine_creation(struct exam *exam, struct table *table, GArray *invalid)
{
    const struct entity *entity = table->entity;
    g_autoptr(GArray) valid = probes_new();
    g_autoptr(GArray) absent = probes_new();
    for (const struct field *field = entity->fields; field < entity->fields + entity->field_count;
         field++) {
        if (!table_can_use(table, field->name))
            continue;
        probes_add_valid(valid, exam, table, field);
        probes_add_invalid(invalid, exam, table, field);
        if (field->required)
            add_probe(absent, field->name, NULL,
                      (struct check){entity->name, field->name, TOPIC_ABSENT}, 0);
    }
    add_unknown_keys(invalid, exam, table);
    run_rounds(&(struct trial){exam, table, .valid = true}, valid, G_MAXINT);
    run_rounds(&(struct trial){exam, table}, invalid, G_MAXINT);
    run_rounds(&(struct trial){exam, table}, absent, 1);
}

/* A value is free again once its holder has another, and once its holder is deleted. */
static void examine_release(struct exam *exam, struct table *table, const struct field *field,
                            cJSON *holder)
{
    const struct check check = {table->entity->name, field->name, TOPIC_UNIQUE};
    g_autoptr(cJSON) patch =
        json_object(field->name, json_copy(json_member(holder, field->name)), NULL);
    g_autoptr(cJSON) body = table_least_body(exam, table);
    json_set(body, field->name, json_copy(patch->child));
    if (!table_update_take(exam, table, (struct check){check.entity, field->name, TOPIC_UPDATE},
                           holder,
                           json_object(field->name, value_typical(exam, table, field), NULL)))
        return;
    cJSON *heir = table_try_create(exam, table, body);
    if (EXPECT(exam, check, heir, "201, since the record that had this `%s` now has another",
               field->name) &&
        table_delete(exam, table, (struct check){check.entity, NULL, TOPIC_DELETE}, heir))
        EXPECT(exam, check, table_try_update(exam, table, holder, patch),
               "200, since the record that had this `%s` was deleted", field->name);
}

/* `holder` has a value in every field. */
static void examine_uniqueness(struct exam *exam, struct table *table, const struct field *field,
                               cJSON *holder)
{
    const struct check check = {table->entity->name, field->name, TOPIC_UNIQUE};
    const char *plural = table->entity->plural;
    const cJSON *taken = json_member(holder, field->name);
    g_autoptr(cJSON) body = table_least_body(exam, table);
    json_set(body, field->name, json_copy(taken));
    int status = exam_ask(exam, "POST", body, "/%s", plural);
    table_undo_create(exam, table);
    if (!EXPECT(exam, check, status == 409, "409, since another record has that `%s`", field->name))
        return;

    json_set(body, "noSuchField", json_number(1));
    status = exam_ask(exam, "POST", body, "/%s", plural);
    table_undo_create(exam, table);
    EXPECT(exam, check, status != 409, "422, which comes before 409");

    cJSON *other = table->records->pdata[0];
    g_autoptr(cJSON) patch = json_object(field->name, json_copy(taken), NULL);
    status = exam_ask(exam, "PATCH", patch, "/%s/%d", plural, record_id(other));
    table_adopt_update(exam, other);
    if (EXPECT(exam, check, status == 409, "409, since another record has that `%s`", field->name))
        examine_release(exam, table, field, holder);
}

/* Three rounds: a new value for each field, the same again, and null. */
static void examine_valid_updates(struct exam *exam, struct table *table, cJSON *record)
{
    const struct entity *entity = table->entity;
    g_autoptr(GArray) probes = probes_new();
    for (const struct field *field = entity->fields; field < entity->fields + entity->field_count;
         field++) {
        if (!table_can_use(table, field->name))
            continue;
        struct check check = {entity->name, field->name, TOPIC_UPDATE};
        cJSON *value = value_typical(exam, table, field);
        add_probe(probes, field->name, value, check, 0);
        check.topic = field->unique ? TOPIC_UNIQUE : TOPIC_UPDATE;
        add_probe(probes, field->name, json_copy(value), check, 1);
        check.topic = TOPIC_NULL;
        if (field->nullable)
            add_probe(probes, field->name, cJSON_CreateNull(), check, 2);
    }
    run_rounds(&(struct trial){exam, table, record, true}, probes, G_MAXINT);
}

static void examine_updates(struct exam *exam, struct table *table, const GArray *invalid)
{
    const struct entity *entity = table->entity;
    const struct check check = {entity->name, NULL, TOPIC_UPDATE};
    cJSON *record = table_create_take(exam, table, (struct check){entity->name, NULL, TOPIC_CREATE},
                                      table_full_body(exam, table));
    if (!record)
        return;
    for (int i = 0; i < entity->field_count; i++)
        if (entity->fields[i].unique && table_can_use(table, entity->fields[i].name))
            examine_uniqueness(exam, table, &entity->fields[i], record);

    exam_ask(exam, "PATCH", &(cJSON){.type = cJSON_Object}, "/%s/%d", entity->plural,
             record_id(record));
    if (table_expect_record(exam, table, check, record)) {
        examine_valid_updates(exam, table, record);
        run_rounds(&(struct trial){exam, table, record}, invalid, UPDATE_ROUNDS);

        g_autoptr(cJSON) half_good = table_full_body(exam, table);
        json_set(half_good, "noSuchField", json_number(1));
        exam_ask(exam, "PATCH", half_good, "/%s/%d", entity->plural, record_id(record));
        table_adopt_update(exam, record);
        exam_ask(exam, "GET", NULL, "/%s/%d", entity->plural, record_id(record));
        EXPECT(exam, check, table_agrees(exam, table, record, exam->reply.json),
               "200 %s, which is what the updates made it: those that failed change nothing",
               exam_show(exam, record));
    }
    table_delete(exam, table, (struct check){entity->name, NULL, TOPIC_DELETE}, record);
}

void examine_fields(struct exam *exam, struct table *table)
{
    const struct entity *entity = table->entity;
    g_autoptr(GArray) invalid = probes_new();
    examine_creation(exam, table, invalid);
    for (int i = 0; i < entity->field_count; i++)
        if (exam_has_failed(exam, entity->name, entity->fields[i].name))
            table->standing[i] = STANDING_BROKEN;
    for (guint i = invalid->len; i--;)
        if (!table_can_use(table, g_array_index(invalid, struct probe, i).key))
            g_array_remove_index(invalid, i);
    examine_updates(exam, table, invalid);
}
