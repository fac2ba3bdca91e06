#include "base/http.h"

#include "base/error.h"
#include "base/http_exchange.h"
#include "base/text.h"
#include "base/wait.h"

enum { MOST_SOCKETS = 8 };

struct http {
    CURLM *multi; /* holds the open connections; NULL until the first request */
};

struct http *http_new(void)
{
    return g_new0(struct http, 1);
}

void http_free(struct http *client)
{
    if (client && client->multi)
        libcurl()->multi_cleanup(client->multi);
    g_free(client);
}

void http_response_free(struct http_response *response)
{
    if (!response)
        return;
    libcurl()->easy_cleanup(response->easy);
    g_string_free(response->body, true);
    g_free(response);
}

bool http_is_loopback(const char *url)
{
    g_autofree char *host = NULL;
    if (!g_uri_split_network(url, G_URI_FLAGS_NONE, NULL, &host, NULL, NULL))
        return false;
    return text_equal(host, "localhost") || text_equal(host, "::1") ||
           (g_hostname_is_ip_address(host) && g_str_has_prefix(host, "127."));
}

const char *http_header(const struct http_response *response, const char *name)
{
    struct curl_header *header;
    bool found =
        response && !libcurl()->easy_header(response->easy, name, 0, CURLH_HEADER, -1, &header);
    return found ? header->value : NULL;
}

/* curl_multi_poll would wait outside wait_for, and curl_multi_waitfds needs libcurl 8.8. */
static enum wait_result wait_for_curl(CURLM *multi, gint64 deadline)
{
    fd_set reads = {0}, writes = {0}, errors = {0};
    int highest = -1;
    libcurl()->multi_fdset(multi, &reads, &writes, &errors, &highest);

    struct pollfd fds[MOST_SOCKETS];
    size_t count = 0;
    for (int fd = 0; fd <= highest && count < MOST_SOCKETS; fd++) {
        short events = (FD_ISSET(fd, &reads) ? POLLIN : 0) | (FD_ISSET(fd, &writes) ? POLLOUT : 0);
        if (events)
            fds[count++] = (struct pollfd){fd, events, 0};
    }

    long milliseconds = -1;
    libcurl()->multi_timeout(multi, &milliseconds);
    long most = count ? 1000 : 10;
    milliseconds = milliseconds < 0 ? most : MIN(milliseconds, most);
    return wait_for(fds, count, MIN(deadline, g_get_monotonic_time() + milliseconds * 1000));
}

static bool transfer(CURLM *multi, struct exchange *exchange, GError **error)
{
    for (int running; libcurl()->multi_perform(multi, &running) == CURLM_OK && running;) {
        if (g_get_monotonic_time() >= exchange->response->deadline)
            return error_set_code(error, ERROR_TIMED_OUT, "no answer in time");
        if (wait_for_curl(multi, exchange->response->deadline) == WAIT_INTERRUPTED)
            return error_set_code(error, ERROR_INTERRUPTED, "interrupted");
    }
    int queued;
    const CURLMsg *done = libcurl()->multi_info_read(multi, &queued);
    return exchange_succeeded(exchange, done ? done->data.result : CURLE_FAILED_INIT, error);
}

struct http_response *http_send(struct http *client, const struct http_request *request,
                                GError **error)
{
    struct exchange exchange = {.request = request};
    if (!client->multi)
        client->multi = libcurl()->multi_init();
    if (!exchange_start(&exchange, client->multi, error))
        return NULL;
    bool answered = transfer(client->multi, &exchange, error);
    g_autoptr(http_response) response = exchange_end(&exchange, client->multi);
    return answered ? g_steal_pointer(&response) : NULL;
}
