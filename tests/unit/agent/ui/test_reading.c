/* Markdown, diffs and the status line, as a reader sees them. */
#include "agent/ui/terminal/render/code.h"
#include "agent/ui/terminal/render/markdown.h"
#include "agent/ui/terminal/render/status.h"
#include "agent/ui/terminal/render/styled.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

static char *encode(const char *text, enum styling styling)
{
    GString *out = g_string_new(NULL);
    styled_encode(out, text, styling);
    return g_string_free(out, false);
}

/* Renders `source`, fed in pieces of `step` bytes. */
static char *render(const char *source, size_t step, int width, enum styling styling)
{
    struct markdown markdown;
    markdown_init(&markdown);
    g_autoptr(GString) out = g_string_new(NULL), preview = g_string_new(NULL);
    for (size_t at = 0; at < strlen(source); at += step) {
        g_autofree char *piece = g_strndup(source + at, step);
        markdown_feed(&markdown, piece, out, width);
        markdown_preview(&markdown, preview, width);
    }
    markdown_finish(&markdown, out, width);
    markdown_clear(&markdown);
    return encode(out->str, styling);
}

static void assert_reads(const char *source, int width, const char *expected)
{
    g_autofree char *bare = render(source, 1000, width, STYLING_NONE);
    assert_string_equal(bare, expected);
}

static void prose_wraps_under_its_own_margin(G_GNUC_UNUSED void **state)
{
    assert_reads(
        "\n\n# Title\n\n\n- one two three four\n  10. five six seven\n> a b c d e f g h i\n\n", 18,
        "  Title\n\n  • one two three\n    four\n    10. five six\n        seven\n"
        "  │ a b c d e f g\n  │ h i\n");
    assert_reads("日本語のテキストです", 11, "  日本語の\n  テキスト\n  です\n");
    assert_reads("one\r\ntwo\r\n", 80, "  one\n  two\n");
}

static void a_programmers_stars_are_not_emphasis(G_GNUC_UNUSED void **state)
{
    static const char *const literal[] = {
        "char *a, *b;",   "2*3*4 and a * b * c", "src/*.c and lib/*.h", "*.c or *.h",
        "__init__.py",    "snake_case_name",     "f(*args, **kwargs)",  "**/*.c and **/*.h",
        "table[i](call)", "~/a and ~/b",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(literal); i++) {
        g_autofree char *expected = g_strdup_printf("  %s\n", literal[i]);
        assert_reads(literal[i], 80, expected);
    }
    assert_reads("**a `*p` b**, _c_, ``d`e`` [f](http://g) \\*h\\*", 80,
                 "  a *p b, c, d`e f (http://g) *h*\n");
}

static void a_style_goes_on_in_the_next_row(G_GNUC_UNUSED void **state)
{
    g_autofree char *shown = render("**aaa bbb** c", 100, 7, STYLING_FULL);
    assert_string_equal(shown, "  \033[1maaa\033[0m\n  \033[1mbbb\033[0m c\n");
}

static void code_is_coloured_and_kept_whole(G_GNUC_UNUSED void **state)
{
    const char *source = "````python\nx = '''\n```\n**a** and a very long line'''\n````\nend";
    assert_reads(source, 20, "    x = '''\n    ```\n    **a** and a very long line'''\n\n  end\n");
    g_autofree char *colored = render(source, 1000, 20, STYLING_FULL);
    assert_non_null(strstr(colored, "\033[32m**a** and"));
    g_autofree char *colorless = render(source, 1000, 20, STYLING_NO_COLOR);
    assert_null(strstr(colorless, "\033[3"));
}

static void long_code_is_shown_before_its_fence_closes(G_GNUC_UNUSED void **state)
{
    struct markdown markdown;
    markdown_init(&markdown);
    g_autoptr(GString) out = g_string_new(NULL);
    markdown_feed(&markdown, "```c\n", out, 80);
    for (int i = 0; i < 500; i++)
        markdown_feed(&markdown, "int a_long_enough_name;\n\n", out, 80);
    assert_in_range(styled_count_lines(out->str), 700, 1000);
    markdown_finish(&markdown, out, 80);
    markdown_clear(&markdown);
    assert_int_equal(styled_count_lines(out->str), 1000);
}

