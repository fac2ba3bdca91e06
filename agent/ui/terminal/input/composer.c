#include "agent/ui/terminal/input/composer.h"

#include "agent/ui/terminal/input/input_history.h"
#include "agent/ui/terminal/render/styled.h"
#include "base/text.h"
#include "base/wait.h"
#include "base/walk.h"

enum { MENU_HEIGHT = 8 };
static const double LISTING_SECONDS = 0.1; /* no key is read meanwhile */

void composer_init(struct composer *composer, const char *directory)
{
    *composer = (struct composer){.directory = directory, .typed = input_history_load(directory)};
    editor_init(&composer->editor);
}

static void withdraw_offer(struct composer *composer)
{
    composer->offer = OFFER_NOTHING;
    g_clear_pointer(&composer->menu, menu_free);
    g_clear_pointer(&composer->listed, g_free);
}

void composer_clear(struct composer *composer)
{
    withdraw_offer(composer);
    editor_clear(&composer->editor);
    g_ptr_array_unref(composer->typed);
    g_free(composer->draft);
    cJSON_Delete(composer->commands);
}

static void begin_offer(struct composer *composer, enum offer offer, enum menu_matching matching)
{
    withdraw_offer(composer);
    composer->offer = offer;
    composer->menu = menu_new(matching);
}

static void offer_commands(struct composer *composer)
{
    begin_offer(composer, OFFER_COMMANDS, MATCH_NAMES);
    json_foreach (command, composer->commands) {
        g_autofree char *value = g_strconcat("/", json_get_text(command, "name"), NULL);
        menu_add(composer->menu, value, json_get_text(command, "summary"));
    }
    menu_filter(composer->menu, composer->editor.text->str);
}

void composer_set_commands_take(struct composer *composer, cJSON *commands)
{
    bool changed = !cJSON_Compare(commands, composer->commands, true);
    cJSON_Delete(composer->commands);
    composer->commands = commands;
    if (changed && composer->offer == OFFER_COMMANDS)
        offer_commands(composer);
}

struct listing {
    struct composer *composer;
    gint64 deadline;
};

static enum walk_next list_file(const struct walk_entry *entry, void *data)
{
    const struct listing *listing = data;
    g_autofree char *path = g_strconcat(listing->composer->listed, entry->path,
                                        entry->kind == WALK_FOLDER ? "/" : "", NULL);
    if (entry->kind != WALK_UNREADABLE)
        menu_add(listing->composer->menu, path, "");
    if (g_get_monotonic_time() < listing->deadline)
        return WALK_ON;
    return WALK_SKIP; /* out of time: the folders that are open are finished, and no more */
}

/* Offers what is below the folder that `query` names, so that typing reaches any part of a tree too
 * large to list, and folders that are ignored or outside the project. */
static void offer_files(struct composer *composer, const char *query)
{
    const char *slash = strrchr(query, '/');
    g_autofree char *folder = g_strndup(query, slash ? slash + 1 - query : 0);
    g_autofree char *path = g_canonicalize_filename(folder, composer->directory);
    bool exists = g_file_test(path, G_FILE_TEST_IS_DIR);
    if (!text_equal(composer->listed, exists ? folder : "")) {
        begin_offer(composer, OFFER_FILES, MATCH_PATHS);
        composer->listed = g_strdup(exists ? folder : "");
        struct listing listing = {composer, wait_deadline(LISTING_SECONDS)};
        walk_tree(exists ? path : composer->directory, 0, list_file, &listing, NULL);
    }
    menu_filter(composer->menu, query);
}

static void offer_typed(struct composer *composer)
{
    begin_offer(composer, OFFER_TYPED, MATCH_IN_ORDER);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = composer->typed->len; i-- > 0;)
        if (g_hash_table_add(seen, composer->typed->pdata[i]))
            menu_add(composer->menu, composer->typed->pdata[i], "");
    menu_filter(composer->menu, composer->editor.text->str);
}

/* Fits the offer to the word before the cursor. Only Tab takes a word with no @ for a file. */
static void update_offer(struct composer *composer, bool tab)
{
    const struct editor *editor = &composer->editor;
    size_t start = editor_word_start(editor);
    g_autofree char *word = g_strndup(editor->text->str + start, editor->cursor - start);
    if (composer->offer == OFFER_TYPED) {
        menu_filter(composer->menu, editor->text->str);
    } else if (*word == '/' && text_equal(word, editor->text->str)) {
        offer_commands(composer);
    } else if (*word == '@' || (*word && (tab || composer->offer == OFFER_FILES))) {
        offer_files(composer, word + (*word == '@'));
    } else {
        withdraw_offer(composer);
    }
}

