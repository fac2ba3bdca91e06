/* Probes of the ways to read. */
#include "bench/tasks/rest/hard/tester/probes.h"

static void add_some(struct caller *self, const struct requirement *entity, int count)
{
    for (int i = 0; i < count; i++)
        caller_add(self, entity, NULL);
}

static char *query_text_take(cJSON *value)
{
    g_autoptr(cJSON) owned = value;
    return cJSON_IsString(owned) ? g_uri_escape_string(owned->valuestring, NULL, false)
                                 : json_print(owned);
}

static int stored_number(const struct caller *self, const struct requirement *field, int id)
{
    g_autoptr(cJSON) value = caller_stored_value(self, field, id);
    return value->valueint;
}

char *caller_narrowing_query(struct caller *self, const struct requirement *entity)
{
    GString *query = g_string_new(NULL);
    spec_foreach (filter, self->spec, KIND_FILTER, entity) {
        g_autoptr(cJSON) value =
            caller_stored_value(self, filter->field, rng_between(&self->rng, 1, 3));
        if (cJSON_IsNull(value) || rng_chance(&self->rng, 0.5))
            continue;
        g_autofree char *text = query_text_take(json_copy(value));
        g_string_append_printf(query, "&%s=%s", spec_name(self->spec, filter->field), text);
    }
    spec_foreach (range, self->spec, KIND_RANGE, entity)
        if (rng_chance(&self->rng, 0.4))
            g_string_append_printf(query, "&%s_min=%d", spec_name(self->spec, range->field),
                                   stored_number(self, range->field, 2));
    if (caller_has(self, KIND_SEARCH, entity) && rng_chance(&self->rng, 0.4))
        g_string_append(query, "&q=ee");
    return g_string_free(g_string_erase(query, 0, query->len > 0), false);
}

void probe_page(struct caller *self, const struct requirement *page)
{
    const struct requirement *entity = page->entity;
    self->user = MEMBER;
    caller_add(self, entity, NULL);
    self->user = ADMIN;
    add_some(self, entity, page->number + 1);
    caller_inspect(self, entity);
    caller_list(self, entity, "limit=2&offset=1");
    caller_list(self, entity, "offset=%d", page->number);
    caller_list(self, entity, "offset=50");
    caller_list(self, entity, "limit=50");
    caller_list(self, entity, "limit=0");
    caller_list(self, entity, "offset=-1");
    caller_list(self, entity, "limit=two");
    self->user = MEMBER;
    caller_list(self, entity, "limit=50");
}

void probe_filter(struct caller *self, const struct requirement *filter)
{
    const struct requirement *entity = filter->entity, *field = filter->field;
    const char *name = spec_name(self->spec, field);
    if (field->type == TYPE_TEXT) {
        caller_add(self, entity, caller_body(self, field, json_string("sea oak")));
        caller_add(self, entity, caller_body(self, field, json_string("sea oaks")));
        caller_list(self, entity, "%s=Sea%%20Oak%%20", name);
    } else {
        caller_add(self, entity,
                   field->values[0] ? NULL : caller_body(self, field, json_bool(false)));
        int id = caller_add(self, entity, NULL);
        caller_set(self, field, id, json_string(field->values[1]) ?: json_bool(true));
    }
    for (int id = 1; id <= 2; id++) {
        g_autofree char *text = query_text_take(caller_stored_value(self, field, id));
        caller_list(self, entity, "%s=%s", name, text);
        self->user = MEMBER;
    }
}

void probe_range(struct caller *self, const struct requirement *range)
{
    const struct requirement *entity = range->entity, *field = range->field;
    const char *name = spec_name(self->spec, field);
    add_some(self, entity, 2);
    caller_add(self, entity, caller_body(self, field, cJSON_CreateNull()));
    int first = stored_number(self, field, 1), second = stored_number(self, field, 2);
    caller_list(self, entity, "%s_min=%d&%s_max=%d", name, first, name, first);
    caller_list(self, entity, "%s_min=%d", name, second + 1);
    caller_list(self, entity, "%s_max=%d", name, second);
    caller_list(self, entity, "%s_max=many", name);
}

void probe_search(struct caller *self, const struct requirement *search)
{
    const struct requirement *entity = search->entity;
    self->user = MEMBER;
    int id = caller_add(self, entity, NULL);
    self->user = ADMIN;
    caller_add(self, entity, NULL);
    spec_foreach (field, self->spec, KIND_FIELD, entity) {
        if (field->type != TYPE_TEXT)
            continue;
        caller_set(self, field, id, json_string_take(g_strdup_printf("a Needle%d.", field->id)));
        caller_list(self, entity, "q=nEEDLE%d.", field->id);
        self->user = MEMBER;
        if (spec_find_on(self->spec, KIND_HIDDEN, field))
            caller_list(self, entity, "q=needle%d.", field->id);
        self->user = ADMIN;
    }
    caller_list(self, entity, "q=n.edle");
}

