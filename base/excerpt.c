#include "base/excerpt.h"

#include "base/text.h"

void excerpt_init(struct excerpt *excerpt, size_t limit)
{
    *excerpt = (struct excerpt){g_string_new(NULL), g_string_new(NULL), limit, 0};
}

void excerpt_clear(struct excerpt *excerpt)
{
    if (excerpt->head) {
        g_string_free(excerpt->head, true);
        g_string_free(excerpt->tail, true);
    }
    *excerpt = (struct excerpt){0};
}

void excerpt_append(struct excerpt *excerpt, const char *bytes, size_t length)
{
    size_t half = excerpt->limit / 2;
    size_t to_head = MIN(length, half - excerpt->head->len);
    excerpt->total += length;
    g_string_append_len(excerpt->head, bytes, to_head);
    g_string_append_len(excerpt->tail, bytes + to_head, length - to_head);
    if (excerpt->tail->len > 4 * half) /* seldom, so that each byte moves about once */
        g_string_erase(excerpt->tail, 0, excerpt->tail->len - half);
}

char *excerpt_text(const struct excerpt *excerpt)
{
    const GString *head = excerpt->head, *tail = excerpt->tail;
    g_autoptr(GString) text = g_string_new_len(head->str, head->len);
    size_t start = 0;
    if (excerpt->total > excerpt->limit) {
        g_string_truncate(text, text_floor(head->str, head->len - MIN(head->len, 1)));
        start = text_floor(tail->str, tail->len - excerpt->limit / 2);
        g_string_append_printf(text, "\n[... %" G_GUINT64_FORMAT " bytes left out ...]\n",
                               excerpt->total - text->len - (tail->len - start));
    }
    g_string_append_len(text, tail->str + start, tail->len - start);
    return g_utf8_make_valid(text->str, text->len);
}
