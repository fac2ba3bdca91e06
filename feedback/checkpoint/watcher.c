#include "feedback/checkpoint/watcher.h"

#include "base/file.h"

#include <errno.h>
#include <linux/magic.h>
#include <sys/inotify.h>
#include <sys/vfs.h>
#include <unistd.h>

void watcher_clear(struct watcher *self)
{
    if (self->fd >= 0)
        close(self->fd);
    self->fd = -1;
}

/* A write through a memory map has no event but the close. */
enum {
    EVENTS = IN_MODIFY | IN_ATTRIB | IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MOVE |
             IN_DELETE_SELF | IN_MOVE_SELF | IN_DONT_FOLLOW | IN_EXCL_UNLINK,
    ZFS_MAGIC = 0x2FC12FC1,
};

/* The user's editor needs watches too, and all programs share one limit. */
static guint share_of_watches(void)
{
    g_autoptr(GString) limit = file_read("/proc/sys/fs/inotify/max_user_watches", 100, NULL);
    return limit ? g_ascii_strtoull(limit->str, NULL, 10) / 4 : 0;
}

void watcher_init(struct watcher *self)
{
    *self = (struct watcher){inotify_init1(IN_NONBLOCK | IN_CLOEXEC), share_of_watches(), true};
}

/* On any other, such as NFS or a folder that a container's host shares, changes have no event. */
static bool is_local(const struct statfs *system)
{
    static const guint32 local[] = {
        EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC,       BTRFS_SUPER_MAGIC, F2FS_SUPER_MAGIC,
        ZFS_MAGIC,        OVERLAYFS_SUPER_MAGIC, TMPFS_MAGIC,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(local); i++)
        if ((guint32)system->f_type == local[i])
            return true;
    return false;
}

void watcher_add(struct watcher *self, const char *folder, const char *relative)
{
    if (!self || self->fd < 0)
        return;
    g_autofree char *path = g_build_filename(folder, relative, NULL);
    struct statfs system;
    if (statfs(path, &system) == 0 && !is_local(&system))
        self->left = 0;
    /* What is gone or unreadable will come back only with an event in the folder around it. */
    if (!self->left-- || (inotify_add_watch(self->fd, path, EVENTS) < 0 && errno != ENOENT &&
                          errno != ENOTDIR && errno != EACCES))
        watcher_clear(self);
}

/* Reads all events. Those for `name` in the watched `folder` do not count, and nor do those for a
 * file that came and went there. */
static void read_events(struct watcher *self, int folder, const char *name)
{
    g_autofree char *temporary = NULL;
    _Alignas(struct inotify_event) char block[16384];
    for (ssize_t length; self->fd >= 0 && (length = read(self->fd, block, sizeof block)) > 0;) {
        for (const char *at = block; at < block + length;) {
            const struct inotify_event *event = (const void *)at;
            at += sizeof *event + event->len;
            bool is_beside = name && event->wd == folder && event->len;
            if (is_beside && g_str_equal(event->name, name))
                continue;
            if (is_beside && !temporary && event->mask == IN_CREATE)
                temporary = g_strdup(event->name);
            else if (!is_beside || g_strcmp0(temporary, event->name) != 0)
                self->changed = true;
            else if (event->mask & (IN_MOVED_FROM | IN_DELETE))
                g_clear_pointer(&temporary, g_free);
        }
    }
    self->changed |= temporary != NULL;
}

void watcher_discount(struct watcher *self, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
    /* For a folder that is watched already, this only looks its number up. */
    if (self->fd >= 0)
        read_events(self, inotify_add_watch(self->fd, folder, EVENTS), name);
}

bool watcher_saw_change(struct watcher *self)
{
    read_events(self, -1, NULL);
    return self->changed || self->fd < 0;
}

void watcher_reset(struct watcher *self)
{
    read_events(self, -1, NULL);
    self->changed = false;
}
