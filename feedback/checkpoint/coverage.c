#include "feedback/checkpoint/coverage.h"

#include "base/file.h"

#include <git2.h>

bool coverage_is_partial(const char *root)
{
    g_autofree char *home = realpath(g_get_home_dir(), NULL);
    return path_is_within(home ? home : "/home", root);
}

bool coverage_ignores(const struct walk_entry *entry)
{
    static const char *const caches[] = {
        "__pycache__", ".pytest_cache", ".mypy_cache",  ".ruff_cache",
        ".venv",       ".tox",          "node_modules", NULL,
    };
    return entry->ignored || (entry->kind == WALK_FOLDER && g_strv_contains(caches, entry->name));
}

struct probe {
    const char *path;
    bool ignored;
};

static enum walk_next follow(const struct walk_entry *entry, void *data)
{
    struct probe *probe = data;
    if (!path_is_within(probe->path, entry->path))
        return WALK_SKIP;
    probe->ignored = coverage_ignores(entry);
    return probe->ignored ? WALK_STOP : WALK_ON;
}

bool coverage_misses(const char *root, const char *path)
{
    struct probe probe = {path};
    return coverage_is_partial(root) ||
           (walk_tree(root, WALK_SHOW_IGNORED, follow, &probe, NULL) && probe.ignored);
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
