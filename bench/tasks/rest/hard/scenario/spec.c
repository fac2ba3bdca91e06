#include "bench/tasks/rest/hard/scenario/spec.h"

#include "base/text.h"

struct spec *spec_new(const struct timeline *source, int turn, const struct timeline_item *withheld)
{
    struct spec *self = g_new(struct spec, 1);
    *self = (struct spec){source, turn};
    for (int kind = 0; kind < KINDS; kind++)
        self->of_kind[kind] = g_ptr_array_new();
    requirements_foreach (each, source->requirements) {
        bool differs = withheld && (each == withheld->added || each == withheld->removed);
        if (requirement_holds(each, turn) != differs)
            g_ptr_array_add(self->of_kind[each->kind], (void *)each);
        if (each->from <= turn && !differs)
            self->explained |= KIND_BIT(each->kind);
    }
    for (int kind = 0; kind < KINDS; kind++)
        self->explained |= self->of_kind[kind]->len ? KIND_BIT(kind) : 0;
    items_foreach (item, source->items)
        if (item->interaction && item->turn <= turn && item != withheld &&
            self->explained & KIND_BIT(item->interaction->first) &&
            self->explained & item->interaction->seconds)
            self->settled |= KIND_BIT(item->interaction - interactions);
    return self;
}

void spec_free(struct spec *self)
{
    for (int kind = 0; self && kind < KINDS; kind++)
        g_ptr_array_unref(self->of_kind[kind]);
    g_free(self);
}

const struct requirement *spec_find(const struct spec *self, enum hard_kind kind,
                                    const struct requirement *entity)
{
    spec_foreach (each, self, kind, entity)
        return each;
    return NULL;
}

const struct requirement *spec_find_on(const struct spec *self, enum hard_kind kind,
                                       const struct requirement *field_or_link)
{
    requirements_foreach (each, self->of_kind[kind])
        if (each->field == field_or_link || each->link == field_or_link)
            return each;
    return NULL;
}

const struct requirement *spec_entity_at(const struct spec *self, const char *plural)
{
    requirements_foreach (entity, self->of_kind[KIND_ENTITY])
        if (text_equal(entity->plural, plural))
            return entity;
    return NULL;
}

const struct requirement *spec_field(const struct spec *self, const struct requirement *entity,
                                     const char *name)
{
    spec_foreach (field, self, KIND_FIELD, entity)
        if (text_equal(spec_name(self, field), name))
            return field;
    return NULL;
}

const struct requirement *spec_parent_link(const struct spec *self,
                                           const struct requirement *entity)
{
    spec_foreach (field, self, KIND_FIELD, entity)
        if (field->type == TYPE_LINK && field->required)
            return field;
    return NULL;
}

const char *spec_name(const struct spec *self, const struct requirement *field)
{
    const char *name = field ? field->name : NULL;
    requirements_foreach (rename, self->of_kind[KIND_RENAME])
        if (rename->field == field)
            name = rename->name;
    return name;
}

static const char *name_before(const struct spec *self, const struct requirement *rename)
{
    const char *name = rename->field->name;
    requirements_foreach (earlier, self->of_kind[KIND_RENAME])
        if (earlier->field == rename->field && earlier->id < rename->id)
            name = earlier->name;
    return name;
}

static cJSON *describe(const struct spec *self, const struct requirement *each)
{
    const struct requirement *target = each->link ? each->link->target : each->target;
    cJSON *json = json_object("kind", json_string(hard_kinds[each->kind].name), "entity",
                              json_string(each->entity ? each->entity->plural : NULL), "link",
                              json_string(spec_name(self, each->link)), "target",
                              json_string(target ? target->plural : NULL), "field",
                              json_string(spec_name(self, each->field)), "other",
                              json_string(spec_name(self, each->other)), "name",
                              json_string(spec_name(self, each)), "value",
                              json_string(requirement_value(each)), "number",
                              each->number ? json_number(each->number) : NULL, NULL);
    if (each->kind == KIND_FIELD) {
        json_set(json, "type", json_string(hard_field_type_names[each->type]));
        json_set(json, "required", json_bool(each->required));
    }
    if (each->values[0])
        json_set(json, "values", cJSON_CreateStringArray(each->values, CHOICE_VALUES));
    if (each->kind == KIND_RENAME)
        json_set(json, "field", json_string(name_before(self, each)));
    if (each->kind == KIND_RENAME || each->kind == KIND_RESCALE)
        json_set(json, "turn", json_number(each->from));
    return json;
}

cJSON *spec_to_json(const struct spec *self)
{
    cJSON *all = json_array(NULL);
    requirements_foreach (each, self->timeline->requirements) {
        if (each->said > self->turn)
            break;
        bool holds = g_ptr_array_find(self->of_kind[each->kind], each, NULL);
        bool imports = each->kind <= KIND_RENAME && spec_find(self, KIND_IMPORT, each->entity);
        if (holds && (each->kind != KIND_RENAME || imports))
            json_append(all, describe(self, each));
        else if (each->kind == KIND_FIELD && each->until <= self->turn && imports)
            json_append(all, json_object("kind", json_string("removed_field"), "entity",
                                         json_string(each->entity->plural), "name",
                                         json_string(spec_name(self, each)), NULL));
    }
    return all;
}
