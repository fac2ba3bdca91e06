/* The small edits that turn one text into another. */
#pragma once

#include <glib.h>

/* Whole lines. `before` occurs exactly once in the old text, and no two hunks overlap. */
struct hunk {
    char *before;
    char *after;
};

/* Returns an array of struct hunk that frees its strings. `from` must not be empty. */
GArray *hunks_between(const char *from, const char *to);

/* Where `part` occurs in `text`, or NULL unless it does so exactly once. */
const char *find_only(const char *text, const char *part);
