/* Anthropic's Messages. A reply's "native" holds its "blocks" in order, so that thinking goes back
 * exactly as it was signed; a call's block is a bare marker there, filled in from the view. */
#include "agent/model/wire/wire.h"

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

static bool is_thinking(const cJSON *block)
{
    return text_is_among(json_get_text(block, "type"), "thinking|redacted_thinking");
}

static void add_assistant(cJSON *content, const struct message *message, enum quirk quirks)
{
    size_t calls = 0;
    bool has_text = false;
    json_foreach (block, json_get(message->native, "blocks")) {
        bool is_text = json_is(block, "type", "text");
        if (json_is(block, "type", "tool_use")) {
            if (calls < message->call_count)
                json_append(content, call_block(&message->calls[calls++]));
        } else if (is_text ? !text_is_blank(json_get_text(block, "text"))
                           : is_thinking(block) && quirks & QUIRK_TAKES_REASONING) {
            json_append(content, json_copy(block));
            has_text |= is_text;
        }
    }
    if (!has_text && *message->text)
        json_append(content, text_block(message->text));
    while (calls < message->call_count)
        json_append(content, call_block(&message->calls[calls++]));
}

static cJSON *image_block(const char *media_type, const char *base64)
{
    cJSON *source = json_object("type", json_string("base64"), "media_type",
                                json_string(media_type), "data", json_string(base64), NULL);
    return json_object("type", json_string("image"), "source", source, NULL);
}

static const struct part_format blocks_format = {"text", image_block};

/* Returns the last block that it added. A result that is marked as an error may hold only text. */
static cJSON *add_user(cJSON *content, const struct request *request, const struct message *message)
{
    if (message->role == ROLE_USER) {
        wire_add_images(content, request, message, &blocks_format);
        return json_append(content, wire_part(&blocks_format, wire_message_text(request, message)));
    }
    bool is_error = message->failed && !wire_sends_images(request, message);
    return json_append(content, json_object("type", json_string("tool_result"), "tool_use_id",
                                            wire_call_id(message->calls, 0, true), "content",
                                            wire_content(request, message, &blocks_format),
                                            "is_error", is_error ? json_bool(true) : NULL, NULL));
}

