#include "base/json.h"

#include <setjmp.h>

#include <cmocka.h>

static void assert_prints_as(const char *text, const char *expected)
{
    g_autoptr(cJSON) json = json_parse(text, -1, NULL), copy = json_copy(json);
    g_autofree char *printed = json_print(copy);
    assert_string_equal(printed, expected);
}

static void append_digits(GString *out, GRand *rand, int most)
{
    for (int count = g_rand_int_range(rand, 1, most); count-- > 0;)
        g_string_append_c(out, '1' + g_rand_int_range(rand, 0, 9));
}

static void numbers_of_any_length_keep_their_digits(G_GNUC_UNUSED void **state)
{
    static const char *const others[] = {"\"-1 \\\" 22\"", "true", "false", "{\"3\":[4]}", "null"};
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    for (int round = 0; round < 2000; round++) {
        g_autoptr(GString) text = g_string_new("[0");
        for (int i = 0; i < 4; i++) {
            g_string_append_printf(text, ",%s,%s", others[g_rand_int_range(rand, 0, 5)],
                                   g_rand_boolean(rand) ? "-" : "");
            append_digits(text, rand, 30);
            if (g_rand_boolean(rand))
                append_digits(g_string_append_c(text, '.'), rand, 20);
        }
        g_string_append_c(text, ']');
        assert_prints_as(text->str, text->str);
    }
}

static void numbers_at_the_edges_stay_json(G_GNUC_UNUSED void **state)
{
    const char *edges = "[1000000000000000,9007199254740991,9007199254740993,1e400]";
    assert_prints_as(edges, edges);
    assert_prints_as("[000000000000000007, 1.e16]", "[7,1e+16]");
}

static void an_unclosed_comment_is_an_error_at_its_place(G_GNUC_UNUSED void **state)
{
    g_autoptr(GString) text = g_string_new("[1, /* fine */\n");
    for (int i = 0; i < 200000; i++)
        g_string_append(text, "/* ");
    g_autoptr(GError) error = NULL;
    assert_null(json_parse_relaxed(text->str, &error));
    assert_string_equal(error->message, "invalid JSON at line 2, column 1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_of_any_length_keep_their_digits),
        cmocka_unit_test(numbers_at_the_edges_stay_json),
        cmocka_unit_test(an_unclosed_comment_is_an_error_at_its_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
