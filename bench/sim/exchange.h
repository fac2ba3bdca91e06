/* One request and the reply to it. The reply takes three forms in turn: an assistant message, the
 * events that carry it, and an HTTP response. A fault is injected into one of them. */
#pragma once

#include "bench/sim/sim.h"
#include "bench/sim/toolbox.h"

struct response {
    int status;
    GString *body;
    bool is_stream;
    const char *retry_after; /* static, or NULL */
    double delay;            /* seconds of silence before the body */
    double stall;            /* seconds of silence after the body */
    bool is_cut;             /* the connection drops where the body should end */
};

struct exchange {
    const struct sim_settings *settings;
    const struct request *request;
    struct toolbox toolbox;
    int repeat; /* how many replies in a row have carried this one's fault already */

    cJSON *message;
    const char *finish; /* NULL: whichever suits the message */
    int cached_tokens;
    cJSON *events; /* those of a stream, or else one whole reply */
    struct response response;
};

void exchange_init(struct exchange *exchange, const struct sim_settings *settings,
                   const struct request *request);

/* Leaves the response's body, which is then the caller's. */
void exchange_clear(struct exchange *exchange);

/* Writing the message. A call gives its path below `root`, unless that is NULL. */
void exchange_say(struct exchange *exchange, const char *text);
void exchange_call(struct exchange *exchange, const struct step *step, const char *root);
void exchange_run(struct exchange *exchange, const char *command);
void exchange_start_over(struct exchange *exchange);
void exchange_keep_calls(struct exchange *exchange, int count);
cJSON *exchange_calls(const struct exchange *exchange);

/* How many tokens the client and the model allow the message, and how many it has. */
int exchange_output_limit(const struct exchange *exchange);
int exchange_output_tokens(const struct exchange *exchange);

/* Ends the message after `bytes`, in the middle of a call if that is where they run out. */
void exchange_cut_off(struct exchange *exchange, size_t bytes);

/* Takes as much from the start of `text` as one event of a stream carries. */
cJSON *exchange_next_fragment(const char **text);

/* The later forms, each made from the one before. */
void exchange_make_events(struct exchange *exchange);
void exchange_make_response(struct exchange *exchange);

/* Replaces the response with an error in OpenAI's shape. `code` may be NULL. */
void response_refuse(struct response *response, int status, const char *code, const char *format,
                     ...) G_GNUC_PRINTF(4, 5);
void response_overflow(struct response *response, int window, int tokens);
