#include "agent/ui/acp/updates.h"

#include "agent/ui/acp/tool_calls.h"
#include "base/fence.h"
#include "base/text.h"

static void send_take(struct updates *self, const char *kind, cJSON *update)
{
    json_set(update, "sessionUpdate", json_string(kind));
    jsonrpc_notify(self->rpc, "session/update",
                   json_object("sessionId", json_string(self->session_id), "update", update, NULL));
}

static void send_text(struct updates *self, const char *kind, const char *text)
{
    if (!text || !*text)
        return;
    cJSON *block = json_object("type", json_string("text"), "text", json_string(text), NULL);
    send_take(self, kind, json_object("content", block, NULL));
    self->ends_in_text = text_equal(kind, "agent_message_chunk");
}

/* Editors join the chunks of a message, so one that is no continuation starts a paragraph. */
static void send_paragraph(struct updates *self, const char *text)
{
    g_autofree char *apart = g_strconcat(self->ends_in_text ? "\n\n" : "", text, NULL);
    send_text(self, "agent_message_chunk", text ? apart : NULL);
}

void updates_report(struct updates *self, const char *text, const char *language)
{
    g_autofree char *fenced = fence_block(text, language);
    if (!text_is_blank(text))
        send_paragraph(self, fenced);
}

static void notify(struct updates *self, const char *severity, const char *text)
{
    if (self->takes_notices)
        send_take(self, "notice",
                  json_object("severity", json_string(severity), "title", json_string(text), NULL));
    else
        updates_report(self, text, NULL);
}

/* The protocol's ids are unique in a session, but a model may use one again in a later reply. */
static cJSON *call_id(const struct updates *self, const char *id)
{
    return json_string_take(g_strdup_printf("%" G_GINT64_FORMAT "-%s", self->reply_seq, id));
}

static void send_call_take(struct updates *self, const char *kind, cJSON *id, const char *status,
                           cJSON *call)
{
    json_set(call, "toolCallId", id);
    json_set(call, "status", json_string(status));
    send_take(self, kind, call);
    self->ends_in_text = false;
}

static void on_user(struct updates *self, const cJSON *event)
{
    self->ends_in_text = false;
    if (self->is_replaying)
        send_text(self, "user_message_chunk", json_get_string(event, "text"));
}

static void on_delta(struct updates *self, const cJSON *event)
{
    const char *text = json_get_string(event, "text");
    send_text(self, "agent_thought_chunk", json_get_string(event, "reasoning"));
    if (self->has_streamed)
        send_text(self, "agent_message_chunk", text);
    else
        send_paragraph(self, text);
    self->has_streamed |= text != NULL;
}

static void on_discard(struct updates *self, G_GNUC_UNUSED const cJSON *event)
{
    if (self->has_streamed)
        send_paragraph(self, "*That reply was dropped.*");
    self->has_streamed = false;
}

static void on_reply(struct updates *self, const cJSON *event)
{
    if (self->is_replaying) {
        send_text(self, "agent_thought_chunk", json_get_string(event, "reasoning"));
        send_paragraph(self, json_get_string(event, "text"));
    }
    self->has_streamed = false;
    self->reply_seq = json_get_int(event, "seq", 0);
    cJSON_Delete(self->calls);
    self->calls = json_copy(json_get(event, "calls"));
    json_foreach (call, self->calls)
        send_call_take(self, "tool_call", call_id(self, json_get_text(call, "id")), "pending",
                       tool_call_describe(call, self->status));
}

static void on_call(struct updates *self, const cJSON *event)
{
    send_call_take(self, "tool_call_update", call_id(self, json_get_text(event, "id")),
                   "in_progress", json_object(NULL));
}

static void on_result(struct updates *self, const cJSON *event)
{
    const char *diff = json_get_string(event, "details.diff");
    cJSON *content = diff
                         ? tool_call_diffs(diff, json_get_text(event, "details.path"), self->status)
                         : tool_call_text(json_get_text(event, "text"), NULL);
    send_call_take(self, "tool_call_update", call_id(self, json_get_text(event, "id")),
                   json_get_bool(event, "failed") ? "failed" : "completed",
                   json_object("content", content, NULL));
}

