/* A question, or a list to pick from, that has the keyboard until it is answered. */
#pragma once

#include "agent/ui/frontend.h"
#include "agent/ui/terminal/editor.h"
#include "agent/ui/terminal/menu.h"

struct dialog {
    const struct question *question; /* with no choices, typing narrows the menu */
    struct menu *menu;
    struct editor filter;
    bool body_printed, closed;
    const char *answer; /* a value in the menu, or NULL if the user backed out */
};

/* Both are borrowed. */
void dialog_init(struct dialog *dialog, const struct question *question, struct menu *menu);
void dialog_clear(struct dialog *dialog);

void dialog_press(struct dialog *dialog, const char *key, const char *text);

/* Appends the dialog to `frame`. Nothing is approved unseen: a body that does not fit goes whole
 * to `scrollback`, once. */
void dialog_draw(struct dialog *dialog, GString *frame, GString *scrollback, int width, int height);
