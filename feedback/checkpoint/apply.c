/* Carrying out a restore's plan: the only code of checkpoints that writes to the project. */
#include "base/file.h"
#include "base/xattr.h"
#include "feedback/checkpoint/listing.h"
#include "feedback/checkpoint/restore_plan.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FOLDER_FLAGS = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC };

struct applier {
    struct restore_plan *plan;
    struct trees *trees;
    GHashTable *failed; /* the paths */

    /* The files that had several hard links at the target. */
    GHashTable *inodes; /* by path, the inode in decimal */
    GHashTable *links;  /* by inode, a path that has it still, or else the first */
};

/* An open folder and a name in it. Each operation returns false with errno set. */
struct place {
    int folder;
    const char *name, *path;
    const struct entry *have, *want;
    const struct applier *applier;
};

typedef bool operation(const struct place *place);

bool restore_plan_verify(const struct restore_plan *self, struct trees *trees, GError **error)
{
    for (guint i = 0; i < self->changes->len; i++) {
        const struct file_change *change = change_at(self, i);
        if (entry_is_blob(&change->have))
            libgit2()->odb_object_free(trees_read(trees, &change->have.id));
        if (entry_is_blob(&change->want))
            libgit2()->odb_object_free(trees_read(trees, &change->want.id));
    }
    if (trees->damaged)
        stat_cache_remove(trees->store);
    return trees_check(trees, error);
}

static char *path_in_project(const struct applier *applier, const char *relative)
{
    return g_build_filename(applier->trees->store->root, relative, NULL);
}

static bool holds(int folder, const char *name, const struct entry *entry)
{
    g_autoptr(GString) content = g_string_new(NULL);
    struct entry found = entry_read(folder, name, G_MAXINT32, content);
    return entry_equal(&found, entry);
}

/* The user may have saved the file since the last snapshot. */
static bool is_as_planned(const struct place *place)
{
    g_autoptr(GString) content = g_string_new(NULL);
    struct entry found = entry_read(place->folder, place->name, G_MAXINT32, content);
    errno = EBUSY;
    return !found.mode || S_ISDIR(found.mode) || entry_equal(&found, place->have);
}

/* A folder stays if it still holds something, but not for the sake of Python's compiled files. */
static bool remove_old(const struct place *place)
{
    if (!S_ISDIR(place->have->mode))
        return is_as_planned(place) &&
               (unlinkat(place->folder, place->name, 0) == 0 || errno == ENOENT);
    g_autofree char *cache =
        g_build_filename(place->applier->trees->store->root, place->path, "__pycache__", NULL);
    file_remove_tree(cache);
    return unlinkat(place->folder, place->name, AT_REMOVEDIR) == 0 || errno == ENOENT ||
           (errno == ENOTEMPTY && !place->want->mode);
}

static bool has_inode(int folder, const char *name, const char *inode)
{
    struct stat status;
    return inode && fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           S_ISREG(status.st_mode) && status.st_ino == g_ascii_strtoull(inode, NULL, 10);
}

