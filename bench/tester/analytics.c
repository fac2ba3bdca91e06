/* The tests of an analytics endpoint, against figures from the tester's own account. */
#include "base/text.h"
#include "bench/tester/history.h"
#include "bench/tester/table.h"
#include "bench/tester/values.h"

#include <math.h>

enum { GROUP_SIZE = 3, TRIES = 20 };

static const double TOLERANCE = 1e-9;

struct survey {
    struct exam *exam;
    struct table *table;
    const struct metric *metric;
    struct table *group_owner;
};

/* False if the metric rests on a field that cannot be relied on. */
static bool survey_init(struct survey *survey, struct exam *exam, struct table *table,
                        const struct metric *metric)
{
    const struct entity *owner = metric_group_owner(exam->schema, table->entity, metric);
    *survey = (struct survey){exam, table, metric, table_named(exam, owner->name)};
    return table_can_use(table, metric->field) && table_can_use(table, metric->filter.field) &&
           table_can_use(table, metric->via) &&
           table_can_use(survey->group_owner, metric->group_by);
}

static struct check about(const struct survey *survey, enum topic topic)
{
    return (struct check){survey->table->entity->name, survey->metric->name, topic};
}

/* NULL for a record that belongs to no group. */
static const cJSON *group_of(const struct survey *survey, const cJSON *record)
{
    const struct metric *metric = survey->metric;
    if (!metric->via)
        return json_get(record, metric->group_by);
    const GPtrArray *targets = survey->group_owner->records;
    for (guint i = 0; i < targets->len; i++)
        if (record_id(targets->pdata[i]) == json_get_int(record, metric->via, 0))
            return json_get(targets->pdata[i], metric->group_by);
    return NULL;
}

static cJSON *aggregate(enum aggregate kind, const cJSON *values)
{
    double sum = 0, least = INFINITY, most = -INFINITY, count = 0;
    json_foreach (value, values) {
        if (!cJSON_IsNumber(value))
            continue;
        count++;
        sum += value->valuedouble;
        least = MIN(least, value->valuedouble);
        most = MAX(most, value->valuedouble);
    }
    if (kind == AGGREGATE_COUNT || kind == AGGREGATE_SUM)
        return json_number(kind == AGGREGATE_SUM ? sum : count);
    if (!count)
        return cJSON_CreateNull();
    return json_number(kind == AGGREGATE_MIN ? least : kind == AGGREGATE_MAX ? most : sum / count);
}

static cJSON *compute(const struct survey *survey)
{
    const struct metric *metric = survey->metric;
    g_autoptr(cJSON) buckets = cJSON_CreateObject();
    for (guint i = 0; i < survey->table->records->len; i++) {
        const cJSON *record = survey->table->records->pdata[i];
        const cJSON *group = metric->group_by ? group_of(survey, record) : NULL;
        if ((metric->group_by && !group) ||
            (metric->filter.field &&
             !condition_holds(&metric->filter, json_member(record, metric->filter.field))))
            continue;
        const char *key = cJSON_GetStringValue(group) ?: exam_show(survey->exam, group);
        json_append(json_member(buckets, key) ?: json_set(buckets, key, cJSON_CreateArray()),
                    json_copy(json_member(record, metric->field ?: "id")));
    }
    if (!metric->group_by)
        return json_object("value", aggregate(metric->aggregate, buckets->child), NULL);
    cJSON *groups = cJSON_CreateObject();
    json_foreach (bucket, buckets)
        json_set(groups, bucket->string, aggregate(metric->aggregate, bucket));
    return json_object("groups", groups, NULL);
}

/* Sums may be added up in any order. */
static bool is_close(const cJSON *expected, const cJSON *got)
{
    if (cJSON_IsNumber(expected) && cJSON_IsNumber(got))
        return fabs(expected->valuedouble - got->valuedouble) <=
               TOLERANCE * MAX(1, fabs(expected->valuedouble));
    if (!cJSON_IsObject(expected) || !cJSON_IsObject(got))
        return cJSON_Compare(expected, got, true);
    json_foreach (member, expected)
        if (!is_close(member, json_member(got, member->string)))
            return false;
    return cJSON_GetArraySize(expected) == cJSON_GetArraySize(got);
}

/* The columns that the metric reads, so that whoever reads a failure can do the sum. */
static const char *show_inputs(const struct survey *survey)
{
    const struct metric *metric = survey->metric;
    const char *names[] = {metric->field, metric->filter.field, metric->via ?: metric->group_by};
    g_autoptr(cJSON) rows = cJSON_CreateArray();
    for (guint i = 0; i < survey->table->records->len; i++) {
        const cJSON *record = survey->table->records->pdata[i];
        cJSON *row = json_append(rows, cJSON_CreateObject());
        for (size_t j = 0; j < G_N_ELEMENTS(names); j++)
            if (names[j])
                json_set(row, names[j], json_copy(json_member(record, names[j])));
        if (metric->via)
            json_set(row, "(its group)", json_copy(group_of(survey, record)));
    }
    return exam_show(survey->exam, rows);
}

static bool compare(const struct survey *survey, enum topic topic)
{
    struct exam *exam = survey->exam;
    g_autoptr(cJSON) expected = compute(survey);
    int status = exam_ask(exam, "GET", NULL, "/analytics/%s/%s", survey->table->entity->plural,
                          survey->metric->name);
    return EXPECT(exam, about(survey, status == 404 ? TOPIC_EXISTS : topic),
                  status == 200 && is_close(expected, exam->reply.json),
                  "200 %s, from records with %s", exam_show(exam, expected), show_inputs(survey));
}

