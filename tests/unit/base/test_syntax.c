#include "base/file.h"
#include "base/syntax/contracts.h"
#include "base/syntax/definitions.h"
#include "base/syntax/errors.h"

#include <setjmp.h>

#include <cmocka.h>

#define FIXTURES "tests/fixtures/syntax"

static const char *const samples[] = {"notes.py", "notes.ts", "notes.js",  "notes.go", "notes.rs",
                                      "notes.h",  "notes.sh", "notes.sql", NULL};

static char *describe(const char *const *paths, size_t budget)
{
    g_autofree char *root = g_canonicalize_filename(FIXTURES, NULL);
    return contracts_describe(root, paths, budget, NULL, NULL);
}

static void describes_each_language(G_GNUC_UNUSED void **state)
{
    g_autofree char *expected = file_read_text(FIXTURES "/contracts.txt", 1 << 20, NULL);
    g_autofree char *text = describe(samples, 1 << 20);
    assert_string_equal(text, expected);
}

static void keeps_shapes_before_signatures_and_recent_before_old(G_GNUC_UNUSED void **state)
{
    g_autofree char *text =
        describe((const char *[]){"gone.py", "notes.go", "notes.rs", NULL}, 460);
    assert_non_null(strstr(text, "type Note struct"));
    assert_non_null(strstr(text, "pub tags: Vec<String>"));
    assert_null(strstr(text, "fn router"));
    g_autofree char *less = describe((const char *[]){"notes.go", "notes.rs", NULL}, 230);
    assert_non_null(strstr(less, "type Note struct"));
    assert_null(strstr(less, "pub struct Note"));
}

static void never_exceeds_the_budget(G_GNUC_UNUSED void **state)
{
    for (size_t budget = 0; budget < 1500; budget += 67) {
        g_autofree char *text = describe((const char *[]){"notes.py", "notes.rs", NULL}, budget);
        assert_in_range(strlen(text), 0, budget);
        assert_true(budget < 100 || strlen(text) > budget / 2);
    }
}

static void a_huge_table_is_cut_and_crowds_nothing_out(G_GNUC_UNUSED void **state)
{
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL),
                    *path = g_build_filename(folder, "a.py", NULL);
    g_autoptr(GString) source = g_string_new("WORDS = [\n");
    for (int i = 0; i < 1000; i++)
        g_string_append(source, "    'naïve',\n");
    g_string_append(source, "]\nclass Last:\n    size: int\n");
    assert_true(file_write(path, source->str, -1, 0600, NULL));
    g_autofree char *text =
        contracts_describe(folder, (const char *[]){path, NULL}, 1000, NULL, NULL);
    file_remove_tree(folder);
    assert_true(g_utf8_validate(text, -1, NULL) && g_str_has_prefix(text, "a.py:\n  WORDS = ["));
    assert_true(g_str_has_suffix(text, "[cut; read the file]\n  class Last: size: int\n"));
}

#define METHODS(colon)                                                                             \
    "class A:\n    \"\"\"A.\"\"\"\n    def f(self):\n        pass\n\n    def g(self)" colon        \
    "\n        \"\"\"G.\n        \"\"\"\n        a = self.f()\n        return a\n"

