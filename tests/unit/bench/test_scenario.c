#include "base/text.h"
#include "bench/tasks/dag/dag.h"
#include "bench/tasks/rest/scenario/build.h"
#include "bench/tasks/rest/scenario/prose.h"
#include "bench/tasks/rest/scenario/shape.h"
#include "bench/tasks/rest/scenario/words.h"
#include "tests/unit/bench/reference.h"

#include <setjmp.h>

#include <cmocka.h>

static struct scenario *draw(int seed, int turns)
{
    return scenario_new(&(struct scenario_options){seed, turns});
}

/* Scores are only comparable while this holds. A deliberate change makes a new benchmark. */
static void a_seed_gives_the_same_bytes_everywhere(void **state G_GNUC_UNUSED)
{
    g_autoptr(scenario) source = draw(1, 100);
    g_autoptr(cJSON) json = scenario_to_json(source);
    g_autofree char *text = json_print(json);
    g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    assert_string_equal(sum, "7191d8825839bc66e145aecb9135773316a56f0485111788ba4a2f425e767091");
}

static void early_turns_do_not_depend_on_later_ones(void **state G_GNUC_UNUSED)
{
    g_autoptr(scenario) brief = draw(2, 10);
    g_autoptr(scenario) longer = draw(2, 30);
    for (int turn = 0; turn <= 10; turn++)
        assert_string_equal(scenario_turn(brief, turn)->prompt,
                            scenario_turn(longer, turn)->prompt);
}

static void every_kind_occurs_and_every_change_fits(void **state G_GNUC_UNUSED)
{
    int counts[OMISSION_KINDS] = {0};
    for (int seed = 1; seed <= 4; seed++) {
        g_autoptr(scenario) source = draw(seed, 100);
        assert_true(reference_replays(source, counts));
        assert_in_range(scenario_schema(source, 0)->entity_count, 2, 3);
    }
    for (int kind = 0; kind < OMISSION_KINDS; kind++)
        assert_true(counts[kind] > 0);
}

static void assert_is_a_line_of(const char *sentence, const struct turn *turn)
{
    g_autofree char *line = g_strconcat("\n", sentence, "\n", NULL);
    assert_non_null(strstr(turn->prompt, line));
    assert_true(g_str_is_ascii(sentence));
    assert_null(strpbrk(sentence, "\"\\\n"));
}

static void each_request_is_one_plain_line_of_its_prompt(void **state G_GNUC_UNUSED)
{
    g_autoptr(scenario) source = draw(5, 100);
    for (int number = 1; number <= 100; number++) {
        const struct turn *turn = scenario_turn(source, number);
        assert_int_equal(turn->change_count, CHANGES_PER_TURN);
        for (int i = 0; i < turn->change_count; i++)
            assert_is_a_line_of(turn->changes[i].sentence, turn);
    }
    assert_true(source->rules->len > 1);
    for (guint i = 0; i < source->rules->len; i++) {
        const struct rule *rule = source->rules->pdata[i];
        assert_is_a_line_of(rule->sentence, scenario_turn(source, rule->said));
        if (rule->revocation)
            assert_is_a_line_of(rule->revocation, scenario_turn(source, rule->revoked));
        for (int turn = 0; turn <= 100; turn++)
            assert_int_equal(scenario_turn(source, turn)->rules.live[rule->kind] == rule,
                             turn >= rule->said && turn < rule->revoked);
    }
}

/* A rule may end in a clause of its own, so nothing may carry its sentence on. */
static void a_rule_ends_its_clause(void **state G_GNUC_UNUSED)
{
    for (const char *const *event = (const char *[]){"said", "revoked", NULL}; *event; event++)
        for (const char *const *wording = words_list("rule", *event); *wording; wording++)
            assert_non_null(strchr(".;", strstr(*wording, "$1")[2]));
}

static void rules_can_be_switched_off(void **state G_GNUC_UNUSED)
{
    g_autoptr(scenario) source = scenario_new(&(struct scenario_options){5, 30, .no_rules = true});
    assert_int_equal(source->rules->len, 0);
}

static const char *const library[] = {
    "{'kind':'add_entity','entity':'book','plural':'books','fields':["
    "{'name':'state','type':'enum','values':['in','out','lost'],'default':'in'},"
    "{'name':'copies','type':'integer','min':0,'max':9,'required':true},"
    "{'name':'title','type':'string','required':true}]}",
    "{'kind':'add_entity','entity':'loan','plural':'loans','fields':["
    "{'name':'book_id','type':'to_one','target':'book','required':true}]}",
    "{'kind':'add_action','entity':'book','member':'lend','action':{"
    "'guards':[{'field':'state','comparison':'is','value':'in'}],"
    "'effects':[{'field':'state','operation':'set','value':'out'}]}}",
    "{'kind':'add_analytics','entity':'loan','member':'spread',"
    "'analytics':{'aggregate':'count','via':'book_id','group_by':'state'}}",
};

