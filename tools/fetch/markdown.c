/* The reader is a model that pays for each token. So structure is kept (headings, lists, tables and
 * code), emphasis is not, nothing is escaped, and each link's URL is given only once. */
#include "tools/fetch/markdown.h"

#include "base/fence.h"
#include "base/pattern.h"
#include "base/text.h"
#include "tools/fetch/html.h"
#include "tools/fetch/prose.h"

enum { MENU_LINKS = 30, LONGEST_CELL = 1500 /* bytes */ };

struct page {
    struct prose prose;
    GUri *base;
    const char *fragment; /* or NULL, also once it is found */
    size_t anchor;        /* where in the text it was found */
    GHashTable *linked;   /* the URLs that were given, without their fragments */
    bool in_link, keeps_navigation;
    int menu_links;
};

static void write_node(struct page *page, const GumboNode *node);

static void mark_anchor(struct page *page, const GumboNode *node)
{
    const char *name = dom_tag(node) == GUMBO_TAG_A ? dom_attribute(node, "name") : "";
    if (text_is_blank(page->fragment) || (!text_equal(page->fragment, dom_attribute(node, "id")) &&
                                          !text_equal(page->fragment, name)))
        return;
    /* The anchor may be in the midst of its heading or row. */
    const GString *text = page->prose.text;
    const char *line = page->prose.breaks ? NULL : strrchr(text->str, '\n');
    page->anchor = line ? (size_t)(line - text->str) : text->len;
    page->fragment = NULL;
}

static void write_children(struct page *page, const GumboNode *node)
{
    dom_foreach (child, node)
        write_node(page, child);
}

static void write_block(struct page *page, const GumboNode *node, int newlines)
{
    prose_break(&page->prose, newlines);
    write_children(page, node);
    prose_break(&page->prose, newlines);
}

static bool write_between(struct page *page, const GumboNode *node, const char *opening,
                          const char *closing)
{
    struct prose_mark mark = prose_open(&page->prose, opening);
    write_children(page, node);
    return prose_close(&page->prose, mark, closing);
}

static void write_on_one_line(struct page *page, const GumboNode *node, const char *opening)
{
    bool was = page->prose.one_line;
    page->prose.one_line = true;
    write_between(page, node, opening, "");
    page->prose.one_line = was;
}

static void write_indented(struct page *page, const GumboNode *node, const char *indent,
                           const char *bullet)
{
    prose_break(&page->prose, 1);
    struct prose_mark mark = prose_indent(&page->prose, indent, bullet);
    write_children(page, node);
    prose_close(&page->prose, mark, "");
    prose_break(&page->prose, 1);
}

/* Links. */

/* The caller's absolute URL, or NULL for one that cannot be fetched or whose page was given. */
static char *new_url(const struct page *page, const char *reference)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(reference));
    g_autoptr(GUri) uri = g_uri_parse_relative(
        page->base, trimmed, G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED, NULL);
    if (!*trimmed || *trimmed == '#' || !uri || !text_is_among(g_uri_get_scheme(uri), "http|https"))
        return NULL;
    g_autofree char *whole_page = g_uri_to_string_partial(uri, G_URI_HIDE_FRAGMENT);
    return g_hash_table_contains(page->linked, whole_page) ? NULL : g_uri_to_string(uri);
}

static void remember_url(struct page *page, const char *url)
{
    g_hash_table_add(page->linked, g_strndup(url, strcspn(url, "#")));
}

static bool is_block_of_text(const GumboNode *node, G_GNUC_UNUSED const void *data)
{
    GumboTag tag = dom_tag(node);
    return tag == GUMBO_TAG_PRE || tag == GUMBO_TAG_TABLE ||
           (tag >= GUMBO_TAG_H1 && tag <= GUMBO_TAG_H6);
}

static void write_link(struct page *page, const GumboNode *node)
{
    g_autofree char *url = page->in_link ? NULL : new_url(page, dom_attribute(node, "href"));
    if (!url) {
        write_children(page, node);
        return;
    }
    bool is_card = dom_find(node, is_block_of_text, NULL);
    g_autofree char *closing = g_strdup_printf("%s(%s)", is_card ? " " : "]", url);
    page->in_link = true;
    if (write_between(page, node, is_card ? "" : "[", closing))
        remember_url(page, url);
    page->in_link = false;
}

