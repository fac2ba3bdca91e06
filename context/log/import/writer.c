/* Agents record a reply in pieces, and some give its token counts only after its results. So the
 * events of one step are held until the next begins, and nothing more is kept in memory. They go
 * straight to the log, because a history would keep every event since the last compaction. */
#include "context/log/import/writer.h"

#include "base/error.h"
#include "base/file.h"
#include "base/outcome.h"
#include "base/secret.h"
#include "base/text.h"
#include "context/log/history.h"
#include "context/log/import/calls.h"
#include "context/log/import/images.h"
#include "context/log/import/last_ledger.h"
#include "context/log/log.h"
#include "context/log/sessions.h"

static const char closing_note[] = {
#include "context/log/import/imported.md.inc"
};

enum turn_state { TURN_NONE, TURN_WORKING, TURN_ANSWERED, TURN_INTERRUPTED };

struct mark {
    gint64 seq;
    gint64 user; /* the seq of the latest user event */
    int turn;
    enum turn_state state;
};

struct writer {
    const struct import_request *request;
    const char *format;
    struct log *log;
    struct history *image_store; /* the same session, opened early and only for its folder */
    GError *failure;
    bool finished;

    char *id, *directory, *model, *logged_model;
    gint64 time;
    struct mark now;
    GHashTable *marks;

    GPtrArray *held; /* the events of this step */
    cJSON *reply;    /* among them, or NULL */
    cJSON *waiting;  /* its calls with no result yet, by the other agent's ids, which may repeat */

    struct token_usage total;
    gint64 last_input;
    int replies, calls, compactions, damaged;
};

/* Takes `fields`, and returns the event, which is borrowed until the step ends. */
static cJSON *hold(struct writer *self, const char *type, cJSON *fields)
{
    cJSON *event =
        json_object("seq", json_number(++self->now.seq), "type", json_string(type), NULL);
    for (cJSON *field; (field = fields->child);)
        cJSON_AddItemToObject(event, field->string, cJSON_DetachItemViaPointer(fields, field));
    cJSON_Delete(fields);
    g_ptr_array_add(self->held, event);
    json_set(event, "time", json_number(self->time));
    return event;
}

struct writer *writer_new(const struct import_request *request, const char *format)
{
    g_autofree char *path = sessions_new_path(request->directory);
    struct writer *self = g_new(struct writer, 1);
    *self = (struct writer){
        .request = request,
        .format = format,
        .log = log_new(path),
        .id = sessions_id(path),
        .time = g_get_real_time() / 1000,
        .marks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .held = g_ptr_array_new_with_free_func((GDestroyNotify)cJSON_Delete),
        .waiting = json_object(NULL),
    };
    hold(self, "session",
         json_object("version", json_number(LOG_VERSION), "id", json_string(self->id), "directory",
                     json_string(request->directory), "imported_from", json_string(format), NULL));
    writer_next_step(self);
    if (!self->failure)
        self->image_store = history_open(path, false, &self->failure);
    return self;
}

void writer_free(struct writer *self)
{
    if (!self->finished)
        remove(self->log->path);
    if (!self->finished && self->image_store)
        file_remove_tree(history_folder(self->image_store));
    g_clear_pointer(&self->image_store, history_free);
    log_free(self->log);
    g_clear_error(&self->failure);
    g_hash_table_unref(self->marks);
    cJSON_Delete(self->waiting);
    g_ptr_array_unref(self->held);
    g_free(self->id);
    g_free(self->directory);
    g_free(self->model);
    g_free(self->logged_model);
    g_free(self);
}

bool writer_is_sound(const struct writer *self)
{
    return !self->failure;
}

void writer_count_damage(struct writer *self)
{
    self->damaged++;
}

void writer_set_time(struct writer *self, const cJSON *time)
{
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) parsed =
        cJSON_IsString(time) ? g_date_time_new_from_iso8601(time->valuestring, utc) : NULL;
    if (parsed)
        self->time =
            g_date_time_to_unix(parsed) * 1000 + g_date_time_get_microsecond(parsed) / 1000;
    else if (json_is_whole(time))
        self->time = (gint64)time->valuedouble;
}

void writer_set_directory(struct writer *self, const char *directory)
{
    if (!self->directory && !text_is_blank(directory))
        self->directory = g_strdup(directory);
}

void writer_set_model(struct writer *self, const char *model)
{
    if (!text_is_blank(model))
        text_assign(&self->model, model);
}

static cJSON *describe_usage(struct token_usage usage)
{
    return json_object("input", json_number(usage.input), "cached", json_number(usage.cached),
                       "cache_write", usage.cache_write ? json_number(usage.cache_write) : NULL,
                       "output", json_number(usage.output), "cost",
                       usage.cost > 0 ? json_number(usage.cost) : NULL, NULL);
}

