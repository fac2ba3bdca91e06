/* The REST API that a scenario asks for at one moment. conventions.md says what it means on the
 * wire. A schema is plain data: copy it by assignment or g_memdup2. Its strings are interned or
 * static, so nothing in it needs freeing, and its parts refer to each other by name.
 * A "literal" is a value as JSON text: 3, 2.5, true, "open", []. */
#pragma once

#include "base/json.h"

enum {
    MAX_ENTITIES = 16,
    MAX_FIELDS = 14,
    MAX_ACTIONS = 3,
    MAX_METRICS = 3,
    MAX_VALUES = 6,
    MAX_GUARDS = 2,
    MAX_EFFECTS = 2,
    DEFAULT_REFUSAL = 409,

    /* No bound goes further, so a larger value shows that a field has none. */
    LARGEST_NUMBER = 100000,
    LONGEST_STRING = 300,
    LONGEST_LIST = 20,
};

enum field_type {
    FIELD_STRING,
    FIELD_INTEGER,
    FIELD_NUMBER,
    FIELD_BOOLEAN,
    FIELD_ENUM,
    FIELD_DATE,
    FIELD_TIMESTAMP,
    FIELD_LIST,    /* of strings */
    FIELD_TO_ONE,  /* a relationship: the id of a `target` */
    FIELD_TO_MANY, /* a relationship: a list of such ids, whose default is [] */
    FIELD_TYPES,
};

/* In a schema only fields that are not relationships have DELETE_UNSAID. */
enum delete_rule { DELETE_UNSAID, DELETE_RESTRICT, DELETE_CASCADE, DELETE_SET_NULL };

struct bound {
    bool set;
    int value; /* inclusive */
};

/* A field is required, or has a default, or else is nullable and null when left out. */
struct field {
    const char *name;
    enum field_type type;
    bool required;
    bool nullable;
    bool unique;           /* strings only */
    const char *fallback;  /* the default, a literal, or NULL */
    struct bound min, max; /* of a number's value, a string's length or a list's size */
    const char *pattern;   /* strings without bounds only, such as ^[A-Z]{2}-[0-9]{4}$ */
    int value_count;
    const char *values[MAX_VALUES]; /* an enum's, bare */
    const char *target;             /* an entity's name; relationships never form a cycle */
    enum delete_rule on_delete;
};

/* The first two are for enums and booleans, the others for numbers. Null meets no condition. */
enum comparison { IS, IS_NOT, AT_LEAST, AT_MOST };

struct condition {
    const char *field;
    enum comparison comparison;
    const char *literal;
};

/* Sets an enum or a boolean, or adds to an integer that is never null. */
enum operation { EFFECT_SET, EFFECT_ADD };

struct effect {
    const char *field;
    enum operation operation;
    const char *literal;
};

/* POST /PLURAL/ID/NAME. No two guards, and no two effects, share a field. */
struct action {
    const char *name;
    int refusal; /* the status when a guard fails or a counter would leave its range */
    int guard_count, effect_count;
    struct condition guards[MAX_GUARDS];
    struct effect effects[MAX_EFFECTS];
};

enum aggregate { AGGREGATE_COUNT, AGGREGATE_SUM, AGGREGATE_AVERAGE, AGGREGATE_MIN, AGGREGATE_MAX };

/* An analytics endpoint: GET /analytics/PLURAL/NAME. */
struct metric {
    const char *name;
    enum aggregate aggregate;
    const char *field;       /* an integer or a number; NULL for a count */
    struct condition filter; /* none if its field is NULL */
    const char *group_by;    /* an enum, a boolean or a to-one field, or NULL */
    const char *via;         /* if set, a to-one field, and `group_by` is a field of its target */
};

/* Fields, actions and metrics are its members. No two of them share a name. */
struct entity {
    const char *name; /* singular, in snake case */
    const char *plural;
    int field_count, action_count, metric_count;
    struct field fields[MAX_FIELDS];
    struct action actions[MAX_ACTIONS];
    struct metric metrics[MAX_METRICS];
};

struct schema {
    int entity_count;
    struct entity entities[MAX_ENTITIES];
};

/* The enums' names in JSON. Each list ends with NULL. */
extern const char *const field_type_names[];
extern const char *const delete_rule_names[];
extern const char *const comparison_names[];
extern const char *const operation_names[];
extern const char *const aggregate_names[];

/* Each gives NULL if there is none, or if an argument is NULL. Like strchr, they drop const. */
struct entity *schema_entity(const struct schema *schema, const char *name);
struct field *entity_field(const struct entity *entity, const char *name);
struct action *entity_action(const struct entity *entity, const char *name);
struct metric *entity_metric(const struct entity *entity, const char *name);
struct condition *action_guard(const struct action *action, const char *field);
struct effect *action_effect(const struct action *action, const char *field);
bool entity_has_member(const struct entity *entity, const char *name);

/* The entity that holds a metric's `group_by`: its own, or the target of `via`. */
const struct entity *metric_group_owner(const struct schema *schema, const struct entity *entity,
                                        const struct metric *metric);

bool field_is_relationship(const struct field *field);
bool field_is_numeric(const struct field *field);
bool field_has_value(const struct field *field, const char *value);
bool field_in_bounds(const struct field *field, double size);

/* The longest chain of relationships that starts at `entity`; over MAX_ENTITIES in a cycle. */
int schema_depth(const struct schema *schema, const struct entity *entity);

/* Whether all that this file promises holds, and every guard can both pass and fail. */
bool schema_check(const struct schema *schema, GError **error);

/* The JSON form, which has a version. */
cJSON *schema_to_json(const struct schema *schema);

/* The text of an OpenAPI 3.1 document. */
char *schema_to_openapi(const struct schema *schema, const char *title);
