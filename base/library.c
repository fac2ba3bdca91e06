#include "base/library.h"

#include "base/cli.h"

#include <dlfcn.h>

static void *require(void *found)
{
    if (!found)
        exit(cli_fail(EXIT_USAGE, "%s. Install that library, or build Stamina on this system",
                      dlerror()));
    return found;
}

void *library_open(const char *file)
{
    return require(dlopen(file, RTLD_LAZY));
}

void *library_function(void *library, const char *name)
{
    return require(dlsym(library, name));
}
