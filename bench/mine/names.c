#include "bench/mine/names.h"

#include "base/pattern.h"

enum {
    LITERAL_LEAST = 3,
    LITERAL_MOST = 200,
    PHRASE_LEAST = 10,    /* a literal so long is no coincidence as a part of another */
    PHRASE_LIMIT = 20000, /* bytes of literals that are searched for such parts */
};

#define LITERAL "\"(?:\\\\.|[^\"\\\\\\n])*+\"|'(?:\\\\.|[^'\\\\\\n])*+'|`[^`\\n]*+`"
#define KEYWORD_DEFINITION                                                                         \
    "(?<![.\\w])(?:def|class|func|fn|function\\*?|struct|enum|trait|interface|type|mod|define) +"  \
    "(?:\\([^)\\n]*\\) *)?(\\w+)"

/* In each of these, the group that is set is a name. */
static const char any_word[] = "\\b([A-Za-z_]\\w*)";
static const char member[] = "(?:\\.|->|::)([A-Za-z_]\\w*)";
static const char key[] = "(?:^|[({,])[ \\t]*+([A-Za-z_]\\w*+)(?:=(?!=)|: )";
static const char local[] = "(?|" KEYWORD_DEFINITION "|\\b(?:var|let|const|as|for) (\\w+)"
                            "|(?<![.\\w])(\\w++) :?= )";
static const char definition[] =
    "(?|" KEYWORD_DEFINITION
    "|^(?:export |pub )?(?:(?:const|var|let|static) )?(\\w++) *(?::[^=\\n]+)?=(?!=)"
    /* A function or a method with no keyword, as in C, Java and JavaScript's classes. */
    "|^[\\w<>\\[\\]*& \\t]*?\\b(?!(?:if|for|while|switch|catch|func|function)\\b)(\\w++)"
    " ?\\([^;()\\n]*+\\)[\\w :<>\\[\\]]*+\\n?\\{)";
static const char field[] = "(?|\\.(\\w++) *=(?!=)|^[ \\t]++(?:pub )?(\\w++)[?]?(?: *[:=]|,?$)"
                            "|^\\t([A-Z]\\w*+) )";

/* A package's front file gives names to its users by importing them. */
static const char front_file[] = "(?:^|/)(?:__init__\\.py|index\\.\\w+|lib\\.rs|mod\\.rs)$";
static const char reexport[] =
    "(?|^from \\.\\S* import (\\([^)]*|.*)|^export \\{([^}]*)|^pub use .*::([^;]*))";

struct test_uses {
    GHashTable *words, *members, *keys, *literals;
};

/* Counts by name. */
static GHashTable *counts_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static int count_of(GHashTable *counts, const char *name)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(counts, name));
}

/* Counts the first group of each match, and returns `counts`. */
static GHashTable *count_matches(GHashTable *counts, const char *source, const char *text)
{
    g_autoptr(pattern) search = pattern_new(source, PATTERN_MULTILINE, NULL);
    size_t length = strlen(text), start = 0, end = 0;
    while (pattern_next(search, text, (gssize)length, &start, &end)) {
        char *name = pattern_group(search, 1);
        g_hash_table_insert(counts, name, GINT_TO_POINTER(count_of(counts, name) + 1));
    }
    return counts;
}

/* `text` without the matches of `source`, except those in which its first group is set. */
static char *without(const char *source, const char *text)
{
    g_autoptr(pattern) search = pattern_new(source, PATTERN_MULTILINE, NULL);
    GString *rest = g_string_new(NULL);
    size_t length = strlen(text), done = 0, start = 0, end = 0;
    while (pattern_find(search, text, (gssize)length, done)) {
        bool is_kept = pattern_span(search, 1, &start, &end);
        pattern_span(search, 0, &start, &end);
        g_string_append_len(rest, text + done, (gssize)((is_kept ? end : start) - done));
        done = end;
    }
    return g_string_free(g_string_append(rest, text + done), false);
}

