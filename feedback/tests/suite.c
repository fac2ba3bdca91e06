#include "feedback/tests/suite.h"

#include "base/excerpt.h"
#include "base/secret/redactor.h"
#include "base/test_output/scan.h"
#include "base/text.h"
#include "base/wait.h"
#include "feedback/tests/summary.h"
#include "tools/shell/shell.h"

#include <math.h>

enum { CANNOT_START = 127, COMMAND_SHOWN = 100, OUTPUT_KEPT = 3000 };

struct test_suite *test_suite_new(const struct test_site *site, const char *command)
{
    struct test_suite *self = g_new0(struct test_suite, 1);
    *self = (struct test_suite){site, g_strdup(command), test_history_new()};
    return self;
}

void test_suite_free(struct test_suite *self)
{
    if (!self)
        return;
    test_history_free(self->known);
    test_report_free(self->report);
    g_free(self->command);
    g_free(self->summary);
    g_free(self->folder);
    g_free(self->files);
    g_free(self->told);
    cJSON_Delete(self->silenced);
    g_free(self);
}

bool suite_takes_part(const struct test_suite *self)
{
    return self->state != SUITE_IDLE && self->state != SUITE_UNUSABLE;
}

bool suite_is_red(const struct test_suite *self)
{
    return suite_takes_part(self) && self->source != SOURCE_GOAL && !self->acceptable;
}

struct recall {
    struct test_suite *suite;
    gint64 accepted; /* the event at which this command's results were last accepted, or 0 */
    char *accepted_files;
};

static bool find_acceptance(const cJSON *event, void *data)
{
    struct recall *recall = data;
    json_foreach (command, json_get(event, "commands"))
        if (text_equal(cJSON_GetStringValue(command), recall->suite->command))
            recall->accepted = event_seq(event);
    text_assign(&recall->accepted_files, json_get_string(event, "files"));
    return !recall->accepted;
}

static bool replay(const cJSON *event, void *data)
{
    const struct recall *recall = data;
    struct test_suite *self = recall->suite;
    if (!json_is(event, "command", self->command))
        return true;
    bool is_accepted = event_seq(event) < recall->accepted;
    test_history_replay(self->known, event);
    if (is_accepted)
        test_history_accept(self->known);
    self->seconds = json_get_number(event, "seconds", 0);
    text_assign(&self->files,
                is_accepted ? recall->accepted_files : json_get_string(event, "files"));
    return true;
}

void test_suite_recall(struct test_suite *self)
{
    test_history_free(self->known);
    self->known = test_history_new();
    g_clear_pointer(&self->files, g_free);
    struct recall recall = {self};
    history_scan(self->site->history, "tests_accepted", SCAN_BACKWARD, find_acceptance, &recall);
    history_scan(self->site->history, "tests", 0, replay, &recall);
    g_free(recall.accepted_files);
}

/* The results are read from the output as it is, so that redaction changes no verdict. The part of
 * it that is shown is redacted before it is cut, since half a secret is not recognised. */
struct output {
    struct test_scan *scan;
    struct redactor redactor;
    struct excerpt shown;
};

static void keep_shown(const char *bytes, size_t length, void *shown)
{
    excerpt_append(shown, bytes, length);
}

static void output_init(struct output *self)
{
    self->scan = test_scan_new();
    redactor_init(&self->redactor, keep_shown, &self->shown);
    excerpt_init(&self->shown, OUTPUT_KEPT);
}

static void output_feed(const char *bytes, size_t length, void *data)
{
    struct output *self = data;
    test_scan_feed(self->scan, bytes, length);
    redactor_feed(&self->redactor, bytes, length);
}

static struct test_report *output_finish(struct output *self)
{
    struct test_report *report = test_scan_finish(self->scan);
    redactor_flush(&self->redactor, true);
    g_autofree char *shown = excerpt_text(&self->shown);
    g_free(report->output);
    report->output = text_for_terminal(shown);
    redactor_clear(&self->redactor);
    excerpt_clear(&self->shown);
    return report;
}

struct test_report *test_site_run(const struct test_site *site, const char *command)
{
    /* Python dates its cached code to the second, and so would miss a quick edit or a rollback. */
    static const char no_cache[] = "PYTHONDONTWRITEBYTECODE=1";
    /* Left to itself, pytest names no test that passes. The user's own -r comes later, and wins.
     * It would also run no test at all if one file cannot be imported. */
    g_autofree char *name_passes =
        g_strconcat("PYTEST_ADDOPTS=-rfEpxX --continue-on-collection-errors ",
                    g_getenv("PYTEST_ADDOPTS"), NULL);
    g_autofree char *shown = text_one_line(command, COMMAND_SHOWN);
    history_activity(site->history, "Running %s", shown);

    struct output output;
    output_init(&output);
    struct shell_request request = {
        .command = command,
        .directory = site->directory,
        .environment = (const char *const[]){no_cache, name_passes, NULL},
        .timeout = site->timeout,
        .stop_leftovers = true,
        .discard_output = true,
        .on_output = output_feed,
        .data = &output,
    };
    gint64 start = g_get_monotonic_time();
    g_autoptr(GError) error = NULL;
    g_autoptr(shell_result) result = shell_run(site->shell, &request, &error);
    if (!result)
        output_feed(error->message, strlen(error->message), &output);
    g_autoptr(test_report) report = output_finish(&output);
    report->status = result ? result->status : CANNOT_START;
    report->timed_out = result && result->timed_out;
    report->seconds = (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
    return wait_interrupted() ? NULL : g_steal_pointer(&report);
}

void test_suite_learn(struct test_suite *self, struct test_report *report, enum run_kind kind,
                      const char *files)
{
    test_report_free(self->report);
    self->report = report;
    self->seconds = report->seconds;
    text_assign(&self->files, files);
    g_clear_pointer(&self->silenced, cJSON_Delete);

    bool is_first = !self->known->runs && kind == RUN_BASELINE;
    cJSON *event = test_history_judge(self->known, report, kind);
    g_free(self->summary);
    self->summary = summary_line(report, self->known);
    json_set(event, "summary", json_string(self->summary));
    json_set(event, "command", json_string(self->command));
    json_set(event, "seconds", json_number(round(report->seconds * 1000) / 1000));
    json_set(event, "baseline", is_first ? json_bool(true) : NULL);
    json_set(event, "files", json_string(files));
    history_record(self->site->history, "tests", event);
}

char *test_suite_failures(const struct test_suite *self)
{
    return summary_failures(self->report, self->known, self->site->directory);
}

char *test_suite_summary(struct test_suite *self, bool brief)
{
    g_autofree char *flaky = summary_changes(self->known, CHANGE_FLAKY);
    if (*flaky)
        history_warn(self->site->history, "%s", g_strchomp(flaky));
    g_autofree char *command = text_one_line(self->command, COMMAND_SHOWN);
    g_autofree char *failures = brief ? g_strdup("") : test_suite_failures(self);
    g_autofree char *changes = summary_changes(self->known, CHANGE_FIXED);
    test_history_forget_changes(self->known);
    return g_strchomp(g_strdup_printf("`%s`: %s\n%s%s", command, self->summary, failures, changes));
}
