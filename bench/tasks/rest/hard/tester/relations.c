/* Probes of the rules among records, and of the fields that the server works out. */
#include "bench/tasks/rest/hard/tester/probes.h"

static int add_target(struct caller *self, const struct requirement *rule)
{
    return caller_add(self, rule->link->target, NULL);
}

void probe_unique(struct caller *self, const struct requirement *rule)
{
    const struct requirement *entity = rule->entity, *field = rule->field;
    const struct requirement *link = spec_parent_link(self->spec, entity);
    int first = caller_add(self, entity, caller_body(self, field, json_string("twin")));
    caller_add(self, entity, caller_body(self, field, json_string("twin")));
    int second = caller_add(self, entity, caller_body(self, field, json_string("Twin")));
    caller_set(self, field, first, json_string("twin"));
    caller_set(self, field, second, json_string("twin"));
    if (link) {
        int elsewhere = caller_add(self, link->target, NULL);
        int cousin =
            caller_add_child(self, link, elsewhere, caller_body(self, field, json_string("twin")));
        caller_set(self, link, cousin ?: first, caller_stored_value(self, link, first));
    }
    caller_delete(self, entity, first);
    caller_add(self, entity, caller_body(self, field, json_string("twin")));
    caller_restore(self, entity, first);
    for (int i = 0; i < 2 && !field->required; i++)
        caller_add(self, entity, caller_body(self, field, cJSON_CreateNull()));
}

void probe_quota(struct caller *self, const struct requirement *quota)
{
    const struct requirement *link = quota->link;
    int full = add_target(self, quota), other = add_target(self, quota);
    for (int i = 0; i <= quota->number; i++)
        caller_add_child(self, link, full, NULL);
    caller_set(self, link, caller_add_child(self, link, other, NULL), json_number(full));
    caller_edit(self, quota->entity, 1);
    caller_delete(self, quota->entity, 1);
    caller_add_child(self, link, full, NULL);
    caller_restore(self, quota->entity, 1);
    caller_freeze(self, quota->entity, 2);
    caller_add_child(self, link, full, NULL);
}

void probe_capacity(struct caller *self, const struct requirement *rule)
{
    const struct requirement *link = rule->link, *field = rule->field;
    int parent = caller_add(self, link->target, caller_body(self, rule->other, json_number(10)));
    int first = caller_add_child(self, link, parent, caller_body(self, field, json_number(6)));
    caller_add_child(self, link, parent, caller_body(self, field, json_number(5)));
    int second = caller_add_child(self, link, parent, caller_body(self, field, json_number(4)));
    caller_set(self, field, second, json_number(5));
    caller_set(self, rule->other, parent, json_number(9));
    caller_set(self, link, caller_add_child(self, link, add_target(self, rule), NULL),
               json_number(parent));
    caller_delete(self, rule->entity, first);
    caller_set(self, field, second, json_number(7));
    caller_restore(self, rule->entity, first);
    caller_freeze(self, rule->entity, second);
    caller_add_child(self, link, parent, caller_body(self, field, json_number(8)));
    caller_set(self, rule->other, parent, cJSON_CreateNull());
}

static int add_span(struct caller *self, const struct requirement *rule, int parent, int start,
                    int end)
{
    return caller_add_child(self, rule->link, parent,
                            caller_body_set(self,
                                            caller_body(self, rule->field, json_number(start)),
                                            rule->other, json_number(end)));
}

void probe_overlap(struct caller *self, const struct requirement *rule)
{
    int parent = add_target(self, rule), first = add_span(self, rule, parent, 10, 20);
    add_span(self, rule, parent, 19, 25);
    add_span(self, rule, parent, 5, 30);
    int second = add_span(self, rule, parent, 20, 25);
    caller_delete(self, rule->entity, add_span(self, rule, parent, 15, 15));
    caller_set(self, rule->other, first, json_number(21));
    caller_set(self, rule->link, add_span(self, rule, add_target(self, rule), 12, 14),
               json_number(parent));
    caller_delete(self, rule->entity, first);
    caller_set(self, rule->field, second, json_number(18));
    caller_restore(self, rule->entity, first);
    caller_freeze(self, rule->entity, second);
    add_span(self, rule, parent, 22, 23);
}

void probe_sole(struct caller *self, const struct requirement *rule)
{
    const struct requirement *link = rule->link, *flag = rule->field, *entity = rule->entity;
    int parent = add_target(self, rule);
    int first = caller_add_child(self, link, parent, caller_body(self, flag, json_bool(true)));
    int second = caller_add_child(self, link, parent, caller_body(self, flag, json_bool(true)));
    int cousin = caller_add_child(self, link, add_target(self, rule),
                                  caller_body(self, flag, json_bool(true)));
    caller_inspect(self, entity);
    caller_set(self, flag, first, json_bool(true));
    caller_delete(self, entity, first);
    caller_set(self, flag, second, json_bool(true));
    caller_restore(self, entity, first);
    caller_get(self, entity, second);
    caller_set(self, link, cousin, json_number(parent));
    caller_inspect(self, entity);
}

