/* The model's replies stay Markdown, but for HTML, images and links that are not to the web. All
 * else is literal. */
#include "agent/export/export.h"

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
    size_t longest = 2;
    for (const char *at = text; (at = strchr(at, '`')); at += strspn(at, "`"))
        longest = MAX(longest, strspn(at, "`"));
    g_autofree char *fence = g_strnfill(longest + 1, '`');
    g_string_append_printf(out, "%s%s\n%s\n%s\n", fence, language, text, fence);
}

/* The length of the code span that opens at `at`, or of its opening if nothing closes it. */
static size_t span_length(const char *at)
{
    size_t ticks = strspn(at, "`");
    for (const char *end = at + ticks; (end = strchr(end, '`')); end += strspn(end, "`"))
        if (strspn(end, "`") == ticks)
            return end + ticks - at;
    return ticks;
}

static bool starts_markup(const char *at)
{
    return *at == '<' || g_str_has_prefix(at, "![") || g_str_has_prefix(at, "]:") ||
           (g_str_has_prefix(at, "](") && !g_str_has_prefix(at, "](https://") &&
            !g_str_has_prefix(at, "](http://"));
}

/* Whether backticks make a span depends on all that is around them, so they alone never shield
 * markup. */
static void append_span(GString *out, const char *span, size_t length)
{
    size_t ticks = strspn(span, "`"), plain = 0;
    while (plain < length && !starts_markup(span + plain))
        plain++;
    if (length == ticks) {
        while (ticks--)
            g_string_append(out, "\\`");
    } else if (plain == length) {
        g_string_append_len(out, span, length);
    } else {
        g_autofree char *code = g_strndup(span + ticks, length - 2 * ticks);
        append_literal(g_string_append(out, "<code>"), code);
        g_string_append(out, "</code>");
    }
}

static void append_prose(GString *out, const char *line)
{
    for (size_t length; *line; line += length) {
        length = *line == '`' ? span_length(line) : *line == '\\' && line[1] ? 2 : 1;
        if (starts_markup(line))
            g_string_append_c(out, '\\');
        if (*line == '`')
            append_span(out, line, length);
        else
            g_string_append_len(out, line, length);
    }
    g_string_append_c(out, '\n');
}

/* Code is fenced anew at the margin, so that no fence stays open or means something else. */
static void append_reply(GString *out, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        size_t indent = strspn(*line, " ");
        const char mark[] = {(*line)[indent] == '~' ? '~' : '`', '\0'};
        size_t width = strspn(*line + indent, mark);
        const char *info = *line + indent + width;
        if (width < 3 || (*mark == '`' && strchr(info, '`'))) {
            append_prose(out, *line);
            continue;
        }
        g_autoptr(GString) code = g_string_new(NULL);
        while (line[1] && (line++, strspn(*line + strspn(*line, " "), mark) < width))
            g_string_append_printf(code, "%s\n", *line + MIN(indent, strspn(*line, " ")));
        append_fenced(out, strchr(info, '`') ? "" : info, g_strchomp(code->str));
    }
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

const struct export_format export_markdown = {begin, add, ""};
