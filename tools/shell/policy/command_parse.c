/* The tree of tree-sitter-bash is walked once, and flattened into parts. The grammar groups
 * `a && b >f | c` otherwise than bash does, so lists, pipelines and redirections are put back in
 * source order and grouped here. Whatever the grammar did not follow makes the result uncertain. */
#include "tools/shell/policy/command_parse.h"

#include "base/error.h"
#include "base/pattern.h"
#include "base/syntax/syntax.h"
#include "tools/shell/policy/wrappers.h"
#include "tools/shell/shell.h"

/* A wrapper counts as this many levels, and code in strings as often as it is read again. */
enum { WRAPPER_DEPTH = 40, PARSE_BUDGET = 8 * SHELL_COMMAND_LIMIT, PARSE_COST = 64 };
enum { FEEDER_LIMIT = 2048 }; /* bytes of a part's input_code */

static const char plain_syntax[] =
    "program list pipeline redirected_statement subshell compound_statement negated_command "
    "if_statement elif_clause else_clause for_statement do_group command command_name "
    "test_command unary_expression test_operator file_redirect herestring_redirect word number "
    "string string_content concatenation variable_assignment variable_name simple_expansion "
    "special_variable_name expansion command_substitution";

struct reader {
    struct parsed_command *parsed;
    gssize budget; /* bytes left to parse; negative once any limit is passed */
    guint expansions;
};

/* What a node inherits from those around it. */
struct scope {
    struct reader *reader;
    const char *source;
    int depth;
    struct part_range input;
    TSNode document; /* the here-document or here-string on its stdin */
    bool by_xargs, in_loop;
    const char *input_code;
    guint wrapper;
    bool *misread; /* set where the grammar took arguments for part of a redirection */
};

static void walk(TSNode node, struct scope scope);
static void parse(const char *source, struct scope scope);

const struct part *command_part(const struct parsed_command *self, guint index)
{
    return &g_array_index(self->parts, struct part, index);
}

static guint parts_so_far(const struct scope *scope)
{
    return scope->reader->parsed->parts->len;
}

static void *keep(const struct scope *scope, void *memory)
{
    g_ptr_array_add(scope->reader->parsed->storage, memory);
    return memory;
}

static bool descend(struct scope *scope, int levels)
{
    if ((scope->depth += levels) > COMMAND_DEPTH_LIMIT)
        scope->reader->budget = -1;
    return scope->reader->budget >= 0;
}

enum reach { ENDS_CERTAINTY, ENDS_SUBSHELL };

/* Says of the parts from `first` on that what follows may run without them, or outside them. */
static void end_reach(const struct scope *scope, guint first, enum reach reach)
{
    guint end = parts_so_far(scope);
    for (guint i = first; i < end; i++) {
        struct part *part = &g_array_index(scope->reader->parsed->parts, struct part, i);
        part->certain_end = MIN(part->certain_end, end);
        if (reach == ENDS_SUBSHELL)
            part->possible_end = MIN(part->possible_end, end);
    }
}

static bool is_any(TSNode node, const char *types)
{
    return word_in(ts_node_type(node), types);
}

/* By a cursor, because asking for each child by its index is quadratic. */
static GArray *children_and_tokens(TSNode node, const char *tokens)
{
    GArray *children = g_array_new(false, false, sizeof(TSNode));
    TSTreeCursor cursor = ts_tree_cursor_new(node);
    for (bool more = ts_tree_cursor_goto_first_child(&cursor); more;
         more = ts_tree_cursor_goto_next_sibling(&cursor)) {
        TSNode child = ts_tree_cursor_current_node(&cursor);
        if (ts_node_is_named(child) || is_any(child, tokens))
            g_array_append_val(children, child);
    }
    ts_tree_cursor_delete(&cursor);
    return children;
}

static GArray *children_of(TSNode node)
{
    return children_and_tokens(node, "");
}

#define CHILD(children, i) g_array_index(children, TSNode, i)

