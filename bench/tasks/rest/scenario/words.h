/* The lists in vocabulary.txt and each wording.txt. Editing one changes what a seed gives. */
#pragma once

#include "bench/tasks/rest/scenario/rng.h"

/* The list whose key is "GROUP.NAME", which ends with NULL and is never freed; NULL if none. */
const char *const *words_list(const char *group, const char *name);

/* One of that list. Without `rng`, the first. */
const char *words_pick(struct rng *rng, const char *group, const char *name);

/* One of that list, with $1 to $9 replaced by the arguments. The result is the caller's. */
#define words_say(rng, group, name, ...)                                                           \
    words_fill(words_pick(rng, group, name), (const char *const[]){__VA_ARGS__})
char *words_fill(const char *wording, const char *const *arguments);

/* The index of `word`, which may be NULL, in a list; or else that of the NULL that ends it. */
int words_index(const char *const *list, const char *word);

/* As g_intern_string, which leaks its table each time that it outgrows it. */
const char *words_intern(const char *text);

/* The plural of an entity's name, interned. */
const char *words_plural(const char *name);
