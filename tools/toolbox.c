#include "tools/tool.h"

#include "base/text.h"

struct toolbox {
    GPtrArray *tools;
    GHashTable *unlisted; /* by name */
    GHashTable *data;     /* by tool */
    cJSON *described;     /* in the order of `tools` */
};

struct toolbox *toolbox_new(void)
{
    struct toolbox *self = g_new(struct toolbox, 1);
    self->tools = g_ptr_array_new();
    self->unlisted = g_hash_table_new(g_str_hash, g_str_equal);
    self->data = g_hash_table_new(NULL, NULL);
    self->described = json_array(NULL);
    return self;
}

void toolbox_free(struct toolbox *self)
{
    g_ptr_array_unref(self->tools);
    g_hash_table_unref(self->unlisted);
    g_hash_table_unref(self->data);
    cJSON_Delete(self->described);
    g_free(self);
}

static cJSON *object_schema(const struct param *params);

static cJSON *param_schema(const struct param *param)
{
    static const char *const types[] = {
        [PARAM_STRING] = "string",   [PARAM_PATH] = "string",     [PARAM_URL] = "string",
        [PARAM_INTEGER] = "integer", [PARAM_BOOLEAN] = "boolean", [PARAM_LIST] = "array"};
    cJSON *schema = json_object("type", json_string(types[param->type]), "description",
                                json_string(param->help), NULL);
    if (param->choices) {
        g_auto(GStrv) choices = g_strsplit(param->choices, "|", 0);
        json_set(schema, "enum",
                 cJSON_CreateStringArray((const char *const *)choices, g_strv_length(choices)));
    }
    if (param->type == PARAM_LIST)
        json_set(schema, "items",
                 param->items ? object_schema(param->items)
                              : json_object("type", json_string("string"), NULL));
    return schema;
}

static cJSON *object_schema(const struct param *params)
{
    cJSON *properties = json_object(NULL), *required = json_array(NULL);
    for (const struct param *param = params; param && param->name; param++) {
        json_set(properties, param->name, param_schema(param));
        if (param->need == PARAM_REQUIRED)
            json_append(required, json_string(param->name));
    }
    return json_object("type", json_string("object"), "properties", properties, "required",
                       required, NULL);
}

static cJSON *describe(const struct tool *tool)
{
    cJSON *schema = tool->schema ? json_copy(tool->schema) : object_schema(tool->params);
    return json_object("name", json_string(tool->name), "description", json_string(tool->help),
                       "parameters", schema, "strict", json_bool(!tool->schema), NULL);
}

void toolbox_add(struct toolbox *self, const struct tool *tool, void *data)
{
    g_ptr_array_add(self->tools, (void *)tool);
    json_append(self->described, describe(tool));
    g_hash_table_insert(self->data, (void *)tool, data);
}

void toolbox_add_unlisted(struct toolbox *self, const struct tool *tool, void *data)
{
    g_hash_table_insert(self->unlisted, (char *)tool->name, (void *)tool);
    g_hash_table_insert(self->data, (void *)tool, data);
}

void toolbox_remove(struct toolbox *self, const struct tool *tool)
{
    guint index;
    if (!g_ptr_array_find(self->tools, tool, &index))
        return;
    g_ptr_array_remove_index(self->tools, index);
    cJSON_DeleteItemFromArray(self->described, (int)index);
}

const struct tool *toolbox_at(const struct toolbox *self, size_t index)
{
    return index < self->tools->len ? self->tools->pdata[index] : NULL;
}

const struct tool *toolbox_find(const struct toolbox *self, const char *name)
{
    const struct tool *tool;
    for (size_t i = 0; (tool = toolbox_at(self, i)) && !text_equal(tool->name, name); i++)
        continue;
    return tool || !name ? tool : g_hash_table_lookup(self->unlisted, name);
}

void *toolbox_data(const struct toolbox *self, const struct tool *tool)
{
    return g_hash_table_lookup(self->data, tool);
}

const cJSON *toolbox_describe(const struct toolbox *self)
{
    return self->described;
}
