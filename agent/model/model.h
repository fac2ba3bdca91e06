/* A model at a service: finding it, and asking it. */
#pragma once

#include "agent/config.h"
#include "agent/model/failure.h"
#include "agent/model/printer.h"
#include "base/http.h"
#include "context/history.h"

enum { LONGEST_USUAL_OUTPUT = 64000 }; /* tokens, unless the user asks for more */

struct model {
    const struct wire *wire;
    const char *service; /* a name for people */
    char *base_url, *name, *effort;
    const char *key, *key_variable; /* either may be NULL */
    bool key_was_named;             /* by model.key_env */

    gint64 window, max_output; /* tokens; errors may lower them */
    gint64 stated_window;      /* before they did */
    const char *window_source;
    enum trait traits, fixed_traits; /* the second are those that errors may not flip (again) */
    enum trait flipped_traits;
    bool drops_tools; /* the server would take them, and never show them to the model */

    double first_token_timeout, idle_timeout, patience; /* seconds */
    struct {
        double input, cached, output; /* dollars for a million tokens; 0: unknown */
    } price;

    struct http *http;
    struct printer printer;
    bool has_answered; /* in this session, at any time */
    bool stands_in;    /* for the session's own model, to which a resume goes back */
};

/* Takes every model key out of the environment. Call it before any child is started. */
void model_hide_keys(const struct config *config);

/* Finds the model that the config names or, failing that, the one in `memory`, one whose key is in
 * the environment, or one on this machine. It asks the service only for what it was not told.
 * STAMINA_API_KEY goes to the first base URL that the program uses, and no other. */
struct model *model_new(const struct config *config, const cJSON *memory, GError **error);
void model_free(struct model *self);

/* The profile to turn to in an outage, unless that is the one in force; or NULL. */
const char *model_fallback(const struct config *config);

/* The caller's list of the names of all the models at its service. */
cJSON *model_list(struct model *self, GError **error);

/* What a later model_new needs to know: which model this was, and what its errors taught. */
#define MODEL_KEY "model" /* in the history's state */
cJSON *model_memory(const struct model *self);

/* The caller's "Name: value" lines for a request, ending with NULL. `purpose` may be NULL. */
char **model_headers(const struct model *self, const char *purpose);

struct query {
    const struct view *view;
    gint64 max_output;
    struct history *history; /* hears the deltas and the retries */
    bool is_summary;         /* quiet, and soon given up, because there are other ways to compact */
};

/* The members of a reply event, as draft_to_reply gives them; an interrupted one has no calls.
 * Retries and adapts for as long as that can help, and then returns NULL with `failure` set. */
cJSON *model_ask(struct model *self, const struct query *query, struct failure *failure);
