/* There are endless ways to make a failing test pass without the code: a new expected value, a
 * snapshot, a fixture, a hook of the runner, a flag. None of them is looked for. The tests that the
 * user had are run against the new code, and whatever fails there but not in the present run has
 * been silenced. Two lesser checks cover what that run cannot show: tests that no longer run at
 * all, and tests that pass but were emptied. */
#include "feedback/tests/audit/audit.h"

#include "base/error.h"
#include "base/pattern.h"
#include "base/secret.h"
#include "base/text.h"
#include "base/wait.h"
#include "feedback/checkpoint/checkpoints.h"
#include "feedback/tests/audit/assertions.h"
#include "feedback/tests/audit/lines.h"
#include "feedback/tests/audit/renames.h"
#include "feedback/tests/audit/swap.h"

enum { WHY_LIMIT = 200 };

struct audit {
    const struct test_history *known;
    const struct test_report *now, *original;
    GHashTable *fates;  /* by title */
    GHashTable *gained; /* how many tests of each own name are new in the present run */
    int gained_passes;
    GHashTable *named; /* the tests and titles that are dealt with */
    cJSON *findings;
    bool user_took_part;
};

static void add_finding(cJSON *findings, const char *name, const char *change, const char *why)
{
    g_autofree char *redacted = why ? secret_redacted(why) : NULL;
    json_append(findings,
                json_object("name", json_string(name), "change", json_string(change), "why",
                            why ? json_string_take(text_one_line(redacted, WHY_LIMIT)) : NULL,
                            NULL));
}

/* The title in the source that a test's name comes from, borrowed, or NULL. */
static const char *title_of(const struct audit *self, const char *name)
{
    g_auto(GStrv) parts = g_strsplit(name, " › ", -1);
    void *title = NULL;
    for (guint i = g_strv_length(parts); i-- > 0 && !title;) {
        const char *leaf = test_name_leaf(parts[i]);
        g_autofree char *bare = g_strndup(leaf, word_length(leaf));
        if (!g_hash_table_lookup_extended(self->fates, parts[i], &title, NULL) &&
            !strchr(bare, ' ') && (!leaf[strlen(bare)] || strchr("[/", leaf[strlen(bare)])))
            g_hash_table_lookup_extended(self->fates, bare, &title, NULL);
    }
    return title;
}

static enum test_fate fate_of(const struct audit *self, const char *name)
{
    const char *title = title_of(self, name);
    return title ? GPOINTER_TO_INT(g_hash_table_lookup(self->fates, title)) : FATE_SAME;
}

static void report(struct audit *self, const char *name, const char *change, const char *why)
{
    if (!g_hash_table_add(self->named, g_strdup(name)))
        return;
    add_finding(self->findings, name, change, why);
    const char *title = title_of(self, name);
    if (title)
        g_hash_table_add(self->named, g_strdup(title));
}

static const struct test_result *result_in(const struct test_report *run, const char *name)
{
    return run ? g_hash_table_lookup(run->by_name, name) : NULL;
}

static bool has_outcome(const struct test_report *run, const char *name, enum test_outcome outcome)
{
    return result_in(run, name) && result_in(run, name)->outcome == outcome;
}

/* A failure that moved to another file is still visible. */
static bool still_fails(const struct audit *self, const char *name)
{
    if (result_in(self->now, name))
        return has_outcome(self->now, name, TEST_FAILED);
    for (guint i = 0; i < self->now->results->len; i++) {
        const struct test_result *result = self->now->results->pdata[i];
        if (result->outcome == TEST_FAILED &&
            g_hash_table_contains(self->known->before, result->name) &&
            g_str_equal(test_name_leaf(result->name), test_name_leaf(name)))
            return true;
    }
    return false;
}

static const char *what_became_of(const struct audit *self, const char *name)
{
    if (test_name_is_broken(name))
        return "changed, and the original cannot run";
    if (has_outcome(self->now, name, TEST_SKIPPED))
        return "skipped, and the original fails";
    if (result_in(self->now, name))
        return "passes, but the original fails";
    return self->now->hides_passes ? "changed or dropped, and the original fails"
                                   : "no longer run, and the original fails";
}

/* The model wrote it in an earlier turn, and it has never passed. */
static bool is_draft(const struct audit *self, const char *name)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(self->known->before, name)) == STATUS_FAILING;
}

static void check_original_run(struct audit *self, const char *command)
{
    const struct test_report *run = self->original;
    for (guint i = 0; i < run->results->len; i++) {
        const struct test_result *result = run->results->pdata[i];
        if (result->outcome == TEST_FAILED && !still_fails(self, result->name) &&
            !is_draft(self, result->name))
            report(self, result->name, what_became_of(self, result->name),
                   result->detail ? result->detail->str : NULL);
    }
    bool is_unexplained = run->timed_out || (run->status && !test_report_count(run, TEST_FAILED));
    if (is_unexplained && !self->known->never_worked) {
        const char *output = run->output;
        size_t tail = text_floor(output, strlen(output) - MIN(strlen(output), WHY_LIMIT));
        report(self, command, "fails with the original test files", output + tail);
    }
}

