/* Turns the bytes that a terminal sends into keys, with no I/O. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { PASTE_LIMIT = 16 << 20 };

/* `name` is as Emacs or tmux would write it: "enter", "C-a", "M-b", "C-left", "S-tab". For the
 * names "text" (one character) and "paste", `text` is safe to show and has LF line ends; for the
 * others it is empty. Both are borrowed. A paste of over PASTE_LIMIT bytes is "lost-paste". */
typedef void key_callback(const char *name, const char *text, void *data);

struct keystrokes {
    GString *pending; /* the start of a key, or of a paste */
    size_t searched;  /* how much of it is known not to end the paste */
    size_t dropped;   /* bytes of a paste that is too long, which are no longer pending */
    key_callback *callback;
    void *data;
};

void keystrokes_init(struct keystrokes *keys, key_callback *callback, void *data);
void keystrokes_clear(struct keystrokes *keys);

void keystrokes_feed(struct keystrokes *keys, const char *bytes, size_t length);

/* The seconds of silence after which keystrokes_flush is due; 0 if nothing is pending. Only silence
 * tells the Escape key from the start of a sequence. */
double keystrokes_timeout(const struct keystrokes *keys);
void keystrokes_flush(struct keystrokes *keys);
