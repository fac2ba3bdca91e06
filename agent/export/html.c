/* One page that runs no script and loads nothing. */
#include "agent/export/export.h"

#include "agent/ui/terminal/render/markdown.h"

enum { COLUMNS = 100 };

static const char style[] = {
#include "agent/export/page.css.inc"
};

/* Escapes each argument. */
G_GNUC_PRINTF(2, 3) static void append(GString *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *markup = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_string_append(out, markup);
}

static void begin(GString *out, const char *title)
{
    g_string_append_printf(
        out,
        "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" "
        "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n"
        "<style>\n%s</style>\n",
        style);
    append(out, "<title>%s</title>\n<h1>%s</h1>\n", title, title);
}

static void append_diff(GString *out, const char *diff)
{
    g_auto(GStrv) lines = g_strsplit(diff, "\n", -1);
    for (char **line = lines; *line; line++)
        append(out,
               **line == '+'   ? "<ins>%s</ins>\n"
               : **line == '-' ? "<del>%s</del>\n"
                               : "%s\n",
               *line);
}

/* As the terminal shows it. Each of its marks (styled.h) becomes a span, named by its letter. */
static void append_reply(GString *out, const char *text)
{
    g_autoptr(GString) styled = g_string_new(NULL);
    struct markdown markdown;
    markdown_init(&markdown);
    markdown_feed(&markdown, text, styled, COLUMNS);
    markdown_finish(&markdown, styled, COLUMNS);
    markdown_clear(&markdown);

    int open = 0;
    for (const char *at = styled->str; *at;) {
        int length = strcspn(at, "\1\n");
        g_autofree char *escaped = g_markup_escape_text(at, length);
        g_string_append(out, escaped);
        at += length;
        if (*at == '\1' && at[1] != '-') {
            append(out, "<span class=\"%c\">", at[1]);
            open++;
        } else {
            for (; open; open--)
                g_string_append(out, "</span>");
        }
        if (*at == '\n')
            g_string_append_c(out, '\n');
        at += strnlen(at, *at == '\1' ? 2 : 1);
    }
}

static void add(GString *out, const struct block *block)
{
    if (block->kind == BLOCK_TURN) {
        append(out, "<h2>%s</h2>\n", block->title);
    } else if (block->kind == BLOCK_LINE) {
        append(out, "<p class=\"line\">%s</p>\n", block->title);
    } else if (block->kind == BLOCK_USER) {
        append(out, "<p class=\"user\">%s</p>\n", block->body);
    } else if (block->kind == BLOCK_REPLY) {
        append_reply(g_string_append(out, "<p>"), block->body);
        g_string_append(out, "</p>\n");
    } else {
        append(out,
               block->failed ? "<details class=\"failed\"><summary>%s (failed)</summary><pre>\n"
                             : "<details><summary>%s</summary><pre>\n",
               block->title);
        if (block->kind == BLOCK_DIFF)
            append_diff(out, block->body);
        else
            append(out, "%s", block->body);
        g_string_append(out, "</pre></details>\n");
    }
}

static void add_image(GString *out, const char *data_url)
{
    append(out, "<p><img alt=\"\" src=\"%s\"></p>\n", data_url);
}

const struct export_format export_html = {begin, add, add_image, "</html>\n"};
