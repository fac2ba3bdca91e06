/* Pasted text is told from the user's own by its form alone, since a list of words would serve only
 * one language. It takes several machine-like lines in a row, so a rule that stands between two
 * logs is a sentence whether or not it looks like one. */
#include "context/compaction/sentences.h"

#include "base/text.h"

enum {
    LEAST_PASTE = 400, /* bytes of machine-like lines in a message; fewer may be typed values */
    LEAST_RUN = 3,     /* such lines in a row */
    LONGEST_WORD = 200,
    MANY_ALIKE = 8, /* lines that differ only in their digits */
    FEW_WORDS = 5,
    EDGE_BYTES = 200,
};

struct line {
    size_t start, end; /* with its newline */
    char *shape;       /* its text without digits */
    bool is_pasted;
};

static bool follows(const char *text, const char *at, const char *const *endings)
{
    for (; *endings; endings++)
        if ((size_t)(at - text) >= strlen(*endings) &&
            g_str_has_prefix(at - strlen(*endings), *endings))
            return true;
    return false;
}

/* Chinese, Japanese, Indic and Arabic scripts have their own, and need no space after them. */
static bool follows_wide_stop(const char *text, const char *at)
{
    static const char *const stops[] = {"。", "！", "？", "।", "؟", NULL};
    return at > text && (at[-1] & 0x80) && follows(text, at, stops);
}

bool sentence_ends_at(const char *text, const char *at)
{
    static const char *const abbreviations[] = {"e.g.", "i.e.", "z.B.", NULL};
    if (at == text || !*at || follows_wide_stop(text, at))
        return true;
    if (g_ascii_isspace(*at) && strchr(".!?", at[-1])) {
        const char *number = at - 1;
        while (number > text && g_ascii_isdigit(number[-1]))
            number--;
        bool numbers_an_item = number < at - 1 && (number == text || number[-1] == '\n');
        return !numbers_an_item && !follows(text, at, abbreviations);
    }
    return *at == '\n' && !g_ascii_islower(at[1 + strspn(at + 1, " \t")]);
}

static size_t bullet_length(const char *line)
{
    size_t digits = strspn(line, G_CSET_DIGITS);
    bool has_mark = line[digits] && strchr(digits ? ".)" : "-*", line[digits]);
    return has_mark && line[digits + 1] == ' ' ? digits + 2 : 0;
}

char *sentence_bare(const char *text, size_t start, size_t end)
{
    g_autofree char *copy = g_strstrip(g_strndup(text + start, end - start));
    return g_strdup(copy + bullet_length(copy));
}

static bool is_machine_like(const char *line, guint alike)
{
    const char *body = line + strspn(line, " \t");
    size_t characters = 0, letters = 0, words = 1, word = 0;
    for (const char *at = body; *at; at = g_utf8_next_char(at), characters++) {
        letters += *at == ' ' || (*at & 0x80 ? g_unichar_isalpha(g_utf8_get_char(at)) ||
                                                   g_unichar_ismark(g_utf8_get_char(at))
                                             : g_ascii_isalpha(*at));
        words += *at == ' ';
        word = g_ascii_isgraph(*at) ? word + 1 : 0;
        if (word > LONGEST_WORD)
            return true;
    }
    if (!characters || alike >= MANY_ALIKE)
        return characters;
    const char *end = body + strlen(body);
    bool has_stop = strchr(".!?", end[-1]) || follows_wide_stop(body, end);
    if (bullet_length(body) || (has_stop && letters * 100 >= characters * 70))
        return false;
    return letters * 100 < characters * 85 || alike >= LEAST_RUN ||
           (body > line && words <= FEW_WORDS);
}

static char *without_digits(const char *text, size_t length)
{
    char *shape = g_malloc(length + 1), *to = shape;
    for (size_t i = 0; i < length; i++)
        if (!g_ascii_isdigit(text[i]))
            *to++ = text[i];
    *to = '\0';
    return g_strchomp(shape);
}

static void line_clear(void *line)
{
    g_free(((struct line *)line)->shape);
}

static GArray *read_lines(const char *text)
{
    GArray *lines = g_array_new(false, false, sizeof(struct line));
    g_array_set_clear_func(lines, line_clear);
    for (size_t start = 0, end; text[start]; start = end) {
        end = start + strcspn(text + start, "\n");
        end += text[end] == '\n';
        struct line line = {start, end, without_digits(text + start, end - start)};
        g_array_append_val(lines, line);
    }
    return lines;
}

static struct line *line_at(const GArray *lines, guint index)
{
    return &g_array_index(lines, struct line, index);
}

