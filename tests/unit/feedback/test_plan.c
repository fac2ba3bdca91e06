#include "base/file.h"
#include "feedback/goal/goal.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void a_loopsbench_graph_is_read_as_it_is(void **state G_GNUC_UNUSED)
{
    g_autoptr(plan) units = plan_load("tests/fixtures/plan/unit_dag.json", NULL);
    g_autofree char *briefing = plan_briefing(units, BRIEFING_ROOM);
    assert_string_equal(briefing, "Plan: 0 of 3 units done. Ready now, in this order:\n"
                                  "- cart: id: cart\ntitle: Cart\nrequirement: |-\n"
                                  "  A cart holds items and knows their total.\n"
                                  "- tax\n"
                                  "Waiting for prerequisites: checkout");
}

static void a_fault_in_a_file_is_named(void **state G_GNUC_UNUSED)
{
    static const char *const faults[][2] = {
        {"{'nodes': [{'id': 'z', 'needs': ['a']}, {'id': 'a', 'needs': ['b']}, {'id': 'b'}],"
         " 'edges': [{'from': 'a', 'to': 'b'}]}",
         "cycle: a needs b needs a"},
        {"{'nodes': [{'id': 1, 'needs': [1]}]}", "cycle: 1 needs 1"},
        {"{'nodes': [{'id': 'a'}], 'edges': [{'from': 'q', 'to': 'a'}]}", "\"a\" needs \"q\", but"},
        {"{'nodes': [{'id': 'a'}], 'edges': [{'from': 'a', 'to': 'q'}]}", "leads to \"q\", but"},
        {"{'nodes': [{'id': 'a'}], 'edges': [['a', 'a']]}", "each edge needs \"from\""},
        {"{'nodes': [{'id': 'a'}, {'id': 'a'}]}", "two units have the id \"a\""},
        {"{'nodes': [{'id': 'a'}, 'b']}", "unit 2 needs an \"id\""},
        {"{'nodes': [{'id': 'a', 'Check': 'true'}]}", "did you mean \"check\""},
        {"{'nodes': [{'id': 'a', 'depends_on': []}]}", "prerequisites go in \"needs\""},
        {"{'nodes': [{'id': 'a', 'needs': 'b'}]}", "\"needs\" must be a list"},
        {"{'nodes': [{'id': 'a'}], 'Edges': []}", "did you mean \"edges\""},
        {"[]", "needs \"nodes\""},
    };
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(folder, "plan.json", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        g_autofree char *text = g_strdelimit(g_strdup(faults[i][0]), "'", '"');
        assert_true(file_write(path, text, -1, 0644, NULL));
        g_autoptr(GError) error = NULL;
        assert_null(plan_load(path, &error));
        assert_true(g_str_has_prefix(error->message, path));
        if (!strstr(error->message, faults[i][1]))
            fail_msg("%s", error->message);
    }
    file_remove_tree(folder);
}

/* A unit needs only units with lower numbers, and the list is shuffled. */
static cJSON *random_graph(GRand *chance, int size)
{
    cJSON *units = json_array(NULL);
    for (int i = 0; i < size; i++) {
        cJSON *needs = json_array(NULL);
        for (int count = i ? g_rand_int_range(chance, 0, 4) : 0; count > 0; count--)
            json_append(needs,
                        json_string_take(g_strdup_printf("u%d", g_rand_int_range(chance, 0, i))));
        cJSON *unit =
            json_object("id", json_string_take(g_strdup_printf("u%d", i)), "text",
                        json_string_take(g_strnfill(g_rand_int_range(chance, 0, 900), 'x')),
                        "needs", needs, NULL);
        if (g_rand_boolean(chance))
            json_append(units, unit);
        else
            json_insert(units, 0, unit);
    }
    return units;
}

static void the_frontier_finishes_any_graph_in_order(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(4);
    for (int size = 1; size < 100; size += 7) {
        g_autoptr(plan) units = plan_new_take(random_graph(chance, size), NULL);
        for (int done = 0; done < size; done++) {
            g_autofree char *briefing = plan_briefing(units, 2000);
            assert_true(strlen(briefing) < 2700);
            g_autoptr(GPtrArray) frontier = plan_frontier(units);
            assert_true(frontier->len > 0);
            struct unit *unit = frontier->pdata[g_rand_int_range(chance, 0, frontier->len)];
            for (guint i = 0; i < unit->needs->len; i++) {
                const struct unit *need = unit->needs->pdata[i];
                assert_true(need->state == UNIT_DONE && need->depth < unit->depth);
            }
            unit->state = UNIT_DONE;
        }
        assert_int_equal(plan_count(units, UNIT_DONE), size);
    }
}

static void the_tool_costs_little_of_the_prompt(void **state G_GNUC_UNUSED)
{
    g_autoptr(toolbox) tools = toolbox_new();
    toolbox_add(tools, &tool_plan, NULL);
    const cJSON *description = toolbox_describe(tools);
    g_autofree char *text = json_print(description);
    assert_in_range(strlen(text), 1, 650);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loopsbench_graph_is_read_as_it_is),
        cmocka_unit_test(a_fault_in_a_file_is_named),
        cmocka_unit_test(the_frontier_finishes_any_graph_in_order),
        cmocka_unit_test(the_tool_costs_little_of_the_prompt),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
