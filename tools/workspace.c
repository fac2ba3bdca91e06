#include "tools/workspace.h"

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
