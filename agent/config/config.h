/* Layered settings: defaults, the user's file, the project's file once it is trusted, the profile,
 * the environment, flags. A later layer replaces a value, but adds to a list or an object. */
#pragma once

#include "base/json.h"

enum config_type {
    CONFIG_BOOLEAN,
    CONFIG_INTEGER, /* numbers are never negative */
    CONFIG_NUMBER,
    CONFIG_STRING,
    CONFIG_LIST,   /* of strings */
    CONFIG_OBJECT, /* whose owner checks what is inside; lists in it add up too */
};

struct config_key {
    const char *name; /* such as "model.idle_timeout" */
    enum config_type type;
    const char *fallback; /* as it would follow "=" in --set; NULL: unset */
    const char *help;     /* one line */
    const char *choices;  /* a string's only values, as "ask|auto" */
    bool restricts;       /* so null in a file or a profile takes nothing away from it */
};

typedef struct config config;

/* Knows the keys of every feature, and holds their defaults. */
struct config *config_new(void);
void config_free(struct config *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(config, config_free)

/* Adds a file as the next layer. A missing one adds nothing. */
bool config_add_file(struct config *self, const char *path, GError **error);

#define ORIGIN_FLAGS "the command line"

/* Adds "KEY=VALUE" above the files, the profile and earlier assignments. Errors name `origin`. */
bool config_assign(struct config *self, const char *assignment, const char *origin, GError **error);

/* Changes to the profile `name`, which outranks all that has been assigned so far. NULL is for the
 * start: the profile that the key "profile" names, if any, goes below the assignments. */
bool config_use_profile(struct config *self, const char *name, GError **error);

/* Takes back the last change of profile. */
void config_revert_profile(struct config *self);

/* Lays the model.* keys of a profile over all else, in place of those of the chosen profile, whose
 * other keys stay in force. "profile" then names it. NULL gives it back. */
bool config_borrow_profile(struct config *self, const char *name, GError **error);

/* Its name, or NULL. */
const char *config_borrowed_profile(const struct config *self);

/* Values are borrowed until config_free. An unset key gives NULL, zero or false; a key
 * that nobody declared is a bug, and aborts. */
const cJSON *config_get(const struct config *self, const char *key);
const char *config_string(const struct config *self, const char *key);
double config_number(const struct config *self, const char *key);
gint64 config_integer(const struct config *self, const char *key);
bool config_boolean(const struct config *self, const char *key);

/* What a string key would be without the environment and the flags. */
const char *config_string_in_files(const struct config *self, const char *key);

/* The file, profile or flag that set `key` last, for messages. */
const char *config_origin(const struct config *self, const char *key);

/* Whether anything but the defaults set `key`, even to null; and whether a flag set it last. */
bool config_is_set(const struct config *self, const char *key);
bool config_is_from_flag(const struct config *self, const char *key);

/* Looks in a file's or a profile's JSON as it was written, where `key` may be dotted or nested. */
const cJSON *settings_get(const cJSON *settings, const char *key);

/* The caller's list of what each layer sets, lowest first, as objects with dotted keys. The
 * environment and the flags together are one layer. */
cJSON *config_layers(const struct config *self);

/* The paths of the files in force, and all keys (struct config_key) by name. */
const GPtrArray *config_files(const struct config *self);
const GPtrArray *config_keys(const struct config *self);

/* Every layer but a borrowed profile, as the caller's JSON; and giving those to a new config. */
cJSON *config_export(const struct config *self);
void config_import(struct config *self, const cJSON *exported);

/* Lays `values`, an object with dotted keys, over every other layer for good. Call it once. */
void config_impose(struct config *self, const cJSON *values, const char *origin);
