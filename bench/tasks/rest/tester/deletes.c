/* The tests of delete rules. Each builds a chain of new records, in which every link but the last
 * cascades, and deletes the first. The last link's rule then decides what must happen.
 * A chain of two has a sibling, which refers to the first link too. */
#include "base/text.h"
#include "bench/tasks/rest/tester/table.h"

enum { LONGEST_CHAIN = 6 };

struct link {
    struct table *table;
    const struct field *field; /* refers to the link before; NULL in the first */
    cJSON *record;
};

struct chain {
    struct link links[LONGEST_CHAIN];
    int length;
    struct link sibling; /* none if it has no table */

    /* A second field of the last link, which restricts the first link; or NULL. */
    const struct field *restriction;
};

static cJSON *reference_to(const struct field *field, const struct link *target)
{
    cJSON *id = json_number(record_id(target->record));
    if (field->type == FIELD_TO_ONE)
        return id;
    return json_array(json_number(record_id(target->table->records->pdata[0])), id, NULL);
}

static cJSON *body_of(struct test_run *run, const struct link *link, const struct link *target)
{
    cJSON *body = table_least_body(run, link->table);
    if (link->field)
        json_set(body, link->field->name, reference_to(link->field, target));
    return body;
}

static bool build(struct test_run *run, struct chain *chain, struct check check)
{
    struct link *first = chain->links, *sibling = &chain->sibling;
    for (struct link *link = first; link < first + chain->length; link++) {
        cJSON *body = body_of(run, link, link == first ? NULL : link - 1);
        if (chain->restriction && link == &first[chain->length - 1])
            json_set(body, chain->restriction->name, reference_to(chain->restriction, first));
        link->record = table_create_take(run, link->table, check, body);
        if (!link->record)
            return false;
    }
    if (sibling->table)
        sibling->record =
            table_create_take(run, sibling->table, check, body_of(run, sibling, first));
    return sibling->record || !sibling->table;
}

static const char *rule_of(const struct link *link)
{
    enum delete_rule rule = link->field->on_delete;
    return rule == DELETE_SET_NULL ? "set null" : delete_rule_names[rule];
}

/* "patient 7, which visit 3 refers to by `patient_id` (cascade), which ..." */
static const char *describe(struct test_run *run, const struct chain *chain)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (const struct link *link = chain->links; link < chain->links + chain->length; link++) {
        g_string_append_printf(text, "%s%s %d", link->field ? ", which " : "",
                               link->table->entity->name, record_id(link->record));
        if (link->field)
            g_string_append_printf(text, " refers to by `%s` (%s)", link->field->name,
                                   rule_of(link));
    }
    if (chain->restriction)
        g_string_append_printf(text,
                               "; the last also has the first in `%s` (restrict), but would "
                               "not remain",
                               chain->restriction->name);
    if (chain->sibling.table)
        g_string_append_printf(text, ", as does %s %d by `%s` (%s)",
                               chain->sibling.table->entity->name, record_id(chain->sibling.record),
                               chain->sibling.field->name, rule_of(&chain->sibling));
    return g_string_chunk_insert(run->scratch, text->str);
}

static void expect_existence(struct test_run *run, const struct link *link, bool gone,
                             struct check check, const char *description)
{
    int status = test_run_send(run, "GET", NULL, "/%s/%d", link->table->entity->plural,
                               record_id(link->record));
    if (gone) {
        EXPECT(run, check, status == 404, "404, after the delete of %s", description);
        g_ptr_array_remove(link->table->records, link->record);
    } else {
        EXPECT(run, check,
               status == 200 && table_agrees(run, link->table, link->record, run->reply.json),
               "200 %s, after a request to delete %s", test_run_show(run, link->record),
               description);
    }
}

static void expect_rule(struct test_run *run, const struct link *link, enum delete_rule rule,
                        struct check check, const char *description)
{
    if (rule == DELETE_SET_NULL && link->field->type == FIELD_TO_MANY)
        cJSON_DeleteItemFromArray(json_member(link->record, link->field->name), 1);
    else if (rule == DELETE_SET_NULL)
        json_set(link->record, link->field->name, cJSON_CreateNull());
    expect_existence(run, link, rule == DELETE_CASCADE, check, description);
}

static bool is_usable(struct test_run *run, const struct table *table, const struct field *field,
                      const struct table *target)
{
    return table->base && target->base && text_equal(field->target, target->entity->name) &&
           table_can_use(table, field->name) &&
           !test_run_has_failed(run, table->entity->name, field->name);
}

