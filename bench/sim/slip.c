#include "bench/sim/slip.h"

#include "base/text.h"
#include "bench/scenario/rng.h"
#include "bench/solution/solution.h"

static void spoil_field(struct field *field)
{
    if (field_is_relationship(field))
        field->on_delete = field->on_delete == DELETE_RESTRICT ? DELETE_CASCADE : DELETE_RESTRICT;
    else if (field->max.set)
        field->max.value++;
    else if (field->min.set)
        field->min.value--;
    else if (field->pattern)
        field->pattern = NULL;
    else
        field->nullable = !field->nullable;
}

static void spoil_action(struct action *action)
{
    if (action->guard_count > 0)
        action->guard_count--;
    else if (action->effect_count > 0)
        action->effect_count--;
}

static void spoil_metric(struct metric *metric)
{
    if (metric->filter.field)
        metric->filter.field = NULL;
    else if (metric->group_by)
        metric->group_by = NULL;
    else
        metric->aggregate = AGGREGATE_COUNT;
}

static void spoil_member(struct entity *entity, const char *name)
{
    if (entity_field(entity, name))
        spoil_field(entity_field(entity, name));
    else if (entity_action(entity, name))
        spoil_action(entity_action(entity, name));
    else if (entity_metric(entity, name))
        spoil_metric(entity_metric(entity, name));
}

/* A slip that undid the module's only change would leave nothing to write, nor later to mend. */
static void slip_in(struct entity *entity, const char *member, const char *old_text)
{
    struct entity spoiled = *entity;
    spoil_member(&spoiled, member);
    g_autofree char *text = solution_module(&spoiled);
    if (!text_equal(text, old_text))
        *entity = spoiled;
}

static bool points_at(const struct message *message, const char *entity, const char *member)
{
    g_autofree char *exact = g_strconcat(SLIP_REPORT, entity, ".", member, ":", NULL);
    g_autofree char *near = g_strconcat(SLIP_REPORT, entity, ":", NULL);
    return message->role != ROLE_ASSISTANT &&
           (strstr(message->text, exact) || strstr(message->text, near));
}

/* Each report has a draw of its own, but one from before the file last changed is stale. */
static bool is_found(const struct sight *sight, const struct known_file *file, const char *entity,
                     const char *member, double mend_rate, struct rng *rng)
{
    for (int i = sight->first_message; i < (int)sight->request->messages->len; i++) {
        if (points_at(request_message(sight->request, i), entity, member) &&
            rng_chance(rng, mend_rate) && i >= file->changed_at)
            return true;
    }
    return false;
}

void slips_commit(const struct sight *sight, const struct sim_settings *settings, struct desk *desk,
                  GTree *before, struct schema *schema)
{
    const struct turn *turn = scenario_turn(sight->scenario, sight->turn);
    for (int i = 0; i < turn->change_count; i++) {
        const struct change *change = &turn->changes[i];
        struct entity *entity = schema_entity(schema, change->entity);
        const char *member =
            change->kind == CHANGE_RENAME_FIELD ? change->new_name : change->member;
        struct rng rng = rng_new(sight->scenario->options.seed, "slip", sight->turn << 16 | i);
        if (!rng_chance(&rng, settings->slip_rate) || !entity || !member ||
            !sight_shows_change(sight, change))
            continue;

        /* A test that fails before the code is written says nothing about the code. */
        g_autofree char *path = solution_module_path(entity->name);
        const struct known_file *file = desk_file(desk, path);
        const char *old_text = g_tree_lookup(before, path);
        bool is_written = file->sum && !known_file_is(file, old_text ? old_text : "");
        if (!is_written || !is_found(sight, file, entity->name, member, settings->mend_rate, &rng))
            slip_in(entity, member, old_text);
    }
}