/* Takes the selection. False if Enter should go on to send the message. */
static bool accept_offer(struct composer *composer, bool enter)
{
    struct editor *editor = &composer->editor;
    const char *chosen = menu_value(composer->menu);
    g_autofree char *value = text_for_terminal(chosen ? chosen : "");
    bool is_file = composer->offer == OFFER_FILES, is_typed = composer->offer == OFFER_TYPED;
    size_t start = editor_word_start(editor);
    start += editor->text->str[start] == '@';
    withdraw_offer(composer);
    if (is_typed && *value)
        editor_set(editor, value);
    if (is_typed || !*value || (enter && text_equal(editor->text->str + start, value)))
        return is_typed;
    editor_replace(editor, start, editor->cursor, value);
    if (!g_str_has_suffix(value, "/"))
        editor_press(editor, "text", " ");
    update_offer(composer, is_file);
    return is_file || !enter;
}

static bool press_on_offer(struct composer *composer, const char *key)
{
    if (text_equal(key, "escape") || (text_equal(key, "C-c") && composer->offer == OFFER_TYPED)) {
        bool was_seen = composer->offer == OFFER_TYPED || menu_value(composer->menu);
        withdraw_offer(composer);
        return was_seen;
    }
    if (text_equal(key, "tab") || text_equal(key, "enter"))
        return accept_offer(composer, text_equal(key, "enter"));
    bool searches_on = text_equal(key, "C-r") && composer->offer == OFFER_TYPED;
    return menu_press(composer->menu, searches_on ? "down" : key);
}

static void recall(struct composer *composer, int step)
{
    const GPtrArray *typed = composer->typed;
    guint target = composer->recalled + step;
    if (target > typed->len)
        return;
    if (!composer->recalled)
        text_assign(&composer->draft, composer->editor.text->str);
    withdraw_offer(composer);
    composer->recalled = target;
    editor_set(&composer->editor, target ? typed->pdata[typed->len - target] : composer->draft);
}

/* Empties the editor. Up brings its text back. */
static void put_away(struct composer *composer)
{
    input_history_add(composer->typed, composer->editor.text->str);
    editor_set(&composer->editor, "");
    withdraw_offer(composer);
    composer->recalled = 0;
}

static void press_enter(struct composer *composer, char **message)
{
    struct editor *editor = &composer->editor;
    if (editor->cursor > 0 && editor->text->str[editor->cursor - 1] == '\\') {
        editor_replace(editor, editor->cursor - 1, editor->cursor, "\n");
    } else if (!text_is_blank(editor->text->str)) {
        *message = g_strchomp(editor_text(editor));
        input_history_save(composer->directory, *message);
        put_away(composer);
    }
}

bool composer_press(struct composer *composer, const char *key, const char *text, char **message)
{
    static const char *const newline_keys[] = {"C-j", "M-enter", "S-enter", "C-enter", NULL};
    key = text_equal(key, "C-p") ? "up" : text_equal(key, "C-n") ? "down" : key;
    if (composer->offer && press_on_offer(composer, key))
        return true;
    if (editor_press(&composer->editor, key, g_strv_contains(newline_keys, key) ? "\n" : text) ||
        text_equal(key, "tab"))
        update_offer(composer, text_equal(key, "tab"));
    else if (text_equal(key, "up") || text_equal(key, "down"))
        recall(composer, *key == 'u' ? 1 : -1);
    else if (text_equal(key, "enter"))
        press_enter(composer, message);
    else if (text_equal(key, "C-r"))
        offer_typed(composer);
    else if (text_equal(key, "C-c") && composer->editor.text->len)
        put_away(composer);
    else
        return false;
    return true;
}

void composer_prepend(struct composer *composer, const char *text)
{
    struct editor *editor = &composer->editor;
    withdraw_offer(composer);
    editor_replace(editor, 0, 0, editor->text->len ? "\n" : "");
    editor->cursor = 0;
    editor_press(editor, "paste", text);
    editor->cursor = editor->text->len;
}

void composer_draw(struct composer *composer, GString *out, const char *hint, const char *footer,
                   int width, int height)
{
    bool searching = composer->offer == OFFER_TYPED;
    const char *sign = searching ? YELLOW "search › " : CYAN BOLD "› ";
    if (composer->editor.text->len || searching)
        editor_draw(&composer->editor, out, sign, width, MAX(height / 2, 1));
    else
        g_string_append_printf(out, "%s" PLAIN CURSOR DIM "%s\n", sign, hint);
    g_string_append(out, DIM); /* below the cursor, where a terminal may fold it or not */
    for (int i = 0; i < width; i++)
        g_string_append(out, "─");
    g_string_append_c(out, '\n');
    if (composer->offer && menu_value(composer->menu))
        menu_draw(composer->menu, out, width, CLAMP(height / 2 - 3, 1, MENU_HEIGHT));
    else
        g_string_append_printf(out, "%s\n", searching ? DIM "  Nothing matches." : footer);
}
