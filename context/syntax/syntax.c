#include "context/syntax/syntax.h"

#include "base/text.h"

enum { PARSE_SECONDS = 3, ERRORS_SHOWN = 3 };

const TSLanguage *tree_sitter_bash(void), *tree_sitter_c(void), *tree_sitter_go(void),
    *tree_sitter_javascript(void), *tree_sitter_python(void), *tree_sitter_rust(void),
    *tree_sitter_tsx(void), *tree_sitter_typescript(void);

struct language {
    const TSLanguage *(*grammar)(void);
    const char *names[7]; /* extensions and fence words alike */
};

static const struct language languages[] = {
    {tree_sitter_bash, {"sh", "bash", "shell", "zsh"}},
    {tree_sitter_c, {"c", "h"}},
    {tree_sitter_go, {"go", "golang"}},
    {tree_sitter_javascript, {"js", "mjs", "cjs", "jsx", "javascript"}},
    {tree_sitter_python, {"py", "pyi", "python", "python3"}},
    {tree_sitter_rust, {"rs", "rust"}},
    {tree_sitter_tsx, {"tsx"}},
    {tree_sitter_typescript, {"ts", "mts", "cts", "typescript"}},
};

const struct language *syntax_for_name(const char *name)
{
    for (size_t i = 0; name && i < G_N_ELEMENTS(languages); i++)
        for (const char *const *known = languages[i].names; *known; known++)
            if (g_ascii_strcasecmp(*known, name) == 0)
                return &languages[i];
    return NULL;
}

const struct language *syntax_for_path(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot ? syntax_for_name(dot + 1) : NULL;
}

struct source {
    const char *text;
    size_t length;
    gint64 deadline;
};

static const char *read_source(void *data, uint32_t offset, G_GNUC_UNUSED TSPoint point,
                               uint32_t *count)
{
    const struct source *source = data;
    *count = offset < source->length ? source->length - offset : 0;
    return *count ? source->text + offset : "";
}

static bool is_late(TSParseState *state)
{
    const struct source *source = state->payload;
    return g_get_monotonic_time() > source->deadline;
}

TSTree *syntax_parse(const struct language *language, const char *text, size_t length)
{
    if (!language || length > SYNTAX_SIZE_LIMIT)
        return NULL;
    struct source source = {text, length, g_get_monotonic_time() + PARSE_SECONDS * G_USEC_PER_SEC};
    TSParser *parser = ts_parser_new();
    ts_parser_set_language(parser, language->grammar());
    TSTree *tree = ts_parser_parse_with_options(
        parser, NULL, (TSInput){&source, read_source, TSInputEncodingUTF8},
        (TSParseOptions){&source, is_late});
    ts_parser_delete(parser);
    return tree;
}

bool syntax_is(TSNode node, const char *type)
{
    return !ts_node_is_null(node) && strcmp(ts_node_type(node), type) == 0;
}

TSNode syntax_field(TSNode node, const char *name)
{
    return ts_node_is_null(node) ? node : ts_node_child_by_field_name(node, name, strlen(name));
}

char *syntax_text(TSNode node, const char *text)
{
    if (ts_node_is_null(node))
        return g_strdup("");
    uint32_t start = ts_node_start_byte(node);
    return g_strndup(text + start, ts_node_end_byte(node) - start);
}

void syntax_visit(TSNode node, bool (*visit)(TSNode node, void *data), void *data)
{
    TSTreeCursor cursor = ts_tree_cursor_new(node);
    for (bool more = true; more;) {
        if (visit(ts_tree_cursor_current_node(&cursor), data) &&
            ts_tree_cursor_goto_first_child(&cursor))
            continue;
        while (more && !ts_tree_cursor_goto_next_sibling(&cursor))
            more = ts_tree_cursor_goto_parent(&cursor);
    }
    ts_tree_cursor_delete(&cursor);
}

static bool collect_error(TSNode node, void *errors)
{
    if (!ts_node_is_error(node) && !ts_node_is_missing(node))
        return ts_node_has_error(node);
    g_array_append_val(errors, node);
    return false;
}

static GArray *errors_in(const TSTree *tree)
{
    GArray *errors = g_array_new(false, false, sizeof(TSNode));
    syntax_visit(ts_tree_root_node(tree), collect_error, errors);
    return errors;
}

/* What is wrong and the text there, which identifies an error even after lines have moved. */
static char *describe_error(TSNode node, const GString *text)
{
    const char *start = text->str + ts_node_start_byte(node) - ts_node_start_point(node).column;
    g_autofree char *line = g_utf8_make_valid(start, strcspn(start, "\n"));
    g_autofree char *brief = text_one_line(line, 100);
    if (ts_node_is_missing(node))
        return g_strdup_printf("missing %s in: %s", ts_node_type(node), brief);
    return g_strdup_printf("cannot parse from: %s", brief);
}

char *syntax_new_errors(const struct language *language, const GString *before,
                        const GString *after)
{
    g_autoptr(TSTree) new_tree = syntax_parse(language, after->str, after->len);
    if (!new_tree || !ts_node_has_error(ts_tree_root_node(new_tree)))
        return NULL;
    g_autoptr(TSTree) old_tree = syntax_parse(language, before->str, before->len);
    if (!old_tree)
        return NULL;
    g_autoptr(GArray) old_errors = errors_in(old_tree);
    g_autoptr(GArray) new_errors = errors_in(new_tree);
    if (new_errors->len <= old_errors->len)
        return NULL;

    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < old_errors->len; i++)
        g_hash_table_add(known, describe_error(g_array_index(old_errors, TSNode, i), before));
    GString *report = g_string_new(NULL);
    for (guint i = 0, shown = 0; i < new_errors->len && shown < ERRORS_SHOWN; i++) {
        TSNode node = g_array_index(new_errors, TSNode, i);
        char *problem = describe_error(node, after);
        if (!g_hash_table_add(known, problem))
            continue;
        g_string_append_printf(report, "line %u: %s\n", ts_node_start_point(node).row + 1, problem);
        shown++;
    }
    return g_string_free(report, report->len == 0);
}
