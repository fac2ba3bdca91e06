#include "bench/sim/http_server.h"

#include "base/error.h"

#include <microhttpd.h>
#include <poll.h>

enum { REQUEST_LIMIT = 64 << 20, BUFFER_SIZE = 256 << 10 };

struct http_server {
    struct MHD_Daemon *daemon;
    http_handler *handler;
    void *data;
};

/* One request and its response. */
struct transfer {
    int socket;
    GString *upload;
    struct response response;
};

/* Ends early if the client leaves or the server stops. */
static void keep_silent(const struct transfer *transfer, double seconds)
{
    poll(&(struct pollfd){transfer->socket, POLLRDHUP, 0}, 1, (int)(seconds * 1000));
}

static ssize_t send_body(void *data, uint64_t position, char *out, size_t capacity)
{
    const struct transfer *transfer = data;
    const struct response *response = &transfer->response;
    size_t length = MIN(capacity, response->body->len - position);
    if (position == 0)
        keep_silent(transfer, response->delay);
    if (length > 0) {
        memcpy(out, response->body->str + position, length);
        return (ssize_t)length;
    }
    keep_silent(transfer, response->stall);
    return response->is_cut ? MHD_CONTENT_READER_END_WITH_ERROR : MHD_CONTENT_READER_END_OF_STREAM;
}

static enum MHD_Result send_response(struct MHD_Connection *connection, struct transfer *transfer)
{
    const struct response *response = &transfer->response;
    uint64_t size = response->is_cut ? MHD_SIZE_UNKNOWN : response->body->len;
    struct MHD_Response *reply =
        MHD_create_response_from_callback(size, response->body->len + 1, send_body, transfer, NULL);
    MHD_add_response_header(reply, "Content-Type",
                            response->is_stream ? "text/event-stream" : "application/json");
    if (response->retry_after)
        MHD_add_response_header(reply, "Retry-After", response->retry_after);
    enum MHD_Result result = MHD_queue_response(connection, response->status, reply);
    MHD_destroy_response(reply);
    return result;
}

static struct response answer(const struct http_server *self, const char *path,
                              const GString *upload)
{
    if (upload->len <= REQUEST_LIMIT)
        return self->handler(path, upload, self->data);
    struct response response = {0};
    response_refuse(&response, 413, NULL, "Request exceeds the maximum size of 64 MiB.");
    return response;
}

static enum MHD_Result on_request(void *self, struct MHD_Connection *connection, const char *path,
                                  const char *method G_GNUC_UNUSED,
                                  const char *version G_GNUC_UNUSED, const char *bytes,
                                  size_t *length, void **state)
{
    struct transfer *transfer = *state;
    if (!transfer) {
        *state = transfer = g_new0(struct transfer, 1);
        transfer->socket =
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
        transfer->upload = g_string_new(NULL);
    } else if (*length == 0) {
        transfer->response = answer(self, path, transfer->upload);
        return send_response(connection, transfer);
    } else if (transfer->upload->len <= REQUEST_LIMIT) {
        g_string_append_len(transfer->upload, bytes, (gssize)*length);
    }
    *length = 0;
    return MHD_YES;
}

static void on_completed(void *self G_GNUC_UNUSED, struct MHD_Connection *connection G_GNUC_UNUSED,
                         void **state, enum MHD_RequestTerminationCode code G_GNUC_UNUSED)
{
    g_autofree struct transfer *transfer = g_steal_pointer(state);
    if (transfer)
        g_string_free(transfer->upload, true);
    if (transfer && transfer->response.body)
        g_string_free(transfer->response.body, true);
}

struct http_server *http_server_start(int listener, http_handler *handler, void *data,
                                      GError **error)
{
    g_autofree struct http_server *self = g_new(struct http_server, 1);
    *self = (struct http_server){.handler = handler, .data = data};
    self->daemon =
        MHD_start_daemon(MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC,
                         0, NULL, NULL, on_request, self, MHD_OPTION_LISTEN_SOCKET, listener,
                         MHD_OPTION_NOTIFY_COMPLETED, on_completed, NULL,
                         MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)BUFFER_SIZE, MHD_OPTION_END);
    if (self->daemon)
        return g_steal_pointer(&self);
    error_set_errno(error, "cannot start the model's server");
    return NULL;
}

void http_server_stop(struct http_server *self)
{
    MHD_stop_daemon(self->daemon);
    g_free(self);
}
