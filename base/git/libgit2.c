#include "base/git/libgit2.h"

#include "base/library.h"

const struct libgit2 *libgit2(void)
{
    static struct libgit2 self;
    if (self.libgit2_init)
        return &self;
    void *library = library_open("libgit2.so." LIBGIT2_SOVERSION);
#define FIND(name) self.name = library_function(library, "git_" #name);
    LIBGIT2_FUNCTIONS(FIND)
    self.libgit2_init();
    return &self;
}
