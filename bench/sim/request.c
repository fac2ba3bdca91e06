#include "bench/sim/request.h"

#include "base/error.h"
#include "base/text.h"
#include "bench/sim/responses.h"

static const struct {
    const char *name;
    enum role role;
} roles[] = {
    {"system", ROLE_SYSTEM},       {"developer", ROLE_SYSTEM}, {"user", ROLE_USER},
    {"assistant", ROLE_ASSISTANT}, {"tool", ROLE_TOOL},
};

int tokens_in(size_t bytes)
{
    return (int)((bytes + BYTES_PER_TOKEN - 1) / BYTES_PER_TOKEN);
}

const struct message *request_message(const struct request *request, int index)
{
    int count = (int)request->messages->len;
    return &g_array_index(request->messages, struct message, index < 0 ? count + index : index);
}

const struct past_call *request_call(const struct request *request, int index)
{
    int count = (int)request->calls->len;
    return &g_array_index(request->calls, struct past_call, index < 0 ? count + index : index);
}

int request_output_limit(const struct request *request, int fallback)
{
    gint64 limit = json_get_int(request->body, "max_completion_tokens",
                                json_get_int(request->body, "max_tokens", fallback));
    return (int)CLAMP(limit, 1, G_MAXINT);
}

static const char *content_text(struct request *request, const cJSON *content)
{
    if (cJSON_IsString(content))
        return content->valuestring;
    g_autoptr(GString) text = g_string_new(NULL);
    json_foreach (part, content)
        g_string_append_printf(text, "%s%s", text->len ? "\n" : "", json_get_text(part, "text"));
    return g_string_chunk_insert(request->texts, text->str);
}

/* The first of the latest reply's calls that still lacks its result, or the first with `id`. */
static struct past_call *open_call(const struct request *request, const char *id)
{
    struct past_call *first = NULL;
    for (int i = (int)request->calls->len - 1; i >= 0; i--) {
        struct past_call *call = &g_array_index(request->calls, struct past_call, i);
        if (call->made_at != request_call(request, -1)->made_at)
            break;
        if (!call->result && (!id || text_equal(call->id, id)))
            first = call;
    }
    return first;
}

static bool check_all_answered(const struct request *request, GError **error)
{
    const struct past_call *call = open_call(request, NULL);
    return !call || error_set(error,
                              "An assistant message with 'tool_calls' must be followed by tool "
                              "messages responding to each 'tool_call_id'. The following "
                              "tool_call_ids did not have response messages: %s",
                              call->id);
}

static bool add_call(struct request *request, const cJSON *json, int index, GError **error)
{
    const char *arguments = json_get_text(json, "function.arguments");
    struct past_call call = {
        .id = json_get_text(json, "id"),
        .name = json_get_text(json, "function.name"),
        .made_at = index,
    };
    if (!*call.name)
        return error_set(error, "A tool call of messages[%d] lacks its 'name'.", index);
    /* A server that sends calls with no id, or with a number, would also take them back. */
    if (*call.id && open_call(request, call.id))
        return error_set(error, "Duplicate tool call id '%s' in messages[%d].", call.id, index);
    call.arguments = json_parse(arguments, -1, NULL);
    if (!call.arguments)
        return error_set(error, "Failed to parse tool call arguments as JSON: messages[%d]", index);
    g_array_append_val(request->calls, call);
    g_string_append(request->prompt, call.name);
    g_string_append(request->prompt, arguments);
    return true;
}

static bool add_calls(struct request *request, const struct message *message, int index,
                      GError **error)
{
    const cJSON *calls = json_member(message->json, "tool_calls");
    if (!json_first(calls) && text_is_blank(message->text))
        return error_set(
            error, "The message at position %d with role 'assistant' must not be empty.", index);
    json_foreach (call, calls) {
        if (!add_call(request, call, index, error))
            return false;
    }
    return true;
}

static bool add_result(struct request *request, const struct message *message, int index,
                       GError **error)
{
    struct past_call *call = open_call(request, json_get_text(message->json, "tool_call_id"));
    if (!call)
        return error_set(error,
                         "messages[%d] with role 'tool' must be a response to a preceding "
                         "message with 'tool_calls'.",
                         index);
    call->result = message->text;
    call->answered_at = index;
    return true;
}

static bool add_message(struct request *request, const cJSON *json, GError **error)
{
    int index = (int)request->messages->len;
    const char *name = json_get_text(json, "role");
    size_t role = 0;
    while (role < G_N_ELEMENTS(roles) && !text_equal(name, roles[role].name))
        role++;
    if (role == G_N_ELEMENTS(roles))
        return error_set(error, "Invalid value for 'role' in messages[%d]: '%s'.", index, name);

    struct message message = {roles[role].role, content_text(request, json_member(json, "content")),
                              json};
    g_string_append_printf(request->prompt, "\n<|%s|>\n", name);
    message.end = g_string_append(request->prompt, message.text)->len;
    g_array_append_val(request->messages, message);
    if (message.role == ROLE_TOOL)
        return add_result(request, &message, index, error);
    return check_all_answered(request, error) &&
           (message.role != ROLE_ASSISTANT || add_calls(request, &message, index, error));
}

static bool add_messages(struct request *request, GError **error)
{
    const cJSON *messages = json_get(request->body, "messages");
    if (!cJSON_IsArray(messages) || !json_first(messages))
        return error_set(error, "'messages' must be an array with at least one message.");
    json_foreach (message, messages) {
        if (!add_message(request, message, error))
            return false;
    }
    return check_all_answered(request, error);
}

static void past_call_clear(void *call)
{
    cJSON_Delete(((struct past_call *)call)->arguments);
}

bool wire_at(const char *path, enum wire *wire)
{
    *wire = text_equal(path, "/v1/responses") ? WIRE_RESPONSES : WIRE_CHAT;
    return *wire == WIRE_RESPONSES || text_equal(path, "/v1/chat/completions");
}

struct request *request_parse(enum wire wire, const char *body, size_t length, GError **error)
{
    if (!g_utf8_validate_len(body, length, NULL)) {
        error_set(error, "The request body is not valid UTF-8.");
        return NULL;
    }
    g_autoptr(cJSON) json = json_parse(body, (gssize)length, error);
    if (!json) {
        g_prefix_error(error, "The request body is not valid JSON: ");
        return NULL;
    }
    g_autoptr(sim_request) self = g_new(struct request, 1);
    *self = (struct request){
        .wire = wire,
        .body = wire == WIRE_RESPONSES ? responses_to_chat(json) : g_steal_pointer(&json),
        .messages = g_array_new(false, false, sizeof(struct message)),
        .calls = g_array_new(false, false, sizeof(struct past_call)),
        .prompt = g_string_sized_new(length),
        .texts = g_string_chunk_new(4096),
    };
    g_array_set_clear_func(self->calls, past_call_clear);
    json_foreach (tool, json_get(self->body, "tools")) {
        g_autofree char *definition = json_print(tool);
        g_string_append(self->prompt, definition);
    }
    return add_messages(self, error) ? g_steal_pointer(&self) : NULL;
}

void request_free(struct request *self)
{
    cJSON_Delete(self->body);
    g_array_unref(self->messages);
    g_array_unref(self->calls);
    g_string_free(self->prompt, true);
    g_string_chunk_free(self->texts);
    g_free(self);
}
