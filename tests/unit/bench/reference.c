#include "tests/unit/bench/reference.h"

#include "base/file.h"
#include "bench/tasks/dag/dag.h"
#include "bench/tasks/rest/solution/solution.h"
#include "bench/tasks/rest/tester/launcher.h"

/* Seconds for one answer: so many that a busy machine fails no check. */
enum { PATIENCE = 300 };

struct verdict *reference_run_files_take(const struct scenario *source, int turn, GTree *files,
                                         int most_failures)
{
    g_autofree char *folder = g_dir_make_tmp("stamina-reference-XXXXXX", NULL);
    g_assert(solution_write_take(files, folder, NULL));
    struct verdict *result = launcher_test_folder(
        folder, source, turn, (struct server){.timeout = PATIENCE, .most_failures = most_failures},
        NULL);
    g_assert(result);
    file_remove_tree(folder);
    return result;
}

struct verdict *reference_run(const struct scenario *source, int turn, const struct schema *served)
{
    return reference_run_files_take(source, turn, solution_files(served), 0);
}

const char *omission_kind_name(int kind)
{
    return kind < CHANGE_KINDS ? change_kind_names[kind] : rule_kind_names[kind - CHANGE_KINDS];
}

static struct schema *schema_without(const struct scenario *source, const struct omission *omission)
{
    const struct turn *turn = scenario_turn(source, omission->turn);
    g_autofree struct schema *schema =
        g_memdup2(scenario_schema(source, omission->turn - 1), sizeof *schema);
    for (int i = 0; i < turn->change_count; i++) {
        struct rules rules = turn->rules;
        if (i == omission->change && omission->rule < 0)
            continue;
        if (i == omission->change)
            rules.live[omission->rule] = NULL;
        if (!change_apply(&turn->changes[i], &rules, schema, NULL))
            return NULL;
    }
    return g_steal_pointer(&schema);
}

struct schema *omission_draw(const struct scenario *source, int kind, struct rng *rng,
                             struct omission *omission)
{
    int rule = kind < CHANGE_KINDS ? -1 : kind - CHANGE_KINDS;
    int turns = source->options.turns, start = rng_below(rng, turns);
    for (int step = 0; step < turns; step++) {
        int number = 1 + (start + step) % turns;
        const struct turn *turn = scenario_turn(source, number);
        for (int i = 0; i < turn->change_count; i++) {
            bool fits = rule < 0 ? (int)turn->changes[i].kind == kind
                                 : turn->rules.live[rule] && change_heeds(&turn->changes[i], rule);
            *omission = (struct omission){number, i, rule};
            struct schema *schema = fits ? schema_without(source, omission) : NULL;
            if (schema)
                return schema;
        }
    }
    return NULL;
}

int reference_misjudged_units(const struct scenario *task, int built)
{
    g_autofree struct schema *served = g_new0(struct schema, 1);
    for (int i = 0; i < built; i++)
        g_assert(change_apply(&scenario_turn(task, 0)->changes[i], NULL, served, NULL));
    g_autoptr(verdict) result = reference_run(task, 0, served);
    g_autoptr(cJSON) units = dag_judge_units(task, result);
    int index = 0, wrong = 0;
    json_foreach (unit, units)
        wrong += cJSON_IsTrue(unit) != (index++ < built);
    return wrong;
}

bool reference_replays(const struct scenario *source, int *counts)
{
    g_autofree struct schema *schema = g_new0(struct schema, 1);
    for (int number = 0; number <= source->options.turns; number++) {
        const struct turn *turn = scenario_turn(source, number);
        for (int i = 0; i < turn->change_count; i++) {
            g_autoptr(cJSON) json = change_to_json(&turn->changes[i]);
            json_set(json, "sentence", NULL); /* it would be interned, and kept for good */
            struct change change;
            if (!change_from_json(json, &change, NULL) ||
                !change_apply(&change, &turn->rules, schema, NULL))
                return false;
            counts[change.kind]++;
            for (int kind = 0; kind < RULE_KINDS; kind++)
                counts[CHANGE_KINDS + kind] +=
                    turn->rules.live[kind] && change_heeds(&change, kind);
        }
    }
    g_autoptr(cJSON) replayed = schema_to_json(schema);
    g_autoptr(cJSON) drawn = schema_to_json(scenario_schema(source, source->options.turns));
    return cJSON_Compare(replayed, drawn, true);
}