static void write_image(struct page *page, const GumboNode *node)
{
    g_autofree char *url = page->in_link ? NULL : new_url(page, dom_attribute(node, "src"));
    g_autofree char *closing = url ? g_strdup_printf("](%s)", url) : g_strdup("");
    struct prose_mark mark = prose_open(&page->prose, url ? "![" : "");
    prose_words(&page->prose, dom_attribute(node, "alt"));
    if (prose_close(&page->prose, mark, closing) && url)
        remember_url(page, url);
}

/* For a frame, and for a page that only leads to another. */
static void write_pointer(struct page *page, const char *label, const char *reference)
{
    g_autofree char *url = new_url(page, reference);
    g_autofree char *line = url ? g_strdup_printf("[%s](%s)", label, url) : NULL;
    prose_break(&page->prose, 1);
    prose_words(&page->prose, line ? line : "");
    prose_break(&page->prose, 1);
}

static void write_menu_links(struct page *page, const GumboNode *node)
{
    if (dom_is_unread(node) || page->menu_links == MENU_LINKS)
        return;
    g_autofree char *url =
        dom_tag(node) == GUMBO_TAG_A ? new_url(page, dom_attribute(node, "href")) : NULL;
    g_autofree char *text = url ? dom_plain_text(node) : NULL;
    if (!text_is_blank(text)) {
        g_autofree char *label = text_one_line(text, 80);
        prose_break(&page->prose, page->menu_links ? 1 : 2);
        prose_words(&page->prose, page->menu_links++ ? "" : "Links in the site's menus:");
        write_pointer(page, label, url);
        remember_url(page, url);
    }
    dom_foreach (child, node)
        write_menu_links(page, child);
}

/* Code. */

static char *language_of(const GumboNode *pre)
{
    static struct pattern *named;
    if (!named)
        named = pattern_new(
            "(?:^| )(?:lang(?:uage)?|highlight(?:-source)?)-(?!default|none)([\\w+]+)", 0, NULL);
    const GumboNode *around[] = {dom_find_tag(pre, GUMBO_TAG_CODE), pre, pre->parent,
                                 pre->parent->parent};
    for (size_t i = 0; i < G_N_ELEMENTS(around); i++)
        if (around[i] && pattern_find(named, dom_attribute(around[i], "class"), -1, 0))
            return pattern_group(named, 1);
    return g_strdup("");
}

static void write_code_block(struct page *page, const GumboNode *node)
{
    g_autofree char *code = g_strchomp(dom_plain_text(node));
    if (!*code)
        return;
    g_autofree char *fence = fence_for(code, 3), *language = language_of(node);
    g_autofree char *block =
        g_strconcat(fence, language, "\n", code + strspn(code, "\n"), "\n", fence, NULL);
    prose_break(&page->prose, 2);
    prose_verbatim(&page->prose, block);
    prose_break(&page->prose, 2);
}

static void write_code(struct page *page, const GumboNode *node)
{
    if (dom_find_tag(node, GUMBO_TAG_PRE)) {
        write_children(page, node);
        return;
    }
    g_autofree char *code = dom_plain_text(node), *fence = fence_for(code, 1);
    struct prose_mark mark = prose_open(&page->prose, fence);
    prose_words(&page->prose, code);
    prose_close(&page->prose, mark, fence);
}

/* Lists and tables. */

