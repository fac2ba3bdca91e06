/* The tests of delete rules. Each builds a chain of new records, in which every link but the last
 * cascades, and deletes the first. The last link's rule then decides what must happen.
 * A chain of two has a companion, which refers to the first link too. */
#include "base/text.h"
#include "bench/tester/table.h"

enum { LONGEST_CHAIN = 6 };

struct link {
    struct table *table;
    const struct field *field; /* refers to the link before; NULL in the first */
    cJSON *record;
};

struct chain {
    struct link links[LONGEST_CHAIN];
    int length;
    const struct field *knot; /* of the last link: a second field, which restricts the first link */
    struct link companion;    /* none if it has no table */
};

static cJSON *reference_to(const struct field *field, const struct link *target)
{
    cJSON *id = json_number(record_id(target->record));
    if (field->type == FIELD_TO_ONE)
        return id;
    return json_array(json_number(record_id(target->table->records->pdata[0])), id, NULL);
}

static cJSON *body_of(struct exam *exam, const struct link *link, const struct link *target)
{
    cJSON *body = table_least_body(exam, link->table);
    if (link->field)
        json_set(body, link->field->name, reference_to(link->field, target));
    return body;
}

static bool build(struct exam *exam, struct chain *chain, struct check check)
{
    struct link *first = chain->links, *companion = &chain->companion;
    for (struct link *link = first; link < first + chain->length; link++) {
        cJSON *body = body_of(exam, link, link == first ? NULL : link - 1);
        if (chain->knot && link == &first[chain->length - 1])
            json_set(body, chain->knot->name, reference_to(chain->knot, first));
        link->record = table_create_take(exam, link->table, check, body);
        if (!link->record)
            return false;
    }
    if (companion->table)
        companion->record =
            table_create_take(exam, companion->table, check, body_of(exam, companion, first));
    return companion->record || !companion->table;
}

static const char *rule_of(const struct link *link)
{
    enum delete_rule rule = link->field->on_delete;
    return rule == DELETE_SET_NULL ? "set null" : delete_rule_names[rule];
}

/* "patient 7, which visit 3 refers to by `patient_id` (cascade), which ..." */
static const char *describe(struct exam *exam, const struct chain *chain)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (const struct link *link = chain->links; link < chain->links + chain->length; link++) {
        g_string_append_printf(text, "%s%s %d", link->field ? ", which " : "",
                               link->table->entity->name, record_id(link->record));
        if (link->field)
            g_string_append_printf(text, " refers to by `%s` (%s)", link->field->name,
                                   rule_of(link));
    }
    if (chain->knot)
        g_string_append_printf(text,
                               "; the last also has the first in `%s` (restrict), but would "
                               "not remain",
                               chain->knot->name);
    if (chain->companion.table)
        g_string_append_printf(text, ", as does %s %d by `%s` (%s)",
                               chain->companion.table->entity->name,
                               record_id(chain->companion.record), chain->companion.field->name,
                               rule_of(&chain->companion));
    return g_string_chunk_insert(exam->scratch, text->str);
}

static void expect_fate(struct exam *exam, const struct link *link, bool gone, struct check check,
                        const char *story)
{
    int status =
        exam_ask(exam, "GET", NULL, "/%s/%d", link->table->entity->plural, record_id(link->record));
    if (gone) {
        EXPECT(exam, check, status == 404, "404, after the delete of %s", story);
        g_ptr_array_remove(link->table->records, link->record);
    } else {
        EXPECT(exam, check,
               status == 200 && table_agrees(exam, link->table, link->record, exam->reply.json),
               "200 %s, after a request to delete %s", exam_show(exam, link->record), story);
    }
}

static void expect_rule(struct exam *exam, const struct link *link, enum delete_rule rule,
                        struct check check, const char *story)
{
    if (rule == DELETE_SET_NULL && link->field->type == FIELD_TO_MANY)
        cJSON_DeleteItemFromArray(json_member(link->record, link->field->name), 1);
    else if (rule == DELETE_SET_NULL)
        json_set(link->record, link->field->name, cJSON_CreateNull());
    expect_fate(exam, link, rule == DELETE_CASCADE, check, story);
}

static bool is_usable(struct exam *exam, const struct table *table, const struct field *field,
                      const struct table *target)
{
    return table->base && target->base && text_equal(field->target, target->entity->name) &&
           table_can_use(table, field->name) &&
           !exam_has_failed(exam, table->entity->name, field->name);
}

