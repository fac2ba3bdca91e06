#include "base/text.h"
#include "bench/tasks/rest/hard/tester/caller.h"

enum { ROOMY_CAPACITY = 500 };

cJSON *caller_body_set(const struct caller *self, cJSON *body, const struct requirement *field,
                       cJSON *value)
{
    body = body ?: json_object(NULL);
    json_set(body, spec_name(self->spec, field), value);
    return body;
}

cJSON *caller_body(const struct caller *self, const struct requirement *field, cJSON *value)
{
    return caller_body_set(self, NULL, field, value);
}

/* Text stays shorter, and numbers smaller, than any limit. */
cJSON *caller_fresh_value(struct caller *self, const struct requirement *field)
{
    static const char *const words[] = {"Kelp", "moss", "Fern", "birch", "Reed", "ivy", NULL};
    switch (field->type) {
    case TYPE_TEXT:
        return json_string_take(
            g_strdup_printf("%s %d", rng_pick(&self->rng, words), ++self->serial));
    case TYPE_INTEGER:
        return json_number(rng_between(&self->rng, 1, 9));
    case TYPE_BOOLEAN:
        return json_bool(rng_chance(&self->rng, 0.5));
    case TYPE_CHOICE:
        return json_string(field->values[1]);
    default:
        return json_number(caller_add(self, field->target, NULL) ?: NO_SUCH_ID);
    }
}

cJSON *caller_stored_value(const struct caller *self, const struct requirement *field, int id)
{
    const struct row *row = row_store_find(&self->store, field->entity, id);
    return json_copy(row ? json_member(row->values, spec_name(self->spec, field)) : NULL)
               ?: cJSON_CreateNull();
}

static bool takes_child(const struct caller *self, const struct requirement *link,
                        const struct row *parent)
{
    const struct requirement *quota = spec_find(self->spec, KIND_QUOTA, link->entity);
    const struct requirement *gate = spec_find(self->spec, KIND_GATE, link->entity);
    int children = 0;
    rows_foreach (child, &self->store, link->entity)
        children += json_get_int(child->values, link->name, 0) == parent->id;
    bool is_visible = !caller_has(self, KIND_PRIVATE, link->target) ||
                      text_equal(self->user, ADMIN) || text_equal(self->user, parent->owner);
    return is_visible && (!quota || children < quota->number) &&
           (!gate || !json_is(parent->values, gate->field->name, requirement_value(gate)));
}

static int any_parent(struct caller *self, const struct requirement *link)
{
    rows_foreach (parent, &self->store, link->target)
        if (takes_child(self, link, parent))
            return parent->id;
    return caller_add(self, link->target, NULL) ?: NO_SUCH_ID;
}

static void fit_rules(struct caller *self, const struct requirement *entity, cJSON *body)
{
    spec_foreach (rule, self->spec, KIND_ORDERED, entity)
        caller_body_set(self, body, rule->other, json_number(rng_between(&self->rng, 9, 12)));
    spec_foreach (rule, self->spec, KIND_OVERLAP, entity) {
        int start = 100 + 10 * ++self->serial;
        caller_body_set(self, body, rule->field, json_number(start));
        caller_body_set(self, body, rule->other, json_number(start + 5));
    }
    requirements_foreach (rule, self->spec->of_kind[KIND_CAPACITY])
        if (rule->link->target == entity)
            caller_body_set(self, body, rule->other, json_number(ROOMY_CAPACITY));
    spec_foreach (rule, self->spec, KIND_SOLE, entity)
        caller_body_set(self, body, rule->field, NULL);
    spec_foreach (rule, self->spec, KIND_ADMIN_FIELD, entity)
        caller_body_set(self, body, rule->field, NULL);
}

