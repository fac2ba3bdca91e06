/* Permission rules, such as bash(git status *), read(.env), edit(docs) or mcp__db__query.
 * A rule with no brackets covers every use of its tool. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct rulebook rulebook;
struct rulebook *rulebook_new(const char *root); /* which relative paths start from */
void rulebook_free(struct rulebook *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rulebook, rulebook_free)

bool rulebook_add(struct rulebook *self, const char *rule, GError **error);

/* Each gives the first rule that matches, as it was written, or NULL. `action` is "read" or
 * "edit", and `path` is absolute. */
const char *rulebook_match_tool(const struct rulebook *self, const char *name);
const char *rulebook_match_path(const struct rulebook *self, const char *action, const char *path);
const char *rulebook_match_part(const struct rulebook *self, const char *simple_command);

/* Matches only a rule that spells out all of `command`. */
const char *rulebook_match_whole(const struct rulebook *self, const char *command);

/* Whether any rule is about commands. */
bool rulebook_covers_commands(const struct rulebook *self);

/* The rule for exactly this command, or this absolute path and what lies below it. */
char *rule_for(const char *action, const char *subject);
