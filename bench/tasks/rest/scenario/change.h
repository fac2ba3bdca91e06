/* One typed change to a schema. Plain data, as a schema is. */
#pragma once

#include "bench/tasks/rest/scenario/rule.h"

enum { MAX_NEW_FIELDS = 6 };

/* The comments name the members of `struct change` that each kind uses, beside `entity` and
 * `member`. The order matters: entities, then fields, actions and metrics, each from its ADD. */
enum change_kind {
    CHANGE_ADD_ENTITY, /* plural, fields */
    CHANGE_DELETE_ENTITY,
    CHANGE_RENAME_ENTITY, /* new_name, plural */
    CHANGE_ADD_FIELD,     /* field */
    CHANGE_DELETE_FIELD,
    CHANGE_RENAME_FIELD,     /* new_name */
    CHANGE_RETYPE_FIELD,     /* field, which replaces the old one whole */
    CHANGE_BOUNDS,           /* field.min, field.max */
    CHANGE_PATTERN,          /* field.pattern */
    CHANGE_UNIQUE,           /* field.unique */
    CHANGE_VALUES,           /* field.values */
    CHANGE_DEFAULT,          /* field.fallback, field.required */
    CHANGE_NULLABLE,         /* field.nullable */
    CHANGE_REQUIRED,         /* field.required, field.fallback */
    CHANGE_ADD_RELATIONSHIP, /* field */
    CHANGE_REMOVE_RELATIONSHIP,
    CHANGE_DELETE_RULE, /* field.on_delete */
    CHANGE_ADD_ACTION,  /* action, whose refusal is 0 if unsaid */
    CHANGE_REMOVE_ACTION,
    CHANGE_EFFECTS,      /* action.effects */
    CHANGE_ADD_GUARD,    /* guard */
    CHANGE_REMOVE_GUARD, /* guard.field */
    CHANGE_GUARD,        /* guard, which replaces the one on its field */
    CHANGE_ADD_METRIC,   /* metric */
    CHANGE_REMOVE_METRIC,
    CHANGE_METRIC, /* metric */
    CHANGE_KINDS,
};

extern const char *const change_kind_names[];

struct change {
    enum change_kind kind;
    const char *sentence; /* one line of its turn's prompt, unique in the scenario: "[12.3] Add" */
    const char *entity;   /* by its name before the change */
    const char *member;   /* likewise; NULL if the change is to the entity itself */
    const char *new_name;
    const char *plural;
    int field_count;
    struct field fields[MAX_NEW_FIELDS];
    struct field field;
    struct action action;
    struct condition guard;
    struct metric metric;
};

/* Applies `change` under `rules`, which may be NULL. If it does not fit, as after an earlier
 * change was withheld, the result is false and `schema` is as it was. */
bool change_apply(const struct change *change, const struct rules *rules, struct schema *schema,
                  GError **error);

/* Whether a rule of this kind, if in force, alters what `change` does. */
bool change_heeds(const struct change *change, enum rule_kind kind);

cJSON *change_to_json(const struct change *change);
bool change_from_json(const cJSON *json, struct change *change, GError **error);
