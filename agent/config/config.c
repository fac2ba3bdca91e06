/* Each source of settings is checked once, and kept as a layer: a flat object from dotted keys to
 * values. The values in force are the layers merged in order, so a change of profile is a merge. */
#include "agent/config/config.h"

#include "agent/config/layer.h"
#include "agent/session/feature.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

enum { CONFIG_FILE_LIMIT = 4 << 20 };

#define ORIGIN_DEFAULTS "the defaults"

struct config {
    GPtrArray *keys, *paths;
    GPtrArray *files, *assignments; /* layers; the defaults count as the first file */
    struct layer *profile, *borrowed, *imposed;
    struct layer *previous_profile; /* for config_revert_profile */
    cJSON *values, *merges;         /* earlier merges are kept, because their values were lent */
    GHashTable *origins;
};

/* Lists add up. So do the members of an object, `depth` levels down; anything else replaces. */
static void merge_value(cJSON *into, const cJSON *value, int depth, bool may_unset)
{
    cJSON *old = json_member(into, value->string);
    if (cJSON_IsArray(old) && cJSON_IsArray(value)) {
        json_foreach (item, value)
            json_append(old, json_copy(item));
    } else if (depth && cJSON_IsObject(old) && cJSON_IsObject(value)) {
        json_foreach (member, value)
            merge_value(old, member, depth - 1, may_unset);
    } else if (may_unset || !cJSON_IsNull(value)) {
        json_set(into, value->string, cJSON_IsNull(value) ? NULL : json_copy(value));
    }
}

static bool is_model_key(const cJSON *value)
{
    return g_str_has_prefix(value->string, "model.");
}

/* Each layer in force, lowest first. */
static GPtrArray *layers_in_order(const struct config *self)
{
    GPtrArray *layers = g_ptr_array_new();
    g_ptr_array_extend(layers, self->files, NULL, NULL);
    g_ptr_array_extend(layers, self->assignments, NULL, NULL);
    if (self->profile)
        g_ptr_array_insert(layers, (int)(self->files->len + self->profile->rank), self->profile);
    if (self->borrowed)
        g_ptr_array_add(layers, self->borrowed);
    if (self->imposed)
        g_ptr_array_add(layers, self->imposed);
    return layers;
}

static bool is_in_force(const struct config *self, const struct layer *layer, const cJSON *value)
{
    if (layer == self->borrowed)
        return is_model_key(value) || text_equal(value->string, "profile");
    return layer != self->profile || !self->borrowed || !is_model_key(value);
}

static void merge(struct config *self)
{
    self->values = json_append(self->merges, json_object(NULL));
    g_hash_table_remove_all(self->origins);
    g_autoptr(GPtrArray) layers = layers_in_order(self);
    for (guint i = 0; i < layers->len; i++) {
        const struct layer *layer = layers->pdata[i];
        bool is_flag = g_ptr_array_find(self->assignments, layer, NULL);
        json_foreach (value, layer->values) {
            if (!is_in_force(self, layer, value))
                continue;
            merge_value(self->values, value, 1,
                        is_flag || !keys_find(self->keys, value->string)->restricts);
            g_hash_table_insert(self->origins, value->string, layer->origin);
        }
    }
}

static int by_name(const void *a, const void *b)
{
    return strcmp((*(struct config_key *const *)a)->name, (*(struct config_key *const *)b)->name);
}

struct config *config_new(void)
{
    struct config *self = g_new0(struct config, 1);
    self->merges = json_array(NULL);
    self->keys = g_ptr_array_new();
    self->paths = g_ptr_array_new();
    self->files = g_ptr_array_new_with_free_func(layer_free);
    self->assignments = g_ptr_array_new_with_free_func(layer_free);
    self->origins = g_hash_table_new(g_str_hash, g_str_equal);

    struct layer *defaults = layer_new(ORIGIN_DEFAULTS);
    for (const struct feature *const *feature = features; *feature; feature++) {
        for (const struct config_key *key = (*feature)->keys; key && key->name; key++) {
            g_ptr_array_add(self->keys, (void *)key);
            if (key->fallback)
                json_set(defaults->values, key->name, key_parse(key, key->fallback));
        }
    }
    g_ptr_array_sort(self->keys, by_name);
    g_ptr_array_add(self->files, defaults);
    merge(self);
    return self;
}

