#include "agent/export/export.h"

#include "agent/api.h"
#include "base/file.h"
#include "base/secret.h"
#include "base/text.h"
#include "context/image.h"

#include <errno.h>

enum { TITLE_LIMIT = 160 };

struct document {
    const struct history *history;
    const struct export_format *format;
    GString *out;
    GHashTable *calls; /* those with no result yet, by id */
    int fd, fault, turns;
};

bool export_flush(GString *out, int fd, int *fault)
{
    if (!*fault && !file_write_fd(fd, out->str, out->len))
        *fault = errno;
    g_string_truncate(out, 0);
    errno = *fault;
    return !*fault;
}

static void add(struct document *self, enum block_kind kind, const char *title, const char *body,
                bool failed)
{
    g_autofree char *safe_title = text_for_terminal(title), *safe_body = text_for_terminal(body);
    /* A log may be older than what is known to be secret. */
    g_autofree char *text = secret_redacted(safe_body);
    g_autofree char *line = secret_one_line(safe_title, TITLE_LIMIT);
    self->format->add(self->out, &(struct block){kind, line, g_strchomp(text), failed});
}

static void add_user(struct document *self, const cJSON *event)
{
    if (!json_get_bool(event, "steering")) {
        g_autofree char *title = g_strdup_printf("Turn %d", ++self->turns);
        add(self, BLOCK_TURN, title, "", false);
    }
    add(self, BLOCK_USER, "", json_get_text(event, "text"), false);
}

static void add_reply(struct document *self, const cJSON *event)
{
    if (!text_is_blank(json_get_text(event, "reasoning")))
        add(self, BLOCK_DETAIL, "Reasoning", json_get_text(event, "reasoning"), false);
    if (!text_is_blank(json_get_text(event, "text")))
        add(self, BLOCK_REPLY, "", json_get_text(event, "text"), false);
    json_foreach (call, json_get(event, "calls"))
        g_hash_table_insert(self->calls, g_strdup(json_get_text(call, "id")), json_copy(call));
}

static void add_result(struct document *self, const cJSON *event)
{
    const cJSON *call = g_hash_table_lookup(self->calls, json_get_text(event, "id"));
    const char *diff = json_get_string(event, "details.diff");
    const char *command = json_get_string(call, "arguments.command");
    const char *summary = json_get_string(call, "summary");
    g_autofree char *title =
        g_strjoin(" ", json_get_text(event, "tool"), summary ? summary : command, NULL);
    g_autofree char *body = command
                                ? g_strdup_printf("$ %s\n%s", command, json_get_text(event, "text"))
                                : g_strdup(diff ? diff : json_get_text(event, "text"));
    add(self, diff ? BLOCK_DIFF : BLOCK_DETAIL, title, body, json_get_bool(event, "failed"));
    g_hash_table_remove(self->calls, json_get_text(event, "id"));
}

static void add_images(struct document *self, const cJSON *event)
{
    json_foreach (image, json_get(event, "images")) {
        g_autofree char *url = image_data_url(self->history, image);
        if (url)
            self->format->add_image(self->out, url);
    }
}

static bool add_event(const cJSON *event, void *data)
{
    struct document *self = data;
    if (event_is(event, "user")) {
        add_user(self, event);
    } else if (event_is(event, "reply")) {
        add_reply(self, event);
    } else if (event_is(event, "call")) {
        cJSON *call = g_hash_table_lookup(self->calls, json_get_text(event, "id"));
        if (call)
            json_set(call, "summary", json_string(json_get_text(event, "summary")));
    } else if (event_is(event, "result")) {
        add_result(self, event);
    } else if (event_is(event, "note")) {
        g_autofree char *title = g_strconcat("Note from ", json_get_text(event, "source"), NULL);
        add(self, BLOCK_DETAIL, title, json_get_text(event, "text"), false);
    } else {
        g_autofree char *line = event_line(event);
        if (line)
            add(self, BLOCK_LINE, line, "", false);
    }
    add_images(self, event);
    return export_flush(self->out, self->fd, &self->fault);
}

static bool export_document(struct history *history, int fd, const struct export_format *format)
{
    g_autoptr(GHashTable) calls =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)cJSON_Delete);
    g_autoptr(GString) out = g_string_new(NULL);
    struct document document = {history, format, out, calls, fd};
    g_autofree char *title = g_strconcat("Stamina session ", history_id(history), NULL);
    format->begin(out, title);
    history_scan(history, NULL, 0, add_event, &document);
    return export_flush(g_string_append(out, format->end), fd, &document.fault);
}

static bool as_markdown(struct history *history, int fd)
{
    return export_document(history, fd, &export_markdown);
}

static bool as_html(struct history *history, int fd)
{
    return export_document(history, fd, &export_html);
}

exporter *exporter_named(const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    if (text_is_among(lower, "html|htm"))
        return as_html;
    if (text_is_among(lower, "atif|json"))
        return export_atif;
    return text_is_among(lower, "markdown|md") ? as_markdown : NULL;
}

exporter *exporter_for_file(const char *path)
{
    const char *dot = path ? strrchr(path, '.') : NULL;
    exporter *named = dot ? exporter_named(dot + 1) : NULL;
    return named ? named : as_markdown;
}
