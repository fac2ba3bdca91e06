/* Schemas and changes as JSON. One table for each struct serves both directions. What is zero,
 * false or empty is left out, and reads back as such. */
#include "base/error.h"
#include "base/text.h"
#include "bench/tasks/rest/scenario/change.h"
#include "bench/tasks/rest/scenario/words.h"

enum { SCHEMA_VERSION = 1 };

enum form { TEXT, LITERAL, WHOLE, FLAG, CHOICE, BOUND, OBJECT };

struct part {
    const char *key;
    enum form form;
    size_t offset;
    const void *detail; /* a choice's names, or an object's parts */

    /* For an array of that form. */
    size_t count_offset, size;
    int capacity;
};

#define AT(type, member) offsetof(struct type, member)
#define ARRAY(type, member, count, parts)                                                          \
    AT(type, member), parts, AT(type, count), sizeof *((struct type *)0)->member,                  \
        G_N_ELEMENTS(((struct type *)0)->member)

static const struct part field_parts[] = {
    {"name", TEXT, AT(field, name)},
    {"type", CHOICE, AT(field, type), field_type_names},
    {"required", FLAG, AT(field, required)},
    {"nullable", FLAG, AT(field, nullable)},
    {"unique", FLAG, AT(field, unique)},
    {"default", LITERAL, AT(field, fallback)},
    {"min", BOUND, AT(field, min)},
    {"max", BOUND, AT(field, max)},
    {"pattern", TEXT, AT(field, pattern)},
    {"values", TEXT, ARRAY(field, values, value_count, NULL)},
    {"target", TEXT, AT(field, target)},
    {"on_delete", CHOICE, AT(field, on_delete), delete_rule_names},
    {0},
};

static const struct part condition_parts[] = {
    {"field", TEXT, AT(condition, field)},
    {"comparison", CHOICE, AT(condition, comparison), comparison_names},
    {"value", LITERAL, AT(condition, literal)},
    {0},
};

static const struct part effect_parts[] = {
    {"field", TEXT, AT(effect, field)},
    {"operation", CHOICE, AT(effect, operation), operation_names},
    {"value", LITERAL, AT(effect, literal)},
    {0},
};

static const struct part action_parts[] = {
    {"name", TEXT, AT(action, name)},
    {"refusal", WHOLE, AT(action, refusal)},
    {"guards", OBJECT, ARRAY(action, guards, guard_count, condition_parts)},
    {"effects", OBJECT, ARRAY(action, effects, effect_count, effect_parts)},
    {0},
};

static const struct part metric_parts[] = {
    {"name", TEXT, AT(metric, name)},
    {"aggregate", CHOICE, AT(metric, aggregate), aggregate_names},
    {"field", TEXT, AT(metric, field)},
    {"filter", OBJECT, AT(metric, filter), condition_parts},
    {"group_by", TEXT, AT(metric, group_by)},
    {"via", TEXT, AT(metric, via)},
    {0},
};

static const struct part entity_parts[] = {
    {"name", TEXT, AT(entity, name)},
    {"plural", TEXT, AT(entity, plural)},
    {"fields", OBJECT, ARRAY(entity, fields, field_count, field_parts)},
    {"actions", OBJECT, ARRAY(entity, actions, action_count, action_parts)},
    {"analytics", OBJECT, ARRAY(entity, metrics, metric_count, metric_parts)},
    {0},
};

static const struct part entities_part = {"entities", OBJECT,
                                          ARRAY(schema, entities, entity_count, entity_parts)};

static const struct part change_parts[] = {
    {"kind", CHOICE, AT(change, kind), change_kind_names},
    {"sentence", TEXT, AT(change, sentence)},
    {"entity", TEXT, AT(change, entity)},
    {"member", TEXT, AT(change, member)},
    {"new_name", TEXT, AT(change, new_name)},
    {"plural", TEXT, AT(change, plural)},
    {"fields", OBJECT, ARRAY(change, fields, field_count, field_parts)},
    {"field", OBJECT, AT(change, field), field_parts},
    {"action", OBJECT, AT(change, action), action_parts},
    {"guard", OBJECT, AT(change, guard), condition_parts},
    {"analytics", OBJECT, AT(change, metric), metric_parts},
    {0},
};

static const struct part change_part = {"change", OBJECT, 0, change_parts};

static cJSON *write_part(const struct part *part, const char *owner);

static cJSON *write_object(const struct part *parts, const char *owner)
{
    cJSON *object = cJSON_CreateObject();
    for (; parts->key; parts++)
        cJSON_AddItemToObject(object, parts->key, write_part(parts, owner));
    return object;
}

