/* Stricter than CommonMark about emphasis, because a programmer's prose is full of stars and
 * underscores that mean themselves: char *p, *.c, __init__. */
#include "agent/ui/terminal/render/markdown_inline.h"

#include "agent/ui/terminal/render/styled.h"

enum { LONGEST_SPAN = 1000 }; /* bounds the search for a closer, and so the time and the depth */

static const struct emphasis {
    const char *delimiter, *style;
} emphases[] = {
    {"***", BOLD ITALIC}, {"**", BOLD}, {"~~", STRUCK}, {"*", ITALIC}, {"_", ITALIC},
};

static size_t run_length(const char *at)
{
    return strspn(at, (char[]){*at, 0});
}

/* The next run of exactly `length` times `c`, outside any code span. */
static const char *find_run(const char *at, const char *limit, char c, size_t length)
{
    for (; at < limit && *at; at++) {
        if (*at != c && *at != '`')
            continue;
        size_t run = run_length(at);
        if (*at == c && run == length)
            return at;
        const char *closer = c == '`' || *at == c ? NULL : find_run(at + run, limit, '`', run);
        at = (closer ? closer : at) + run - 1;
    }
    return NULL;
}

static void append_nested(GString *out, const char *start, const char *end, const char *style,
                          const char *added)
{
    g_autofree char *inner = g_strndup(start, end - start);
    g_autofree char *both = g_strconcat(style, added, NULL);
    markdown_inline_render(out, inner, both);
    g_string_append(out, style);
}

/* Each append_ function returns the end of what it rendered, or NULL if `at` is not its kind. */

static const char *append_code(GString *out, const char *at, const char *limit, const char *style)
{
    size_t run = run_length(at);
    const char *closer = find_run(at + run, limit, '`', run);
    if (!closer)
        return NULL;
    g_string_append_printf(out, CYAN "%.*s" PLAIN "%s", (int)(closer - at - run), at + run, style);
    return closer + run;
}

static const char *append_link(GString *out, const char *at, const char *limit, const char *style)
{
    const char *middle = at[1] == '[' ? NULL : find_run(at + 1, limit, ']', 1);
    const char *end = middle && middle[1] == '(' ? memchr(middle, ')', limit - middle) : NULL;
    if (!end || memchr(at + 1, '[', middle - at) || memchr(middle, ' ', end - middle))
        return NULL;
    append_nested(out, at + 1, middle, style, UNDERLINE);
    int length = end - middle - 2;
    if (length != middle - at - 1 || strncmp(at + 1, middle + 2, length))
        g_string_append_printf(out, " " DIM "(%.*s)" PLAIN "%s", length, middle + 2, style);
    return end + 1;
}

static const char *append_emphasis(GString *out, const char *at, const char *limit,
                                   const char *style)
{
    size_t run = run_length(at);
    const struct emphasis *kind = emphases, *end = emphases + G_N_ELEMENTS(emphases);
    while (kind < end && (kind->delimiter[0] != *at || strlen(kind->delimiter) != run))
        kind++;
    if (kind == end || strchr(run == 1 ? " ./,)" : " /,)", at[run]))
        return NULL;
    const char *closer = at;
    do
        closer = find_run(closer + run, limit, *at, run);
    while (closer && (strchr(" /", closer[-1]) || g_ascii_isalnum(closer[run])));
    if (!closer)
        return NULL;
    append_nested(out, at + run, closer, style, kind->style);
    return closer + run;
}

static const char *append_span(GString *out, const char *at, char before, const char *style)
{
    if (!strchr("`[*_~", *at))
        return NULL;
    const char *limit = at + strnlen(at, LONGEST_SPAN);
    if (*at == '`')
        return append_code(out, at, limit, style);
    if (g_ascii_isalnum(before) || before == '/')
        return NULL;
    return *at == '[' ? append_link(out, at, limit, style) : append_emphasis(out, at, limit, style);
}

void markdown_inline_render(GString *out, const char *line, const char *style)
{
    g_string_append(out, style);
    for (const char *at = line, *end; *at; at = end) {
        if ((end = append_span(out, at, at > line ? at[-1] : ' ', style)))
            continue;
        bool escaped = at[0] == '\\' && at[1] && strchr("`*_~[]|#", at[1]);
        at += escaped;
        end = at + (!escaped && strchr("`*_~", *at) ? run_length(at) : 1);
        g_string_append_len(out, at, end - at);
    }
    g_string_append(out, PLAIN);
}
