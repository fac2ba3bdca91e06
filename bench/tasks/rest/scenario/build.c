#include "bench/tasks/rest/scenario/build.h"

#include "base/error.h"
#include "base/text.h"
#include "bench/order.h"
#include "bench/tasks/dag/dag.h"
#include "bench/tasks/rest/hard/scenario/timeline.h"
#include "bench/tasks/rest/scenario/draw.h"
#include "bench/tasks/rest/scenario/prose.h"
#include "bench/tasks/rest/scenario/words.h"

enum { TRIES = 30, FEWEST_ENTITIES = 2, FIRST_RULE_BY = 3 };

static const double RULE_CHANCE = 0.16, REVOCATION_CHANCE = 0.4;

static void turn_free(void *turn)
{
    g_free(((struct turn *)turn)->changes);
    g_free(turn);
}

struct scenario *build_start(const struct scenario_options *options)
{
    struct rng rng = rng_new(options->seed, "domain", 0);
    struct scenario *self = g_new(struct scenario, 1);
    *self = (struct scenario){
        .options = *options,
        .domain = words_pick(&rng, "all", "domains"),
        .turns = g_ptr_array_new_with_free_func(turn_free),
        .rules = g_ptr_array_new_with_free_func(g_free),
        .text = g_string_chunk_new(1 << 14),
    };
    return self;
}

static int open_number(const struct scenario *self)
{
    return (int)self->turns->len - 1;
}

static struct turn *open_turn(const struct scenario *self)
{
    return self->turns->pdata[open_number(self)];
}

/* Item 0 of a turn is its rule. */
static const char *numbered_take(struct scenario *self, int item, char *sentence)
{
    g_autofree char *line = g_strdup_printf("[%d.%d] %s", open_number(self), item, sentence);
    g_free(sentence);
    return g_string_chunk_insert(self->text, line);
}

struct rule *build_give_rule(struct scenario *self, enum rule_kind kind, int value)
{
    struct rule *rule = g_new(struct rule, 1);
    *rule = (struct rule){kind, value, .said = open_number(self), .revoked = G_MAXINT};
    g_ptr_array_add(self->rules, rule);
    open_turn(self)->rules.live[kind] = rule;
    return rule;
}

struct rule *build_revoke_rule(struct scenario *self, enum rule_kind kind)
{
    struct rule *rule = (struct rule *)g_steal_pointer(&open_turn(self)->rules.live[kind]);
    rule->revoked = open_number(self);
    return rule;
}

static void draw_rule(struct scenario *self)
{
    int number = open_number(self);
    struct rng rng = rng_new(self->options.seed, "rule", number);
    bool overdue = number == FIRST_RULE_BY && !self->rules->len;
    if (!rng_chance(&rng, RULE_CHANCE) && !overdue)
        return;
    enum rule_kind kind = rng_below(&rng, RULE_KINDS);
    if (!open_turn(self)->rules.live[kind]) {
        const char *name = rule_kind_names[kind];
        int value = words_list("rule_values", name) ? draw_number(&rng, "rule_values", name) : 0;
        struct rule *rule = build_give_rule(self, kind, value);
        rule->sentence = numbered_take(self, 0, prose_rule(rule, &rng));
    } else if (rng_chance(&rng, REVOCATION_CHANCE)) {
        struct rule *rule = build_revoke_rule(self, kind);
        rule->revocation = numbered_take(self, 0, prose_revocation(rule, &rng));
    }
}

struct turn *build_open_bare_turn(struct scenario *self)
{
    struct turn *turn = g_new0(struct turn, 1);
    if (self->turns->len) {
        turn->schema = open_turn(self)->schema;
        turn->rules = open_turn(self)->rules;
    }
    g_ptr_array_add(self->turns, turn);
    self->options.turns = open_number(self);
    return turn;
}

struct turn *build_open_turn(struct scenario *self)
{
    struct turn *turn = build_open_bare_turn(self);
    if (open_number(self) > 0 && !self->options.no_rules)
        draw_rule(self);
    return turn;
}

void build_drop_turn(struct scenario *self)
{
    for (guint i = self->rules->len; i--;) {
        struct rule *rule = self->rules->pdata[i];
        if (rule->revoked == open_number(self))
            *rule = (struct rule){rule->kind, rule->value, rule->said, G_MAXINT, rule->sentence};
        if (rule->said == open_number(self))
            g_ptr_array_remove_index(self->rules, i);
    }
    g_ptr_array_remove_index(self->turns, self->options.turns--);
}

