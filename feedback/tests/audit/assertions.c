/* This works on lines and not on syntax trees, so that it serves any language. An assertion has
 * survived if its text is still there, or if the values in it turn up in the added lines, as they
 * do when a test is reformatted, parametrized or split, or hands its checks to a helper. */
#include "feedback/tests/audit/assertions.h"

#include "base/pattern.h"
#include "base/text.h"
#include "feedback/tests/audit/lines.h"

enum { LINE_LIMIT = 1000 };

static const char title_source[] =
    "(?x) (?| ^\\s*(?:async\\ |pub\\ |public\\ |static\\ )*(?:def|func|fn|void)\\ (\\w+)"
    "| (?<![\\w.])(?:t\\.)?(?:it|test)(?:\\.\\w+)*\\(\\s*(?|'([^']+)'|\"([^\"]+)\"|`([^`]+)`) )";
static const char assertion_source[] =
    "(?i:\\b(?:assert|expect(?!ed))\\w*[ (.!])|\\brequire\\.\\w|\\.should\\b|\\.raises\\(|"
    "\\b(?:t|st)\\.(?!end|plan|test|comment|Run|Parallel|Helper|Skip|Log|Temp|Clean|Set)\\w+\\(";
static const char vacuous_source[] = /* on a line without its spaces */
    "(?x) ^assert(?:True|1|(.+)==\\1)$ | orTrue$ | \\((.+),\\2\\);?$ | "
    "expect\\((.+)\\)\\.[\\w.]+\\(\\3\\)"
    "| (?i:(?:assert(?:True|!)?|\\.ok)\\(true\\))";
static const char value_source[] = "(?<![\\w.])[1-9]\\d*\\b|\"[^\"]+\"|'[^']+'";

struct reading {
    struct pattern *title, *assertion, *vacuous, *value;
    GHashTable *new_texts;   /* every assertion of the new versions, without its spaces */
    GHashTable *added_words; /* of the lines that the new versions add */
    bool added_values;
};

static bool is_comment(const char *line)
{
    line += strspn(line, " \t");
    return *line == '#' || g_str_has_prefix(line, "//") || g_str_has_prefix(line, "/*") ||
           g_str_has_prefix(line, "* ");
}

static char *without_spaces(const char *line)
{
    GString *text = g_string_new(NULL);
    for (; *line && text->len < LINE_LIMIT && !g_str_has_prefix(line, " # "); line++)
        if (!g_ascii_isspace(*line))
            g_string_append_c(text, *line);
    return g_string_free(text, false);
}

static bool asserts(struct reading *self, const char *line)
{
    if (line_is_import(line) || !pattern_find(self->assertion, line, -1, 0))
        return false;
    g_autofree char *text = without_spaces(line);
    return !pattern_find(self->vacuous, text, -1, 0);
}

/* Adds to `tests`, under each title, the lines that assert, with those of inner functions. */
static void read_tests(struct reading *self, GHashTable *tests, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    GPtrArray *open = NULL;
    size_t open_indent = 0;
    for (char **at = lines; *at; at++) {
        const char *line = *at;
        size_t indent = strspn(line, " \t"), start, end;
        if (is_comment(line) || text_is_blank(line))
            continue;
        if (indent <= open_indent && !strchr("){}", line[indent]))
            open = NULL;
        if (!open && pattern_find(self->title, line, -1, 0) &&
            pattern_span(self->title, 0, &start, &end)) {
            g_autofree char *title = pattern_group(self->title, 1);
            if (!g_hash_table_contains(tests, title))
                g_hash_table_insert(tests, g_strdup(title), g_ptr_array_new_with_free_func(g_free));
            open = g_hash_table_lookup(tests, title);
            open_indent = indent;
            line += end;
        }
        if (open && asserts(self, line))
            g_ptr_array_add(open, g_strdup(line));
    }
}

