#include "base/text.h"
#include "bench/tasks/rest/hard/predictor/work.h"

static void row_free(void *data)
{
    struct row *row = data;
    cJSON_Delete(row->values);
    cJSON_Delete(row->kept);
    cJSON_Delete(row->history);
    g_free(row);
}

static void *row_copy(const void *source, void *data G_GNUC_UNUSED)
{
    struct row *row = g_memdup2(source, sizeof *row);
    row->values = json_copy(row->values);
    row->kept = json_copy(row->kept);
    row->history = json_copy(row->history);
    return row;
}

void row_store_init(struct row_store *self)
{
    *self = (struct row_store){g_ptr_array_new_with_free_func(row_free), json_object(NULL),
                               json_object(NULL)};
}

void row_store_copy(struct row_store *self, const struct row_store *source)
{
    *self = (struct row_store){g_ptr_array_copy(source->rows, row_copy, NULL),
                               json_copy(source->counters), json_copy(source->keys)};
}

void row_store_clear(struct row_store *self)
{
    g_ptr_array_unref(self->rows);
    cJSON_Delete(self->counters);
    cJSON_Delete(self->keys);
}

struct row *row_store_find(const struct row_store *self, const struct requirement *entity, int id)
{
    array_foreach (struct row, row, self->rows)
        if (row->entity == entity && row->id == id)
            return row;
    return NULL;
}

void work_refuse_if(struct work *work, bool condition, int status)
{
    struct prediction *result = work->result;
    for (int i = 0; i < result->refusal_count; i++)
        condition &= result->refusals[i] != status;
    if (condition)
        result->refusals[result->refusal_count++] = status;
}

bool work_by_member(const struct work *work)
{
    return spec_find(work->spec, KIND_USERS, NULL) && !work->call->admin;
}

bool row_is_foreign(const struct work *work, const struct row *row)
{
    return spec_find(work->spec, KIND_OWNER, row->entity) && work_by_member(work) &&
           !text_equal(row->owner, work->call->user);
}

bool row_is_visible(const struct work *work, const struct row *row)
{
    return !spec_find(work->spec, KIND_PRIVATE, row->entity) || !row_is_foreign(work, row);
}

bool row_is_frozen(const struct work *work, const struct row *row)
{
    const struct requirement *frozen = spec_find(work->spec, KIND_FROZEN, row->entity);
    return frozen && text_equal(cJSON_GetStringValue(row_value(work, row, frozen->field)),
                                requirement_value(frozen));
}

const char *row_lock_holder(const struct work *work, const struct row *row)
{
    bool has_lapsed = spec_find(work->spec, KIND_TIMESTAMPS, row->entity) &&
                      work->call->now >= row->locked_at + LOCK_SECONDS;
    return has_lapsed ? NULL : row->locked_by;
}

struct row *row_find_visible(const struct work *work, const struct requirement *entity, int id)
{
    struct row *row = row_store_find(work->store, entity, id);
    return row && row->presence == ROW_PRESENT && row_is_visible(work, row) ? row : NULL;
}

const cJSON *row_value(const struct work *work, const struct row *row,
                       const struct requirement *field)
{
    const cJSON *value = row ? json_member(row->values, spec_name(work->spec, field)) : NULL;
    return cJSON_IsNull(value) ? NULL : value;
}

int row_number(const struct work *work, const struct row *row, const struct requirement *field)
{
    const cJSON *value = row_value(work, row, field);
    return cJSON_IsNumber(value) ? value->valueint : 0;
}

struct row *row_follow(const struct work *work, const struct row *row,
                       const struct requirement *link)
{
    struct row *target = row_store_find(work->store, link->target, row_number(work, row, link));
    return target && target->presence == ROW_PRESENT ? target : NULL;
}

char *work_normalize(const char *text)
{
    return g_strstrip(g_ascii_strdown(text, -1));
}

static cJSON *or_null(cJSON *value)
{
    return value ?: cJSON_CreateNull();
}

/* A count or a sum. */
static int total(const struct work *work, const struct requirement *over, const struct row *parent)
{
    int sum = 0;
    rows_foreach (child, work->store, over->entity)
        if (row_number(work, child, over->link) == parent->id && row_is_visible(work, child))
            sum += over->field ? row_number(work, child, over->field) : 1;
    return sum;
}

static void show_derived(const struct work *work, const struct row *row, cJSON *record)
{
    spec_foreach (product, work->spec, KIND_PRODUCT, row->entity) {
        bool is_known =
            row_value(work, row, product->field) && row_value(work, row, product->other);
        int value = row_number(work, row, product->field) * row_number(work, row, product->other);
        json_set(record, product->name, is_known ? json_number(value) : cJSON_CreateNull());
    }
    spec_foreach (lookup, work->spec, KIND_LOOKUP, row->entity) {
        const cJSON *value = row_value(work, row_follow(work, row, lookup->link), lookup->field);
        json_set(record, lookup->name, or_null(json_copy(value)));
    }
    for (enum hard_kind kind = KIND_COUNT; kind <= KIND_SUM; kind++)
        requirements_foreach (over, work->spec->of_kind[kind])
            if (over->link->target == row->entity)
                json_set(record, over->name, json_number(total(work, over, row)));
    json_foreach (value, row->kept)
        json_set(record, value->string, json_copy(value));
}

cJSON *row_show(const struct work *work, const struct row *row)
{
    const struct requirement *entity = row->entity;
    cJSON *record = json_object("id", json_number(row->id), NULL);
    json_foreach (value, row->values)
        json_set(record, value->string, json_copy(value));
    show_derived(work, row, record);
    if (spec_find(work->spec, KIND_OWNER, entity))
        json_set(record, "owner", json_string(row->owner));
    if (spec_find(work->spec, KIND_LOCK, entity))
        json_set(record, "locked_by", or_null(json_string(row_lock_holder(work, row))));
    if (spec_find(work->spec, KIND_VERSION, entity))
        json_set(record, "version", json_number(row->version));
    if (spec_find(work->spec, KIND_TIMESTAMPS, entity)) {
        json_set(record, "created_at", json_number(row->created_at));
        json_set(record, "updated_at", json_number(row->updated_at));
    }
    spec_foreach (hidden, work->spec, KIND_HIDDEN, entity)
        if (work_by_member(work))
            json_set(record, spec_name(work->spec, hidden->field), NULL);
    return record;
}
