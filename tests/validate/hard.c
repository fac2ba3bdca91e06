/* The long checks of the hard level, which mk/validate.mk runs:
 *     hard mix|reference|omissions COUNT [FIRST_SEED] */
#include "base/text.h"
#include "tests/unit/bench/hard_reference.h"

enum { TURNS = 100, OMISSION_SEEDS = 20 };

static bool check_mix(int count, int first_seed)
{
    struct hard_mix sum = {0};
    int least_new = TURNS, least_long_ago = TURNS;
    for (int seed = first_seed; seed < first_seed + count; seed++) {
        g_autoptr(scenario) source = hard_draw(seed, TURNS);
        struct hard_mix mix = hard_measure(source);
        sum.new_kind += mix.new_kind;
        sum.new_interaction += mix.new_interaction;
        sum.long_ago += mix.long_ago;
        least_new = MIN(least_new, mix.new_kind + mix.new_interaction);
        least_long_ago = MIN(least_long_ago, mix.long_ago);
    }
    printf(
        "Of %d turns, over %d seeds:\n"
        "  %.1f need a new kind of behaviour, and %.1f more a new interaction; at least %d either\n"
        "  %.1f rest on something said %d or more turns earlier; at least %d\n",
        TURNS + 1, count, (double)sum.new_kind / count, (double)sum.new_interaction / count,
        least_new, (double)sum.long_ago / count, LONG_AGO, least_long_ago);
    return least_new * 3 >= TURNS + 1 && least_long_ago * 5 >= TURNS + 1;
}

static bool check_reference(int count, int first_seed)
{
    int passed = 0;
    for (int seed = first_seed; seed < first_seed + count; seed++) {
        g_autoptr(scenario) source = hard_draw(seed, TURNS);
        for (int turn = 0; turn <= TURNS; turn++)
            passed += hard_reference_passes(source, turn);
        printf("Up to seed %d, the reference solution passed %d of %d turns\n", seed, passed,
               (seed - first_seed + 1) * (TURNS + 1));
    }
    return passed == count * (TURNS + 1);
}

struct candidate {
    const struct scenario *source;
    const struct timeline_item *item;
    int rank; /* among those of its name */
};

static int by_rank(const void *a, const void *b)
{
    return (*(struct candidate *const *)a)->rank - (*(struct candidate *const *)b)->rank;
}

/* In random order, but with every name once before any comes twice. */
static GPtrArray *candidates_of(const GPtrArray *sources)
{
    GPtrArray *all = g_ptr_array_new_with_free_func(g_free);
    array_foreach (struct scenario, source, sources)
        items_foreach (item, source->timeline->items)
            if (hard_omission_name(item))
                g_ptr_array_add(
                    all, g_memdup2(&(struct candidate){source, item}, sizeof(struct candidate)));
    struct rng rng = rng_new(0, "omissions", 0);
    rng_shuffle(&rng, all);
    g_autoptr(cJSON) counts = json_object(NULL);
    array_foreach (struct candidate, each, all) {
        const char *name = hard_omission_name(each->item);
        each->rank = (int)json_get_int(counts, name, 0);
        json_set(counts, name, json_number(each->rank + 1));
    }
    g_ptr_array_sort(all, by_rank);
    return all;
}

static bool check_omissions(int count, int first_seed)
{
    g_autoptr(GPtrArray) sources = g_ptr_array_new_with_free_func((GDestroyNotify)scenario_free);
    for (int seed = first_seed; seed < first_seed + OMISSION_SEEDS; seed++)
        g_ptr_array_add(sources, hard_draw(seed, TURNS));
    g_autoptr(GPtrArray) candidates = candidates_of(sources);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    int tried = 0, caught = 0;
    array_foreach (struct candidate, each, candidates) {
        if (tried == count || !hard_can_withhold(each->source, each->item))
            continue;
        tried++;
        caught += hard_omission_is_caught(each->source, each->item);
        g_hash_table_add(names, (char *)hard_omission_name(each->item));
    }
    printf("The tester caught %d of %d omissions, of %u sorts\n", caught, tried,
           g_hash_table_size(names));
    return caught == count;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        bool (*run)(int count, int first_seed);
    } checks[] = {
        {"mix", check_mix}, {"reference", check_reference}, {"omissions", check_omissions}};
    int count = argc >= 3 ? (int)strtol(argv[2], NULL, 10) : 0;
    int first_seed = argc >= 4 ? (int)strtol(argv[3], NULL, 10) : 1;
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (size_t i = 0; count > 0 && i < G_N_ELEMENTS(checks); i++)
        if (text_equal(argv[1], checks[i].name))
            return !checks[i].run(count, first_seed);
    fputs("usage: hard mix|reference|omissions COUNT [FIRST_SEED]\n", stderr);
    return 2;
}
