/* The numbers that a run is scored by, and how each is shown. */
#pragma once

#include <stdbool.h>

enum unit { UNIT_NUMBER, UNIT_TOKENS, UNIT_SHARE, UNIT_FINE };

struct measure {
    const char *key;   /* in the JSON and the CSV */
    const char *table; /* the one that shows it, or NULL */
    const char *heading;
    enum unit unit;
    bool compared; /* gets a paired difference between arms */
};

/* Ends with a NULL key. The measures of one table are adjacent. */
extern const struct measure measures[];

const struct measure *measure_find(const char *key);

/* For people; "-" for NAN. */
char *measure_format(const struct measure *measure, double value);
