/* Probes of the ways to write, and of what the server keeps. */
#include "bench/tasks/rest/hard/tester/probes.h"

enum { STEPS_BEFORE_RESTART = 10 };

void probe_trash(struct caller *self, const struct requirement *rule)
{
    const struct requirement *entity = rule->entity, *link = spec_parent_link(self->spec, entity);
    int first = caller_add(self, entity, NULL), second = caller_add(self, entity, NULL);
    caller_act(self, entity, first, "restore", NULL);
    caller_delete(self, entity, second);
    caller_delete(self, entity, first);
    caller_send(self, "GET", NULL, "/%s/trash", entity->plural);
    caller_get(self, entity, first);
    caller_act(self, entity, first, "restore", NULL);
    caller_inspect(self, entity);
    if (!link)
        return;
    caller_delete(self, entity, first);
    caller_delete(self, link->target, 1);
    caller_act(self, entity, second, "restore", NULL);
}

void probe_version(struct caller *self, const struct requirement *rule)
{
    const struct requirement *entity = rule->entity;
    int id = caller_add(self, entity, NULL);
    caller_edit(self, entity, id);
    caller_patch(self, entity, id, json_object(NULL));
    static const int wrong[] = {NO_VERSION, 1};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++) {
        self->if_match = wrong[i];
        caller_edit(self, entity, id);
        self->if_match = wrong[i];
        caller_delete(self, entity, id);
    }
    caller_delete(self, entity, id);
}

void probe_history(struct caller *self, const struct requirement *rule)
{
    const struct requirement *entity = rule->entity;
    self->user = MEMBER;
    int id = caller_add(self, entity, NULL);
    caller_edit(self, entity, id);
    self->user = ADMIN;
    caller_patch(self, entity, id, json_object(NULL));
    caller_patch(self, entity, id, caller_valid_body(self, entity, NULL));
    caller_delete(self, entity, id);
    caller_send(self, "GET", NULL, "/%s/%d/history", entity->plural, id);
    caller_send(self, "GET", NULL, "/%s/%d/history", entity->plural, NO_SUCH_ID);
}

static void post_with_key(struct caller *self, const struct requirement *entity, const char *key,
                          cJSON *body, const char *query)
{
    self->key = key;
    caller_send(self, "POST", body, "/%s%s", entity->plural, query);
}

static cJSON *reversed(const cJSON *object)
{
    cJSON *copy = json_object(NULL);
    for (int i = cJSON_GetArraySize(object); i--;) {
        const cJSON *member = cJSON_GetArrayItem(object, i);
        json_set(copy, member->string, json_copy(member));
    }
    return copy;
}

void probe_idempotency(struct caller *self, const struct requirement *rule)
{
    const struct requirement *entity = rule->entity;
    g_autoptr(cJSON) body = caller_valid_body(self, entity, NULL);
    post_with_key(self, entity, "k1", json_object("no_such_field", json_number(1), NULL), "");
    post_with_key(self, entity, "k1", json_copy(body), "");
    caller_edit(self, entity, 1);
    post_with_key(self, entity, "k1", reversed(body), "");
    post_with_key(self, entity, "k1", caller_valid_body(self, entity, NULL), "");
    if (caller_has(self, KIND_DRY_RUN, NULL))
        post_with_key(self, entity, "k1", caller_valid_body(self, entity, NULL), "?dry_run=true");
    post_with_key(self, entity, "k2", caller_valid_body(self, entity, NULL), "");
    self->user = MEMBER;
    post_with_key(self, entity, "k1", caller_valid_body(self, entity, NULL), "");
}

void probe_dry_run(struct caller *self, const struct requirement *rule G_GNUC_UNUSED)
{
    requirements_foreach (entity, self->spec->of_kind[KIND_ENTITY]) {
        const char *plural = entity->plural;
        caller_send(self, "POST", caller_valid_body(self, entity, NULL), "/%s?dry_run=true",
                    plural);
        int id = caller_add(self, entity, NULL);
        caller_send(self, "PATCH", caller_valid_body(self, entity, NULL), "/%s/%d?dry_run=true",
                    plural, id);
        caller_send(self, "DELETE", NULL, "/%s/%d?dry_run=true", plural, id);
        caller_send(self, "POST", json_object(NULL), "/%s?dry_run=true", plural);
        caller_inspect(self, entity);
    }
}

