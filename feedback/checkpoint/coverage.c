#include "feedback/checkpoint/coverage.h"

#include "base/file.h"

#include <git2.h>

bool coverage_is_partial(const char *root)
{
    g_autofree char *home = realpath(g_get_home_dir(), NULL);
    return path_is_within(home ? home : "/home", root);
}

static const char *const caches[] = {
    "__pycache__", ".pytest_cache", ".mypy_cache",  ".ruff_cache",
    ".venv",       ".tox",          "node_modules", NULL,
};

bool coverage_ignores(const struct walk_entry *entry)
{
    return entry->ignored || (entry->kind == WALK_FOLDER && g_strv_contains(caches, entry->name));
}

bool coverage_misses(const char *root, const char *path)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    for (char **name = names; *name && name[1]; name++)
        if (g_strv_contains(caches, *name))
            return true;
    return coverage_is_partial(root) || walk_ignores(root, path);
}

bool coverage_want(GHashTable *wanted, const char *path)
{
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++)
        g_hash_table_add(wanted, g_strndup(path, slash - path));
    return g_hash_table_add(wanted, g_strdup(path));
}

void tracked_init(struct tracked *self, const char *root)
{
    g_autofree char *folder = g_build_filename(root, ".git", NULL);
    g_autofree char *link = file_read_text(folder, PATH_MAX, NULL); /* in a linked worktree */
    if (link && g_str_has_prefix(link, "gitdir: ")) {
        g_free(folder);
        folder = g_canonicalize_filename(g_strchomp(link) + strlen("gitdir: "), root);
    }
    *self = (struct tracked){g_build_filename(folder, "index", NULL)};
}

void tracked_clear(struct tracked *self)
{
    git_index_free(self->index);
    if (self->opened)
        git_libgit2_shutdown();
    g_free(self->path);
}

bool tracked_has(struct tracked *self, const struct walk_entry *entry)
{
    if (!self->opened) {
        self->opened = git_libgit2_init() > 0;
        git_index_open(&self->index, self->path);
    }
    if (!self->index)
        return false;
    if (entry->kind != WALK_FOLDER)
        return git_index_find(NULL, self->index, entry->path) == 0;
    g_autofree char *prefix = g_strconcat(entry->path, "/", NULL);
    return git_index_find_prefix(NULL, self->index, prefix) == 0;
}
