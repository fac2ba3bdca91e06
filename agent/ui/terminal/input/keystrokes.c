#include "agent/ui/terminal/input/keystrokes.h"

#include "base/text.h"

#define PASTE_START "\033[200~"
#define PASTE_END "\033[201~"

enum { ESCAPE = 0x1b, DELETE = 0x7f, PASTE_MARK_LENGTH = sizeof PASTE_START - 1 };
enum { SHIFT = 1, META = 2, CONTROL = 4 };

static const double ESCAPE_SECONDS = 0.01, SEQUENCE_SECONDS = 0.5, PASTE_SECONDS = 3;

static const char *const by_letter[128] = {
    ['A'] = "up",   ['B'] = "down", ['C'] = "right", ['D'] = "left",
    ['H'] = "home", ['F'] = "end",  ['M'] = "enter", ['Z'] = "S-tab",
};
static const char *const by_number[] = {
    [1] = "home", [3] = "delete", [4] = "end", [7] = "home", [8] = "end",
};
static const char *const by_character[128] = {
    ['\r'] = "enter",       ['\t'] = "tab",      ['\b'] = "backspace",
    [DELETE] = "backspace", [ESCAPE] = "escape",
};

void keystrokes_init(struct keystrokes *keys, key_callback *callback, void *data)
{
    *keys = (struct keystrokes){g_string_new(NULL), .callback = callback, .data = data};
}

void keystrokes_clear(struct keystrokes *keys)
{
    g_string_free(keys->pending, true);
}

static void emit(struct keystrokes *keys, int modifiers, const char *name)
{
    if (!name)
        return;
    g_autofree char *full =
        g_strconcat(modifiers & CONTROL ? "C-" : "", modifiers & META ? "M-" : "",
                    modifiers & SHIFT ? "S-" : "", name, NULL);
    keys->callback(full, "", keys->data);
}

static void emit_text(struct keystrokes *keys, const char *name, const char *bytes, size_t length)
{
    g_autofree char *valid = g_utf8_make_valid(bytes, length);
    for (char *at = valid; (at = strchr(at, '\r')); at++)
        if (at[1] != '\n') /* terminals paste a line end as CR */
            *at = '\n';
    g_autofree char *safe = text_for_terminal(valid);
    keys->callback(name, safe, keys->data);
}

static void emit_ascii(struct keystrokes *keys, int modifiers, char c)
{
    if (by_character[(int)c])
        emit(keys, modifiers, by_character[(int)c]);
    else if (c < ' ')
        emit(keys, modifiers | CONTROL, (char[]){g_ascii_tolower(c + '@'), 0});
    else if (modifiers & ~SHIFT)
        emit(keys, modifiers, (char[]){c, 0});
    else
        emit_text(keys, "text", &c, 1);
}

/* Each read_ function returns how many bytes it took, or 0 if it needs more. */

static size_t read_paste(struct keystrokes *keys, const char *at, size_t length)
{
    const char *end =
        memmem(at + keys->searched, length - keys->searched, PASTE_END, PASTE_MARK_LENGTH);
    keys->searched = end ? 0 : length - PASTE_MARK_LENGTH;
    if (!end)
        return 0;
    size_t size = end - at - PASTE_MARK_LENGTH;
    if (keys->dropped + size > PASTE_LIMIT)
        emit(keys, 0, "lost-paste");
    else
        emit_text(keys, "paste", at + PASTE_MARK_LENGTH, size);
    keys->dropped = 0;
    return end - at + PASTE_MARK_LENGTH;
}

static size_t read_sequence(struct keystrokes *keys, const char *at, size_t length)
{
    size_t last = 2 + strspn(at + 2, "0123456789;:<=>?");
    if (last == length)
        return 0;
    if (!g_ascii_isgraph(at[last]))
        return last;
    guint64 numbers[3] = {0};
    char *number = (char *)at + 1;
    for (int i = 0; i < 3 && number < at + last; i++)
        numbers[i] = g_ascii_strtoull(number + 1, &number, 10);
    int modifiers = numbers[1] ? (numbers[1] - 1) & (SHIFT | META | CONTROL) : 0;

    /* A character with modifiers, in kitty's form or in xterm's. */
    guint64 code = at[last] == 'u' ? numbers[0] : numbers[0] == 27 ? numbers[2] : 0;
    if (code && code <= DELETE)
        emit_ascii(keys, modifiers, (char)code);
    else if (at[last] != '~')
        emit(keys, modifiers, by_letter[(int)at[last]]);
    else if (numbers[0] < G_N_ELEMENTS(by_number))
        emit(keys, modifiers, by_number[numbers[0]]);
    return last + 1;
}

static size_t read_character(struct keystrokes *keys, const char *at, size_t length)
{
    size_t size = g_utf8_next_char(at) - at;
    if (!(*at & 0x80))
        emit_ascii(keys, 0, *at);
    else if (g_utf8_validate(at, MIN(size, length), NULL))
        emit_text(keys, "text", at, size);
    else
        return g_utf8_get_char_validated(at, length) == (gunichar)-2 && length < size ? 0 : 1;
    return size;
}

static size_t read_key(struct keystrokes *keys, const char *at, size_t length)
{
    if (*at != ESCAPE)
        return read_character(keys, at, length);
    if (length == 1)
        return 0;
    if (!strncmp(at, PASTE_START, PASTE_MARK_LENGTH))
        return read_paste(keys, at, length);
    if (at[1] == '[' || at[1] == 'O')
        return read_sequence(keys, at, length);
    bool alone = at[1] == ESCAPE || at[1] & 0x80;
    emit_ascii(keys, alone ? 0 : META, at[!alone]);
    return alone ? 1 : 2;
}

void keystrokes_feed(struct keystrokes *keys, const char *bytes, size_t length)
{
    GString *pending = g_string_append_len(keys->pending, bytes, length);
    size_t done = 0;
    for (size_t taken = 1; taken && done < pending->len; done += taken)
        taken = read_key(keys, pending->str + done, pending->len - done);
    g_string_erase(pending, 0, done);
    if (keys->searched > PASTE_LIMIT + PASTE_MARK_LENGTH) { /* only its end is of interest now */
        keys->dropped += keys->searched - PASTE_MARK_LENGTH;
        g_string_erase(pending, PASTE_MARK_LENGTH, keys->searched - PASTE_MARK_LENGTH);
        keys->searched = PASTE_MARK_LENGTH;
    }
}

static bool is_pasting(const struct keystrokes *keys)
{
    return !strncmp(keys->pending->str, PASTE_START, PASTE_MARK_LENGTH);
}

double keystrokes_timeout(const struct keystrokes *keys)
{
    if (!keys->pending->len)
        return 0;
    if (text_equal(keys->pending->str, "\033"))
        return ESCAPE_SECONDS;
    return is_pasting(keys) ? PASTE_SECONDS : SEQUENCE_SECONDS;
}

void keystrokes_flush(struct keystrokes *keys)
{
    if (is_pasting(keys))
        keystrokes_feed(keys, PASTE_END, PASTE_MARK_LENGTH);
    else if (text_equal(keys->pending->str, "\033"))
        emit(keys, 0, "escape");
    g_string_truncate(keys->pending, 0);
}
