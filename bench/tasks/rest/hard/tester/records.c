/* Probes of entities, of fields, and of the rules on one record. */
#include "bench/tasks/rest/hard/tester/probes.h"

void probe_entity(struct caller *self, const struct requirement *entity)
{
    caller_inspect(self, entity);
    int first = caller_add(self, entity, NULL), second = caller_add(self, entity, NULL);
    caller_get(self, entity, first);
    caller_patch(self, entity, first, json_object(NULL));
    caller_patch(self, entity, first, caller_valid_body(self, entity, NULL));
    caller_delete(self, entity, second);
    caller_get(self, entity, second);
    caller_delete(self, entity, second);
    caller_patch(self, entity, NO_SUCH_ID, json_object(NULL));
    caller_add(self, entity, json_object("id", json_number(7), NULL));
    caller_patch(self, entity, first, json_object("no_such_field", json_number(1), NULL));
    caller_send(self, "POST", json_array(NULL), "/%s", entity->plural);
    caller_send(self, "PUT", json_object(NULL), "/%s", entity->plural);
    caller_add(self, entity, NULL);
    caller_list(self, entity, "no_such_parameter=1");
}

static void probe_link(struct caller *self, const struct requirement *link, int id)
{
    int target = caller_add(self, link->target, NULL);
    caller_set(self, link, id, json_number(NO_SUCH_ID));
    caller_set(self, link, id, json_number(target));
    caller_delete(self, link->target, target);
    caller_get(self, link->entity, id);
    caller_delete(self, link->entity, id);
    caller_delete(self, link->target, target);
}

void probe_field(struct caller *self, const struct requirement *field)
{
    static const char *const wrong[TYPES][3] = {[TYPE_TEXT] = {"5", "\"\"", "[\"a\"]"},
                                                [TYPE_INTEGER] = {"-1", "1.5", "true"},
                                                [TYPE_BOOLEAN] = {"1", "\"true\"", "true"},
                                                [TYPE_CHOICE] = {"\"other\"", "0", "\"\""},
                                                [TYPE_LINK] = {"\"1\"", "true", "1.5"}};
    const struct requirement *entity = field->entity;
    cJSON *without = caller_body_set(self, caller_valid_body(self, entity, NULL), field, NULL);
    int id =
        caller_send(self, "POST", without, "/%s", entity->plural) ?: caller_add(self, entity, NULL);
    for (int i = 0; i < 3; i++)
        caller_set(self, field, id, json_parse(wrong[field->type][i], -1, NULL));
    caller_set(self, field, id, cJSON_CreateNull());
    if (field->target)
        probe_link(self, field, id);
    else
        caller_set(self, field, id,
                   field->type == TYPE_INTEGER ? json_number(0) : caller_fresh_value(self, field));
}

void probe_rename(struct caller *self, const struct requirement *rename)
{
    const char *old = timeline_name(self->spec->timeline, rename->field, rename->from - 1);
    int id = caller_add(self, rename->entity, NULL);
    caller_patch(self, rename->entity, id,
                 json_object(old, caller_stored_value(self, rename->field, id), NULL));
}

/* With a letter of two bytes, since length is in code points. */
static cJSON *value_of_size(const struct requirement *field, int size)
{
    if (field->type == TYPE_INTEGER)
        return json_number(size);
    g_autofree char *rest = g_strnfill(size - 1, 'x');
    return json_string_take(g_strconcat("\u00e9", rest, NULL));
}

void probe_limit(struct caller *self, const struct requirement *limit)
{
    const struct requirement *field = limit->field;
    int id = caller_add(self, limit->entity,
                        caller_body(self, field, value_of_size(field, limit->number)));
    caller_add(self, limit->entity,
               caller_body(self, field, value_of_size(field, limit->number + 1)));
    caller_set(self, field, id, value_of_size(field, limit->number + 1));
}

