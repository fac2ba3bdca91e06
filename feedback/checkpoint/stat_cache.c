#include "base/file.h"
#include "feedback/checkpoint/listing.h"

#include <fcntl.h>
#include <unistd.h>

enum { LISTING_VERSION = 2, ITEMS_PER_THREAD = 2000, MOST_THREADS = 8 };

/* The file holds this, the items and the paths, in this machine's byte order. */
struct header {
    guint64 version, count, path_bytes;
    struct listing_facts facts;
};

struct share {
    struct stat_cache *last;
    int root;
    guint first, end;
    GThread *thread;
};

/* A file that a kill cuts short has the wrong length, and is not loaded. */
void stat_cache_write(const struct listing *listing, const struct store *store)
{
    g_autofree char *path = store_file(store, "listing");
    struct header header = {LISTING_VERSION, listing->items->len, listing->paths->len,
                            listing->facts};
    unlink(path);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return;
    if (file_write_fd(fd, &header, sizeof header) &&
        file_write_fd(fd, listing->items->data, listing->items->len * sizeof(struct item)))
        file_write_fd(fd, listing->paths->str, listing->paths->len);
    close(fd);
}

void stat_cache_remove(const struct store *store)
{
    g_autofree char *path = store_file(store, "listing");
    unlink(path);
}

static bool is_sound(const char *bytes, size_t length)
{
    const struct header *header = (const struct header *)bytes;
    if (length <= sizeof *header || header->version != LISTING_VERSION || bytes[length - 1] ||
        header->count > length / sizeof(struct item) || header->path_bytes > length ||
        length != sizeof *header + header->count * sizeof(struct item) + header->path_bytes)
        return false;
    const struct item *items = (const struct item *)(header + 1);
    for (guint64 i = 0; i < header->count; i++)
        if (items[i].path >= header->path_bytes || items[i].below >= header->count - i ||
            (i && items[i].path <= items[i - 1].path))
            return false;
    return true;
}

/* Each name is looked up in its open folder, which is much quicker than by its whole path. */
static void *check_share(void *data)
{
    const struct share *share = data;
    g_autoptr(GString) open_path = g_string_new(NULL);
    int folder = dup(share->root);
    for (guint i = share->first; i < share->end; i++) {
        const struct item *item = &share->last->items[i];
        if (!item->settled || item->entry.mode == MODE_UNSAVED ||
            item->entry.mode == MODE_REPOSITORY)
            continue;
        const char *path = share->last->paths + item->path, *slash = strrchr(path, '/');
        size_t length = slash ? (size_t)(slash + 1 - path) : 0;
        if (length != open_path->len || memcmp(path, open_path->str, length) != 0) {
            g_string_append_len(g_string_truncate(open_path, 0), path, length);
            if (folder >= 0)
                close(folder);
            folder = openat(share->root, length ? open_path->str : ".", O_PATH | O_DIRECTORY);
        }
        struct stat status;
        if (fstatat(folder, path + length, &status, AT_SYMLINK_NOFOLLOW) == 0) {
            struct stamp stamp = stamp_of(&status);
            share->last->current[i] = stamp_equal(&stamp, &item->stamp);
        }
    }
    if (folder >= 0)
        close(folder);
    return NULL;
}

static void check_stamps(struct stat_cache *self, const char *root_path)
{
    int root = open(root_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (root < 0)
        return;
    guint64 count =
        CLAMP(self->count / ITEMS_PER_THREAD, 1, MIN(g_get_num_processors(), MOST_THREADS));
    struct share shares[MOST_THREADS];
    for (guint64 i = 0; i < count; i++) {
        shares[i] =
            (struct share){self, root, self->count * i / count, self->count * (i + 1) / count};
        if (i > 0)
            shares[i].thread = g_thread_try_new("stamps", check_share, &shares[i], NULL);
    }
    for (guint64 i = 0; i < count; i++) {
        if (shares[i].thread)
            g_thread_join(shares[i].thread);
        else
            check_share(&shares[i]);
    }
    close(root);
}

void stat_cache_init(struct stat_cache *self, const struct store *store, struct watcher *watcher)
{
    g_autofree char *path = store_file(store, "listing");
    *self = (struct stat_cache){.file = g_mapped_file_new(path, false, NULL)};
    const char *bytes = self->file ? g_mapped_file_get_contents(self->file) : NULL;
    if (!bytes || !is_sound(bytes, g_mapped_file_get_length(self->file)))
        return;
    const struct header *header = (const struct header *)bytes;
    self->items = (const struct item *)(header + 1);
    self->paths = (const char *)(self->items + header->count);
    self->count = header->count;
    self->facts = header->facts;
    for (const struct item *item = self->items; item < self->items + self->count; item++)
        if (S_ISDIR(item->entry.mode) || item->linked)
            watcher_add(watcher, store->root, self->paths + item->path);
    self->current = g_new0(bool, self->count);
    check_stamps(self, store->root);
}

void stat_cache_clear(struct stat_cache *self)
{
    g_clear_pointer(&self->file, g_mapped_file_unref);
    g_free(self->current);
}
