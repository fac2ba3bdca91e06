/* The requirements of a hard scenario fit together in too many ways to check one by one. So its
 * saved form has a checksum, and a file that was edited is refused. */
#include "base/error.h"
#include "bench/tasks/rest/hard/scenario/timeline.h"
#include "bench/tasks/rest/scenario/words.h"

static cJSON *reference(const struct requirement *other)
{
    return other ? json_number(other->id) : NULL;
}

static cJSON *turn_or_never(int turn)
{
    return turn == NEVER ? NULL : json_number(turn);
}

static cJSON *requirement_to_json(const struct requirement *each)
{
    bool is_field = each->kind == KIND_FIELD;
    return json_object(
        "kind", json_string(hard_kinds[each->kind].name), "said", json_number(each->said), "from",
        turn_or_never(each->from), "until", turn_or_never(each->until), "entity",
        reference(each->entity), "link", reference(each->link), "field", reference(each->field),
        "other", reference(each->other), "number", each->number ? json_number(each->number) : NULL,
        "name", json_string(each->name), "plural", json_string(each->plural), "type",
        is_field ? json_string(hard_field_type_names[each->type]) : NULL, "required",
        is_field ? json_bool(each->required) : NULL, "target", reference(each->target), "values",
        each->values[0] ? cJSON_CreateStringArray(each->values, CHOICE_VALUES) : NULL, NULL);
}

static cJSON *item_to_json(const struct timeline *self, const struct timeline_item *item)
{
    guint source = 0;
    bool has_source = item->source && g_ptr_array_find(self->items, item->source, &source);
    return json_object("type", json_string(item_type_names[item->type]), "turn",
                       json_number(item->turn), "number", json_number(item->number), "sentence",
                       json_string(item->sentence), "added", reference(item->added), "removed",
                       reference(item->removed), "source", has_source ? json_number(source) : NULL,
                       "interaction",
                       json_string(item->interaction ? item->interaction->name : NULL), "spent",
                       turn_or_never(item->spent), NULL);
}

static char *checksum_of(const cJSON *json)
{
    g_autoptr(cJSON) parts =
        json_array(json_copy(json_get(json, "requirements")), json_copy(json_get(json, "items")),
                   json_copy(json_get(json, "prompts")), NULL);
    g_autofree char *text = json_print(parts);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

void timeline_save(const struct timeline *self, cJSON *json)
{
    cJSON *requirements = json_set(json, "requirements", json_array(NULL));
    cJSON *items = json_set(json, "items", json_array(NULL));
    cJSON *prompts = json_set(json, "prompts", json_array(NULL));
    requirements_foreach (each, self->requirements)
        json_append(requirements, requirement_to_json(each));
    items_foreach (item, self->items)
        json_append(items, item_to_json(self, item));
    array_foreach (char, prompt, self->prompts)
        json_append(prompts, json_string(prompt));
    json_set(json, "checksum", json_string_take(checksum_of(json)));
}

static void *referent(const GPtrArray *earlier, const cJSON *json, const char *key)
{
    gint64 index = json_get_int(json, key, -1);
    return index >= 0 && index < earlier->len ? earlier->pdata[index] : NULL;
}

static bool read_requirement(struct timeline *self, const cJSON *json)
{
    struct requirement *each = g_new0(struct requirement, 1);
    const GPtrArray *all = self->requirements;
    each->id = (int)all->len;
    g_ptr_array_add(self->requirements, each);
    while (each->kind < KINDS && !json_is(json, "kind", hard_kinds[each->kind].name))
        each->kind++;
    each->said = (int)json_get_int(json, "said", 0);
    each->from = (int)json_get_int(json, "from", NEVER);
    each->until = (int)json_get_int(json, "until", NEVER);
    each->entity = referent(all, json, "entity");
    each->link = referent(all, json, "link");
    each->field = referent(all, json, "field");
    each->other = referent(all, json, "other");
    each->target = referent(all, json, "target");
    each->number = (int)json_get_int(json, "number", 0);
    each->name = words_intern(json_get_string(json, "name"));
    each->plural = words_intern(json_get_string(json, "plural"));
    each->type = words_index(hard_field_type_names,
                             json_get_string(json, "type") ?: hard_field_type_names[0]);
    each->required = json_get_bool(json, "required");
    for (int i = 0; i < CHOICE_VALUES; i++)
        each->values[i] =
            words_intern(cJSON_GetStringValue(cJSON_GetArrayItem(json_get(json, "values"), i)));
    return each->kind < KINDS && each->type < TYPES;
}

static bool read_item(struct timeline *self, const cJSON *json)
{
    const char *sentence = json_get_string(json, "sentence");
    struct timeline_item item = {words_index(item_type_names, json_get_string(json, "type")),
                                 (int)json_get_int(json, "turn", 0),
                                 (int)json_get_int(json, "number", 0),
                                 sentence ? g_string_chunk_insert(self->text, sentence) : NULL,
                                 referent(self->requirements, json, "added"),
                                 referent(self->requirements, json, "removed"),
                                 referent(self->items, json, "source"),
                                 .spent = (int)json_get_int(json, "spent", NEVER)};
    for (int i = 0; i < interaction_count; i++)
        if (json_is(json, "interaction", interactions[i].name))
            item.interaction = &interactions[i];
    g_ptr_array_add(self->items, g_memdup2(&item, sizeof item));
    return item_type_names[item.type] && !item.interaction == !json_get(json, "interaction") &&
           item.turn >= 0 && item.turn < (int)self->prompts->len;
}

struct timeline *timeline_load(guint32 seed, const cJSON *json, GError **error)
{
    g_autofree char *checksum = checksum_of(json);
    if (!json_is(json, "checksum", checksum)) {
        error_set(error, "it does not match its checksum: a hard scenario cannot be edited, so "
                         "give the file as `stamina-bench generate` wrote it");
        return NULL;
    }
    g_autoptr(timeline) self = timeline_new(seed);
    bool is_known = true;
    json_foreach (prompt, json_get(json, "prompts"))
        g_ptr_array_add(self->prompts, g_strdup(cJSON_GetStringValue(prompt) ?: ""));
    json_foreach (each, json_get(json, "requirements"))
        is_known &= read_requirement(self, each);
    json_foreach (item, json_get(json, "items"))
        is_known &= read_item(self, item);
    if (is_known && self->prompts->len)
        return g_steal_pointer(&self);
    error_set(error, "it asks for behaviour that this release does not know: upgrade Stamina");
    return NULL;
}
