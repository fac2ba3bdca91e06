/* Dependency tasks. In a scenario made with `dag`, each change of turn 0 is a unit: an entity, a
 * relationship, an action or an analytics endpoint. `changes` has prerequisites first; the prompt
 * has the units shuffled, without the edges, each labelled with its id: "[patient.admit] ...". */
#pragma once

#include "bench/tasks/rest/scenario/rng.h"
#include "bench/tasks/rest/scenario/scenario.h"

struct verdict;

/* Where the agent is asked to record its plan. */
#define PLAN_PATH "agent_plans/plan.json"

/* "ENTITY" or "ENTITY.MEMBER", interned. */
const char *dag_unit_id(const struct change *unit);

/* Whether `unit` builds directly on `prerequisite`. */
bool dag_needs(const struct change *unit, const struct change *prerequisite);

/* Fills the open turn with units. */
void dag_draw_units(struct scenario *self, struct rng *rng);

/* LoopsBench's unit_dag.json: nodes[]{id, layer, has_tests}, edges[]{from, to, type, label}. */
cJSON *dag_to_json(const struct scenario *task);

/* {unit id: whether it was tested and passed}, for every unit. */
cJSON *dag_judge_units(const struct scenario *task, const struct verdict *outcome);
