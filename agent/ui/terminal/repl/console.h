/* The user's end of a conversation: a front end that can also be read from. */
#pragma once

#include "agent/api.h"
#include "agent/ui/terminal/input/menu.h"

struct console {
    struct frontend frontend;
    bool on_screen; /* or else line by line */

    /* The next message, for the caller to free. NULL when the user leaves, or with an error when
     * the input cannot be read. */
    char *(*read)(struct console *self, GError **error);

    /* Shows whole lines of styled text. */
    void (*print)(struct console *self, const char *lines);

    /* The value that the user picks, borrowed from `menu`, or NULL. */
    const char *(*pick)(struct console *self, const char *title, struct menu *menu);

    /* Optional: puts `text` in the editor for the next read, unless something is written there. */
    void (*prefill)(struct console *self, const char *text);

    /* Optional: from now on shows `session`, which is borrowed and may be NULL. */
    void (*follow)(struct console *self, struct session *session);

    void (*free)(struct console *self);
};

/* Both borrow `options`. `first` is a message to start with, or NULL. */
struct console *screen_console_new(const struct options *options, const char *first);
struct console *line_console_new(const struct options *options, const char *first);

/* Shows a "report" event. */
void console_report(struct console *console, const cJSON *event);
