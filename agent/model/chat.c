/* OpenAI's Chat Completions, as the many servers that imitate it really speak it.
 * A reply's "native" holds "field" (the name its reasoning came under), "details" and "extras". */
#include "agent/model/wire.h"

#include "base/text.h"

static cJSON *plain_message(const char *role, const char *text)
{
    return json_object("role", json_string(role), "content", wire_text(text), NULL);
}

static cJSON *encode_call(const struct message *message, size_t index, enum trait traits)
{
    const struct view_call *call = &message->calls[index];
    g_autofree char *place = g_strdup_printf("extras.%zu", index);
    cJSON *extra = json_copy(json_get(message->native, place));
    if (!extra && index == 0 && traits & TRAIT_SIGNED_CALLS)
        extra = json_object(
            "google",
            json_object("thought_signature", json_string("skip_thought_signature_validator"), NULL),
            NULL);
    cJSON *function =
        json_object("name", wire_text(call->name), "arguments", wire_text(call->arguments), NULL);
    return json_object("id", wire_call_id(call, traits, false), "type", json_string("function"),
                       "function", function, "extra_content", extra, NULL);
}

static cJSON *encode_assistant(const struct message *message, enum trait traits)
{
    cJSON *json = plain_message("assistant", message->text);
    const char *field = json_get_string(message->native, "field");
    if (traits & TRAIT_TAKES_REASONING) {
        if (field && message->reasoning)
            json_set(json, field, wire_text(message->reasoning));
        json_set(json, "reasoning_details", json_copy(json_get(message->native, "details")));
    }
    if (traits & TRAIT_NEEDS_REASONING && !json_member(json, "reasoning_content"))
        json_set(json, "reasoning_content",
                 wire_text(message->reasoning ? message->reasoning : ""));
    cJSON *calls = message->call_count ? json_set(json, "tool_calls", json_array(NULL)) : NULL;
    for (size_t i = 0; i < message->call_count; i++)
        json_append(calls, encode_call(message, i, traits));
    return json;
}

/* Only a part can carry a mark, and every message has the same shape whether marked or not. */
static cJSON *as_part(cJSON *message)
{
    cJSON *text = cJSON_DetachItemFromObjectCaseSensitive(message, "content");
    cJSON *part = json_object("type", json_string("text"), "text", text, NULL);
    json_set(message, "content", json_array(part, NULL));
    return part;
}

static void mark_for_cache(cJSON *messages, bool is_end)
{
    cJSON *last = NULL;
    json_foreach (message, messages) {
        if (!json_is(message, "role", "assistant"))
            last = as_part(message);
        if (json_is(message, "role", "system"))
            wire_mark_for_cache(last);
    }
    wire_mark_for_cache(is_end ? last : NULL);
}

static cJSON *encode_messages(const struct request *request, size_t from, size_t to)
{
    const struct view *view = request->view;
    enum trait traits = request->traits;
    cJSON *messages = json_array(from ? NULL : plain_message("system", view->system), NULL);
    for (size_t i = from; i < to; i++) {
        const struct message *message = view_at(view, i);
        if (message->role == ROLE_ASSISTANT) {
            json_append(messages, encode_assistant(message, traits));
        } else if (message->role == ROLE_TOOL) {
            cJSON *result = json_append(messages, plain_message("tool", message->text));
            json_set(result, "tool_call_id", wire_call_id(message->calls, traits, false));
        } else {
            if (traits & TRAIT_ALTERNATES && i && view_at(view, i - 1)->role == ROLE_TOOL)
                json_append(messages,
                            encode_assistant(&(struct message){ROLE_ASSISTANT, "Noted."}, traits));
            json_append(messages, plain_message("user", message->text));
        }
    }
    if (traits & TRAIT_CACHE_MARKS)
        mark_for_cache(messages, !view_at(view, to));
    return messages;
}

static cJSON *encode(const struct request *request, cJSON *messages_take)
{
    enum trait traits = request->traits;
    cJSON *body =
        json_object("model", json_string(request->model), "stream", json_bool(true), NULL);
    json_set(body, traits & TRAIT_COMPLETION_TOKENS ? "max_completion_tokens" : "max_tokens",
             json_number(request->max_output));
    if (traits & TRAIT_STREAM_USAGE)
        json_set(body, "stream_options", json_object("include_usage", json_bool(true), NULL));
    if (traits & TRAIT_THINKS)
        json_set(body, "reasoning_effort", json_string(request->effort));
    if (traits & TRAIT_CACHE_KEY)
        json_set(body, "prompt_cache_key", json_string(request->cache_key));
    if (traits & TRAIT_COMPRESSES)
        json_set(body, "plugins",
                 json_array(json_object("id", json_string("context-compression"), "enabled",
                                        json_bool(false), NULL),
                            NULL));
    cJSON *tools = request->view->tools ? json_set(body, "tools", json_array(NULL)) : NULL;
    json_foreach (tool, request->view->tools)
        json_append(tools, json_object("type", json_string("function"), "function",
                                       wire_function(tool, traits), NULL));
    json_set(body, "messages", messages_take);
    return body;
}

static bool has_whole_arguments(const struct draft_call *call)
{
    g_autoptr(cJSON) parsed = json_parse(call->arguments->str, -1, NULL);
    return parsed != NULL;
}

