#include "feedback/checkpoint/snapshot.h"

#include "base/error.h"
#include "base/file.h"
#include "base/wait.h"
#include "feedback/checkpoint/git_state.h"
#include "feedback/checkpoint/listing.h"
#include "feedback/checkpoint/pack.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { WRITTEN_LIMIT = 50, SMALL_BYTES = 64 << 10 };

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
    git_oid id = oid_of(type, saver->buffer->str, saver->buffer->len);
    if (oid_equal(&id, &item->entry.id))
        return false;
    pack_add(saver->pack, &id, type, saver->buffer->str, saver->buffer->len);
    item->entry.id = id;
    return true;
}

static void save_file(struct saver *saver, struct item *item)
{
    const char *path = path_of(saver, item);
    guint64 limit = MAX(saver->store->limits->file_bytes, item->stamp.size);
    saver->late = saver->late || g_get_monotonic_time() > saver->deadline;
    if (saver->late || !entry_read_content(saver->root, path, item->entry.mode, item->stamp.size,
                                           limit, saver->buffer)) {
        item->entry = entry_unsaved(&item->stamp);
        if (saver->late) /* so that the next attempt tries it again */
            item->stamp.inode = 0;
        return;
    }
    bool is_new = save_buffer(saver, item, GIT_OBJECT_BLOB);
    saver->changes += is_new || item->entry.mode != item->last_mode;
    if (is_new && !saver->listing->is_first && !item->entry.ignored &&
        item->last_mode != MODE_UNSAVED && cJSON_GetArraySize(saver->written) < WRITTEN_LIMIT)
        json_append(saver->written,
                    json_string_take(g_build_filename(saver->store->root, path, NULL)));
}

static void save_repository(struct saver *saver, struct item *item)
{
    g_autofree char *path = g_build_filename(saver->store->root, path_of(saver, item), NULL);
    g_autofree char *top = g_path_get_dirname(path);
    item->settled &= git_state_read(top, saver->buffer);
    save_buffer(saver, item, GIT_OBJECT_BLOB);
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
        int length = g_snprintf(head, sizeof head, "%o %s", entry_tree_mode(&child->entry),
                                name_of(saver, child));
        g_string_append_len(saver->buffer, head, length + 1);
        g_string_append_len(saver->buffer, (const char *)child->entry.id.id, GIT_OID_RAWSZ);
    }
    save_buffer(saver, folder, GIT_OBJECT_TREE);
}

static guint64 digest_file(const struct saver *saver, const struct item *item)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_MD5);
    g_checksum_update(sum, (const guchar *)&item->entry.mode, sizeof item->entry.mode);
    g_checksum_update(sum, item->entry.id.id, GIT_OID_RAWSZ);
    g_checksum_update(sum, (const guchar *)path_of(saver, item), -1);
    guint64 digest[2];
    g_checksum_get_digest(sum, (guint8 *)digest, &(gsize){sizeof digest});
    return digest[0];
}

static void save_item(struct saver *saver, struct item *item)
{
    if (item->saved || entry_is_excluded(&item->entry))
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
    } else if (item->entry.mode == MODE_REPOSITORY) {
        save_repository(saver, item);
    } else if (!item_is_optional(item)) {
        item->digest = digest_file(saver, item);
    }
    item->saved = true;
}

static void save_hard_links(struct saver *saver)
{
    struct listing *listing = saver->listing;
    GString *text = g_string_truncate(saver->buffer, 0);
    for (guint i = 0; i < listing->items->len; i++) {
        const struct item *item = listing_at(listing, i);
        if (!item->linked || !S_ISREG(item->entry.mode))
            continue;
        g_string_append_printf(text, "%" G_GUINT64_FORMAT " %s", item->stamp.inode,
                               path_of(saver, item));
        g_string_append_c(text, '\0');
    }
    struct item list = {.entry.id = listing->facts.hard_links};
    if (text->len)
        save_buffer(saver, &list, GIT_OBJECT_BLOB);
    listing->facts.hard_links = text->len ? list.entry.id : (git_oid){0};
}

static int depth_of(const char *path)
{
    int depth = 0;
    for (; (path = strchr(path, '/')); path++)
        depth++;
    return depth;
}

/* Settings and keys are small and near the top, so those come first. */
static int compare_by_worth(const void *first, const void *second, void *paths)
{
    const struct item *a = *(struct item *const *)first, *b = *(struct item *const *)second;
    int by_depth = depth_of((char *)paths + a->path) - depth_of((char *)paths + b->path);
    if (a->stamp.size <= SMALL_BYTES && b->stamp.size <= SMALL_BYTES && by_depth)
        return by_depth;
    return (a->stamp.size > b->stamp.size) - (a->stamp.size < b->stamp.size);
}

/* Leaves unsaved the ignored files that there is no space for. A quarter of the space is kept for
 * small ones, which may come later. */
static void ration_ignored(struct listing *listing, GHashTable *large, guint64 space)
{
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    guint64 used = 0;
    for (guint i = 0; i < listing->items->len; i++) {
        struct item *item = listing_at(listing, i);
        if (!item_is_optional(item) || !entry_is_blob(&item->entry))
            continue;
        if (item->saved)
            used += item->stamp.size;
        else if (!large || !g_hash_table_contains(large, listing->paths->str + item->path))
            g_ptr_array_add(waiting, item);
    }
    g_ptr_array_sort_with_data(waiting, compare_by_worth, listing->paths->str);
    for (guint i = 0; i < waiting->len; i++) {
        struct item *item = waiting->pdata[i];
        if (used + item->stamp.size <= (item->stamp.size <= SMALL_BYTES ? space : space / 4 * 3)) {
            used += item->stamp.size;
        } else {
            item->entry = entry_unsaved(&item->stamp);
            listing->unsaved_bytes -= item->stamp.size;
        }
    }
}

bool snapshot_take(struct snapshot *self, const struct store *store,
                   const struct snapshot_request *request, GError **error)
{
    gint64 deadline = wait_deadline(store->limits->seconds);
    g_autoptr(listing) listing = listing_new(store, request, error);
    if (!listing)
        return false;
    ration_ignored(listing, request->large, store->limits->ignored_bytes);
    if (!store_has_room(store, listing->unsaved_bytes, error))
        return false;

    g_autoptr(pack) pack = pack_new(store, false);
    g_autoptr(GString) buffer = g_string_new(NULL);
    g_autoptr(cJSON) written = json_array(NULL);
    struct saver saver = {store, listing, pack, .buffer = buffer, deadline, .written = written};
    saver.root = open(store->root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (saver.root < 0)
        return error_set_errno(error, "cannot open %s", store->root);
    struct item *root = listing_at(listing, 0);
    save_item(&saver, root);
    save_hard_links(&saver);
    close(saver.root);
    if (!pack_finish(pack, error))
        return false;

    /* Even if time ran out, the next attempt can start from here. */
    if (!request->unlisted)
        stat_cache_write(listing, store);
    if (saver.late)
        return error_set(error, "saving the files took longer than checkpoints.timeout");
    *self = (struct snapshot){
        root->entry.id, listing->facts.hard_links, .changes = saver.changes + listing->removed,
        .written = g_steal_pointer(&written), .moved_in = g_steal_pointer(&listing->moved_in)};
    if (!listing->partial)
        g_snprintf(self->id, sizeof self->id, "%016" G_GINT64_MODIFIER "x", root->digest);
    return true;
}

void snapshot_clear(struct snapshot *self)
{
    g_clear_pointer(&self->written, cJSON_Delete);
    g_clear_pointer(&self->moved_in, cJSON_Delete);
}