static char *without_comments(const char *path, const char *text)
{
    return without(pattern_occurs("\\.(?:py|pyi|rb|sh|pl|exs?|ya?ml|toml)$", path)
                       ? "(?s:\"\"\".*?\"\"\"|'''.*?''')|(" LITERAL ")|#.*"
                       : "(" LITERAL ")|//.*|/\\*(?s:.*?)(?:\\*/|\\z)",
                   text);
}

/* Counts the literals of `code`, without their quotes. */
static GHashTable *count_literals(GHashTable *counts, const char *code)
{
    g_autoptr(GHashTable) quoted = count_matches(counts_new(), "(" LITERAL ")", code);
    g_autoptr(GList) literals = g_hash_table_get_keys(quoted);
    for (const GList *item = literals; item; item = item->next) {
        size_t length = strlen(item->data) - 2;
        if (length >= LITERAL_LEAST && length <= LITERAL_MOST)
            g_hash_table_insert(counts, g_strndup((char *)item->data + 1, length),
                                GINT_TO_POINTER(1));
    }
    return counts;
}

struct test_uses *test_uses_new(void)
{
    struct test_uses *self = g_new(struct test_uses, 1);
    *self = (struct test_uses){counts_new(), counts_new(), counts_new(), counts_new()};
    return self;
}

void test_uses_free(struct test_uses *self)
{
    g_hash_table_unref(self->words);
    g_hash_table_unref(self->members);
    g_hash_table_unref(self->keys);
    g_hash_table_unref(self->literals);
    g_free(self);
}

/* The lines of `new` that are not in `old`, or not as often. */
static char *added_lines(const char *old, const char *new)
{
    g_autoptr(GHashTable) known = count_matches(counts_new(), "^(.+)", old);
    g_auto(GStrv) lines = g_strsplit(new, "\n", -1);
    GString *added = g_string_new(NULL);
    for (char **line = lines; *line; line++) {
        int left = count_of(known, *line);
        if (left > 0)
            g_hash_table_insert(known, g_strdup(*line), GINT_TO_POINTER(left - 1));
        else
            g_string_append_printf(added, "%s\n", *line);
    }
    return g_string_free(added, false);
}

void test_uses_add(struct test_uses *self, const char *path, const char *old, const char *new)
{
    g_autofree char *before = without_comments(path, old), *after = without_comments(path, new);
    g_autofree char *added = added_lines(before, after), *code = without(LITERAL, added);
    count_literals(self->literals, added);
    count_matches(self->members, member, code);
    count_matches(self->keys, key, code);

    g_autoptr(GHashTable) own = count_matches(counts_new(), local, after);
    g_autoptr(GHashTable) words = count_matches(counts_new(), any_word, code);
    g_autoptr(GList) names = g_hash_table_get_keys(words);
    for (const GList *name = names; name; name = name->next)
        if (!count_of(own, name->data))
            g_hash_table_insert(self->words, g_strdup(name->data), GINT_TO_POINTER(1));
}

static gboolean ends_in_name(void *literal, void *count G_GNUC_UNUSED, void *name)
{
    const char *slash = strrchr(literal, '/');
    return slash && g_str_has_prefix(slash + 1, name) && strcspn(slash + 1, ".") == strlen(name);
}

bool test_uses_module(const struct test_uses *self, const char *path)
{
    g_autofree char *module =
        pattern_occurs(front_file, path) ? g_path_get_dirname(path) : g_strdup(path);
    g_autofree char *name = g_path_get_basename(module);
    name[strcspn(name, ".")] = '\0';
    return count_of(self->words, name) || g_hash_table_find(self->literals, ends_in_name, name);
}

/* What one version of a source file holds. */
struct source {
    GHashTable *words, *definitions, *fields, *literals;
};

