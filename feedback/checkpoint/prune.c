/* Pruning drops the oldest checkpoints, and thins out the steps of long turns. What a dropped step
 * said of who changed what is kept, as changes before the next checkpoint that stays. */
#include "feedback/checkpoint/prune.h"

#include "feedback/checkpoint/activity.h"
#include "feedback/checkpoint/listing.h"
#include "feedback/checkpoint/pack.h"
#include "feedback/checkpoint/timeline.h"

#include <unistd.h>

enum { PACK_LIMIT = 400, LOOSE_LIMIT = 5000 };

struct survivors {
    struct trees *trees;
    const GArray *journal;
    bool *keep; /* by checkpoint */
    guint kept;
    GPtrArray *ids; /* of the objects that those need, in the order found */
    GHashTable *seen;
    guint64 bytes;
};

static void reach(struct survivors *survivors, const struct entry *entry)
{
    if (entry->mode == MODE_ABSENT || entry->mode == MODE_UNSAVED || oid_is_zero(&entry->id) ||
        g_hash_table_contains(survivors->seen, &entry->id))
        return;
    git_oid *id = g_memdup2(&entry->id, sizeof *id);
    g_hash_table_add(survivors->seen, id);
    g_ptr_array_add(survivors->ids, id);

    size_t size = 0;
    git_object_t type;
    survivors->trees->damaged |=
        libgit2()->odb_read_header(&size, &type, survivors->trees->objects, id) < 0;
    survivors->bytes += size;
    g_autoptr(git_tree) tree = trees_folder(survivors->trees, entry);
    for (size_t i = 0; tree && i < libgit2()->tree_entrycount(tree); i++) {
        struct entry child = entry_from_tree(libgit2()->tree_entry_byindex(tree, i));
        reach(survivors, &child);
    }
}

static void reach_changes(struct survivors *survivors, const cJSON *changes)
{
    json_foreach (change, changes) {
        struct entry from = journal_entry(change, "from"), to = journal_entry(change, "to");
        reach(survivors, &from);
        reach(survivors, &to);
    }
}

/* Keeps a checkpoint if there is space for it, or if it is `vital`. */
static bool keep(struct survivors *survivors, int index, bool vital)
{
    if (index < 0 || survivors->keep[index])
        return true;
    const struct store_limits *limits = survivors->trees->store->limits;
    const struct record *record = journal_at(survivors->journal, index);
    guint found = survivors->ids->len;
    guint64 bytes = survivors->bytes;
    reach(survivors, &record->root);
    reach(survivors, &(struct entry){S_IFREG, journal_oid(record->json, "hard_links")});
    if (vital ||
        (survivors->kept < limits->kept && survivors->bytes <= limits->store_bytes / 4 * 3)) {
        survivors->kept++;
        return survivors->keep[index] = true;
    }
    while (survivors->ids->len > found)
        g_hash_table_remove(survivors->seen,
                            g_ptr_array_steal_index(survivors->ids, survivors->ids->len - 1));
    survivors->bytes = bytes;
    return false;
}

static bool is_step(const struct record *record)
{
    return record->kind == CHECKPOINT_STEP || record->kind == CHECKPOINT_SYNC;
}

/* The turn that a running session would undo stays, whatever the limits. */
static void keep_turn_of(struct survivors *survivors, const char *session)
{
    struct cursor cursor = journal_cursor(survivors->journal, session);
    keep(survivors, cursor.start, true);
    keep(survivors, cursor.green, false);
}

static void choose(struct survivors *survivors)
{
    const GArray *journal = survivors->journal;
    const struct store *store = survivors->trees->store;
    int newest = journal->len - 1;
    keep(survivors, newest, true);
    keep_turn_of(survivors, journal_at(journal, newest)->session);
    g_auto(GStrv) running = activity_sessions(store);
    for (char **session = running; *session; session++)
        keep_turn_of(survivors, *session);

    /* Half of the space is for the newest of any kind, and the rest first for the ends of turns. */
    for (int i = newest; i >= 0 && survivors->kept < store->limits->kept / 2 &&
                         survivors->bytes < store->limits->store_bytes / 8 * 3 &&
                         keep(survivors, i, false);)
        i--;
    for (int i = newest; i >= 0 && (is_step(journal_at(journal, i)) || keep(survivors, i, false));)
        i--;
    for (int i = newest; i >= 0 && keep(survivors, i, false);)
        i--;
}

/* Gives each checkpoint that stays the changes of those that are dropped just before it. */
static void carry_changes(struct survivors *survivors)
{
    const GArray *journal = survivors->journal;
    g_autoptr(GPtrArray) lists = g_ptr_array_new();
    g_ptr_array_set_size(lists, journal->len);
    for (int i = 0, last = -1; i < (int)journal->len; i++) {
        const struct record *record = journal_at(journal, i);
        if (!survivors->keep[i] || !record->root.mode)
            continue;
        lists->pdata[i] = last < 0 ? NULL : timeline_squash(survivors->trees, journal, last, i);
        last = i;
    }
    for (guint i = 0; i < journal->len; i++) {
        cJSON_Delete(journal_at(journal, i)->changes);
        journal_at(journal, i)->changes = lists->pdata[i];
        reach_changes(survivors, lists->pdata[i]);
    }
}

static void copy(struct trees *trees, const GPtrArray *ids, struct pack *pack)
{
    for (guint i = 0; i < ids->len; i++) {
        g_autoptr(git_odb_object) object = trees_read(trees, ids->pdata[i]);
        if (object)
            pack_add(pack, ids->pdata[i], libgit2()->odb_object_type(object),
                     libgit2()->odb_object_data(object), libgit2()->odb_object_size(object));
    }
}

static bool prune(const struct store *store, const GPtrArray *old_files, GError **error)
{
    g_autoptr(GArray) journal = journal_load(store, G_MAXUINT, error);
    g_autoptr(trees) trees = journal ? trees_open(store, error) : NULL;
    if (!trees)
        return false;
    g_autofree bool *chosen = g_new0(bool, journal->len);
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new_full(oid_hash, oid_equal, g_free, NULL);
    struct survivors survivors = {trees, journal, chosen, .ids = ids, seen};
    choose(&survivors);
    carry_changes(&survivors);
    g_autoptr(pack) pack = pack_new(store, true);
    copy(trees, ids, pack);
    if (trees->damaged)
        stat_cache_remove(store);
    if (!pack_finish(pack, error) || !journal_rewrite(store, journal, chosen, error))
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
    g_autoptr(GPtrArray) files = store_object_files(store);
    guint64 bytes = 0;
    guint packs = 0;
    struct stat status;
    for (guint i = 0; i < files->len; i++) {
        packs += g_str_has_suffix(files->pdata[i], ".pack");
        if (!g_str_has_suffix(files->pdata[i], ".idx") && stat(files->pdata[i], &status) == 0)
            bytes += status.st_size;
    }
    bool due = bytes > store->limits->store_bytes || packs > PACK_LIMIT ||
               files->len > LOOSE_LIMIT ||
               (newest > store->limits->kept && newest % MAX(store->limits->kept, 1) == 0);
    return !due || prune(store, files, error);
}
