#include "base/text.h"
#include "bench/tasks/rest/hard/predictor/work.h"

static int choice_index(const struct requirement *field, const cJSON *value)
{
    for (int i = 0; i < CHOICE_VALUES; i++)
        if (text_equal(field->values[i], cJSON_GetStringValue(value)))
            return i;
    return -1;
}

static bool is_valid(const struct work *work, const struct requirement *field, const cJSON *value)
{
    const struct requirement *limit = spec_find_on(work->spec, KIND_LIMIT, field)
                                          ?: spec_find_on(work->spec, KIND_MAXIMUM, field);
    int most = limit ? limit->number : G_MAXINT;
    if (field->type == TYPE_BOOLEAN)
        return cJSON_IsBool(value);
    if (field->type == TYPE_CHOICE)
        return choice_index(field, value) >= 0;
    if (cJSON_IsNull(value))
        return !field->required;
    if (field->type == TYPE_TEXT)
        return cJSON_IsString(value) && g_utf8_strlen(value->valuestring, -1) <= most;
    if (field->type == TYPE_LINK)
        return json_is_whole(value) && row_find_visible(work, field->target, value->valueint);
    return json_is_whole(value) && value->valueint >= 0 && value->valueint <= most;
}

/* An invalid value is stored too, since a server may first find that it breaks another rule. */
static void assign(struct work *work, const struct requirement *entity, const cJSON *body,
                   cJSON *values)
{
    work_refuse_if(work, !cJSON_IsObject(body), 400);
    json_foreach (given, cJSON_IsObject(body) ? body : NULL) {
        const struct requirement *field = spec_field(work->spec, entity, given->string);
        work_refuse_if(work, !field, 422);
        if (!field)
            continue;
        bool normalizes = cJSON_IsString(given) && spec_find_on(work->spec, KIND_NORMALIZE, field);
        cJSON *value =
            normalizes ? json_string_take(work_normalize(given->valuestring)) : json_copy(given);
        work_refuse_if(work, !is_valid(work, field, value), 422);
        work_refuse_if(
            work, work_by_member(work) && spec_find_on(work->spec, KIND_ADMIN_FIELD, field), 403);
        json_set(values, given->string, value);
    }
}

void work_check_body(struct work *work, const struct requirement *entity, const cJSON *body)
{
    g_autoptr(cJSON) unused = json_object(NULL);
    assign(work, entity, body, unused);
}

void row_add_history(const struct work *work, struct row *row, const char *action, cJSON *changes)
{
    json_append(row->history, json_object("action", json_string(action), "changes", changes, "user",
                                          json_string(work->call->user), NULL));
}

/* Marks the row as edited, if its values differ from `before`. */
static void note_edit(const struct work *work, struct row *row, const cJSON *before)
{
    g_autoptr(cJSON) changes = json_object(NULL);
    json_foreach (old, before) {
        const cJSON *now = json_member(row->values, old->string);
        if (!cJSON_Compare(old, now, true))
            json_set(changes, old->string, json_array(json_copy(old), json_copy(now), NULL));
    }
    if (!changes->child)
        return;
    row->version++;
    row->updated_at = work->call->now;
    row_add_history(work, row, "update", g_steal_pointer(&changes));
}

static void set_as_side_effect(const struct work *work, struct row *row,
                               const struct requirement *field, cJSON *value)
{
    g_autoptr(cJSON) before = json_copy(row->values);
    json_set(row->values, spec_name(work->spec, field), value);
    note_edit(work, row, before);
}

void row_take_flag(struct work *work, const struct row *row)
{
    const struct requirement *sole = spec_find(work->spec, KIND_SOLE, row->entity);
    if (!sole || !cJSON_IsTrue(row_value(work, row, sole->field)))
        return;
    rows_foreach (other, work->store, row->entity)
        if (other != row &&
            row_number(work, other, sole->link) == row_number(work, row, sole->link))
            set_as_side_effect(work, other, sole->field, json_bool(false));
}

static void join_parent(struct work *work, struct row *row)
{
    row_check_gate(work, row);
    spec_foreach (snapshot, work->spec, KIND_SNAPSHOT, row->entity) {
        const cJSON *value =
            row_value(work, row_follow(work, row, snapshot->link), snapshot->field);
        json_set(row->kept, snapshot->name, json_copy(value) ?: cJSON_CreateNull());
    }
    spec_foreach (sequence, work->spec, KIND_SEQUENCE, row->entity) {
        g_autofree char *key =
            g_strdup_printf("%s %d", row->entity->name, row_number(work, row, sequence->link));
        int next = (int)json_get_int(work->store->counters, key, 0) + 1;
        json_set(work->store->counters, key, json_number(next));
        json_set(row->kept, sequence->name, json_number(next));
    }
}

static void finish_write(struct work *work, const struct row *row)
{
    row_check_rules(work, row);
    row_take_flag(work, row);
    work_check_among_rows(work);
}

static cJSON *default_values(struct work *work, const struct requirement *entity, const cJSON *body)
{
    cJSON *values = json_object(NULL);
    spec_foreach (field, work->spec, KIND_FIELD, entity) {
        const char *name = spec_name(work->spec, field);
        work_refuse_if(work, field->required && cJSON_IsObject(body) && !json_member(body, name),
                       422);
        json_set(values, name,
                 field->type == TYPE_BOOLEAN ? json_bool(false)
                                             : json_string(field->values[0]) ?: cJSON_CreateNull());
    }
    return values;
}

