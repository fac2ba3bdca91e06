#include "base/http_exchange.h"

#include "base/error.h"
#include "base/wait.h"

enum { DEFAULT_BODY_LIMIT = 16 << 20, CONNECT_SECONDS = 20 };

static size_t body_limit(const struct http_request *request)
{
    return request->body_limit ? request->body_limit : DEFAULT_BODY_LIMIT;
}

static size_t on_body(char *bytes, G_GNUC_UNUSED size_t one, size_t length, void *data)
{
    struct exchange *exchange = data;
    const struct http_request *request = exchange->request;
    struct http_response *response = exchange->response;
    libcurl()->easy_getinfo(response->easy, CURLINFO_RESPONSE_CODE, &response->status);
    if (request->receive && response->status / 100 == 2) {
        exchange->ended_early = !request->receive(response, bytes, length, request->data);
        if (exchange->in_pool)
            return exchange->ended_early ? 0 : length;
        /* curl may deliver megabytes before it returns, so read the keyboard in between. */
        wait_for(NULL, 0, 0);
        return exchange->ended_early || wait_interrupted() ? 0 : length;
    }
    exchange->too_large = response->body->len + length > body_limit(request);
    if (exchange->too_large)
        return 0;
    g_string_append_len(response->body, bytes, length);
    return length;
}

static curl_socket_t open_socket(void *data, G_GNUC_UNUSED curlsocktype purpose,
                                 struct curl_sockaddr *peer)
{
    const struct http_request *request = ((struct exchange *)data)->request;
    return request->may_connect(&peer->addr, request->data)
               ? socket(peer->family, peer->socktype | SOCK_CLOEXEC, peer->protocol)
               : CURL_SOCKET_BAD;
}

static void prepare(struct exchange *exchange)
{
    const struct http_request *request = exchange->request;
    CURL *easy = exchange->response->easy;
    libcurl()->easy_setopt(easy, CURLOPT_URL, request->url);
    libcurl()->easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    libcurl()->easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
    libcurl()->easy_setopt(easy, CURLOPT_HTTPHEADER, exchange->headers);
    libcurl()->easy_setopt(easy, CURLOPT_USERAGENT, "stamina/" STAMINA_VERSION);
    libcurl()->easy_setopt(easy, CURLOPT_UNIX_SOCKET_PATH, request->unix_socket);
    libcurl()->easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    libcurl()->easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    libcurl()->easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    /* Or else an interrupt and a timeout both wait for a name's lookup to end. */
    libcurl()->easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
    libcurl()->easy_setopt(easy, CURLOPT_ERRORBUFFER, exchange->problem);
    libcurl()->easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    libcurl()->easy_setopt(easy, CURLOPT_WRITEDATA, exchange);
    if (request->body)
        libcurl()->easy_setopt(
            easy, exchange->in_pool ? CURLOPT_COPYPOSTFIELDS : CURLOPT_POSTFIELDS, request->body);
    if (g_getenv("SSL_CERT_FILE")) /* as for a company's own certificate authority */
        libcurl()->easy_setopt(easy, CURLOPT_CAINFO, g_getenv("SSL_CERT_FILE"));
    if (request->decompresses)
        libcurl()->easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "");
    if (request->may_connect) {
        libcurl()->easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, open_socket);
        libcurl()->easy_setopt(easy, CURLOPT_OPENSOCKETDATA, exchange);
    }
    if (request->skips_proxy || http_is_loopback(request->url))
        libcurl()->easy_setopt(easy, CURLOPT_NOPROXY, "*");
}

bool exchange_start(struct exchange *exchange, CURLM *multi, GError **error)
{
    const char *const *headers = exchange->request->headers;
    for (const char *const *header = headers; header && *header; header++)
        if (strpbrk(*header, "\r\n"))
            return error_set_code(error, ERROR_DENIED, "the %.*s header holds a line break",
                                  (int)strcspn(*header, ":\r\n"), *header);
    exchange->headers = libcurl()->slist_append(NULL, "Expect:");
    for (const char *const *header = headers; header && *header; header++)
        exchange->headers = libcurl()->slist_append(exchange->headers, *header);

    struct http_response *response = exchange->response = g_new0(struct http_response, 1);
    response->easy = libcurl()->easy_init();
    response->body = g_string_new(NULL);
    response->deadline = wait_deadline(exchange->request->timeout);
    prepare(exchange);
    libcurl()->multi_add_handle(multi, response->easy);
    return true;
}

bool exchange_succeeded(const struct exchange *exchange, CURLcode code, GError **error)
{
    const char *problem = *exchange->problem ? exchange->problem : libcurl()->easy_strerror(code);
    if (code == CURLE_OK || exchange->ended_early)
        return true;
    if (wait_interrupted() && !exchange->in_pool)
        return error_set_code(error, ERROR_INTERRUPTED, "interrupted");
    if (exchange->too_large)
        return error_set(error, "the response is larger than the limit of %g MiB",
                         (double)body_limit(exchange->request) / (1 << 20));
    switch (code) {
    case CURLE_COULDNT_CONNECT:
    case CURLE_COULDNT_RESOLVE_HOST:
        return error_set_code(error, ERROR_NOT_FOUND, "%s", problem);
    case CURLE_URL_MALFORMAT:
    case CURLE_UNSUPPORTED_PROTOCOL:
        return error_set_code(error, ERROR_DENIED, "%s", problem);
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
        return error_set_code(error, ERROR_DENIED,
                              "%s (SSL_CERT_FILE names the certificates to trust)", problem);
    default:
        return error_set(error, "%s", problem);
    }
}

struct http_response *exchange_end(struct exchange *exchange, CURLM *multi)
{
    struct http_response *response = exchange->response;
    libcurl()->multi_remove_handle(multi, response->easy);
    libcurl()->easy_getinfo(response->easy, CURLINFO_RESPONSE_CODE, &response->status);
    libcurl()->easy_setopt(response->easy, CURLOPT_ERRORBUFFER, NULL);
    libcurl()->slist_free_all(exchange->headers);
    return response;
}