/* A twin of the last link shows that its rule reaches every dependant. Beside a restriction, one
 * with another rule shows that a refused delete changes nothing. */
static struct link companion_for(struct exam *exam, const struct chain *chain)
{
    const struct link *last = &chain->links[1];
    if (last->field->on_delete != DELETE_RESTRICT)
        return *last;
    struct link found = {0};
    for (struct table *table = exam->tables; table < exam->tables + exam->schema->entity_count;
         table++) {
        for (int i = 0; i < table->entity->field_count; i++) {
            const struct field *field = &table->entity->fields[i];
            if (field->on_delete != DELETE_RESTRICT &&
                is_usable(exam, table, field, chain->links[0].table) &&
                (!found.table || field->on_delete == DELETE_SET_NULL))
                found = (struct link){table, field};
        }
    }
    return found;
}

static void examine_chain(struct exam *exam, struct chain chain)
{
    struct link *first = chain.links, *last = &chain.links[chain.length - 1];
    struct link *companion = &chain.companion;
    bool is_plain = chain.length == 2 && !chain.knot;
    const struct check check = {last->table->entity->name, last->field->name,
                                is_plain ? TOPIC_DELETE_RULE : TOPIC_CHAIN};
    enum delete_rule rule = last->field->on_delete;
    if (is_plain)
        *companion = companion_for(exam, &chain);
    if (!build(exam, &chain, check))
        return;
    const char *story = describe(exam, &chain);
    int wanted = rule == DELETE_RESTRICT ? 409 : 204;
    int status = exam_ask(exam, "DELETE", NULL, "/%s/%d", first->table->entity->plural,
                          record_id(first->record));
    if (!EXPECT(exam, check, status == wanted, "%d, for %s", wanted, story))
        return;

    for (struct link *link = first; link < last; link++)
        expect_fate(exam, link, rule != DELETE_RESTRICT, check, story);
    expect_rule(exam, last, rule, check, story);
    if (companion->table)
        expect_rule(exam, companion, rule, check, story);
    if (rule == DELETE_RESTRICT && is_plain &&
        (!companion->table || table_delete(exam, companion->table, check, companion->record)) &&
        table_delete(exam, last->table, check, last->record))
        table_delete(exam, first->table, check, first->record);
}

static void examine_knot(struct exam *exam, struct chain chain)
{
    const struct table *last = chain.links[chain.length - 1].table;
    for (int i = 0; i < last->entity->field_count && !chain.knot; i++)
        if (last->entity->fields[i].on_delete == DELETE_RESTRICT &&
            is_usable(exam, last, &last->entity->fields[i], chain.links[0].table))
            chain.knot = &last->entity->fields[i];
    if (chain.knot)
        examine_chain(exam, chain);
}

/* Examines the chains of `length` links that start as `chain` does. Past three links it follows
 * only the first way on, or their number would explode. */
static void extend(struct exam *exam, struct chain chain, int length)
{
    const struct table *target = chain.links[chain.length++ - 1].table;
    for (struct table *table = exam->tables; table < exam->tables + exam->schema->entity_count;
         table++) {
        for (int i = 0; i < table->entity->field_count && !exam->over; i++) {
            const struct field *field = &table->entity->fields[i];
            if (!is_usable(exam, table, field, target))
                continue;
            chain.links[chain.length - 1] = (struct link){table, field};
            if (chain.length == length)
                examine_chain(exam, chain);
            else if (field->on_delete == DELETE_CASCADE)
                extend(exam, chain, length);
            if (field->on_delete == DELETE_CASCADE && chain.length == length - 1)
                examine_knot(exam, chain);
            if (chain.length > 3)
                return;
        }
    }
}

/* Short chains come first, so that a wrong rule fails its own test and no other. */
void examine_delete_rules(struct exam *exam)
{
    for (int length = 2; length <= LONGEST_CHAIN; length++)
        for (int i = 0; i < exam->schema->entity_count; i++)
            extend(exam, (struct chain){{{&exam->tables[i]}}, 1}, length);
    for (int i = 0; i < exam->schema->entity_count && !exam->verdict->failed; i++) {
        struct table *table = &exam->tables[i];
        if (schema_depth(exam->schema, table->entity) > 0)
            examine_list(exam, table, (struct check){table->entity->name, NULL, TOPIC_CHAIN});
    }
}
