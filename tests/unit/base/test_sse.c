#include "base/sse.h"

#include <setjmp.h>

#include <cmocka.h>

static void collect(const char *data, size_t length, void *out)
{
    g_string_append_len(out, data, length);
    g_string_append_c(out, '|');
}

static const char *pick(GRand *rand, const char *const *choices)
{
    return choices[g_rand_int_range(rand, 0, g_strv_length((char **)choices))];
}

/* Writes random events to `wire` in any legal spelling, and what they mean to `meant`. */
static void compose(GRand *rand, GString *wire, GString *meant)
{
    static const char *const ends[] = {"\n", "\r\n", "\r", NULL};
    static const char *const noise[] = {": data: no", "event: x", "id: 3", "database: 1", NULL};
    static const char *const texts[] = {"{\"a\": 1}", "", " é😀", "data: x", ":", "[DONE]", NULL};
    const char *end = pick(rand, ends);
    for (int events = g_rand_int_range(rand, 0, 6); events-- > 0;) {
        for (int lines = g_rand_int_range(rand, 1, 4); lines-- > 0;) {
            const char *text = pick(rand, texts);
            if (g_rand_boolean(rand))
                g_string_append_printf(wire, "%s%s", pick(rand, noise), end);
            g_string_append_printf(wire, "data:%s%s%s",
                                   *text == ' ' || g_rand_boolean(rand) ? " " : "", text, end);
            g_string_append_printf(meant, "%s%c", text, lines ? '\n' : '|');
        }
        for (int blanks = g_rand_int_range(rand, events > 0, 3); blanks-- > 0;)
            g_string_append(wire, end);
    }
}

static void any_spelling_split_anywhere_gives_the_same_events(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    for (int round = 0; round < 3000; round++) {
        g_autoptr(GString) wire = g_string_new(NULL), meant = g_string_new(NULL);
        g_autoptr(GString) heard = g_string_new(NULL);
        compose(rand, wire, meant);
        struct sse sse;
        sse_init(&sse, collect, heard);
        for (size_t at = 0, size; at < wire->len; at += size) {
            size = g_rand_int_range(rand, 0, MIN(wire->len - at, 12) + 1);
            assert_true(sse_feed(&sse, wire->str + at, size));
        }
        sse_finish(&sse);
        sse_clear(&sse);
        assert_string_equal(heard->str, meant->str);
    }
}

static void an_event_without_end_is_refused(G_GNUC_UNUSED void **state)
{
    g_autofree char *megabyte = g_strnfill(1 << 20, 'x');
    struct sse sse;
    sse_init(&sse, collect, NULL);
    int fed = 0;
    while (fed < 100 && sse_feed(&sse, megabyte, 1 << 20))
        fed++;
    sse_clear(&sse);
    assert_int_equal(fed, SSE_EVENT_LIMIT >> 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_spelling_split_anywhere_gives_the_same_events),
        cmocka_unit_test(an_event_without_end_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