static bool share_a_name(const char *a, const char *new_a, const char *b, const char *new_b)
{
    return text_equal(a, b) || text_equal(a, new_b) || text_equal(new_a, b) ||
           (new_a && text_equal(new_a, new_b));
}

/* If two changes of a turn had one subject, the second could hide the first from any test. */
static bool overlap(const struct change *a, const struct change *b)
{
    if (!a->member || !b->member)
        return share_a_name(a->entity, a->member ? NULL : a->new_name, b->entity,
                            b->member ? NULL : b->new_name);
    return text_equal(a->entity, b->entity) &&
           share_a_name(a->member, a->new_name, b->member, b->new_name);
}

/* What a member means, whatever the order of its values or effects; NULL if there is none. */
static char *meaning(const struct schema *schema, const struct change *change)
{
    const struct entity *found = schema_entity(schema, change->entity);
    if (!entity_has_member(found, change->member))
        return NULL;
    struct entity entity = *found;
    struct field *field = entity_field(&entity, change->member);
    struct action *action = entity_action(&entity, change->member);
    if (field)
        qsort(field->values, field->value_count, sizeof *field->values, compare_strings);
    if (action) /* an effect starts with its field's name */
        qsort(action->effects, action->effect_count, sizeof *action->effects, compare_strings);
    return prose_member(schema, &entity, change->member);
}

static bool is_idle(const struct change *change, const struct schema *before,
                    const struct schema *after)
{
    if (!change->member)
        return text_equal(change->entity, change->new_name);
    g_autofree char *old = meaning(before, change);
    g_autofree char *new = meaning(after, change);
    return text_equal(old, new);
}

/* Why a change that applies would still read wrongly, or could not be told from no change. */
static const char *why_unsuitable(const struct change *change, const struct schema *schema)
{
    enum change_kind kind = change->kind;
    const struct entity *entity = schema_entity(schema, change->entity);
    const struct field *old = entity_field(entity, change->member);
    bool links = field_is_relationship(&change->field), linked = old && old->target;
    if ((kind < CHANGE_ADD_FIELD) == !!change->member)
        return "a change to a member, and no other, names a \"member\"";
    if ((kind == CHANGE_RENAME_ENTITY || kind == CHANGE_RENAME_FIELD) == !change->new_name)
        return "a rename, and no other change, has a \"new_name\"";
    if (kind == CHANGE_RENAME_ENTITY && text_equal(entity->plural, change->plural))
        return "a renamed entity needs a new plural";
    if (kind == CHANGE_DELETE_ENTITY && schema->entity_count <= FEWEST_ENTITIES)
        return "two entities must remain";
    if (kind == CHANGE_RETYPE_FIELD && (links || linked || old->type == change->field.type))
        return "a new type must differ from the old, and neither may be a relationship";
    if ((kind == CHANGE_ADD_FIELD && links) || (kind == CHANGE_ADD_RELATIONSHIP && !links) ||
        (kind == CHANGE_DELETE_FIELD && linked) || (kind == CHANGE_REMOVE_RELATIONSHIP && !linked))
        return "relationships and other fields each have their own kinds of change";
    return NULL;
}

static const char *sentence_of(struct scenario *self, const struct change *change)
{
    const struct turn *turn = open_turn(self);
    int item = turn->change_count + 1;
    struct rng rng = rng_new(self->options.seed, "wording", open_number(self) * 1000 + item);
    g_autofree char *prose = prose_change(change, &turn->schema, &rng);
    if (!self->options.dag)
        return numbered_take(self, item, g_steal_pointer(&prose));
    g_autofree char *line = g_strdup_printf("[%s] %s", dag_unit_id(change), prose);
    return g_string_chunk_insert(self->text, line);
}

