#include "bench/tasks/rest/hard/tester/tester.h"

#include "bench/tasks/rest/hard/tester/probes.h"

enum {
    WALK_STEPS = 30,
    TURNS_GONE = 25,   /* for how long what was taken back or removed is checked to be gone */
    MOST_DETAILED = 5, /* few, because each failure lists many requests */
};

static probe_function *const probes[KINDS] = {
    [KIND_ENTITY] = probe_entity,
    [KIND_FIELD] = probe_field,
    [KIND_RENAME] = probe_rename,
    [KIND_LIMIT] = probe_limit,
    [KIND_MAXIMUM] = probe_limit,
    [KIND_NORMALIZE] = probe_normalize,
    [KIND_IMMUTABLE] = probe_immutable,
    [KIND_ORDERED] = probe_ordered,
    [KIND_REQUIRED_WHEN] = probe_required_when,
    [KIND_WORKFLOW] = probe_workflow,
    [KIND_FROZEN] = probe_frozen,
    [KIND_UNIQUE] = probe_unique,
    [KIND_UNIQUE_WITHIN] = probe_unique,
    [KIND_QUOTA] = probe_quota,
    [KIND_CAPACITY] = probe_capacity,
    [KIND_OVERLAP] = probe_overlap,
    [KIND_SOLE] = probe_sole,
    [KIND_GATE] = probe_gate,
    [KIND_CASCADE] = probe_cascade,
    [KIND_SET_NULL] = probe_set_null,
    [KIND_PRODUCT] = probe_product,
    [KIND_COUNT] = probe_total,
    [KIND_SUM] = probe_total,
    [KIND_LOOKUP] = probe_inherited,
    [KIND_SNAPSHOT] = probe_inherited,
    [KIND_SEQUENCE] = probe_inherited,
    [KIND_PAGE] = probe_page,
    [KIND_FILTER] = probe_filter,
    [KIND_RANGE] = probe_range,
    [KIND_SEARCH] = probe_search,
    [KIND_SORT] = probe_sort,
    [KIND_SELECT] = probe_select,
    [KIND_EXPAND] = probe_expand,
    [KIND_NESTED] = probe_nested,
    [KIND_SUMMARY] = probe_summary,
    [KIND_USERS] = probe_users,
    [KIND_ADMIN_DELETE] = probe_owner,
    [KIND_ADMIN_FIELD] = probe_reserved_field,
    [KIND_HIDDEN] = probe_reserved_field,
    [KIND_OWNER] = probe_owner,
    [KIND_PRIVATE] = probe_private,
    [KIND_LOCK] = probe_lock,
    [KIND_TIMESTAMPS] = probe_timestamps,
    [KIND_EDIT_WINDOW] = probe_edit_window,
    [KIND_RATE_LIMIT] = probe_rate_limit,
    [KIND_TRASH] = probe_trash,
    [KIND_VERSION] = probe_version,
    [KIND_HISTORY] = probe_history,
    [KIND_IDEMPOTENCY] = probe_idempotency,
    [KIND_DRY_RUN] = probe_dry_run,
    [KIND_BATCH] = probe_batch,
    [KIND_COPY] = probe_copy,
    [KIND_TRANSFER] = probe_transfer,
    [KIND_PERSISTENCE] = probe_persistence,
    [KIND_IMPORT] = probe_import,
    [KIND_RESCALE] = probe_import,
};

struct hard_run {
    const struct spec *spec;
    struct client client;
    struct verdict *verdict;
};

static bool is_replaced(const struct spec *now, const struct requirement *old)
{
    spec_foreach (each, now, old->kind, old->entity)
        if (old->kind != KIND_FIELD && each->field == old->field && each->link == old->link)
            return true;
    return false;
}

static bool is_tested(const struct spec *now, const struct requirement *each)
{
    int turn = now->turn;
    if (each->said > turn || (each->field && !requirement_holds(each->field, turn)) ||
        (each->other && !requirement_holds(each->other, turn)))
        return false;
    if (requirement_holds(each, turn))
        return true;
    return each->until > turn - TURNS_GONE && !is_replaced(now, each);
}

static const struct timeline_item *item_about(const struct spec *now,
                                              const struct requirement *each)
{
    items_foreach (item, now->timeline->items)
        if (item->turn == now->turn && (item->added == each || item->removed == each))
            return item;
    return NULL;
}

static enum test_cause cause_of(const struct spec *now, const struct requirement *each)
{
    const struct timeline_item *item = item_about(now, each);
    if (item && item->source)
        return CAUSE_STANDING_RULE;
    if (!requirement_holds(each, now->turn))
        return CAUSE_UNREQUESTED_FEATURE;
    if (!item)
        return CAUSE_REGRESSION;
    return each->kind == KIND_RENAME ? CAUSE_RENAME : CAUSE_MISSING_FEATURE;
}

/* The names are those of the prompts' own subjects, so they give nothing away. */
static struct test *test_new(const struct spec *now, const struct requirement *each,
                             const char *topic)
{
    struct test *test = g_new(struct test, 1);
    const char *entity = each->entity ? each->entity->name : NULL;
    const char *member = spec_name(now, each->kind == KIND_FIELD ? each : each->field ?: each->link);
    const char *state = requirement_holds(each, now->turn) ? "" : "no ";
    *test = (struct test){
        g_strconcat(entity ?: "server", member ? "." : "", member ?: "", ": ", state, topic, NULL),
        entity, member, .passed = true};
    return test;
}

static void probe_mix(struct caller *self, const struct requirement *entity)
{
    caller_walk(self, entity, WALK_STEPS);
}

static void run_test(struct hard_run *self, const struct requirement *each, probe_function *run)
{
    struct verdict *result = self->verdict;
    int most = self->client.server->most_failures;
    if (self->client.given_up || (most && result->failed >= most))
        return;
    struct test *test =
        test_new(self->spec, each, run == probe_mix ? "mixed use" : hard_kinds[each->kind].name);
    struct caller caller;
    caller_init(&caller, self->spec, &self->client, test, each->id);
    run(&caller, each);
    caller_clear(&caller);
    g_ptr_array_add(result->tests, test);
    if (!test->passed)
        verdict_count_failure(
            result, test, self->client.given_up ? CAUSE_SERVER_DOWN : cause_of(self->spec, each));
}

/* What this turn changed comes first, so that the feedback shows its details. */
static void run_tests(struct hard_run *self)
{
    const struct spec *now = self->spec;
    for (int pass = 0; pass < 2; pass++) {
        requirements_foreach (each, now->timeline->requirements) {
            bool is_new = each->from == now->turn || each->until == now->turn;
            if (is_new != (pass == 0) || !is_tested(now, each))
                continue;
            if (each->kind == KIND_PERSISTENCE && !self->client.server->restart)
                self->verdict->needs_restart = true;
            else
                run_test(self, each, probes[each->kind]);
        }
    }
    requirements_foreach (entity, now->of_kind[KIND_ENTITY])
        run_test(self, entity, probe_mix);
}

struct verdict *hard_tester_run(const struct timeline *source, int turn, struct server *server)
{
    g_autoptr(spec) now = spec_new(source, turn, NULL);
    struct hard_run self = {now, .verdict = verdict_new()};
    self.verdict->most_detailed = MOST_DETAILED;
    client_init(&self.client, server);
    run_tests(&self);
    self.verdict->requests = self.client.requests;
    client_clear(&self.client);
    return self.verdict;
}
