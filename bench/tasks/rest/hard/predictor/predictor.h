/* What a correct server answers, worked out from a spec. It is the tester's own implementation of
 * the specification, and shares no code with the reference solution. */
#pragma once

#include "bench/tasks/rest/hard/scenario/spec.h"

/* A request. Everything is borrowed, and `user` must be a literal. */
struct api_call {
    const char *method, *path; /* the path has any query */
    const cJSON *body;
    const char *user; /* NULL: no X-User */
    bool admin;
    int now;
    int if_match;    /* 0: no If-Match */
    const char *key; /* the Idempotency-Key, or NULL */
};

enum { MOST_REFUSALS = 12 };

/* The conventions allow any error that applies, so a refusal lists them all. */
struct prediction {
    int refusal_count, refusals[MOST_REFUSALS];
    int index;   /* of a batch's failed operation, or -1 */
    int status;  /* if there is no refusal */
    cJSON *body; /* likewise; NULL for 204 */
};

enum row_presence { ROW_PRESENT, ROW_TRASHED, ROW_DELETED };

/* A record that was ever created. It keeps all that any kind needs, whether asked for or not. */
struct row {
    const struct requirement *entity;
    int id;
    enum row_presence presence;
    cJSON *values;  /* of the fields that clients set */
    cJSON *kept;    /* snapshots and sequence numbers */
    cJSON *history; /* as an admin sees it */
    const char *owner, *locked_by;
    int version, created_at, updated_at, locked_at;
};

/* All that the server remembers. */
struct row_store {
    GPtrArray *rows; /* struct row, oldest first */
    cJSON *counters; /* the last sequence number that each parent gave */
    cJSON *keys;     /* the body and the answer of each idempotency key */
};

#define rows_foreach(each, store, of_entity)                                                       \
    array_foreach (struct row, each, (store)->rows)                                                \
        if ((each)->entity == (of_entity) && (each)->presence == ROW_PRESENT)

void row_store_init(struct row_store *self);
void row_store_clear(struct row_store *self);

/* The row with that id, present or not; NULL if there never was one. */
struct row *row_store_find(const struct row_store *self, const struct requirement *entity, int id);

/* Applies `call` to `store`. The prediction's body is the caller's. Rows may move. */
struct prediction predict_call(const struct spec *wanted, struct row_store *store,
                               const struct api_call *call);
