#include "bench/sim/injected_bug.h"

#include "base/text.h"
#include "bench/tasks/rest/scenario/rng.h"
#include "bench/tasks/rest/solution/solution.h"

static void break_field(struct field *field)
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

static void break_action(struct action *action)
{
    if (action->guard_count > 0)
        action->guard_count--;
    else if (action->effect_count > 0)
        action->effect_count--;
}

static void break_metric(struct metric *metric)
{
    if (metric->filter.field)
        metric->filter.field = NULL;
    else if (metric->group_by)
        metric->group_by = NULL;
    else
        metric->aggregate = AGGREGATE_COUNT;
}

static void break_member(struct entity *entity, const char *name)
{
    if (entity_field(entity, name))
        break_field(entity_field(entity, name));
    else if (entity_action(entity, name))
        break_action(entity_action(entity, name));
    else if (entity_metric(entity, name))
        break_metric(entity_metric(entity, name));
}

/* A bug must not undo the module's only change, or there would be nothing to write or to fix. */
static void inject_bug(struct entity *entity, const char *member, const char *old_text)
{
    struct entity broken = *entity;
    break_member(&broken, member);
    g_autofree char *text = solution_module(&broken);
    if (!text_equal(text, old_text))
        *entity = broken;
}

static bool points_at(const struct message *message, const char *entity, const char *member)
{
    g_autofree char *exact = g_strconcat(FAILURE_PREFIX, entity, ".", member, ":", NULL);
    g_autofree char *near = g_strconcat(FAILURE_PREFIX, entity, ":", NULL);
    return message->role != ROLE_ASSISTANT &&
           (strstr(message->text, exact) || strstr(message->text, near));
}

/* Whether a report led the coder to the bug. Each report since the file last changed is a
 * chance. */
static bool is_found(const struct visible_task *visible, const struct known_file *file,
                     const char *entity, const char *member, double mend_rate, struct rng *rng)
{
    for (int i = visible->first_message; i < (int)visible->request->messages->len; i++) {
        if (points_at(request_message(visible->request, i), entity, member) &&
            rng_chance(rng, mend_rate) && i >= file->changed_at)
            return true;
    }
    return false;
}

void injected_bugs_apply(const struct visible_task *visible, const struct sim_settings *settings,
                         struct known_files *known, GTree *before, struct schema *schema)
{
    const struct turn *turn = scenario_turn(visible->scenario, visible->turn);
    for (int i = 0; i < turn->change_count; i++) {
        const struct change *change = &turn->changes[i];
        struct entity *entity = schema_entity(schema, change->entity);
        const char *member =
            change->kind == CHANGE_RENAME_FIELD ? change->new_name : change->member;
        struct rng rng = rng_new(visible->scenario->options.seed, "slip", visible->turn << 16 | i);
        if (!rng_chance(&rng, settings->slip_rate) || !entity || !member ||
            !visible_task_shows_change(visible, change))
            continue;

        /* A test that fails before the code is written says nothing about the code. */
        g_autofree char *path = solution_module_path(entity->name);
        const struct known_file *file = known_files_get(known, path);
        const char *old_text = g_tree_lookup(before, path);
        bool is_written = file->sum && !known_file_is(file, old_text ? old_text : "");
        if (!is_written ||
            !is_found(visible, file, entity->name, member, settings->mend_rate, &rng))
            inject_bug(entity, member, old_text);
    }
}
