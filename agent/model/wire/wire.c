#include "agent/model/wire/wire.h"

#include "base/text.h"

#define ALPHANUMERIC G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS

enum { SHORT_ID = 9, LONGEST_ID = 64 };

static const char lost_image[] = "[You cannot see this image, because its stored copy is gone.]";
static const char no_images[] = "[You cannot see the image, because this model takes none. Do not "
                                "guess what it shows.]";

cJSON *wire_call_id(const struct view_call *call, enum quirk quirks, bool plain_characters)
{
    if (quirks & QUIRK_NUMBERED_IDS)
        return json_string_take(g_strdup_printf("functions.%s:%d", call->name, call->ordinal));
    size_t length = strlen(call->id);
    bool accepted = quirks & QUIRK_SHORT_IDS
                        ? length == SHORT_ID && strspn(call->id, ALPHANUMERIC) == length
                        : !plain_characters || (length <= LONGEST_ID &&
                                                strspn(call->id, ALPHANUMERIC "_-") == length);
    if (accepted && length)
        return json_string(call->id);
    g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, call->id, -1);
    return json_string_take(g_strndup(sum, SHORT_ID));
}

const cJSON *wire_compaction(const struct request *request, const struct message *message,
                             const char *member)
{
    return request->quirks & QUIRK_TAKES_REASONING ? json_get(message->compaction, member) : NULL;
}

cJSON *wire_text(const char *text)
{
    return cJSON_CreateStringReference(text);
}

bool wire_sends_images(const struct request *request, const struct message *message)
{
    return message->image_count && !(request->quirks & QUIRK_NO_IMAGES);
}

cJSON *wire_part(const struct part_format *format, cJSON *text_take)
{
    return json_object("type", json_string(format->text_type), "text", text_take, NULL);
}

void wire_add_images(cJSON *parts, const struct request *request, const struct message *message,
                     const struct part_format *format)
{
    for (size_t i = 0; wire_sends_images(request, message) && i < message->image_count; i++) {
        const cJSON *image = message->images[i];
        g_autofree char *base64 = request->load_image(request->history, image);
        json_append(parts, base64 ? format->image(json_get_text(image, "media_type"), base64)
                                  : wire_part(format, wire_text(lost_image)));
    }
}

cJSON *wire_message_text(const struct request *request, const struct message *message)
{
    if (!message->image_count || wire_sends_images(request, message))
        return wire_text(message->text);
    return json_string_take(g_strjoin("\n", message->text, no_images, NULL));
}

cJSON *wire_content(const struct request *request, const struct message *message,
                    const struct part_format *format)
{
    cJSON *text = wire_message_text(request, message);
    if (!wire_sends_images(request, message))
        return text;
    cJSON *parts = json_array(wire_part(format, text), NULL);
    wire_add_images(parts, request, message, format);
    return parts;
}

cJSON *wire_data_url(const char *media_type, const char *base64)
{
    return json_string_take(g_strconcat("data:", media_type, ";base64,", base64, NULL));
}

static void require_or_null(cJSON *schema, cJSON *property)
{
    cJSON *required = json_get(schema, "required");
    json_foreach (name, required)
        if (text_equal(name->valuestring, property->string))
            return;
    json_append(required, json_string(property->string));
    json_set(property, "type",
             json_array(json_copy(json_get(property, "type")), json_string("null"), NULL));
    if (json_get(property, "enum"))
        json_append(json_get(property, "enum"), cJSON_CreateNull());
}

static void close_objects(cJSON *schema, bool all_required)
{
    if (json_get(schema, "items"))
        close_objects(json_get(schema, "items"), all_required);
    if (json_get(schema, "properties"))
        json_set(schema, "additionalProperties", json_bool(false));
    json_foreach (property, json_get(schema, "properties")) {
        close_objects(property, all_required);
        if (all_required)
            require_or_null(schema, property);
    }
}

cJSON *wire_strict_schema(const cJSON *schema, bool all_required)
{
    cJSON *copy = json_copy(schema);
    close_objects(copy, all_required);
    return copy;
}

cJSON *wire_function(const cJSON *tool, enum quirk quirks)
{
    const cJSON *schema = json_get(tool, "parameters");
    bool is_strict = quirks & QUIRK_STRICT && json_get_bool(tool, "strict");
    return json_object("name", json_copy(json_get(tool, "name")), "description",
                       json_copy(json_get(tool, "description")), "parameters",
                       is_strict ? wire_strict_schema(schema, true)
                                 : cJSON_CreateObjectReference(json_first(schema)),
                       "strict", is_strict ? json_bool(true) : NULL, NULL);
}

void wire_mark_for_cache(cJSON *block)
{
    if (block)
        json_set(block, "cache_control", json_object("type", json_string("ephemeral"), NULL));
}