static cJSON *encode_messages(const struct request *request, size_t from, size_t to)
{
    cJSON *messages = json_array(NULL), *open = NULL, *last = NULL, *last_sent = NULL;
    for (size_t i = from; i < to; i++) {
        const struct message *message = view_at(request->view, i);
        const cJSON *compaction = wire_compaction(request, message, "block");
        const char *role = message->role == ROLE_ASSISTANT || compaction ? "assistant" : "user";
        if (!json_is(open, "role", role))
            open = json_append(messages, json_object("role", json_string(role), "content",
                                                     json_array(NULL), NULL));
        if (compaction) {
            json_append(json_get(open, "content"), json_copy(compaction));
        } else if (message->role == ROLE_ASSISTANT) {
            add_assistant(json_get(open, "content"), message, request->quirks);
            last_sent = last;
        } else {
            last = add_user(json_get(open, "content"), request, message);
        }
    }
    /* A mark looks only 20 blocks back, so the end of the previous request gets one too. */
    if (request->quirks & QUIRK_CACHE_MARKS && !view_at(request->view, to)) {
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

static cJSON *encode_tools(const cJSON *tools, enum quirk quirks)
{
    cJSON *list = tools ? json_array(NULL) : NULL;
    int strict_tools = 0, optional = 0;
    json_foreach (tool, tools) {
        const cJSON *schema = json_get(tool, "parameters");
        bool strict = quirks & QUIRK_STRICT && json_get_bool(tool, "strict") &&
                      ++strict_tools <= STRICT_TOOLS &&
                      (optional += count_optional(schema)) <= STRICT_OPTIONAL_PARAMETERS;
        /* Without eager streaming, a long argument is minutes of silence. */
        json_append(list,
                    json_object("name", json_copy(json_get(tool, "name")), "description",
                                json_copy(json_get(tool, "description")), "input_schema",
                                strict ? wire_strict_schema(schema, false) : json_copy(schema),
                                "strict", strict ? json_bool(true) : NULL, "eager_input_streaming",
                                quirks & QUIRK_EAGER_INPUT ? json_bool(true) : NULL, NULL));
    }
    return list;
}

static cJSON *encode(const struct request *request, cJSON *messages_take)
{
    cJSON *body = json_object("model", json_string(request->model), "stream", json_bool(true),
                              "max_tokens", json_number(request->max_output), NULL);
    if (request->quirks & QUIRK_THINKS) {
        json_set(body, "thinking",
                 json_object("type", json_string("adaptive"), "display", json_string("summarized"),
                             NULL));
        if (request->effort)
            json_set(body, "output_config",
                     json_object("effort", json_string(request->effort), NULL));
    }
    if (request->view->asks_for_compaction)
        json_set(body, "compaction", json_object("type", json_string("summarize"), NULL));
    cJSON *system = text_block(request->view->system);
    if (request->quirks & QUIRK_CACHE_MARKS)
        wire_mark_for_cache(system);
    json_set(body, "tools", encode_tools(request->view->tools, request->quirks));
    json_set(body, "system", json_array(system, NULL));
    json_set(body, "messages", messages_take);
    return body;
}

static void decode_usage(struct reply_builder *reply, const cJSON *usage)
{
    reply_builder_count(reply, "cached", json_get_number(usage, "cache_read_input_tokens", -1));
    reply_builder_count(reply, "cache_write",
                        json_get_number(usage, "cache_creation_input_tokens", -1));
    reply_builder_count(reply, "output", json_get_number(usage, "output_tokens", -1));
    if (json_get(usage, "input_tokens")) {
        double cached = json_get_number(reply->usage, "cached", 0);
        double written = json_get_number(reply->usage, "cache_write", 0);
        double input = json_get_number(usage, "input_tokens", 0) +
                       json_get_number(usage, "cache_read_input_tokens", cached) +
                       json_get_number(usage, "cache_creation_input_tokens", written);
        reply_builder_count(reply, "input", MAX(input, json_get_number(reply->usage, "input", 0)));
    }
}

/* Text and thinking are in the members of a block's start and of its deltas alike. */
static void add_content(struct reply_builder *reply, const cJSON *piece)
{
    g_string_append(reply->text, json_get_text(piece, "text"));
    g_string_append(reply->reasoning, json_get_text(piece, "thinking"));
    g_string_append(reply->block, json_get_text(piece, "text"));
    g_string_append(reply->block, json_get_text(piece, "thinking"));
    g_string_append(reply->signature, json_get_text(piece, "signature"));
}

static void close_block(struct reply_builder *reply)
{
    const cJSON *blocks = json_get(reply->native, "blocks");
    cJSON *block = json_last(blocks);
    if (json_is(block, "type", "text")) {
        json_set(block, "text", json_string(reply->block->str));
    } else if (json_is(block, "type", "thinking")) {
        json_set(block, "thinking", json_string(reply->block->str));
        json_set(block, "signature", json_string(reply->signature->str));
    }
}

/* A block is closed by the next one, because some servers stop them all at the end. */
static void open_block(struct reply_builder *reply, gint64 index, const cJSON *block)
{
    close_block(reply);
    g_string_truncate(reply->block, 0);
    g_string_truncate(reply->signature, 0);
    cJSON *blocks = json_get(reply->native, "blocks");
    /* Text blocks in a row are pieces of one sentence, as around a citation. */
    if (json_is(block, "type", "text") && !json_is(json_last(blocks), "type", "text"))
        reply_builder_break(reply->text);
    if (!blocks)
        blocks = json_set(reply->native, "blocks", json_array(NULL));
    cJSON *kept =
        json_append(blocks, json_object("type", json_copy(json_get(block, "type")), NULL));
    json_set(kept, "data", json_copy(json_get(block, "data")));
    add_content(reply, block);
    if (json_is(block, "type", "compaction") && !text_is_blank(json_get_text(block, "content"))) {
        json_set(reply->native, "compaction", json_object("block", json_copy(block), NULL));
    } else if (json_is(block, "type", "tool_use")) {
        struct partial_call *call = reply_builder_open_call(reply, index);
        g_string_assign(call->id, json_get_text(block, "id"));
        g_string_assign(call->name, json_get_text(block, "name"));
        if (json_first(json_get(block, "input")))
            reply_builder_add_arguments(call, json_get(block, "input"));
    }
}

static void read_stop_details(struct reply_builder *reply, const cJSON *details)
{
    const char *category = json_get_text(details, "category");
    const char *explanation = json_get_text(details, "explanation");
    g_autofree char *reason =
        g_strconcat(category, *category && *explanation ? ": " : "", explanation, NULL);
    text_assign(&reply->refusal, *reason ? reason : NULL);
}

static void finish(struct reply_builder *reply, const char *reason)
{
    close_block(reply);
    bool thought = false;
    json_foreach (block, json_get(reply->native, "blocks"))
        thought |= is_thinking(block);
    if (!thought)
        json_set(reply->native, "blocks", NULL);

    if (text_is_among(reason, "max_tokens|pause_turn|schema_enforcement_failed"))
        reply->finish = "length";
    else if (text_equal(reason, "model_context_window_exceeded"))
        reply->finish = "overflow";
    else
        reply->finish = text_equal(reason, "refusal") ? "refusal" : "stop";
}

static void decode(struct reply_builder *reply, const cJSON *event)
{
    gint64 index = json_get_int(event, "index", 0);
    const cJSON *delta = json_get(event, "delta");
    decode_usage(reply, json_get(event, "message.usage"));
    decode_usage(reply, json_get(event, "usage"));
    /* A compaction's tokens are left out of the totals. */
    if (json_is(event, "usage.iterations.0.type", "compaction") &&
        !json_get(event, "usage.iterations.1"))
        decode_usage(reply, json_get(event, "usage.iterations.0"));
    if (json_is(event, "type", "content_block_start") && json_get(event, "content_block")) {
        open_block(reply, index, json_get(event, "content_block"));
    } else if (json_is(event, "type", "content_block_delta")) {
        struct partial_call *call = reply_builder_find_call(reply, index);
        if (call)
            reply_builder_add_arguments(call, json_get(delta, "partial_json"));
        else
            add_content(reply, delta);
    } else if (json_is(event, "type", "message_delta") && json_get(delta, "stop_reason")) {
        finish(reply, json_get_text(delta, "stop_reason"));
        read_stop_details(reply, json_get(delta, "stop_details"));
    } else if (json_is(event, "type", "message_stop")) {
        reply->closed = true;
    }
}

const struct wire wire_anthropic = {
    .name = "anthropic",
    .path = "/messages",
    .quirks = QUIRK_TAKES_REASONING | QUIRK_CACHE_MARKS | QUIRK_EAGER_INPUT,
    .encode_messages = encode_messages,
    .encode = encode,
    .decode = decode,
};
