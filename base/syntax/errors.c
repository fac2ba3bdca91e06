/* Tree-sitter's own errors are not enough. It reports a missing bracket far from its place, accepts
 * wrong indentation in Python, and rejects most C that uses macros. */
#include "base/syntax/errors.h"

#include "base/secret.h"
#include "base/text.h"

enum { ERRORS_SHOWN = 3, QUOTED_LINE_LIMIT = 2000 };

struct fault {
    size_t start, end; /* `end` is 0 where the place is exact */
    char problem[48];
};

/* Each adds a struct fault for what it finds in a tree. */
typedef void check(TSNode root, GArray *faults);

static struct fault *add_fault(GArray *faults, TSNode node, const char *format, const char *token)
{
    struct fault fault = {ts_node_start_byte(node)};
    g_snprintf(fault.problem, sizeof fault.problem, format, token);
    g_array_append_val(faults, fault);
    return &g_array_index(faults, struct fault, faults->len - 1);
}

struct brackets {
    GArray *open; /* open brackets, each as the fault to report if it is not closed */
    GArray *faults;
};

static bool pair_brackets(TSNode node, void *data)
{
    struct brackets *self = data;
    if (ts_node_is_named(node) || ts_node_is_missing(node))
        return true;
    for (const char *at = ts_node_type(node); *at && !self->faults->len; at++) {
        const char token[] = {*at, '\0'}, *closer = strchr(")(][}{", *at);
        guint depth = self->open->len;
        if (strchr("([{", *at))
            add_fault(self->open, node, "%s is not closed", token);
        else if (closer && !depth)
            add_fault(self->faults, node, "%s closes nothing", token);
        else if (closer && *g_array_index(self->open, struct fault, depth - 1).problem == closer[1])
            g_array_set_size(self->open, depth - 1);
        else if (closer)
            g_array_append_val(self->faults, g_array_index(self->open, struct fault, depth - 1));
    }
    return false;
}

static void check_brackets(TSNode root, GArray *faults)
{
    g_autoptr(GArray) open = g_array_new(false, false, sizeof(struct fault));
    if (ts_node_has_error(root))
        syntax_visit(root, pair_brackets, &(struct brackets){open, faults});
    if (open->len && !faults->len)
        g_array_append_val(faults, g_array_index(open, struct fault, open->len - 1));
}

/* An error can span a whole file, and then begins with the statements that were fine. */
static TSNode first_unparsed(TSNode error)
{
    TSTreeCursor cursor = ts_tree_cursor_new(error);
    TSNode node = error;
    for (bool more = ts_tree_cursor_goto_first_child(&cursor); more;
         more = ts_tree_cursor_goto_next_sibling(&cursor)) {
        node = ts_tree_cursor_current_node(&cursor);
        if (ts_node_has_error(node) || (!ts_node_child_count(node) && !ts_node_is_extra(node)))
            break;
    }
    ts_tree_cursor_delete(&cursor);
    return node;
}

static bool find_unparsed(TSNode node, void *faults)
{
    if (ts_node_is_missing(node))
        add_fault(faults, node, "missing %s", ts_node_type(node));
    else if (ts_node_is_error(node))
        add_fault(faults, first_unparsed(node), "%s", "cannot parse what starts")->end =
            ts_node_end_byte(node);
    return ts_node_has_error(node) && !ts_node_is_error(node);
}

static void check_grammar(TSNode root, GArray *faults)
{
    syntax_visit(root, find_unparsed, faults);
}

static bool find_misaligned(TSNode block, void *faults)
{
    bool top = syntax_is(block, "module");
    if (!top && !syntax_is(block, "block"))
        return true;
    TSTreeCursor cursor = ts_tree_cursor_new(block);
    TSNode previous = {0};
    uint32_t column = 0;
    for (bool more = ts_tree_cursor_goto_first_child(&cursor); more;
         more = ts_tree_cursor_goto_next_sibling(&cursor)) {
        TSNode node = ts_tree_cursor_current_node(&cursor);
        TSPoint start = ts_node_start_point(node);
        if (!ts_node_is_named(node) || ts_node_is_extra(node))
            continue;
        if (ts_node_is_null(previous) && !top)
            column = start.column;
        /* The first line may have a byte order mark before it. */
        if (start.row > (ts_node_is_null(previous) ? 0 : ts_node_end_point(previous).row) &&
            start.column != column)
            add_fault(faults, node, "%s", "unexpected indentation");
        previous = node;
    }
    ts_tree_cursor_delete(&cursor);
    if (ts_node_is_null(previous) && !top)
        add_fault(faults, ts_node_parent(block), "%s", "no indented block follows");
    return true;
}

