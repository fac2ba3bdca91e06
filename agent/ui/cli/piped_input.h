/* A prompt from the command line, with what is piped in beside it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The caller's text, perhaps empty: `words` joined, then standard input unless it is a terminal.
 * Reading a pipe that stays silent times out with a warning. If the last word is "-", or with
 * `to_end`, the input is read to its end however long that takes. */
char *prompt_with_input(char **words, bool to_end, GError **error);
