/* A word is turned into patterns for fnmatch, in which a backslash marks what was quoted. Each
 * pair of braces and each variable with several values multiplies them. */
#include "tools/shell/policy/expand.h"

#include "tools/shell/policy/part.h"

#include <fnmatch.h>

enum { MOST_BRACES = 16, MOST_VARIABLES = 32 }; /* in one word */

static void clear_field(void *field)
{
    g_free(((struct field *)field)->text);
}

GArray *fields_new(void)
{
    GArray *fields = g_array_new(false, false, sizeof(struct field));
    g_array_set_clear_func(fields, clear_field);
    return fields;
}

void fields_add_take(GArray *fields, char *text, bool variable)
{
    g_array_append_vals(fields, &(struct field){text, variable}, 1);
}

static void append_quoted(GString *pattern, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (strchr("*?[]\\", text[i]))
            g_string_append_c(pattern, '\\');
        g_string_append_c(pattern, text[i]);
    }
}

static char *unquote(const char *pattern, size_t length)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < length; i++)
        g_string_append_c(text, pattern[i += pattern[i] == '\\']);
    return g_string_free(text, false);
}

static const char *find_wildcard(const char *pattern)
{
    for (; *pattern; pattern += 1 + (*pattern == '\\'))
        if (*pattern == '*' || *pattern == '?' || (*pattern == '[' && strchr(pattern, ']')))
            return pattern;
    return NULL;
}

/* Adds each existing path that is `prefix` and then a match of `pattern`. */
static void match(const struct expansion *self, const char *prefix, const char *pattern,
                  GArray *fields)
{
    const char *start = find_wildcard(pattern);
    while (start && start > pattern && start[-1] != '/')
        start--;
    g_autofree char *fixed = unquote(pattern, start ? (size_t)(start - pattern) : strlen(pattern));
    g_autofree char *known = g_strconcat(prefix, fixed, NULL);
    g_autofree char *path = g_strconcat(*known == '/' ? "" : self->folder, "/", known, NULL);
    if (!start) {
        if (g_file_test(path, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK))
            fields_add_take(fields, g_steal_pointer(&known), true);
        return;
    }
    g_autofree char *wildcard = g_strndup(start, strcspn(start, "/"));
    if (*wildcard == '.' && fnmatch(wildcard, "..", 0) == 0 && start[strlen(wildcard)])
        fields_add_take(fields, NULL, true); /* before bash 5.2 it matches the parent */
    g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing)) && --*self->budget > 0;) {
        if (fnmatch(wildcard, name, FNM_PERIOD) != 0)
            continue;
        g_autofree char *longer = g_strconcat(known, name, NULL);
        match(self, longer, start + strlen(wildcard), fields);
    }
}

/* A word that is partly read. */
struct progress {
    const char *rest, *pattern;
    bool in_quotes, variable;
    int variables;
};

static void finish(const struct expansion *self, const char *pattern, bool variable, GArray *fields)
{
    guint before = fields->len;
    bool wild = find_wildcard(pattern);
    if (wild && self->folder)
        match(self, "", pattern, fields);
    if (fields->len == before) /* an option such as --include=*.c is not meant to match */
        fields_add_take(fields, unquote(pattern, strlen(pattern)),
                        variable || (wild && *pattern != '-'));
}

static bool read_on(const struct expansion *self, struct progress progress, GArray *fields);

/* `progress.rest` is at the dollar sign. False if the result is unknown. */
static bool read_variable(const struct expansion *self, struct progress progress, GArray *fields)
{
    bool braced = progress.rest[1] == '{';
    const char *start = progress.rest + 1 + braced;
    size_t length = *start == '?' ? 1 : strspn(start, NAME_CHARACTERS);
    g_autofree char *name = g_strndup(start, length);
    const GArray *values = length ? self->look_up(name, self->data) : NULL;
    if (!values || (braced && start[length] != '}') || ++progress.variables > MOST_VARIABLES)
        return false;
    const char *splitting = self->folder ? " \t\n*?[\\" : " \t\n";
    for (guint i = 0; i < values->len; i++) {
        const char *value = FIELD(values, i)->text;
        if (!value || (!progress.in_quotes && (!*value || strpbrk(value, splitting))))
            return false;
        g_autoptr(GString) pattern = g_string_new(progress.pattern);
        append_quoted(pattern, value, strlen(value));
        struct progress next = progress;
        next.rest = start + length + braced;
        next.pattern = pattern->str;
        next.variable |= values->len > 1 || FIELD(values, i)->variable;
        if (!read_on(self, next, fields))
            return false;
    }
    return true;
}

