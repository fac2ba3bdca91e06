/* libcurl's sockets and its timer are gathered in one epoll descriptor, so that a watch of
 * base/wait.h can drive the exchanges while the program waits for something else. */
#include "base/http_pool.h"

#include "base/http_exchange.h"
#include "base/wait.h"

#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum { MOST_EVENTS = 16 };

struct http_pool {
    CURLM *multi;
    int events, timer;
    gint64 curl_due, caller_due;
    GHashTable *members; /* by their requests' data */
};

struct member {
    struct exchange exchange;
    struct http_request request;
};

static void set_timer(struct http_pool *self)
{
    gint64 due = MAX(MIN(self->curl_due, self->caller_due), 1); /* 0 would turn it off */
    struct itimerspec time = {.it_value = {due / G_USEC_PER_SEC, due % G_USEC_PER_SEC * 1000}};
    timerfd_settime(self->timer, TFD_TIMER_ABSTIME, &time, NULL);
}

static int on_timer_change(G_GNUC_UNUSED CURLM *multi, long milliseconds, void *data)
{
    struct http_pool *self = data;
    self->curl_due = milliseconds < 0 ? WAIT_FOREVER : g_get_monotonic_time() + milliseconds * 1000;
    set_timer(self);
    return 0;
}

static int on_socket_change(G_GNUC_UNUSED CURL *easy, curl_socket_t fd, int wanted, void *data,
                            G_GNUC_UNUSED void *socket_data)
{
    struct http_pool *self = data;
    struct epoll_event event = {(wanted & CURL_POLL_IN ? EPOLLIN : 0) |
                                    (wanted & CURL_POLL_OUT ? EPOLLOUT : 0),
                                {.fd = fd}};
    epoll_ctl(self->events, EPOLL_CTL_DEL, fd, NULL);
    if (wanted != CURL_POLL_REMOVE)
        epoll_ctl(self->events, EPOLL_CTL_ADD, fd, &event);
    return 0;
}

struct http_pool *http_pool_new(void)
{
    struct http_pool *self = g_new(struct http_pool, 1);
    *self = (struct http_pool){.multi = libcurl()->multi_init(),
                               .events = epoll_create1(EPOLL_CLOEXEC),
                               .timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC),
                               .curl_due = WAIT_FOREVER,
                               .caller_due = WAIT_FOREVER,
                               .members = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    epoll_ctl(self->events, EPOLL_CTL_ADD, self->timer,
              &(struct epoll_event){EPOLLIN, {.fd = self->timer}});
    libcurl()->multi_setopt(self->multi, CURLMOPT_SOCKETFUNCTION, on_socket_change);
    libcurl()->multi_setopt(self->multi, CURLMOPT_SOCKETDATA, self);
    libcurl()->multi_setopt(self->multi, CURLMOPT_TIMERFUNCTION, on_timer_change);
    libcurl()->multi_setopt(self->multi, CURLMOPT_TIMERDATA, self);
    return self;
}

void http_pool_free(struct http_pool *self)
{
    g_autoptr(GList) running = g_hash_table_get_keys(self->members);
    for (const GList *item = running; item; item = item->next)
        http_pool_cancel(self, item->data);
    libcurl()->multi_cleanup(self->multi);
    g_hash_table_unref(self->members);
    close(self->events);
    close(self->timer);
    g_free(self);
}

bool http_pool_start(struct http_pool *self, const struct http_request *request, bool at_most_once,
                     GError **error)
{
    g_autofree struct member *member = g_new(struct member, 1);
    *member = (struct member){{.request = &member->request, .in_pool = true}, *request};
    if (!exchange_start(&member->exchange, self->multi, error))
        return false;
    CURL *easy = member->exchange.response->easy;
    libcurl()->easy_setopt(easy, CURLOPT_PRIVATE, member);
    libcurl()->easy_setopt(easy, CURLOPT_FRESH_CONNECT, (long)at_most_once);
    libcurl()->easy_setopt(easy, CURLOPT_FORBID_REUSE, (long)at_most_once);
    g_hash_table_insert(self->members, request->data, g_steal_pointer(&member));
    return true;
}

void http_pool_cancel(struct http_pool *self, const void *data)
{
    struct member *member = g_hash_table_lookup(self->members, data);
    if (member)
        http_response_free(exchange_end(&member->exchange, self->multi));
    g_hash_table_remove(self->members, data);
}

static void finish(struct http_pool *self, const CURLMsg *message, http_pool_callback *ended)
{
    struct member *member;
    libcurl()->easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &member);
    g_autoptr(GError) error = NULL;
    exchange_succeeded(&member->exchange, message->data.result, &error);
    g_autoptr(http_response) response = exchange_end(&member->exchange, self->multi);
    void *data = member->request.data;
    g_hash_table_remove(self->members, data);
    ended(response->status ? response : NULL, error, data);
}

void http_pool_advance(struct http_pool *self, http_pool_callback *ended)
{
    struct epoll_event ready[MOST_EVENTS];
    int count = epoll_wait(self->events, ready, MOST_EVENTS, 0), left;
    for (int i = 0; i < count; i++)
        if (ready[i].data.fd != self->timer)
            libcurl()->multi_socket_action(self->multi, ready[i].data.fd, 0, &left);
    if (g_get_monotonic_time() >= self->curl_due) {
        self->curl_due = WAIT_FOREVER;
        libcurl()->multi_socket_action(self->multi, CURL_SOCKET_TIMEOUT, 0, &left);
    }
    self->caller_due = WAIT_FOREVER;
    set_timer(self);
    for (const CURLMsg *message; (message = libcurl()->multi_info_read(self->multi, &left));)
        finish(self, message, ended);
}

int http_pool_descriptor(const struct http_pool *self)
{
    return self->events;
}

void http_pool_wake_at(struct http_pool *self, gint64 deadline)
{
    self->caller_due = MIN(self->caller_due, deadline);
    set_timer(self);
}
