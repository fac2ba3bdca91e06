/* A test holds few records, so the rules among records are checked over all of them. */
#include "base/text.h"
#include "bench/tasks/rest/hard/predictor/work.h"

static bool has_value(const struct work *work, const struct row *row,
                      const struct requirement *rule)
{
    return text_equal(cJSON_GetStringValue(row_value(work, row, rule->field)),
                      requirement_value(rule));
}

static bool has_both(const struct work *work, const struct row *row, const struct requirement *rule)
{
    return row_value(work, row, rule->field) && row_value(work, row, rule->other);
}

void row_check_rules(struct work *work, const struct row *row)
{
    spec_foreach (rule, work->spec, KIND_ORDERED, row->entity)
        work_refuse_if(work,
                       has_both(work, row, rule) &&
                           row_number(work, row, rule->field) > row_number(work, row, rule->other),
                       422);
    spec_foreach (rule, work->spec, KIND_REQUIRED_WHEN, row->entity)
        work_refuse_if(work, has_value(work, row, rule) && !row_value(work, row, rule->other), 422);
}

void row_check_gate(struct work *work, const struct row *row)
{
    spec_foreach (gate, work->spec, KIND_GATE, row->entity)
        work_refuse_if(work, has_value(work, row_follow(work, row, gate->link), gate), 409);
}

static bool are_siblings(const struct work *work, const struct requirement *rule,
                         const struct row *a, const struct row *b)
{
    return !rule->link || row_number(work, a, rule->link) == row_number(work, b, rule->link);
}

static bool clash(const struct work *work, const struct requirement *rule, const struct row *a,
                  const struct row *b)
{
    if (rule->kind != KIND_OVERLAP)
        return cJSON_Compare(row_value(work, a, rule->field), row_value(work, b, rule->field),
                             true);
    int start = MAX(row_number(work, a, rule->field), row_number(work, b, rule->field));
    int end = MIN(row_number(work, a, rule->other), row_number(work, b, rule->other));
    return start < end && has_both(work, a, rule) && has_both(work, b, rule) &&
           !row_is_frozen(work, a) && !row_is_frozen(work, b);
}

static void check_pairs(struct work *work, const struct requirement *rule)
{
    rows_foreach (a, work->store, rule->entity)
        rows_foreach (b, work->store, rule->entity)
            work_refuse_if(
                work, a->id < b->id && are_siblings(work, rule, a, b) && clash(work, rule, a, b),
                409);
}

/* A quota or a capacity. */
static void check_load(struct work *work, const struct requirement *rule)
{
    rows_foreach (parent, work->store, rule->link->target) {
        int load = 0;
        rows_foreach (child, work->store, rule->entity)
            if (row_number(work, child, rule->link) == parent->id && !row_is_frozen(work, child))
                load += rule->field ? row_number(work, child, rule->field) : 1;
        if (!rule->other)
            work_refuse_if(work, load > rule->number, 409);
        else if (row_value(work, parent, rule->other))
            work_refuse_if(work, load > row_number(work, parent, rule->other), 409);
    }
}

void work_check_among_rows(struct work *work)
{
    static const struct {
        enum hard_kind kind;
        void (*check)(struct work *work, const struct requirement *rule);
    } rules[] = {{KIND_UNIQUE, check_pairs},
                 {KIND_UNIQUE_WITHIN, check_pairs},
                 {KIND_OVERLAP, check_pairs},
                 {KIND_QUOTA, check_load},
                 {KIND_CAPACITY, check_load}};
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        requirements_foreach (rule, work->spec->of_kind[rules[i].kind])
            rules[i].check(work, rule);
}