void probe_gate(struct caller *self, const struct requirement *gate)
{
    int parent = add_target(self, gate), child = caller_add_child(self, gate->link, parent, NULL);
    caller_advance(self, gate->field, parent, GATE_VALUE);
    caller_add_child(self, gate->link, parent, NULL);
    caller_set(self, gate->link, child, json_number(parent));
    caller_set(self, gate->link, caller_add_child(self, gate->link, add_target(self, gate), NULL),
               json_number(parent));
    caller_delete(self, gate->entity, child);
    caller_restore(self, gate->entity, child);
}

/* A child gets a record of each entity that links to it, to stop the cascade or follow it. */
static void cascade_further(struct caller *self, const struct requirement *rule)
{
    requirements_foreach (link, self->spec->of_kind[KIND_FIELD]) {
        if (link->target != rule->entity)
            continue;
        int parent = add_target(self, rule);
        caller_add_child(self, link, caller_add_child(self, rule->link, parent, NULL), NULL);
        caller_delete(self, rule->link->target, parent);
        caller_inspect(self, link->entity);
    }
}

void probe_cascade(struct caller *self, const struct requirement *rule)
{
    const struct requirement *entity = rule->entity, *target = rule->link->target;
    int parent = add_target(self, rule), other = add_target(self, rule);
    int first = caller_add_child(self, rule->link, parent, NULL);
    int second = caller_add_child(self, rule->link, parent, NULL);
    int cousin = caller_add_child(self, rule->link, other, NULL);
    caller_delete(self, entity, second);
    caller_delete(self, target, parent);
    caller_inspect(self, entity);
    caller_restore(self, target, parent);
    caller_restore(self, entity, first);
    caller_restore(self, entity, second);
    if (caller_has(self, KIND_LOCK, entity)) {
        self->user = MEMBER;
        int held = caller_add(self, entity, NULL);
        caller_act(self, entity, held, "lock", NULL);
        self->user = ADMIN;
        g_autoptr(cJSON) holder = caller_stored_value(self, rule->link, held);
        caller_delete(self, target, holder->valueint);
        caller_act(self, entity, held, "unlock", NULL);
    }
    caller_freeze(self, entity, cousin);
    caller_delete(self, target, other);
    cascade_further(self, rule);
}

/* The target comes last, so that no other link refers to it. */
void probe_set_null(struct caller *self, const struct requirement *rule)
{
    int first = caller_add(self, rule->entity, NULL), second = caller_add(self, rule->entity, NULL);
    int target = add_target(self, rule);
    caller_set(self, rule->link, first, json_number(target));
    caller_set(self, rule->link, second, json_number(target));
    caller_freeze(self, rule->entity, first);
    caller_delete(self, rule->entity, second);
    caller_delete(self, rule->link->target, target);
    caller_restore(self, rule->entity, second);
    caller_inspect(self, rule->entity);
}

void probe_product(struct caller *self, const struct requirement *rule)
{
    int id = caller_add(self, rule->entity, NULL);
    caller_set(self, rule->field, id, json_number(0));
    caller_set(self, rule->other, id, cJSON_CreateNull());
    caller_patch(self, rule->entity, id, json_object(rule->name, json_number(1), NULL));
}

/* A count or a sum. */
void probe_total(struct caller *self, const struct requirement *rule)
{
    const struct requirement *link = rule->link;
    self->user = MEMBER;
    int parent = add_target(self, rule), first = caller_add_child(self, link, parent, NULL);
    self->user = ADMIN;
    int second = caller_add_child(self, link, parent, NULL), other = add_target(self, rule);
    caller_add_child(self, link, parent,
                     rule->field ? caller_body(self, rule->field, cJSON_CreateNull()) : NULL);
    caller_get(self, link->target, parent);
    self->user = MEMBER;
    caller_get(self, link->target, parent);
    self->user = ADMIN;
    caller_set(self, link, second, json_number(other));
    caller_delete(self, rule->entity, first);
    caller_inspect(self, link->target);
}

/* A lookup, a snapshot or a sequence number: what a record gets from the one that it links to. */
void probe_inherited(struct caller *self, const struct requirement *rule)
{
    const struct requirement *link = rule->link;
    int parent = add_target(self, rule), first = caller_add_child(self, link, parent, NULL);
    caller_delete(self, rule->entity, caller_add_child(self, link, parent, NULL));
    if (rule->field)
        caller_set(self, rule->field, parent, caller_fresh_value(self, rule->field));
    caller_add_child(self, link, parent, NULL);
    caller_set(self, link, first, json_number(parent));
    caller_set(self, link, first, json_number(add_target(self, rule)));
    caller_set(self, link, first, link->required ? json_number(parent) : cJSON_CreateNull());
}
