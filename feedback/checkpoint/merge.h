/* Joining two sets of changes to one text. */
#pragma once

#include <glib.h>

/* `base` with both the changes that make it `ours` and those that make it `theirs`. NULL if they
 * change the same line or add lines at the same place, or if any of the three is binary. Unlike
 * git's merge, it accepts changes to lines that are next to each other. */
GString *merge_texts(const GString *base, const GString *ours, const GString *theirs);
