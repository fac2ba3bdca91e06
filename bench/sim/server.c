/* The simulated model's endpoints. */
#include "base/error.h"
#include "base/text.h"
#include "bench/sandbox/loopback.h"
#include "bench/sim/http_server.h"
#include "bench/sim/model.h"

struct sim {
    struct http_server *server;
    int port;
    GMutex lock; /* for the model */
    struct sim_model model;
};

static struct response list_models(const struct sim_settings *settings)
{
    GString *body = g_string_new(NULL);
    g_string_printf(body,
                    "{\"object\":\"list\",\"data\":[{\"id\":\"sim\",\"object\":\"model\","
                    "\"max_model_len\":%d}]}",
                    settings->window);
    return (struct response){200, body};
}

static struct response route(const char *path, const GString *body, void *data)
{
    struct sim *sim = data;
    struct response response = {0};
    enum wire wire;
    g_mutex_lock(&sim->lock);
    if (text_equal(path, "/v1/models"))
        response = list_models(&sim->model.settings);
    else if (!wire_at(path, &wire))
        response_refuse(&response, 404, NULL,
                        "The simulated model serves /v1/chat/completions and /v1/responses.");
    else
        response = sim_model_answer(&sim->model, wire, body->str, body->len);
    g_mutex_unlock(&sim->lock);
    return response;
}

struct sim *sim_start(const struct scenario *task, const struct sim_settings *settings, int port,
                      GError **error)
{
    if (task->timeline && settings->slip_rate > 0) {
        error_set(error, "on the hard level the simulated model makes no mistakes: give "
                         "--level basic with slip_rate");
        return NULL;
    }
    int listener = loopback_listen(&port, error);
    if (listener < 0)
        return NULL;
    g_autofree struct sim *sim = g_new(struct sim, 1);
    *sim = (struct sim){.port = port, .model = {task, *settings}};
    sim->server = http_server_start(listener, route, sim, error);
    return sim->server ? g_steal_pointer(&sim) : NULL;
}

int sim_port(const struct sim *sim)
{
    return sim->port;
}

cJSON *sim_faults_injected(struct sim *sim)
{
    g_mutex_lock(&sim->lock);
    cJSON *counts = json_copy(sim->model.faults.counts);
    g_mutex_unlock(&sim->lock);
    return counts ? counts : json_object(NULL);
}

void sim_stop(struct sim *sim)
{
    http_server_stop(sim->server);
    sim_model_clear(&sim->model);
    g_free(sim);
}
