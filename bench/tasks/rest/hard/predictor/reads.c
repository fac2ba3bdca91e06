#include "base/text.h"
#include "bench/tasks/rest/hard/predictor/work.h"

static const char *parameter(const struct work *work, const char *name)
{
    return g_hash_table_lookup(work->query, name);
}

static int whole_parameter(struct work *work, const char *name, int least, int fallback)
{
    const char *text = parameter(work, name);
    guint64 number = fallback;
    work_refuse_if(
        work, text && !g_ascii_string_to_unsigned(text, 10, least, G_MAXINT, &number, NULL), 400);
    return (int)number;
}

static bool is_hidden(const struct work *work, const struct requirement *field)
{
    return work_by_member(work) && spec_find_on(work->spec, KIND_HIDDEN, field);
}

/* Each of these three takes a NULL row too, so that an empty list still has its errors. */
static bool meets_filter(struct work *work, const struct requirement *field, const struct row *row)
{
    const char *text = parameter(work, spec_name(work->spec, field));
    if (!text)
        return true;
    work_refuse_if(work, is_hidden(work, field), 403);
    const cJSON *value = row_value(work, row, field);
    if (cJSON_IsBool(value))
        return text_equal(text, cJSON_IsTrue(value) ? "true" : "false");
    g_autofree char *wanted =
        spec_find_on(work->spec, KIND_NORMALIZE, field) ? work_normalize(text) : g_strdup(text);
    return text_equal(cJSON_GetStringValue(value), wanted);
}

static bool meets_range(struct work *work, const struct requirement *field, const struct row *row)
{
    g_autofree char *low = g_strconcat(spec_name(work->spec, field), "_min", NULL);
    g_autofree char *high = g_strconcat(spec_name(work->spec, field), "_max", NULL);
    int least = whole_parameter(work, low, 0, 0), most = whole_parameter(work, high, 0, G_MAXINT);
    if (!row_value(work, row, field))
        return !parameter(work, low) && !parameter(work, high);
    return least <= row_number(work, row, field) && row_number(work, row, field) <= most;
}

static bool meets_search(const struct work *work, const struct requirement *entity,
                         const struct row *row)
{
    const char *words = parameter(work, "q");
    if (!words || !spec_find(work->spec, KIND_SEARCH, entity))
        return true;
    spec_foreach (field, work->spec, KIND_FIELD, entity) {
        const char *text = cJSON_GetStringValue(row_value(work, row, field));
        if (field->type == TYPE_TEXT && text && !is_hidden(work, field) && strcasestr(text, words))
            return true;
    }
    return false;
}

static bool meets_query(struct work *work, const struct requirement *entity, const struct row *row)
{
    bool meets = meets_search(work, entity, row);
    spec_foreach (filter, work->spec, KIND_FILTER, entity)
        meets &= meets_filter(work, filter->field, row);
    spec_foreach (range, work->spec, KIND_RANGE, entity)
        meets &= meets_range(work, range->field, row);
    return meets;
}

static GPtrArray *narrowed(struct work *work, const struct requirement *entity,
                           const struct requirement *link, int parent)
{
    GPtrArray *rows = g_ptr_array_new();
    meets_query(work, entity, NULL);
    rows_foreach (row, work->store, entity)
        if (row_is_visible(work, row) && (!link || row_number(work, row, link) == parent) &&
            meets_query(work, entity, row))
            g_ptr_array_add(rows, row);
    return rows;
}

struct order {
    const struct work *work;
    const struct requirement *field;
    bool is_descending;
};

static int compare_values(const cJSON *a, const cJSON *b)
{
    return cJSON_IsString(a) ? strcmp(a->valuestring, b->valuestring) : a->valueint - b->valueint;
}

static int compare_rows(const void *first, const void *second, void *data)
{
    const struct order *order = data;
    const cJSON *a = row_value(order->work, *(struct row *const *)first, order->field);
    const cJSON *b = row_value(order->work, *(struct row *const *)second, order->field);
    if (!a || !b)
        return !a - !b;
    return order->is_descending ? compare_values(b, a) : compare_values(a, b);
}

