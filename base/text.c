#include "base/text.h"

enum { ESCAPE = 0x1b, LONGEST_WORD = 64 };

bool text_equal(const char *a, const char *b)
{
    return g_strcmp0(a, b) == 0;
}

bool text_is_blank(const char *text)
{
    return !text || !text[strspn(text, " \t\r\n\v\f")];
}

void text_assign(char **slot, const char *text)
{
    char *old = *slot;
    *slot = g_strdup(text);
    g_free(old);
}

size_t text_floor(const char *text, size_t offset)
{
    for (int steps = 0; steps < 3 && offset > 0 && (text[offset] & 0xC0) == 0x80; steps++)
        offset--;
    return offset;
}

char *text_clip(const char *text, size_t limit)
{
    size_t length = strlen(text);
    if (length <= limit + 40) /* the line about the rest would outweigh the saving */
        return g_strdup(text);
    size_t head = text_floor(text, limit / 2);
    size_t tail = text_floor(text, length - limit / 2);
    return g_strdup_printf("%.*s\n[... %zu bytes left out ...]\n%s", (int)head, text, tail - head,
                           text + tail);
}

char *text_one_line(const char *text, size_t limit)
{
    g_autofree char *safe = text_for_terminal(text);
    GString *line = g_string_new(NULL);
    size_t count = 0;
    for (const char *at = g_strstrip(safe); *at; at = g_utf8_next_char(at)) {
        if (g_ascii_isspace(at[0]) && g_ascii_isspace(at[1]))
            continue;
        if (++count >= limit && *g_utf8_next_char(at)) {
            g_string_append(line, "…");
            break;
        }
        g_string_append_unichar(line, g_ascii_isspace(*at) ? ' ' : g_utf8_get_char(at));
    }
    return g_string_free(line, false);
}

/* The end of the escape sequence whose ESC is just before `at`. */
static const char *past_escape(const char *at)
{
    if (*at && strchr("]PX^_", *at)) /* a string, up to BEL or the next ESC */
        return at + strcspn(at, "\a\033\n");
    char last_inner = '/';
    if (*at == '[') {
        last_inner = '?';
        at++;
    }
    while (*at >= ' ' && *at <= last_inner)
        at++;
    return g_ascii_isgraph(*at) ? at + 1 : at;
}

static bool is_control(gunichar c)
{
    bool reorders_text = (c >= 0x202A && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
    return reorders_text || (g_unichar_iscntrl(c) && c != '\n' && c != '\t');
}

char *text_for_terminal(const char *text)
{
    char *safe = g_utf8_make_valid(text, -1);
    char *out = safe;
    for (const char *at = safe, *next; *at; at = next) {
        next = *at == ESCAPE ? past_escape(at + 1) : g_utf8_next_char(at);
        if (!is_control(g_utf8_get_char(at)))
            out = (char *)memmove(out, at, next - at) + (next - at);
    }
    *out = '\0';
    return safe;
}

static size_t edit_distance(const char *a, const char *b)
{
    size_t row[LONGEST_WORD + 1];
    size_t width = MIN(strlen(b), LONGEST_WORD);
    for (size_t j = 0; j <= width; j++)
        row[j] = j;
    for (size_t i = 0; a[i] && i < LONGEST_WORD; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= width; j++) {
            size_t replace = diagonal + (g_ascii_tolower(a[i]) != g_ascii_tolower(b[j - 1]));
            diagonal = row[j];
            row[j] = MIN(replace, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[width];
}

const char *text_nearest(const char *word, const char *const *candidates)
{
    const char *nearest = NULL;
    size_t best = strlen(word) / 4 + 2;
    for (; *candidates; candidates++) {
        size_t distance = edit_distance(word, *candidates);
        if (distance < best) {
            best = distance;
            nearest = *candidates;
        }
    }
    return nearest;
}

bool text_is_among(const char *word, const char *choices)
{
    size_t length = strlen(word);
    for (;;) {
        const char *end = strchrnul(choices, '|');
        if ((size_t)(end - choices) == length && memcmp(choices, word, length) == 0)
            return true;
        if (!*end)
            return false;
        choices = end + 1;
    }
}

/* The quote that closes the one at `start` and ends a word, or NULL. */
static const char *closing_quote(const char *start)
{
    const char *end = *start == '"' || *start == '\'' ? strchr(start + 1, *start) : NULL;
    return end && (!end[1] || g_ascii_isspace(end[1])) ? end : NULL;
}

GStrv text_split_words(const char *text)
{
    GPtrArray *words = g_ptr_array_new();
    while (*(text += strspn(text, " \t\r\n"))) {
        const char *quote = closing_quote(text);
        const char *end = quote ? quote + 1 : text + strcspn(text, " \t\r\n");
        g_ptr_array_add(words, quote ? g_strndup(text + 1, quote - text - 1)
                                     : g_strndup(text, end - text));
        text = end;
    }
    g_ptr_array_add(words, NULL);
    return (GStrv)g_ptr_array_free(words, false);
}
