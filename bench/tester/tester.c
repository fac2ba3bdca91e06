#include "bench/tester/tester.h"

#include "base/http.h"
#include "base/wait.h"
#include "bench/tester/history.h"
#include "bench/tester/table.h"

/* The whole exam may take this many times as long as one answer. */
enum { PATIENCE_IN_ALL = 12 };

static bool examine_start(struct exam *exam, struct table *table)
{
    const struct entity *entity = table->entity;
    int status = exam_ask(exam, "GET", NULL, "/%s", entity->plural);
    const struct check exists = {entity->name, NULL, TOPIC_EXISTS};
    const struct check empty = {entity->name, NULL, TOPIC_STARTS_EMPTY};
    if (!EXPECT(exam, exists, status == 200 && cJSON_IsArray(exam->reply.json), "200 []"))
        return false;
    exam->over = !EXPECT(exam, empty, !exam->reply.json->child,
                         "200 []: the tests need a server that has just started");
    for (int i = 0; i < entity->metric_count; i++)
        examine_empty_metric(exam, table, &entity->metrics[i]);
    return !exam->over;
}

static void examine_entity(struct exam *exam, struct table *table)
{
    const struct entity *entity = table->entity;
    if (!examine_start(exam, table) || !examine_first_record(exam, table))
        return;
    for (int i = 0; i < entity->metric_count; i++)
        examine_filter(exam, table, &entity->metrics[i]);
    examine_fields(exam, table);
    for (int i = 0; i < entity->action_count; i++)
        examine_action(exam, table, &entity->actions[i]);
    examine_records(exam, table);
    for (int i = 0; i < entity->metric_count; i++)
        examine_metric(exam, table, &entity->metrics[i]);
}

/* The ghosts of fields are among the unknown keys that examine_fields sends. */
static void examine_ghost(struct exam *exam, const struct ghost *ghost)
{
    const struct check check = {ghost->entity, ghost->member, TOPIC_GONE};
    const struct entity *was = ghost->was;
    const struct table *table = ghost->member ? table_named(exam, ghost->entity) : NULL;
    if (!table) {
        exam_ask(exam, "GET", NULL, "/%s", was->plural);
        if (!exam_expect_status(exam, check, 404) || !was->metric_count)
            return;
        exam_ask(exam, "GET", NULL, "/analytics/%s/%s", was->plural, was->metrics[0].name);
    } else if (entity_metric(was, ghost->member)) {
        exam_ask(exam, "GET", NULL, "/analytics/%s/%s", table->entity->plural, ghost->member);
    } else if (entity_action(was, ghost->member) && table->base) {
        exam_ask(exam, "POST", &(cJSON){.type = cJSON_Object}, "/%s/%d/%s", table->entity->plural,
                 record_id(table->records->pdata[0]), ghost->member);
    } else {
        return;
    }
    exam_expect_status(exam, check, 404);
}

/* An entity comes after those that it refers to, since it needs their records. */
static void examine(struct exam *exam)
{
    const struct schema *schema = exam->schema;
    int depths[MAX_ENTITIES];
    for (int i = 0; i < schema->entity_count; i++)
        depths[i] = schema_depth(schema, &schema->entities[i]);
    for (int depth = 0; depth < schema->entity_count; depth++)
        for (int i = 0; i < schema->entity_count && !exam->over; i++)
            if (depths[i] == depth)
                examine_entity(exam, &exam->tables[i]);
    examine_delete_rules(exam);
    for (guint i = 0; i < exam->ghosts->len; i++)
        examine_ghost(exam, &g_array_index(exam->ghosts, struct ghost, i));
    exam_pass(exam, (struct check){.topic = TOPIC_ANSWERS});
}

static void exam_clear(struct exam *exam)
{
    for (int i = 0; i < exam->schema->entity_count; i++) {
        g_ptr_array_unref(exam->tables[i].records);
        cJSON_Delete(exam->tables[i].base);
    }
    g_array_unref(exam->ghosts);
    http_free(exam->http);
    exam_reply_clear(&exam->reply);
    g_hash_table_unref(exam->tests);
    g_string_chunk_free(exam->scratch);
}

struct verdict *tester_run_within(const struct scenario *source, int turn, const char *url,
                                  double seconds)
{
    g_autofree char *root = g_strndup(url, strlen(url) - g_str_has_suffix(url, "/"));
    struct exam exam = {
        .scenario = source,
        .turn = turn,
        .schema = scenario_schema(source, turn),
        .ghosts = history_ghosts(source, turn),
        .rng = rng_new(source->options.seed, "tester", turn),
        .http = http_new(),
        .url = root,
        .patience = seconds,
        .deadline = wait_deadline(seconds * PATIENCE_IN_ALL),
        .verdict = verdict_new(),
        .tests = g_hash_table_new(g_str_hash, g_str_equal),
        .scratch = g_string_chunk_new(1 << 12),
    };
    for (int i = 0; i < exam.schema->entity_count; i++)
        exam.tables[i] =
            (struct table){&exam.schema->entities[i],
                           g_ptr_array_new_with_free_func((GDestroyNotify)cJSON_Delete)};
    examine(&exam);
    exam_clear(&exam);
    return exam.verdict;
}

struct verdict *tester_run(const struct scenario *source, int turn, const char *url)
{
    return tester_run_within(source, turn, url, TESTER_PATIENCE);
}