static cJSON *operation(const struct caller *self, const char *method,
                        const struct requirement *entity, int id, cJSON *body)
{
    int version = id ? caller_version(self, entity, id) : 0;
    char *path = g_strdup_printf(id ? "/%s/%d" : "/%s", entity->plural, id);
    return json_object("method", json_string(method), "path", json_string_take(path), "body", body,
                       "if_match", version ? json_number(version) : NULL, NULL);
}

static void send_batch(struct caller *self, cJSON *operations)
{
    caller_send(self, "POST", json_object("operations", operations, NULL), "/batch");
}

static void batch_on(struct caller *self, const struct requirement *entity)
{
    int first = caller_add(self, entity, NULL), second = caller_add(self, entity, NULL);
    cJSON *operations = json_array(operation(self, "DELETE", entity, second, NULL), NULL);
    json_append(operations,
                operation(self, "POST", entity, 0, caller_valid_body(self, entity, NULL)));
    json_append(operations,
                operation(self, "PATCH", entity, first, caller_valid_body(self, entity, NULL)));
    cJSON *failing = json_copy(operations);
    json_append(failing, operation(self, "DELETE", entity, second, NULL));
    send_batch(self, failing);
    send_batch(self, operations);
    caller_inspect(self, entity);
}

void probe_batch(struct caller *self, const struct requirement *batch)
{
    const struct requirement *first = self->spec->of_kind[KIND_ENTITY]->pdata[0];
    int id = caller_add(self, first, NULL);
    send_batch(self, json_array(NULL));
    for (int size = batch->number; size <= batch->number + 1; size++) {
        cJSON *operations = json_array(NULL);
        for (int i = 0; i < size; i++)
            json_append(operations, operation(self, "PATCH", first, id, json_object(NULL)));
        send_batch(self, operations);
    }
    requirements_foreach (entity, self->spec->of_kind[KIND_ENTITY])
        batch_on(self, entity);
}

