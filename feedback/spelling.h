/* In a file that may hold members of other programs, a misspelt one would pass in silence. */
#pragma once

#include "base/json.h"

/* Fails if a member of `object` looks like a slip for one of `known` (which ends with NULL) that
 * is absent. Anything but an object passes. */
bool spelling_check(const cJSON *object, const char *const *known, GError **error);