void config_free(struct config *self)
{
    g_ptr_array_unref(self->keys);
    g_ptr_array_unref(self->paths);
    g_ptr_array_unref(self->files);
    g_ptr_array_unref(self->assignments);
    g_hash_table_unref(self->origins);
    g_clear_pointer(&self->profile, layer_free);
    g_clear_pointer(&self->previous_profile, layer_free);
    g_clear_pointer(&self->borrowed, layer_free);
    g_clear_pointer(&self->imposed, layer_free);
    cJSON_Delete(self->merges);
    g_free(self);
}

bool config_add_file(struct config *self, const char *path, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    g_autofree char *text = file_read_text(path, CONFIG_FILE_LIMIT, error);
    if (!text)
        return false;
    g_autoptr(cJSON) content = json_parse_relaxed(text_is_blank(text) ? "{}" : text, error);
    if (!content)
        g_prefix_error(error, "%s: ", path);
    struct layer *layer = layer_new(path);
    g_ptr_array_add(self->files, layer);
    g_ptr_array_add(self->paths, layer->origin);
    if (!content || !layer_add_group(layer, self->keys, NULL, content, error))
        return false;
    merge(self);
    return true;
}

bool config_assign(struct config *self, const char *assignment, const char *origin, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(assignment, "=", 2);
    if (g_strv_length(parts) != 2)
        return error_set(error, "%s: expected KEY=VALUE, not \"%s\"", origin, assignment);
    g_autoptr(cJSON) value = key_parse(keys_find(self->keys, g_strstrip(parts[0])), parts[1]);
    struct layer *layer = layer_new(origin);
    g_ptr_array_add(self->assignments, layer);
    if (!layer_add(layer, self->keys, parts[0], value, error))
        return false;
    merge(self);
    return true;
}

static bool refuse_profile(const struct config *self, const char *name, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    json_foreach (profile, config_get(self, "profiles"))
        g_string_append_printf(known, "%s%s",
                               known->len ? ", " : "The profiles are: ", profile->string);
    return error_set(error, "there is no profile \"%s\". %s", name,
                     known->len ? known->str : "Add it under \"profiles\" in a config file");
}

static struct layer *load_profile(const struct config *self, const char *name, GError **error)
{
    const cJSON *profile = json_member(config_get(self, "profiles"), name);
    if (!profile) {
        refuse_profile(self, name, error);
        return NULL;
    }
    struct layer *layer =
        layer_of_profile(self->keys, profile, config_origin(self, "profiles"), error);
    if (layer)
        json_set(layer->values, "profile", json_string(name));
    return layer;
}

bool config_use_profile(struct config *self, const char *name, GError **error)
{
    const char *wanted = name ? name : config_string(self, "profile");
    if (!wanted)
        return true;
    struct layer *layer = load_profile(self, wanted, error);
    if (!layer)
        return false;
    layer->rank = name ? self->assignments->len : 0;
    g_clear_pointer(&self->previous_profile, layer_free);
    self->previous_profile = self->profile;
    self->profile = layer;
    merge(self);
    return true;
}

void config_revert_profile(struct config *self)
{
    g_clear_pointer(&self->profile, layer_free);
    self->profile = g_steal_pointer(&self->previous_profile);
    merge(self);
}

bool config_borrow_profile(struct config *self, const char *name, GError **error)
{
    struct layer *layer = name ? load_profile(self, name, error) : NULL;
    if (name && !layer)
        return false;
    g_clear_pointer(&self->borrowed, layer_free);
    self->borrowed = layer;
    merge(self);
    return true;
}

const char *config_borrowed_profile(const struct config *self)
{
    return self->borrowed ? config_string(self, "profile") : NULL;
}

const cJSON *config_get(const struct config *self, const char *key)
{
    if (!keys_find(self->keys, key))
        g_error("no feature declares the config key %s", key);
    return json_member(self->values, key);
}

