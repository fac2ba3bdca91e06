/* libcurl, which is loaded and initialised on first use (base/library.h). Write curl_easy_init() as
 * libcurl()->easy_init(), and list any new function here. */
#pragma once

#include <curl/curl.h>

// clang-format off
#define LIBCURL_FUNCTIONS(EACH) \
    EACH(easy_cleanup) EACH(easy_getinfo) EACH(easy_header) EACH(easy_init) EACH(easy_setopt) \
    EACH(easy_strerror) EACH(free) EACH(getdate) EACH(global_init) EACH(multi_add_handle) \
    EACH(multi_cleanup) EACH(multi_fdset) EACH(multi_info_read) EACH(multi_init) \
    EACH(multi_perform) EACH(multi_remove_handle) EACH(multi_setopt) EACH(multi_socket_action) \
    EACH(multi_timeout) EACH(slist_append) EACH(slist_free_all) EACH(url) EACH(url_cleanup) \
    EACH(url_get) EACH(url_set)
// clang-format on

struct libcurl {
#define DECLARE(name) __typeof__(curl_##name) *(name);
    LIBCURL_FUNCTIONS(DECLARE)
#undef DECLARE
};

const struct libcurl *libcurl(void);
