#include "bench/tasks/rest/hard/scenario/requirement.h"

G_STATIC_ASSERT(KINDS <= 64);

const char *const hard_field_type_names[] = {"text", "integer", "boolean", "choice", "link", NULL};

/* Short names, for the tables alone. */
#define K(name) KIND_BIT(KIND_##name)
enum {
    GLOBAL = TRAIT_GLOBAL | TRAIT_PERMANENT,
    REPEATS = TRAIT_REPEATS,
    EXCLUSIVE = TRAIT_EXCLUSIVE,
    PERMANENT = TRAIT_PERMANENT,

    TEXT = OPERAND_TEXT,
    INTEGER = OPERAND_INTEGER,
    BOOLEAN = OPERAND_BOOLEAN,
    CHOICE = OPERAND_CHOICE,
    LINK = OPERAND_LINK,
    PARENT = OPERAND_LINK | OPERAND_REQUIRED,
    OPTIONAL = OPERAND_OPTIONAL,
    OF_TARGET = OPERAND_OF_TARGET,
};

const struct hard_kind_info hard_kinds[KINDS] = {
    [KIND_ENTITY] = {"entity", PERMANENT},
    [KIND_FIELD] = {"field", PERMANENT},
    [KIND_RENAME] = {"rename", PERMANENT | REPEATS, .field = TEXT | INTEGER},
    [KIND_LIMIT] = {"limit", REPEATS, .field = TEXT, .low = 20, .high = 99},
    [KIND_MAXIMUM] = {"maximum", REPEATS | EXCLUSIVE, .field = INTEGER, .low = 20, .high = 999},

    [KIND_NORMALIZE] = {"normalize", REPEATS, .field = TEXT},
    [KIND_IMMUTABLE] = {"immutable", REPEATS | EXCLUSIVE, .field = TEXT | INTEGER},
    [KIND_ORDERED] = {"ordered", EXCLUSIVE, .field = INTEGER, .other = INTEGER},
    [KIND_REQUIRED_WHEN] = {"required_when", EXCLUSIVE, .field = CHOICE, .other = TEXT | OPTIONAL},
    [KIND_WORKFLOW] = {"workflow", .field = CHOICE},
    [KIND_FROZEN] = {"frozen", .field = CHOICE},

    [KIND_UNIQUE] = {"unique", REPEATS | EXCLUSIVE, .field = TEXT},
    [KIND_UNIQUE_WITHIN] = {"unique_within", EXCLUSIVE, PARENT, TEXT},
    [KIND_QUOTA] = {"quota", 0, PARENT, .low = 3, .high = 7},
    [KIND_CAPACITY] = {"capacity", EXCLUSIVE, PARENT, INTEGER, INTEGER | OF_TARGET},
    [KIND_OVERLAP] = {"overlap", EXCLUSIVE, PARENT, INTEGER, INTEGER},
    [KIND_SOLE] = {"sole", EXCLUSIVE, PARENT, BOOLEAN},
    [KIND_GATE] = {"gate", 0, PARENT, CHOICE | OF_TARGET},
    [KIND_CASCADE] = {"cascade", 0, PARENT},
    [KIND_SET_NULL] = {"set_null", REPEATS, LINK | OPTIONAL},

    [KIND_PRODUCT] = {"product", .field = INTEGER, .other = INTEGER},
    [KIND_COUNT] = {"count", REPEATS, LINK},
    [KIND_SUM] = {"sum", 0, LINK, INTEGER},
    [KIND_LOOKUP] = {"lookup", EXCLUSIVE, LINK, TEXT | OF_TARGET},
    [KIND_SNAPSHOT] = {"snapshot", EXCLUSIVE, PARENT, TEXT | OF_TARGET},
    [KIND_SEQUENCE] = {"sequence", 0, PARENT},

    [KIND_PAGE] = {"page", .low = 3, .high = 8},
    [KIND_FILTER] = {"filter", REPEATS, .field = TEXT | BOOLEAN | CHOICE},
    [KIND_RANGE] = {"range", REPEATS, .field = INTEGER},
    [KIND_SEARCH] = {"search"},
    [KIND_SORT] = {"sort", REPEATS, .field = TEXT | INTEGER},
    [KIND_SELECT] = {"select"},
    [KIND_EXPAND] = {"expand", REPEATS, LINK},
    [KIND_NESTED] = {"nested", REPEATS, LINK},
    [KIND_SUMMARY] = {"summary", .field = CHOICE},

    [KIND_USERS] = {"users", GLOBAL},
    [KIND_ADMIN_DELETE] = {"admin_delete", .needs = K(USERS)},
    [KIND_ADMIN_FIELD] = {"admin_field", EXCLUSIVE, .field = BOOLEAN, .needs = K(USERS)},
    [KIND_HIDDEN] = {"hidden", EXCLUSIVE, .field = TEXT | OPTIONAL, .needs = K(USERS)},
    [KIND_OWNER] = {"owner", PERMANENT, .needs = K(USERS)},
    [KIND_PRIVATE] = {"private", .needs = K(OWNER)},
    [KIND_LOCK] = {"lock", .needs = K(USERS)},
    [KIND_TIMESTAMPS] = {"timestamps", PERMANENT},
    [KIND_EDIT_WINDOW] = {"edit_window", .low = 600, .high = 999, .needs = K(TIMESTAMPS)},
    [KIND_RATE_LIMIT] = {"rate_limit", .low = 3, .high = 6, .needs = K(USERS) | K(TIMESTAMPS)},

    [KIND_TRASH] = {"trash"},
    [KIND_VERSION] = {"version", PERMANENT},
    [KIND_HISTORY] = {"history"},
    [KIND_IDEMPOTENCY] = {"idempotency"},
    [KIND_DRY_RUN] = {"dry_run", GLOBAL},
    [KIND_BATCH] = {"batch", GLOBAL, .low = 4, .high = 12},
    [KIND_COPY] = {"copy"},
    [KIND_TRANSFER] = {"transfer", EXCLUSIVE, .field = INTEGER},
    [KIND_PERSISTENCE] = {"persistence", GLOBAL},
    [KIND_IMPORT] = {"import", PERMANENT},
    [KIND_RESCALE] = {"rescale", PERMANENT | EXCLUSIVE, .field = INTEGER, .low = 2, .high = 12,
                      .needs = K(IMPORT)},
};

