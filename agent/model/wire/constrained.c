/* Chat Completions for a server or a model without working tool calls. The tools are described in
 * the system prompt, and a JSON Schema constrains the whole reply to text and well-formed calls. */
#include "agent/model/wire/wire.h"

#include "base/pattern.h"
#include "base/text.h"

/* With no limit on the calls in a reply, a small model adds more until it is cut off. */
enum { MOST_CALLS = 4 };

static const char reply_form[] = {
#include "agent/model/wire/constrained.md.inc"
};

static cJSON *closed_object_take(cJSON *properties)
{
    cJSON *required = json_array(NULL);
    json_foreach (property, properties)
        json_append(required, json_string(property->string));
    return json_object("type", json_string("object"), "properties", properties, "required",
                       required, "additionalProperties", json_bool(false), NULL);
}

static cJSON *any_string(void)
{
    return json_object("type", json_string("string"), NULL);
}

/* Whatever the prompt says, a small model starts with a diagnosis and an edit that it has made up,
 * and then holds on to them. So the first reply of a session has no thought, and can only look. */
static bool is_first_reply(const struct view *view)
{
    return view->messages->len == 1;
}

/* The model also fills in every optional argument that it can, as in reading a single line. */
static void drop_optional_arguments(cJSON *schema)
{
    cJSON *kept = json_object(NULL);
    json_foreach (name, json_get(schema, "required"))
        json_set(kept, name->valuestring,
                 json_copy(json_member(json_get(schema, "properties"), name->valuestring)));
    json_set(schema, "properties", kept);
}

static cJSON *call_schema(const cJSON *tool, const struct request *request)
{
    bool is_first = is_first_reply(request->view), is_ours = json_get_bool(tool, "strict");
    if (is_first && text_is_among(json_get_text(tool, "name"), "edit|write|bash|job|plan|recall"))
        return NULL;
    g_autoptr(cJSON) schema = json_copy(json_get(tool, "parameters"));
    if (is_first && is_ours)
        drop_optional_arguments(schema);
    cJSON *name = json_object("type", json_string("string"), "enum",
                              json_array(json_copy(json_get(tool, "name")), NULL), NULL);
    cJSON *arguments = is_ours ? wire_strict_schema(schema, request->quirks & QUIRK_STRICT)
                               : g_steal_pointer(&schema);
    return closed_object_take(json_object("name", name, "arguments", arguments, NULL));
}

static cJSON *reply_format(const struct request *request)
{
    cJSON *calls = json_array(NULL);
    json_foreach (tool, request->view->tools)
        json_append(calls, call_schema(tool, request));
    cJSON *list =
        json_object("type", json_string("array"), "items", json_object("anyOf", calls, NULL), NULL);
    json_set(list, "maxItems", json_number(is_first_reply(request->view) ? 1 : MOST_CALLS));
    /* In this order, the model thinks before it acts, and acts before it says that it has. */
    cJSON *thought = is_first_reply(request->view) ? NULL : any_string();
    cJSON *schema = closed_object_take(
        json_object("thought", thought, "calls", list, "text", any_string(), NULL));
    cJSON *named = json_object("name", json_string("reply"), "schema", schema, "strict",
                               request->quirks & QUIRK_STRICT ? json_bool(true) : NULL, NULL);
    return json_object("type", json_string("json_schema"), "json_schema", named, NULL);
}

/* The tools come first, where a local server's cache can reuse them in the next session. The form
 * of a reply comes last, where a small model heeds it most. */
static char *system_prompt(const struct view *view)
{
    GString *text = g_string_new("# Tools\n");
    json_foreach (tool, view->tools) {
        g_autofree char *schema = json_print(json_get(tool, "parameters"));
        g_string_append_printf(text, "\n%s: %s\nArguments: %s\n", json_get_text(tool, "name"),
                               json_get_text(tool, "description"), schema);
    }
    g_string_append_printf(text, "\n%s\n%s", view->system, reply_form);
    return g_string_free(text, false);
}

