#include "base/syntax/contracts.h"

#include "base/file.h"
#include "base/pattern.h"
#include "base/read_gate.h"
#include "base/syntax/definitions.h"
#include "base/text.h"

enum { READ_LIMIT = 4 << 20, LEAST_CLIP = 160, RANK_SCALE = 100 };

/* How much less a definition is worth than a type in the same file. */
static const unsigned discounts[] = {
    [DEFINITION_TYPE] = 1,     [DEFINITION_ROUTE] = 1,    [DEFINITION_TABLE] = 1,
    [DEFINITION_CONSTANT] = 3, [DEFINITION_FUNCTION] = 6, [DEFINITION_SCOPE] = 6,
};

struct contract {
    char *line;              /* with its indentation and its newline */
    struct contract *parent; /* the class or the file's heading, shown whenever this is */
    unsigned rank;           /* the lowest is shown first; a heading has 0, and needs a child */
    bool shown;
};

struct usage {
    contracts_use *use;
    void *data;
};

static void contract_free(void *data)
{
    struct contract *contract = data;
    g_free(contract->line);
    g_free(contract);
}

static struct contract *add_take(GPtrArray *all, char *line, struct contract *parent, unsigned rank)
{
    struct contract contract = {line, parent, rank};
    g_ptr_array_add(all, g_memdup2(&contract, sizeof contract));
    return all->pdata[all->len - 1];
}

/* The offset of each line of `source`, from line 1 at index 0, and then its length. */
static GArray *index_lines(const GString *source)
{
    GArray *starts = g_array_new(false, false, sizeof(size_t));
    for (size_t at = 0; at <= source->len; at++)
        if (!at || at == source->len || source->str[at - 1] == '\n')
            g_array_append_val(starts, at);
    return starts;
}

/* The definition's rank, which is `rank` if nothing is known of its use. 0 leaves it out. */
static unsigned rank_by_use(const struct usage *usage, const struct definition *definition,
                            const GString *source, const GArray *starts, unsigned rank)
{
    if (!usage->use)
        return rank;
    size_t start = g_array_index(starts, size_t, MIN(definition->line, starts->len) - 1);
    size_t end = g_array_index(starts, size_t, MIN(definition->last_line, starts->len - 1));
    double use = usage->use(definition->name, source->str + start, end - start, usage->data);
    if (!use && (definition->kind == DEFINITION_FUNCTION || definition->kind == DEFINITION_SCOPE))
        return 0;
    return MAX((unsigned)(rank / (1 + use)), 1);
}

static void add_definitions(GPtrArray *all, const GArray *definitions, struct contract *heading,
                            unsigned rank, const GString *source, const struct usage *usage)
{
    g_autoptr(GPtrArray) parents = g_ptr_array_new();
    g_autoptr(GArray) starts = index_lines(source);
    g_ptr_array_add(parents, heading);
    for (guint i = 0; i < definitions->len; i++) {
        const struct definition *definition = &g_array_index(definitions, struct definition, i);
        unsigned depth = MIN(definition->depth, parents->len - 1);
        bool hidden = definition->kind == DEFINITION_FUNCTION &&
                      (g_str_has_prefix(definition->text, "static ") ||
                       (definition->name[0] == '_' && !text_equal(definition->name, "__init__")));
        char *line = g_strdup_printf("%*s%s\n", 2 * (int)depth + 2, "", definition->text);
        unsigned own_rank = rank_by_use(usage, definition, source, starts,
                                        rank * discounts[definition->kind] * (hidden ? 3 : 1));
        struct contract *added = add_take(all, line, parents->pdata[depth], own_rank);
        if (definition->kind != DEFINITION_SCOPE &&
            !(definition->kind == DEFINITION_TYPE && *definition->name))
            continue;
        g_ptr_array_set_size(parents, depth + 1);
        g_ptr_array_add(parents, added);
    }
}

