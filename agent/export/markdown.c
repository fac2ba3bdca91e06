/* The model's replies stay Markdown, except for HTML, images and links that are not to the web,
 * which become text. Everything else in a session is written as literal text. */
#include "agent/export/export.h"

#include "base/fence.h"
#include "base/pattern.h"
#include "base/text.h"

#include <cmark.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cmark_node, cmark_node_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cmark_iter, cmark_iter_free)

static void append_literal(GString *out, const char *text)
{
    for (; *text; text++) {
        if (strchr("\\`*_[]<>&~|$", *text))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *text);
    }
}

static void append_fenced(GString *out, const char *language, const char *text)
{
    g_autofree char *block = fence_block(text, language);
    g_string_append(out, block);
}

static bool is_unsafe(cmark_node *node)
{
    cmark_node_type type = cmark_node_get_type(node);
    const char *text = cmark_node_get_literal(node);
    if (type == CMARK_NODE_LINK)
        return !pattern_occurs("^https?://", cmark_node_get_url(node));
    if (type == CMARK_NODE_CODE) /* in a table, a bar ends the span and exposes the rest */
        return strchr(text, '|') && strpbrk(text, "<[");
    if (type == CMARK_NODE_HTML_BLOCK) /* cmark itself writes this one after a list */
        return !text_equal(text, "<!-- end list -->\n");
    return type == CMARK_NODE_HTML_INLINE || type == CMARK_NODE_IMAGE;
}

static void replace_with_text(cmark_node *node)
{
    bool is_block = cmark_node_get_type(node) == CMARK_NODE_HTML_BLOCK;
    cmark_node *text = cmark_node_new(is_block ? CMARK_NODE_CODE_BLOCK : CMARK_NODE_TEXT);
    const char *url = cmark_node_get_url(node);
    g_autofree char *target = url ? g_strdup_printf(" (%s)", url) : NULL;
    cmark_node_set_literal(text, url ? target : cmark_node_get_literal(node));
    cmark_node_set_fence_info(text, "html");
    while (cmark_node_first_child(node))
        cmark_node_insert_before(node, cmark_node_first_child(node));
    cmark_node_replace(node, text);
    cmark_node_free(node);
}

/* Returns whether `document` had any unsafe node. */
static bool sanitise(cmark_node *document)
{
    bool changed = false;
    g_autoptr(cmark_iter) iter = cmark_iter_new(document);
    for (cmark_event_type event; (event = cmark_iter_next(iter)) != CMARK_EVENT_DONE;) {
        cmark_node *node = cmark_iter_get_node(iter);
        if ((event == CMARK_EVENT_EXIT || cmark_node_get_literal(node)) && is_unsafe(node)) {
            replace_with_text(node);
            changed = true;
        }
    }
    return changed;
}

/* cmark knows no tables. A viewer that does pairs backticks within each cell. */
static bool has_unsafe_cell(const char *text)
{
    if (!pattern_occurs("(?m)^[ \\t>|:-]*(-[ \\t:]*\\||\\|[ \\t:]*-)[ \\t|:-]*$", text))
        return false;
    g_autoptr(GString) cells = g_string_new(NULL);
    g_auto(GStrv) pieces = g_strsplit_set(text, "|\n", 0);
    for (char **piece = pieces; *piece; piece++)
        g_string_append_printf(cells, "x %s\n\n", *piece);
    g_autoptr(cmark_node) document = cmark_parse_document(cells->str, cells->len, 0);
    return sanitise(document);
}

/* Appends `text` unless it has an unsafe node, or an open fence that would swallow a heading. */
static bool append_if_safe(GString *out, const char *text)
{
    g_autofree char *followed = g_strconcat(text, "\n\n# next", NULL);
    g_autoptr(cmark_node) document = cmark_parse_document(followed, strlen(followed), 0);
    if (!cmark_node_get_heading_level(cmark_node_last_child(document)) || sanitise(document) ||
        has_unsafe_cell(text))
        return false;
    g_string_append_printf(out, "%s\n", text);
    return true;
}

/* A reply is copied unchanged unless it is unsafe, or could affect its neighbours through an
 * indent or a link definition. cmark's output is checked too, as it misses some escapes. */
static void append_reply(GString *out, const char *text)
{
    if (!g_ascii_isspace(*text) && !strstr(text, "]:") && append_if_safe(out, text))
        return;
    text += strspn(text, " \t\n");
    g_autoptr(cmark_node) document = cmark_parse_document(text, strlen(text), 0);
    sanitise(document);
    g_autofree char *rewritten = cmark_render_commonmark(document, 0, 0);
    if (!append_if_safe(out, g_strchomp(rewritten)))
        append_fenced(out, "markdown", text);
}

static void begin(GString *out, const char *title)
{
    append_literal(g_string_append(out, "# "), title);
    g_string_append_c(out, '\n');
}

static void add(GString *out, const struct block *block)
{
    g_string_append_c(out, '\n');
    if (block->kind == BLOCK_REPLY) {
        append_reply(out, block->body);
    } else if (block->kind == BLOCK_USER) {
        append_fenced(g_string_append(out, "**User**\n\n"), "text", block->body);
    } else if (block->kind == BLOCK_TURN || block->kind == BLOCK_LINE) {
        append_literal(g_string_append(out, block->kind == BLOCK_TURN ? "## " : "> "),
                       block->title);
        g_string_append_c(out, '\n');
    } else {
        append_literal(g_string_append(out, "#### "), block->title);
        g_string_append(out, block->failed ? " (failed)\n\n" : "\n\n");
        append_fenced(out, block->kind == BLOCK_DIFF ? "diff" : "text", block->body);
    }
}

static void add_image(GString *out, const char *data_url)
{
    g_string_append_printf(out, "\n![](%s)\n", data_url);
}

const struct export_format export_markdown = {begin, add, add_image, ""};
