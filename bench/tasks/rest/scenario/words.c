#include "bench/tasks/rest/scenario/words.h"

#include "base/text.h"

static const char vocabulary[] = {
#include "bench/tasks/rest/scenario/vocabulary.txt.inc"
};
static const char wordings[] = {
#include "bench/tasks/rest/scenario/wording.txt.inc"
};
static const char hard_wordings[] = {
#include "bench/tasks/rest/hard/scenario/wording.txt.inc"
};

/* A key starts its line. What follows it, there and on indented lines, is cut at `separators`. */
static void read_lists(GHashTable *lists, const char *text, const char *separators)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    GPtrArray *list = NULL;
    for (char **line = lines; *line; line++) {
        if (!**line || **line == '#')
            continue;
        size_t key_length = strcspn(*line, " ");
        if (key_length) {
            list = g_ptr_array_new_null_terminated(0, NULL, true);
            g_hash_table_insert(lists, g_strndup(*line, key_length), list);
        }
        g_auto(GStrv) items = g_strsplit_set(*line + key_length, separators, -1);
        for (char **item = items; *item; item++)
            if (*g_strstrip(*item))
                g_ptr_array_add(list, (char *)words_intern(*item));
    }
}

static void *read_all(G_GNUC_UNUSED void *nothing)
{
    GHashTable *lists = g_hash_table_new(g_str_hash, g_str_equal);
    read_lists(lists, vocabulary, " ");
    read_lists(lists, wordings, "|");
    read_lists(lists, hard_wordings, "|");
    return lists;
}

const char *const *words_list(const char *group, const char *name)
{
    static GOnce once = G_ONCE_INIT;
    g_autofree char *key = g_strconcat(group, ".", name, NULL);
    const GPtrArray *list = g_hash_table_lookup(g_once(&once, read_all, NULL), key);
    return list ? (const char *const *)list->pdata : NULL;
}

const char *words_pick(struct rng *rng, const char *group, const char *name)
{
    const char *const *list = words_list(group, name);
    return rng ? rng_pick(rng, list) : *list;
}

char *words_fill(const char *wording, const char *const *arguments)
{
    GString *text = g_string_new(NULL);
    for (const char *c = wording; *c; c++) {
        if (*c == '$' && g_ascii_isdigit(c[1]))
            g_string_append(text, arguments[*++c - '1']);
        else
            g_string_append_c(text, *c);
    }
    return g_string_free(text, false);
}

int words_index(const char *const *list, const char *word)
{
    int index = 0;
    while (list[index] && !text_equal(list[index], word))
        index++;
    return index;
}

const char *words_plural(const char *name)
{
    size_t length = strlen(name);
    g_autoptr(GString) plural = g_string_new(name);
    if (name[length - 1] == 'y' && !strchr("aeou", name[length - 2]))
        g_string_append(g_string_truncate(plural, length - 1), "ie");
    else if (strchr("sx", name[length - 1]) || g_str_has_suffix(name, "ch"))
        g_string_append_c(plural, 'e');
    else if (g_str_has_suffix(name, "lf"))
        g_string_append(g_string_truncate(plural, length - 1), "ve");
    return words_intern(g_string_append_c(plural, 's')->str);
}

const char *words_intern(const char *text)
{
    static GMutex lock;
    static GStringChunk *texts;
    g_mutex_lock(&lock);
    if (!texts)
        texts = g_string_chunk_new(4096);
    const char *copy = text ? g_string_chunk_insert_const(texts, text) : NULL;
    g_mutex_unlock(&lock);
    return copy;
}