cJSON *caller_valid_body(struct caller *self, const struct requirement *entity, cJSON *overrides)
{
    cJSON *body = json_object(NULL);
    spec_foreach (field, self->spec, KIND_FIELD, entity) {
        if (field->type < TYPE_CHOICE)
            caller_body_set(self, body, field, caller_fresh_value(self, field));
        else if (field->required && !json_member(overrides, field->name))
            caller_body_set(self, body, field, json_number(any_parent(self, field)));
    }
    fit_rules(self, entity, body);
    json_foreach (value, overrides)
        json_set(body, value->string, json_copy(value));
    cJSON_Delete(overrides);
    return body;
}

int caller_add(struct caller *self, const struct requirement *entity, cJSON *overrides)
{
    return caller_send(self, "POST", caller_valid_body(self, entity, overrides), "/%s",
                       entity->plural);
}

int caller_add_child(struct caller *self, const struct requirement *link, int parent,
                     cJSON *overrides)
{
    return caller_add(self, link->entity,
                      caller_body_set(self, overrides, link, json_number(parent)));
}

void caller_patch(struct caller *self, const struct requirement *entity, int id, cJSON *body)
{
    caller_send(self, "PATCH", body, "/%s/%d", entity->plural, id);
}

void caller_set(struct caller *self, const struct requirement *field, int id, cJSON *value)
{
    caller_patch(self, field->entity, id, caller_body(self, field, value));
}

void caller_delete(struct caller *self, const struct requirement *entity, int id)
{
    caller_send(self, "DELETE", NULL, "/%s/%d", entity->plural, id);
}

void caller_get(struct caller *self, const struct requirement *entity, int id)
{
    caller_send(self, "GET", NULL, "/%s/%d", entity->plural, id);
}

void caller_list(struct caller *self, const struct requirement *entity, const char *query, ...)
{
    va_list arguments;
    va_start(arguments, query);
    g_autofree char *filled = g_strdup_vprintf(query, arguments);
    va_end(arguments);
    caller_send(self, "GET", NULL, "/%s%s%s", entity->plural, *filled ? "?" : "", filled);
}

int caller_act(struct caller *self, const struct requirement *entity, int id, const char *verb,
               cJSON *body)
{
    return caller_send(self, "POST", body ?: json_object(NULL), "/%s/%d/%s", entity->plural, id,
                       verb);
}

void caller_edit(struct caller *self, const struct requirement *entity, int id)
{
    const struct requirement *chosen = NULL;
    spec_foreach (field, self->spec, KIND_FIELD, entity)
        if (field->type == TYPE_TEXT &&
            (!chosen || spec_find_on(self->spec, KIND_IMMUTABLE, chosen)))
            chosen = field;
    caller_patch(self, entity, id,
                 chosen ? caller_body(self, chosen, caller_fresh_value(self, chosen))
                        : json_object(NULL));
}

void caller_advance(struct caller *self, const struct requirement *choice, int id, int index)
{
    for (int i = spec_find_on(self->spec, KIND_WORKFLOW, choice) ? 1 : index; i <= index; i++)
        caller_set(self, choice, id, json_string(choice->values[i]));
}

void caller_freeze(struct caller *self, const struct requirement *entity, int id)
{
    spec_foreach (frozen, self->spec, KIND_FROZEN, entity)
        caller_advance(self, frozen->field, id, FROZEN_VALUE);
}

void caller_restore(struct caller *self, const struct requirement *entity, int id)
{
    if (caller_has(self, KIND_TRASH, entity))
        caller_act(self, entity, id, "restore", NULL);
}

void caller_history(struct caller *self, const struct requirement *entity, int id)
{
    if (caller_has(self, KIND_HISTORY, entity))
        caller_send(self, "GET", NULL, "/%s/%d/history", entity->plural, id);
}

void caller_inspect(struct caller *self, const struct requirement *entity)
{
    caller_send(self, "GET", NULL, "/%s", entity->plural);
    if (caller_has(self, KIND_TRASH, entity))
        caller_send(self, "GET", NULL, "/%s/trash", entity->plural);
    for (int id = 1; id <= 2 && row_store_find(&self->store, entity, id); id++)
        caller_history(self, entity, id);
}
