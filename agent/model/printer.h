/* Prints requests' bodies. Each repeats nearly all of the one before, so the messages that can no
 * longer change are kept as text and not encoded again. */
#pragma once

#include "agent/model/wire.h"

/* Starts zeroed. */
struct printer {
    GString *text; /* the first `count` messages, with commas between them */
    size_t count;

    /* What `text` is good for. */
    const struct wire *wire;
    enum trait traits;
    guint view_serial;
};

void printer_clear(struct printer *self);

char *printer_print(struct printer *self, const struct wire *wire, const struct request *request);