static struct source source_read(const char *path, const char *text)
{
    g_autofree char *stripped = without_comments(path, text), *code = without(LITERAL, stripped);
    struct source source = {
        count_matches(counts_new(), any_word, code), count_matches(counts_new(), definition, code),
        count_matches(counts_new(), field, code), count_literals(counts_new(), stripped)};
    g_autoptr(GHashTable) imports =
        count_matches(counts_new(), reexport, pattern_occurs(front_file, path) ? code : "");
    g_autoptr(GList) lists = g_hash_table_get_keys(imports);
    for (const GList *list = lists; list; list = list->next)
        count_matches(source.definitions, any_word, list->data);
    return source;
}

static void source_clear(struct source *source)
{
    g_hash_table_unref(source->words);
    g_hash_table_unref(source->definitions);
    g_hash_table_unref(source->fields);
    g_hash_table_unref(source->literals);
}

static bool is_needed(const struct test_uses *uses, const struct source *old,
                      const struct source *new, const char *name)
{
    bool is_member = count_of(uses->members, name), is_key = count_of(uses->keys, name);
    if (g_str_has_prefix(name, "__") && g_str_has_suffix(name, "__")) /* the language's own */
        return false;
    if (count_of(new->definitions, name) > count_of(old->definitions, name))
        return is_member || is_key || count_of(uses->words, name);
    return !count_of(old->words, name) && (is_key || (is_member && count_of(new->fields, name)));
}

/* The phrases among `literals`, a line for each, but for those in `known`. */
static char *join_phrases(GHashTable *literals, GHashTable *known)
{
    GString *joined = g_string_new(NULL);
    g_autoptr(GList) all = g_hash_table_get_keys(literals);
    for (const GList *item = all; item && joined->len < PHRASE_LIMIT; item = item->next)
        if (strlen(item->data) >= PHRASE_LEAST && !(known && count_of(known, item->data)))
            g_string_append_printf(joined, "%s\n", (char *)item->data);
    return g_string_free(joined, false);
}

static bool is_part(const char *literal, const char *phrases)
{
    return strlen(literal) >= PHRASE_LEAST && strstr(phrases, literal);
}

/* Keys and messages. A test may expect a whole message of which the code has a part, or the
 * reverse; only what they share is given. */
static void add_literals(GPtrArray *needed, const struct test_uses *uses, const struct source *old,
                         const struct source *new)
{
    g_autofree char *expected = join_phrases(uses->literals, NULL);
    g_autofree char *gained = join_phrases(new->literals, old->literals);
    g_autoptr(GList) in_code = g_hash_table_get_keys(new->literals);
    g_autoptr(GList) in_tests = g_hash_table_get_keys(uses->literals);
    for (const GList *item = in_code; item; item = item->next)
        if (!count_of(old->literals, item->data) &&
            (count_of(uses->literals, item->data) || is_part(item->data, expected)))
            g_ptr_array_add(needed, g_strdup_printf("\"%s\"", (char *)item->data));
    for (const GList *item = in_tests; item; item = item->next)
        if (!count_of(new->literals, item->data) && is_part(item->data, gained))
            g_ptr_array_add(needed, g_strdup_printf("\"%s\"", (char *)item->data));
}

static int compare_names(const void *a, const void *b)
{
    const char *first = *(char *const *)a, *second = *(char *const *)b;
    return (*first == '"') - (*second == '"') ?: strcmp(first, second);
}

GPtrArray *names_needed(const struct test_uses *uses, const char *path, const char *old,
                        const char *new)
{
    struct source before = source_read(path, old), after = source_read(path, new);
    GPtrArray *needed = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GList) words = g_hash_table_get_keys(after.words);
    for (const GList *word = words; word; word = word->next)
        if (is_needed(uses, &before, &after, word->data))
            g_ptr_array_add(needed, g_strdup(word->data));
    add_literals(needed, uses, &before, &after);
    g_ptr_array_sort(needed, compare_names);
    source_clear(&before);
    source_clear(&after);
    return needed;
}