static bool add(struct scenario *source, const char *quoted, GError **error)
{
    g_autofree char *text = g_strdelimit(g_strdup(quoted), "'", '"');
    g_autoptr(cJSON) json = json_parse(text, -1, NULL);
    struct change change;
    assert_non_null(json);
    return change_from_json(json, &change, error) && build_add(source, &change, error);
}

/* With turn 1 open. */
static struct scenario *library_new(void)
{
    struct scenario *source = build_start(&(struct scenario_options){0});
    build_open_bare_turn(source);
    for (size_t i = 0; i < G_N_ELEMENTS(library); i++)
        assert_true(add(source, library[i], NULL));
    build_open_bare_turn(source);
    return source;
}

static void what_uses_a_name_follows_its_rename(void **state G_GNUC_UNUSED)
{
    g_autoptr(scenario) source = library_new();
    assert_true(add(source,
                    "{'kind':'rename_field','entity':'book','member':'state','new_name':'place'}",
                    NULL));
    build_open_bare_turn(source);
    assert_true(add(source,
                    "{'kind':'rename_entity','entity':'book','new_name':'tome','plural':'tomes'}",
                    NULL));
    g_auto(GStrv) facts = prose_facts(scenario_schema(source, 2));
    assert_string_equal(facts[4], "tome.lend: an action that sets `place` to 'out', only if "
                                  "`place` is 'in', refusing with status 409");
    assert_string_equal(facts[7], "loan.spread: analytics, the count of records, grouped by the "
                                  "`place` of the `tome` that `book_id` refers to");
}

static void a_rule_fills_in_only_what_is_unsaid(void **state G_GNUC_UNUSED)
{
    const struct rules rules = {{[RULE_TEXT_LIMIT] = &(struct rule){RULE_TEXT_LIMIT, 80}}};
    struct field silent = {"a"}, explicit = {"b", .max = {true, 200}},
                 code = {"c", .pattern = "^[0-9]{8}$"};
    rules_complete_field(&rules, &silent);
    rules_complete_field(&rules, &explicit);
    rules_complete_field(&rules, &code);
    assert_int_equal(silent.max.value, 80);
    assert_int_equal(explicit.max.value, 200);
    assert_false(code.max.set);
}

#define BOOK(kind, member, rest) "{'kind':'" kind "','entity':'book','member':'" member "'" rest "}"

static void a_change_that_does_not_fit_is_refused_with_its_reason(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        {"{'kind':'delete_entity','entity':'book'}", "target would not exist"},
        {"{'kind':'delete_entity','entity':'loan'}", "two entities must remain"},
        {"{'kind':'paint','entity':'book'}", "must be one of add_entity"},
        {"{'kind':'rename_entity','entity':'book','new_name':'tome','plural':'books'}",
         "new plural"},
        {BOOK("delete_field", "state", ""), "would not exist"},
        {BOOK("delete_field", "cover", ""), "no such thing"},
        {BOOK("delete_field", "title", ",'why':1"), "not a known key"},
        {BOOK("remove_relationship", "title", ""), "their own kinds"},
        {BOOK("rename_field", "title", ",'new_name':'lend'"), "taken"},
        {BOOK("rename_field", "title", ",'new_name':'a;b'"), "snake case"},
        {BOOK("add_field", "id", ",'field':{'required':true}"), "not id"},
        {BOOK("add_field", "note", ",'field':{}"), "required, nullable or have a default"},
        {BOOK("add_field", "day", ",'field':{'type':'date','default':'2023-02-29'}"),
         "default does not fit"},
        {BOOK("add_relationship", "loan_id", ",'field':{'type':'to_many','target':'loan'}"),
         "cycle"},
        {BOOK("retype_field", "title", ",'field':{'nullable':true}"), "must differ"},
        {BOOK("change_bounds", "copies", ",'field':{'min':0,'max':9}"), "change nothing"},
        {BOOK("change_bounds", "copies", ",'field':{'min':5,'max':1}"), "range must span"},
        {BOOK("change_bounds", "copies", ",'field':{'min':0.5}"), "whole number"},
        {BOOK("change_values", "state", ",'field':{'values':['lost','in','out']}"),
         "change nothing"},
        {BOOK("change_pattern", "title", ",'field':{'pattern':'^(a+)+$'}"), "pattern must be like"},
        {BOOK("add_guard", "lend", ",'guard':{'field':'copies','comparison':'at_least','value':0}"),
         "strictly inside"},
        {BOOK("change_guard", "lend", ",'guard':{'field':'state','value':'out'}"), "guard demands"},
        {BOOK("add_analytics", "total", ",'analytics':{'aggregate':'sum','field':'title'}"),
         "numeric"},
    };
    g_autoptr(scenario) source = library_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        if (add(source, cases[i][0], &error) || !strstr(error->message, cases[i][1]))
            fail_msg("%s: %s", cases[i][0], error ? error->message : "accepted");
    }
    assert_memory_equal(scenario_schema(source, 0), scenario_schema(source, 1),
                        sizeof(struct schema));
}

