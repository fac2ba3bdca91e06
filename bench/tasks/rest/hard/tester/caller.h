/* The client's side of one test: a short run of requests to a server that was just reset. Each
 * request goes to the predictor too, and the first answer that differs fails the test. */
#pragma once

#include "bench/tasks/rest/hard/predictor/predictor.h"
#include "bench/tasks/rest/scenario/rng.h"
#include "bench/tasks/rest/tester/client.h"

#define ADMIN "ada"
#define MEMBER "bo"
#define OTHER_MEMBER "cy"

enum { NO_VERSION = -1, NO_SUCH_ID = 99 };

struct caller {
    const struct spec *spec;
    struct client *client;
    struct test *test; /* gets the first failure; after that nothing more is sent */
    struct row_store store;
    struct rng rng;
    GPtrArray *sent; /* a line for each request, for the feedback */
    int serial;      /* makes values differ */

    /* The headers, which are sent once a prompt has named them. */
    const char *user; /* ADMIN at first */
    int now;          /* it gains a second after each request */
    int if_match;     /* for the next request only: 0 is the right version, NO_VERSION none */
    const char *key;  /* likewise */
};

void caller_init(struct caller *self, const struct spec *wanted, struct client *client,
                 struct test *test, int seed);
void caller_clear(struct caller *self);

/* Takes `body`, which may be NULL. Returns the "id" that a success shows, or else 0. */
int caller_send(struct caller *self, const char *method, cJSON *body, const char *path, ...)
    G_GNUC_PRINTF(4, 5);

/* Kills the server and starts it again. */
void caller_restart(struct caller *self);

bool caller_has(const struct caller *self, enum hard_kind kind, const struct requirement *entity);

/* The version that If-Match must give; 0 if the entity has none. */
int caller_version(const struct caller *self, const struct requirement *entity, int id);

/* requests.c: what probes are made of. Each takes the JSON that it is given. */

/* {NAME: value}, and the same added to `body`, which may be NULL. A NULL value removes. */
cJSON *caller_body(const struct caller *self, const struct requirement *field, cJSON *value);
cJSON *caller_body_set(const struct caller *self, cJSON *body, const struct requirement *field,
                       cJSON *value);

/* A valid value that is new, if the type has enough of them. */
cJSON *caller_fresh_value(struct caller *self, const struct requirement *field);

/* The value that a record should have now, as a copy. */
cJSON *caller_stored_value(const struct caller *self, const struct requirement *field, int id);

/* A body that should be accepted, with `overrides` (or NULL) over it. May create a parent. */
cJSON *caller_valid_body(struct caller *self, const struct requirement *entity, cJSON *overrides);

/* Each returns the new id, or 0 if it is refused. */
int caller_add(struct caller *self, const struct requirement *entity, cJSON *overrides);
int caller_add_child(struct caller *self, const struct requirement *link, int parent,
                     cJSON *overrides);
void caller_patch(struct caller *self, const struct requirement *entity, int id, cJSON *body);
void caller_set(struct caller *self, const struct requirement *field, int id, cJSON *value);
void caller_delete(struct caller *self, const struct requirement *entity, int id);
void caller_get(struct caller *self, const struct requirement *entity, int id);
void caller_list(struct caller *self, const struct requirement *entity, const char *query, ...)
    G_GNUC_PRINTF(3, 4);

/* POST /PLURAL/ID/VERB, with `body` or else {}. */
int caller_act(struct caller *self, const struct requirement *entity, int id, const char *verb,
               cJSON *body);

/* Changes some field that is least likely to be refused. */
void caller_edit(struct caller *self, const struct requirement *entity, int id);

/* Moves a choice through its values, up to the one at `index`. */
void caller_advance(struct caller *self, const struct requirement *choice, int id, int index);

/* These do nothing if the entity has no such behaviour. */
void caller_freeze(struct caller *self, const struct requirement *entity, int id);
void caller_restore(struct caller *self, const struct requirement *entity, int id);
void caller_history(struct caller *self, const struct requirement *entity, int id);

/* Reads back all that can be read of an entity. */
void caller_inspect(struct caller *self, const struct requirement *entity);

/* walk.c: requests at random on an entity, by all users, to mix whatever it has. */
void caller_walk(struct caller *self, const struct requirement *entity, int steps);

/* queries.c: a query with some of the parameters that narrow the entity's list. */
char *caller_narrowing_query(struct caller *self, const struct requirement *entity);
