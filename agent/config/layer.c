#include "agent/config/layer.h"

#include "base/error.h"
#include "base/text.h"

struct layer *layer_new(const char *origin)
{
    struct layer *layer = g_new(struct layer, 1);
    *layer = (struct layer){g_strdup(origin), json_object(NULL)};
    return layer;
}

void layer_free(void *pointer)
{
    struct layer *layer = pointer;
    g_free(layer->origin);
    cJSON_Delete(layer->values);
    g_free(layer);
}

const struct config_key *keys_find(const GPtrArray *keys, const char *name)
{
    for (guint i = 0; i < keys->len; i++)
        if (text_equal(((struct config_key *)keys->pdata[i])->name, name))
            return keys->pdata[i];
    return NULL;
}

/* A key in the group `name`, such as "model.name" for "model". */
static const char *key_below(const GPtrArray *keys, const char *name)
{
    g_autofree char *prefix = g_strconcat(name, ".", NULL);
    for (guint i = 0; i < keys->len; i++)
        if (g_str_has_prefix(((struct config_key *)keys->pdata[i])->name, prefix))
            return ((struct config_key *)keys->pdata[i])->name;
    return NULL;
}

static bool refuse_unknown(const GPtrArray *keys, const char *name, const char *origin,
                           GError **error)
{
    g_autofree const char **names = g_new0(const char *, keys->len + 1);
    for (guint i = 0; i < keys->len; i++)
        names[i] = ((struct config_key *)keys->pdata[i])->name;
    const char *nearest = text_equal(name, "model") ? "model.name" : text_nearest(name, names);
    if (nearest || (nearest = key_below(keys, name)))
        return error_set(error, "%s: unknown key \"%s\". Did you mean \"%s\"?", origin, name,
                         nearest);
    return error_set(error, "%s: unknown key \"%s\". `stamina doctor --keys` lists them all",
                     origin, name);
}

/* What `value` should have been, or NULL if it fits. */
static const char *misfit(const struct config_key *key, const cJSON *value)
{
    switch (key->type) {
    case CONFIG_BOOLEAN:
        return cJSON_IsBool(value) ? NULL : "true or false";
    case CONFIG_INTEGER:
        return json_is_whole(value) && value->valuedouble >= 0 ? NULL : "a whole number, 0 or more";
    case CONFIG_NUMBER:
        return cJSON_IsNumber(value) && value->valuedouble >= 0 ? NULL : "a number, 0 or more";
    case CONFIG_STRING:
        if (!cJSON_IsString(value))
            return key->choices ? key->choices : "a string";
        return !key->choices || text_is_among(value->valuestring, key->choices) ? NULL
                                                                                : key->choices;
    case CONFIG_LIST:
        json_foreach (item, value)
            if (!cJSON_IsString(item))
                return "a list of strings";
        return cJSON_IsArray(value) ? NULL : "a list of strings";
    default:
        return cJSON_IsObject(value) ? NULL : "an object";
    }
}

/* A choice is the same in any letter case. */
static cJSON *tidied(const struct config_key *key, const cJSON *value)
{
    if (key->choices && cJSON_IsString(value))
        return json_string_take(g_strstrip(g_ascii_strdown(value->valuestring, -1)));
    return json_copy(value);
}

struct layer *layer_of_profile(const GPtrArray *keys, const cJSON *profile, const char *origin,
                               GError **error)
{
    g_autofree char *name = g_strdup_printf("%s, profile \"%s\"", origin, profile->string);
    struct layer *layer = layer_new(name);
    if (json_member(profile, "profiles") || json_member(profile, "profile"))
        error_set(error, "%s: a profile cannot hold or choose another", name);
    else if (layer_add_group(layer, keys, NULL, profile, error))
        return layer;
    layer_free(layer);
    return NULL;
}

static bool check_profiles(const GPtrArray *keys, const cJSON *profiles, const char *origin,
                           GError **error)
{
    json_foreach (profile, profiles) {
        struct layer *layer = layer_of_profile(keys, profile, origin, error);
        if (!layer)
            return false;
        layer_free(layer);
    }
    return true;
}

bool layer_add(struct layer *layer, const GPtrArray *keys, const char *name, const cJSON *value,
               GError **error)
{
    const struct config_key *key = keys_find(keys, name);
    if (!key && cJSON_IsObject(value) && key_below(keys, name))
        return layer_add_group(layer, keys, name, value, error);
    if (!key)
        return refuse_unknown(keys, name, layer->origin, error);
    g_autoptr(cJSON) tidy = tidied(key, value);
    const char *expected = cJSON_IsNull(tidy) ? NULL : misfit(key, tidy);
    if (expected) {
        g_autofree char *given = json_print(value), *shown = text_one_line(given, 60);
        return error_set(error, "%s: \"%s\" must be %s, not %s", layer->origin, name, expected,
                         shown);
    }
    if (json_member(layer->values, name))
        return error_set(error, "%s: \"%s\" is set twice; keep one", layer->origin, name);
    json_set(layer->values, name, g_steal_pointer(&tidy));
    return !text_equal(name, "profiles") || check_profiles(keys, value, layer->origin, error);
}

bool layer_add_group(struct layer *layer, const GPtrArray *keys, const char *group,
                     const cJSON *object, GError **error)
{
    if (!cJSON_IsObject(object))
        return error_set(error,
                         "%s: expected a JSON object, as in {\"model\": {\"name\": \"...\"}}",
                         layer->origin);
    json_foreach (member, object) {
        g_autofree char *name =
            group ? g_strjoin(".", group, member->string, NULL) : g_strdup(member->string);
        if (!text_equal(name, "$schema") && !layer_add(layer, keys, name, member, error))
            return false;
    }
    return true;
}

cJSON *key_parse(const struct config_key *key, const char *text)
{
    if (key && key->type == CONFIG_STRING)
        return *text ? json_string(text) : cJSON_CreateNull();
    cJSON *value = json_parse_relaxed(text, NULL);
    if (key && key->type == CONFIG_LIST && !cJSON_IsArray(value)) {
        cJSON_Delete(value);
        return json_array(json_string(text), NULL);
    }
    return value ? value : json_string(text);
}

cJSON *layer_export(const struct layer *layer)
{
    return json_object("origin", json_string(layer->origin), "values", json_copy(layer->values),
                       "rank", json_number(layer->rank), NULL);
}

struct layer *layer_import(const cJSON *exported)
{
    struct layer layer = {g_strdup(json_get_text(exported, "origin")),
                          json_copy(json_get(exported, "values")),
                          json_get_int(exported, "rank", 0)};
    return g_memdup2(&layer, sizeof layer);
}
