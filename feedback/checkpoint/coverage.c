#include "feedback/checkpoint/coverage.h"

#include "base/file.h"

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
