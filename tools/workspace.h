/* The project that a session works on, as the tools see it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct workspace {
    char *root;      /* the git root, or else `directory`; both are absolute and canonical */
    char *directory; /* where the session started, and what relative paths start from */
};

typedef struct workspace workspace;
struct workspace *workspace_new(const char *root, const char *directory);
void workspace_free(struct workspace *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(workspace, workspace_free)
