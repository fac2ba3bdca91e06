#include "feedback/checkpoint/snapshot.h"

#include "base/error.h"
#include "base/file.h"
#include "base/wait.h"
#include "feedback/checkpoint/listing.h"
#include "feedback/checkpoint/pack.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { WRITTEN_LIMIT = 50 };

struct saver {
    const struct store *store;
    struct listing *listing;
    struct pack *pack;
    int root;
    GString *buffer;
    gint64 deadline;
    bool late;
    guint changes;
    cJSON *written;
};

static const char *path_of(const struct saver *saver, const struct item *item)
{
    return saver->listing->paths->str + item->path;
}

static const char *name_of(const struct saver *saver, const struct item *item)
{
    const char *path = path_of(saver, item), *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Saves the buffer as the item's content, and says whether that is new. */
static bool save_buffer(struct saver *saver, struct item *item, git_object_t type)
{
    git_oid id = pack_hash(type, saver->buffer->str, saver->buffer->len);
    if (git_oid_equal(&id, &item->entry.id))
        return false;
    pack_add(saver->pack, &id, type, saver->buffer->str, saver->buffer->len);
    item->entry.id = id;
    return true;
}

/* To the end, since the file may have grown after it was listed. */
static bool read_file(struct saver *saver, int fd, size_t size)
{
    for (size_t done = 0; done <= saver->store->limits->file_bytes;) {
        size_t room = MAX(size, done) + 4096;
        ssize_t count = read(fd, g_string_set_size(saver->buffer, room)->str + done, room - done);
        if (count < 0)
            return false;
        done += count;
        if (count == 0 || done == size)
            return g_string_truncate(saver->buffer, done);
    }
    return false;
}

static bool read_item(struct saver *saver, const struct item *item)
{
    const char *path = path_of(saver, item);
    if (S_ISLNK(item->entry.mode)) {
        char *target = g_string_set_size(saver->buffer, PATH_MAX)->str;
        ssize_t length = readlinkat(saver->root, path, target, PATH_MAX);
        return length >= 0 && g_string_truncate(saver->buffer, length);
    }
    int fd = openat(saver->root, path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool done = read_file(saver, fd, item->stamp.size);
    close(fd);
    return done;
}

static void save_file(struct saver *saver, struct item *item)
{
    saver->late = saver->late || g_get_monotonic_time() > saver->deadline;
    if (saver->late || !read_item(saver, item)) {
        item->entry = entry_unsaved(&item->stamp, sizeof item->stamp);
        return;
    }
    bool is_new = save_buffer(saver, item, GIT_OBJECT_BLOB);
    saver->changes += is_new || item->entry.mode != item->last_mode;
    if (is_new && saver->written && cJSON_GetArraySize(saver->written) < WRITTEN_LIMIT &&
        item->last_mode != MODE_UNSAVED)
        json_append(saver->written, json_string_take(g_build_filename(saver->store->root,
                                                                      path_of(saver, item), NULL)));
}

/* Git sorts a folder as if its name ended with a slash. */
static int compare_as_git(const void *first, const void *second, void *saver)
{
    const struct item *a = *(struct item *const *)first, *b = *(struct item *const *)second;
    const char *x = path_of(saver, a), *y = path_of(saver, b);
    for (; *x && *x == *y; x++)
        y++;
    return (!*x && S_ISDIR(a->entry.mode) ? '/' : (guchar)*x) -
           (!*y && S_ISDIR(b->entry.mode) ? '/' : (guchar)*y);
}

static void save_tree(struct saver *saver, struct item *folder, GPtrArray *children)
{
    g_ptr_array_sort_with_data(children, compare_as_git, saver);
    g_string_truncate(saver->buffer, 0);
    for (guint i = 0; i < children->len; i++) {
        const struct item *child = children->pdata[i];
        char head[16 + NAME_MAX * 4];
        int length =
            g_snprintf(head, sizeof head, "%o %s", child->entry.mode, name_of(saver, child));
        g_string_append_len(saver->buffer, head, length + 1);
        g_string_append_len(saver->buffer, (const char *)child->entry.id.id, GIT_OID_RAWSZ);
    }
    save_buffer(saver, folder, GIT_OBJECT_TREE);
}

static guint64 digest_file(const struct saver *saver, const struct item *item)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_MD5);
    g_checksum_update(sum, (const guchar *)&item->entry, sizeof item->entry);
    g_checksum_update(sum, (const guchar *)path_of(saver, item), -1);
    guint64 digest[2];
    g_checksum_get_digest(sum, (guint8 *)digest, &(gsize){sizeof digest});
    return digest[0];
}

static void save_item(struct saver *saver, struct item *item)
{
    if (item->saved || entry_is_ignored(&item->entry))
        return;
    if (entry_is_blob(&item->entry))
        save_file(saver, item);
    if (S_ISDIR(item->entry.mode)) {
        g_autoptr(GPtrArray) children = g_ptr_array_new();
        for (struct item *child = item + 1; child <= item + item->below;
             child += child->below + 1) {
            save_item(saver, child);
            item->digest += child->digest;
            g_ptr_array_add(children, child);
        }
        save_tree(saver, item, children);
    } else {
        item->digest = digest_file(saver, item);
    }
    item->saved = true;
}

bool snapshot_take(struct snapshot *self, const struct store *store, GHashTable *wanted,
                   cJSON *written, GError **error)
{
    gint64 deadline = wait_deadline(store->limits->seconds);
    g_autoptr(listing) listing = listing_new(store, wanted, error);
    if (!listing || !store_has_room(store, listing->unsaved_bytes, error))
        return false;

    g_autoptr(pack) pack = pack_new(store, false);
    g_autoptr(GString) buffer = g_string_new(NULL);
    struct saver saver = {store, listing, pack, .buffer = buffer, .deadline = deadline};
    saver.written = listing->is_first ? NULL : written;
    saver.root = open(store->root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (saver.root < 0)
        return error_set_errno(error, "cannot open %s", store->root);
    struct item *root = (struct item *)listing->items->data;
    save_item(&saver, root);
    close(saver.root);
    if (!pack_finish(pack, error))
        return false;

    /* Even if time ran out, the next attempt can start from here. */
    listing_keep(listing, store);
    if (saver.late)
        return error_set(error, "saving the files took longer than checkpoints.timeout");
    *self = (struct snapshot){root->entry.id, .changes = saver.changes + listing->removed};
    if (!listing->partial)
        g_snprintf(self->id, sizeof self->id, "%016" G_GINT64_MODIFIER "x", root->digest);
    return true;
}