static void reports_only_new_errors(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][4] = {
        {"a.c", "int a;\n", "int a = 1\nint b;\n", "line 1: missing ; in: int a = 1\n"},
        {"a.rs", "const A: u8 = ;\n", "\nconst A: u8 = ;\nconst B: u8 = ;\n", "line 3: "},
        {"a.rs", "const A: u8 = ;\n", "\n\nconst A: u16 = ;\n"},
        {"a.js", "", "f(1);\nif (a) {\n  g(`${a}`, 2;\n}\n", "line 3: ( is not closed in: g("},
        {"a.go", "", "package a\n\nfunc f() {\n}\n}\n", "line 5: } closes nothing in: }\n"},
        {"a.sh", "", "case $1 in\na) ls ;;\nesac\nif true; then\n", "line 4: "},
        {"a.py", "", "import os\n\n\ndef f(a:\n    return a\n", "line 4: ( is not closed"},
        {"a.py", "", "def f():\n    a\n      b\n", "line 3: unexpected indentation in: b\n"},
        {"a.py", "", "def f():\n        a\n    b\n", "line 3: unexpected indentation in: b\n"},
        {"a.py", METHODS(":"), METHODS(""), "line 6: cannot parse what starts in: def g(self)\n"},
        {"a.py", "", "if a:\nb\n", "line 1: no indented block follows in: if a:\n"},
        {"a.py", "", "if a: b; c\nif a:\n# why\n    b; c\n    d\n"},
        {"a.py", "", "\xEF\xBB\xBFimport a\r\ndef f():\r\n    return '\xE9'\r\n"},
        /* Macros are not errors, and do not hide a lost bracket. */
        {"a.c", "", "void f(UNUSED int a)\n{\n    each (a, b) g(a);\n}\n"},
        {"a.c", "void f(UNUSED int a);\n", "void f(UNUSED int a);\nvoid g(UNUSED int a);\n"},
        {"a.c", "void f(UNUSED int a);\n", "void f(UNUSED int a) {\n", "line 1: { is not closed"},
        {"a.txt", "", "int ("},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) before = g_string_new(cases[i][1]);
        g_autoptr(GString) after = g_string_new(cases[i][2]);
        g_autofree char *report = syntax_new_errors(syntax_for_path(cases[i][0]), before, after);
        if (report && cases[i][3] ? !g_str_has_prefix(report, cases[i][3]) : report != cases[i][3])
            fail_msg("case %zu gives: %s", i, report ? report : "nothing");
    }
}

static void a_minified_line_is_not_quoted(G_GNUC_UNUSED void **state)
{
    g_autoptr(GString) before = g_string_new(NULL);
    g_autoptr(GString) after = g_string_new(NULL);
    g_string_printf(after, "a = '%5000s'; f(1;", "");
    g_autofree char *report = syntax_new_errors(syntax_for_path("a.js"), before, after);
    assert_string_equal(report, "line 1: ( is not closed\n");
}

static void colours_code(G_GNUC_UNUSED void **state)
{
    const char *code = "def f(x): # hi\n    return g.h(\"s\", 1)";
    g_autoptr(GArray) spans = syntax_highlight(syntax_for_name("Python"), code, strlen(code));
    g_autoptr(GString) seen = g_string_new(NULL);
    for (guint i = 0; i < spans->len; i++) {
        const struct syntax_span *span = &g_array_index(spans, struct syntax_span, i);
        g_string_append_printf(seen, "%c:%.*s ", "ks#ctf"[span->style],
                               (int)(span->end - span->start), code + span->start);
    }
    assert_string_equal(seen->str, "k:def f:f #:# hi k:return f:h s:\"s\" c:1 ");
}

static void damaged_source_gives_sound_results(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 210; round++) {
        g_autofree char *path = g_build_filename(FIXTURES, samples[round % 7], NULL);
        g_autoptr(GString) text = file_read(path, 1 << 20, NULL);
        for (int i = 0; i < 6; i++)
            text->str[g_rand_int_range(random, 0, text->len)] =
                "{}()\"'\n@=\xFF"[g_rand_int_range(random, 0, 11)];
        g_autoptr(GArray) definitions = definitions_find(syntax_for_path(path), text);
        for (guint i = 0; i < definitions->len; i++) {
            const char *line = g_array_index(definitions, struct definition, i).text;
            assert_true(g_utf8_validate(line, -1, NULL) && !strchr(line, '\n'));
        }
        g_autoptr(GString) empty = g_string_new(NULL);
        g_autofree char *errors = syntax_new_errors(syntax_for_path(path), empty, text);
        assert_true(!errors || g_utf8_validate(errors, -1, NULL));
        g_autoptr(GArray) spans = syntax_highlight(syntax_for_path(path), text->str, text->len);
        for (size_t i = 0, done = 0; i < spans->len; i++) {
            const struct syntax_span *span = &g_array_index(spans, struct syntax_span, i);
            assert_true(done <= span->start && span->start < span->end && span->end <= text->len);
            done = span->end;
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(describes_each_language),
        cmocka_unit_test(keeps_shapes_before_signatures_and_recent_before_old),
        cmocka_unit_test(never_exceeds_the_budget),
        cmocka_unit_test(a_huge_table_is_cut_and_crowds_nothing_out),
        cmocka_unit_test(reports_only_new_errors),
        cmocka_unit_test(a_minified_line_is_not_quoted),
        cmocka_unit_test(colours_code),
        cmocka_unit_test(damaged_source_gives_sound_results),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
