#include "feedback/tests/test_history.h"

#include "base/sort.h"
#include "base/text.h"

enum { RELAPSES_IN_A_LOOP = 3 };

static const char *const status_names[] = {"unknown", "passing",   "regressed",
                                           "failing", "inherited", "dropped"};

/* One run being judged. */
struct judging {
    struct test_history *self;
    const struct test_report *report;
    enum run_kind kind;
    cJSON *changes;
    gint64 ran;
    GHashTable *moved; /* the own names of the inherited failures that this run lacks */
    bool has_broken, has_failures, has_new_failures;
};

static GHashTable *names_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

struct test_history *test_history_new(void)
{
    struct test_history *self = g_new0(struct test_history, 1);
    self->statuses = names_new();
    self->flaky = names_new();
    self->relapses = names_new();
    self->before = names_new();
    self->left_failing = names_new();
    for (int i = 0; i < CHANGE_KINDS; i++)
        self->changes[i] = g_ptr_array_new_with_free_func(g_free);
    return self;
}

void test_history_free(struct test_history *self)
{
    if (!self)
        return;
    g_hash_table_unref(self->statuses);
    g_hash_table_unref(self->flaky);
    g_hash_table_unref(self->relapses);
    g_hash_table_unref(self->before);
    g_hash_table_unref(self->left_failing);
    for (int i = 0; i < CHANGE_KINDS; i++)
        g_ptr_array_unref(self->changes[i]);
    g_free(self->looping);
    g_free(self);
}

enum test_status test_history_status(const struct test_history *self, const char *name)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(self->statuses, name));
}

bool status_is_red(enum test_status status)
{
    return status == STATUS_REGRESSED || status == STATUS_FAILING || status == STATUS_INHERITED;
}

static void list_under(struct judging *run, const char *heading, const char *name)
{
    cJSON *names = json_member(run->changes, heading);
    json_append(names ? names : json_set(run->changes, heading, json_array(NULL)),
                json_string(name));
}

/* Takes effect when the record is replayed, so the table holds still during a run. */
static void set_status(struct judging *run, const char *name, enum test_status status)
{
    if (test_history_status(run->self, name) != status)
        list_under(run, status_names[status], name);
}

static void tell(struct judging *run, enum status_change kind, const char *name)
{
    if (run->kind == RUN_BASELINE)
        return;
    g_ptr_array_add(run->self->changes[kind], g_strdup(name));
    if (kind == CHANGE_FLAKY && !g_hash_table_contains(run->self->flaky, name))
        list_under(run, "flaky", name);
}

static void count_relapse(struct test_history *self, const char *name)
{
    int count = GPOINTER_TO_INT(g_hash_table_lookup(self->relapses, name)) + 1;
    g_hash_table_insert(self->relapses, g_strdup(name), GINT_TO_POINTER(count));
    if (count >= RELAPSES_IN_A_LOOP && !self->looping && !g_hash_table_contains(self->flaky, name))
        self->looping = g_strdup(name);
}

static void judge_pass(struct judging *run, const char *name)
{
    if (status_is_red(test_history_status(run->self, name)))
        tell(run, run->kind == RUN_AGAIN ? CHANGE_FLAKY : CHANGE_FIXED, name);
    set_status(run, name, STATUS_PASSING);
}

static void judge_failure(struct judging *run, const char *name)
{
    enum test_status status = test_history_status(run->self, name);
    if (status == STATUS_PASSING && run->kind == RUN_AGAIN)
        tell(run, CHANGE_FLAKY, name);
    else if (status == STATUS_PASSING)
        count_relapse(run->self, name);

    if (run->kind == RUN_BASELINE && !status_is_red(status))
        status = STATUS_INHERITED;
    else if (status == STATUS_UNKNOWN)
        status = g_hash_table_remove(run->moved, test_name_leaf(name)) ? STATUS_INHERITED
                                                                       : STATUS_FAILING;
    else if (!status_is_red(status))
        status = STATUS_REGRESSED;
    set_status(run, name, status);
    run->self->broke |=
        status == STATUS_REGRESSED || (status == STATUS_FAILING && run->report->hides_passes);
    run->has_failures = true;
    run->has_new_failures |= status != STATUS_INHERITED;
    run->has_broken |= test_name_is_broken(name);
}

static void judge_loss(struct judging *run, const char *name)
{
    enum test_status status = test_history_status(run->self, name);
    if (status == STATUS_UNKNOWN || status == STATUS_DROPPED)
        return;
    bool passed_once = status == STATUS_PASSING || status == STATUS_REGRESSED;
    set_status(run, name, passed_once ? STATUS_DROPPED : STATUS_UNKNOWN);
}

/* A red run may have stopped early, so only one that is `whole` shows that a test is gone. */
static void judge_absence(struct judging *run, const char *name, bool whole)
{
    bool was_red = status_is_red(test_history_status(run->self, name));
    if (test_name_is_broken(name))
        set_status(run, name, STATUS_UNKNOWN);
    else if (run->report->hides_passes && was_red && !run->has_broken && !run->report->timed_out)
        judge_pass(run, name);
    else if (!run->report->hides_passes && whole)
        judge_loss(run, name);
}