static void check_indentation(TSNode root, GArray *faults)
{
    syntax_visit(root, find_misaligned, faults);
}

static GArray *faults_in(const TSTree *tree, check *look)
{
    GArray *faults = g_array_new(false, false, sizeof(struct fault));
    look(ts_tree_root_node(tree), faults);
    return faults;
}

/* The line around `offset`, or nothing if it is long. A minified file can have a thousand faults in
 * its one line. */
static char *line_around(const GString *text, size_t offset)
{
    size_t start = offset, end = offset;
    while (start > 0 && text->str[start - 1] != '\n' && end - start <= QUOTED_LINE_LIMIT)
        start--;
    while (end < text->len && text->str[end] != '\n' && end - start <= QUOTED_LINE_LIMIT)
        end++;
    return g_utf8_make_valid(text->str + start, end - start > QUOTED_LINE_LIMIT ? 0 : end - start);
}

/* What is wrong and the text there, which identifies a fault even after lines have moved. */
static char *describe(const struct fault *fault, const GString *text)
{
    g_autofree char *line = line_around(text, fault->start);
    g_autofree char *brief = secret_one_line(line, 100);
    return g_strdup_printf("%s%s%s", fault->problem, *brief ? " in: " : "", brief);
}

struct change {
    const GString *before, *after;
    const TSTree *old_tree, *new_tree;
};

/* The parser may reject a whole class, so narrow the error to the part that changed. */
static void narrow_to_change(struct fault *fault, const struct change *change)
{
    size_t same = 0, most = MIN(change->before->len, change->after->len);
    while (same < most && change->before->str[same] == change->after->str[same])
        same++;
    if (fault->start < same && same < fault->end)
        fault->start = same;
}

static unsigned line_at(const GString *text, size_t offset)
{
    unsigned line = 1;
    for (size_t i = 0; i < offset; i++)
        line += text->str[i] == '\n';
    return line;
}

static char *compare(const struct change *change, check *look)
{
    g_autoptr(GArray) new_faults = faults_in(change->new_tree, look);
    g_autoptr(GArray) old_faults = new_faults->len ? faults_in(change->old_tree, look) : NULL;
    if (!old_faults || new_faults->len <= old_faults->len)
        return NULL;
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < old_faults->len; i++)
        g_hash_table_add(known,
                         describe(&g_array_index(old_faults, struct fault, i), change->before));
    GString *report = g_string_new(NULL);
    for (guint i = 0, shown = 0; i < new_faults->len && shown < ERRORS_SHOWN; i++) {
        struct fault *fault = &g_array_index(new_faults, struct fault, i);
        if (!old_faults->len)
            narrow_to_change(fault, change);
        char *problem = describe(fault, change->after);
        if (!g_hash_table_add(known, problem))
            continue;
        g_string_append_printf(report, "line %u: %s\n", line_at(change->after, fault->start),
                               problem);
        shown++;
    }
    return g_string_free(report, report->len == 0);
}

char *syntax_new_errors(const struct language *language, const GString *before,
                        const GString *after)
{
    bool python = language == syntax_for_name("python");
    g_autoptr(TSTree) new_tree = syntax_parse(language, after->str, after->len);
    if (!new_tree || (!python && !ts_node_has_error(ts_tree_root_node(new_tree))))
        return NULL;
    g_autoptr(TSTree) old_tree = syntax_parse(language, before->str, before->len);
    if (!old_tree)
        return NULL;
    struct change change = {before, after, old_tree, new_tree};
    bool brackets_pair = language != syntax_for_name("sh");
    bool grammar_fits = language != syntax_for_name("c") ||
                        (before->len && !ts_node_has_error(ts_tree_root_node(old_tree)));
    char *report = brackets_pair ? compare(&change, check_brackets) : NULL;
    if (!report && grammar_fits)
        report = compare(&change, check_grammar);
    return !report && python ? compare(&change, check_indentation) : report;
}
