#include "bench/report/score.h"
#include "bench/report/statistics.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define SAMPLE(...)                                                                                \
    g_array_append_vals(sample_new(), (double[]){__VA_ARGS__},                                     \
                        G_N_ELEMENTS(((double[]){__VA_ARGS__})))

static void summaries_match_the_textbook(void **state G_GNUC_UNUSED)
{
    g_autoptr(GArray) a = SAMPLE(2, 4, 4, 4, 5, 5, 7, 9), one = SAMPLE(3);
    g_autoptr(GArray) tied = SAMPLE(1, 2, 2, 3), rising = SAMPLE(10, 20, 30, 400);
    assert_float_equal(sample_mean(a), 5, 1e-6);
    assert_float_equal(sample_median(a), 4.5, 1e-6);
    assert_float_equal(sample_standard_error(a), sqrt(32.0 / 7 / 8), 1e-6);
    assert_true(isnan(sample_standard_error(one)));
    assert_float_equal(sample_rank_correlation(tied, rising), sqrt(0.9), 1e-6);
}

static void a_large_samples_interval_is_the_normal_one(void **state G_GNUC_UNUSED)
{
    g_autoptr(GArray) sample = sample_new();
    for (int i = 0; i < 100; i++)
        sample_add(sample, i);
    double low = 0, high = 0, half = 1.96 * sample_standard_error(sample);
    sample_interval(sample, &low, &high);
    assert_float_equal(low, 49.5 - half, 0.3);
    assert_float_equal(high, 49.5 + half, 0.3);
}

static void a_dependency_task_is_scored_by_units_and_plan(void **state G_GNUC_UNUSED)
{
    g_autofree char *text = g_strdelimit(
        g_strdup(
            "[{'graph':{'nodes':[{'id':'a','layer':0},{'id':'b','layer':1},{'id':'c','layer':2}],"
            "'edges':[{'from':'a','to':'b'},{'from':'b','to':'c'}]}},"
            "{'type':'attempt','tests':{'units':{'a':true,'b':true,'c':false,'d':false}}},"
            "{'type':'attempt','tests':{'units':{'a':true,'b':false,'c':true,'d':false}},"
            "'plan':{'nodes':[{'id':'c','layer':0},{'id':'a','layer':5}],"
            "'edges':[{'from':'a','to':'b'},{'from':'c','to':'b'},{'from':'a','to':'c'}]}}]"),
        "'", '"');
    g_autoptr(cJSON) record = json_parse(text, -1, NULL), scores = json_object(NULL);
    score_graph(scores, record);
    assert_float_equal(json_get_number(scores, "resolved", -1), 0, 0);
    assert_float_equal(json_get_number(scores, "units_passed", -1), 0.5, 1e-6);
    assert_float_equal(json_get_number(scores, "regression_rate", -1), 1.0 / 3, 1e-6);
    assert_float_equal(json_get_number(scores, "edge_f1", -1), 0.4, 1e-6);
    assert_float_equal(json_get_number(scores, "layer_correlation", 0), -1, 1e-6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(summaries_match_the_textbook),
        cmocka_unit_test(a_large_samples_interval_is_the_normal_one),
        cmocka_unit_test(a_dependency_task_is_scored_by_units_and_plan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
