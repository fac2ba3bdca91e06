/* Which files a checkpoint leaves out, beyond what the walk says is ignored. Paths are relative to
 * the project's root. */
#pragma once

#include "tools/walk.h"

/* Whether `root` is the home folder or above it, where everything counts as ignored. */
bool coverage_is_partial(const char *root);

/* Ignored, or a folder of caches or dependencies that a project with no .gitignore has too. */
bool coverage_ignores(const struct walk_entry *entry);

/* Whether `path` is an ignored file, or lies in an ignored folder. */
bool coverage_misses(const char *root, const char *path);

/* Adds a copy of `path` and of each of its folders to a set. False if it was there already. */
bool coverage_want(GHashTable *wanted, const char *path);
