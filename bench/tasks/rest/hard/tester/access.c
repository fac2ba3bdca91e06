/* Probes of who may do what, and when. */
#include "bench/tasks/rest/hard/tester/probes.h"

void probe_users(struct caller *self, const struct requirement *users G_GNUC_UNUSED)
{
    const struct requirement *entity = self->spec->of_kind[KIND_ENTITY]->pdata[0];
    self->user = MEMBER;
    int id = caller_add(self, entity, NULL);
    self->user = NULL;
    caller_get(self, entity, id);
    caller_add(self, entity, NULL);
    caller_delete(self, entity, id);
    self->user = ADMIN;
    caller_inspect(self, entity);
}

/* Ownership, and deletes that only admins may make. */
void probe_owner(struct caller *self, const struct requirement *rule)
{
    static const char *const users[] = {OTHER_MEMBER, MEMBER, ADMIN};
    const struct requirement *entity = rule->entity;
    self->user = MEMBER;
    int id = caller_add(self, entity, NULL);
    caller_patch(self, entity, id, json_object("owner", json_string(OTHER_MEMBER), NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(users); i++) {
        self->user = users[i];
        caller_edit(self, entity, id);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(users); i++) {
        self->user = users[i];
        caller_delete(self, entity, id);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(users); i++) {
        self->user = users[i];
        caller_restore(self, entity, id);
    }
}

/* A field that is hidden, or that only admins may set. */
void probe_reserved_field(struct caller *self, const struct requirement *rule)
{
    const struct requirement *entity = rule->entity, *field = rule->field;
    self->user = MEMBER;
    int id = caller_add(self, entity, NULL);
    caller_add(self, entity,
               caller_body(self, field,
                           field->type == TYPE_BOOLEAN ? json_bool(false)
                                                       : caller_fresh_value(self, field)));
    caller_set(self, field, id, caller_fresh_value(self, field));
    self->user = ADMIN;
    caller_set(self, field, id,
               field->type == TYPE_BOOLEAN ? json_bool(true) : caller_fresh_value(self, field));
    caller_history(self, entity, id);
    self->user = MEMBER;
    caller_inspect(self, entity);
}

void probe_private(struct caller *self, const struct requirement *rule)
{
    const struct requirement *entity = rule->entity;
    self->user = MEMBER;
    int id = caller_add(self, entity, NULL), gone = caller_add(self, entity, NULL);
    self->user = ADMIN;
    caller_delete(self, entity, gone);
    caller_inspect(self, entity);
    self->user = OTHER_MEMBER;
    caller_add(self, entity, NULL);
    caller_inspect(self, entity);
    caller_get(self, entity, id);
    caller_edit(self, entity, id);
    caller_delete(self, entity, id);
    caller_restore(self, entity, gone);
    requirements_foreach (link, self->spec->of_kind[KIND_FIELD])
        if (link->target == entity)
            caller_add_child(self, link, id, NULL);
}

void probe_lock(struct caller *self, const struct requirement *rule)
{
    const struct requirement *entity = rule->entity;
    self->user = MEMBER;
    int id = caller_add(self, entity, NULL);
    self->user = OTHER_MEMBER;
    caller_act(self, entity, id, "lock", NULL);
    caller_act(self, entity, id, "unlock", NULL);
    self->user = MEMBER;
    caller_act(self, entity, id, "lock", NULL);
    caller_edit(self, entity, id);
    int locked_at = self->now;
    caller_act(self, entity, id, "lock", NULL);
    self->user = OTHER_MEMBER;
    caller_act(self, entity, id, "unlock", NULL);
    self->user = ADMIN;
    caller_act(self, entity, id, "lock", NULL);
    caller_delete(self, entity, id);
    self->now = locked_at + 299;
    caller_edit(self, entity, id);
    caller_edit(self, entity, id);
    caller_act(self, entity, id, "unlock", NULL);
    caller_freeze(self, entity, id);
    caller_act(self, entity, id, "lock", NULL);
    caller_delete(self, entity, id);
    caller_restore(self, entity, id);
}

void probe_timestamps(struct caller *self, const struct requirement *rule)
{
    const struct requirement *entity = rule->entity;
    int id = caller_add(self, entity, NULL);
    self->now += 40;
    caller_edit(self, entity, id);
    caller_patch(self, entity, id, json_object(NULL));
    caller_patch(self, entity, id, json_object("created_at", json_number(5), NULL));
    caller_get(self, entity, id);
}

void probe_edit_window(struct caller *self, const struct requirement *window)
{
    const struct requirement *entity = window->entity;
    self->user = MEMBER;
    int id = caller_add(self, entity, NULL);
    self->now += window->number - 1;
    caller_edit(self, entity, id);
    caller_edit(self, entity, id);
    self->user = ADMIN;
    caller_edit(self, entity, id);
    self->user = MEMBER;
    caller_delete(self, entity, id);
}

void probe_rate_limit(struct caller *self, const struct requirement *rate)
{
    const struct requirement *entity = rate->entity;
    self->user = MEMBER;
    int first = caller_add(self, entity, NULL), started = self->now - 1;
    caller_delete(self, entity, first);
    for (int i = 0; i < rate->number; i++)
        caller_add(self, entity, NULL);
    self->user = OTHER_MEMBER;
    caller_add(self, entity, NULL);
    self->user = MEMBER;
    self->now = MAX(self->now, started + 59);
    caller_add(self, entity, NULL);
    caller_add(self, entity, NULL);
    self->user = ADMIN;
    for (int i = 0; i <= rate->number; i++)
        caller_add(self, entity, NULL);
}
