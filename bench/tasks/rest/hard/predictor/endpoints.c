#include "base/text.h"
#include "bench/tasks/rest/hard/predictor/work.h"

static struct row *addressed_row(struct work *work, const struct requirement *entity, int id)
{
    struct row *row = row_find_visible(work, entity, id);
    work_refuse_if(work, !row, 404);
    return row;
}

static void check_version(struct work *work, const struct requirement *entity,
                          const struct row *row)
{
    int given = work->call->if_match;
    if (!spec_find(work->spec, KIND_VERSION, entity))
        return;
    work_refuse_if(work, !given, 428);
    work_refuse_if(work, given && row && given != row->version, 412);
}

static void check_deleter(struct work *work, const struct requirement *entity)
{
    work_refuse_if(work, work_by_member(work) && spec_find(work->spec, KIND_ADMIN_DELETE, entity),
                   403);
}

cJSON *predict_create(struct work *work, const struct requirement *entity, int id G_GNUC_UNUSED)
{
    const struct api_call *call = work->call;
    g_autofree char *key = call->key && spec_find(work->spec, KIND_IDEMPOTENCY, entity)
                               ? g_strjoin(" ", entity->name, call->key, call->user, NULL)
                               : NULL;
    const cJSON *first = key ? json_member(work->store->keys, key) : NULL;
    if (first && cJSON_Compare(json_member(first, "body"), call->body, true))
        return json_copy(json_member(first, "answer"));
    work_refuse_if(work, first, 409);
    cJSON *answer = row_show(work, row_create(work, entity, call->body, WAIVE_NOTHING));
    if (key)
        json_set(work->store->keys, key,
                 json_object("body", json_copy(call->body), "answer", json_copy(answer), NULL));
    return answer;
}

cJSON *predict_update(struct work *work, const struct requirement *entity, int id)
{
    struct row *row = addressed_row(work, entity, id);
    check_version(work, entity, row);
    if (!row) {
        work_check_body(work, entity, work->call->body);
        return NULL;
    }
    row_update(work, row, work->call->body, WAIVE_NOTHING);
    return row_show(work, row);
}

cJSON *predict_delete(struct work *work, const struct requirement *entity, int id)
{
    struct row *row = addressed_row(work, entity, id);
    check_version(work, entity, row);
    check_deleter(work, entity);
    if (row)
        row_delete(work, row);
    return NULL;
}

cJSON *predict_restore(struct work *work, const struct requirement *entity, int id)
{
    struct row *row = row_store_find(work->store, entity, id);
    check_deleter(work, entity);
    work_refuse_if(work, row && row_is_visible(work, row) && row_is_foreign(work, row), 403);
    if (!row || row->presence != ROW_TRASHED || !row_is_visible(work, row)) {
        work_refuse_if(work, true, 404);
        return NULL;
    }
    spec_foreach (link, work->spec, KIND_FIELD, entity)
        work_refuse_if(
            work, link->target && row_value(work, row, link) && !row_follow(work, row, link), 409);
    row->presence = ROW_PRESENT;
    row->version++;
    row_add_history(work, row, "restore", NULL);
    row_check_gate(work, row);
    row_take_flag(work, row);
    work_check_among_rows(work);
    return row_show(work, row);
}

cJSON *predict_lock(struct work *work, const struct requirement *entity, int id)
{
    struct row *row = addressed_row(work, entity, id);
    if (!row)
        return NULL;
    const char *holder = row_lock_holder(work, row);
    work_refuse_if(work, holder && !text_equal(holder, work->call->user), 423);
    work_refuse_if(work, row_is_foreign(work, row), 403);
    work_refuse_if(work, row_is_frozen(work, row), 409);
    row->locked_by = work->call->user;
    row->locked_at = work->call->now;
    return row_show(work, row);
}

cJSON *predict_unlock(struct work *work, const struct requirement *entity, int id)
{
    struct row *row = addressed_row(work, entity, id);
    if (!row)
        return NULL;
    const char *holder = row_lock_holder(work, row);
    work_refuse_if(work, holder && work_by_member(work) && !text_equal(holder, work->call->user),
                   403);
    row->locked_by = NULL;
    return row_show(work, row);
}