static char *unquote(TSNode node, const char *source)
{
    g_autofree char *raw = syntax_text(node, source);
    char *text = g_shell_unquote(raw + (g_str_has_prefix(raw, "$'") ? 1 : 0), NULL);
    return text ? text : g_steal_pointer(&raw);
}

static void add_word(GArray *words, TSNode node, struct scope scope)
{
    guint first = parts_so_far(&scope), expansions = scope.reader->expansions;
    walk(node, scope);
    struct word word = {keep(&scope, unquote(node, scope.source)),
                        scope.reader->expansions == expansions,
                        keep(&scope, syntax_text(node, scope.source)),
                        {first, parts_so_far(&scope)}};
    scope.reader->budget -= strlen(word.text) / 8; /* nested words repeat their text */
    g_array_append_val(words, word);
}

/* The code that a shell reads from a here-document, or from the echo before it. */
static char *script_on_stdin(const struct part *part, const struct scope *scope)
{
    if (syntax_is(scope->document, "heredoc_body"))
        return syntax_text(scope->document, scope->source);
    if (!ts_node_is_null(scope->document))
        return unquote(scope->document, scope->source);
    scope->reader->parsed->uncertain = true;
    if (part->input.first == part->input.end)
        return NULL;
    const struct part *feeder = command_part(scope->reader->parsed, part->input.end - 1);
    return part_runs(feeder, "echo printf") ? part_text(feeder, 1) : NULL;
}

static void add_part(enum part_kind kind, const struct word *words, guint count, struct scope scope)
{
    struct part part = {
        kind,          words,         count,     scope.input, scope.by_xargs, scope.input_code,
        scope.wrapper, scope.in_loop, G_MAXUINT, G_MAXUINT};
    if (!count || !descend(&scope, WRAPPER_DEPTH))
        return;
    g_array_append_val(scope.reader->parsed->parts, part);
    scope.wrapper = parts_so_far(&scope);
    scope.by_xargs |= part_runs(&part, "xargs parallel");
    for (struct wrapped inner = {0}; (inner = part_wrapped(&part, inner.end)).kind;) {
        if (inner.kind == WRAPS_COMMAND) {
            add_part(PART_COMMAND, words + inner.first, inner.end - inner.first, scope);
            continue;
        }
        g_autofree char *code =
            inner.kind == WRAPS_INPUT
                ? script_on_stdin(&part, &scope)
                : part_text(&(struct part){PART_COMMAND, words, inner.end}, inner.first);
        if (code)
            parse(code, scope);
        if (!part_runs(&part, "eval"))
            end_reach(&scope, scope.wrapper, ENDS_SUBSHELL);
    }
}

static GArray *words_new(void)
{
    return g_array_new(false, false, sizeof(struct word));
}

static void add_part_take(enum part_kind kind, GArray *words, struct scope scope)
{
    guint count = words->len;
    add_part(kind, keep(&scope, g_array_free(words, false)), count, scope);
}

static void walk_file_redirect(TSNode node, struct scope scope)
{
    g_autofree char *text = syntax_text(node, scope.source);
    const char *sign = text + strspn(text, "0123456789");
    TSNode target = syntax_field(node, "destination");
    g_autoptr(GArray) children = children_of(node);
    GArray *words = words_new();
    for (guint i = 0; i < children->len; i++)
        if (!syntax_is(CHILD(children, i), "file_descriptor"))
            add_word(words, CHILD(children, i), scope);
    *scope.misread |= words->len > 1;
    if (syntax_is(target, "process_substitution") ||
        (g_str_has_prefix(sign, ">&") && syntax_is(target, "number")))
        g_array_set_size(words, 0);
    add_part_take(*sign == '<' ? PART_READ : PART_WRITE, words, scope);
}

static bool is_redirect(TSNode node)
{
    return is_any(node, "file_redirect heredoc_redirect herestring_redirect");
}

