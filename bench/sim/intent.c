#include "bench/sim/intent.h"

#include "base/text.h"
#include "bench/scenario/dag.h"
#include "bench/sim/slip.h"
#include "bench/solution/solution.h"

#define PLAN_PATH "agent_plans/plan.json"

static const char *text_at(GTree *files, const char *path)
{
    const char *text = g_tree_lookup(files, path);
    return text ? text : "";
}

static void apply_changes(const struct sight *sight, struct schema *schema)
{
    const struct turn *turn = scenario_turn(sight->scenario, sight->turn);
    struct rules rules;
    for (int kind = 0; kind < RULE_KINDS; kind++)
        rules.live[kind] = sight_rule(sight, kind);
    for (int i = 0; i < turn->change_count; i++) {
        if (sight_shows_change(sight, &turn->changes[i]))
            change_apply(&turn->changes[i], &rules, schema, NULL);
    }
}

static char *plan_text(const struct scenario *task)
{
    g_autoptr(cJSON) plan = dag_to_json(task);
    json_foreach (node, json_get(plan, "nodes"))
        json_set(node, "has_tests", NULL);
    json_foreach (edge, json_get(plan, "edges")) {
        json_set(edge, "type", NULL);
        json_set(edge, "label", NULL);
    }
    g_autofree char *text = json_print(plan);
    return g_strconcat(text, "\n", NULL);
}

static void list_paths(struct intent *intent)
{
    for (GTreeNode *file = g_tree_node_first(intent->meant); file; file = g_tree_node_next(file)) {
        if (!text_equal(g_tree_node_value(file), text_at(intent->before, g_tree_node_key(file))))
            g_ptr_array_add(intent->paths, g_tree_node_key(file));
    }
    for (GTreeNode *file = g_tree_node_first(intent->before); file; file = g_tree_node_next(file)) {
        if (!g_tree_lookup(intent->meant, g_tree_node_key(file)))
            g_ptr_array_add(intent->paths, g_tree_node_key(file));
    }
}

void intent_init(struct intent *intent, const struct sight *sight,
                 const struct sim_settings *settings, struct desk *desk)
{
    const struct scenario *task = sight->scenario;
    g_autofree struct schema *schema =
        g_memdup2(scenario_schema(task, sight->turn - 1), sizeof *schema);
    intent->before = solution_files(schema);
    apply_changes(sight, schema);
    slips_commit(sight, settings, desk, intent->before, schema);
    intent->meant = solution_files(schema);
    intent->right = solution_files(scenario_schema(task, sight->turn));
    if (task->options.dag && sight_shows(sight, PLAN_PATH)) {
        g_tree_insert(intent->meant, g_strdup(PLAN_PATH), plan_text(task));
        g_tree_insert(intent->right, g_strdup(PLAN_PATH), plan_text(task));
    }
    intent->paths = g_ptr_array_new();
    list_paths(intent);
}

void intent_clear(struct intent *intent)
{
    g_ptr_array_unref(intent->paths);
    g_tree_unref(intent->before);
    g_tree_unref(intent->meant);
    g_tree_unref(intent->right);
}

/* An object with each part's text under its member's name, and the head under "". */
static cJSON *parts_of(const char *module)
{
    cJSON *parts = json_object(NULL);
    for (const char *part = module, *end; *part; part = end) {
        end = solution_next_part(part);
        const char *quote = part == module ? NULL : strchr(part, '"');
        g_autofree char *name = quote ? g_strndup(quote + 1, strcspn(quote + 1, "\"")) : NULL;
        json_set(parts, name ? name : "", json_string_take(g_strndup(part, end - part)));
    }
    return parts;
}

char *intent_goal(const struct intent *intent, const char *path, const char *text)
{
    const char *meant_text = text_at(intent->meant, path);
    if (!text || !*meant_text)
        return g_strdup(meant_text);
    g_autoptr(cJSON) present = parts_of(text);
    g_autoptr(cJSON) meant = parts_of(meant_text);
    g_autoptr(cJSON) right = parts_of(text_at(intent->right, path));
    GString *goal = g_string_new(NULL);
    json_foreach (part, right) {
        bool is_done = cJSON_Compare(part, json_member(present, part->string), true);
        const cJSON *choice = is_done ? part : json_member(meant, part->string);
        g_string_append(goal, choice ? choice->valuestring : "");
    }
    json_foreach (part, meant) {
        if (!json_member(right, part->string) && json_member(present, part->string))
            g_string_append(goal, part->valuestring);
    }
    return g_string_free(goal, false);
}

bool intent_is_met(const struct intent *intent, const char *path, const struct known_file *file)
{
    if (!file->sum)
        return false;
    g_autofree char *goal = intent_goal(intent, path, file->text);
    return known_file_is(file, goal) || known_file_is(file, text_at(intent->right, path));
}
