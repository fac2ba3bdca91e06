/* A shell command, taken apart into the simple things that it does. What hides behind a wrapper
 * (sudo, env, xargs) or in a string (sh -c, eval, trap) is a part of its own, after the wrapper's.
 * Nothing is run or expanded. */
#pragma once

#include "tools/shell/policy/part.h"

enum { COMMAND_DEPTH_LIMIT = 1000 }; /* of the syntax tree, in which each && adds a level */

typedef struct parsed_command {
    GArray *parts;      /* of struct part; whatever feeds a part comes before it */
    bool uncertain;     /* the grammar did not follow all of it, so parts may be missing */
    bool advanced;      /* it has syntax that could hide an effect: a function, arithmetic, & */
    GPtrArray *storage; /* private */
} parsed_command;

/* NULL if it is too long or too deeply nested. */
struct parsed_command *command_parse(const char *command, GError **error);
void parsed_command_free(struct parsed_command *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(parsed_command, parsed_command_free)

const struct part *command_part(const struct parsed_command *self, guint index);