const struct interaction interactions[] = {
    {"immutable_users", KIND_IMMUTABLE, K(USERS)},
    {"workflow_users", KIND_WORKFLOW, K(USERS)},
    {"frozen_users", KIND_FROZEN, K(USERS)},
    {"frozen_cascade", KIND_FROZEN, K(CASCADE)},
    {"quota_frozen", KIND_QUOTA, K(FROZEN)},
    {"capacity_frozen", KIND_CAPACITY, K(FROZEN)},
    {"overlap_frozen", KIND_OVERLAP, K(FROZEN)},
    {"count_private", KIND_COUNT, K(PRIVATE)},
    {"sum_private", KIND_SUM, K(PRIVATE)},
    {"page_users", KIND_PAGE, K(USERS)},
    {"filter_normalize", KIND_FILTER, K(NORMALIZE), MEET_ON_FIELD},
    {"filter_hidden", KIND_FILTER, K(HIDDEN), MEET_ON_FIELD},
    {"sort_hidden", KIND_SORT, K(HIDDEN), MEET_ON_FIELD},
    {"search_hidden", KIND_SEARCH, K(HIDDEN)},
    {"expand_private", KIND_EXPAND, K(PRIVATE), MEET_BY_LINK},
    {"summary_filter", KIND_SUMMARY, K(FILTER) | K(RANGE) | K(SEARCH)},
    {"lock_owner", KIND_LOCK, K(OWNER), .unless = K(PRIVATE)},
    {"lock_frozen", KIND_LOCK, K(FROZEN)},
    {"lock_cascade", KIND_LOCK, K(CASCADE)},
    {"lock_timestamps", KIND_LOCK, K(TIMESTAMPS)},
    {"timestamps_side_effect", KIND_TIMESTAMPS, K(SOLE) | K(SET_NULL)},
    {"edit_window_users", KIND_EDIT_WINDOW, K(USERS)},
    {"trash_sole", KIND_TRASH, K(SOLE)},
    {"trash_gate", KIND_TRASH, K(GATE)},
    {"trash_cascade", KIND_TRASH, K(CASCADE)},
    {"trash_set_null", KIND_TRASH, K(SET_NULL)},
    {"trash_admin_delete", KIND_TRASH, K(ADMIN_DELETE)},
    {"trash_owner", KIND_TRASH, K(OWNER), .unless = K(PRIVATE) | K(ADMIN_DELETE)},
    {"trash_private", KIND_TRASH, K(PRIVATE)},
    {"trash_version", KIND_TRASH, K(VERSION)},
    {"trash_history", KIND_TRASH, K(HISTORY)},
    {"version_side_effect", KIND_VERSION, K(SOLE) | K(SET_NULL)},
    {"version_batch", KIND_VERSION, K(BATCH)},
    {"version_transfer", KIND_VERSION, K(TRANSFER)},
    {"history_side_effect", KIND_HISTORY, K(SOLE) | K(SET_NULL)},
    {"history_cascade", KIND_HISTORY, K(CASCADE)},
    {"history_users", KIND_HISTORY, K(USERS)},
    {"history_hidden", KIND_HISTORY, K(HIDDEN)},
    {"history_private", KIND_HISTORY, K(PRIVATE)},
    {"idempotency_users", KIND_IDEMPOTENCY, K(USERS)},
    {"idempotency_dry_run", KIND_IDEMPOTENCY, K(DRY_RUN)},
    {"copy_workflow", KIND_COPY, K(WORKFLOW)},
    {"copy_sole", KIND_COPY, K(SOLE)},
    {"copy_hidden", KIND_COPY, K(HIDDEN)},
    {"copy_admin_field", KIND_COPY, K(ADMIN_FIELD)},
    {"transfer_owner", KIND_TRANSFER, K(OWNER), .unless = K(PRIVATE)},
    {"import_workflow", KIND_IMPORT, K(WORKFLOW)},
    {"import_users", KIND_IMPORT, K(USERS)},
};