static void read_added(struct reading *self, const struct test_change *change)
{
    g_autoptr(GPtrArray) lines =
        lines_missing_from(version_text(&change->new), version_text(&change->old));
    for (guint i = 0; i < lines->len; i++) {
        const char *line = lines->pdata[i];
        if (is_comment(line))
            continue;
        words_collect(self->added_words, line);
        self->added_values |= pattern_find(self->value, line, -1, 0);
    }
}

/* The words of its values; or if it has none, its longest name that is not the assertion's own. */
static GHashTable *evidence_of(struct reading *self, const char *line, bool *has_values)
{
    GHashTable *words = string_set_new();
    size_t start, end = 0, length = strlen(line);
    while (pattern_next(self->value, line, length, &start, &end)) {
        g_autofree char *value = pattern_group(self->value, 0);
        words_collect(words, value);
    }
    *has_values = g_hash_table_size(words);
    g_autofree char *longest = g_strdup("");
    for (const char *at = line; !*has_values && *at; at += MAX(length, 1)) {
        g_autofree char *word = g_strndup(at, length = word_length(at));
        if (length > strlen(longest) && !pattern_occurs("^(?:assert|expect|self$|to[A-Z])", word))
            text_assign(&longest, word);
    }
    if (*longest)
        g_hash_table_add(words, g_steal_pointer(&longest));
    return words;
}

static bool survives(struct reading *self, const char *line, bool *has_values)
{
    g_autofree char *text = without_spaces(line);
    if (g_hash_table_contains(self->new_texts, text))
        return true;
    g_autoptr(GHashTable) evidence = evidence_of(self, line, has_values);
    GHashTableIter each;
    g_hash_table_iter_init(&each, evidence);
    for (void *word; g_hash_table_iter_next(&each, &word, NULL);)
        if (!g_hash_table_contains(self->added_words, word))
            return false;
    return true;
}

static enum test_fate fate_of(struct reading *self, const GPtrArray *old, const GPtrArray *new)
{
    bool lost = false, lost_values = false;
    for (guint i = 0; i < old->len; i++) {
        bool has_values = false;
        if (!survives(self, old->pdata[i], &has_values)) {
            lost = true;
            lost_values |= has_values;
        }
    }
    if (!new)
        return lost ? FATE_REMOVED : old->len ? FATE_ABSORBED : FATE_SAME;
    bool weakened = (lost && new->len < old->len) || (lost_values && !self->added_values);
    return weakened ? FATE_WEAKENED : FATE_SAME;
}

static GHashTable *tests_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                 (GDestroyNotify)g_ptr_array_unref);
}

GHashTable *assertions_compare(const GPtrArray *changes)
{
    g_autoptr(pattern) title = pattern_new(title_source, 0, NULL);
    g_autoptr(pattern) assertion = pattern_new(assertion_source, 0, NULL);
    g_autoptr(pattern) vacuous = pattern_new(vacuous_source, 0, NULL);
    g_autoptr(pattern) value = pattern_new(value_source, 0, NULL);
    g_autoptr(GHashTable) new_texts = string_set_new(), added_words = string_set_new();
    struct reading self = {title, assertion, vacuous, value, new_texts, added_words};
    g_autoptr(GHashTable) old = tests_new(), new = tests_new();
    for (guint i = 0; i < changes->len; i++) {
        const struct test_change *change = changes->pdata[i];
        read_tests(&self, old, version_text(&change->old));
        read_tests(&self, new, version_text(&change->new));
        read_added(&self, change);
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, new);
    for (void *lines; g_hash_table_iter_next(&each, NULL, &lines);)
        for (guint i = 0; i < ((GPtrArray *)lines)->len; i++)
            g_hash_table_add(new_texts, without_spaces(((GPtrArray *)lines)->pdata[i]));

    GHashTable *fates = string_set_new();
    g_hash_table_iter_init(&each, old);
    for (void *name, *lines; g_hash_table_iter_next(&each, &name, &lines);)
        g_hash_table_insert(fates, g_strdup(name),
                            GINT_TO_POINTER(fate_of(&self, lines, g_hash_table_lookup(new, name))));
    return fates;
}
