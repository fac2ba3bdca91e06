#include "bench/report/statistics.h"

#include <math.h>
#include <stdbool.h>

enum { MOST_FREEDOM = 1000 }; /* beyond which t is as good as normal */

static const double confidence = 0.975, power_wanted = 0.8;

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

/* The chance that Student's t lies within `t` of zero, by its finite series. */
static double t_within(double t, int freedom)
{
    double angle = atan(t / sqrt(freedom)), cosine = cos(angle), sum = 0;
    double term = freedom % 2 ? cosine : 1;
    for (int power = freedom % 2; power <= freedom - 2; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return freedom % 2 ? (angle + sin(angle) * sum) / G_PI_2 : sin(angle) * sum;
}

double t_quantile(double chance, double freedom)
{
    double low = 0, high = 100;
    while (high - low > 1e-9) {
        double middle = (low + high) / 2;
        if (t_within(middle, (int)MIN(freedom, MOST_FREEDOM)) < 2 * chance - 1)
            low = middle;
        else
            high = middle;
    }
    return low;
}

double sample_margin(const GArray *sample)
{
    return sample->len > 1 ? t_quantile(confidence, sample->len - 1) * sample_standard_error(sample)
                           : NAN;
}

static double pairs_at(double ratio, double freedom)
{
    return pow((t_quantile(confidence, freedom) + t_quantile(power_wanted, freedom)) * ratio, 2);
}

double pairs_needed(double deviation, double difference)
{
    double ratio = deviation / difference;
    if (!(ratio > 1e-9))
        return NAN;
    double pairs = MAX(2, ceil(pairs_at(ratio, MOST_FREEDOM)));
    while (pairs < MOST_FREEDOM && pairs < pairs_at(ratio, pairs - 1))
        pairs++;
    return pairs;
}

/* The quantile of chi-squared is by Wilson and Hilferty's approximation. */
double deviation_upper_bound(double deviation, int count)
{
    double variance = 2.0 / (9 * (count - 1));
    return deviation / pow(1 - variance - t_quantile(0.8, MOST_FREEDOM) * sqrt(variance), 1.5);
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