static void on_subagent_progress(struct updates *self, const cJSON *event)
{
    const char *call = json_get_string(event, "call"), *doing = json_get_string(event, "doing");
    updates_show_state(self);
    if (call && doing)
        send_call_take(self, "tool_call_update", call_id(self, call), "in_progress",
                       json_object("content", tool_call_text(doing, NULL), NULL));
}

static void on_tests(struct updates *self, const cJSON *event)
{
    char *id = g_strdup_printf("tests-%" G_GINT64_FORMAT, json_get_int(event, "seq", 0));
    send_call_take(self, "tool_call", json_string_take(id),
                   json_get_bool(event, "passed") ? "completed" : "failed",
                   json_object("title", json_string_take(event_line(event)), "kind",
                               json_string("execute"), NULL));
}

static void on_report(struct updates *self, const cJSON *event)
{
    updates_report(self, json_get_text(event, "text"), json_get_string(event, "language"));
}

static void on_notice(struct updates *self, const cJSON *event)
{
    g_autofree char *line = event_line(event);
    bool is_warning = json_is(event, "level", "warning") || json_is(event, "type", "retry");
    if (line && !self->is_replaying)
        notify(self, is_warning ? "warning" : "info", line);
}

/* The other endings are the stop reason or the error that answers the prompt. */
static void on_end(struct updates *self, const cJSON *event)
{
    enum outcome outcome = json_get_int(event, "status", 0);
    if (outcome == OUTCOME_DONE || outcome == OUTCOME_UNFINISHED || outcome == OUTCOME_OVER_BUDGET)
        updates_report(self, json_get_text(event, "message"), NULL);
}

static void on_activity(struct updates *self, G_GNUC_UNUSED const cJSON *event)
{
    updates_show_state(self);
}

static void on_commands(struct updates *self, G_GNUC_UNUSED const cJSON *event)
{
    g_autoptr(cJSON) commands = session_commands(self->session);
    cJSON *available = json_array(NULL);
    json_foreach (command, commands) {
        const char *hint = json_get_string(command, "arguments");
        if (!json_get_bool(command, "needs_terminal"))
            json_append(available,
                        json_object("name", json_copy(json_get(command, "name")), "description",
                                    json_string(json_get_text(command, "summary")), "input",
                                    hint ? json_object("hint", json_string(hint), NULL) : NULL,
                                    NULL));
    }
    send_take(self, "available_commands_update", json_object("availableCommands", available, NULL));
}

static const struct {
    const char *type;
    void (*render)(struct updates *self, const cJSON *event);
} renderers[] = {
    {"user", on_user},
    {"delta", on_delta},
    {"discard", on_discard},
    {"reply", on_reply},
    {"call", on_call},
    {"result", on_result},
    {"tests", on_tests},
    {"report", on_report},
    {"notice", on_notice},
    {"compaction", on_notice},
    {"retry", on_notice},
    {"end", on_end},
    {"activity", on_activity},
    {"commands", on_commands},
    {"subagent_progress", on_subagent_progress},
};

void updates_render(struct updates *self, const cJSON *event)
{
    if (!self->has_begun && !self->is_replaying) {
        self->held = self->held ? self->held : json_array(NULL);
        json_append(self->held, json_copy(event));
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(renderers); i++)
        if (json_is(event, "type", renderers[i].type))
            renderers[i].render(self, event);
}

static void show_plan(struct updates *self)
{
    cJSON *plan = session_plan(self->session), *entries = json_array(NULL);
    json_foreach (unit, plan)
        json_append(entries,
                    json_object("content", json_copy(json_get(unit, "text")), "priority",
                                json_string("medium"), "status",
                                json_string(json_get_bool(unit, "done") ? "completed" : "pending"),
                                NULL));
    g_autoptr(cJSON) update = json_object("entries", entries, NULL);
    if (self->plan ? !cJSON_Compare(plan, self->plan, true) : plan->child != NULL)
        send_take(self, "plan", g_steal_pointer(&update));
    cJSON_Delete(self->plan);
    self->plan = plan;
}