/* GLib's sort is stable, so ties stay in the order of their ids. */
static void sort_rows(struct work *work, const struct requirement *entity, GPtrArray *rows)
{
    const char *key = parameter(work, "sort") ?: "";
    struct order order = {work, spec_field(work->spec, entity, key + (*key == '-')), *key == '-'};
    if (!order.field || !spec_find_on(work->spec, KIND_SORT, order.field))
        return;
    work_refuse_if(work, is_hidden(work, order.field), 403);
    g_ptr_array_sort_with_data(rows, compare_rows, &order);
}

static cJSON *present(const struct work *work, const struct row *row)
{
    cJSON *record = row_show(work, row);
    spec_foreach (expand, work->spec, KIND_EXPAND, row->entity) {
        const struct row *target = row_follow(work, row, expand->link);
        if (text_equal(parameter(work, "expand"), expand->link->name) && target &&
            row_is_visible(work, target))
            json_set(record, expand->link->name, row_show(work, target));
    }
    if (!parameter(work, "fields") || !spec_find(work->spec, KIND_SELECT, row->entity))
        return record;
    g_auto(GStrv) names = g_strsplit(parameter(work, "fields"), ",", -1);
    cJSON *selected = json_object("id", json_number(row->id), NULL);
    for (char **name = names; *name; name++)
        json_set(selected, *name, json_copy(json_member(record, *name)));
    cJSON_Delete(record);
    return selected;
}

cJSON *predict_list(struct work *work, const struct requirement *entity,
                    const struct requirement *link, int parent)
{
    work_refuse_if(work, link && !row_find_visible(work, link->target, parent), 404);
    g_autoptr(GPtrArray) rows = narrowed(work, entity, link, parent);
    sort_rows(work, entity, rows);
    const struct requirement *page = spec_find(work->spec, KIND_PAGE, entity);
    guint first = 0, most = rows->len;
    if (page) {
        first = whole_parameter(work, "offset", 0, 0);
        int limit = whole_parameter(work, "limit", 1, page->number);
        most = MIN(limit, page->number * (work->call->admin ? 2 : 1));
    }
    cJSON *items = json_array(NULL);
    for (guint i = first; i < rows->len && i - first < most; i++)
        json_append(items, present(work, rows->pdata[i]));
    return page ? json_object("items", items, "total", json_number(rows->len), NULL) : items;
}

cJSON *predict_read(struct work *work, const struct requirement *entity, int id)
{
    const struct row *row = row_find_visible(work, entity, id);
    work_refuse_if(work, !row, 404);
    return row ? present(work, row) : NULL;
}

cJSON *predict_summary(struct work *work, const struct requirement *entity, int id G_GNUC_UNUSED)
{
    const struct requirement *field = spec_find(work->spec, KIND_SUMMARY, entity)->field;
    g_autoptr(GPtrArray) rows = narrowed(work, entity, NULL, 0);
    cJSON *counts = json_object(NULL);
    for (int i = 0; i < CHOICE_VALUES; i++) {
        int count = 0;
        array_foreach (struct row, row, rows)
            count += text_equal(row_value(work, row, field)->valuestring, field->values[i]);
        json_set(counts, field->values[i], json_number(count));
    }
    return counts;
}

cJSON *predict_trash(struct work *work, const struct requirement *entity, int id G_GNUC_UNUSED)
{
    cJSON *ids = json_array(NULL);
    array_foreach (struct row, row, work->store->rows)
        if (row->entity == entity && row->presence == ROW_TRASHED && row_is_visible(work, row))
            json_append(ids, json_number(row->id));
    return ids;
}

cJSON *predict_history(struct work *work, const struct requirement *entity, int id)
{
    const struct row *row = row_store_find(work->store, entity, id);
    work_refuse_if(work, !row || !row_is_visible(work, row), 404);
    cJSON *entries = row ? json_copy(row->history) : NULL;
    json_foreach (entry, entries)
        spec_foreach (hidden, work->spec, KIND_HIDDEN, entity)
            if (work_by_member(work) && json_member(entry, "changes"))
                json_set(json_member(entry, "changes"), spec_name(work->spec, hidden->field), NULL);
    return entries;
}