void examine_empty_metric(struct exam *exam, struct table *table, const struct metric *metric)
{
    struct survey survey;
    survey_init(&survey, exam, table, metric);
    if (compare(&survey, TOPIC_NO_RECORDS))
        exam_pass(exam, about(&survey, TOPIC_EXISTS));
}

/* Gives `body` what it takes for its record to count, apart from the filter. */
static void fill(const struct survey *survey, cJSON *body)
{
    const struct metric *metric = survey->metric;
    const char *names[] = {metric->field, metric->via ?: metric->group_by};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (names[i])
            json_set(body, names[i],
                     value_typical(survey->exam, survey->table,
                                   entity_field(survey->table->entity, names[i])));
    const GPtrArray *targets = survey->group_owner->records;
    for (guint i = 0; metric->via && !group_of(survey, body) && i < targets->len; i++)
        json_set(body, metric->via, json_number(record_id(targets->pdata[i])));
}

static void sweep(const struct survey *survey, const struct condition *filter,
                  const struct field *field)
{
    if (!field || !table_can_use(survey->table, field->name))
        return;
    cJSON *record = survey->table->records->pdata[0];
    g_autoptr(cJSON) cases = condition_cases(filter, field);
    json_foreach (value, cases) {
        cJSON *body = cJSON_CreateObject();
        fill(survey, body);
        json_set(body, field->name, json_copy(value));
        /* A refusal is left to the tests of the fields, which come later and can say whose it is.
         */
        bool updated = table_try_update(survey->exam, survey->table, record, body);
        cJSON_Delete(body);
        if (!updated || !compare(survey, TOPIC_FILTER))
            return;
    }
}

/* While there is one record, whether the filter keeps it shows in any aggregate. */
void examine_filter(struct exam *exam, struct table *table, const struct metric *metric)
{
    const struct entity *entity = table->entity;
    struct survey survey;
    if (!survey_init(&survey, exam, table, metric) ||
        exam_has_failed(exam, entity->name, metric->name))
        return;
    const struct field *filtered = entity_field(entity, metric->filter.field);
    sweep(&survey, &metric->filter, filtered);
    g_autoptr(GArray) formers = history_formers(exam, entity, metric->name, CHANGE_METRIC);
    for (guint i = 0; i < formers->len; i++) {
        const struct former *former = &g_array_index(formers, struct former, i);
        const struct condition *old = &entity_metric(former->entity, metric->name)->filter;
        const struct field *field = history_successor(exam, former, old->field);
        if (field != filtered)
            sweep(&survey, old, field);
    }
}

/* A body that the filter keeps: with the first value that it allows, or else the last. */
static cJSON *kept_body(const struct survey *survey, bool first)
{
    const struct condition *filter = &survey->metric->filter;
    const struct field *filtered = entity_field(survey->table->entity, filter->field);
    cJSON *body = table_full_body(survey->exam, survey->table);
    fill(survey, body);
    g_autoptr(cJSON) cases = filtered ? condition_cases(filter, filtered) : NULL;
    json_foreach (value, cases) {
        if (!condition_holds(filter, value))
            continue;
        json_set(body, filtered->name, json_copy(value));
        if (first)
            break;
    }
    return body;
}

static bool share_a_value(const cJSON *a, const cJSON *b, const char *field)
{
    return field && cJSON_Compare(json_member(a, field), json_member(b, field), true);
}

/* One whose `field` is not that of `other`, if the schema and the records allow it. */
static cJSON *body_unlike(const struct survey *survey, const cJSON *other, const char *field)
{
    cJSON *body = kept_body(survey, false);
    for (int i = 0; i < TRIES && share_a_value(body, other, field); i++) {
        cJSON_Delete(body);
        body = kept_body(survey, false);
    }
    return body;
}

/* Adds records that the filter keeps. A group of three has different values, so that no two
 * aggregates agree and an average can show rounding. If the value may be null, a fourth has that.
 * One more is in another group. */
static bool populate(const struct survey *survey)
{
    struct exam *exam = survey->exam;
    const struct metric *metric = survey->metric;
    const struct check check = about(survey, TOPIC_RESULT);
    const struct field *summed = entity_field(survey->table->entity, metric->field);
    const char *group = metric->via ?: metric->group_by;
    const cJSON *first = table_create_take(exam, survey->table, check, kept_body(survey, true));
    for (int i = 1; first && i < GROUP_SIZE + (summed && summed->nullable); i++) {
        cJSON *body = body_unlike(survey, first, metric->field);
        if (group)
            json_set(body, group, json_copy(json_member(first, group)));
        if (i == GROUP_SIZE)
            json_set(body, metric->field, cJSON_CreateNull());
        if (!table_create_take(exam, survey->table, check, body))
            return false;
    }
    return first && (!group || table_create_take(exam, survey->table, check,
                                                 body_unlike(survey, first, group)));
}

void examine_metric(struct exam *exam, struct table *table, const struct metric *metric)
{
    struct survey survey;
    if (survey_init(&survey, exam, table, metric) &&
        !exam_has_failed(exam, table->entity->name, metric->name) && populate(&survey))
        compare(&survey, TOPIC_RESULT);
}
