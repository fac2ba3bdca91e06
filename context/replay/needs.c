#include "context/replay/needs.h"

#include "base/text.h"
#include "context/terms.h"

struct needs {
    GHashTable *seen;     /* text -> struct need, as it would be needed next */
    GHashTable *by_reply; /* seq -> GArray of struct need */
};

struct search {
    struct needs *needs;
    const char *directory;
    gint64 seq;
    size_t bytes;
    GArray *found; /* while calls are read; else NULL */
};

static void record(struct search *search, const char *text, enum need_kind kind)
{
    struct need *need = g_hash_table_lookup(search->needs->seen, text);
    if (!need) {
        need = g_new(struct need, 1);
        *need = (struct need){g_strdup(text), kind};
        g_hash_table_insert(search->needs->seen, (void *)need->text, need);
    } else if (search->found && need->source != search->seq) {
        g_array_append_val(search->found, *need);
    }
    need->source = search->seq;
    need->source_bytes = search->bytes;
}

static void record_term(const char *term, enum term_kind kind, void *search)
{
    static const enum need_kind kinds[] = {
        [TERM_PATH] = NEED_PATH, [TERM_NAME] = NEED_NAME, [TERM_VALUE] = NEED_VALUE};
    if (kind != TERM_WORD)
        record(search, term, kinds[kind]);
}

static void record_line(const char *line, void *data)
{
    struct search *search = data;
    terms_scan(line, search->directory, record_term, search);
    if (strlen(line) >= SHORTEST_DISTINCT_LINE && strchr(line, ' '))
        record(search, line, NEED_LINE);
}

static bool record_event(const cJSON *event, void *data)
{
    struct search *search = data;
    if (!text_is_among(json_get_text(event, "type"), "user|note|reply|result"))
        return true;
    const cJSON *calls = json_get(event, "calls");
    search->seq = event_seq(event);
    search->bytes = event_bytes(event);
    if (calls) {
        search->found = g_array_new(false, false, sizeof(struct need));
        json_foreach (call, calls)
            lines_scan_json(json_get(call, "arguments"), record_line, search);
        g_hash_table_insert(search->needs->by_reply, GSIZE_TO_POINTER(search->seq),
                            g_steal_pointer(&search->found));
    }
    lines_scan_json(json_get(event, "text"), record_line, search);
    return true;
}

struct needs *needs_find(struct history *session, const char *directory)
{
    struct needs *self = g_new(struct needs, 1);
    self->seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    self->by_reply = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    history_scan(session, NULL, 0, record_event, &(struct search){self, directory});
    return self;
}

void needs_free(struct needs *self)
{
    g_hash_table_unref(self->by_reply);
    g_hash_table_unref(self->seen);
    g_free(self);
}

const GArray *needs_of_reply(const struct needs *self, gint64 seq)
{
    return g_hash_table_lookup(self->by_reply, GSIZE_TO_POINTER(seq));
}

static bool holds(const char *text, const char *wanted, enum need_kind kind)
{
    return kind == NEED_LINE ? strstr(text, wanted) != NULL : term_occurs(wanted, text);
}

/* `text` as it reads inside a JSON string. */
static char *escape(const char *text)
{
    g_autoptr(cJSON) string = json_string(text);
    g_autofree char *quoted = json_print(string);
    return g_strndup(quoted + 1, strlen(quoted) - 2);
}

bool need_is_in_view(const struct need *need, const struct view *view)
{
    g_autofree char *escaped = escape(need->text);
    for (size_t i = view->messages->len; i-- > 0;) {
        const struct message *message = view_at(view, i);
        if (holds(message->text, need->text, need->kind))
            return true;
        for (size_t j = 0; message->role == ROLE_ASSISTANT && j < message->call_count; j++)
            if (holds(message->calls[j].arguments, escaped, need->kind))
                return true;
    }
    return holds(view->system, need->text, need->kind);
}
