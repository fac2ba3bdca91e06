#include "bench/sim/target_files.h"

#include "base/text.h"
#include "bench/sim/injected_bug.h"
#include "bench/tasks/dag/dag.h"
#include "bench/tasks/rest/solution/solution.h"

static const char *text_at(GTree *files, const char *path)
{
    const char *text = g_tree_lookup(files, path);
    return text ? text : "";
}

static void apply_changes(const struct visible_task *visible, struct schema *schema)
{
    const struct turn *turn = scenario_turn(visible->scenario, visible->turn);
    struct rules rules;
    for (int kind = 0; kind < RULE_KINDS; kind++)
        rules.live[kind] = visible_task_rule(visible, kind);
    for (int i = 0; i < turn->change_count; i++) {
        if (visible_task_shows_change(visible, &turn->changes[i]))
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

static void list_paths(struct target_files *targets)
{
    for (GTreeNode *file = g_tree_node_first(targets->meant); file; file = g_tree_node_next(file)) {
        if (!text_equal(g_tree_node_value(file), text_at(targets->before, g_tree_node_key(file))))
            g_ptr_array_add(targets->paths, g_tree_node_key(file));
    }
    for (GTreeNode *file = g_tree_node_first(targets->before); file;
         file = g_tree_node_next(file)) {
        if (!g_tree_lookup(targets->meant, g_tree_node_key(file)))
            g_ptr_array_add(targets->paths, g_tree_node_key(file));
    }
}

void target_files_init(struct target_files *targets, const struct visible_task *visible,
                       const struct sim_settings *settings, struct known_files *known)
{
    const struct scenario *task = visible->scenario;
    g_autofree struct schema *schema =
        g_memdup2(scenario_schema(task, visible->turn - 1), sizeof *schema);
    targets->before = solution_files_at(task, visible->turn - 1);
    targets->right = solution_files_at(task, visible->turn);
    if (task->timeline) { /* on the hard level it only plays the reference */
        targets->meant = g_tree_ref(targets->right);
    } else {
        apply_changes(visible, schema);
        injected_bugs_apply(visible, settings, known, targets->before, schema);
        targets->meant = solution_files(schema);
    }
    if (task->options.dag && visible_task_shows(visible, PLAN_PATH)) {
        g_tree_insert(targets->meant, g_strdup(PLAN_PATH), plan_text(task));
        g_tree_insert(targets->right, g_strdup(PLAN_PATH), plan_text(task));
    }
    targets->paths = g_ptr_array_new();
    list_paths(targets);
}

void target_files_clear(struct target_files *targets)
{
    g_ptr_array_unref(targets->paths);
    g_tree_unref(targets->before);
    g_tree_unref(targets->meant);
    g_tree_unref(targets->right);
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

char *target_files_text(const struct target_files *targets, const char *path, const char *text)
{
    const char *meant_text = text_at(targets->meant, path);
    if (!text || !*meant_text || targets->meant == targets->right)
        return g_strdup(meant_text);
    g_autoptr(cJSON) present = parts_of(text);
    g_autoptr(cJSON) meant = parts_of(meant_text);
    g_autoptr(cJSON) right = parts_of(text_at(targets->right, path));
    GString *target = g_string_new(NULL);
    json_foreach (part, right) {
        bool is_done = cJSON_Compare(part, json_member(present, part->string), true);
        const cJSON *choice = is_done ? part : json_member(meant, part->string);
        g_string_append(target, choice ? choice->valuestring : "");
    }
    json_foreach (part, meant) {
        if (!json_member(right, part->string) && json_member(present, part->string))
            g_string_append(target, part->valuestring);
    }
    return g_string_free(target, false);
}

bool target_files_match(const struct target_files *targets, const char *path,
                        const struct known_file *file)
{
    if (!file->sum)
        return false;
    g_autofree char *target = target_files_text(targets, path, file->text);
    return known_file_is(file, target) || known_file_is(file, text_at(targets->right, path));
}