static cJSON *usage_of(const cJSON *status)
{
    const cJSON *dollars = json_get(status, "usage.cost");
    cJSON *cost =
        dollars ? json_object("amount", json_copy(dollars), "currency", json_string("USD"), NULL)
                : NULL;
    return json_object("used", json_copy(json_get(status, "context")), "size",
                       json_copy(json_get(status, "window")), "cost", cost, NULL);
}

void updates_show_state(struct updates *self)
{
    g_autoptr(cJSON) old = self->status;
    self->status = session_status(self->session);
    const char *mode = json_get_text(self->status, "mode");
    if (!json_is(old, "mode", mode))
        send_take(self, "current_mode_update",
                  json_object("currentModeId", json_string(mode), NULL));
    if (json_get_int(old, "context", 0) != json_get_int(self->status, "context", 0))
        send_take(self, "usage_update", usage_of(self->status));
    show_plan(self);
}

cJSON *updates_modes(struct updates *self)
{
    g_autoptr(cJSON) modes = session_modes(self->session);
    cJSON *available = json_array(NULL);
    json_foreach (mode, modes)
        json_append(available, json_object("id", json_copy(json_get(mode, "value")), "name",
                                           json_copy(json_get(mode, "value")), "description",
                                           json_copy(json_get(mode, "detail")), NULL));
    return json_object("currentModeId", json_copy(json_get(self->status, "mode")), "availableModes",
                       available, NULL);
}

void updates_follow(struct updates *self, struct session *session, const char *id)
{
    self->session = session;
    self->status = session_status(session);
    self->session_id = g_strdup(id ? id : json_get_text(self->status, "session"));
}

static bool replay_event(const cJSON *event, void *self)
{
    updates_render(self, event);
    return true;
}

void updates_replay(struct updates *self)
{
    self->is_replaying = true;
    session_replay(self->session, false, replay_event, self);
    self->is_replaying = false;
    g_clear_pointer(&self->plan, cJSON_Delete);
    show_plan(self);
}

void updates_begin(struct updates *self)
{
    g_autoptr(cJSON) held = g_steal_pointer(&self->held);
    on_commands(self, NULL);
    self->has_begun = true;
    json_foreach (event, held)
        updates_render(self, event);
}

static const cJSON *call_in_question(const struct updates *self, const struct question *question)
{
    json_foreach (call, question->call_id ? self->calls : NULL)
        if (json_is(call, "id", question->call_id))
            return call;
    return NULL;
}

cJSON *updates_open_question(struct updates *self, const struct question *question)
{
    const cJSON *asked = call_in_question(self, question);
    const char *file = json_get_string(asked, "arguments.file_path");
    const char *body = question->body && !question->repeats_reply ? question->body : "";
    cJSON *call = asked ? tool_call_describe(asked, self->status)
                        : json_object("title", json_string(question->title), NULL);
    g_autofree char *text = g_strjoin("\n", question->title, body, NULL);
    bool is_diff = file && text_equal(question->language, "diff") && strstr(body, "@@ ");
    json_set(call, "content",
             is_diff ? tool_call_diffs(body, file, self->status) : tool_call_text(text, NULL));
    g_autofree char *own = g_strdup_printf("question-%d", ++self->questions);
    json_set(call, "toolCallId", call_id(self, asked ? question->call_id : own));
    if (!asked)
        send_call_take(self, "tool_call", call_id(self, own), "pending", json_copy(call));
    return call;
}

void updates_close_question(struct updates *self, const struct question *question,
                            const cJSON *call, bool allowed)
{
    if (!call_in_question(self, question))
        send_call_take(self, "tool_call_update", json_copy(json_get(call, "toolCallId")),
                       allowed ? "completed" : "failed", json_object(NULL));
}

void updates_clear(struct updates *self)
{
    self->has_begun = false; /* so that the events of closing are not sent */
    g_clear_pointer(&self->session, session_free);
    g_free(self->session_id);
    cJSON_Delete(self->held);
    cJSON_Delete(self->status);
    cJSON_Delete(self->plan);
    cJSON_Delete(self->calls);
    *self = (struct updates){self->rpc};
}
