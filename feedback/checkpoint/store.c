#include "feedback/checkpoint/store.h"

#include "base/error.h"
#include "base/file.h"
#include "base/git/libgit2.h"
#include "base/wait.h"
#include "context/log/state_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <git2/sys/odb_backend.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { ABANDONED_SECONDS = 30 * 24 * 3600 };

char *store_file(const struct store *self, const char *name)
{
    return g_build_filename(self->path, name, NULL);
}

static bool take_lock(struct store *self, bool block, GError **error)
{
    self->lock = open(self->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    while (flock(self->lock, LOCK_EX | (block ? 0 : LOCK_NB)) < 0) {
        if (errno != EWOULDBLOCK)
            return error_set_errno(error, "cannot lock %s", self->path);
        if (!wait_sleep(0.01))
            return error_set_code(error, ERROR_INTERRUPTED, "interrupted");
    }
    return true;
}

/* With these two, git itself can read the store. */
static bool add_git_files(const struct store *self, GError **error)
{
    g_autofree char *head = store_file(self, "HEAD"), *refs = store_file(self, "refs");
    if (mkdir(refs, 0700) < 0)
        return true;
    store_remove_abandoned(self);
    return file_write(head, "ref: refs/heads/none\n", -1, 0600, error);
}

char *store_path(const char *root)
{
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, root, -1);
    g_autofree char *name = g_strdup_printf("checkpoints/%.16s", hash);
    return state_path(name);
}

void store_adopt(const char *root, const char *former)
{
    if (!g_path_is_absolute(former) || access(former, F_OK) == 0)
        return;
    g_autofree char *old = store_path(former), *path = store_path(root);
    g_autofree char *parent = g_path_get_dirname(former);
    if (rename(old, path) < 0 && errno == ENOENT)
        store_adopt(root, parent);
}

struct store *store_open(const char *root, const struct store_limits *limits, bool block,
                         GError **error)
{
    g_autoptr(store) self = g_new(struct store, 1);
    *self = (struct store){root, limits, store_path(root), .lock = -1};
    self->packs = store_file(self, "objects/pack");
    if (block || access(self->path, F_OK) < 0)
        state_follow_move(root, store_path, true);
    if (g_mkdir_with_parents(self->packs, 0700) < 0) {
        error_set_errno(error, "cannot create %s", self->packs);
        return NULL;
    }
    return take_lock(self, block, error) && add_git_files(self, error) ? g_steal_pointer(&self)
                                                                       : NULL;
}

void store_close(struct store *self)
{
    if (!self)
        return;
    if (self->lock >= 0)
        close(self->lock);
    g_free(self->path);
    g_free(self->packs);
    g_free(self);
}

static GPtrArray *list_folder(const char *path)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        g_ptr_array_add(paths, g_build_filename(path, name, NULL));
    return paths;
}

GPtrArray *store_list(const struct store *self, const char *name)
{
    g_autofree char *path = store_file(self, name);
    return list_folder(path);
}

GPtrArray *store_object_files(const struct store *self)
{
    g_autoptr(GPtrArray) folders = store_list(self, "objects");
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < folders->len; i++)
        g_ptr_array_extend_and_steal(paths, list_folder(folders->pdata[i]));
    return paths;
}

/* Straight to the backend, because git_odb_write would first open every pack to look for it. */
bool store_add_blob(const struct store *self, const git_oid *id, const GString *content)
{
    g_autofree char *objects = store_file(self, "objects");
    git_odb_backend *loose;
    if (libgit2()->odb_backend_loose(&loose, objects, 1, false, 0700, 0600) < 0)
        return false;
    bool done = loose->exists(loose, id) ||
                loose->write(loose, id, content->str, content->len, GIT_OBJECT_BLOB) == 0;
    loose->free(loose);
    return done;
}

void store_sync(const struct store *self)
{
    g_autoptr(GPtrArray) paths = store_list(self, "objects/pack");
    g_ptr_array_add(paths, g_strdup(self->packs));
    g_ptr_array_add(paths, store_file(self, "journal"));
    for (guint i = 0; i < paths->len; i++) {
        int fd = open(paths->pdata[i], O_RDONLY | O_CLOEXEC);
        if (fd >= 0) {
            fsync(fd);
            close(fd);
        }
    }
}

bool store_has_room(const struct store *self, guint64 bytes, GError **error)
{
    struct statvfs disk;
    if (fstatvfs(self->lock, &disk) < 0 ||
        (guint64)disk.f_bavail * disk.f_frsize >= bytes + self->limits->free_bytes)
        return true;
    return error_set(error,
                     "the disk that holds %s is nearly full; free some space, or lower "
                     "checkpoints.min_free_mb",
                     self->path);
}

void store_remove_abandoned(const struct store *self)
{
    g_autofree char *parent = g_path_get_dirname(self->path);
    g_autoptr(GPtrArray) stores = list_folder(parent);
    for (guint i = 0; i < stores->len; i++) {
        g_autofree char *journal = g_build_filename(stores->pdata[i], "journal", NULL);
        int lock = open(stores->pdata[i], O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (lock < 0)
            continue;
        struct stat status;
        if (flock(lock, LOCK_EX | LOCK_NB) == 0 && stat(journal, &status) == 0 &&
            time(NULL) - status.st_mtime > ABANDONED_SECONDS)
            file_remove_tree(stores->pdata[i]);
        close(lock);
    }
}