static void write_list(struct page *page, const GumboNode *list)
{
    const char *start = dom_attribute(list, "start");
    int number = *start ? (int)CLAMP(g_ascii_strtoll(start, NULL, 10), 0, 1000000) : 1;
    int newlines = page->prose.indent->len ? 1 : 2;
    prose_break(&page->prose, newlines);
    size_t length_before = page->prose.text->len;
    dom_foreach (item, list) {
        if (dom_tag(item) != GUMBO_TAG_LI || dom_is_unread(item)) {
            write_node(page, item);
            continue;
        }
        g_autofree char *bullet =
            dom_tag(list) == GUMBO_TAG_OL ? g_strdup_printf("%d. ", number++) : g_strdup("- ");
        g_autofree char *indent = g_strnfill(strlen(bullet), ' ');
        mark_anchor(page, item);
        if (page->prose.text->len > length_before) /* no blank line between items */
            page->prose.breaks = MIN(page->prose.breaks, 1);
        write_indented(page, item, indent, bullet);
    }
    prose_break(&page->prose, newlines);
}

static bool is_cell(const GumboNode *node)
{
    return (dom_tag(node) == GUMBO_TAG_TD || dom_tag(node) == GUMBO_TAG_TH) && !dom_is_unread(node);
}

static bool outgrows_a_row(const GumboNode *node, const void *table)
{
    if (node != table && is_block_of_text(node, NULL))
        return true;
    g_autofree char *text = is_cell(node) ? dom_plain_text(node) : NULL;
    return text && strlen(text) > LONGEST_CELL;
}

static void write_row(struct page *page, const GumboNode *row)
{
    prose_break(&page->prose, 1);
    mark_anchor(page, row);
    dom_foreach (cell, row) {
        if (!is_cell(cell))
            continue;
        prose_words(&page->prose, "| ");
        mark_anchor(page, cell);
        write_on_one_line(page, cell, "");
        prose_words(&page->prose, " ");
        gint64 span = g_ascii_strtoll(dom_attribute(cell, "colspan"), NULL, 10);
        for (gint64 i = 1; i < MIN(span, 20); i++)
            prose_words(&page->prose, "| ");
    }
    prose_words(&page->prose, dom_child(row, 0) ? "|" : "");
}

static void write_rows(struct page *page, const GumboNode *node)
{
    dom_foreach (child, node) {
        if (dom_is_unread(child))
            continue;
        if (dom_tag(child) == GUMBO_TAG_TR)
            write_row(page, child);
        else if (dom_tag(child) == GUMBO_TAG_CAPTION)
            write_block(page, child, 1);
        else
            write_rows(page, child);
    }
}

/* A table that lays out a page, or whose cells hold code, is written as plain blocks. */
static void write_table(struct page *page, const GumboNode *table)
{
    prose_break(&page->prose, 2);
    if (dom_find(table, outgrows_a_row, table))
        write_children(page, table);
    else
        write_rows(page, table);
    prose_break(&page->prose, 2);
}

/* Elements. */

static void write_heading(struct page *page, const GumboNode *node)
{
    static const char marks[] = "###### ";
    prose_break(&page->prose, 2);
    write_on_one_line(page, node, marks + (GUMBO_TAG_H6 - dom_tag(node)));
    prose_break(&page->prose, 2);
}

/* The newlines around an element that needs nothing else. */
static int breaks_around(GumboTag tag)
{
    const char *name = gumbo_normalized_tagname(tag);
    if (text_is_among(name, "p|dl|hr|section|article|aside|header|footer|figure|details|address|"
                            "fieldset|form|center|tr"))
        return 2;
    if (text_is_among(name, "br|div|dt|li|td|th|caption|figcaption|summary|legend|main|nav|button"))
        return 1;
    return 0;
}

