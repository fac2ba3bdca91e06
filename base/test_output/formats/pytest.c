/* pytest. Tracebacks come first, under short titles; the summary then gives the full names. */
#include "base/test_output/formats/reader.h"

enum { PROGRESS, TRACEBACKS, CAPTURED, SUMMARY, DRAFT_LIMIT = 500 };

#define TEST_ID "(?:[^\\s:]+|[^\\s:\\[][^:]*?\\.\\w+)::[^\\s\\[]+(?:\\[.*?\\])?"

static enum test_outcome outcome_of(const char *word)
{
    if (g_str_has_prefix(word, "SKIPPED") || g_str_equal(word, "XFAIL"))
        return TEST_SKIPPED;
    return g_str_has_suffix(word, "PASSED") || g_str_equal(word, "XPASS") ? TEST_PASSED
                                                                          : TEST_FAILED;
}

static void on_banner(struct test_reader *reader, const char *const *match)
{
    bool tracebacks = g_str_equal(match[1], "FAILURES") || g_str_equal(match[1], "ERRORS");
    bool summary = g_str_equal(match[1], "short test summary info");
    reader->section = tracebacks ? TRACEBACKS : summary ? SUMMARY : PROGRESS;
    reader->recognised = true;
    reader->current = NULL;
}

static void on_progress(struct test_reader *reader, const char *const *match)
{
    reader_record(reader, 0, match[1], *match[2] ? outcome_of(match[2]) : TEST_UNFINISHED);
}

static void on_worker_progress(struct test_reader *reader, const char *const *match)
{
    reader_record(reader, 0, match[2], outcome_of(match[1]));
}

/* Titles repeat from file to file, so each draft is numbered. */
static void on_title(struct test_reader *reader, const char *const *match)
{
    if (reader->section != TRACEBACKS && reader->section != CAPTURED)
        return;
    guint number = reader->drafts->results->len;
    g_autofree char *name = g_strdup_printf("%u %s", number, match[1]);
    reader->current =
        number < DRAFT_LIMIT ? test_report_record(reader->drafts, name, TEST_UNFINISHED) : NULL;
    reader->section = TRACEBACKS;
}

static void on_reason(struct test_reader *reader, const char *const *match)
{
    test_report_explain(reader->drafts, reader->current, match[1]);
}

static void on_captured(struct test_reader *reader, const char *const *match G_GNUC_UNUSED)
{
    reader->section = CAPTURED;
}

/* The first unclaimed traceback with the title of `id`: "Class.test" for "f.py::Class::test". */
static const struct test_result *claim_draft(struct test_reader *reader, const char *id)
{
    const char *within_file = strstr(id, "::");
    g_autoptr(GString) title = g_string_new(within_file ? within_file + 2 : id);
    g_string_replace(title, "::", ".", 0);
    for (guint i = 0; i < reader->drafts->results->len; i++) {
        struct test_result *draft = reader->drafts->results->pdata[i];
        const char *own = strchr(draft->name, ' ') + 1;
        if (draft->outcome == TEST_UNFINISHED && g_str_has_prefix(own, title->str) &&
            (!own[title->len] || own[title->len] == ' ')) {
            draft->outcome = TEST_FAILED;
            return draft;
        }
    }
    return NULL;
}

static void on_summary(struct test_reader *reader, const char *const *match)
{
    const char *id = match[2];
    enum test_outcome outcome = outcome_of(match[1]);
    struct test_result *result = strstr(id, "::") || outcome != TEST_FAILED
                                     ? test_report_record(reader->report, id, outcome)
                                     : test_report_record_broken(reader->report, id);
    if (!result || outcome != TEST_FAILED)
        return;
    const struct test_result *draft = claim_draft(reader, id);
    if (draft)
        test_report_copy_detail(reader->report, result, draft);
    if (!result->detail)
        test_report_explain(reader->report, result, match[3]);
}

static void on_totals(struct test_reader *reader, const char *const *match)
{
    reader_settle(reader);
    reader_drop_drafts(reader);
    rule_totals(reader, match);
}

static const struct test_rule rules[] = {
    {ANYWHERE,
     "^(?:=+ )?((?:\\d+ (?:x?passed|x?failed|errors?|skipped|deselected|warnings?)"
     "|no tests ran)(?:, [\\w ]+)*) in [\\d.]+s",
     on_totals},
    {ANYWHERE,
     "^=+ (FAILURES|ERRORS|PASSES|warnings summary|short test summary info|test session starts) =",
     on_banner},
    {ANYWHERE, "^_+ (?!_ )(?:ERROR (?:at \\w+ of|collecting) )?(.+) _+$", on_title},
    {PROGRESS, "^(" TEST_ID ")(?: (PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)\\b|$)", on_progress},
    {PROGRESS, "^\\[gw\\d+\\] (?:\\[ *\\d+%\\] )?([A-Z]+) (" TEST_ID ")$", on_worker_progress},
    {TRACEBACKS, "^-+ Captured .* -+$", on_captured},
    {TRACEBACKS, "^E +(?:\\+ +where <(?:function|module|class) .*> = |Use -v+ to get )", NULL},
    {TRACEBACKS, "^E(?: {3,7}| )(.*)", on_reason},
    {TRACEBACKS, "^> +(.*)", on_reason},
    {TRACEBACKS, "^(\\S+\\.\\w+|\\S[^:]*\\.py):(\\d+):", rule_locate},
    {SUMMARY,
     "^(PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS|SUBFAILED)(?:[(\\[].*?[)\\]])? (" TEST_ID
     "|[^\\s\\[]+|[^\\[:]+?\\.py)(?: - (.*)|$)",
     on_summary},
    {0},
};

const struct test_format format_pytest = {rules};
