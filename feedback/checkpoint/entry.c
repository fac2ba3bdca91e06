#include "feedback/checkpoint/entry.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

const struct entry entry_excluded = {MODE_UNSAVED, {"ignored"}};

struct stamp stamp_of(const struct stat *status)
{
    const guint64 second = 1000000000;
    return (struct stamp){status->st_ino, status->st_size,
                          status->st_mtim.tv_sec * second + status->st_mtim.tv_nsec,
                          status->st_ctim.tv_sec * second + status->st_ctim.tv_nsec};
}

bool stamp_equal(const struct stamp *a, const struct stamp *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

struct entry entry_unsaved(const struct stamp *stamp)
{
    return (struct entry){MODE_UNSAVED, oid_of(GIT_OBJECT_COMMIT, stamp, sizeof *stamp)};
}

bool entry_equal(const struct entry *a, const struct entry *b)
{
    return a->mode == b->mode && oid_equal(&a->id, &b->id);
}

bool entry_same_version(const struct entry *a, const struct entry *b)
{
    return S_ISDIR(a->mode) ? a->mode == b->mode : entry_equal(a, b);
}

bool entry_is_excluded(const struct entry *entry)
{
    return entry_equal(entry, &entry_excluded);
}

bool entry_is_blob(const struct entry *entry)
{
    return S_ISREG(entry->mode) || S_ISLNK(entry->mode);
}

guint32 entry_tree_mode(const struct entry *entry)
{
    return entry->ignored && S_ISREG(entry->mode) ? S_IFSOCK | (entry->mode & ~S_IFMT)
                                                  : entry->mode;
}

struct entry entry_from_tree(const git_tree_entry *source)
{
    if (!source)
        return (struct entry){MODE_ABSENT};
    guint32 mode = libgit2()->tree_entry_filemode_raw(source);
    return (struct entry){S_ISSOCK(mode) ? S_IFREG | (mode & ~S_IFMT) : mode,
                          *libgit2()->tree_entry_id(source), S_ISSOCK(mode)};
}

/* To the end, since the file may have grown after its size was taken. */
static bool read_to_end(int fd, size_t size, guint64 limit, GString *content)
{
    for (size_t done = 0; done <= limit;) {
        size_t space = MAX(size, done) + 4096;
        ssize_t count = read(fd, g_string_set_size(content, space)->str + done, space - done);
        if (count < 0)
            return false;
        done += count;
        if (count == 0 || done == size)
            return g_string_truncate(content, done);
    }
    return false;
}

bool entry_read_content(int folder, const char *name, guint32 mode, size_t size, guint64 limit,
                        GString *content)
{
    if (S_ISLNK(mode)) {
        char *target = g_string_set_size(content, PATH_MAX)->str;
        ssize_t length = readlinkat(folder, name, target, PATH_MAX);
        return length >= 0 && g_string_truncate(content, length);
    }
    int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool done = read_to_end(fd, size, limit, content);
    close(fd);
    return done;
}

struct entry entry_read(int folder, const char *name, guint64 limit, GString *content)
{
    struct stat status;
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return errno == ENOENT || errno == ENOTDIR ? (struct entry){MODE_ABSENT}
                                                   : entry_unsaved(&(struct stamp){0});
    struct entry entry = {S_ISLNK(status.st_mode) ? S_IFLNK : status.st_mode};
    struct stamp stamp = stamp_of(&status);
    if (S_ISDIR(entry.mode))
        return entry;
    if (!entry_is_blob(&entry) || stamp.size > limit ||
        !entry_read_content(folder, name, entry.mode, stamp.size, limit, content))
        return entry_unsaved(&stamp);
    entry.id = oid_of(GIT_OBJECT_BLOB, content->str, content->len);
    return entry;
}
