#include "feedback/checkpoint/prune.h"

#include "feedback/checkpoint/journal.h"
#include "feedback/checkpoint/listing.h"
#include "feedback/checkpoint/pack.h"

#include <sys/stat.h>
#include <unistd.h>

enum { PACK_LIMIT = 400 };

struct survivors {
    struct trees *trees;
    GPtrArray *ids; /* in the order found */
    GHashTable *seen;
    guint64 bytes;
};

static void reach(struct survivors *survivors, const struct entry *entry)
{
    if (entry->mode == MODE_ABSENT || entry->mode == MODE_UNSAVED ||
        g_hash_table_contains(survivors->seen, &entry->id))
        return;
    git_oid *id = g_memdup2(&entry->id, sizeof *id);
    g_hash_table_add(survivors->seen, id);
    g_ptr_array_add(survivors->ids, id);

    size_t size = 0;
    git_object_t type;
    survivors->trees->damaged |=
        git_odb_read_header(&size, &type, survivors->trees->objects, id) < 0;
    survivors->bytes += size;
    g_autoptr(git_tree) tree = trees_folder(survivors->trees, entry);
    for (size_t i = 0; tree && i < git_tree_entrycount(tree); i++) {
        struct entry child = entry_from(git_tree_entry_byindex(tree, i));
        reach(survivors, &child);
    }
}

/* Fills `ids` with what the newest checkpoints need, and returns the index of the oldest. */
static guint choose(struct trees *trees, const GArray *journal, GPtrArray *ids)
{
    const struct store_limits *limits = trees->store->limits;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(oid_hash, oid_equal, g_free, NULL);
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    struct survivors survivors = {trees, found, seen};
    guint first = journal->len;
    while (first > 0 && journal->len - first < MAX(limits->kept, 1)) {
        reach(&survivors, &journal_at(journal, first - 1)->root);
        if (first < journal->len && survivors.bytes > limits->store_bytes / 4 * 3)
            break;
        for (guint i = ids->len; i < found->len; i++)
            g_ptr_array_add(ids, g_memdup2(found->pdata[i], sizeof(git_oid)));
        first--;
    }
    return first;
}

static void copy(struct trees *trees, const GPtrArray *ids, struct pack *pack)
{
    for (guint i = 0; i < ids->len; i++) {
        g_autoptr(git_odb_object) object = trees_read(trees, ids->pdata[i]);
        if (object)
            pack_add(pack, ids->pdata[i], git_odb_object_type(object), git_odb_object_data(object),
                     git_odb_object_size(object));
    }
}

static bool prune(const struct store *store, const GPtrArray *old_files, GError **error)
{
    g_autoptr(GArray) journal = journal_load(store, G_MAXUINT, error);
    g_autoptr(trees) trees = journal ? trees_open(store, error) : NULL;
    if (!trees)
        return false;
    g_autoptr(GPtrArray) ids = g_ptr_array_new_with_free_func(g_free);
    guint first = choose(trees, journal, ids);
    g_autoptr(pack) pack = pack_new(store, true);
    copy(trees, ids, pack);
    if (trees->damaged)
        listing_forget(store);
    if (!pack_finish(pack, error) || !journal_rewrite(store, journal, first, error))
        return false;

    store_sync(store);
    for (guint i = 0; pack_stem(pack) && i < old_files->len; i++)
        if (!g_str_has_prefix(old_files->pdata[i], pack_stem(pack)))
            unlink(old_files->pdata[i]);
    store_remove_abandoned(store);
    return true;
}

bool prune_if_due(const struct store *store, gint64 newest, GError **error)
{
    g_autoptr(GPtrArray) files = store_pack_files(store);
    guint64 bytes = 0;
    struct stat status;
    for (guint i = 0; i < files->len; i++)
        if (g_str_has_suffix(files->pdata[i], ".pack") && stat(files->pdata[i], &status) == 0)
            bytes += status.st_size;
    bool due = bytes > store->limits->store_bytes || files->len / 2 > PACK_LIMIT ||
               (newest > store->limits->kept && newest % MAX(store->limits->kept, 1) == 0);
    return !due || prune(store, files, error);
}