void probe_normalize(struct caller *self, const struct requirement *rule)
{
    const struct requirement *field = rule->field;
    const struct requirement *limit = spec_find_on(self->spec, KIND_LIMIT, field);
    int id = caller_add(self, rule->entity, caller_body(self, field, json_string("  Sea  OAK ")));
    caller_add(self, rule->entity, caller_body(self, field, json_string("SEA  oak")));
    caller_set(self, field, id, json_string("sea  Oak  "));
    g_autofree char *longest = g_strnfill(limit ? limit->number : 3, 'Y');
    caller_set(self, field, id, json_string_take(g_strconcat(" ", longest, " ", NULL)));
}

static cJSON *another_value(struct caller *self, const struct requirement *field, int id)
{
    g_autoptr(cJSON) old = caller_stored_value(self, field, id);
    return field->type == TYPE_INTEGER ? json_number(old->valueint + 1)
                                       : caller_fresh_value(self, field);
}

void probe_immutable(struct caller *self, const struct requirement *rule)
{
    const struct requirement *field = rule->field;
    self->user = MEMBER;
    int id = caller_add(self, rule->entity, NULL);
    caller_set(self, field, id, caller_stored_value(self, field, id));
    caller_set(self, field, id, another_value(self, field, id));
    if (!field->required) {
        int blank = caller_add(self, rule->entity, caller_body(self, field, cJSON_CreateNull()));
        caller_set(self, field, blank, caller_fresh_value(self, field));
    }
    self->user = ADMIN;
    caller_set(self, field, id, another_value(self, field, id));
}

static cJSON *pair(const struct caller *self, const struct requirement *rule, int field, int other)
{
    return caller_body_set(self, caller_body(self, rule->field, json_number(field)), rule->other,
                           json_number(other));
}

void probe_ordered(struct caller *self, const struct requirement *rule)
{
    caller_add(self, rule->entity, pair(self, rule, 6, 5));
    int id = caller_add(self, rule->entity, pair(self, rule, 5, 5));
    caller_set(self, rule->field, id, json_number(6));
    caller_set(self, rule->other, id, json_number(4));
    caller_patch(self, rule->entity, id, pair(self, rule, 7, 8));
    caller_set(self, rule->other, id, cJSON_CreateNull());
}

void probe_required_when(struct caller *self, const struct requirement *rule)
{
    int id = caller_add(self, rule->entity, caller_body(self, rule->other, cJSON_CreateNull()));
    caller_set(self, rule->field, id, json_string(requirement_value(rule)));
    caller_patch(self, rule->entity, id,
                 caller_body_set(self, caller_body(self, rule->other, json_string("")), rule->field,
                                 json_string(requirement_value(rule))));
    caller_set(self, rule->other, id, cJSON_CreateNull());
    caller_add(self, rule->entity,
               caller_body_set(self, caller_body(self, rule->other, cJSON_CreateNull()),
                               rule->field, json_string(requirement_value(rule))));
}

void probe_workflow(struct caller *self, const struct requirement *flow)
{
    static const int by_member[] = {2, 0, 1, 1, 0, 2};
    const struct requirement *field = flow->field;
    self->user = MEMBER;
    caller_add(self, flow->entity, caller_body(self, field, json_string(field->values[1])));
    int id = caller_add(self, flow->entity, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(by_member); i++)
        caller_set(self, field, id, json_string(field->values[by_member[i]]));
    self->user = ADMIN;
    caller_set(self, field, id, json_string(field->values[0]));
    caller_set(self, field, id, json_string(field->values[2]));
}

void probe_frozen(struct caller *self, const struct requirement *frozen)
{
    const struct requirement *entity = frozen->entity;
    self->user = MEMBER;
    int id = caller_add(self, entity, NULL);
    caller_advance(self, frozen->field, id, FROZEN_VALUE);
    caller_patch(self, entity, id, json_object(NULL));
    caller_delete(self, entity, id);
    self->user = ADMIN;
    caller_set(self, frozen->field, id, json_string(frozen->field->values[FROZEN_VALUE - 1]));
    caller_delete(self, entity, id);
}