/* Earlier thoughts are left out, because a small model repeats them instead of thinking again. */
static char *reply_text(const struct message *message)
{
    cJSON *calls = json_array(NULL);
    for (size_t i = 0; i < message->call_count; i++)
        json_append(calls, json_object("name", wire_text(message->calls[i].name), "arguments",
                                       cJSON_CreateRaw(message->calls[i].arguments), NULL));
    g_autoptr(cJSON) reply = json_object("calls", calls, "text", wire_text(message->text), NULL);
    return json_print(reply);
}

static cJSON *message_take(const char *role, cJSON *content)
{
    return json_object("role", json_string(role), "content", content, NULL);
}

/* Joins the messages from `*index` up to the model's next one, and moves `*index` there. */
static cJSON *user_message(const struct request *request, size_t *index, size_t to)
{
    GString *all = g_string_new(NULL);
    g_autoptr(cJSON) parts = json_array(NULL);
    for (; *index < to && view_at(request->view, *index)->role != ROLE_ASSISTANT; ++*index) {
        const struct message *message = view_at(request->view, *index);
        g_autoptr(cJSON) text = wire_message_text(request, message);
        g_string_append(all, all->len ? "\n\n" : "");
        if (message->role == ROLE_USER)
            g_string_append(all, text->valuestring);
        else
            g_string_append_printf(all, "<result of=\"%s\">\n%s\n</result>", message->calls->name,
                                   text->valuestring);
        wire_add_images(parts, request, message, &chat_parts);
    }
    cJSON *text = json_string_take(g_string_free(all, false));
    if (!json_first(parts))
        return message_take("user", text);
    json_append(parts, wire_part(&chat_parts, text));
    return message_take("user", g_steal_pointer(&parts));
}

static cJSON *encode_messages(const struct request *request, size_t from, size_t to)
{
    cJSON *messages = json_array(NULL);
    if (!from)
        json_append(messages,
                    message_take("system", json_string_take(system_prompt(request->view))));
    for (size_t i = from; i < to;) {
        if (view_at(request->view, i)->role == ROLE_ASSISTANT)
            json_append(messages,
                        message_take("assistant",
                                     json_string_take(reply_text(view_at(request->view, i++)))));
        else
            json_append(messages, user_message(request, &i, to));
    }
    return messages;
}

static cJSON *encode(const struct request *request, cJSON *messages_take)
{
    cJSON *body = wire_chat.encode(request, messages_take);
    json_set(body, "tools", NULL);
    json_set(body, "response_format", reply_format(request));
    return body;
}

static void decode(struct reply_builder *reply, const cJSON *event)
{
    wire_chat.decode(reply, event);
}

/* Text that is not the object stays text, where repair_reply may still find a call. The start of
 * an object that never ends is a call that was cut off. */
static void unwrap(struct reply_builder *reply)
{
    g_autoptr(cJSON) object = json_parse_exact(reply->text->str, -1, NULL);
    if (!object && reply->text->str[strspn(reply->text->str, " \n")] == '{' &&
        pattern_occurs("\"(thought|calls)\"", reply->text->str)) {
        g_string_assign(reply_builder_open_call(reply, 0)->arguments, reply->text->str);
        g_string_truncate(reply->text, 0);
        reply->finish = "length";
    }
    if (!json_get_string(object, "text") && !json_get(object, "calls"))
        return;
    /* Text beside calls tends to claim what they have yet to do. */
    g_string_assign(reply->text,
                    json_first(json_get(object, "calls")) ? "" : json_get_text(object, "text"));
    g_string_append(reply->reasoning, json_get_text(object, "thought"));
    json_foreach (item, json_get(object, "calls")) {
        struct partial_call *call = reply_builder_open_call(reply, reply->calls->len);
        g_string_assign(call->name, json_get_text(item, "name"));
        reply_builder_add_arguments(call, json_get(item, "arguments"));
    }
}

const struct wire wire_constrained = {
    .name = "chat",
    .path = "/chat/completions",
    .encode_messages = encode_messages,
    .encode = encode,
    .decode = decode,
    .unwrap = unwrap,
};
