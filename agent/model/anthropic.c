/* Anthropic's Messages. A reply's "native" holds its "blocks" in order, so that thinking goes back
 * exactly as it was signed; a call's block is a bare marker there, filled in from the view. */
#include "agent/model/wire.h"

#include "base/text.h"

enum { STRICT_TOOLS = 20, STRICT_OPTIONAL_PARAMETERS = 24 };

static cJSON *text_block(const char *text)
{
    return json_object("type", json_string("text"), "text", wire_text(text), NULL);
}

static cJSON *call_block(const struct view_call *call)
{
    return json_object("type", json_string("tool_use"), "id", wire_call_id(call, 0, true), "name",
                       wire_text(call->name), "input", cJSON_CreateRaw(call->arguments), NULL);
}

static void add_assistant(cJSON *content, const struct message *message, enum trait traits)
{
    size_t calls = 0;
    bool has_text = false;
    json_foreach (block, json_get(message->native, "blocks")) {
        bool is_text = json_is(block, "type", "text");
        if (json_is(block, "type", "tool_use")) {
            if (calls < message->call_count)
                json_append(content, call_block(&message->calls[calls++]));
        } else if (is_text ? !text_is_blank(json_get_text(block, "text"))
                           : (traits & TRAIT_TAKES_REASONING) != 0) {
            json_append(content, json_copy(block));
            has_text |= is_text;
        }
    }
    if (!has_text && *message->text)
        json_append(content, text_block(message->text));
    while (calls < message->call_count)
        json_append(content, call_block(&message->calls[calls++]));
}

static cJSON *user_block(const struct message *message)
{
    if (message->role == ROLE_USER)
        return text_block(message->text);
    return json_object("type", json_string("tool_result"), "tool_use_id",
                       wire_call_id(message->calls, 0, true), "content", wire_text(message->text),
                       "is_error", message->failed ? json_bool(true) : NULL, NULL);
}

static cJSON *encode_messages(const struct request *request, size_t from, size_t to)
{
    cJSON *messages = json_array(NULL), *open = NULL, *last = NULL, *last_sent = NULL;
    for (size_t i = from; i < to; i++) {
        const struct message *message = view_at(request->view, i);
        const char *role = message->role == ROLE_ASSISTANT ? "assistant" : "user";
        if (!json_is(open, "role", role))
            open = json_append(messages, json_object("role", json_string(role), "content",
                                                     json_array(NULL), NULL));
        if (message->role == ROLE_ASSISTANT) {
            add_assistant(json_get(open, "content"), message, request->traits);
            last_sent = last;
        } else {
            last = json_append(json_get(open, "content"), user_block(message));
        }
    }
    /* A mark looks only 20 blocks back, so the end of the previous request gets one too. */
    if (request->traits & TRAIT_CACHE_MARKS && !view_at(request->view, to)) {
        wire_mark_for_cache(last_sent);
        wire_mark_for_cache(last);
    }
    return messages;
}

static int count_optional(const cJSON *schema)
{
    int count = cJSON_GetArraySize(json_get(schema, "properties")) -
                cJSON_GetArraySize(json_get(schema, "required"));
    json_foreach (property, json_get(schema, "properties"))
        count += count_optional(json_get(property, "items"));
    return count;
}

static cJSON *encode_tools(const cJSON *tools, enum trait traits)
{
    cJSON *list = tools ? json_array(NULL) : NULL;
    int strict_tools = 0, optional = 0;
    json_foreach (tool, tools) {
        const cJSON *schema = json_get(tool, "parameters");
        bool strict = traits & TRAIT_STRICT && json_get_bool(tool, "strict") &&
                      ++strict_tools <= STRICT_TOOLS &&
                      (optional += count_optional(schema)) <= STRICT_OPTIONAL_PARAMETERS;
        json_append(list,
                    json_object("name", json_copy(json_get(tool, "name")), "description",
                                json_copy(json_get(tool, "description")), "input_schema",
                                strict ? wire_strict_schema(schema, false) : json_copy(schema),
                                "strict", strict ? json_bool(true) : NULL, NULL));
    }
    return list;
}

static cJSON *encode(const struct request *request, cJSON *messages_take)
{
    cJSON *body = json_object("model", json_string(request->model), "stream", json_bool(true),
                              "max_tokens", json_number(request->max_output), NULL);
    if (request->traits & TRAIT_THINKS) {
        json_set(body, "thinking",
                 json_object("type", json_string("adaptive"), "display", json_string("summarized"),
                             NULL));
        if (request->effort)
            json_set(body, "output_config",
                     json_object("effort", json_string(request->effort), NULL));
    }
    cJSON *system = text_block(request->view->system);
    if (request->traits & TRAIT_CACHE_MARKS)
        wire_mark_for_cache(system);
    json_set(body, "tools", encode_tools(request->view->tools, request->traits));
    json_set(body, "system", json_array(system, NULL));
    json_set(body, "messages", messages_take);
    return body;
}

