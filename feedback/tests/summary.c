#include "feedback/tests/summary.h"

#include "base/text.h"

enum {
    ALIKE_NAMED = 4,
    FAILURES_ROOM = 2700,
    REASONS_ROOM = 2200, /* of that; names alone fill the rest */
    HEADING_ROOM = 120,  /* with the line that counts what was left out */
    CHANGES_ROOM = 260,  /* for the names of each kind */
};

static void append_count(GString *out, gint64 count, const char *what)
{
    if (count)
        g_string_append_printf(out, "%s%" G_GINT64_FORMAT " %s", out->len ? ", " : "", count, what);
}

static GPtrArray *failures_with(const struct test_report *report, const struct test_history *known,
                                enum test_status status)
{
    GPtrArray *failures = g_ptr_array_new();
    for (guint i = 0; i < report->results->len; i++) {
        struct test_result *result = report->results->pdata[i];
        if (result->outcome == TEST_FAILED && test_history_status(known, result->name) == status)
            g_ptr_array_add(failures, result);
    }
    return failures;
}

char *summary_line(const struct test_report *report, const struct test_history *known)
{
    GString *line = g_string_new(NULL);
    gint64 failed = test_report_count(report, TEST_FAILED);
    if (report->timed_out)
        g_string_append_printf(line, "timed out after %.0f s", report->seconds);
    else if (report->status && !failed)
        g_string_append_printf(line, "failed with exit status %d", report->status);
    append_count(line, failed, "failed");
    g_autoptr(GPtrArray) regressed = failures_with(report, known, STATUS_REGRESSED);
    if (regressed->len)
        g_string_append_printf(line, " (%u regression%s)", regressed->len,
                               regressed->len > 1 ? "s" : "");
    append_count(line, test_report_count(report, TEST_PASSED), "passed");
    append_count(line, test_report_count(report, TEST_SKIPPED), "skipped");
    if (failed && !report->status && !report->timed_out)
        g_string_append(line, ", though the command exits 0");
    return g_string_free(line->len ? line : g_string_append(line, "passed"), false);
}

static void append_failure(GString *out, const struct test_result *result, bool flaky)
{
    g_string_append_printf(out, "- %s%s", result->name, flaky ? " (flaky)" : "");
    if (result->place)
        g_string_append_printf(out, " at %s", result->place);
    if (result->origin)
        g_string_append_printf(out, ", %s", result->origin);
    g_string_append_c(out, '\n');
}

static void append_reason(GString *out, const struct test_result *result, const GString *previous)
{
    if (previous && g_string_equal(previous, result->detail)) {
        g_string_append(out, "    (as above)\n");
        return;
    }
    g_auto(GStrv) lines = g_strsplit(result->detail->str, "\n", -1);
    for (char **line = lines; *line; line++)
        if (**line)
            g_string_append_printf(out, "    %s\n", *line);
}

/* How many failures from `first` on have the reason `shown`. */
static guint count_alike(const GPtrArray *failures, guint first, const GString *shown)
{
    guint end = first;
    for (; shown && end < failures->len; end++) {
        const struct test_result *result = failures->pdata[end];
        if (!result->detail || !g_string_equal(result->detail, shown))
            break;
    }
    return end - first;
}

static void append_failures(GString *out, const char *heading, const GPtrArray *failures,
                            const struct test_history *known)
{
    if (failures->len)
        g_string_append_printf(out, "%s:\n", heading);
    const GString *previous = NULL;
    for (guint i = 0; i < failures->len; i++) {
        const struct test_result *result = failures->pdata[i];
        guint alike = count_alike(failures, i, previous);
        if (alike > ALIKE_NAMED) { /* as when one broken import stops every file */
            g_string_append_printf(out, "- and %u more for the same reason\n", alike);
            i += alike - 1;
            continue;
        }
        size_t start = out->len;
        append_failure(out, result, g_hash_table_contains(known->flaky, result->name));
        if (out->len > FAILURES_ROOM - 3 * HEADING_ROOM) {
            g_string_append_printf(g_string_truncate(out, start), "- and %u more\n",
                                   failures->len - i);
            return;
        }
        start = out->len;
        if (result->detail)
            append_reason(out, result, previous);
        if (out->len > REASONS_ROOM)
            g_string_truncate(out, start);
        previous = out->len > start ? result->detail : NULL;
    }
}

static bool explains_itself(const struct test_report *report)
{
    bool explained = false;
    for (guint i = 0; i < report->results->len; i++) {
        const struct test_result *result = report->results->pdata[i];
        if (!result->detail && test_name_is_broken(result->name))
            return false;
        explained |= result->outcome == TEST_FAILED && result->detail;
    }
    return explained && !report->timed_out;
}

char *summary_failures(const struct test_report *report, const struct test_history *known,
                       const char *root)
{
    static const struct {
        enum test_status status;
        const char *heading;
    } groups[] = {
        {STATUS_REGRESSED, "Regressions (these passed before)"},
        {STATUS_FAILING, "Failing"},
        {STATUS_INHERITED, "Failing since before the first change"},
    };
    GString *out = g_string_new(NULL);
    if (test_report_is_green(report))
        return g_string_free(out, false);
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++) {
        g_autoptr(GPtrArray) failures = failures_with(report, known, groups[i].status);
        append_failures(out, groups[i].heading, failures, known);
    }
    if (!out->len && known->ever_green)
        g_string_append(out, "This command passed before.\n");
    if (!explains_itself(report) && !text_is_blank(report->output)) {
        size_t budget =
            FAILURES_ROOM - HEADING_ROOM - MIN(out->len, FAILURES_ROOM - 2 * HEADING_ROOM);
        g_autofree char *output = text_clip(report->output, budget);
        g_string_append_printf(out, "Output:\n%s\n", g_strchomp(output));
    }
    g_autofree char *prefix = g_strconcat(root, "/", NULL);
    g_string_replace(out, prefix, "", 0);
    return g_string_free(out, false);
}

void summary_names(GString *out, const char *heading, const GPtrArray *names, size_t budget)
{
    if (!names->len)
        return;
    g_string_append_printf(out, "%s: ", heading);
    size_t end = out->len + budget;
    guint shown = 0;
    for (; shown < names->len; shown++) {
        const char *name = names->pdata[shown];
        size_t length = strlen(name);
        if (shown && out->len + length > end)
            break;
        if (length > budget) /* the end of a name says most */
            name += text_floor(name, length - budget);
        g_string_append_printf(out, "%s%s%s", shown ? ", " : "", length > budget ? "…" : "", name);
    }
    if (shown < names->len)
        g_string_append_printf(out, " and %u more", names->len - shown);
    g_string_append_c(out, '\n');
}

char *summary_changes(const struct test_history *known, enum status_change last)
{
    static const char *const headings[] = {
        [CHANGE_FLAKY] = "Flaky (both passed and failed on the same files)",
        [CHANGE_FIXED] = "Fixed",
    };
    GString *out = g_string_new(NULL);
    for (enum status_change kind = 0; kind <= last; kind++)
        summary_names(out, headings[kind], known->changes[kind], CHANGES_ROOM);
    return g_string_free(out, false);
}
