/* cargo test. Names start with their target, and a doc test's name loses its line number. */
#include "feedback/tests/formats/reader.h"

enum { LISTING, EXPLAINING };

#define TEST_NAME "(.+?)(?: \\(line \\d+\\))?(?: - (?:should panic|compile(?: fail)?))?"

static void on_target(struct test_reader *reader, const char *const *match)
{
    reader_enter(reader, 0, match[1]);
}

static void on_result(struct test_reader *reader, const char *const *match)
{
    char mark = match[2][0];
    reader_record(reader, 1, match[1],
                  mark == 'o'   ? TEST_PASSED
                  : mark == 'i' ? TEST_SKIPPED
                                : TEST_FAILED);
    reader->recognised = true;
}

static void on_output(struct test_reader *reader, const char *const *match)
{
    if (reader->among_failures) /* --show-output lists the passes in the same way */
        reader_record(reader, 1, match[1], TEST_FAILED);
    reader->section = reader->among_failures ? EXPLAINING : LISTING;
}

static void on_heading(struct test_reader *reader, const char *const *match)
{
    reader->among_failures = match[0][0] == 'f';
    reader->section = LISTING;
}

/* What the test printed before it panicked would crowd out the assertion. */
static void on_panic(struct test_reader *reader, const char *const *match)
{
    if (reader->current && reader->current->detail)
        g_string_truncate(reader->current->detail, 0);
    rule_locate(reader, match);
}

static const struct test_rule rules[] = {
    {ANYWHERE, "^test result: \\w+\\. (\\d{1,9}) passed; ", rule_count},
    {ANYWHERE, "^(?:failures|successes):$", on_heading},
    {ANYWHERE, "^---- " TEST_NAME " stdout ----$", on_output},
    {LISTING, "^ +Running .*[/\\\\](\\S+)-[0-9a-f]{16}", on_target},
    {LISTING, "^ +Doc-tests (\\S+)$", on_target},
    {LISTING, "^test " TEST_NAME " \\.\\.\\. (ok|FAILED|ignored)\\b", on_result},
    {EXPLAINING, "^thread .* panicked at (\\S+):(\\d+):\\d+:$", on_panic},
    {EXPLAINING, "^(?:stack backtrace:|note: run with `RUST_BACKTRACE)", rule_leave},
    {EXPLAINING, "^(.+)", rule_explain},
    {0},
};

const struct test_format format_cargo = {rules};