static bool is_copied(const struct work *work, const struct requirement *field)
{
    const struct spec *wanted = work->spec;
    if (spec_find_on(wanted, KIND_WORKFLOW, field) ||
        (!field->target && spec_find_on(wanted, KIND_SOLE, field)))
        return false;
    return !work_by_member(work) || !(spec_find_on(wanted, KIND_HIDDEN, field) ||
                                      spec_find_on(wanted, KIND_ADMIN_FIELD, field));
}

cJSON *predict_copy(struct work *work, const struct requirement *entity, int id)
{
    const struct row *source = addressed_row(work, entity, id);
    g_autoptr(cJSON) body = json_copy(work->call->body);
    if (!source) {
        work_check_body(work, entity, body);
        work_refuse_if(work, spec_find(work->spec, KIND_RATE_LIMIT, entity), 429);
        return NULL;
    }
    json_foreach (value, source->values)
        if (!json_member(body, value->string) &&
            is_copied(work, spec_field(work->spec, entity, value->string)))
            json_set(body, value->string, json_copy(value));
    return row_show(work, row_create(work, entity, body, WAIVE_NOTHING));
}

static void add_to(struct work *work, struct row *row, int amount, enum waiver waiver)
{
    const struct requirement *field = spec_find(work->spec, KIND_TRANSFER, row->entity)->field;
    int sum = row_number(work, row, field) + amount;
    work_refuse_if(work, sum < 0, 409);
    g_autoptr(cJSON) body =
        json_object(spec_name(work->spec, field), json_number(MAX(sum, 0)), NULL);
    row_update(work, row, body, waiver);
}

cJSON *predict_transfer(struct work *work, const struct requirement *entity, int id)
{
    const cJSON *body = work->call->body;
    int amount = json_is_whole(json_get(body, "amount")) ? (int)json_get_int(body, "amount", 0) : 0;
    struct row *source = addressed_row(work, entity, id);
    struct row *target = row_find_visible(work, entity, (int)json_get_int(body, "to", 0));
    work_refuse_if(work, !target || target == source || amount < 1, 422);
    if (source)
        add_to(work, source, -amount, WAIVE_NOTHING);
    if (target)
        add_to(work, target, amount, WAIVE_OWNER);
    return source ? row_show(work, source) : NULL;
}

static cJSON *migrated(const struct work *work, const struct requirement *entity, const cJSON *old,
                       int as_of)
{
    const struct timeline *source = work->spec->timeline;
    cJSON *body = json_copy(old);
    requirements_foreach (field, source->requirements) {
        if (field->kind != KIND_FIELD || field->entity != entity ||
            !requirement_holds(field, as_of))
            continue;
        cJSON *value =
            cJSON_DetachItemFromObjectCaseSensitive(body, timeline_name(source, field, as_of));
        const struct requirement *rescale = spec_find_on(work->spec, KIND_RESCALE, field);
        if (rescale && as_of < rescale->from && cJSON_IsNumber(value))
            cJSON_SetNumberValue(value, value->valuedouble * rescale->number);
        if (requirement_holds(field, work->spec->turn))
            json_set(body, spec_name(work->spec, field), value);
        else
            cJSON_Delete(value);
    }
    return body;
}

cJSON *predict_import(struct work *work, const struct requirement *entity, int id G_GNUC_UNUSED)
{
    const cJSON *body = work->call->body;
    cJSON *ids = json_array(NULL);
    work_refuse_if(work, work_by_member(work), 403);
    json_foreach (old, json_get(body, "records")) {
        g_autoptr(cJSON) record = migrated(work, entity, old, (int)json_get_int(body, "as_of", 0));
        json_append(ids, json_number(row_create(work, entity, record, WAIVE_WORKFLOW)->id));
        if (work->result->refusal_count)
            break;
    }
    return json_object("ids", ids, NULL);
}