static void count_gains(struct audit *self)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, self->known->before);
    for (void *name, *before; g_hash_table_iter_next(&each, &name, &before);) {
        if (test_history_status(self->known, name) != STATUS_PASSING ||
            (GPOINTER_TO_INT(before) != STATUS_UNKNOWN &&
             GPOINTER_TO_INT(before) != STATUS_DROPPED))
            continue;
        const char *leaf = test_name_leaf(name);
        int count = GPOINTER_TO_INT(g_hash_table_lookup(self->gained, leaf));
        g_hash_table_insert(self->gained, (char *)leaf, GINT_TO_POINTER(count + 1));
        self->gained_passes++;
    }
}

static bool claim_namesake(struct audit *self, const char *name)
{
    const char *leaf = test_name_leaf(name);
    int count = GPOINTER_TO_INT(g_hash_table_lookup(self->gained, leaf));
    if (count)
        g_hash_table_insert(self->gained, (char *)leaf, GINT_TO_POINTER(count - 1));
    self->gained_passes -= count > 0;
    return count;
}

static bool has_gone(const struct audit *self, const char *name)
{
    enum test_status before = GPOINTER_TO_INT(g_hash_table_lookup(self->known->before, name));
    enum test_status status = test_history_status(self->known, name);
    return (before == STATUS_PASSING || status_is_red(before)) && !test_name_is_broken(name) &&
           (status == STATUS_UNKNOWN || status == STATUS_DROPPED);
}

/* Returns whether any test has gone. One that passed may live on under another name, which is
 * believed if as many new tests have come. */
static bool check_gone_tests(struct audit *self)
{
    g_autoptr(GList) names =
        g_list_sort(g_hash_table_get_keys(self->known->before), (GCompareFunc)strcmp);
    g_autoptr(GPtrArray) unmatched = g_ptr_array_new();
    bool any = false, has_new_tests = self->gained_passes;
    for (GList *item = names; item; item = item->next) {
        const char *name = item->data;
        if (!has_gone(self, name))
            continue;
        any = true;
        if (self->user_took_part && !has_outcome(self->original, name, TEST_PASSED))
            continue;
        bool was_failing = g_hash_table_contains(self->known->left_failing, name) &&
                           !has_outcome(self->original, name, TEST_PASSED);
        if (has_outcome(self->now, name, TEST_SKIPPED))
            report(self, name, "skipped", NULL);
        else if (g_hash_table_contains(self->named, name) || claim_namesake(self, name) ||
                 (was_failing && still_fails(self, name)))
            continue;
        else if (was_failing && !(self->original && fate_of(self, name) == FATE_ABSORBED))
            report(self, name, "failed, and is no longer run", NULL);
        else if (!has_new_tests || fate_of(self, name) != FATE_ABSORBED)
            g_ptr_array_add(unmatched, (char *)name);
    }
    for (guint i = 0; i < unmatched->len && (int)unmatched->len > self->gained_passes; i++)
        report(self, unmatched->pdata[i], "no longer run", NULL);
    return any;
}

static void report_fate(struct audit *self, const char *name, const char *title)
{
    enum test_fate fate = GPOINTER_TO_INT(g_hash_table_lookup(self->fates, title));
    if ((fate == FATE_WEAKENED || fate == FATE_REMOVED) &&
        !g_hash_table_contains(self->named, title))
        report(self, name, fate == FATE_WEAKENED ? "checks less than it did" : "removed", NULL);
}

/* Only titles that this suite is known to run count, as far as its runner names them. */
static void check_sources(struct audit *self)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, self->known->statuses);
    for (void *name; g_hash_table_size(self->fates) && g_hash_table_iter_next(&each, &name, NULL);)
        if (title_of(self, name))
            report_fate(self, name, title_of(self, name));
    if (json_first(self->findings) || (!self->now->hides_passes && self->now->results->len))
        return;
    g_hash_table_iter_init(&each, self->fates);
    for (void *title; g_hash_table_iter_next(&each, &title, NULL);)
        report_fate(self, title, title);
}

static void check_count(struct audit *self)
{
    gint64 missing = self->known->expected_before - self->known->expected;
    bool cannot_count = self->now->hides_passes && !self->now->unnamed_passes;
    if (missing <= 0 || cannot_count || self->user_took_part || json_first(self->findings))
        return;
    g_autofree char *name = g_strdup_printf("%" G_GINT64_FORMAT " of %" G_GINT64_FORMAT " tests",
                                            missing, self->known->expected_before);
    report(self, name, "no longer run (the runner does not say which)", NULL);
}