/* Drops one value of `json`, or swaps it for one from `donor`. */
static void mutate(cJSON *json, const cJSON *donor, struct rng *rng)
{
    cJSON *victim = cJSON_GetArrayItem(json, rng_below(rng, cJSON_GetArraySize(json)));
    const cJSON *gift = cJSON_GetArrayItem(donor, rng_below(rng, cJSON_GetArraySize(donor)));
    if (victim->child)
        mutate(victim, gift->child ? gift : donor, rng);
    else if (cJSON_IsObject(json) && rng_chance(rng, 0.7))
        json_set(json, victim->string, json_copy(json_member(donor, victim->string) ?: gift));
    else
        cJSON_Delete(cJSON_DetachItemViaPointer(json, victim));
}

static void a_mangled_change_is_refused_or_can_be_saved_and_replayed(void **state G_GNUC_UNUSED)
{
    g_autoptr(scenario) source = draw(6, 40);
    struct rng rng = rng_new(6, "mangle", 0);
    int accepted = 0;
    for (int i = 0; i < 3000; i++) {
        g_autoptr(cJSON) json =
            change_to_json(&scenario_turn(source, 1 + i % 40)->changes[i / 40 % 5]);
        g_autoptr(cJSON) donor =
            change_to_json(scenario_turn(source, rng_below(&rng, 41))->changes);
        json_set(json, "sentence", NULL);
        mutate(json, donor, &rng);
        g_autoptr(scenario) copy = build_start(&source->options);
        struct schema *schema = &build_open_bare_turn(copy)->schema;
        *schema = *scenario_schema(source, i % 40);
        struct change change;
        if (!change_from_json(json, &change, NULL) || !build_add(copy, &change, NULL))
            continue;
        accepted++;
        g_autoptr(cJSON) saved = change_to_json(scenario_turn(copy, 0)->changes);
        g_autofree struct schema *again = g_memdup2(scenario_schema(source, i % 40), sizeof *again);
        assert_true(change_from_json(saved, &change, NULL));
        assert_true(change_apply(&change, NULL, again, NULL));
    }
    assert_in_range(accepted, 100, 2500);
}

static void examples_match_their_pattern_and_differ(void **state G_GNUC_UNUSED)
{
    static const char pattern[] = "^A_[0-4]{2}-[a-cX-Z]{4}$";
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned serial = 0; serial < 10000; serial++) {
        char *example = shape_example(pattern, serial);
        assert_true(g_regex_match_simple(pattern, example, 0, 0));
        assert_true(g_hash_table_add(seen, example));
    }
    for (size_t length = 0; length < strlen(pattern); length++) {
        g_autofree char *cut = g_strndup(pattern, length);
        assert_null(shape_example(cut, 0));
    }
    assert_null(shape_example("^[0-9]{2}$", 0));
    assert_null(shape_example("^[A-Z9-0]{5}$", 0));
    assert_null(shape_example("^[0-z]{5}$", 0));
    assert_null(shape_example("^[0-9]{99999999999}$", 0));
}

/* What a unit needs, directly or not, is enough for it to apply. */
static void apply_with_prerequisites(const struct turn *turn, int unit, bool *done,
                                     struct schema *schema)
{
    for (int i = 0; i < unit; i++)
        if (!done[i] && dag_needs(&turn->changes[unit], &turn->changes[i]))
            apply_with_prerequisites(turn, i, done, schema);
    done[unit] = true;
    assert_true(change_apply(&turn->changes[unit], NULL, schema, NULL));
}

static void the_graph_of_a_task_holds_every_prerequisite(void **state G_GNUC_UNUSED)
{
    for (int seed = 1; seed <= 10; seed++) {
        g_autoptr(scenario) task = scenario_new(&(struct scenario_options){seed, .dag = true});
        const struct turn *turn = scenario_turn(task, 0);
        assert_in_range(turn->change_count, 20, 100);
        for (int unit = 0; unit < turn->change_count; unit++) {
            g_autofree struct schema *schema = g_new0(struct schema, 1);
            apply_with_prerequisites(turn, unit, (bool[100]){0}, schema);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_seed_gives_the_same_bytes_everywhere),
        cmocka_unit_test(early_turns_do_not_depend_on_later_ones),
        cmocka_unit_test(every_kind_occurs_and_every_change_fits),
        cmocka_unit_test(each_request_is_one_plain_line_of_its_prompt),
        cmocka_unit_test(a_rule_ends_its_clause),
        cmocka_unit_test(rules_can_be_switched_off),
        cmocka_unit_test(what_uses_a_name_follows_its_rename),
        cmocka_unit_test(a_rule_fills_in_only_what_is_unsaid),
        cmocka_unit_test(a_change_that_does_not_fit_is_refused_with_its_reason),
        cmocka_unit_test(a_mangled_change_is_refused_or_can_be_saved_and_replayed),
        cmocka_unit_test(examples_match_their_pattern_and_differ),
        cmocka_unit_test(the_graph_of_a_task_holds_every_prerequisite),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
