/* Markdown that arrives in pieces, as styled lines. The result does not depend on where the
 * pieces are cut. A line is held until it ends, and a table or short code until it closes. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct markdown {
    GString *line;  /* unfinished, and as yet unsafe */
    GString *block; /* the finished lines of an open table or code block */
    char *fence;    /* the line that opened the code block, if one is open */
    bool started, blank_due;
};

void markdown_init(struct markdown *markdown);
void markdown_clear(struct markdown *markdown);

/* Appends the lines that `text` makes final. */
void markdown_feed(struct markdown *markdown, const char *text, GString *out, int width);

/* Appends what is held, and is ready for another document. */
void markdown_finish(struct markdown *markdown, GString *out, int width);

/* Appends what is held, or the end of it, as it would look now. */
void markdown_preview(const struct markdown *markdown, GString *out, int width);
