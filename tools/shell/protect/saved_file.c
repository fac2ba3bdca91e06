#include "tools/shell/protect/saved_file.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { BLOCK = 65536, ALWAYS_SAVED = 65536, PERMISSIONS = 07777 };

struct file_store {
    char *folder;
    int fd;
    gint64 length;
    GHashTable *files; /* a set, by stamp, so that hard links are saved once */
};

static guint hash_stamp(const void *file)
{
    return ((const struct saved_file *)file)->status.st_ino;
}

static bool same_time(struct timespec a, struct timespec b)
{
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

static bool same_inode(const struct stat *a, const struct stat *b)
{
    return a->st_ino == b->st_ino && a->st_dev == b->st_dev;
}

static bool same_version(const struct stat *a, const struct stat *b)
{
    return same_inode(a, b) && a->st_size == b->st_size && same_time(a->st_mtim, b->st_mtim);
}

static gboolean same_stamp(const void *first, const void *second)
{
    const struct saved_file *a = first, *b = second;
    return same_version(&a->status, &b->status) && same_time(a->status.st_ctim, b->status.st_ctim);
}

static void free_file(void *file)
{
    g_free(((struct saved_file *)file)->link);
    g_free(file);
}

struct file_store *file_store_new(const char *folder)
{
    struct file_store *self = g_new(struct file_store, 1);
    *self = (struct file_store){g_strdup(folder), -1, 0,
                                g_hash_table_new_full(hash_stamp, same_stamp, free_file, NULL)};
    return self;
}

void file_store_free(struct file_store *self)
{
    if (self->fd >= 0)
        close(self->fd);
    g_hash_table_unref(self->files);
    g_free(self->folder);
    g_free(self);
}

static bool copy(int from, gint64 offset, gint64 length, int to)
{
    char block[BLOCK];
    for (ssize_t count; length > 0; offset += count, length -= count)
        if ((count = pread(from, block, MIN(length, BLOCK), offset)) <= 0 ||
            !file_write_fd(to, block, count))
            return false;
    return true;
}

static bool open_store(struct file_store *self)
{
    if (self->fd >= 0)
        return true;
    g_autofree char *path = g_build_filename(self->folder, "saved-XXXXXX", NULL);
    g_mkdir_with_parents(self->folder, 0700);
    self->fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    return self->fd >= 0 && unlink(path) == 0;
}

static gint64 save_content(struct file_store *self, const char *path, gint64 size)
{
    bool fits = size <= SAVED_FILE_LIMIT && self->length + size <= SAVED_TOTAL_LIMIT;
    if ((!fits && size > ALWAYS_SAVED) || !open_store(self))
        return -1;
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return -1;
    bool saved = lseek(self->fd, self->length, SEEK_SET) >= 0 && copy(fd, 0, size, self->fd);
    close(fd);
    return saved ? (self->length += size) - size : -1;
}

const struct saved_file *file_store_save(struct file_store *self, const char *path)
{
    struct saved_file now = {.offset = -1};
    if (lstat(path, &now.status) < 0 ||
        !(S_ISREG(now.status.st_mode) || S_ISLNK(now.status.st_mode)))
        return NULL;
    struct saved_file *file = g_hash_table_lookup(self->files, &now);
    if (file)
        return file;
    if (S_ISLNK(now.status.st_mode))
        now.link = g_file_read_link(path, NULL);
    else
        now.offset = save_content(self, path, now.status.st_size);
    g_hash_table_add(self->files, file = g_memdup2(&now, sizeof now));
    return file;
}

GString *file_store_content(const struct file_store *self, const struct saved_file *file)
{
    if (file->offset < 0)
        return NULL;
    g_autoptr(GString) bytes = g_string_set_size(g_string_new(NULL), file->status.st_size);
    bool whole = pread(self->fd, bytes->str, bytes->len, file->offset) == (ssize_t)bytes->len;
    return whole ? g_steal_pointer(&bytes) : NULL;
}

bool file_store_equal(const struct file_store *self, const struct saved_file *a,
                      const struct saved_file *b)
{
    if (a == b || !a || !b)
        return a == b;
    if (a->link || b->link)
        return text_equal(a->link, b->link);
    if ((a->status.st_mode ^ b->status.st_mode) & S_IXUSR || a->status.st_size != b->status.st_size)
        return false;
    g_autoptr(GString) first = file_store_content(self, a), second = file_store_content(self, b);
    return first && second ? g_string_equal(first, second) : same_version(&a->status, &b->status);
}

/* A file that was overwritten is mended in place, since its hard links were overwritten too. */
static int open_to_restore(const struct saved_file *file, const char *path)
{
    struct stat now;
    bool in_place =
        lstat(path, &now) == 0 && S_ISREG(now.st_mode) && same_inode(&now, &file->status);
    int fd = in_place ? open(path, O_WRONLY | O_TRUNC | O_NOFOLLOW | O_CLOEXEC) : -1;
    if (fd >= 0)
        return fd;
    file_remove_tree(path);
    return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

bool file_store_restore(const struct file_store *self, const struct saved_file *file,
                        const char *path)
{
    if (!file)
        return unlink(path) == 0 || errno == ENOENT;
    if (!file->link && file->offset < 0)
        return false;
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0777);
    if (file->link) {
        file_remove_tree(path);
        return symlink(file->link, path) == 0;
    }
    int fd = open_to_restore(file, path);
    if (fd < 0)
        return false;
    bool restored = copy(self->fd, file->offset, file->status.st_size, fd) &&
                    fchmod(fd, file->status.st_mode & PERMISSIONS) == 0;
    return close(fd) == 0 && restored;
}