/* New values for the fields in which a copy would clash with its source. */
static cJSON *distinctions(struct caller *self, const struct requirement *entity)
{
    static const enum hard_kind rules[] = {KIND_UNIQUE, KIND_UNIQUE_WITHIN, KIND_OVERLAP};
    g_autoptr(cJSON) valid = caller_valid_body(self, entity, NULL);
    cJSON *body = json_object(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        spec_foreach (rule, self->spec, rules[i], entity)
            caller_body_set(self, body, rule->field,
                            json_copy(json_member(valid, spec_name(self->spec, rule->field))));
    return body;
}

void probe_copy(struct caller *self, const struct requirement *rule)
{
    const struct requirement *entity = rule->entity;
    self->user = MEMBER;
    int id = caller_add(self, entity, NULL);
    self->user = ADMIN;
    spec_foreach (field, self->spec, KIND_FIELD, entity)
        if (field->type == TYPE_BOOLEAN || field->type == TYPE_CHOICE)
            caller_set(self, field, id, json_string(field->values[1]) ?: json_bool(true));
    caller_act(self, entity, NO_SUCH_ID, "copy", NULL);
    caller_act(self, entity, id, "copy", json_object("no_such_field", json_number(1), NULL));
    self->user = MEMBER;
    int copy = caller_act(self, entity, id, "copy", distinctions(self, entity));
    self->user = ADMIN;
    caller_get(self, entity, copy);
    caller_act(self, entity, id, "copy", NULL);
    caller_act(self, entity, id, "copy", caller_valid_body(self, entity, NULL));
}

static void transfer(struct caller *self, const struct requirement *entity, int from, int to,
                     int amount)
{
    caller_act(self, entity, from, "transfer",
               json_object("to", json_number(to), "amount", json_number(amount), NULL));
}

void probe_transfer(struct caller *self, const struct requirement *rule)
{
    const struct requirement *entity = rule->entity, *field = rule->field;
    self->user = MEMBER;
    int source = caller_add(self, entity, caller_body(self, field, json_number(9)));
    self->user = ADMIN;
    int target =
        caller_add(self, entity,
                   caller_body(self, field, field->required ? json_number(0) : cJSON_CreateNull()));
    transfer(self, entity, source, target, 4);
    transfer(self, entity, source, target, 6);
    transfer(self, entity, source, target, 0);
    transfer(self, entity, source, source, 1);
    transfer(self, entity, source, NO_SUCH_ID, 1);
    self->user = MEMBER;
    transfer(self, entity, source, target, 2);
    transfer(self, entity, target, source, 1);
    self->user = ADMIN;
    caller_freeze(self, entity, target);
    transfer(self, entity, source, target, 3);
    caller_inspect(self, entity);
}

void probe_persistence(struct caller *self, const struct requirement *rule G_GNUC_UNUSED)
{
    const GPtrArray *entities = self->spec->of_kind[KIND_ENTITY];
    g_autoptr(cJSON) bodies = json_object(NULL);
    requirements_foreach (entity, entities) {
        caller_walk(self, entity, STEPS_BEFORE_RESTART);
        const cJSON *body = json_set(bodies, entity->name, caller_valid_body(self, entity, NULL));
        post_with_key(self, entity, caller_has(self, KIND_IDEMPOTENCY, entity) ? "kept" : NULL,
                      json_copy(body), "");
        caller_delete(self, entity, caller_add(self, entity, NULL));
    }
    caller_restart(self);
    requirements_foreach (entity, entities) {
        caller_inspect(self, entity);
        if (caller_has(self, KIND_IDEMPOTENCY, entity))
            post_with_key(self, entity, "kept", json_copy(json_member(bodies, entity->name)), "");
        caller_add(self, entity, NULL);
    }
}

/* A valid body, with the fields that the entity had at that turn and under their names then. */
static cJSON *old_record(struct caller *self, const struct requirement *entity, int as_of)
{
    const struct timeline *source = self->spec->timeline;
    g_autoptr(cJSON) body = caller_valid_body(self, entity, NULL);
    cJSON *record = json_object(NULL);
    requirements_foreach (field, source->requirements) {
        if (field->kind != KIND_FIELD || field->entity != entity ||
            !requirement_holds(field, as_of))
            continue;
        json_set(record, timeline_name(source, field, as_of),
                 requirement_holds(field, self->spec->turn)
                     ? json_copy(json_member(body, spec_name(self->spec, field)))
                     : caller_fresh_value(self, field));
    }
    return record;
}

static void import(struct caller *self, const struct requirement *entity, int as_of, cJSON *second)
{
    cJSON *records = json_array(old_record(self, entity, as_of), second, NULL);
    caller_send(self, "POST", json_object("as_of", json_number(as_of), "records", records, NULL),
                "/%s/import", entity->plural);
}

static void import_and_get(struct caller *self, const struct requirement *entity, int as_of)
{
    import(self, entity, as_of, NULL);
    int last = 0;
    rows_foreach (row, &self->store, entity)
        last = row->id;
    caller_get(self, entity, last);
}

/* An import, or a change of unit, which only an import shows. */
void probe_import(struct caller *self, const struct requirement *rule)
{
    const struct requirement *entity = rule->entity;
    int now = self->spec->turn;
    if (rule->kind == KIND_RESCALE) {
        import_and_get(self, entity, rule->from - 1);
        import_and_get(self, entity, rule->from);
        return;
    }
    import(self, entity, now, json_object("no_such_field", json_number(1), NULL));
    import_and_get(self, entity, entity->from);
    spec_foreach (rename, self->spec, KIND_RENAME, entity)
        import_and_get(self, entity, rename->from - 1);
    requirements_foreach (field, self->spec->timeline->requirements)
        if (field->kind == KIND_FIELD && field->entity == entity && field->until <= now)
            import_and_get(self, entity, field->until - 1);
    cJSON *advanced = old_record(self, entity, now);
    spec_foreach (flow, self->spec, KIND_WORKFLOW, entity)
        caller_body_set(self, advanced, flow->field, json_string(flow->field->values[2]));
    import(self, entity, now, advanced);
    self->user = MEMBER;
    import(self, entity, now, NULL);
}