static void a_table_shrinks_and_then_gives_up(G_GNUC_UNUSED void **state)
{
    const char *table = "| Name | N |\n|---|--:|\n| alpha beta | 10 |\n| `a\\|b` |\n";
    assert_reads(table, 80, "  Name         N\n  ──────────  ──\n  alpha beta  10\n  a|b\n");
    assert_reads(table, 12, "  Name     N\n  ──────  ──\n  alpha   10\n  beta      \n  a|b\n");
    assert_reads("| a |\n| b |\n", 80, "  | a |\n  | b |\n");
}

static char *random_markdown(GRand *random)
{
    static const char *const pieces[] = {
        "\n",       "\n",   " ",   " ",   "word",      "*",       "**",
        "_",        "`",    "\n|", "|",   "\n|-|-|\n", "- ",      "1. ",
        "> ",       "# ",   "[",   "](",  ")",         "\\",      "日本",
        "é",        "\t",   "\r",  "\1r", "\xff",      "\033[2J", "\033]0;title\a",
        "\xc2\x9b", "\033", "~~",
    };
    GString *source = g_string_new(NULL);
    for (int i = g_rand_int_range(random, 0, 60); i > 0; i--)
        g_string_append(source, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
    return g_string_free(source, false);
}

static void any_text_is_safe_fits_and_ignores_how_it_was_cut(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 400; round++) {
        g_autofree char *source = random_markdown(random);
        int width = g_rand_int_range(random, 30, 60);
        g_autofree char *whole = render(source, 10000, width, STYLING_FULL);
        g_autofree char *cut = render(source, g_rand_int_range(random, 1, 9), width, STYLING_FULL);
        assert_string_equal(whole, cut);
        assert_true(g_utf8_validate(whole, -1, NULL));
        assert_false(
            g_regex_match_simple("\\x1b(?!\\[\\d+m)|\\x1b\\[31m|[^\\P{Cc}\\n\\x1b]", whole, 0, 0));

        g_autofree char *bare = render(source, 10000, width, STYLING_NONE);
        bool has_code = strstr(source, "``") || strstr(source, "~~~");
        for (const char *at = bare; *at && !has_code; at = strchr(at, '\n') + 1)
            assert_in_range(styled_width(at, NULL), 0, width);
    }
}

static void a_diff_is_numbered_by_its_hunks(G_GNUC_UNUSED void **state)
{
    g_autoptr(GString) out = g_string_new(NULL);
    struct diff_size size =
        diff_render(out,
                    "--- a/q.sql\n+++ b/q.sql\n@@ -9,2 +9,2 @@\n a\n--- b\n+++ c\n"
                    "@@ -40 +40,0 @@\n-\033[2Jd\n--- a/gone\n+++ /dev/null\n",
                    "/project/q.sql", 80);
    g_autofree char *bare = encode(out->str, STYLING_NONE);
    assert_string_equal(bare,
                        "     9   a\n    10 - -- b\n    10 + ++ c\n     ⋮\n    40 - d\n  gone\n");
    assert_int_equal(size.added, 1);
    assert_int_equal(size.removed, 2);
}

static void assert_status(int width, const char *expected)
{
    g_autoptr(cJSON) status =
        json_parse("{\"model\":\"m\",\"turn\":7,\"window\":128000,\"context\":32000,\"usage\":"
                   "{\"input\":1250000,\"cached\":1000000,\"output\":12340,\"cost\":1.5}}",
                   -1, NULL);
    g_autofree char *line = status_line(status, width);
    g_autofree char *bare = encode(line, STYLING_NONE);
    assert_string_equal(bare, expected);
}

static void the_status_line_drops_what_matters_least(G_GNUC_UNUSED void **state)
{
    assert_status(80, "  m · 25% of 128k · cache 80% · ↑1.2M ↓12.3k · $1.50 · turn 7");
    assert_status(30, "  m · 25% of 128k · $1.50");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(prose_wraps_under_its_own_margin),
        cmocka_unit_test(a_programmers_stars_are_not_emphasis),
        cmocka_unit_test(a_style_goes_on_in_the_next_row),
        cmocka_unit_test(code_is_coloured_and_kept_whole),
        cmocka_unit_test(long_code_is_shown_before_its_fence_closes),
        cmocka_unit_test(a_table_shrinks_and_then_gives_up),
        cmocka_unit_test(any_text_is_safe_fits_and_ignores_how_it_was_cut),
        cmocka_unit_test(a_diff_is_numbered_by_its_hunks),
        cmocka_unit_test(the_status_line_drops_what_matters_least),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
