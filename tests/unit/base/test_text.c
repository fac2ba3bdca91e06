#include "base/excerpt.h"
#include "base/json.h"
#include "base/text.h"

#include <setjmp.h>

#include <cmocka.h>

static char *random_text(GRand *rand, int most)
{
    static const char *const pieces[] = {
        "a",        " ",  "\n",       "\r",      "\"",       "\\", "é",  "😀",  "\xff",
        "\xe2\x82", "\a", "\033[31m", "\033]0;", "\xc2\x9b", "//", "/*", ",}", "\\u0000"};
    GString *text = g_string_new(NULL);
    for (int count = g_rand_int_range(rand, 0, most); count-- > 0;)
        g_string_append(text, pieces[g_rand_int_range(rand, 0, G_N_ELEMENTS(pieces))]);
    return g_string_free(text, false);
}

static void any_text_is_made_safe_for_a_terminal(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    for (int round = 0; round < 3000; round++) {
        g_autofree char *text = random_text(rand, 20), *safe = text_for_terminal(text);
        assert_true(g_utf8_validate(safe, -1, NULL));
        for (const char *at = safe; *at; at = g_utf8_next_char(at))
            assert_true(!g_unichar_iscntrl(g_utf8_get_char(at)) || strchr("\n\t", *at));
    }
    g_autofree char *coloured = text_for_terminal("\033[1;31mred\033[0m é");
    assert_string_equal(coloured, "red é");
}

static void cuts_fall_between_characters(G_GNUC_UNUSED void **state)
{
    g_autoptr(GString) faces = g_string_new("start");
    for (int i = 0; i < 200; i++)
        g_string_append(faces, "😀é");
    for (size_t limit = 20; limit < 60; limit++) {
        struct excerpt excerpt;
        excerpt_init(&excerpt, limit);
        for (size_t i = 0; i < faces->len; i++)
            excerpt_append(&excerpt, faces->str + i, 1);
        g_autofree char *streamed = excerpt_text(&excerpt), *whole = text_clip(faces->str, limit);
        excerpt_clear(&excerpt);
        assert_true(g_utf8_validate(whole, -1, NULL) && g_str_has_prefix(whole, "start"));
        assert_true(g_utf8_validate(streamed, -1, NULL) && !strstr(streamed, "\uFFFD"));
        assert_true(strlen(streamed) < limit + 100 && g_str_has_suffix(streamed, "é"));
    }
}

static void any_string_survives_printing_and_parsing(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(2);
    for (int round = 0; round < 3000; round++) {
        g_autofree char *text = random_text(rand, 12), *valid = g_utf8_make_valid(text, -1);
        g_autoptr(cJSON) string = json_string(text);
        g_autofree char *printed = json_print(string);
        g_autofree char *typed = g_strdup_printf("/* \" */ [%s, // '\n]", printed);
        g_autoptr(cJSON) exact = json_parse_exact(printed, -1, NULL);
        g_autoptr(cJSON) relaxed = json_parse_relaxed(typed, NULL);
        assert_string_equal(exact->valuestring, valid);
        assert_string_equal(json_get_text(relaxed, "0"), valid);
    }
}

static void what_a_c_string_cannot_hold_is_replaced_or_refused(G_GNUC_UNUSED void **state)
{
    static const char *const texts[] = {"\"a\\u0000b\"", "\"a\\ud83db\"", "\"a\xffz\""};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(cJSON) lenient = json_parse(texts[i], -1, NULL);
        assert_true(g_str_has_prefix(lenient->valuestring, "a\uFFFD"));
        assert_int_equal(g_utf8_strlen(lenient->valuestring, -1), 3);
        assert_null(json_parse_exact(texts[i], -1, NULL));
    }
    assert_null(json_parse("{} and more", -1, NULL));
    assert_null(json_parse("\"\\u12\"", -1, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_text_is_made_safe_for_a_terminal),
        cmocka_unit_test(cuts_fall_between_characters),
        cmocka_unit_test(any_string_survives_printing_and_parsing),
        cmocka_unit_test(what_a_c_string_cannot_hold_is_replaced_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
