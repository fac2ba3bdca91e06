/* One request and its response in libcurl. Private to http.c and http_pool.c. */
#pragma once

#include "base/http.h"
#include "base/libcurl.h"

struct exchange {
    const struct http_request *request;
    /* In a pool, callbacks must not wait, and the request's strings do not outlive the start. */
    bool in_pool;
    struct http_response *response;
    struct curl_slist *headers;
    bool ended_early, too_large;
    char problem[CURL_ERROR_SIZE];
};

/* The caller has set the first two members. Unless this fails, exchange_end must follow. */
bool exchange_start(struct exchange *exchange, CURLM *multi, GError **error);

bool exchange_succeeded(const struct exchange *exchange, CURLcode code, GError **error);

/* Returns the response, which is then the caller's. */
struct http_response *exchange_end(struct exchange *exchange, CURLM *multi);
