/* A tree is what a folder holds at one moment: a GHashTable from relative paths to struct node.
 * The content of its files and links is kept in a store, by digest. */
#pragma once

#include "feedback/tests/audit/version.h"

enum { TREE_PATH_LIMIT = 300000 };

struct node {
    guint32 mode;    /* as from stat; a folder has no permission bits */
    bool is_local;   /* it is ignored, or only linked to: a worktree's change to it never lands */
    char digest[41]; /* "" for a folder */
};

struct tree_store {
    char *folder;
    GHashTable *scanned; /* by absolute path, so that a file that is unchanged is not read again */
};

void tree_store_init(struct tree_store *self, const char *folder);
void tree_store_clear(struct tree_store *self);

/* Keeps a file or a link, and describes it in `node`. */
bool tree_store_put(struct tree_store *self, const struct version *version, struct node *node,
                    GError **error);

/* The version of `node`, which may be NULL. Its bytes are NULL for a folder, or if lost. */
struct version tree_store_get(const struct tree_store *self, const struct node *node);

GHashTable *tree_new(void);
GHashTable *tree_copy(GHashTable *tree);
void tree_set(GHashTable *tree, const char *path, const struct node *node); /* NULL removes */

/* Either may be NULL, for a path that is absent. */
bool node_equal(const struct node *a, const struct node *b);

/* The caller's sorted list of the paths that differ, which it borrows from the trees. */
GPtrArray *tree_compare(GHashTable *a, GHashTable *b);

/* Changes what is in `folder` from one tree to the other. It follows no link, and a folder that
 * still holds something stays. */
bool tree_apply(const struct tree_store *store, const char *folder, GHashTable *from,
                GHashTable *to, GError **error);

bool tree_save(GHashTable *tree, const char *file, GError **error);
GHashTable *tree_load(const char *file); /* NULL if it is missing or damaged */

/* scan.c: the project as a worktree is to have it. Build output and caches are left out. A link to
 * the project stands in for dependencies, for what is too large and for what the model may not
 * read, so that no copy of a secret is made. */
GHashTable *tree_of_project(struct tree_store *store, const char *project, GError **error);

/* scan.c: a worktree that began as `base`, whose local nodes are taken to be unchanged. */
GHashTable *tree_of_worktree(struct tree_store *store, const char *worktree, GHashTable *base,
                             GError **error);
