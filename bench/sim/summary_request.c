#include "bench/sim/summary_request.h"

#include "base/pattern.h"

enum { MAX_HEADINGS = 20, BYTES_PER_WORD = 6 };

/* Appends `text` without the tagged spans that quote the past, such as <conversation>. */
static void append_instructions(GString *out, const char *text)
{
    g_autoptr(pattern) opening = pattern_new(
        "^<([\\w-]*(?:conversation|transcript|history|previous|prior|earlier)[\\w-]*)>$",
        PATTERN_MULTILINE, NULL);
    for (size_t start, end; pattern_find(opening, text, -1, 0);) {
        pattern_span(opening, 0, &start, &end);
        g_autofree char *name = pattern_group(opening, 1);
        g_autofree char *closing = g_strconcat("</", name, ">", NULL);
        const char *rest = g_strrstr(text + end, closing);
        g_string_append_len(out, text, (gssize)start);
        text = rest ? rest : text + end;
    }
    g_string_append_printf(out, "%s\n", text);
}

static void find_headings(GPtrArray *headings, const char *instructions)
{
    g_autoptr(pattern) heading = pattern_new("^#{1,4} .+", PATTERN_MULTILINE, NULL);
    size_t start, end = 0;
    while (headings->len < MAX_HEADINGS && pattern_next(heading, instructions, -1, &start, &end)) {
        g_autofree char *line = pattern_group(heading, 0);
        if (!g_ptr_array_find_with_equal_func(headings, line, g_str_equal, NULL))
            g_ptr_array_add(headings, g_steal_pointer(&line));
    }
    if (headings->len == 0)
        g_ptr_array_add(headings, g_strdup("## Summary"));
}

static size_t stated_limit(const char *instructions)
{
    g_autoptr(pattern) limit = pattern_new(
        "(?:at most|under|within|than|exceed) (?:about )?(\\d{2,7}) (?:(words)|tokens)", 0, NULL);
    if (!pattern_find(limit, instructions, -1, 0))
        return G_MAXSIZE;
    g_autofree char *number = pattern_group(limit, 1), *words = pattern_group(limit, 2);
    return g_ascii_strtoull(number, NULL, 10) * (words ? BYTES_PER_WORD : BYTES_PER_TOKEN);
}

void summary_request_init(struct summary_request *asked, const struct request *request)
{
    g_autoptr(GString) instructions = g_string_new(NULL);
    append_instructions(instructions, request_message(request, -1)->text);
    if (request_message(request, 0)->role == ROLE_SYSTEM && !json_get(request->body, "tools.0"))
        append_instructions(instructions, request_message(request, 0)->text);

    asked->headings = g_ptr_array_new_with_free_func(g_free);
    find_headings(asked->headings, instructions->str);
    asked->byte_limit = stated_limit(instructions->str);
}

void summary_request_clear(struct summary_request *asked)
{
    g_ptr_array_unref(asked->headings);
}
