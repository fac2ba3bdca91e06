/* Carrying out a restore's plan: the only code of checkpoints that writes to the project. */
#include "base/error.h"
#include "base/file.h"
#include "feedback/checkpoint/listing.h"
#include "feedback/checkpoint/plan.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FOLDER_FLAGS = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC };

/* An open folder and a name in it. Each operation returns false with errno set. */
struct place {
    int folder;
    const char *name;
    const struct entry *have, *want;
    struct trees *trees;
};

typedef bool operation(const struct place *place);

bool restore_plan_verify(const struct restore_plan *self, struct trees *trees, GError **error)
{
    for (guint i = 0; i < self->changes->len; i++) {
        const struct file_change *change = &g_array_index(self->changes, struct file_change, i);
        if (entry_is_blob(&change->have))
            git_odb_object_free(trees_read(trees, &change->have.id));
        if (entry_is_blob(&change->want))
            git_odb_object_free(trees_read(trees, &change->want.id));
    }
    if (trees->damaged)
        listing_forget(trees->store);
    return trees_check(trees, error);
}

/* A folder stays if it still holds something, such as an ignored file. */
static bool remove_old(const struct place *place)
{
    int flags = S_ISDIR(place->have->mode) ? AT_REMOVEDIR : 0;
    return unlinkat(place->folder, place->name, flags) == 0 || errno == ENOENT ||
           (errno == ENOTEMPTY && !place->want->mode);
}

static bool write_scratch(const struct place *place, git_odb_object *blob)
{
    const char *bytes = git_odb_object_data(blob);
    size_t length = git_odb_object_size(blob);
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
    }
    bool done = file_write_fd(fd, bytes, length) && fchmod(fd, place->want->mode & 07777) == 0;
    return close(fd) == 0 && done;
}

static bool create_new(const struct place *place)
{
    if (S_ISDIR(place->want->mode))
        return mkdirat(place->folder, place->name, 0700) == 0;
    g_autoptr(git_odb_object) blob = trees_read(place->trees, &place->want->id);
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

static void perform(operation *operate, const struct file_change *change, struct trees *trees,
                    GError **failure)
{
    struct place place = {.have = &change->have, .want = &change->want, .trees = trees};
    place.folder =
        open_parent(trees->store->root, change->path, operate == create_new, &place.name);
    struct stat folder;
    bool unlocked = place.folder >= 0 && fstat(place.folder, &folder) == 0 &&
                    !(folder.st_mode & S_IWUSR) &&
                    fchmod(place.folder, folder.st_mode | S_IWUSR) == 0;
    if ((place.folder < 0 || !operate(&place)) && !*failure)
        error_set(failure, "cannot restore %s: %s", change->path, g_strerror(errno));
    if (unlocked)
        fchmod(place.folder, folder.st_mode);
    if (place.folder >= 0)
        close(place.folder);
}

bool restore_plan_apply(const struct restore_plan *self, struct trees *trees, GError **error)
{
    const struct file_change *changes = (struct file_change *)self->changes->data;
    guint count = self->changes->len;
    GError *failure = NULL;
    for (guint i = count; i-- > 0;) {
        guint32 have = changes[i].have.mode, want = changes[i].want.mode;
        if (have && (!want || S_ISDIR(have) != S_ISDIR(want)))
            perform(remove_old, &changes[i], trees, &failure);
    }
    for (guint i = 0; i < count; i++) {
        guint32 have = changes[i].have.mode, want = changes[i].want.mode;
        if (want && !(S_ISDIR(have) && S_ISDIR(want)))
            perform(create_new, &changes[i], trees, &failure);
    }
    for (guint i = count; i-- > 0;)
        if (S_ISDIR(changes[i].want.mode))
            perform(set_folder_mode, &changes[i], trees, &failure);
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}