static void hold_call(struct writer *self, const cJSON *call)
{
    hold(self, "call",
         json_object("id", json_copy(json_get(call, "id")), "tool",
                     json_copy(json_get(call, "name")), "summary",
                     json_string_take(call_summary(call)), NULL));
}

static void close_reply(struct writer *self)
{
    const cJSON *reply = g_steal_pointer(&self->reply);
    if (event_is(reply, "reply"))
        self->last_input = json_get_int(reply, "usage.input", 0);
    self->total.input += json_get_int(reply, "usage.input", 0);
    self->total.cached += json_get_int(reply, "usage.cached", 0);
    self->total.cache_write += json_get_int(reply, "usage.cache_write", 0);
    self->total.output += json_get_int(reply, "usage.output", 0);
    self->total.cost += json_get_number(reply, "usage.cost", 0);

    /* A call with no result may have run. Its `call` event has the view say so. */
    g_autoptr(cJSON) unanswered = self->waiting;
    self->waiting = json_object(NULL);
    json_foreach (call, json_is(reply, "finish", "stop") ? unanswered : NULL)
        hold_call(self, call);
}

void writer_next_step(struct writer *self)
{
    if (self->reply)
        close_reply(self);
    for (guint i = 0; i < self->held->len; i++) {
        secret_redact_json(self->held->pdata[i], NULL);
        g_autofree char *line = json_print(self->held->pdata[i]);
        log_append(self->log, line);
    }
    g_ptr_array_set_size(self->held, 0);
    if (!self->failure)
        log_flush(self->log, false, &self->failure);
}

static void end_turn(struct writer *self)
{
    enum outcome status = self->now.state == TURN_ANSWERED ? OUTCOME_DONE : OUTCOME_INTERRUPTED;
    hold(self, "end",
         json_object("status", json_number(status), "session", json_string(self->id), "usage",
                     describe_usage(self->total), NULL));
}

static void hold_user(struct writer *self, const char *text, bool steers)
{
    hold(self, "user",
         json_object("turn", json_number(self->now.turn), "text", json_string(text), "steering",
                     steers ? json_bool(true) : NULL, NULL));
    self->now.user = self->now.seq;
}

static bool is_mid_turn(const struct writer *self)
{
    return self->now.turn && self->now.state == TURN_WORKING && self->reply;
}

void writer_user(struct writer *self, const char *text)
{
    if (text_is_blank(text))
        return;
    bool steers = is_mid_turn(self) && !json_first(self->waiting);
    writer_next_step(self);
    if (!steers && self->now.turn)
        end_turn(self);
    self->now.turn += !steers;
    self->now.state = TURN_WORKING;
    hold_user(self, text, steers);
}

void writer_steer(struct writer *self, const char *text)
{
    if (is_mid_turn(self) && !text_is_blank(text))
        hold_user(self, text, true); /* the step stays open for the results still to come */
    else
        writer_user(self, text);
}

void writer_note(struct writer *self, const char *text)
{
    if (!text_is_blank(text))
        hold(self, "note",
             json_object("source", json_string(self->format), "text", json_string(text), NULL));
}

static cJSON *open_reply(struct writer *self)
{
    if (self->reply)
        return self->reply;
    if (!self->replies++ || !text_equal(self->model, self->logged_model))
        hold(self, "setup",
             json_object("model", json_string(self->model), "directory",
                         json_string(self->directory), NULL));
    text_assign(&self->logged_model, self->model);
    self->now.state = TURN_ANSWERED;
    self->reply = hold(self, "reply", json_object("finish", json_string("stop"), NULL));
    return self->reply;
}

static void add_to_reply(struct writer *self, const char *member, const char *text)
{
    if (text_is_blank(text))
        return;
    cJSON *reply = open_reply(self);
    const char *before = json_get_text(reply, member);
    json_set(reply, member,
             json_string_take(g_strconcat(before, *before ? "\n\n" : "", text, NULL)));
}

void writer_text(struct writer *self, const char *text)
{
    add_to_reply(self, "text", text);
}

void writer_reasoning(struct writer *self, const char *text)
{
    add_to_reply(self, "reasoning", text);
}

void writer_call(struct writer *self, const char *id, const char *name, const cJSON *arguments)
{
    cJSON *reply = open_reply(self), *calls = json_get(reply, "calls");
    /* The other agent's ids may repeat, or be too long for the next provider. */
    cJSON *call = json_object("id", json_string_take(g_strdup_printf("imported_%d", ++self->calls)),
                              "name", json_string(text_is_blank(name) ? "unnamed" : name),
                              "arguments", call_arguments(arguments), NULL);
    self->request->translate(call, self->request->data);
    json_append(calls ? calls : json_set(reply, "calls", json_array(NULL)), call);
    cJSON_AddItemReferenceToObject(self->waiting, id ? id : "", call);
    self->now.state = TURN_WORKING;
}

