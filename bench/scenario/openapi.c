#include "bench/scenario/prose.h"
#include "bench/scenario/schema.h"

/* The three views of an entity. */
enum view { RECORD, CREATION, UPDATE };

static const char *const view_names[] = {"record", "creation", "update"};

static const char errors[] =
    "{\"error\": {\"type\": \"object\", \"required\": [\"error\"], \"properties\": {"
    "\"error\": {\"type\": \"string\"},"
    "\"fields\": {\"type\": \"array\", \"items\": {\"type\": \"string\"}}}}}";

static const struct {
    const char *type, *format, *least, *most;
} types[FIELD_TYPES] = {
    [FIELD_STRING] = {"string", NULL, "minLength", "maxLength"},
    [FIELD_INTEGER] = {"integer", NULL, "minimum", "maximum"},
    [FIELD_NUMBER] = {"number", NULL, "minimum", "maximum"},
    [FIELD_BOOLEAN] = {"boolean"},
    [FIELD_ENUM] = {"string"},
    [FIELD_DATE] = {"string", "date"},
    [FIELD_TIMESTAMP] = {"string", "date-time"},
    [FIELD_LIST] = {"array", NULL, "minItems", "maxItems"},
    [FIELD_TO_ONE] = {"integer"},
    [FIELD_TO_MANY] = {"array"},
};

static cJSON *of_type(const char *type, bool nullable)
{
    return json_object("type",
                       nullable ? json_array(json_string(type), json_string("null"), NULL)
                                : json_string(type),
                       NULL);
}

static cJSON *id_schema(void)
{
    return json_object("type", json_string("integer"), "minimum", json_number(1), NULL);
}

static cJSON *array_of(cJSON *items)
{
    return json_object("type", json_string("array"), "items", items, NULL);
}

static cJSON *closed_object(cJSON *properties, cJSON *required)
{
    return json_object("type", json_string("object"), "properties", properties, "required",
                       required, "additionalProperties", json_bool(false), NULL);
}

static cJSON *field_schema(const struct field *field, enum view view)
{
    cJSON *json = of_type(types[field->type].type, field->nullable);
    json_set(json, "format", json_string(types[field->type].format));
    json_set(json, "pattern",
             json_string(field->type == FIELD_TIMESTAMP
                             ? "^[0-9-]{10}T[0-9]{2}:[0-9]{2}:[0-5][0-9]Z$"
                             : field->pattern));
    if (field->min.set)
        json_set(json, types[field->type].least, json_number(field->min.value));
    if (field->max.set)
        json_set(json, types[field->type].most, json_number(field->max.value));
    if (field->type == FIELD_LIST || field->type == FIELD_TO_MANY)
        json_set(json, "items", field->target ? id_schema() : of_type("string", false));
    if (field->value_count)
        json_set(json, "enum", cJSON_CreateStringArray(field->values, field->value_count));
    if (field->value_count && field->nullable)
        json_append(json_member(json, "enum"), cJSON_CreateNull());
    if (field->fallback && view == CREATION)
        json_set(json, "default", json_parse(field->fallback, -1, NULL));
    return json;
}

static cJSON *view_schema(const struct schema *schema, const struct entity *entity, enum view view)
{
    cJSON *properties = json_object("id", view == RECORD ? id_schema() : NULL, NULL);
    cJSON *required = json_array(view == RECORD ? json_string("id") : NULL, NULL);
    for (int i = 0; i < entity->field_count; i++) {
        const struct field *field = &entity->fields[i];
        cJSON *property = json_set(properties, field->name, field_schema(field, view));
        if (view == CREATION && (field->unique || field->target))
            json_set(property, "description",
                     json_string_take(prose_member(schema, entity, field->name)));
        if (view == RECORD || (view == CREATION && field->required))
            json_append(required, json_string(field->name));
    }
    return closed_object(properties, required);
}

static char *view_name(const struct entity *entity, enum view view)
{
    return g_strdup_printf("%s.%s", entity->name, view_names[view]);
}

/* Without an entity, to the body of an error. */
static cJSON *reference(const struct entity *entity, enum view view)
{
    g_autofree char *name = entity ? view_name(entity, view) : g_strdup("error");
    return json_object("$ref", json_string_take(g_strconcat("#/components/schemas/", name, NULL)),
                       NULL);
}

static cJSON *content(cJSON *schema)
{
    return schema ? json_object("application/json", json_object("schema", schema, NULL), NULL)
                  : NULL;
}

