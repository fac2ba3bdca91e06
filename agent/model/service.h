/* The services and local servers that Stamina knows by name, and asking one what it serves. */
#pragma once

#include "agent/model/model.h"

struct service {
    const char *name;
    const char *base_url;
    const char *key_variable; /* or NULL */
    const struct wire *wire;
    const char *own_models;    /* a pattern for the names that suggest this service */
    const char *default_model; /* a pattern; the newest match is chosen */
    enum trait with, without;  /* beside the wire's own */
    const char *url_variable;  /* names another server that the same key is for */
};

/* Hosted ones first, in order of preference; then those on this machine; then {0}. */
extern const struct service services[];

bool service_is_local(const struct service *self);

/* The base URL that the service's own variable names, or else its usual one. */
char *service_url(const struct service *self);

/* Whether `base_url` is the service's usual address, and not a stand-in's. */
bool service_is_itself(const struct service *self, const char *base_url);

/* The service that `base_url` belongs to, or NULL. */
const struct service *service_at(const char *base_url);

/* "scheme://host:port" with the names of loopback made alike, or NULL for a bad URL. */
char *url_origin(const char *url);

/* Asks the server for what `model` lacks of its name, its window and its longest reply.
 * False means that it gave no list of models, and `error` says why. */
bool service_discover(const struct service *self, struct model *model, GError **error);