const int interaction_count = G_N_ELEMENTS(interactions);

G_STATIC_ASSERT(G_N_ELEMENTS(interactions) <= 64);

bool hard_kind_has(enum hard_kind kind, enum hard_trait trait)
{
    return hard_kinds[kind].traits & trait;
}

bool requirement_holds(const struct requirement *self, int turn)
{
    return self->from <= turn && turn < self->until;
}

bool requirement_accepts(const struct requirement *self, unsigned operand,
                         const struct requirement *field)
{
    const struct requirement *owner = operand & OF_TARGET ? self->link->target : self->entity;
    return field->kind == KIND_FIELD && field->entity == owner && operand & 1U << field->type &&
           !(operand & (field->required ? OPERAND_OPTIONAL : OPERAND_REQUIRED));
}

const char *requirement_value(const struct requirement *self)
{
    switch (self->kind) {
    case KIND_REQUIRED_WHEN:
        return self->field->values[REQUIRED_WHEN_VALUE];
    case KIND_GATE:
        return self->field->values[GATE_VALUE];
    case KIND_FROZEN:
        return self->field->values[FROZEN_VALUE];
    default:
        return NULL;
    }
}

bool interaction_joins(const struct interaction *self, const struct requirement *first,
                       const struct requirement *second)
{
    if (first->kind != self->first || !(self->seconds & KIND_BIT(second->kind)))
        return false;
    if (self->meeting == MEET_ON_FIELD)
        return first->field && first->field == second->field;
    if (self->meeting == MEET_BY_LINK)
        return first->link && first->link->target == second->entity;
    return !second->entity || first->entity == second->entity;
}