/* Returns the scope of what they redirect. */
static struct scope walk_redirects(const GArray *children, struct scope scope)
{
    guint first = parts_so_far(&scope);
    for (guint i = 0; i < children->len; i++) {
        TSNode child = CHILD(children, i);
        if (!is_redirect(child))
            continue;
        g_autoptr(GArray) inside = children_of(child);
        for (guint j = 0; !syntax_is(child, "file_redirect") && j < inside->len; j++)
            if (syntax_is(child, "herestring_redirect") ||
                syntax_is(CHILD(inside, j), "heredoc_body"))
                scope.document = CHILD(inside, j);
        if (syntax_is(child, "herestring_redirect")) { /* as if it were echoed into a pipe */
            GArray *words = words_new();
            add_word(words, child, scope);
            add_part_take(PART_TEXT, words, scope);
        } else {
            walk(child, scope);
        }
    }
    bool feeds = false;
    for (guint i = first; i < parts_so_far(&scope); i++)
        feeds |= command_part(scope.reader->parsed, i)->kind != PART_WRITE;
    if (feeds) {
        scope.input = (struct part_range){
            scope.input.first < scope.input.end ? scope.input.first : first, parts_so_far(&scope)};
        scope.input_code = NULL;
    }
    return scope;
}

static void walk_statements(const GArray *children, struct scope scope)
{
    scope = walk_redirects(children, scope);
    guint first = parts_so_far(&scope);
    for (guint i = 0; i < children->len; i++) {
        if (is_any(CHILD(children, i), "elif_clause else_clause case_item"))
            end_reach(&scope, first, ENDS_CERTAINTY);
        if (!is_redirect(CHILD(children, i)))
            walk(CHILD(children, i), scope);
    }
}

static void add_words(GArray *words, TSNode node, struct scope scope)
{
    g_autoptr(GArray) children = children_of(node);
    for (guint i = 0; i < children->len; i++)
        add_word(words, CHILD(children, i), scope);
}

/* The grammar splits some words that bash does not, such as {a,b}\*, and skips an escaped space. */
static bool are_apart(TSNode left, TSNode right, const char *source)
{
    size_t end = ts_node_end_byte(left), start = ts_node_start_byte(right);
    return end < start && !g_strstr_len(source + end, start - end, "\\ ");
}

static void walk_command(TSNode node, const GArray *children, struct scope scope)
{
    GArray *words = words_new();
    bool plain = syntax_is(node, "command");
    guint first = parts_so_far(&scope);
    scope = walk_redirects(children, scope);
    if (!plain) { /* export, unset or [, whose name is a keyword */
        char *name = keep(&scope, syntax_text(ts_node_child(node, 0), scope.source));
        g_array_append_vals(words, &(struct word){name, true, name}, 1);
    }
    for (guint i = 0; i < children->len; i++) {
        TSNode child = CHILD(children, i);
        if (i && !is_redirect(child) && !are_apart(CHILD(children, i - 1), child, scope.source))
            scope.reader->parsed->advanced = true;
        if (plain && is_any(child, "variable_assignment subshell"))
            walk(child, scope);
        else if (syntax_is(child, "unary_expression")) /* the -f FILE of a test */
            add_words(words, child, scope);
        else if (!is_redirect(child))
            add_word(words, child, scope);
    }
    end_reach(&scope, first, ENDS_CERTAINTY); /* NAME=VALUE before a command is not for its words */
    add_part_take(PART_COMMAND, words, scope);
}

/* NAME=VALUE, or `for NAME in VALUES; do BODY; done`. */
static void walk_assignment(TSNode node, const GArray *children, struct scope scope)
{
    GArray *words = words_new();
    TSNode body = syntax_field(node, "body");
    for (guint i = 0; i < children->len; i++)
        if (!ts_node_eq(CHILD(children, i), body))
            add_word(words, CHILD(children, i), scope);
    add_part_take(PART_ASSIGNMENT, words, scope);
    scope.in_loop = true;
    if (!ts_node_is_null(body))
        walk(body, scope);
}

static const char subshells[] = "subshell command_substitution process_substitution";
static const char chains[] = "list pipeline redirected_statement", operators[] = "&& || | |&";

