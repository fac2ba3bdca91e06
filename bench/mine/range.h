/* A stretch of a git history along first parents, so that a merge is one change. The files of each
 * commit are split into tests and code by their paths. The repository is only read.
 * Trees and texts that are returned are the caller's. */
#pragma once

#include "base/pattern.h"

enum { RANGE_COMMIT_LIMIT = 100000, RANGE_TEXT_LIMIT = 1 << 20 };

enum file_kinds { FILES_CODE = 1, FILES_TESTS = 2, FILES_ALL = FILES_CODE | FILES_TESTS };

struct commit {
    char *id;
    char *code_checksum, *tests_checksum; /* NULL until range_checksum */
};

typedef struct commit_range {
    char *git_folder;
    char *top;          /* of the work tree; `git_folder` if it has none */
    GPtrArray *commits; /* oldest first: the start, then the commits of the range */
    struct pattern *test_files;
    char *index; /* a scratch file, in place of the repository's own index */
} commit_range;

/* `test_files` is a regular expression for paths. `scratch` is a folder that outlives it. */
struct commit_range *range_open(const char *repository, const char *range, const char *test_files,
                                const char *scratch, GError **error);
void range_free(struct commit_range *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(commit_range, range_free)

/* A commit's files, in order: each path, with "MODE blob ID". Submodules are left out. */
GTree *range_files(const struct commit_range *self, const struct commit *commit,
                   enum file_kinds kinds, GError **error);

/* The files of `files` that `others` lacks, or has in another version. */
GTree *files_changed(GTree *files, GTree *others);

/* Fills in the commit's checksums, unless it has them. */
bool range_checksum(const struct commit_range *self, struct commit *commit, GError **error);

/* Writes some of the commit's `files` into `folder`, which is emptied first. */
bool range_export(const struct commit_range *self, const struct commit *commit, GTree *files,
                  const char *folder, GError **error);

/* The text of one of `files`. It is empty if there is none, or if it is binary or too long. */
char *range_text(const struct commit_range *self, GTree *files, const char *path);

/* What git prints, given `words`, which end with NULL. */
char *range_git(const struct commit_range *self, const char *const *words, GError **error);

/* NOLINTBEGIN(bugprone-macro-parentheses): `file` is being declared. */
#define files_foreach(file, files)                                                                 \
    for (GTreeNode *file = g_tree_node_first(files); file; (file) = g_tree_node_next(file))
/* NOLINTEND(bugprone-macro-parentheses) */