static void judge_results(struct judging *run)
{
    for (guint i = 0; i < run->report->results->len; i++) {
        const struct test_result *result = run->report->results->pdata[i];
        if (result->outcome == TEST_PASSED)
            judge_pass(run, result->name);
        else if (result->outcome == TEST_SKIPPED)
            judge_loss(run, result->name);
        else
            judge_failure(run, result->name);
        run->ran += result->outcome != TEST_SKIPPED && !test_name_is_broken(result->name);
    }
}

/* Where passes have no names, their number is all that shows a loss. */
static gint64 judge_count(const struct judging *run, bool whole)
{
    if (run->report->hides_passes && !run->report->unnamed_passes)
        return 0;
    return whole ? run->ran : MAX(run->self->expected, run->ran);
}

static GPtrArray *absent_names(const struct test_history *self, const struct test_report *report)
{
    GPtrArray *names = g_ptr_array_new();
    GHashTableIter known;
    g_hash_table_iter_init(&known, self->statuses);
    for (void *name; g_hash_table_iter_next(&known, &name, NULL);)
        if (!g_hash_table_contains(report->by_name, name))
            g_ptr_array_add(names, name);
    return names;
}

cJSON *test_history_judge(struct test_history *self, const struct test_report *report,
                          enum run_kind kind)
{
    g_autoptr(GPtrArray) absent = absent_names(self, report);
    g_autoptr(GHashTable) moved = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; !report->hides_passes && i < absent->len; i++)
        if (test_history_status(self, absent->pdata[i]) == STATUS_INHERITED)
            g_hash_table_add(moved, (char *)test_name_leaf(absent->pdata[i]));
    struct judging run = {self, report, kind, json_object(NULL), report->unnamed_passes, moved};
    self->broke = false;
    judge_results(&run);

    bool green = test_report_is_green(report), is_baseline = kind == RUN_BASELINE;
    bool unexplained = !green && (!run.has_failures || report->timed_out);
    self->broke = !green && (self->broke || (unexplained && self->ever_green));
    self->only_inherited =
        !green && !run.has_new_failures && (!unexplained || is_baseline || self->never_worked);
    bool whole = green || self->only_inherited;
    for (guint i = 0; i < absent->len; i++)
        judge_absence(&run, absent->pdata[i], whole);

    cJSON *record =
        json_object("passed", json_bool(green), "expected", json_number(judge_count(&run, whole)),
                    "by_model", is_baseline ? NULL : json_bool(true), "unexplained",
                    unexplained ? json_bool(true) : NULL, "changes", run.changes, NULL);
    if (!json_first(run.changes))
        json_set(record, "changes", NULL);
    test_history_replay(self, record);
    return record;
}

static void replay_status(struct test_history *self, const char *name, enum test_status status,
                          bool by_model)
{
    enum test_status old = test_history_status(self, name);
    if (!by_model)
        g_hash_table_remove(self->before, name);
    else if (!g_hash_table_contains(self->before, name))
        g_hash_table_insert(self->before, g_strdup(name), GINT_TO_POINTER(old));

    if (by_model && status_is_red(old) && (status == STATUS_UNKNOWN || status == STATUS_DROPPED))
        g_hash_table_add(self->left_failing, g_strdup(name));
    else
        g_hash_table_remove(self->left_failing, name);

    if (status == STATUS_UNKNOWN)
        g_hash_table_remove(self->statuses, name);
    else
        g_hash_table_insert(self->statuses, g_strdup(name), GINT_TO_POINTER(status));
}

void test_history_replay(struct test_history *self, const cJSON *record)
{
    const cJSON *changes = json_get(record, "changes");
    bool by_model = json_get_bool(record, "by_model");
    for (int status = 0; status < (int)G_N_ELEMENTS(status_names); status++)
        json_foreach (name, json_member(changes, status_names[status]))
            if (cJSON_IsString(name))
                replay_status(self, name->valuestring, status, by_model);
    json_foreach (name, json_member(changes, "flaky"))
        if (cJSON_IsString(name))
            g_hash_table_add(self->flaky, g_strdup(name->valuestring));
    self->is_green = json_get_bool(record, "passed");
    self->ever_green |= self->is_green;
    self->never_worked = json_get_bool(record, "unexplained") && (!by_model || self->never_worked);
    if (!by_model)
        self->had_known_result = !self->never_worked;
    gint64 expected = json_get_int(record, "expected", 0);
    self->expected_before += by_model ? 0 : expected - self->expected;
    self->expected = expected;
    self->runs++;
}

void test_history_accept(struct test_history *self)
{
    g_hash_table_remove_all(self->before);
    g_hash_table_remove_all(self->left_failing);
    self->expected_before = self->expected;
    self->had_known_result = !self->never_worked;
}

GPtrArray *test_history_list(const struct test_history *self, enum test_status status)
{
    GPtrArray *names = g_ptr_array_new();
    GHashTableIter known;
    g_hash_table_iter_init(&known, self->statuses);
    for (void *name, *value; g_hash_table_iter_next(&known, &name, &value);)
        if (GPOINTER_TO_INT(value) == (int)status)
            g_ptr_array_add(names, name);
    sort_strings(names);
    return names;
}

void test_history_forget_changes(struct test_history *self)
{
    for (int i = 0; i < CHANGE_KINDS; i++)
        g_ptr_array_set_size(self->changes[i], 0);
}

void test_history_forget_relapses(struct test_history *self)
{
    g_hash_table_remove_all(self->relapses);
    g_clear_pointer(&self->looping, g_free);
}
