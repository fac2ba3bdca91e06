/* Editing text in the user's own editor. */
#pragma once

#include <glib.h>

/* Runs $VISUAL, $EDITOR or vi on `text`, with the terminal, and returns the caller's copy of
 * what it saved. */
char *external_edit(const char *text, GError **error);
