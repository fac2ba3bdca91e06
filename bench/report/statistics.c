#include "bench/report/statistics.h"

#include <math.h>
#include <stdbool.h>

enum { RESAMPLES = 10000, TAIL = RESAMPLES / 40 };

static double at(const GArray *sample, guint index)
{
    return g_array_index(sample, double, index);
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

GArray *sample_new(void)
{
    return g_array_new(false, false, sizeof(double));
}

void sample_add(GArray *sample, double value)
{
    if (!isnan(value))
        g_array_append_val(sample, value);
}

double sample_mean(const GArray *sample)
{
    double sum = 0;
    for (guint i = 0; i < sample->len; i++)
        sum += at(sample, i);
    return sample->len ? sum / sample->len : NAN;
}

double sample_median(GArray *sample)
{
    g_array_sort(sample, compare);
    return sample->len ? (at(sample, (sample->len - 1) / 2) + at(sample, sample->len / 2)) / 2
                       : NAN;
}

static double sum_of_products(const GArray *a, const GArray *b)
{
    double mean_a = sample_mean(a), mean_b = sample_mean(b), sum = 0;
    for (guint i = 0; i < a->len; i++)
        sum += (at(a, i) - mean_a) * (at(b, i) - mean_b);
    return sum;
}

double sample_standard_error(const GArray *sample)
{
    double count = sample->len;
    return count > 1 ? sqrt(sum_of_products(sample, sample) / (count - 1) / count) : NAN;
}

void sample_interval(const GArray *sample, double *low, double *high)
{
    *low = *high = NAN;
    if (sample->len < 2)
        return;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GArray) means = sample_new();
    for (int i = 0; i < RESAMPLES; i++) {
        double sum = 0;
        for (guint j = 0; j < sample->len; j++)
            sum += at(sample, g_rand_int_range(random, 0, (int)sample->len));
        sample_add(means, sum / sample->len);
    }
    g_array_sort(means, compare);
    *low = at(means, TAIL);
    *high = at(means, RESAMPLES - 1 - TAIL);
}

static GArray *ranks_of(const GArray *sample)
{
    GArray *ranks = sample_new();
    for (guint i = 0; i < sample->len; i++) {
        double rank = 0;
        for (guint j = 0; j < sample->len; j++)
            rank += (at(sample, j) < at(sample, i)) + (at(sample, j) == at(sample, i)) / 2.0;
        sample_add(ranks, rank);
    }
    return ranks;
}

double sample_rank_correlation(const GArray *a, const GArray *b)
{
    g_autoptr(GArray) first = ranks_of(a), second = ranks_of(b);
    double spread = sqrt(sum_of_products(first, first) * sum_of_products(second, second));
    return spread > 0 ? sum_of_products(first, second) / spread : NAN;
}
