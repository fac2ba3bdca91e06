/* Subcommands, their options and their messages, for both programs. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { EXIT_USAGE = 2 };

struct command {
    const char *name;
    const char *arguments; /* for the usage line, such as "[PROMPT | -]" */
    const char *summary;   /* one line; NULL hides the command from the help */
    const char *details;   /* optional: ends the command's own help, as examples do */
    int (*run)(const struct command *self, int argc, char **argv); /* argv[0] is its name */
};

/* `commands` ends with NULL. */
const struct command *cli_find(const struct command *const *commands, const char *name);
char *cli_list(const struct command *const *commands);

/* Parses the options of both tables (either may be NULL), leaving the other words in argv[1]
 * onward, where there must be `least` to `most` of them. Serves --help and exits. On bad
 * usage it prints why and returns false. */
bool cli_parse(const struct command *command, const GOptionEntry *options,
               const GOptionEntry *more_options, int least, int most, int *argc, char ***argv);

/* Prints "PROGRAM: MESSAGE" on stderr, safe for a terminal, and returns `status`. */
int cli_fail(int status, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The status to exit with: `status`, unless that is 0 and stdout did not take all the output. */
int cli_finish(int status);

/* Sets the program's name and reads text as UTF-8, whatever the locale. Call it first. */
void cli_init(const char *program);
