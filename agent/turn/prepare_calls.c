/* What is done to a reply's calls before the reply is judged and logged. */
#include "agent/model/model.h"
#include "agent/turn/turn.h"
#include "base/text.h"
#include "tools/repair/repair.h"

static const char cut_call[] = "Not run: this call was cut off at the output limit. Send it again, "
                               "shorter. Write a long file in pieces, with write and then edit.";

static bool is_id_taken(struct history *history, const cJSON *reply, const cJSON *call)
{
    const char *id = json_get_text(call, "id");
    for (const cJSON *other = json_first(json_get(reply, "calls")); other != call;
         other = other->next)
        if (json_is(other, "id", id))
            return true;
    const struct view *view = history_view(history);
    const struct message *message;
    for (size_t i = 0; (message = view_at(view, i)); i++)
        if (message->role == ROLE_TOOL && text_equal(message->calls->id, id))
            return true;
    return false;
}

/* What is wrong with the reply's first malformed call, or NULL. */
static char *first_fault(const struct toolbox *tools, const cJSON *reply)
{
    json_foreach (call, json_get(reply, "calls")) {
        g_autoptr(GError) error = NULL;
        const struct tool *tool = toolbox_find(tools, json_get_text(call, "name"));
        if (json_get(call, "error"))
            return g_strdup("unreadable");
        if (!tool || !tool_check(tool, json_get(call, "arguments"), &error))
            return g_strdup(tool ? error->message : json_get_text(call, "name"));
    }
    return g_strdup(json_get(reply, "error") ? "unreadable" : NULL);
}

static void count_calls(struct session *session, const cJSON *reply)
{
    g_autofree char *fault = first_fault(session->tools, reply);
    if (json_is(reply, "finish", "stop") && (fault || json_get(reply, "calls")))
        model_count_calls(session->model, fault, session->history);
}

void calls_prepare(struct session *session, cJSON *reply)
{
    /* Servers close the JSON of a call that was cut, so even a last call that parses is suspect. */
    const cJSON *calls = json_get(reply, "calls");
    if (calls && json_is(reply, "finish", "length"))
        json_set(json_last(calls), "error", json_string(cut_call));
    if (json_is(reply, "finish", "refusal"))
        json_set(reply, "calls", NULL);
    else if (!json_is(reply, "finish", "interrupted"))
        repair_reply(session->tools, reply);
    count_calls(session, reply);
    json_foreach (call, json_get(reply, "calls")) {
        if (json_get_string(call, "id") && !is_id_taken(session->history, reply, call))
            continue;
        g_autofree char *id = g_strdup_printf("c%08x", g_random_int());
        json_set(call, "id", json_string(id));
    }
}
