#include "tests/unit/bench/hard_reference.h"

#include "base/text.h"
#include "bench/tasks/rest/hard/solution/solution.h"
#include "bench/tasks/rest/solution/solution.h"

struct scenario *hard_draw(int seed, int turns)
{
    return scenario_new(&(struct scenario_options){seed, turns, .level = LEVEL_HARD});
}

static GTree *files_without(const struct scenario *source, int turn,
                            const struct timeline_item *withheld)
{
    g_autoptr(spec) served = spec_new(source->timeline, turn, withheld);
    GTree *files = solution_files_at(source, -1);
    hard_solution_add_files(served, files);
    return files;
}

static bool differ_take(GTree *first, GTree *second, const char *suffix)
{
    g_autoptr(GTree) a = first, b = second;
    for (GTreeNode *file = g_tree_node_first(a); file; file = g_tree_node_next(file))
        if (g_str_has_suffix(g_tree_node_key(file), suffix) &&
            !text_equal(g_tree_node_value(file), g_tree_lookup(b, g_tree_node_key(file))))
            return true;
    return false;
}

struct hard_mix hard_measure(const struct scenario *source)
{
    struct hard_mix mix = {0};
    for (int turn = 1; turn <= source->options.turns; turn++) {
        g_autoptr(spec) before = spec_new(source->timeline, turn - 1, NULL);
        g_autoptr(spec) now = spec_new(source->timeline, turn, NULL);
        bool is_new_kind = (now->explained ^ before->explained) >> FIRST_BEHAVIOUR;
        if ((is_new_kind || now->settled != before->settled) &&
            differ_take(solution_files_at(source, turn), solution_files_at(source, turn - 1),
                        ".py"))
            *(is_new_kind ? &mix.new_kind : &mix.new_interaction) += 1;
        bool recalls = false;
        items_foreach (item, source->timeline->items)
            recalls |= item->turn == turn && item->type == ITEM_RECALL &&
                       item->source->turn <= turn - LONG_AGO;
        mix.long_ago += recalls;
    }
    return mix;
}

bool hard_reference_passes(const struct scenario *source, int turn)
{
    g_autoptr(verdict) result =
        reference_run_files_take(source, turn, solution_files_at(source, turn), 2);
    g_autofree char *feedback = verdict_feedback(result, FEEDBACK_DETAILED);
    if (result->failed)
        printf("seed %u, turn %d: %s", source->options.seed, turn, feedback);
    return !result->failed;
}

const char *hard_omission_name(const struct timeline_item *item)
{
    if (item->interaction)
        return item->interaction->name;
    if (item->source)
        return item->source->type == ITEM_CHANGE ? "take back"
                                                 : item_type_names[item->source->type];
    if (item->removed)
        return item->added ? "new number" : "removed field";
    return item->added ? hard_kinds[item->added->kind].name : NULL;
}

static bool rests_on(const struct requirement *each, const struct requirement *base)
{
    return each != base && (each->entity == base || each->link == base || each->field == base ||
                            each->other == base || each->target == base ||
                            hard_kinds[each->kind].needs & KIND_BIT(base->kind));
}

bool hard_can_withhold(const struct scenario *source, const struct timeline_item *item)
{
    if (item->turn == 0 || !hard_omission_name(item))
        return false;
    requirements_foreach (each, source->timeline->requirements)
        if (item->added && each->from == item->turn && rests_on(each, item->added))
            return false;
    return differ_take(files_without(source, item->turn, item),
                       files_without(source, item->turn, NULL), "");
}

bool hard_omission_is_caught(const struct scenario *source, const struct timeline_item *item)
{
    g_autoptr(verdict) result =
        reference_run_files_take(source, item->turn, files_without(source, item->turn, item), 1);
    const struct test *last = result->tests->pdata[result->tests->len - 1];
    if (result->failed && g_ascii_isdigit(*last->got))
        return true;
    printf("seed %u: %s %s: %s\n", source->options.seed,
           result->failed ? "crashed without" : "missed", hard_omission_name(item),
           item->sentence ?: item->source->sentence);
    return false;
}
