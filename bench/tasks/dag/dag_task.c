/* A dependency task: a scenario of one turn, judged unit by unit, in which the agent also plans. */
#include "bench/tasks/dag/dag.h"
#include "bench/tasks/rest/rest.h"

enum { PLAN_LIMIT = 1 << 20 };

static const char plan_request[] =
    "\nRecord your plan in " PLAN_PATH ", by the requirements' ids: "
    "{\"nodes\": [{\"id\", \"label\", \"layer\"}], \"edges\": [{\"from\", \"to\"}]}. An edge "
    "leads from a requirement to one that builds directly on it, and layer 0 builds on nothing.\n";

static char *prompt(const struct task *self, int turn)
{
    return g_strconcat(scenario_turn(self->scenario, turn)->prompt, plan_request, NULL);
}

static cJSON *read_plan(const struct sandbox *copy)
{
    g_autofree char *text = sandbox_read(copy, PLAN_PATH, PLAN_LIMIT);
    return text ? json_parse_relaxed(text, NULL) : NULL;
}

static cJSON *judge(const struct task *self, int turn, struct sandbox *copy, GError **error)
{
    g_autoptr(verdict) outcome = rest_test(self, turn, copy, error);
    if (!outcome)
        return NULL;
    cJSON *tests = rest_describe(self, outcome);
    json_set(tests, "units", dag_judge_units(self->scenario, outcome));
    json_set(tests, "plan", read_plan(copy));
    return tests;
}

static cJSON *graph(const struct task *self)
{
    return dag_to_json(self->scenario);
}

const struct task_kind task_kind_dag = {
    .size = sizeof(struct rest_task),
    .has_scenario = true,
    .open = rest_open,
    .clear = rest_clear,
    .draw = rest_draw,
    .populate = rest_populate,
    .prompt = prompt,
    .judge = judge,
    .apply_reference = rest_apply_reference,
    .reference_is_whole = true,
    .facts = rest_facts,
    .graph = graph,
};