/* For a file that is all schema. Its lines stay apart, as a comment runs to the end of one. */
static char *trim_lines(const GString *source)
{
    g_autofree char *valid = g_utf8_make_valid(source->str, source->len);
    GString *text = g_string_new(NULL);
    for (char *at = valid, *line; (line = strsep(&at, "\n"));)
        if (*g_strstrip(line))
            g_string_append_printf(text, "  %s\n", line);
    return g_string_free(text, false);
}

/* Returns how many bytes it read. */
static size_t add_file(GPtrArray *all, const char *root, const char *path, unsigned age,
                       const struct usage *usage)
{
    const struct language *language = syntax_for_path(path);
    if (!language && !pattern_occurs("\\.(sql|proto|prisma|graphql|gql|schema\\.json)$", path))
        return 0;
    g_autofree char *absolute = g_canonicalize_filename(path, root);
    g_autoptr(GString) source = read_gate_read(absolute, SYNTAX_SIZE_LIMIT, NULL);
    if (!source)
        return 0;
    g_autofree char *name = g_utf8_make_valid(path_shorten(absolute, root), -1);
    bool test = pattern_occurs("(^|[/_.])(tests?|spec)[/_.]", name);
    unsigned rank = RANK_SCALE * (age + 8) * (test ? 12 : 1);
    struct contract *heading = add_take(all, g_strconcat(name, ":\n", NULL), NULL, 0);
    g_autoptr(GArray) definitions = definitions_find(language, source);
    if (definitions)
        add_definitions(all, definitions, heading, rank, source, usage);
    else if (!language)
        add_take(all, trim_lines(source), heading, rank);
    return source->len;
}

static void clip(struct contract *contract, size_t size)
{
    static const char mark[] = " [cut; read the file]\n";
    if (size < LEAST_CLIP || strlen(contract->line) <= size)
        return;
    size_t kept = text_floor(contract->line, size - strlen(mark));
    memcpy(contract->line + kept, mark, sizeof mark);
}

/* Shows the contract if it fits in `bytes_left`, and returns the bytes that this took. */
static size_t show(struct contract *contract, size_t bytes_left)
{
    size_t above = 0;
    for (const struct contract *at = contract->parent; at && !at->shown; at = at->parent)
        above += strlen(at->line);
    if (contract->shown || !contract->rank || above >= bytes_left)
        return 0;
    clip(contract, bytes_left - above);
    size_t cost = above + strlen(contract->line);
    for (struct contract *at = contract; at && cost <= bytes_left; at = at->parent)
        at->shown = true;
    return cost <= bytes_left ? cost : 0;
}

static int compare_ranks(const void *a, const void *b)
{
    return (int)(*(struct contract *const *)a)->rank - (int)(*(struct contract *const *)b)->rank;
}

char *contracts_describe(const char *root, const char *const *paths, size_t budget,
                         contracts_use *use, void *data)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(contract_free);
    size_t bytes_read = 0;
    for (unsigned i = 0; paths[i] && bytes_read < READ_LIMIT; i++)
        bytes_read += add_file(all, root, paths[i], i, &(struct usage){use, data});

    g_autoptr(GPtrArray) ranked = g_ptr_array_new();
    g_ptr_array_extend(ranked, all, NULL, NULL);
    g_ptr_array_sort(ranked, compare_ranks);
    size_t bytes_left = budget;
    /* A huge table comes after the others of its rank, so that it cannot use up the budget. */
    for (guint first = 0, end = 0; first < ranked->len; first = end) {
        for (; end < ranked->len && compare_ranks(&ranked->pdata[first], &ranked->pdata[end]) == 0;
             end++)
            if (strlen(((struct contract *)ranked->pdata[end])->line) <= bytes_left / 4)
                bytes_left -= show(ranked->pdata[end], bytes_left);
        for (guint i = first; i < end; i++)
            bytes_left -= show(ranked->pdata[i], bytes_left - bytes_left / 4);
    }

    GString *text = g_string_new(NULL);
    for (guint i = 0; i < all->len; i++)
        if (((struct contract *)all->pdata[i])->shown)
            g_string_append(text, ((struct contract *)all->pdata[i])->line);
    return g_string_free(text, false);
}
