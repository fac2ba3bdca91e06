/* The log is the only durable state, and this file keeps in memory just what the next request
 * needs: the setup, the last compaction and the events since its cut. So memory does not grow with
 * the session. An event is printed and parsed again before it is used, so that a running session
 * holds exactly what a resumed one would read. A rewind is an appended event that hides earlier
 * ones. */
#include "context/log/history.h"

#include "base/error.h"
#include "base/secret.h"
#include "base/text.h"
#include "context/log/log.h"
#include "context/log/sessions.h"
#include "context/view.h"

struct history {
    struct log *log;
    char *id, *folder;
    cJSON *header; /* the "session" event, until the first event is recorded */
    GPtrArray *events;
    cJSON *compaction, *setup;
    struct view *view;  /* made on first use */
    GHashTable *states; /* the "state" events read so far, by interned key */
    int turns;
    history_listener *listener;
    void *listener_data;
};

static struct history *history_wrap(struct log *log)
{
    struct history *self = g_new0(struct history, 1);
    self->log = log;
    self->id = sessions_id(log->path);
    self->folder = g_strconcat(log->path, ".d", NULL);
    self->events = g_ptr_array_new_with_free_func((GDestroyNotify)cJSON_Delete);
    self->states = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)cJSON_Delete);
    return self;
}

struct history *history_new(const char *directory)
{
    g_autofree char *path = sessions_new_path(directory);
    return history_new_at(path, directory);
}

struct history *history_new_at(const char *path, const char *directory)
{
    struct history *self = history_wrap(log_new(path));
    self->header = json_object("version", json_number(LOG_VERSION), "id", json_string(self->id),
                               "directory", json_string(directory), NULL);
    return self;
}

struct history *history_new_in_memory(void)
{
    struct history *self = history_wrap(log_new("memory"));
    self->log->writer = false;
    return self;
}

void history_free(struct history *self)
{
    log_flush(self->log, false, NULL);
    log_free(self->log);
    g_clear_pointer(&self->view, view_free);
    g_ptr_array_unref(self->events);
    g_hash_table_unref(self->states);
    cJSON_Delete(self->header);
    cJSON_Delete(self->compaction);
    cJSON_Delete(self->setup);
    g_free(self->id);
    g_free(self->folder);
    g_free(self);
}

static bool is_conversation(const char *type)
{
    static const char *const types[] = {"user",   "note",       "reply", "call",
                                        "result", "image_mask", NULL};
    return g_strv_contains(types, type);
}

static void replace(cJSON **slot, cJSON *value)
{
    cJSON_Delete(*slot);
    *slot = value;
}

/* The last intact record of a type, and of a key if that is given. */
static cJSON *read_last(struct history *self, const char *type, const char *key, bool even_rewound)
{
    type = g_intern_static_string(type);
    cJSON *record = NULL;
    for (guint i = self->log->entries->len; !record && i-- > 0;) {
        const struct log_entry *entry = log_at(self->log, i);
        if (entry->type == type && (!key || entry->key == key) && (even_rewound || !entry->rewound))
            record = log_read(self->log, entry);
    }
    return record;
}

/* Marks the entries that a rewind hides. It goes backward, because a rewind can hide another. */
static void mark_rewound(struct log *log)
{
    gint64 cutoff = G_MAXINT64;
    for (guint i = log->entries->len; i-- > 0;) {
        struct log_entry *entry = log_at(log, i);
        entry->rewound = entry->seq > cutoff;
        if (!entry->rewound && text_equal(entry->type, "rewind")) {
            g_autoptr(cJSON) rewind = log_read(log, entry);
            cutoff = json_get_int(rewind, "to", cutoff);
        }
    }
}

