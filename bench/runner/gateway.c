#include "bench/runner/gateway.h"

#include "base/file.h"
#include "bench/runner/relay.h"
#include "bench/sandbox/loopback.h"

#include <sys/socket.h>
#include <unistd.h>

/* What the driver sends. The answer is the reading. */
struct question {
    bool begins; /* an attempt */
    struct progress progress;
};

/* Sends `fd` or, if that is -1, receives one. Returns it, or -1. */
static int pass_descriptor(int link, int fd)
{
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof fd)];
    } control = {.bytes = {0}};
    control.header = (struct cmsghdr){CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
    struct msghdr message = {.msg_iov = &(struct iovec){&(char){0}, 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    if ((fd < 0 ? recvmsg(link, &message, MSG_CMSG_CLOEXEC) : sendmsg(link, &message, 0)) != 1)
        return -1;
    memcpy(&fd, CMSG_DATA(&control.header), sizeof fd);
    return fd;
}

static bool receive(int link, void *data, size_t size)
{
    return recv(link, data, size, MSG_WAITALL) == (ssize_t)size;
}

static cJSON *ask(int link, struct question question)
{
    size_t length = 0;
    if (!file_write_fd(link, &question, sizeof question) || !receive(link, &length, sizeof length))
        return NULL;
    g_autofree char *text = g_malloc(length);
    return receive(link, text, length) ? json_parse(text, (gssize)length, NULL) : NULL;
}

int gateway_open(int link, GError **error)
{
    int port = 0, listener = loopback_listen(&port, error);
    if (listener < 0)
        return -1;
    pass_descriptor(link, listener); /* a failure is noticed at the first request */
    close(listener);
    return port;
}

bool gateway_begin(int link, const struct progress *progress)
{
    g_autoptr(cJSON) answer = ask(link, (struct question){true, *progress});
    return answer != NULL;
}

cJSON *gateway_read(int link, cJSON *exchanges)
{
    cJSON *traffic = ask(link, (struct question){0});
    g_autoptr(cJSON) latest = cJSON_DetachItemFromObject(traffic, "exchanges");
    while (json_first(latest))
        json_append(exchanges, cJSON_DetachItemFromArray(latest, 0));
    return traffic;
}

static cJSON *faults_since(struct sim *sim, const cJSON *before)
{
    g_autoptr(cJSON) now = sim_faults_injected(sim);
    cJSON *faults = json_object(NULL);
    json_foreach (kind, now) {
        double count = kind->valuedouble - json_get_number(before, kind->string, 0);
        json_set(faults, kind->string, count > 0 ? json_number(count) : NULL);
    }
    return faults;
}

static void answer_driver(int link, struct meter *meter, const struct task *task, struct sim *sim)
{
    g_autoptr(cJSON) faults_before = NULL;
    for (struct question question; receive(link, &question, sizeof question);) {
        if (question.begins) {
            int turn = question.progress.turn;
            meter_begin_take(meter, task->kind->facts ? task->kind->facts(task, turn) : NULL,
                             &question.progress.last_request);
            cJSON_Delete(faults_before);
            faults_before = sim ? sim_faults_injected(sim) : NULL;
        }
        g_autoptr(cJSON) traffic = meter_read(meter);
        json_set(traffic, "faults", sim ? faults_since(sim, faults_before) : NULL);
        json_set(traffic, "exchanges", question.begins ? NULL : meter_steal_exchanges(meter));
        g_autofree char *text = json_print(traffic);
        size_t length = strlen(text);
        if (!file_write_fd(link, &length, sizeof length) || !file_write_fd(link, text, length))
            return;
    }
}

static struct sim *start_simulator(const struct arm *arm, GError **error)
{
    struct sim_settings settings = arm->sim;
    if (!json_get_bool(arm->settings, "no_sandbox"))
        settings.pkill_stand_in = "/" SANDBOX_TOOLS "/pkill";
    return sim_start(arm->task->scenario, &settings, 0, error);
}

bool gateway_serve(int link, const struct assignment *assignment, const char *agent_key,
                   GError **error)
{
    const struct arm *arm = assignment->arm;
    int listener = pass_descriptor(link, -1);
    if (listener < 0)
        return true; /* the run needs no model, or the driver has reported its error */
    struct sim *sim = NULL;
    if (arm->simulated && !(sim = start_simulator(arm, error)))
        return false;
    g_autofree char *url =
        sim ? g_strdup_printf("http://127.0.0.1:%d/v1", sim_port(sim)) : g_strdup(arm->base_url);
    struct meter *meter = meter_new(
        &(struct meter_options){&assignment->counters->budget, arm->prices,
                                &assignment->standing->refused, assignment->study->watch});
    struct relay *relay =
        relay_start(&(struct relay_options){listener, url, arm->key, agent_key, meter}, error);
    bool started = relay;
    if (started) {
        answer_driver(link, meter, arm->task, sim);
        relay_stop(relay);
    }
    meter_free(meter);
    if (sim)
        sim_stop(sim);
    return started;
}