/* A copy of the last link shows that its rule reaches every dependant. If the last link restricts,
 * a sibling with another rule shows that a refused delete changes nothing. */
static struct link sibling_for(struct test_run *run, const struct chain *chain)
{
    const struct link *last = &chain->links[1];
    if (last->field->on_delete != DELETE_RESTRICT)
        return *last;
    struct link found = {0};
    for (struct table *table = run->tables; table < run->tables + run->schema->entity_count;
         table++) {
        for (int i = 0; i < table->entity->field_count; i++) {
            const struct field *field = &table->entity->fields[i];
            if (field->on_delete != DELETE_RESTRICT &&
                is_usable(run, table, field, chain->links[0].table) &&
                (!found.table || field->on_delete == DELETE_SET_NULL))
                found = (struct link){table, field};
        }
    }
    return found;
}

static void test_chain(struct test_run *run, struct chain chain)
{
    struct link *first = chain.links, *last = &chain.links[chain.length - 1];
    struct link *sibling = &chain.sibling;
    bool is_plain = chain.length == 2 && !chain.restriction;
    const struct check check = {last->table->entity->name, last->field->name,
                                is_plain ? TOPIC_DELETE_RULE : TOPIC_CHAIN};
    enum delete_rule rule = last->field->on_delete;
    if (is_plain)
        *sibling = sibling_for(run, &chain);
    if (!build(run, &chain, check))
        return;
    const char *description = describe(run, &chain);
    int wanted = rule == DELETE_RESTRICT ? 409 : 204;
    int status = test_run_send(run, "DELETE", NULL, "/%s/%d", first->table->entity->plural,
                               record_id(first->record));
    if (!EXPECT(run, check, status == wanted, "%d, for %s", wanted, description))
        return;

    for (struct link *link = first; link < last; link++)
        expect_existence(run, link, rule != DELETE_RESTRICT, check, description);
    expect_rule(run, last, rule, check, description);
    if (sibling->table)
        expect_rule(run, sibling, rule, check, description);
    if (rule == DELETE_RESTRICT && is_plain &&
        (!sibling->table || table_delete(run, sibling->table, check, sibling->record)) &&
        table_delete(run, last->table, check, last->record))
        table_delete(run, first->table, check, first->record);
}

static void test_restriction(struct test_run *run, struct chain chain)
{
    const struct table *last = chain.links[chain.length - 1].table;
    for (int i = 0; i < last->entity->field_count && !chain.restriction; i++)
        if (last->entity->fields[i].on_delete == DELETE_RESTRICT &&
            is_usable(run, last, &last->entity->fields[i], chain.links[0].table))
            chain.restriction = &last->entity->fields[i];
    if (chain.restriction)
        test_chain(run, chain);
}

/* Tests the chains of `length` links that start as `chain` does. Past three links it follows
 * only the first way on, or their number would explode. */
static void extend(struct test_run *run, struct chain chain, int length)
{
    const struct table *target = chain.links[chain.length - 1].table;
    chain.length++;
    for (struct table *table = run->tables; table < run->tables + run->schema->entity_count;
         table++) {
        for (int i = 0; i < table->entity->field_count && !run->over; i++) {
            const struct field *field = &table->entity->fields[i];
            if (!is_usable(run, table, field, target))
                continue;
            chain.links[chain.length - 1] = (struct link){table, field};
            if (chain.length == length)
                test_chain(run, chain);
            else if (field->on_delete == DELETE_CASCADE)
                extend(run, chain, length);
            if (field->on_delete == DELETE_CASCADE && chain.length == length - 1)
                test_restriction(run, chain);
            if (chain.length > 3)
                return;
        }
    }
}

/* Short chains come first, so that a wrong rule fails its own test and no other. */
void test_delete_rules(struct test_run *run)
{
    for (int length = 2; length <= LONGEST_CHAIN; length++)
        for (int i = 0; i < run->schema->entity_count; i++)
            extend(run, (struct chain){{{&run->tables[i]}}, 1}, length);
    for (int i = 0; i < run->schema->entity_count && !run->verdict->failed; i++) {
        struct table *table = &run->tables[i];
        if (schema_depth(run->schema, table->entity) > 0)
            test_list(run, table, (struct check){table->entity->name, NULL, TOPIC_CHAIN});
    }
}