static void load(struct history *self)
{
    mark_rewound(self->log);
    replace(&self->setup, read_last(self, "setup", NULL, true));
    replace(&self->compaction, read_last(self, "compaction", NULL, false));
    g_autoptr(cJSON) user = read_last(self, "user", NULL, false);
    self->turns = json_get_int(user, "turn", 0);

    gint64 keep_from = json_get_int(self->compaction, "keep_from", 0);
    g_ptr_array_set_size(self->events, 0);
    for (guint i = 0; i < self->log->entries->len; i++) {
        const struct log_entry *entry = log_at(self->log, i);
        bool is_live = entry->seq >= keep_from && !entry->rewound && is_conversation(entry->type);
        cJSON *event = is_live ? log_read(self->log, entry) : NULL;
        if (event)
            g_ptr_array_add(self->events, event);
    }
}

struct history *history_open(const char *path, bool writer, GError **error)
{
    struct log *log = log_open(path, writer, error);
    if (!log)
        return NULL;
    g_autoptr(history) self = history_wrap(log);
    g_autoptr(cJSON) header = read_last(self, "session", NULL, true);
    if (json_get_int(header, "version", LOG_VERSION) > LOG_VERSION) {
        error_set(error, "%s was written by a later release of Stamina; upgrade to open it", path);
        return NULL;
    }
    load(self);
    return g_steal_pointer(&self);
}

const char *history_id(const struct history *self)
{
    return self->id;
}

const char *history_path(const struct history *self)
{
    return self->log->path;
}

const char *history_folder(const struct history *self)
{
    return self->folder;
}

int history_damage(const struct history *self)
{
    return self->log->damaged;
}

void history_listen(struct history *self, history_listener *listener, void *data)
{
    self->listener = listener;
    self->listener_data = data;
}

/* Builds an event, and returns it as the log would give it back: valid UTF-8, and redacted. */
static cJSON *compose(gint64 seq, const char *type, cJSON *fields, GString *line)
{
    g_autoptr(cJSON) event =
        json_object("seq", seq ? json_number(seq) : NULL, "type", json_string(type), NULL);
    json_foreach (field, fields)
        json_set(event, field->string, json_copy(field));
    cJSON_Delete(fields);
    gint64 milliseconds = g_get_real_time() / 1000;
    json_set(event, "time", json_number(milliseconds));
    secret_redact_json(event, "native");
    g_autofree char *text = json_print(event);
    g_string_assign(line, text);
    cJSON *reread = json_parse(line->str, line->len, NULL);
    return reread ? reread : g_steal_pointer(&event);
}

static void forget_before(struct history *self, gint64 seq)
{
    guint count = 0;
    while (count < self->events->len && event_seq(self->events->pdata[count]) < seq)
        count++;
    g_ptr_array_remove_range(self->events, 0, count);
}

static void apply_take(struct history *self, const char *type, cJSON *event)
{
    if (text_is_among(type, "compaction|setup|rewind|image_mask"))
        g_clear_pointer(&self->view, view_free);
    if (text_equal(type, "user"))
        self->turns = json_get_int(event, "turn", self->turns);
    if (is_conversation(type)) {
        g_ptr_array_add(self->events, event);
    } else if (text_equal(type, "compaction")) {
        replace(&self->compaction, event);
        forget_before(self, json_get_int(event, "keep_from", 0));
    } else if (text_equal(type, "setup")) {
        replace(&self->setup, event);
    } else if (text_equal(type, "state")) {
        g_hash_table_insert(self->states, (void *)g_intern_string(json_get_text(event, "key")),
                            event);
    } else {
        if (text_equal(type, "rewind"))
            load(self);
        cJSON_Delete(event);
    }
}

gint64 history_record(struct history *self, const char *type, cJSON *fields)
{
    if (self->header)
        history_record(self, "session", g_steal_pointer(&self->header));
    g_autoptr(GString) line = g_string_new(NULL);
    cJSON *event = compose(self->log->last + 1, type, fields, line);
    log_append(self->log, line->str);
    log_flush(self->log, false, NULL);
    if (self->listener)
        self->listener(event, self->listener_data);
    apply_take(self, type, event);
    return self->log->last;
}

void history_announce(struct history *self, const char *type, cJSON *fields)
{
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(cJSON) event = compose(0, type, fields, line);
    if (self->listener)
        self->listener(event, self->listener_data);
}

