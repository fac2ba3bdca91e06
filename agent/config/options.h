/* The flags that every command with a session takes. */
#pragma once

#include "agent/api.h"
#include "base/cli.h"

typedef struct options options;
void options_free(struct options *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(options, options_free)

/* As cli_parse, with the command's own flags in `more`. On bad usage it says why and returns
 * NULL. */
struct options *options_parse(const struct command *command, const GOptionEntry *more, int least,
                              int most, int *argc, char ***argv);

/* The same for a command that talks to no model, and so takes only -C, --resume, --json, --trust
 * and --set. Without --resume it means the latest session. */
struct options *options_parse_local(const struct command *command, const GOptionEntry *more,
                                    int least, int most, int *argc, char ***argv);

/* Opens for reading the session that `id` names, or with NULL the one that the options do. */
struct history *options_read_history(const struct options *self, const char *id, GError **error);