static void mark_machine_like(GArray *lines, const char *text)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < lines->len; i++) {
        char *shape = line_at(lines, i)->shape;
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, shape));
        g_hash_table_insert(counts, shape, GUINT_TO_POINTER(count + 1));
    }
    for (guint i = 0; i < lines->len; i++) {
        struct line *line = line_at(lines, i);
        g_autofree char *copy = g_strchomp(g_strndup(text + line->start, line->end - line->start));
        line->is_pasted =
            is_machine_like(copy, GPOINTER_TO_UINT(g_hash_table_lookup(counts, line->shape)));
    }
}

/* A fence that is never closed marks nothing. */
static void mark_fenced(GArray *lines)
{
    for (guint i = 0, open = G_MAXUINT; i < lines->len; i++) {
        const char *shape = line_at(lines, i)->shape;
        shape += strspn(shape, " \t");
        if (!g_str_has_prefix(shape, "```") || strchr(shape + strspn(shape, "`"), '`'))
            continue;
        for (guint inside = open; inside <= i; inside++)
            line_at(lines, inside)->is_pasted = true;
        open = open == G_MAXUINT ? i : G_MAXUINT;
    }
}

/* The line after the last of those from `first` on that are all pasted, or all not. */
static guint end_of_run(const GArray *lines, guint first)
{
    guint end = first;
    while (end < lines->len && line_at(lines, end)->is_pasted == line_at(lines, first)->is_pasted)
        end++;
    return end;
}

static void unmark(GArray *lines, guint first, guint end)
{
    while (first < end)
        line_at(lines, first++)->is_pasted = false;
}

static void unmark_short_runs(GArray *lines)
{
    size_t pasted = 0;
    for (guint first = 0, end; first < lines->len; first = end) {
        end = end_of_run(lines, first);
        size_t bytes = line_at(lines, end - 1)->end - line_at(lines, first)->start;
        bool is_one_blob = bytes > LEAST_PASTE && bytes / (end - first) > LONGEST_WORD &&
                           strcspn(line_at(lines, first)->shape, " ") > LONGEST_WORD / 2;
        if (end - first < LEAST_RUN && !is_one_blob)
            unmark(lines, first, end);
        pasted += line_at(lines, first)->is_pasted ? bytes : 0;
    }
    if (pasted < LEAST_PASTE)
        unmark(lines, 0, lines->len);
}

static void add_span(GArray *spans, size_t start, size_t end, enum span_kind kind)
{
    if (end > start)
        g_array_append_vals(spans, &(struct span){start, end, kind}, 1);
}

static void add_paste(GArray *spans, const char *text, size_t start, size_t end)
{
    if (end - start <= 3 * EDGE_BYTES) {
        add_span(spans, start, end, SPAN_PASTE_EDGE);
        return;
    }
    const char *last_break = memrchr(text + start, '\n', EDGE_BYTES);
    const char *first_break = memchr(text + end - EDGE_BYTES, '\n', EDGE_BYTES - 1);
    size_t head =
        last_break ? (size_t)(last_break + 1 - text) : text_floor(text, start + EDGE_BYTES);
    size_t tail =
        first_break ? (size_t)(first_break + 1 - text) : text_floor(text, end - EDGE_BYTES);
    add_span(spans, start, head, SPAN_PASTE_EDGE);
    add_span(spans, head, tail, SPAN_PASTE);
    add_span(spans, tail, end, SPAN_PASTE_EDGE);
}

/* Each takes the white space after it. */
static void add_sentences(GArray *spans, const char *text, size_t start, size_t end)
{
    while (start < end) {
        size_t stop = start + strspn(text + start, " \t\r\n") + 1;
        while (stop < end && !sentence_ends_at(text, text + stop))
            stop++;
        while (stop < end && g_ascii_isspace(text[stop]))
            stop++;
        add_span(spans, start, MIN(stop, end), SPAN_SENTENCE);
        start = stop;
    }
}

GArray *sentences_split(const char *text)
{
    g_autoptr(GArray) lines = read_lines(text);
    mark_machine_like(lines, text);
    mark_fenced(lines);
    unmark_short_runs(lines);
    GArray *spans = g_array_new(false, false, sizeof(struct span));
    for (guint first = 0, end; first < lines->len; first = end) {
        end = end_of_run(lines, first);
        size_t from = line_at(lines, first)->start, to = line_at(lines, end - 1)->end;
        if (line_at(lines, first)->is_pasted)
            add_paste(spans, text, from, to);
        else
            add_sentences(spans, text, from, to);
    }
    return spans;
}