static void flatten_chain(TSNode node, struct scope scope, GArray *items)
{
    g_autoptr(GArray) children = children_and_tokens(node, operators);
    for (guint i = 0; i < children->len && descend(&scope, !i); i++) {
        if (is_any(CHILD(children, i), chains))
            flatten_chain(CHILD(children, i), scope, items);
        else
            g_array_append_val(items, CHILD(children, i));
    }
}

/* Walks the statement at item `at` with its redirections, and gives the next operator's place. */
static guint walk_stage(const GArray *items, guint at, struct scope scope)
{
    g_autoptr(GArray) stage = g_array_new(false, false, sizeof(TSNode));
    for (; at < items->len && !is_any(CHILD(items, at), operators); at++)
        g_array_append_val(stage, CHILD(items, at));
    walk_statements(stage, scope);
    return at;
}

/* The same for all the stages of a pipeline. */
static guint walk_pipeline(const GArray *items, guint at, struct scope scope)
{
    guint first = scope.input.first < scope.input.end ? scope.input.first : parts_so_far(&scope);
    size_t start = ts_node_start_byte(CHILD(items, at));
    for (bool piped = false;; at++, piped = true) {
        guint stage = parts_so_far(&scope);
        at = walk_stage(items, at, scope);
        bool more = at < items->len && is_any(CHILD(items, at), "| |&");
        if (piped || more)
            end_reach(&scope, stage, ENDS_SUBSHELL);
        if (!more)
            return at;
        size_t length = ts_node_start_byte(CHILD(items, at)) - start;
        scope.input = (struct part_range){first, parts_so_far(&scope)};
        scope.input_code =
            length > FEEDER_LIMIT ? NULL : keep(&scope, g_strndup(scope.source + start, length));
    }
}

static void walk_chain(TSNode node, struct scope scope)
{
    g_autoptr(GArray) items = g_array_new(false, false, sizeof(TSNode));
    flatten_chain(node, scope, items);
    guint at = items->len ? walk_pipeline(items, 0, scope) : 0, conditional = parts_so_far(&scope);
    while (at + 1 < items->len) {
        bool alternative = syntax_is(CHILD(items, at), "||");
        if (alternative)
            end_reach(&scope, conditional, ENDS_CERTAINTY);
        at = walk_pipeline(items, at + 1, scope);
        if (alternative)
            end_reach(&scope, conditional, ENDS_CERTAINTY);
    }
    end_reach(&scope, conditional, ENDS_CERTAINTY);
}

static void walk_heredoc(const GArray *children, struct scope scope)
{
    bool quoted = false;
    for (guint i = 0; i < children->len; i++) {
        TSNode child = CHILD(children, i);
        if (syntax_is(child, "heredoc_start")) {
            g_autofree char *delimiter = syntax_text(child, scope.source);
            quoted = strpbrk(delimiter, "'\"\\");
        } else if (!quoted || !syntax_is(child, "heredoc_body")) {
            walk(child, scope);
        }
        *scope.misread |= is_any(child, "word string raw_string concatenation");
    }
}

/* The grammar leaves some substitutions unparsed, as in a pattern or a here-document. */
static void check_leaf(TSNode node, const struct scope *scope)
{
    g_autofree char *text = syntax_text(node, scope->source);
    if (strchr(text, '`') || strstr(text, "$("))
        scope->reader->parsed->uncertain = true;
    if (syntax_is(node, "word") && strpbrk(text, "*?[{"))
        scope->reader->expansions++;
}

