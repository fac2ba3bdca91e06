/* The head and the tail of a stream of any length, in bounded memory. */
#pragma once

#include <glib.h>

struct excerpt {
    GString *head, *tail;
    size_t limit;  /* bytes kept, half at each end */
    guint64 total; /* bytes seen */
};

void excerpt_init(struct excerpt *excerpt, size_t limit);
void excerpt_clear(struct excerpt *excerpt);

void excerpt_append(struct excerpt *excerpt, const char *bytes, size_t length);

/* What was kept, as valid UTF-8 cut between characters, with a line that counts the rest. */
char *excerpt_text(const struct excerpt *excerpt);