static cJSON *write_value(const struct part *part, const void *value)
{
    const char *const *text = value, *const *names = part->detail;
    const int *number = value;
    const struct bound *bound = value;
    switch (part->form) {
    case TEXT:
        return json_string(*text);
    case LITERAL:
        return *text ? json_parse(*text, -1, NULL) : NULL;
    case WHOLE:
        return *number ? json_number(*number) : NULL;
    case FLAG:
        return *(const bool *)value ? json_bool(true) : NULL;
    case CHOICE:
        return *number || names != delete_rule_names ? json_string(names[*number]) : NULL;
    case BOUND:
        return bound->set ? json_number(bound->value) : NULL;
    default: /* a part of a schema starts with its name, and without one is not in use */
        return *text ? write_object(part->detail, value) : NULL;
    }
}

static cJSON *write_part(const struct part *part, const char *owner)
{
    if (!part->capacity)
        return write_value(part, owner + part->offset);
    int count = *(const int *)(owner + part->count_offset);
    cJSON *array = count ? cJSON_CreateArray() : NULL;
    for (int i = 0; i < count; i++)
        json_append(array, write_value(part, owner + part->offset + i * part->size));
    return array;
}

static bool read_part(const struct part *part, const cJSON *json, char *owner, GError **error);

static bool read_object(const struct part *parts, const cJSON *json, char *owner, GError **error)
{
    json_foreach (member, json) {
        const struct part *part = parts;
        while (part->key && !text_equal(part->key, member->string))
            part++;
        if (!part->key)
            return error_set(error, "\"%s\" is not a known key", member->string);
        if (!cJSON_IsNull(member) && !read_part(part, member, owner, error))
            return false;
    }
    return true;
}

static bool read_choice(const struct part *part, const cJSON *json, int *choice, GError **error)
{
    const char *const *names = part->detail;
    *choice = words_index(names, cJSON_GetStringValue(json));
    if (names[*choice])
        return true;
    g_autofree char *list = g_strjoinv(", ", (char **)names);
    return error_set(error, "\"%s\" must be one of %s", part->key, list);
}

static bool read_value(const struct part *part, const cJSON *json, void *value, GError **error)
{
    bool whole = cJSON_IsNumber(json) && json->valuedouble == json->valueint;
    g_autofree char *literal = part->form == LITERAL ? json_print(json) : NULL;
    if (part->form == CHOICE)
        return read_choice(part, json, value, error);
    if (part->form == OBJECT && cJSON_IsObject(json))
        return read_object(part->detail, json, value, error);
    if (literal || (part->form == TEXT && cJSON_IsString(json)))
        *(const char **)value = words_intern(literal ?: json->valuestring);
    else if (part->form == FLAG && cJSON_IsBool(json))
        *(bool *)value = cJSON_IsTrue(json);
    else if (part->form == WHOLE && whole)
        *(int *)value = json->valueint;
    else if (part->form == BOUND && whole)
        *(struct bound *)value = (struct bound){true, json->valueint};
    else
        return error_set(error, "\"%s\" must be %s", part->key,
                         part->form == TEXT     ? "a string"
                         : part->form == FLAG   ? "true or false"
                         : part->form == OBJECT ? "an object"
                                                : "a whole number");
    return true;
}

static bool read_part(const struct part *part, const cJSON *json, char *owner, GError **error)
{
    if (!part->capacity)
        return read_value(part, json, owner + part->offset, error);
    if (!cJSON_IsArray(json) || cJSON_GetArraySize(json) > part->capacity)
        return error_set(error, "\"%s\" must be an array of at most %d", part->key, part->capacity);
    int *count = (int *)(owner + part->count_offset);
    *count = 0;
    json_foreach (item, json)
        if (!read_value(part, item, owner + part->offset + (*count)++ * part->size, error))
            return false;
    return true;
}

cJSON *schema_to_json(const struct schema *schema)
{
    return json_object("version", json_number(SCHEMA_VERSION), "entities",
                       write_part(&entities_part, (const char *)schema) ?: cJSON_CreateArray(),
                       NULL);
}

cJSON *change_to_json(const struct change *change)
{
    return write_object(change_parts, (const char *)change);
}

bool change_from_json(const cJSON *json, struct change *change, GError **error)
{
    *change = (struct change){0};
    if (!json_get(json, "kind") || !json_get(json, "entity"))
        return error_set(error, "a change needs a \"kind\" and an \"entity\"");
    if (!read_value(&change_part, json, change, error))
        return false;

    /* The part that a change gives need not repeat its name. */
    change->field.name = json_get(json, "field") ? change->member : NULL;
    change->action.name = json_get(json, "action") ? change->member : NULL;
    change->metric.name = json_get(json, "analytics") ? change->member : NULL;
    return true;
}