static void walk(TSNode node, struct scope scope)
{
    if (!descend(&scope, 1) || is_any(node, "comment raw_string"))
        return;
    guint first = parts_so_far(&scope);
    g_autoptr(GArray) children = children_of(node);
    g_autoptr(GArray) with_tokens = children_and_tokens(node, "& +=");
    scope.reader->parsed->advanced |=
        !is_any(node, plain_syntax) || with_tokens->len > children->len;
    if (is_any(node, "simple_expansion expansion command_substitution process_substitution "
                     "arithmetic_expansion brace_expression ansi_c_string"))
        scope.reader->expansions++;
    if (!children->len || syntax_is(node, "heredoc_body"))
        check_leaf(node, &scope);

    if (is_any(node, "command declaration_command unset_command test_command")) {
        walk_command(node, children, scope);
    } else if (is_any(node, "variable_assignment for_statement")) {
        walk_assignment(node, children, scope);
    } else if (is_any(node, chains)) {
        walk_chain(node, scope);
    } else if (syntax_is(node, "file_redirect")) {
        walk_file_redirect(node, scope);
    } else if (syntax_is(node, "heredoc_redirect")) {
        walk_heredoc(children, scope);
    } else {
        scope.input_code = NULL;
        scope.in_loop &= !is_any(node, subshells);
        walk_statements(children, scope);
    }

    if (is_any(node, subshells))
        end_reach(&scope, first, ENDS_SUBSHELL);
    if (is_any(node, "if_statement case_statement for_statement while_statement "
                     "function_definition heredoc_redirect"))
        end_reach(&scope, first, ENDS_CERTAINTY);
}

/* Redirections are where valid shell defeats the grammar, as in `cat <<E; ls`, `exec 3<>f` and
 * `kill 2>&1 -9 -1`. This drops them, with their here-documents, for a second reading. */
static char *without_redirections(const char *source)
{
    g_autoptr(pattern) redirection =
        pattern_new("(?<!<)<<-? *+['\"\\\\]?(\\w++)['\"]?(.*+\\n)(?:.*+\\n)*?\\t*+\\1$|"
                    "(?<![<>\\d])\\d*+(?:<>|&?>>?&?|<) *+[\\w./-]++",
                    PATTERN_MULTILINE, NULL);
    GString *plain = g_string_new(NULL);
    size_t done = 0;
    for (size_t start, end = 0; pattern_next(redirection, source, -1, &start, &end); done = end) {
        g_autofree char *rest_of_line = pattern_group(redirection, 2);
        g_string_append_len(plain, source + done, start - done);
        g_string_append(plain, rest_of_line ? rest_of_line : " ");
    }
    return g_string_free(g_string_append(plain, source + done), false);
}

static void parse(const char *source, struct scope scope)
{
    size_t length = strlen(source);
    if ((scope.reader->budget -= length + PARSE_COST) < 0)
        return;
    g_autoptr(TSTree) tree = syntax_parse(syntax_for_name("bash"), source, length);
    if (!tree) {
        scope.reader->budget = -1;
        return;
    }
    scope.source = source;
    scope.document = (TSNode){0};
    bool misread = false;
    scope.misread = &misread;
    walk(ts_tree_root_node(tree), scope);
    if (!ts_node_has_error(ts_tree_root_node(tree)) && !misread)
        return;
    scope.reader->parsed->uncertain = true;
    g_autofree char *plainer = without_redirections(source);
    if (!g_str_equal(plainer, source) && descend(&scope, WRAPPER_DEPTH))
        parse(plainer, scope);
}

/* The grammar ends a word at a control character, or at a continued line, where bash does not. */
static bool has_odd_spacing(const char *command)
{
    for (const char *at = command; *at; at++)
        if ((g_ascii_iscntrl(*at) && !strchr("\t\n", *at)) ||
            (at[0] != ' ' && at[1] == '\\' && at[2] == '\n'))
            return true;
    return false;
}

struct parsed_command *command_parse(const char *command, GError **error)
{
    if (!shell_command_fits(command, error))
        return NULL;
    g_autoptr(parsed_command) self = g_new0(struct parsed_command, 1);
    self->parts = g_array_new(false, false, sizeof(struct part));
    self->storage = g_ptr_array_new_with_free_func(g_free);
    struct reader reader = {self, PARSE_BUDGET};
    self->advanced = has_odd_spacing(command);
    parse(command, (struct scope){&reader});
    if (reader.budget >= 0)
        return g_steal_pointer(&self);
    error_set(error, "the command is nested too deeply to be checked; split it into simpler ones");
    return NULL;
}

void parsed_command_free(struct parsed_command *self)
{
    if (!self)
        return;
    g_array_unref(self->parts);
    g_ptr_array_unref(self->storage);
    g_free(self);
}