/* It is the only way to keep a hard link, but unlike a rename it is not one step. */
static bool write_in_place(const struct place *place, git_odb_object *blob)
{
    fchmodat(place->folder, place->name, (place->have->mode & 07777) | S_IWUSR, 0);
    int fd = openat(place->folder, place->name, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return false;
    size_t length = libgit2()->odb_object_size(blob);
    bool done = file_write_fd(fd, libgit2()->odb_object_data(blob), length) &&
                ftruncate(fd, length) == 0 && fchmod(fd, place->want->mode & 07777) == 0;
    return close(fd) == 0 && done;
}

static bool write_scratch(const struct place *place, git_odb_object *blob)
{
    const char *bytes = libgit2()->odb_object_data(blob);
    size_t length = libgit2()->odb_object_size(blob);
    if (S_ISLNK(place->want->mode)) {
        g_autofree char *target = g_strndup(bytes, length);
        return symlinkat(target, place->folder, RESTORE_SCRATCH) == 0;
    }
    int fd = openat(place->folder, RESTORE_SCRATCH, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return false;
    struct stat old;
    if (fstatat(place->folder, place->name, &old, AT_SYMLINK_NOFOLLOW) == 0) {
        G_GNUC_UNUSED int refused = fchown(fd, old.st_uid, old.st_gid);
        g_autofree char *path = path_in_project(place->applier, place->path);
        if (S_ISREG(old.st_mode))
            xattr_copy(path, fd);
    }
    bool done = file_write_fd(fd, bytes, length) && fchmod(fd, place->want->mode & 07777) == 0;
    return close(fd) == 0 && done;
}

static bool create_new(const struct place *place)
{
    if (S_ISDIR(place->want->mode))
        return mkdirat(place->folder, place->name, 0700) == 0 || errno == EEXIST;
    g_autoptr(git_odb_object) blob = trees_read(place->applier->trees, &place->want->id);
    const char *inode = g_hash_table_lookup(place->applier->inodes, place->path);
    if (blob && S_ISREG(place->want->mode) && has_inode(place->folder, place->name, inode))
        return holds(place->folder, place->name, place->want) ||
               (is_as_planned(place) && write_in_place(place, blob));
    if (!is_as_planned(place))
        return false;
    unlinkat(place->folder, RESTORE_SCRATCH, 0);
    if (blob && write_scratch(place, blob) &&
        renameat(place->folder, RESTORE_SCRATCH, place->folder, place->name) == 0)
        return true;
    int cause = blob ? errno : EIO;
    unlinkat(place->folder, RESTORE_SCRATCH, 0);
    errno = cause;
    return false;
}

static bool set_folder_mode(const struct place *place)
{
    int fd = openat(place->folder, place->name, FOLDER_FLAGS);
    if (fd < 0)
        return false;
    bool done = fchmod(fd, place->want->mode & 07777) == 0;
    close(fd);
    return done;
}

/* Name by name, so that a link put in a folder's place leads nowhere. */
static int open_parent(const char *root, const char *path, bool create, const char **name)
{
    int folder = open(root, FOLDER_FLAGS & ~O_NOFOLLOW);
    *name = path;
    for (const char *slash; folder >= 0 && (slash = strchr(*name, '/')); *name = slash + 1) {
        g_autofree char *part = g_strndup(*name, slash - *name);
        if (create)
            mkdirat(folder, part, 0777);
        errno = EINVAL;
        int inner = strcmp(part, "..") == 0 ? -1 : openat(folder, part, FOLDER_FLAGS);
        close(folder);
        folder = inner;
    }
    return folder;
}

/* Joins a link that the agent's command split, if both names have the same content again. The
 * inode's number proves nothing here, since a file that was just restored may have got it. */
static bool link_again(const struct place *place)
{
    const struct applier *applier = place->applier;
    const char *inode = g_hash_table_lookup(applier->inodes, place->path), *name;
    const char *other = g_hash_table_lookup(applier->links, inode);
    if (g_str_equal(other, place->path))
        return true;
    int folder = open_parent(applier->trees->store->root, other, false, &name);
    if (folder < 0)
        return true;
    if (holds(folder, name, place->want) &&
        linkat(folder, name, place->folder, RESTORE_SCRATCH, 0) == 0)
        renameat(place->folder, RESTORE_SCRATCH, place->folder, place->name);
    unlinkat(place->folder, RESTORE_SCRATCH, 0);
    close(folder);
    return true;
}

static void perform(struct applier *self, operation *operate, const struct file_change *change)
{
    if (g_hash_table_contains(self->failed, change->path))
        return;
    struct place place = {.path = change->path, &change->have, &change->want, self};
    place.folder =
        open_parent(self->trees->store->root, change->path, operate == create_new, &place.name);
    struct stat folder;
    bool unlocked = place.folder >= 0 && fstat(place.folder, &folder) == 0 &&
                    !(folder.st_mode & S_IWUSR) &&
                    fchmod(place.folder, folder.st_mode | S_IWUSR) == 0;
    if (place.folder < 0 || !operate(&place)) {
        restore_plan_omit(self->plan, change->path, true,
                          errno == EBUSY ? "it changed during the restore" : g_strerror(errno));
        g_hash_table_add(self->failed, change->path);
    }
    if (unlocked)
        fchmod(place.folder, folder.st_mode);
    if (place.folder >= 0)
        close(place.folder);
}

/* The tables borrow their strings from `list`. */
static void index_links(struct applier *self, GString *list)
{
    for (char *inode = list->str, *next; inode < list->str + list->len; inode = next) {
        next = inode + strlen(inode) + 1;
        char *path = strchr(inode, ' ');
        if (!path)
            continue;
        *path++ = '\0';
        g_hash_table_insert(self->inodes, path, inode);
        g_autofree char *absolute = path_in_project(self, path);
        if (!g_hash_table_contains(self->links, inode) || has_inode(AT_FDCWD, absolute, inode))
            g_hash_table_insert(self->links, inode, path);
    }
}

static void perform_all(struct applier *self, const struct file_change *changes, guint count)
{
    for (guint i = count; i-- > 0;) {
        guint32 have = changes[i].have.mode, want = changes[i].want.mode;
        if (have && (!want || S_ISDIR(have) != S_ISDIR(want)))
            perform(self, remove_old, &changes[i]);
    }
    for (guint i = 0; i < count; i++) {
        guint32 have = changes[i].have.mode, want = changes[i].want.mode;
        if (want && !(S_ISDIR(have) && S_ISDIR(want)))
            perform(self, create_new, &changes[i]);
    }
    for (guint i = 0; i < count; i++)
        if (S_ISREG(changes[i].want.mode) && g_hash_table_contains(self->inodes, changes[i].path))
            perform(self, link_again, &changes[i]);
    for (guint i = count; i-- > 0;)
        if (S_ISDIR(changes[i].want.mode))
            perform(self, set_folder_mode, &changes[i]);
}

void restore_plan_apply(struct restore_plan *self, struct trees *trees)
{
    g_autoptr(GString) list = oid_is_zero(&self->hard_links)
                                  ? g_string_new(NULL)
                                  : trees_content(trees, &self->hard_links);
    g_autoptr(GHashTable) failed = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) inodes = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) links = g_hash_table_new(g_str_hash, g_str_equal);
    struct applier applier = {self, trees, failed, inodes, links};
    index_links(&applier, list);
    perform_all(&applier, (struct file_change *)self->changes->data, self->changes->len);
    for (guint i = self->changes->len; i-- > 0;)
        if (g_hash_table_remove(failed, change_at(self, i)->path))
            g_array_remove_index(self->changes, i);
}
