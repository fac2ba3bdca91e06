/* What a service's error means for us. Servers disagree on statuses, so the wording decides first.
 * No I/O. */
#pragma once

#include "agent/model/wire.h"

enum failure_kind {
    FAILURE_PASSING,  /* the same request may work later */
    FAILURE_CROWDED,  /* a cache shared with other clients is full, or else ours overflowed */
    FAILURE_TRAIT,    /* it may work with `trait` flipped */
    FAILURE_TOO_LONG, /* it allows no more than `limit` tokens of output */
    FAILURE_OVERFLOW, /* the request does not fit a window, of `limit` tokens if that is set */
    FAILURE_STALE,    /* it refuses the reasoning that was sent back */
    FAILURE_QUOTA,
    FAILURE_SETUP,    /* a wrong key, URL or model */
    FAILURE_REJECTED, /* for a reason that we do not know */
    FAILURE_INTERRUPTED,
};

struct failure {
    enum failure_kind kind;
    char *message;
    double retry_after; /* seconds that the service asked for, or 0 */
    enum trait trait;
    gint64 limit;
    bool blames_output; /* the overflow counted the room kept for the reply */
    bool unreachable, timed_out;
};

typedef struct failure failure;
void failure_clear(struct failure *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(failure, failure_clear)

void failure_set(struct failure *self, enum failure_kind kind, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Whether an event in a stream reports an error. */
bool failure_in_event(const cJSON *event);

struct rejection {
    long status;         /* 0 for an error inside a stream */
    GHashTable *headers; /* by lower-case name, or NULL */
    const char *body;
    enum trait traits; /* of the request */
    enum trait fixed;  /* traits that may not be flipped */
};

void failure_classify(struct failure *self, const struct rejection *rejection);