static void add_response(cJSON *operation, int status, const char *description, cJSON *schema)
{
    g_autofree char *key = g_strdup_printf("%d", status);
    json_set(
        json_member(operation, "responses"), key,
        json_object("description", json_string(description), "content", content(schema), NULL));
}

static void add_error(cJSON *operation, int status, const char *description)
{
    add_response(operation, status, description, reference(NULL, RECORD));
}

/* Takes `path`, `summary` and `answer`. The result is borrowed. */
static cJSON *add_operation(cJSON *paths, const char *method, char *path, char *summary, int status,
                            cJSON *answer)
{
    cJSON *item = json_member(paths, path) ?: json_set(paths, path, cJSON_CreateObject());
    cJSON *operation = json_set(
        item, method,
        json_object("summary", json_string_take(summary), "responses", cJSON_CreateObject(), NULL));
    add_response(operation, status, "Success", answer);
    if (strstr(path, "{id}")) {
        json_set(item, "parameters",
                 json_array(json_object("name", json_string("id"), "in", json_string("path"),
                                        "required", json_bool(true), "schema", id_schema(), NULL),
                            NULL));
        add_error(operation, 404, "There is no such record");
    }
    g_free(path);
    return operation;
}

static void add_body(cJSON *operation, const struct entity *entity, enum view view)
{
    json_set(operation, "requestBody",
             json_object("required", json_bool(true), "content", content(reference(entity, view)),
                         NULL));
    add_error(operation, 400, "The body is not a JSON object");
    add_error(operation, 409, "A unique value is taken");
    add_error(operation, 422, "Fields are missing, invalid or unknown");
}

static cJSON *add_plain(cJSON *paths, const struct entity *entity, const char *method,
                        const char *tail, const char *verb, int status, cJSON *answer)
{
    return add_operation(paths, method, g_strconcat("/", entity->plural, tail, NULL),
                         g_strdup_printf("%s: %s", entity->name, verb), status, answer);
}

static void add_records(cJSON *paths, const struct entity *entity)
{
    add_body(add_plain(paths, entity, "post", "", "create", 201, reference(entity, RECORD)), entity,
             CREATION);
    add_plain(paths, entity, "get", "", "list", 200, array_of(reference(entity, RECORD)));
    add_plain(paths, entity, "get", "/{id}", "read", 200, reference(entity, RECORD));
    add_body(add_plain(paths, entity, "patch", "/{id}", "update", 200, reference(entity, RECORD)),
             entity, UPDATE);
    add_error(add_plain(paths, entity, "delete", "/{id}", "delete", 204, NULL), 409,
              "The delete is restricted");
}

static cJSON *metric_schema(const struct metric *metric)
{
    const char *key = metric->group_by ? "groups" : "value";
    cJSON *value = of_type(metric->aggregate == AGGREGATE_COUNT ? "integer" : "number",
                           metric->aggregate > AGGREGATE_SUM);
    if (metric->group_by)
        value = json_object("type", json_string("object"), "additionalProperties", value, NULL);
    return closed_object(json_object(key, value, NULL), json_array(json_string(key), NULL));
}

static void add_members(cJSON *paths, const struct schema *schema, const struct entity *entity)
{
    for (int i = 0; i < entity->action_count; i++) {
        const struct action *action = &entity->actions[i];
        cJSON *operation = add_operation(
            paths, "post", g_strdup_printf("/%s/{id}/%s", entity->plural, action->name),
            prose_member(schema, entity, action->name), 200, reference(entity, RECORD));
        add_error(operation, action->refusal, "The action is refused");
    }
    for (int i = 0; i < entity->metric_count; i++) {
        const struct metric *metric = &entity->metrics[i];
        add_operation(paths, "get",
                      g_strdup_printf("/analytics/%s/%s", entity->plural, metric->name),
                      prose_member(schema, entity, metric->name), 200, metric_schema(metric));
    }
}

cJSON *schema_to_openapi(const struct schema *schema, const char *title)
{
    cJSON *paths = cJSON_CreateObject(), *schemas = json_parse(errors, -1, NULL);
    for (int i = 0; i < schema->entity_count; i++) {
        const struct entity *entity = &schema->entities[i];
        add_records(paths, entity);
        add_members(paths, schema, entity);
        for (enum view view = RECORD; view <= UPDATE; view++) {
            g_autofree char *name = view_name(entity, view);
            json_set(schemas, name, view_schema(schema, entity, view));
        }
    }
    return json_object("openapi", json_string("3.1.0"), "info",
                       json_object("title", json_string(title), "version", json_string("1"), NULL),
                       "paths", paths, "components", json_object("schemas", schemas, NULL), NULL);
}
