#include "bench/scripted/server.h"

#include "bench/sim/http_server.h"

struct scripted_server {
    struct http_server *server;
    GMutex lock; /* for the rest */
    script_function *script;
    void *data;
    gint64 last_reply;
};

static struct response answer(struct scripted_server *self, const char *path, const GString *body)
{
    struct arrival arrival = {g_get_monotonic_time(), self->last_reply};
    struct exchange exchange = {0};
    g_autoptr(GError) error = NULL;
    enum wire wire;
    struct request *request =
        wire_at(path, &wire) ? request_parse(wire, body->str, body->len, &error) : NULL;
    if (!request) {
        response_refuse(&exchange.response, error ? 400 : 404, NULL, "%s",
                        error ? error->message : "There is no such endpoint.");
        return exchange.response;
    }
    exchange_init(&exchange, &sim_defaults, request);
    self->script(&exchange, arrival, self->data);
    bool has_calls = exchange_calls(&exchange);
    exchange_make_events(&exchange);
    exchange_make_response(&exchange);
    exchange_clear(&exchange);
    request_free(request);
    if (has_calls)
        self->last_reply = g_get_monotonic_time();
    return exchange.response;
}

static struct response on_request(const char *path, const GString *body, void *data)
{
    struct scripted_server *self = data;
    g_mutex_lock(&self->lock);
    struct response response = answer(self, path, body);
    g_mutex_unlock(&self->lock);
    return response;
}

struct scripted_server *scripted_server_start(int listener, script_function *script, void *data,
                                              GError **error)
{
    g_autofree struct scripted_server *self = g_new(struct scripted_server, 1);
    *self = (struct scripted_server){.script = script, .data = data};
    self->server = http_server_start(listener, on_request, self, error);
    return self->server ? g_steal_pointer(&self) : NULL;
}

void scripted_server_stop(struct scripted_server *self)
{
    http_server_stop(self->server);
    g_free(self);
}