static void decode_usage(struct draft *draft, const cJSON *usage)
{
    draft_count(draft, "cached", json_get_number(usage, "cache_read_input_tokens", 0));
    draft_count(draft, "cache_write", json_get_number(usage, "cache_creation_input_tokens", 0));
    draft_count(draft, "output", json_get_number(usage, "output_tokens", 0));
    if (json_get(usage, "input_tokens")) {
        double input = json_get_number(usage, "input_tokens", 0) +
                       json_get_number(draft->usage, "cached", 0) +
                       json_get_number(draft->usage, "cache_write", 0);
        draft_count(draft, "input", MAX(input, json_get_number(draft->usage, "input", 0)));
    }
}

/* Text and thinking are in the members of a block's start and of its deltas alike. */
static void add_content(struct draft *draft, const cJSON *piece)
{
    g_string_append(draft->text, json_get_text(piece, "text"));
    g_string_append(draft->reasoning, json_get_text(piece, "thinking"));
    g_string_append(draft->block, json_get_text(piece, "text"));
    g_string_append(draft->block, json_get_text(piece, "thinking"));
    g_string_append(draft->signature, json_get_text(piece, "signature"));
}

static void close_block(struct draft *draft)
{
    const cJSON *blocks = json_get(draft->native, "blocks");
    cJSON *block = blocks ? blocks->child->prev : NULL;
    if (json_is(block, "type", "text")) {
        json_set(block, "text", json_string(draft->block->str));
    } else if (json_is(block, "type", "thinking")) {
        json_set(block, "thinking", json_string(draft->block->str));
        json_set(block, "signature", json_string(draft->signature->str));
    }
}

/* A block is closed by the next one, because some servers stop them all at the end. */
static void open_block(struct draft *draft, gint64 index, const cJSON *block)
{
    close_block(draft);
    g_string_truncate(draft->block, 0);
    g_string_truncate(draft->signature, 0);
    if (!json_get(draft->native, "blocks"))
        json_set(draft->native, "blocks", json_array(NULL));
    cJSON *kept = json_append(json_get(draft->native, "blocks"),
                              json_object("type", json_copy(json_get(block, "type")), NULL));
    json_set(kept, "data", json_copy(json_get(block, "data")));
    add_content(draft, block);
    if (json_is(block, "type", "tool_use")) {
        struct draft_call *call = draft_open_call(draft, index);
        g_string_assign(call->id, json_get_text(block, "id"));
        g_string_assign(call->name, json_get_text(block, "name"));
        if (json_first(json_get(block, "input")))
            draft_add_arguments(call, json_get(block, "input"));
    }
}

static void finish(struct draft *draft, const char *reason)
{
    close_block(draft);
    bool thought = false;
    json_foreach (block, json_get(draft->native, "blocks"))
        thought |= text_is_among(json_get_text(block, "type"), "thinking|redacted_thinking");
    if (!thought)
        json_set(draft->native, "blocks", NULL);

    if (text_is_among(reason, "max_tokens|pause_turn|schema_enforcement_failed"))
        draft->finish = "length";
    else if (text_equal(reason, "model_context_window_exceeded"))
        draft->finish = "overflow";
    else
        draft->finish = text_equal(reason, "refusal") ? "refusal" : "stop";
}

static void decode(struct draft *draft, const cJSON *event)
{
    gint64 index = json_get_int(event, "index", 0);
    const cJSON *delta = json_get(event, "delta");
    decode_usage(draft, json_get(event, "message.usage"));
    decode_usage(draft, json_get(event, "usage"));
    if (json_is(event, "type", "content_block_start") && json_get(event, "content_block")) {
        open_block(draft, index, json_get(event, "content_block"));
    } else if (json_is(event, "type", "content_block_delta")) {
        struct draft_call *call = draft_find_call(draft, index);
        if (call)
            draft_add_arguments(call, json_get(delta, "partial_json"));
        else
            add_content(draft, delta);
    } else if (json_is(event, "type", "message_delta") && json_get(delta, "stop_reason")) {
        finish(draft, json_get_text(delta, "stop_reason"));
    } else if (json_is(event, "type", "message_stop")) {
        draft->closed = true;
    }
}

const struct wire wire_anthropic = {
    .name = "anthropic",
    .path = "/messages",
    .traits = TRAIT_TAKES_REASONING | TRAIT_CACHE_MARKS,
    .encode_messages = encode_messages,
    .encode = encode,
    .decode = decode,
};
