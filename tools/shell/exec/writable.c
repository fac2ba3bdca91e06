#include "tools/shell/exec/writable.h"

#include "base/file.h"
#include "base/git/repository.h"

#include <fcntl.h>
#include <stdbool.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

static const struct usual_folder {
    const char *variable; /* moves the folder, if set */
    const char *folder;
    const char *program; /* that would create it */
    const char *parts; /* all that is writable, in a folder that also holds programs or settings */
} usual_folders[] = {
    {NULL, "/tmp"},
    {NULL, "/var/tmp"},
    {NULL, "/dev/shm"},
    {"TMPDIR", "/tmp"},
    {"XDG_CACHE_HOME", "~/.cache", "sh"},
    {"npm_config_cache", "~/.npm", "npm"},
    {"CARGO_HOME", "~/.cargo", "cargo",
     "registry git .package-cache .package-cache-mutate .global-cache"},
    {"RUSTUP_HOME", "~/.rustup"},
    {"GOMODCACHE", "~/go/pkg", "go"},
    {"GRADLE_USER_HOME", "~/.gradle", "java"},
    {"NUGET_PACKAGES", "~/.nuget", "dotnet"},
    {"CCACHE_DIR", "~/.ccache"},
    {"GOCACHE"},
    {"CARGO_TARGET_DIR"},
    {"PIP_CACHE_DIR"},
    {"UV_CACHE_DIR"},
    {"VIRTUAL_ENV"},
    {"WORKON_HOME", "~/.local/share/virtualenvs", "pipenv"},
    {NULL, "~/.m2", "java"},
    {NULL, "~/.yarn", "yarn", "berry"},
    {NULL, "~/.bun/install", "bun"},
    {NULL, "~/.local/share/pnpm/store", "pnpm"},
    {NULL, "~/.local/share/uv", "uv"},
    {NULL, "~/Library/Caches"},
};

/* Walks `path` from `folder` as the kernel would, so ".." leaves the target of a link. */
static char *follow(const char *folder, const char *path, int *links_left)
{
    char *here = g_strdup(g_path_is_absolute(path) ? "/" : folder);
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    for (char **name = names; *name; name++) {
        if (!**name)
            continue;
        g_autofree char *parent = here;
        g_autofree char *next = g_canonicalize_filename(*name, parent);
        g_autofree char *target = g_file_read_link(next, NULL);
        here = target && (*links_left)-- > 0 ? follow(parent, target, links_left)
                                             : g_steal_pointer(&next);
    }
    return here;
}

static char *locate(const char *folder, const char *path)
{
    bool at_home = path[0] == '~' && (path[1] == '/' || !path[1]);
    g_autofree char *whole = at_home ? g_build_filename(g_get_home_dir(), path + 1, NULL)
                             : g_path_is_absolute(path) ? g_strdup(path)
                                                        : g_build_filename(folder, path, NULL);
    return follow("/", whole, &(int){MOST_LINKS});
}

char *path_destination(const char *path)
{
    return locate("/", path);
}

static GStrv locate_usual(const struct usual_folder *usual)
{
    const char *moved = usual->variable ? g_getenv(usual->variable) : NULL;
    const char *path = moved && g_path_is_absolute(moved) ? moved : usual->folder;
    g_autofree char *folder = path ? path_destination(path) : NULL;
    g_auto(GStrv) parts = g_strsplit(!folder ? "" : usual->parts ? usual->parts : ".", " ", -1);
    return writable_resolve(folder, (const char *const *)parts);
}

/* It lies outside the project in a linked worktree, a submodule or a repository's subfolder. */
static char *git_folder(const char *folder)
{
    g_autoptr(repository) found = repository_find(folder);
    return found ? g_strdup(found->common) : NULL;
}

static void add_take(GPtrArray *folders, char *folder)
{
    for (guint i = 0; folder && i < folders->len; i++)
        if (path_is_within(folder, folders->pdata[i]))
            g_clear_pointer(&folder, g_free);
    if (folder)
        g_ptr_array_add(folders, folder);
}

GStrv writable_folders(const char *root, const char *const *more)
{
    GPtrArray *folders = g_ptr_array_new();
    add_take(folders, path_destination(root));
    add_take(folders, git_folder(folders->pdata[0]));
    for (; more && *more; more++)
        add_take(folders, locate(root, *more));
    for (size_t i = 0; i < G_N_ELEMENTS(usual_folders); i++) {
        g_autofree char **paths = locate_usual(&usual_folders[i]);
        for (char **path = paths; *path; path++)
            add_take(folders, *path);
    }
    g_ptr_array_add(folders, NULL);
    return (GStrv)g_ptr_array_free(folders, false);
}

GStrv writable_resolve(const char *root, const char *const *more)
{
    GPtrArray *folders = g_ptr_array_new();
    for (; more && *more; more++)
        g_ptr_array_add(folders, locate(root, *more));
    g_ptr_array_add(folders, NULL);
    return (GStrv)g_ptr_array_free(folders, false);
}

/* Of its parts, those with a leading dot are files. */
static void create_usual(const struct usual_folder *usual)
{
    g_auto(GStrv) paths = locate_usual(usual);
    for (char **path = paths; *path; path++) {
        g_autofree char *folder = g_path_get_dirname(*path);
        bool is_file = usual->parts && strrchr(*path, '/')[1] == '.';
        g_mkdir_with_parents(is_file ? folder : *path, 0777);
        int fd = is_file ? open(*path, O_RDONLY | O_CREAT | O_CLOEXEC, 0666) : -1;
        if (fd >= 0)
            close(fd);
    }
}

void writable_create(const char *root, const char *const *more)
{
    for (const struct usual_folder *at = usual_folders;
         at < usual_folders + G_N_ELEMENTS(usual_folders); at++) {
        g_autofree char *program = at->program ? g_find_program_in_path(at->program) : NULL;
        if (program)
            create_usual(at);
    }
    for (; more && *more; more++) {
        g_autofree char *folder = locate(root, *more);
        g_mkdir_with_parents(folder, 0777);
    }
}
