/* Finding whole lines in spite of their white space. All texts here have LF line ends. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct loose_match {
    const char *start, *end; /* in the text */
    const char *new;         /* what belongs there, in the text's own indentation */
    bool reindented;
};

typedef bool loose_visitor(const struct loose_match *match, void *data);

/* Visits, until told to stop, each place where every line of `old` agrees. Matches may overlap
 * unless `apart`. Fails if the indentation of `new` cannot be worked out for one of them. */
bool loose_find(const char *text, const char *old, const char *new, bool apart,
                loose_visitor *visit, void *data, GError **error);

/* For the model: the numbered lines that are most like `old`, or NULL. */
char *loose_nearest(const char *text, const char *old);
