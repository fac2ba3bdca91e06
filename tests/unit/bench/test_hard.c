#include "base/text.h"
#include "bench/tasks/rest/scenario/words.h"
#include "bench/tasks/rest/solution/solution.h"
#include "tests/unit/bench/hard_reference.h"

#include <setjmp.h>

#include <cmocka.h>

enum { TURNS = 100 };

/* Scores are only comparable while this holds. A deliberate change makes a new benchmark. */
static void a_seed_gives_the_same_bytes_everywhere(void **state G_GNUC_UNUSED)
{
    g_autoptr(scenario) source = hard_draw(1, TURNS);
    g_autoptr(cJSON) json = scenario_to_json(source);
    assert_string_equal(json_get_text(json, "checksum"),
                        "e4e374e2e00852b89d7abca12b5281665581da1986854c27423af191d6c72d4f");
}

static void early_turns_do_not_depend_on_later_ones(void **state G_GNUC_UNUSED)
{
    g_autoptr(scenario) brief = hard_draw(2, 30), longer = hard_draw(2, 400);
    for (int turn = 0; turn <= brief->options.turns; turn++)
        assert_string_equal(scenario_turn(brief, turn)->prompt,
                            scenario_turn(longer, turn)->prompt);
    assert_true(scenario_turn(longer, 400)->change_count > 0);
}

static void later_turns_need_new_logic_and_memory(void **state G_GNUC_UNUSED)
{
    g_autoptr(scenario) source = hard_draw(3, TURNS);
    struct hard_mix mix = hard_measure(source);
    assert_true((mix.new_kind + mix.new_interaction) * 3 > TURNS);
    assert_true(mix.long_ago * 5 > TURNS);
}

static void every_behaviour_is_defined_in_words(void **state G_GNUC_UNUSED)
{
    for (enum hard_kind kind = FIRST_BEHAVIOUR; kind < KINDS; kind++) {
        assert_non_null(words_list("ask", hard_kinds[kind].name));
        assert_non_null(words_list("means", hard_kinds[kind].name));
    }
    for (int i = 0; i < interaction_count; i++)
        assert_non_null(words_list("both", interactions[i].name));
}

static void turn_0_gives_nothing_away(void **state G_GNUC_UNUSED)
{
    static const char *const later[] = {"trash", "version", "admin",  "owner",
                                        "batch", "idempot", "histor", "frozen",
                                        "quota", "cascad",  "sort(",  "DATA_DIR"};
    g_autoptr(scenario) source = hard_draw(1, TURNS);
    g_autoptr(GTree) files = solution_files_at(source, 0);
    g_tree_insert(files, g_strdup("README.md"), scenario_readme(source));
    for (GTreeNode *file = g_tree_node_first(files); file; file = g_tree_node_next(file))
        for (size_t i = 0; i < G_N_ELEMENTS(later); i++)
            if (strstr(g_tree_node_value(file), later[i]))
                fail_msg("%s has \"%s\"", (char *)g_tree_node_key(file), later[i]);
}

static void a_recalled_number_is_not_in_its_request(void **state G_GNUC_UNUSED)
{
    g_autoptr(scenario) source = hard_draw(4, TURNS);
    int recalled = 0;
    items_foreach (item, source->timeline->items) {
        if (item->type != ITEM_RECALL || item->source->type != ITEM_AGREEMENT)
            continue;
        g_autofree char *figure = g_strdup_printf(" %d", item->added->number);
        assert_null(strstr(item->sentence, figure));
        assert_non_null(strstr(item->source->sentence, figure));
        assert_int_equal(item->source->spent, item->turn);
        recalled++;
    }
    assert_true(recalled > 0);
}

static void the_reference_passes(void **state G_GNUC_UNUSED)
{
    g_autoptr(scenario) source = hard_draw(5, TURNS);
    assert_true(hard_reference_passes(source, 12));
    assert_true(hard_reference_passes(source, TURNS));
}

static void what_is_withheld_is_caught(void **state G_GNUC_UNUSED)
{
    static const char *const names[] = {"agreement", "plan",        "take back",
                                        "rule",      "persistence", "history_users"};
    g_autoptr(scenario) source = hard_draw(5, TURNS);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const struct timeline_item *first = NULL;
        items_foreach (item, source->timeline->items)
            if (!first && text_equal(hard_omission_name(item), names[i]) &&
                hard_can_withhold(source, item))
                first = item;
        assert_non_null(first);
        assert_true(hard_omission_is_caught(source, first));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_seed_gives_the_same_bytes_everywhere),
        cmocka_unit_test(early_turns_do_not_depend_on_later_ones),
        cmocka_unit_test(later_turns_need_new_logic_and_memory),
        cmocka_unit_test(every_behaviour_is_defined_in_words),
        cmocka_unit_test(turn_0_gives_nothing_away),
        cmocka_unit_test(a_recalled_number_is_not_in_its_request),
        cmocka_unit_test(the_reference_passes),
        cmocka_unit_test(what_is_withheld_is_caught),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
