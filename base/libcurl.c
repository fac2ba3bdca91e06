#include "base/libcurl.h"

#include "base/library.h"

#include <glib.h>

/* The benchmark calls this from several threads. */
const struct libcurl *libcurl(void)
{
    static struct libcurl self;
    static void *library;
    if (g_once_init_enter(&library)) {
        void *opened = library_open("libcurl.so.4");
#define FIND(name) self.name = library_function(opened, "curl_" #name);
        LIBCURL_FUNCTIONS(FIND)
        self.global_init(CURL_GLOBAL_DEFAULT);
        g_once_init_leave(&library, opened);
    }
    return &self;
}
