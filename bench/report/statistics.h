/* Summaries of samples, which are arrays of double. */
#pragma once

#include <glib.h>

GArray *sample_new(void);
void sample_add(GArray *sample, double value); /* leaves out NAN */

/* Each is NAN for a sample that is too small to have one. */
double sample_mean(const GArray *sample);
double sample_median(GArray *sample); /* sorts it */
double sample_standard_error(const GArray *sample);

/* The 95% percentile bootstrap interval of the mean. The same sample gives the same interval. */
void sample_interval(const GArray *sample, double *low, double *high);

/* Spearman's, with ties sharing their mean rank. */
double sample_rank_correlation(const GArray *a, const GArray *b);
