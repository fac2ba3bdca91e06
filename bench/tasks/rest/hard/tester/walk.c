/* A random walk over all that an entity can do, for the mixes that no probe has. */
#include "bench/tasks/rest/hard/tester/caller.h"

/* Mostly one that is there, and now and then one that was. */
static int any_id(struct caller *self, const struct requirement *entity)
{
    int chosen = NO_SUCH_ID, seen = 0;
    bool any = rng_chance(&self->rng, 0.15);
    array_foreach (struct row, row, self->store.rows)
        if (row->entity == entity && (any || row->presence == ROW_PRESENT) &&
            !rng_below(&self->rng, ++seen))
            chosen = row->id;
    return chosen;
}

static const struct requirement *any_of(struct caller *self, enum hard_kind kind,
                                        const struct requirement *entity)
{
    const struct requirement *chosen = NULL;
    int seen = 0;
    spec_foreach (each, self->spec, kind, entity)
        if (!rng_below(&self->rng, ++seen))
            chosen = each;
    return chosen;
}

/* Often another record's value, so that the rules among records come into play. */
static void change_field(struct caller *self, const struct requirement *entity, int id)
{
    const struct requirement *field = any_of(self, KIND_FIELD, entity);
    if (field->type == TYPE_CHOICE)
        caller_set(self, field, id,
                   json_string(field->values[rng_below(&self->rng, CHOICE_VALUES)]));
    else if (rng_chance(&self->rng, 0.4) && any_id(self, entity) != NO_SUCH_ID)
        caller_set(self, field, id, caller_stored_value(self, field, any_id(self, entity)));
    else
        caller_set(self, field, id, caller_fresh_value(self, field));
}

static void query(struct caller *self, const struct requirement *entity, int id G_GNUC_UNUSED)
{
    g_autofree char *narrowing = caller_narrowing_query(self, entity);
    g_autoptr(GString) text = g_string_new(narrowing);
    const struct requirement *sort = any_of(self, KIND_SORT, entity);
    const struct requirement *expand = any_of(self, KIND_EXPAND, entity);
    if (sort)
        g_string_append_printf(text, "&sort=%s%s", rng_chance(&self->rng, 0.5) ? "-" : "",
                               spec_name(self->spec, sort->field));
    if (expand)
        g_string_append_printf(text, "&expand=%s", expand->link->name);
    if (caller_has(self, KIND_PAGE, entity))
        g_string_append_printf(text, "&limit=2&offset=%d", rng_below(&self->rng, 2));
    caller_list(self, entity, "%s", text->str + (*text->str == '&'));
}

static void create(struct caller *self, const struct requirement *entity, int id G_GNUC_UNUSED)
{
    caller_add(self, entity, NULL);
}

static void delete_target(struct caller *self, const struct requirement *entity, int id)
{
    const struct requirement *link = spec_parent_link(self->spec, entity);
    if (link)
        caller_delete(self, link->target, any_id(self, link->target));
    else
        caller_get(self, entity, id);
}

static void restore_any(struct caller *self, const struct requirement *entity, int id)
{
    array_foreach (struct row, row, self->store.rows)
        if (row->entity == entity && row->presence == ROW_TRASHED)
            id = row->id;
    caller_restore(self, entity, id);
}

static void lock(struct caller *self, const struct requirement *entity, int id)
{
    caller_act(self, entity, id, rng_chance(&self->rng, 0.7) ? "lock" : "unlock", NULL);
}

static void copy(struct caller *self, const struct requirement *entity, int id)
{
    caller_act(self, entity, id, "copy", NULL);
}

static void transfer(struct caller *self, const struct requirement *entity, int id)
{
    caller_act(
        self, entity, id, "transfer",
        json_object("to", json_number(any_id(self, entity)), "amount", json_number(2), NULL));
}

static void wait_long(struct caller *self, const struct requirement *entity, int id)
{
    self->now += rng_between(&self->rng, 30, 500);
    caller_get(self, entity, id);
}

void caller_walk(struct caller *self, const struct requirement *entity, int steps)
{
    static const char *const users[] = {ADMIN, MEMBER, MEMBER, OTHER_MEMBER, NULL};
    static const struct {
        enum hard_kind kind; /* what the entity must have */
        void (*take)(struct caller *self, const struct requirement *entity, int id);
    } moves[] = {{KIND_ENTITY, create},
                 {KIND_ENTITY, create},
                 {KIND_ENTITY, change_field},
                 {KIND_ENTITY, change_field},
                 {KIND_ENTITY, change_field},
                 {KIND_ENTITY, query},
                 {KIND_ENTITY, caller_delete},
                 {KIND_ENTITY, delete_target},
                 {KIND_TRASH, restore_any},
                 {KIND_HISTORY, caller_history},
                 {KIND_FROZEN, caller_freeze},
                 {KIND_LOCK, lock},
                 {KIND_COPY, copy},
                 {KIND_TRANSFER, transfer},
                 {KIND_TIMESTAMPS, wait_long}};
    for (int taken = 0; taken < steps;) {
        int move = taken < 3 ? 0 : rng_below(&self->rng, G_N_ELEMENTS(moves));
        if (!caller_has(self, moves[move].kind, entity))
            continue;
        self->user = rng_pick(&self->rng, users);
        moves[move].take(self, entity, any_id(self, entity));
        taken++;
    }
    self->user = ADMIN;
    caller_inspect(self, entity);
}
