/* A front end renders a session's events, and speaks for the user. Its owner embeds this struct
 * at the start of its own. */
#pragma once

#include "base/json.h"

enum { NO_ANSWER = -1 };

struct question {
    const char *title;    /* one line, such as "Run this command?" */
    const char *body;     /* optional; untrusted text */
    const char *language; /* of the body: "bash", "diff" or NULL */
    const char *const
        *choices; /* ends with NULL; each has its own first letter; the last declines */
};

struct frontend {
    /* Must not wait, or record events. */
    void (*render)(struct frontend *self, const cJSON *event);

    /* The index of the user's choice, or NO_ANSWER if interrupted. NULL: there is nobody to ask. */
    int (*ask)(struct frontend *self, const struct question *question);

    /* Optional: the oldest message typed while the agent worked, for the caller to free, or NULL.
     */
    char *(*take_steering)(struct frontend *self);

    bool interactive; /* the user stays for more turns */
};

/* The answer on stdout and progress on stderr, asking on the terminal if there is one; or with
 * `json`, each event as a line on stdout. Either lives as long as the program. */
struct frontend *frontend_batch(bool json);

/* One line that tells of an event, safe for a terminal, or NULL for one that needs none. It serves
 * every type but "delta" and "output". */
char *event_line(const cJSON *event);
