#include "tools/workspace.h"

#include "base/file.h"

struct workspace *workspace_new(const char *root, const char *directory)
{
    struct workspace *self = g_new0(struct workspace, 1);
    self->root = g_strdup(root);
    self->directory = g_strdup(directory);
    return self;
}

void workspace_free(struct workspace *self)
{
    g_free(self->root);
    g_free(self->directory);
    g_free(self);
}

char *workspace_resolve(const struct workspace *self, const char *path)
{
    bool home = path && path[0] == '~' && (!path[1] || path[1] == '/');
    g_autofree char *full =
        g_strconcat(home ? g_get_home_dir() : "", path ? path + home : "", NULL);
    /* GLib would keep exactly two leading slashes. */
    return g_canonicalize_filename(full + MAX(strspn(full, "/"), 1) - 1, self->directory);
}

const char *workspace_shorten(const struct workspace *self, const char *path)
{
    return path_shorten(path, self->directory);
}