/* Servers share an index between calls, leave it out, leave out ids, and repeat them. */
static struct draft_call *call_for(struct draft *draft, const cJSON *fragment, const char *id,
                                   const char *name)
{
    gint64 index = json_get_int(fragment, "index", -1);
    struct draft_call *call = draft_find_call(draft, index);
    if (!call && index < 0 && draft->calls->len)
        call = draft->calls->pdata[draft->calls->len - 1];
    for (guint i = 0; call && *id && i < draft->calls->len; i++) {
        struct draft_call *earlier = draft->calls->pdata[i];
        if (earlier->index == index && text_equal(earlier->id->str, id) &&
            !text_equal(call->id->str, id))
            return earlier;
    }
    if (!call)
        return draft_open_call(draft, index);
    bool has_new_id = *id && call->id->len && !text_equal(call->id->str, id);
    bool repeats_name = *id && !has_new_id && !*json_get_text(fragment, "function.arguments");
    bool is_next = *name && call->name->len && !repeats_name && has_whole_arguments(call);
    return has_new_id || is_next ? draft_open_call(draft, index) : call;
}

static void decode_call(struct draft *draft, const cJSON *fragment)
{
    const char *id = json_get_text(fragment, "id");
    const char *name = json_get_text(fragment, "function.name");
    struct draft_call *call = call_for(draft, fragment, id, name);
    if (*id)
        g_string_assign(call->id, id);
    if (!text_equal(call->name->str, name))
        g_string_append(call->name, name);
    draft_add_arguments(call, json_get(fragment, "function.arguments"));
    if (!call->extra)
        call->extra = json_copy(json_get(fragment, "extra_content"));
}

/* OpenRouter streams one item of reasoning in many pieces, and wants it back whole. */
static void decode_detail(struct draft *draft, const cJSON *piece)
{
    cJSON *details = json_get(draft->native, "details");
    if (!details)
        details = json_set(draft->native, "details", json_array(NULL));
    cJSON *last = details->child ? details->child->prev : NULL;
    if (!json_is(last, "type", json_get_text(piece, "type")) || json_get(piece, "data") ||
        *json_get_text(last, "signature") ||
        json_get_int(last, "index", 0) != json_get_int(piece, "index", 0)) {
        json_append(details, json_copy(piece));
        return;
    }
    json_foreach (member, piece) {
        if (text_is_among(member->string, "text|summary") && cJSON_IsString(member))
            json_set(last, member->string,
                     json_string_take(g_strconcat(json_get_text(last, member->string),
                                                  member->valuestring, NULL)));
        else if (!cJSON_IsNull(member))
            json_set(last, member->string, json_copy(member));
    }
}

static void decode_delta(struct draft *draft, const cJSON *delta)
{
    const char *field =
        *json_get_text(delta, "reasoning_content") ? "reasoning_content" : "reasoning";
    if (*json_get_text(delta, field)) {
        g_string_append(draft->reasoning, json_get_text(delta, field));
        json_set(draft->native, "field", json_string(field));
    }
    g_string_append(draft->text, json_get_text(delta, "content"));
    g_string_append(draft->text, json_get_text(delta, "refusal"));
    draft->refused |= *json_get_text(delta, "refusal") != '\0';
    json_foreach (part, json_get(delta, "content")) {
        g_string_append(draft->text, json_get_text(part, "text"));
        json_foreach (thought, json_get(part, "thinking"))
            g_string_append(draft->reasoning, json_get_text(thought, "text"));
    }
    json_foreach (piece, json_get(delta, "reasoning_details"))
        if (cJSON_IsObject(piece))
            decode_detail(draft, piece);
    json_foreach (fragment, json_get(delta, "tool_calls"))
        decode_call(draft, fragment);
}

static void decode_usage(struct draft *draft, const cJSON *usage)
{
    draft_count(draft, "input", json_get_number(usage, "prompt_tokens", 0));
    draft_count(draft, "cached", json_get_number(usage, "prompt_cache_hit_tokens", 0));
    draft_count(draft, "cached", json_get_number(usage, "prompt_tokens_details.cached_tokens", 0));
    draft_count(draft, "cache_write",
                json_get_number(usage, "prompt_tokens_details.cache_write_tokens", 0));
    draft_count(draft, "output", json_get_number(usage, "completion_tokens", 0));
    draft_count(draft, "cost", json_get_number(usage, "cost", 0));
}

static void decode(struct draft *draft, const cJSON *event)
{
    decode_usage(draft, json_get(event, "usage"));
    const cJSON *choice = json_get(event, "choices.0"), *delta = json_get(choice, "delta");
    decode_delta(draft, delta ? delta : json_get(choice, "message"));

    const char *finish = json_get_text(choice, "finish_reason");
    if (text_is_among(finish, "length|model_length|max_tokens"))
        draft->finish = "length";
    else if (text_equal(finish, "model_context_window_exceeded"))
        draft->finish = "overflow";
    else if (g_str_has_prefix(finish, "content_filter") || text_equal(finish, "sensitive"))
        draft->finish = "refusal";
    else if (*finish && !draft->finish)
        draft->finish = "stop";
}

const struct wire wire_chat = {
    .name = "chat",
    .path = "/chat/completions",
    .traits = TRAIT_STREAM_USAGE | TRAIT_TAKES_REASONING | TRAIT_THINKS,
    .encode_messages = encode_messages,
    .encode = encode,
    .decode = decode,
};
