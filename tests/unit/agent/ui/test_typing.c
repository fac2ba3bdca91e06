/* Bytes from a keyboard, through the decoder and into the editor. */
#include "agent/ui/terminal/input/composer.h"
#include "agent/ui/terminal/input/editor.h"
#include "agent/ui/terminal/input/keystrokes.h"
#include "agent/ui/terminal/input/menu.h"
#include "agent/ui/terminal/render/styled.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

#define LEFT "\033[D"
#define UP "\033[A"
#define BACKSPACE "\177"
#define PASTE(text) "\033[200~" text "\033[201~"
#define LONG_PASTE PASTE("1\r2\r3\r4\r5\r6\r7\r8\r9\r10\r11")

static void feed(const char *bytes, size_t step, key_callback *callback, void *data)
{
    struct keystrokes keys;
    keystrokes_init(&keys, callback, data);
    for (size_t at = 0, length = strlen(bytes); at < length; at += step)
        keystrokes_feed(&keys, bytes + at, strnlen(bytes + at, step));
    keystrokes_flush(&keys);
    keystrokes_clear(&keys);
}

static void list_key(const char *name, const char *text, void *list)
{
    g_string_append_printf(list, "%s(%s)", name, text);
}

static void keys_are_named(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"\r\n\t\003\177", "enter()C-j()tab()C-c()backspace()"},
        {"\033OA\033[1;5D\033[3~\033[Z", "up()C-left()delete()S-tab()"},
        {"\033b\033\r\033\033", "M-b()M-enter()escape()escape()"},
        {"\033[13;2u\033[27;2;13~", "S-enter()S-enter()"},
        {"\033[15~\033[?1;2c\xff日", "text(日)"},
        {PASTE("a\r\nb\r\033[31mc\003") "\r", "paste(a\nb\nc)enter()"},
        {"\033[200~never closed", "paste(never closed)"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        for (size_t step = 1; step < 100; step *= 3) {
            g_autoptr(GString) list = g_string_new(NULL);
            feed(cases[i][0], step, list_key, list);
            assert_string_equal(list->str, cases[i][1]);
        }
    }
}

static void list_name(const char *name, G_GNUC_UNUSED const char *text, void *list)
{
    g_string_append_printf(list, "%s ", name);
}

static void too_long_a_paste_is_dropped_whole(G_GNUC_UNUSED void **state)
{
    static const size_t sizes[] = {PASTE_LIMIT + 1, PASTE_LIMIT + 4090, 2 * PASTE_LIMIT + 20000};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        g_autofree char *enters = g_strnfill(sizes[i], '\r');
        g_autofree char *bytes = g_strconcat("\033[200~", enters, "\033[201~" PASTE("a") "b", NULL);
        g_autoptr(GString) list = g_string_new(NULL);
        feed(bytes, 4096, list_name, list);
        assert_string_equal(list->str, "lost-paste paste text ");
    }
}

static void press(const char *name, const char *text, void *data)
{
    struct editor *editor = data;
    editor_press(editor, name, text);
    g_autoptr(GString) rows = g_string_new(NULL);
    editor_draw(editor, rows, "> ", 14, 3);
    assert_non_null(strstr(rows->str, CURSOR));
    assert_true(g_utf8_validate(rows->str, -1, NULL));
    assert_in_range(styled_count_lines(rows->str), 1, 3);
    for (const char *at = rows->str; *at; at = strchr(at, '\n') + 1)
        assert_in_range(styled_width(at, NULL), 2, 13);
}

static char *type(const char *bytes)
{
    struct editor editor;
    editor_init(&editor);
    feed(bytes, 5, press, &editor);
    char *text = editor_text(&editor);
    editor_clear(&editor);
    return text;
}

static void the_usual_keys_edit(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"one two\027\001\031 ", "two one "},
        {"a/b-c\033" BACKSPACE "\033b\013x", "a/x"},
        {"e\u0301👩\u200d💻" BACKSPACE LEFT "x", "xe\u0301"},
        {PASTE("日本語\rabcd") UP "x", "日本x語\nabcd"},
        {"aaaa bbbb cc" UP "x", "aaxaa bbbb cc"},
        {"a" LONG_PASTE LEFT "b", "ab1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11"},
        {"a" LONG_PASTE BACKSPACE "[paste 2: 1 line]", "a[paste 2: 1 line]"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = type(cases[i][0]);
        assert_string_equal(text, cases[i][1]);
    }
}

static void any_keys_leave_valid_text_and_a_visible_cursor(G_GNUC_UNUSED void **state)
{
    static const char *const pieces[] = {
        "a",          "word ",         "日",   "\u0301", LEFT,   UP,     "\033[B", "\033[C",
        BACKSPACE,    "\001",          "\013", "\025",   "\027", "\031", "\033b",  "\033d",
        (LONG_PASTE), (PASTE("\t\r")), "\033", "[",      "\xe6", "\x97", "\033[",  "9;9",
        "u",
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 300; round++) {
        g_autoptr(GString) bytes = g_string_new(NULL);
        for (int i = 0; i < 40; i++)
            g_string_append(bytes, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        g_autofree char *text = type(bytes->str);
        assert_true(g_utf8_validate(text, -1, NULL));
    }
}

static void the_likeliest_file_comes_first(G_GNUC_UNUSED void **state)
{
    static const char *const ranked[] = {"src/Main.c", "tests/main_test.c", "domain.h", "m/a/in.c"};
    g_autoptr(menu) files = menu_new(MATCH_PATHS);
    menu_add(files, "other.c", "");
    for (size_t i = G_N_ELEMENTS(ranked); i-- > 0;)
        menu_add(files, ranked[i], "");
    menu_filter(files, "main");
    for (size_t i = 0; i <= G_N_ELEMENTS(ranked); i++, menu_press(files, "down"))
        assert_string_equal(menu_value(files), ranked[i % G_N_ELEMENTS(ranked)]);
}

static void commands_that_arrive_late_are_narrowed_too(G_GNUC_UNUSED void **state)
{
    struct composer composer;
    composer_init(&composer, "/nonexistent");
    composer_press(&composer, "paste", "/co", NULL);
    composer_set_commands_take(
        &composer, json_parse("[{\"name\": \"agents\"}, {\"name\": \"cost\"}]", -1, NULL));
    composer_press(&composer, "tab", "", NULL);
    assert_string_equal(composer.editor.text->str, "/cost ");
    composer_clear(&composer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_are_named),
        cmocka_unit_test(too_long_a_paste_is_dropped_whole),
        cmocka_unit_test(the_usual_keys_edit),
        cmocka_unit_test(any_keys_leave_valid_text_and_a_visible_cursor),
        cmocka_unit_test(the_likeliest_file_comes_first),
        cmocka_unit_test(commands_that_arrive_late_are_narrowed_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