void writer_result(struct writer *self, const char *id, const char *text, bool failed)
{
    g_autoptr(cJSON) call = cJSON_DetachItemFromObjectCaseSensitive(self->waiting, id ? id : "");
    if (!call) {
        g_autofree char *note = text_is_blank(text)
                                    ? NULL
                                    : g_strconcat("The result of an earlier call:\n", text, NULL);
        writer_note(self, note);
        return;
    }
    hold_call(self, call);
    hold(self, "result",
         json_object("id", json_copy(json_get(call, "id")), "tool",
                     json_copy(json_get(call, "name")), "text", json_string(text ? text : ""),
                     "failed", json_bool(failed), "details",
                     failed ? NULL : call_details(call, self->directory), NULL));
}

void writer_images(struct writer *self, const cJSON *parts)
{
    bool any = false;
    json_foreach (part, parts)
        any |= part_image(part) != NULL;
    cJSON *last = any && self->held->len ? self->held->pdata[self->held->len - 1] : NULL;
    if (event_is(last, "user"))
        last = hold(self, "note",
                    json_object("source", json_string("attachment"), "text",
                                json_string("The user attached these images."), NULL));
    if (event_is(last, "note") || event_is(last, "result"))
        images_import(self->image_store, parts, last);
}

void writer_usage(struct writer *self, struct token_usage usage)
{
    if (usage.input > 0 || usage.output > 0)
        json_set(open_reply(self), "usage", describe_usage(usage));
}

void writer_interrupt(struct writer *self)
{
    bool reply_is_last = self->reply && self->held->pdata[self->held->len - 1] == self->reply;
    if (reply_is_last)
        json_set(self->reply, "finish", json_string("interrupted"));
    self->now.state = TURN_INTERRUPTED;
}

void writer_mark(struct writer *self, const char *name)
{
    if (name)
        g_hash_table_insert(self->marks, g_strdup(name), g_memdup2(&self->now, sizeof self->now));
}

static const struct mark *find_mark(const struct writer *self, const char *name)
{
    return name ? g_hash_table_lookup(self->marks, name) : NULL;
}

bool writer_has_mark(const struct writer *self, const char *name)
{
    return find_mark(self, name);
}

bool writer_user_spoke_since(const struct writer *self, const char *mark_name)
{
    const struct mark *mark = find_mark(self, mark_name);
    return mark && mark->user != self->now.user;
}

void writer_rewind(struct writer *self, const char *mark_name)
{
    const struct mark *mark = find_mark(self, mark_name);
    if (!mark || mark->seq == self->now.seq)
        return;
    writer_next_step(self);
    hold(self, "rewind", json_object("to", json_number(mark->seq), NULL));
    self->now.user = mark->user;
    self->now.turn = mark->turn;
    self->now.state = mark->state;
}

/* The summariser's reply still counts in the bill, but the model never saw it as a reply. */
static void set_summary_aside(struct writer *self, const char *summary)
{
    const char *text = json_get_string(self->reply, "text");
    if (text && !json_get(self->reply, "calls") && strstr(summary, text)) {
        cJSON_SetValuestring(json_get(self->reply, "type"), "summary");
        self->replies--;
    }
}

void writer_compaction(struct writer *self, struct recorded_compaction compaction)
{
    if (text_is_blank(compaction.summary))
        return;
    if (compaction.was_a_reply)
        set_summary_aside(self, compaction.summary);
    writer_next_step(self);
    const struct mark *kept = find_mark(self, compaction.first_kept);
    gint64 before = compaction.tokens_before ? compaction.tokens_before : self->last_input;
    self->compactions++;
    hold(self, "compaction",
         json_object(
             "strategy", json_string("recorded"), "turn", json_number(self->now.turn), "before",
             json_number(before), "keep_from", json_number((kept ? kept : &self->now)->seq + 1),
             "mask_before", json_number(0), "summary", json_string(compaction.summary), "ledger",
             json_string(compaction.ledger ? compaction.ledger : compaction.summary), NULL));
}

cJSON *writer_finish(struct writer *self, GError **error)
{
    writer_next_step(self);
    if (self->now.state != TURN_WORKING)
        end_turn(self);
    hold(self, "note",
         json_object("source", json_string("import"), "text", json_string(closing_note), NULL));
    writer_next_step(self);
    if (!self->failure && !self->now.turn)
        error_set(&self->failure, "%s has no message from the user, so there is nothing to import",
                  self->request->file);
    if (!self->failure && self->compactions)
        last_ledger_write(self->log, &self->failure);
    if (self->failure || !log_flush(self->log, true, &self->failure)) {
        g_propagate_error(error, g_steal_pointer(&self->failure));
        return NULL;
    }
    self->finished = true;
    return json_object("id", json_string(self->id), "log", json_string(self->log->path), "format",
                       json_string(self->format), "directory", json_string(self->directory),
                       "turns", json_number(self->now.turn), "replies", json_number(self->replies),
                       "calls", json_number(self->calls), "compactions",
                       json_number(self->compactions), "damaged", json_number(self->damaged), NULL);
}
