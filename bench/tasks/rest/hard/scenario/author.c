#include "bench/tasks/rest/hard/scenario/author.h"

struct timeline_item *author_say(struct author *self, struct timeline_item item, char *sentence)
{
    item.turn = self->turn;
    item.spent = NEVER;
    if (sentence) {
        item.number = ++self->said;
        g_autofree char *line = g_strdup_printf("[%d.%d] %s", item.turn, item.number, sentence);
        item.sentence = g_string_chunk_insert(self->timeline->text, line);
        g_string_append_printf(self->prompt, "%s\n", line);
        g_free(sentence);
    }
    struct timeline_item *kept = g_memdup2(&item, sizeof item);
    g_ptr_array_add(self->timeline->items, kept);
    return kept;
}

struct requirement *author_add(struct author *self, const struct requirement *draft, int from)
{
    struct requirement *added = g_memdup2(draft, sizeof *draft);
    added->id = (int)self->timeline->requirements->len;
    added->said = self->turn;
    added->from = from;
    added->until = NEVER;
    if (added->kind == KIND_ENTITY)
        added->entity = added;
    g_ptr_array_add(self->timeline->requirements, added);
    g_ptr_array_add(self->live, added);
    return added;
}

void author_end(struct author *self, const struct requirement *old)
{
    struct requirement *own = self->timeline->requirements->pdata[old->id];
    own->until = self->turn;
    g_ptr_array_remove(self->live, own);
}

const struct requirement *author_ask(struct author *self, struct requirement draft)
{
    propose_complete(self, &draft);
    if (draft.kind == KIND_ENTITY)
        draft.entity = &draft;
    g_autofree char *request = hard_prose_request(self->timeline, &draft, "ask", NULL, &self->rng);
    g_autofree char *definition = self->explained & KIND_BIT(draft.kind)
                                      ? NULL
                                      : hard_prose_definition(self->timeline, &draft);
    self->explained |= KIND_BIT(draft.kind);
    const struct requirement *added = author_add(self, &draft, self->turn);
    author_say(self, (struct timeline_item){ITEM_CHANGE, .added = added},
               g_strjoin(" ", request, definition, NULL));
    return added;
}

static bool meets_any(const struct author *self, const struct interaction *interaction,
                      const struct requirement *one)
{
    if (one->kind != interaction->first && !(interaction->seconds & KIND_BIT(one->kind)))
        return false;
    requirements_foreach (other, self->live)
        if (other->from <= self->turn && other->entity == one->entity &&
            interaction->unless & KIND_BIT(other->kind))
            return false;
    requirements_foreach (other, self->live)
        if (other->from <= self->turn && (interaction_joins(interaction, one, other) ||
                                          interaction_joins(interaction, other, one)))
            return true;
    return false;
}

static const struct interaction *unsettled_with(const struct author *self,
                                                const struct requirement *one)
{
    for (int i = 0; i < interaction_count; i++)
        if (!(self->settled & KIND_BIT(i)) && meets_any(self, &interactions[i], one))
            return &interactions[i];
    return NULL;
}

bool author_would_settle(const struct author *self, const struct requirement *draft)
{
    return unsettled_with(self, draft);
}

void author_settle(struct author *self)
{
    requirements_foreach (each, self->live) {
        const struct interaction *found;
        while (each->from <= self->turn && (found = unsettled_with(self, each))) {
            self->settled |= KIND_BIT(found - interactions);
            author_say(self, (struct timeline_item){ITEM_INTERACTION, .interaction = found},
                       hard_prose_interaction(found));
        }
    }
}

const struct requirement *author_pick(struct author *self, requirement_test *fits, const void *data)
{
    const struct requirement *chosen = NULL;
    int seen = 0;
    requirements_foreach (each, self->live)
        if (fits(self, each, data) && rng_below(&self->rng, ++seen) == 0)
            chosen = each;
    return chosen;
}

const char *author_name(struct author *self, const char *scope, const char *const *words)
{
    int count = (int)g_strv_length((char **)words), start = rng_below(&self->rng, count);
    for (int i = 0; i < count; i++) {
        const char *word = words[(start + i) % count];
        if (g_hash_table_add(self->names, g_strconcat(scope, ".", word, NULL)))
            return word;
    }
    return NULL;
}
