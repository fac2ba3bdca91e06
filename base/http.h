/* An HTTP client that waits in wait_for. It keeps its connections open between requests, and serves
 * one thread at a time. It follows no redirect, so an API key stays with its host. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/socket.h>

struct http_response {
    long status;
    GString *body;   /* empty if `receive` was given the body */
    gint64 deadline; /* `receive` may move it */
    void *easy;      /* private: the libcurl handle, which holds the headers */
};

struct http_request {
    const char *method; /* NULL: POST with a body, GET without */
    const char *url;
    const char *const *headers; /* "Name: value" each, then NULL */
    const char *body;
    const char *unix_socket; /* connect here instead of to the URL's host */
    double timeout;          /* seconds for the whole exchange; 0: none */
    size_t body_limit;       /* for the response's `body`; 0: 16 MiB */
    bool decompresses;       /* asks for a compressed body; the limit is on what that becomes */
    bool skips_proxy;

    /* If set, is asked about each address before a socket is opened for it. */
    bool (*may_connect)(const struct sockaddr *peer, void *data);

    /* If set, gets the body of a 2xx response as it arrives. Returning false ends the
     * exchange early, which is not a failure. */
    bool (*receive)(struct http_response *response, const char *bytes, size_t length, void *data);
    void *data;
};

typedef struct http http;
struct http *http_new(void);
void http_free(struct http *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(http, http_free)

typedef struct http_response http_response;
void http_response_free(struct http_response *response);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(http_response, http_response_free)

/* A response of any status, or NULL. The error's code is ERROR_TIMED_OUT, ERROR_INTERRUPTED,
 * ERROR_NOT_FOUND (nothing to connect to), ERROR_DENIED (a bad URL, header or certificate,
 * which no retry fixes) or ERROR_FAILED. */
struct http_response *http_send(struct http *client, const struct http_request *request,
                                GError **error);

/* The value of a header, borrowed from `response`. NULL if either is absent. */
const char *http_header(const struct http_response *response, const char *name);

bool http_is_loopback(const char *url);