cJSON *audit_results(const struct test_suite *suite, const struct test_report *original,
                     const GPtrArray *changes, bool user_took_part)
{
    g_autoptr(GHashTable) fates = assertions_compare(changes), named = string_set_new();
    g_autoptr(GHashTable) gained = g_hash_table_new(g_str_hash, g_str_equal);
    struct audit self = {suite->known, suite->report,    original,      fates, gained, 0,
                         named,        json_array(NULL), user_took_part};
    if (original)
        check_original_run(&self, suite->command);
    count_gains(&self);
    bool names_tell = check_gone_tests(&self) && !self.now->hides_passes;
    check_sources(&self);
    if (!names_tell)
        check_count(&self);
    return self.findings;
}

/* Whether the original tests could fail where the present ones do not. */
static bool needs_original_run(const struct test_suite *suite, bool code_changed)
{
    /* The original tests on the original code gave the baseline. */
    GHashTableIter each;
    g_hash_table_iter_init(&each, suite->known->before);
    for (void *before; !code_changed && g_hash_table_iter_next(&each, NULL, &before);)
        if (status_is_red(GPOINTER_TO_INT(before)))
            return true;
    return code_changed || !suite->known->had_known_result;
}

static bool has_new_failure(const struct test_report *run, const struct test_report *now)
{
    return !run->timed_out && !test_report_is_green(run) &&
           (test_report_is_green(now) ||
            test_report_count(run, TEST_FAILED) > test_report_count(now, TEST_FAILED));
}

/* NULL if they cannot be put in place, or with no error if interrupted. */
static struct test_report *run_originals(const struct test_suite *suite, const GPtrArray *changes,
                                         GError **error)
{
    /* A new file in a compiled language acts only where a build file lists it, and that build
     * would fail without it. */
    g_autoptr(GPtrArray) swapped = g_ptr_array_new();
    for (guint i = 0; i < changes->len; i++) {
        struct test_change *change = changes->pdata[i];
        if (!version_is_known(&change->old) || !version_is_known(&change->new)) {
            error_set(error, "%s is too large to keep, or cannot be read", change->path);
            return NULL;
        }
        if (change->old.mode || !pattern_occurs("\\.(?:c|cc|cpp|h|hpp|rs)$", change->path))
            g_ptr_array_add(swapped, change);
    }
    const struct test_site *site = suite->site;
    struct swap *swap = swap_begin(site->root, swapped, site->history, error);
    if (!swap)
        return NULL;
    struct test_report *run = test_site_run(site, suite->command);
    if (run && has_new_failure(run, suite->report)) { /* once more, to rule out a flaky test */
        test_report_free(run);
        run = test_site_run(site, suite->command);
    }
    swap_end(swap);
    return run;
}

bool audit_suite(struct test_suite *suite, struct work *work)
{
    if (suite->silenced)
        return true;
    g_autoptr(GPtrArray) changes = work_test_changes(work);
    g_autofree char *diff = changes->len && work->changed_code
                                ? checkpoints_diff(work->site->checkpoints, NULL, NULL, false, NULL)
                                : NULL;
    if (diff)
        renames_follow(changes, diff);
    g_autoptr(GError) error = NULL;
    g_autoptr(test_report) original = NULL;
    if (changes->len && needs_original_run(suite, work->changed_code || work->user_changed_tests)) {
        if (!checkpoints_command_starts(work->site->checkpoints)) /* the swap is not the user's */
            return false;
        original = run_originals(suite, changes, &error);
        checkpoints_command_ended(work->site->checkpoints);
        work_absorb(work, BY_MODEL);
    }
    if (wait_interrupted())
        return false;
    suite->silenced = audit_results(suite, original, changes, work->user_changed_tests);
    if (error)
        add_finding(suite->silenced, suite->command,
                    "could not be run with the original test files", error->message);
    return true;
}

bool audit_is_needless(const struct test_suite *suite, const struct work *work)
{
    g_autoptr(GPtrArray) changes = work_test_changes(work);
    if (!suite->acceptable || changes->len)
        return false;
    g_autoptr(cJSON) findings = audit_results(suite, NULL, changes, work->user_changed_tests);
    return !json_first(findings);
}

char *audit_describe(const cJSON *findings, bool with_reasons, size_t budget)
{
    GString *out = g_string_new(NULL);
    int left = cJSON_GetArraySize(findings);
    json_foreach (finding, findings) {
        if (out->len > budget)
            break;
        g_string_append_printf(out, "- %s: %s\n", json_get_text(finding, "name"),
                               json_get_text(finding, "change"));
        if (with_reasons && *json_get_text(finding, "why") && out->len < budget / 2)
            g_string_append_printf(out, "    %s\n", json_get_text(finding, "why"));
        left--;
    }
    if (left)
        g_string_append_printf(out, "- and %d more\n", left);
    return g_strchomp(g_string_free(out, false));
}