void history_note(struct history *self, const char *source, const char *text)
{
    history_record(self, "note",
                   json_object("source", json_string(source), "text", json_string(text), NULL));
}

G_GNUC_PRINTF(4, 0)
static void notify(struct history *self, const char *type, const char *level, const char *format,
                   va_list arguments)
{
    history_announce(self, type,
                     json_object("level", json_string(level), "text",
                                 json_string_take(g_strdup_vprintf(format, arguments)), NULL));
}

void history_notice(struct history *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    notify(self, "notice", "info", format, arguments);
    va_end(arguments);
}

void history_warn(struct history *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    notify(self, "notice", "warning", format, arguments);
    va_end(arguments);
}

void history_activity(struct history *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    notify(self, "activity", NULL, format, arguments);
    va_end(arguments);
}

bool history_flush(struct history *self, GError **error)
{
    return log_flush(self->log, false, error);
}

bool history_sync(struct history *self, GError **error)
{
    return log_flush(self->log, true, error);
}

const cJSON *history_state(struct history *self, const char *key)
{
    key = g_intern_string(key);
    if (!g_hash_table_contains(self->states, key))
        g_hash_table_insert(self->states, (void *)key, read_last(self, "state", key, true));
    return json_get(g_hash_table_lookup(self->states, key), "value");
}

void history_set_state(struct history *self, const char *key, cJSON *value)
{
    const cJSON *old = history_state(self, key);
    if (old == value || cJSON_Compare(old, value, true)) {
        cJSON_Delete(value);
        return;
    }
    history_record(self, "state",
                   json_object("key", json_string(key), "value", json_copy(value), NULL));
    /* Only the log's copy is redacted, because a state may hold a command that is yet to run. */
    json_set(g_hash_table_lookup(self->states, g_intern_string(key)), "value", value);
}

const GPtrArray *history_events(const struct history *self)
{
    return self->events;
}

gint64 history_last_reply(const struct history *self)
{
    for (guint i = self->events->len; i-- > 0;)
        if (event_is(self->events->pdata[i], "reply"))
            return event_seq(self->events->pdata[i]);
    return 0;
}

const cJSON *history_compaction(const struct history *self)
{
    return self->compaction;
}

const cJSON *history_setup(const struct history *self)
{
    return self->setup;
}

const struct view *history_view(struct history *self)
{
    if (!self->view)
        self->view = view_new(self->setup, self->compaction, self->events);
    view_catch_up(self->view);
    return self->view;
}

gint64 history_last(const struct history *self)
{
    return self->log->last;
}

int history_turns(const struct history *self)
{
    return self->turns;
}

void history_rewind(struct history *self, gint64 seq)
{
    history_record(self, "rewind", json_object("to", json_number(seq), NULL));
}

void history_scan(struct history *self, const char *type, enum scan_flags flags,
                  history_visitor *visit, void *data)
{
    type = g_intern_string(type);
    guint count = self->log->entries->len;
    for (guint i = 0; i < count; i++) {
        const struct log_entry *entry =
            log_at(self->log, flags & SCAN_BACKWARD ? count - 1 - i : i);
        if ((type && entry->type != type) || (entry->rewound && !(flags & SCAN_REWOUND)))
            continue;
        g_autoptr(cJSON) event = log_read(self->log, entry);
        if (event && !visit(event, data))
            return;
    }
}

cJSON *history_fetch(struct history *self, gint64 seq)
{
    for (guint i = self->log->entries->len; i-- > 0;)
        if (log_at(self->log, i)->seq == seq)
            return log_read(self->log, log_at(self->log, i));
    return NULL;
}

gint64 event_seq(const cJSON *event)
{
    return json_get_int(event, "seq", 0);
}

bool event_is(const cJSON *event, const char *type)
{
    return json_is(event, "type", type);
}

bool event_starts_turn(const cJSON *event)
{
    return event_is(event, "user") && !json_get_bool(event, "steering");
}

size_t event_bytes(const cJSON *event)
{
    g_autofree char *calls = json_print(json_get(event, "calls"));
    return strlen(json_get_text(event, "text")) + strlen(calls);
}