static void write_element(struct page *page, const GumboNode *node)
{
    switch (dom_tag(node)) {
    case GUMBO_TAG_H1 ... GUMBO_TAG_H6:
        return write_heading(page, node);
    case GUMBO_TAG_A:
        return write_link(page, node);
    case GUMBO_TAG_IMG:
        return write_image(page, node);
    case GUMBO_TAG_PRE:
    case GUMBO_TAG_XMP:
    case GUMBO_TAG_TEXTAREA:
        return write_code_block(page, node);
    case GUMBO_TAG_CODE:
    case GUMBO_TAG_KBD:
    case GUMBO_TAG_SAMP:
    case GUMBO_TAG_TT:
        return write_code(page, node);
    case GUMBO_TAG_UL:
    case GUMBO_TAG_OL:
        return write_list(page, node);
    case GUMBO_TAG_TABLE:
        return write_table(page, node);
    case GUMBO_TAG_BLOCKQUOTE:
        prose_break(&page->prose, 2);
        write_indented(page, node, "> ", NULL);
        return prose_break(&page->prose, 2);
    case GUMBO_TAG_DD:
        return write_indented(page, node, "  ", "  ");
    case GUMBO_TAG_SUP:
        return (void)write_between(page, node, "^", "");
    case GUMBO_TAG_DEL:
    case GUMBO_TAG_S:
    case GUMBO_TAG_STRIKE:
        return (void)write_between(page, node, "~~", "~~");
    case GUMBO_TAG_FRAME:
        return write_pointer(page, "A frame", dom_attribute(node, "src"));
    default:
        if (breaks_around(dom_tag(node)))
            return write_block(page, node, breaks_around(dom_tag(node)));
        return write_children(page, node);
    }
}

static void write_node(struct page *page, const GumboNode *node)
{
    if (dom_text(node))
        prose_words(&page->prose, dom_text(node));
    if (node->type != GUMBO_NODE_ELEMENT)
        return;
    mark_anchor(page, node);
    if (dom_is_unread(node) || (dom_is_navigation(node) && !page->keeps_navigation))
        return;
    if (*dom_attribute(node, "alttext")) /* a formula's source */
        prose_words(&page->prose, dom_attribute(node, "alttext"));
    else
        write_element(page, node);
}

/* The page. */

static bool is_refresh(const GumboNode *node, G_GNUC_UNUSED const void *data)
{
    return !g_ascii_strcasecmp(dom_attribute(node, "http-equiv"), "refresh") &&
           strchr(dom_attribute(node, "content"), '=');
}

static void write_head(struct page *page, const GumboNode *head)
{
    const GumboNode *title = dom_find_tag(head, GUMBO_TAG_TITLE);
    const GumboNode *refresh = dom_find(head, is_refresh, NULL);
    if (title)
        write_on_one_line(page, title, "Title: ");
    if (refresh) {
        g_autofree char *target = g_strdup(strchr(dom_attribute(refresh, "content"), '=') + 1);
        write_pointer(page, "This page redirects", g_strdelimit(target, "'\"", ' '));
    }
    prose_break(&page->prose, 2);
}

static void page_init(struct page *page, const GumboNode *head, const char *url)
{
    const GUriFlags flags = G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED;
    const GumboNode *base = dom_find_tag(head, GUMBO_TAG_BASE);
    g_autoptr(GUri) own = g_uri_parse(url, flags, NULL);
    *page = (struct page){
        .base = g_uri_parse_relative(own, base ? dom_attribute(base, "href") : "", flags, NULL),
        .fragment = strchr(url, '#') ? strchr(url, '#') + 1 : NULL,
        .linked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    prose_init(&page->prose);
    remember_url(page, url);
}

char *markdown_of_page(const GumboNode *root, const char *url)
{
    struct page page;
    const GumboNode *head = dom_find_tag(root, GUMBO_TAG_HEAD), *content = dom_main_content(root);
    page_init(&page, head, url);
    write_head(&page, head);
    size_t head_length = page.prose.text->len;
    write_node(&page, content);
    /* A table of contents may be nothing but navigation. */
    page.keeps_navigation = page.prose.text->len == head_length;
    if (page.keeps_navigation)
        write_node(&page, root);
    if (page.prose.text->len == head_length)
        prose_words(&page.prose,
                    "[The page has no text. It may need JavaScript, which is not run.]");
    write_menu_links(&page, root);

    /* A block of code may hold that character too. */
    g_strdelimit(page.prose.text->str, (char[]){HTML_ANCHOR, 0}, ' ');
    if (page.anchor)
        g_string_insert_c(page.prose.text, page.anchor, HTML_ANCHOR);
    char *text = g_strdup(page.prose.text->str);
    prose_clear(&page.prose);
    g_clear_pointer(&page.base, g_uri_unref);
    g_hash_table_unref(page.linked);
    return text;
}