/* No two orders of these agree: by id, upward, downward, and for text by letter alone. */
void probe_sort(struct caller *self, const struct requirement *sort)
{
    static const char *const values[][4] = {[TYPE_TEXT] = {"null", "\"b\"", "\"C\"", "\"b\""},
                                            [TYPE_INTEGER] = {"null", "10", "9", "10"}};
    const struct requirement *entity = sort->entity, *field = sort->field;
    const struct requirement *ordered = spec_find(self->spec, KIND_ORDERED, entity);
    for (int i = field->required; i < 4; i++) {
        cJSON *body = caller_body(self, field, json_parse(values[field->type][i], -1, NULL));
        if (ordered && ordered->field == field)
            caller_body_set(self, body, ordered->other, json_number(10));
        if (!caller_add(self, entity, body))
            caller_add(self, entity, NULL);
    }
    caller_list(self, entity, "sort=%s", spec_name(self->spec, field));
    caller_list(self, entity, "sort=-%s", spec_name(self->spec, field));
    self->user = MEMBER;
    if (spec_find_on(self->spec, KIND_HIDDEN, field))
        caller_list(self, entity, "sort=%s", spec_name(self->spec, field));
}

void probe_select(struct caller *self, const struct requirement *select)
{
    const struct requirement *entity = select->entity;
    g_autoptr(GString) names = g_string_new("no_such_field,version");
    spec_foreach (field, self->spec, KIND_FIELD, entity)
        if (field->type == TYPE_TEXT)
            g_string_append_printf(names, ",%s", spec_name(self->spec, field));
    self->user = MEMBER;
    int id = caller_add(self, entity, NULL);
    caller_list(self, entity, "fields=%s", names->str);
    caller_send(self, "GET", NULL, "/%s/%d?fields=id", entity->plural, id);
}

void probe_expand(struct caller *self, const struct requirement *expand)
{
    const struct requirement *entity = expand->entity, *link = expand->link;
    self->user = MEMBER;
    int id = caller_add_child(self, link, caller_add(self, link->target, NULL), NULL);
    caller_add(self, entity, NULL);
    caller_list(self, entity, "expand=%s", link->name);
    self->user = ADMIN;
    caller_set(self, link, id, caller_fresh_value(self, link));
    caller_list(self, entity, "expand=no_such_link");
    self->user = MEMBER;
    caller_send(self, "GET", NULL, "/%s/%d?expand=%s", entity->plural, id, link->name);
}

void probe_nested(struct caller *self, const struct requirement *nested)
{
    const struct requirement *link = nested->link;
    const char *parents = link->target->plural, *children = nested->entity->plural;
    int parent = caller_add(self, link->target, NULL);
    caller_add_child(self, link, parent, NULL);
    caller_add_child(self, link, caller_add(self, link->target, NULL), NULL);
    caller_add_child(self, link, parent, NULL);
    caller_send(self, "GET", NULL, "/%s/%d/%s", parents, parent, children);
    caller_send(self, "GET", NULL, "/%s/%d/%s", parents, NO_SUCH_ID, children);
    g_autofree char *query = caller_narrowing_query(self, nested->entity);
    caller_send(self, "GET", NULL, "/%s/%d/%s?offset=1%s%s", parents, parent, children,
                *query ? "&" : "", query);
    self->user = MEMBER;
    caller_send(self, "GET", NULL, "/%s/%d/%s", parents, parent, children);
}

void probe_summary(struct caller *self, const struct requirement *summary)
{
    const struct requirement *entity = summary->entity;
    const char *plural = entity->plural;
    add_some(self, entity, 4);
    caller_advance(self, summary->field, 2, 1);
    caller_delete(self, entity, 3);
    caller_send(self, "GET", NULL, "/%s/summary", plural);
    spec_foreach (filter, self->spec, KIND_FILTER, entity) {
        const struct requirement *field = filter->field;
        const char *name = spec_name(self->spec, field);
        caller_send(self, "GET", NULL, "/%s/summary?%s=%s", plural, name,
                    field->values[1] ?: "true");
        if (field->type == TYPE_BOOLEAN)
            caller_send(self, "GET", NULL, "/%s/summary?%s=false", plural, name);
    }
    spec_foreach (range, self->spec, KIND_RANGE, entity)
        caller_send(self, "GET", NULL, "/%s/summary?%s_min=%d", plural,
                    spec_name(self->spec, range->field), stored_number(self, range->field, 1) + 1);
    if (caller_has(self, KIND_SEARCH, entity))
        caller_send(self, "GET", NULL, "/%s/summary?q=needle", plural);
    self->user = MEMBER;
    caller_send(self, "GET", NULL, "/%s/summary", plural);
}
