/* One page that runs no script and loads nothing. */
#include "agent/export/export.h"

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
    g_string_append_printf(out,
                           "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                           "<meta name=\"viewport\" content=\"width=device-width\">\n"
                           "<meta http-equiv=\"Content-Security-Policy\" "
                           "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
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

static void add(GString *out, const struct block *block)
{
    if (block->kind == BLOCK_TURN) {
        append(out, "<h2>%s</h2>\n", block->title);
    } else if (block->kind == BLOCK_LINE) {
        append(out, "<p class=\"line\">%s</p>\n", block->title);
    } else if (block->kind == BLOCK_USER || block->kind == BLOCK_REPLY) {
        append(out, "<p class=\"%s\">%s</p>\n", block->kind == BLOCK_USER ? "user" : "reply",
               block->body);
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

const struct export_format export_html = {begin, add, "</html>\n"};
