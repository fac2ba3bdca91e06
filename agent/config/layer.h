/* One source of settings, checked against the declared keys. Only config.c uses this.
 * `keys` is an array of struct config_key. Errors start with the layer's origin. */
#pragma once

#include "agent/config/config.h"

struct layer {
    char *origin;
    cJSON *values; /* by dotted key */
    guint rank;    /* of a profile: how many of the assignments it outranks */
};

const struct config_key *keys_find(const GPtrArray *keys, const char *name);

/* The caller's value for text from a command line: a string as it is, and anything else as JSON.
 * `key` may be NULL. */
cJSON *key_parse(const struct config_key *key, const char *text);

struct layer *layer_new(const char *origin);
void layer_free(void *pointer);

/* A new layer for a member of "profiles". */
struct layer *layer_of_profile(const GPtrArray *keys, const cJSON *profile, const char *origin,
                               GError **error);

/* These copy one value, or each member of an object whose keys lie below `group` (NULL: the top).
 */
bool layer_add(struct layer *layer, const GPtrArray *keys, const char *name, const cJSON *value,
               GError **error);
bool layer_add_group(struct layer *layer, const GPtrArray *keys, const char *group,
                     const cJSON *object, GError **error);

/* To the caller's JSON, and from that to a new layer. */
cJSON *layer_export(const struct layer *layer);
struct layer *layer_import(const cJSON *exported);