bool build_add(struct scenario *self, const struct change *change, GError **error)
{
    struct turn *turn = open_turn(self);
    for (int i = 0; open_number(self) > 0 && i < turn->change_count; i++)
        if (overlap(change, &turn->changes[i]))
            return error_set(error, "this turn has changed the same thing already");
    g_autofree struct schema *after = g_memdup2(&turn->schema, sizeof *after);
    if (!change_apply(change, &turn->rules, after, error))
        return false;
    const char *fault = why_unsuitable(change, &turn->schema);
    if (fault)
        return error_set(error, "%s", fault);
    if (is_idle(change, &turn->schema, after))
        return error_set(error, "it would change nothing");

    turn->changes = g_renew(struct change, turn->changes, turn->change_count + 1);
    turn->changes[turn->change_count] = *change;
    turn->changes[turn->change_count].sentence = change->sentence ?: sentence_of(self, change);
    turn->change_count++;
    turn->schema = *after;
    return true;
}

/* False if many tries found no change of this kind that fits. */
static bool build_draw(struct scenario *self, enum change_kind kind, struct rng *rng)
{
    struct change change;
    for (int i = 0; i < TRIES; i++)
        if (draw_change(rng, self->domain, &open_turn(self)->schema, kind, &change) &&
            build_add(self, &change, NULL))
            return true;
    return false;
}

static void draw_first_schema(struct scenario *self, struct rng *rng)
{
    for (int entities = rng_between(rng, 2, 3); open_turn(self)->change_count < entities;)
        build_draw(self, CHANGE_ADD_ENTITY, rng);
    build_draw(self, CHANGE_ADD_RELATIONSHIP, rng);
    for (int more = rng_between(rng, 1, 2); more--;)
        build_draw(self, CHANGE_ADD_ACTION, rng);
    for (int more = rng_between(rng, 1, 2); more--;)
        build_draw(self, CHANGE_ADD_METRIC, rng);
}

void build_draw_turn(struct scenario *self)
{
    struct rng rng = rng_new(self->options.seed, "changes", open_number(self));
    if (self->options.dag)
        dag_draw_units(self, &rng);
    else if (open_number(self) == 0)
        draw_first_schema(self, &rng);
    else
        while (open_turn(self)->change_count < CHANGES_PER_TURN)
            build_draw(self, draw_change_kind(&rng), &rng);
}

static GPtrArray *items_of_open_turn(const struct scenario *self)
{
    GPtrArray *items = g_ptr_array_new();
    for (guint i = 0; i < self->rules->len; i++) {
        const struct rule *rule = self->rules->pdata[i];
        if (rule->said == open_number(self))
            g_ptr_array_add(items, (char *)rule->sentence);
        if (rule->revoked == open_number(self))
            g_ptr_array_add(items, (char *)rule->revocation);
    }
    for (int i = 0; i < open_turn(self)->change_count; i++)
        g_ptr_array_add(items, (char *)open_turn(self)->changes[i].sentence);
    return items;
}

void build_close_turn(struct scenario *self)
{
    int number = open_number(self);
    struct rng rng = rng_new(self->options.seed, "prompt", number);
    g_autoptr(GPtrArray) items = items_of_open_turn(self);
    if (self->options.dag)
        rng_shuffle(&rng, items);

    const char *key = self->options.dag ? "units" : number ? "next" : "first";
    const char *language = words_pick(NULL, "language", language_names[self->options.language]);
    g_autofree char *opening = words_say(&rng, "prompt", key, self->domain, language);
    g_autoptr(GString) prompt = g_string_new(opening);
    g_string_append(prompt, "\n\n");
    for (guint i = 0; i < items->len; i++)
        g_string_append_printf(prompt, "%s\n", (const char *)items->pdata[i]);
    if (number)
        g_string_append_printf(prompt, "\n%s\n", words_pick(&rng, "prompt", "end"));
    open_turn(self)->prompt = g_string_chunk_insert(self->text, prompt->str);
}

void build_from_timeline_take(struct scenario *self, struct timeline *source)
{
    self->timeline = source;
    self->options.turns = (int)source->prompts->len - 1;
    array_foreach (char, prompt, source->prompts) {
        struct turn *turn = g_new0(struct turn, 1);
        turn->prompt = prompt;
        g_ptr_array_add(self->turns, turn);
    }
    items_foreach (item, source->items) {
        struct turn *turn = self->turns->pdata[item->turn];
        if (!item->sentence)
            continue;
        turn->changes = g_renew(struct change, turn->changes, turn->change_count + 1);
        turn->changes[turn->change_count++] = (struct change){.sentence = item->sentence};
    }
}