static bool starts_expansion(const char *at, bool in_quotes)
{
    return *at == '$' && at[1] && !strchr(in_quotes ? "\" \\|)/" : "/", at[1]);
}

static bool read_on(const struct expansion *self, struct progress progress, GArray *fields)
{
    g_autoptr(GString) pattern = g_string_new(progress.pattern);
    for (const char *at = progress.rest; *at; at++) {
        if (*at == '`' || (!progress.in_quotes && strchr("(<>", *at)))
            return false;
        if (starts_expansion(at, progress.in_quotes)) {
            progress.rest = at;
            progress.pattern = pattern->str;
            return read_variable(self, progress, fields);
        }
        if (*at == '"') {
            progress.in_quotes = !progress.in_quotes;
        } else if (*at == '\'' && !progress.in_quotes) {
            size_t length = strcspn(at + 1, "'");
            append_quoted(pattern, at + 1, length);
            at += length + (at[length + 1] != '\0');
        } else if (*at == '\\' && at[1] && (!progress.in_quotes || strchr("$`\"\\\n", at[1]))) {
            at++;
            append_quoted(pattern, at, *at != '\n');
        } else if (progress.in_quotes || *at == '\\') {
            append_quoted(pattern, at, 1);
        } else {
            g_string_append_c(pattern, *at);
        }
    }
    finish(self, pattern->str, progress.variable, fields);
    return --*self->budget > 0;
}

static bool expand_tilde(const struct expansion *self, const char *raw, GArray *fields)
{
    g_autoptr(GString) home = g_string_new(NULL);
    if (*raw == '~' && raw[1] && raw[1] != '/')
        return false;
    if (*raw == '~')
        append_quoted(home, g_get_home_dir(), strlen(g_get_home_dir()));
    return read_on(self, (struct progress){raw + (*raw == '~'), home->str}, fields);
}

/* The first of `wanted` from `at` on that is not quoted, or the end. */
static const char *find_unquoted(const char *at, const char *wanted)
{
    for (char quote = 0; *at && (quote || !strchr(wanted, *at)); at++) {
        if (*at == '\\' && quote != '\'' && at[1])
            at++;
        else if (quote ? *at == quote : *at == '"' || *at == '\'')
            quote = quote ? 0 : *at;
    }
    return at;
}

/* Looks for braces from offset `from` on. Those that nest or count are unknown. */
static bool expand_braces(const struct expansion *self, const char *raw, size_t from, int depth,
                          GArray *fields)
{
    const char *open = find_unquoted(raw + from, "{");
    const char *close = *open ? find_unquoted(open + 1, "{}") : open;
    if (!*close)
        return expand_tilde(self, raw, fields);
    if (*close == '{' || depth > MOST_BRACES)
        return false;
    if (find_unquoted(open, ",}") == close)
        return !g_strstr_len(open, close - open, "..") &&
               expand_braces(self, raw, close - raw, depth + 1, fields);
    for (const char *item = open, *end; item < close; item = end) {
        end = find_unquoted(item + 1, ",}");
        g_autofree char *word = g_strdup_printf("%.*s%.*s%s", (int)(open - raw), raw,
                                                (int)(end - item - 1), item + 1, close + 1);
        *self->budget -= strlen(word);
        if (*word && !expand_braces(self, word, open - raw, depth + 1, fields))
            return false;
    }
    return true;
}

void expand_word(const struct expansion *self, const char *raw, GArray *fields)
{
    if (!expand_braces(self, raw, 0, 0, fields))
        fields_add_take(fields, NULL, true);
}

char *word_substitution(const char *raw)
{
    size_t quotes = *raw == '"';
    if (!g_str_has_prefix(raw + quotes, "$(") || !g_str_has_suffix(raw, quotes ? ")\"" : ")"))
        return NULL;
    return g_strndup(raw + quotes + 2, strlen(raw) - 2 * quotes - 3);
}