const char *config_string(const struct config *self, const char *key)
{
    return cJSON_GetStringValue((cJSON *)config_get(self, key));
}

double config_number(const struct config *self, const char *key)
{
    const cJSON *value = config_get(self, key);
    return cJSON_IsNumber(value) ? value->valuedouble : 0;
}

gint64 config_integer(const struct config *self, const char *key)
{
    return (gint64)config_number(self, key);
}

bool config_boolean(const struct config *self, const char *key)
{
    return cJSON_IsTrue(config_get(self, key));
}

const char *config_string_in_files(const struct config *self, const char *key)
{
    const cJSON *value = self->profile ? json_member(self->profile->values, key) : NULL;
    for (guint i = self->files->len; !value && i-- > 0;)
        value = json_member(((struct layer *)self->files->pdata[i])->values, key);
    return cJSON_GetStringValue(value);
}

const char *config_origin(const struct config *self, const char *key)
{
    const char *origin = g_hash_table_lookup(self->origins, key);
    return origin ? origin : ORIGIN_DEFAULTS;
}

bool config_is_set(const struct config *self, const char *key)
{
    return !text_equal(config_origin(self, key), ORIGIN_DEFAULTS);
}

bool config_is_from_flag(const struct config *self, const char *key)
{
    return text_equal(config_origin(self, key), ORIGIN_FLAGS);
}

const cJSON *settings_get(const cJSON *settings, const char *key)
{
    const cJSON *dotted = json_member(settings, key);
    return dotted ? dotted : json_get(settings, key);
}

static cJSON *values_in_force(const struct config *self, const struct layer *layer)
{
    cJSON *values = json_object(NULL);
    json_foreach (value, layer->values)
        if (is_in_force(self, layer, value))
            json_set(values, value->string, json_copy(value));
    return values;
}

cJSON *config_layers(const struct config *self)
{
    cJSON *layers = json_array(NULL);
    for (guint i = 0; i < self->files->len; i++)
        json_append(layers, json_copy(((struct layer *)self->files->pdata[i])->values));
    cJSON *assigned = json_append(layers, json_object(NULL));
    for (guint i = 0; i < self->assignments->len; i++) {
        json_foreach (value, ((struct layer *)self->assignments->pdata[i])->values)
            if (cJSON_IsNull(value))
                json_set(assigned, value->string, json_copy(value));
            else
                merge_value(assigned, value, 1, true);
    }
    if (self->profile)
        json_insert(layers, (int)self->files->len + (self->profile->rank > 0),
                    values_in_force(self, self->profile));
    if (self->borrowed)
        json_append(layers, values_in_force(self, self->borrowed));
    return layers;
}

const GPtrArray *config_files(const struct config *self)
{
    return self->paths;
}

const GPtrArray *config_keys(const struct config *self)
{
    return self->keys;
}

cJSON *config_export(const struct config *self)
{
    cJSON *files = json_array(NULL), *assignments = json_array(NULL);
    for (guint i = 1; i < self->files->len; i++)
        json_append(files, layer_export(self->files->pdata[i]));
    for (guint i = 0; i < self->assignments->len; i++)
        json_append(assignments, layer_export(self->assignments->pdata[i]));
    return json_object("files", files, "assignments", assignments, "profile",
                       self->profile ? layer_export(self->profile) : NULL, NULL);
}

void config_import(struct config *self, const cJSON *exported)
{
    json_foreach (layer, json_get(exported, "files"))
        g_ptr_array_add(self->files, layer_import(layer));
    json_foreach (layer, json_get(exported, "assignments"))
        g_ptr_array_add(self->assignments, layer_import(layer));
    if (json_get(exported, "profile"))
        self->profile = layer_import(json_get(exported, "profile"));
    merge(self);
}

void config_impose(struct config *self, const cJSON *values, const char *origin)
{
    self->imposed = layer_new(origin);
    json_foreach (value, values)
        json_set(self->imposed->values, value->string, json_copy(value));
    merge(self);
}