struct row *row_create(struct work *work, const struct requirement *entity, const cJSON *body,
                       enum waiver waiver)
{
    const struct api_call *call = work->call;
    int count = 0, recent = 0;
    array_foreach (struct row, old, work->store->rows) {
        count += old->entity == entity;
        recent += old->entity == entity && text_equal(old->owner, call->user) &&
                  old->created_at > call->now - RATE_SECONDS;
    }
    spec_foreach (rate, work->spec, KIND_RATE_LIMIT, entity)
        work_refuse_if(work, work_by_member(work) && recent >= rate->number, 429);

    struct row *row = g_new(struct row, 1);
    *row = (struct row){entity,
                        count + 1,
                        ROW_PRESENT,
                        default_values(work, entity, body),
                        json_object(NULL),
                        json_array(NULL),
                        call->user,
                        .version = 1,
                        .created_at = call->now,
                        .updated_at = call->now};
    assign(work, entity, body, row->values);
    g_ptr_array_add(work->store->rows, row);
    spec_foreach (flow, work->spec, KIND_WORKFLOW, entity)
        work_refuse_if(work,
                       waiver != WAIVE_WORKFLOW &&
                           choice_index(flow->field, row_value(work, row, flow->field)) != 0,
                       409);
    row_add_history(work, row, "create", NULL);
    join_parent(work, row);
    finish_write(work, row);
    return row;
}

static bool is_locked_out(const struct work *work, const struct row *row)
{
    const char *holder = row_lock_holder(work, row);
    return holder && !text_equal(holder, work->call->user);
}

static void check_transition(struct work *work, const struct row *old, const struct row *row)
{
    spec_foreach (fixed, work->spec, KIND_IMMUTABLE, row->entity) {
        const char *name = spec_name(work->spec, fixed->field);
        work_refuse_if(work,
                       !work->call->admin && !cJSON_Compare(json_member(old->values, name),
                                                            json_member(row->values, name), true),
                       409);
    }
    spec_foreach (flow, work->spec, KIND_WORKFLOW, row->entity) {
        int step = choice_index(flow->field, row_value(work, row, flow->field)) -
                   choice_index(flow->field, row_value(work, old, flow->field));
        work_refuse_if(work, step > 1 || (step < 0 && !work->call->admin), 409);
    }
}

void row_update(struct work *work, struct row *row, const cJSON *body, enum waiver waiver)
{
    work_refuse_if(work, waiver != WAIVE_OWNER && row_is_foreign(work, row), 403);
    work_refuse_if(work, row_is_frozen(work, row), 409);
    work_refuse_if(work, is_locked_out(work, row), 423);
    spec_foreach (window, work->spec, KIND_EDIT_WINDOW, row->entity)
        work_refuse_if(
            work, !work->call->admin && work->call->now > row->created_at + window->number, 403);

    g_autoptr(cJSON) before = json_copy(row->values);
    const struct row old = {row->entity, .values = before};
    assign(work, row->entity, body, row->values);
    check_transition(work, &old, row);
    const struct requirement *link = spec_parent_link(work->spec, row->entity);
    if (link && row_number(work, &old, link) != row_number(work, row, link))
        join_parent(work, row);
    note_edit(work, row, before);
    finish_write(work, row);
}

static void remove_row(struct work *work, struct row *row, enum row_presence presence,
                       const char *action)
{
    work_refuse_if(work, is_locked_out(work, row), 423);
    row->presence = presence;
    row->locked_by = NULL;
    row_add_history(work, row, action, NULL);
    requirements_foreach (cascade, work->spec->of_kind[KIND_CASCADE]) {
        rows_foreach (child, work->store, cascade->entity) {
            if (cascade->link->target != row->entity ||
                row_number(work, child, cascade->link) != row->id)
                continue;
            work_refuse_if(work, row_is_frozen(work, child), 409);
            remove_row(work, child, ROW_DELETED, "cascade");
        }
    }
}

/* Deals with each link whose target has just gone. */
static void mend_links(struct work *work, struct row *row)
{
    spec_foreach (link, work->spec, KIND_FIELD, row->entity) {
        if (!link->target || !row_value(work, row, link) || row_follow(work, row, link))
            continue;
        if (spec_find_on(work->spec, KIND_SET_NULL, link))
            set_as_side_effect(work, row, link, cJSON_CreateNull());
        else
            work_refuse_if(work, row->presence == ROW_PRESENT, 409);
    }
}

void row_delete(struct work *work, struct row *row)
{
    work_refuse_if(work, row_is_foreign(work, row), 403);
    work_refuse_if(work, row_is_frozen(work, row) && !work->call->admin, 409);
    remove_row(work, row,
               spec_find(work->spec, KIND_TRASH, row->entity) ? ROW_TRASHED : ROW_DELETED,
               "delete");
    array_foreach (struct row, other, work->store->rows)
        if (other->presence != ROW_DELETED)
            mend_links(work, other);
}
