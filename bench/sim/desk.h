/* What the coder knows of the workspace, worked out afresh from the calls that a request holds.
 *
 * Agents word, clip and mask tool results in their own ways, so no result is trusted to say that a
 * read was whole or that an edit worked. Only a survey does: a command that prints checksums.
 * A file that does not exist has the empty text. */
#pragma once

#include "bench/sim/sight.h"
#include "bench/sim/toolbox.h"

/* Starts the message with which the coder ends its turn. It then trusts nothing that it saw. */
#define DESK_CLOSING "That is all I can see to do."

struct known_file {
    char *text;     /* NULL: unknown */
    char *sum;      /* NULL: not surveyed since it last changed */
    int setbacks;   /* how often `text` proved wrong */
    int changed_at; /* the index of the last message that changed it, or 0 */
};

struct desk {
    GHashTable *files;
    char *root;         /* the workspace's path, once a survey has shown it */
    char *test_command; /* if the user named one */
    bool is_tested;     /* it ran after the last change */
    int blind_surveys;  /* how many in a row showed nothing */
};

void desk_init(struct desk *desk, const struct sight *sight, const struct toolbox *toolbox);
void desk_clear(struct desk *desk);

/* Never NULL. `path` is relative, or below the root. */
struct known_file *desk_file(struct desk *desk, const char *path);

/* Whether a survey has shown that the file has this text. */
bool known_file_is(const struct known_file *file, const char *text);

/* The shell commands for a survey and for a removal. */
char *desk_survey_command(const GPtrArray *paths);
char *desk_removal_command(const char *path);
