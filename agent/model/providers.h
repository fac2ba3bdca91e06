/* The providers and local servers that Stamina knows by name. To add one, add a row to the table in
 * providers.c. Any other server works too: it gets the defaults, and its errors teach the rest. */
#pragma once

#include "agent/model/wire/wire.h"

struct provider {
    const char *name;
    const struct wire *wire; /* unless the user chooses another */

    /* Where it is. A provider has a `base_url` or, if each customer has their own, a `url_pattern`
     * that recognises one. A pattern on a row with a `key_variable` must pin the host. */
    const char *base_url, *url_pattern;
    const char *url_variable; /* names another server that the same key is for */
    const char *base_path;    /* completes a bare host; by default "/v1" */
    const char *endpoint;     /* replaces the path of `wire`; %s is the model */
    const char *extra;        /* a JSON object merged into each request in `wire` */

    /* How it is given the key. */
    const char *key_variable;
    const char *token_variable;   /* a second choice, always sent as a bearer token */
    const char *headers_variable; /* holds lines of "Name: value" */
    bool wants_bearer;            /* also where the wire has a header of its own for the key */

    /* Patterns for the names of models. */
    const char *own_models;    /* the names that suggest this provider */
    const char *default_model; /* the newest match is chosen */
    bool has_no_listing;       /* its /models is missing, or lists what cannot be called */

    enum quirk with, without; /* beside the wire's own */
};

/* Hosted ones in order of preference, then those on this machine; then {0}. */
extern const struct provider providers[];

bool provider_is_local(const struct provider *self);

/* The caller's copy of the URL in its own variable, or else of its usual one; or NULL. */
char *provider_url(const struct provider *self);

/* The provider that serves `base_url`, or a row that stands for any other server. */
const struct provider *provider_at(const char *base_url);

/* The provider whose key goes to `base_url`. It differs from provider_at where a variable such as
 * OPENAI_BASE_URL points at a proxy, or at another provider. */
const struct provider *provider_configured_for(const char *base_url);

/* What is known in advance about how the model `name` behaves there. */
enum quirk provider_quirks(const struct provider *self, const struct wire *wire, const char *name);
