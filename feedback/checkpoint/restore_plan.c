/* Each path is planned alone, from its revisions. Starting at its present version, the agent's
 * revisions are reverted from the newest to the oldest. Where the version in hand is not the one
 * that the agent left, someone else has changed it since, and a three-way merge keeps their lines.
 * A last pass checks that the planned files and folders fit together. */
#include "feedback/checkpoint/restore_plan.h"

#include "base/text.h"
#include "feedback/checkpoint/coverage.h"
#include "feedback/checkpoint/git_state.h"
#include "feedback/checkpoint/merge.h"

#include <fcntl.h>

enum { SMALL_BYTES = 64 << 10, CLOCK_TICK_MS = 10 };

struct planner {
    struct restore_plan *plan;
    struct trees *trees;
    const struct restore_aim *aim;
    const git_oid *now;
    gint64 start;         /* the target's time, in Unix ms */
    GHashTable *replaced; /* the ids of all versions that the agent replaced */
    GHashTable *written;  /* by id, the path to which the agent wrote a version; "" for several */

    /* The last change by the agent to a file that was never saved, and that file. */
    const struct revision *loss;
    const char *lost_path;
};

enum reversal { REVERTED, MERGED, CONFLICT, NEVER_SAVED };

#define revision_at(revisions, index) (&g_array_index(revisions, struct revision, index))

void restore_plan_omit(struct restore_plan *self, const char *path, bool forcible,
                       const char *reason)
{
    struct omission omission = {g_strdup(path), g_strdup(reason), forcible};
    g_array_append_val(self->omissions, omission);
}

static bool is_to_revert(const struct planner *planner, const struct revision *revision)
{
    return revision->author >= (planner->aim->force ? AUTHOR_UNSURE : AUTHOR_AGENT);
}

static bool merge(struct planner *planner, struct entry *version, const struct entry *from,
                  const struct entry *to)
{
    if (!S_ISREG(version->mode) || !S_ISREG(from->mode) || !S_ISREG(to->mode))
        return false;
    if (version->mode == to->mode)
        version->mode = from->mode;
    if (oid_equal(&version->id, &to->id))
        version->id = from->id;
    if (oid_equal(&version->id, &from->id) || oid_equal(&from->id, &to->id))
        return true;
    g_autoptr(GString) base = trees_content(planner->trees, &to->id);
    g_autoptr(GString) ours = trees_content(planner->trees, &version->id);
    g_autoptr(GString) theirs = trees_content(planner->trees, &from->id);
    g_autoptr(GString) merged = merge_texts(base, ours, theirs);
    if (merged)
        version->id = oid_of(GIT_OBJECT_BLOB, merged->str, merged->len);
    return merged && store_add_blob(planner->trees->store, &version->id, merged);
}

/* Takes the change between `from` and `to` out of `version`. */
static enum reversal revert(struct planner *planner, struct entry *version,
                            const struct entry *from, const struct entry *to)
{
    if (entry_same_version(from, to) || entry_same_version(version, from))
        return REVERTED;
    if (from->mode == MODE_UNSAVED)
        return NEVER_SAVED;
    bool is_as_left = entry_same_version(version, to) ||
                      (S_ISDIR(version->mode) && S_ISDIR(to->mode) && !S_ISDIR(from->mode));
    if (is_as_left)
        *version = *from;
    else if (!S_ISDIR(from->mode) || !(S_ISDIR(version->mode) || S_ISDIR(to->mode)))
        return merge(planner, version, from, to) ? MERGED : CONFLICT;
    return REVERTED;
}

static enum reversal revert_all(struct planner *planner, const GArray *revisions,
                                struct entry *version)
{
    enum reversal worst = REVERTED;
    const struct entry *oldest = NULL;
    for (guint end = revisions->len, start; end > 0; end = start) {
        for (start = end; start > 0 && is_to_revert(planner, revision_at(revisions, start - 1));)
            start--;
        if (start == end) {
            start--;
            continue;
        }
        oldest = &revision_at(revisions, start)->from;
        enum reversal result =
            revert(planner, version, oldest, &revision_at(revisions, end - 1)->to);
        worst = MAX(worst, result);
    }
    if (worst < CONFLICT || !planner->aim->force || oldest->mode == MODE_UNSAVED)
        return worst;
    *version = *oldest;
    return REVERTED;
}

static bool is_small_text(struct planner *planner, const struct entry *entry)
{
    if (!entry_is_blob(entry))
        return false;
    g_autoptr(GString) content = trees_content(planner->trees, &entry->id);
    return content->len < MIN(SMALL_BYTES, planner->trees->store->limits->file_bytes) &&
           g_utf8_validate_len(content->str, content->len, NULL);
}

/* Why the file may be the only copy of something, or NULL. It may if it was moved here from where
 * no checkpoint looks, or if a command made it before an unsaved file was lost, as gzip does. */
static char *explain_only_copy(struct planner *planner, const GArray *revisions)
{
    const struct revision *loss = planner->loss;
    for (guint i = 0; i < revisions->len; i++) {
        const struct revision *at = revision_at(revisions, i);
        if (at->author != AUTHOR_AGENT || !at->to.mode || S_ISDIR(at->to.mode) ||
            json_get(at->source, "tool") || g_hash_table_contains(planner->replaced, &at->to.id))
            continue;
        if (at->born && at->born < planner->start - CLOCK_TICK_MS)
            return g_strdup("it was moved here from where no checkpoint looks, and may be the "
                            "only copy");
        if (!at->from.mode && loss && at->index <= loss->index &&
            (entry_is_excluded(&loss->from) || !is_small_text(planner, &at->to)))
            return g_strdup_printf("it may hold the only copy of %s", planner->lost_path);
    }
    return NULL;
}

static const char *explain_doubt(const GArray *revisions)
{
    for (guint i = 0; i < revisions->len; i++) {
        const struct revision *at = revision_at(revisions, i);
        if (at->author != AUTHOR_UNSURE || entry_same_version(&at->from, &at->to))
            continue;
        if (at->unseen)
            return "it changed while it was ignored, so the change may be the user's";
        if (json_is(at->source, "unsure", "cut off"))
            return "it changed after a turn was cut off or a checkpoint failed, so the change may "
                   "be the user's";
        if (json_get(at->source, "unsure"))
            return "it changed while a job was running, so the change may be the user's";
        return "it changed while a command of another session was running too";
    }
    return NULL;
}

static const char *explain_loss(const char *path, const struct entry *from)
{
    if (!entry_is_excluded(from))
        return "no checkpoint has it as it was, because it was too large or unreadable";
    return coverage_is_build_folder(path)
               ? "no checkpoint has dependencies or build output; install or build it again"
               : "no checkpoint has it, because it was ignored";
}

/* The first and the last of the revisions that may be the agent's. */
static bool find_span(const GArray *revisions, const struct revision **first,
                      const struct revision **last)
{
    *first = NULL;
    for (guint i = 0; i < revisions->len; i++) {
        if (revision_at(revisions, i)->author == AUTHOR_OTHER)
            continue;
        *last = revision_at(revisions, i);
        *first = *first ? *first : *last;
    }
    return *first;
}

static char *state_of(struct planner *planner, const struct entry *entry)
{
    return entry->mode == MODE_REPOSITORY
               ? g_string_free(trees_content(planner->trees, &entry->id), false)
               : NULL;
}

static void plan_repository(struct planner *planner, const char *path, const struct entry *before,
                            const struct entry *after, const struct entry *have)
{
    g_autofree char *old = state_of(planner, before), *new = state_of(planner, after);
    g_autofree char *now = state_of(planner, have);
    g_autofree char *top = g_strndup(path, MAX(strlen(path), strlen("/.git")) - strlen("/.git"));
    g_autoptr(GPtrArray) sentences = g_ptr_array_new_with_free_func(g_free);
    git_state_explain(top, old, new, now, sentences);
    for (guint i = 0; i < sentences->len; i++)
        restore_plan_omit(planner->plan, path, false, sentences->pdata[i]);
}

static void plan_outside(struct planner *planner, const char *path, const struct entry *before)
{
    g_autoptr(GString) unused = g_string_new(NULL);
    struct entry have = entry_read(AT_FDCWD, path, 0, unused);
    if (!entry_same_version(&have, before))
        restore_plan_omit(planner->plan, path, false,
                          before->mode ? "it was changed, and checkpoints do not cover that place"
                                       : "it was created, and checkpoints do not cover that place");
}

static void add_change(struct restore_plan *plan, const char *path, const struct entry *have,
                       const struct entry *want, bool merged)
{
    struct file_change change = {g_strdup(path), *have, *want, merged};
    g_array_append_val(plan->changes, change);
}

/* Whether what the agent took from `path` may now be in another file. That file would be restored,
 * so this one cannot be left out without a loss. */
static bool was_moved(const struct planner *planner, const char *path, const GArray *revisions)
{
    for (guint i = 0; i < revisions->len; i++) {
        const struct revision *at = revision_at(revisions, i);
        const char *copy = g_hash_table_lookup(planner->written, &at->from.id);
        if (at->author == AUTHOR_AGENT && entry_is_blob(&at->from) &&
            (!at->to.mode || (copy && !g_str_equal(copy, path))))
            return true;
    }
    return false;
}

static void plan_file(struct planner *planner, const char *path, const GArray *revisions,
                      const struct entry *first, const struct entry *have)
{
    struct restore_plan *plan = planner->plan;
    bool force = planner->aim->force;
    struct entry want = *have;
    enum reversal result = revert_all(planner, revisions, &want);
    bool is_settled = force || (result < CONFLICT && entry_same_version(&want, first));
    bool is_folder =
        S_ISDIR(have->mode) ? !entry_is_blob(first) : !have->mode && S_ISDIR(first->mode);
    const char *doubt = is_settled ? NULL : explain_doubt(revisions);
    bool changes = result < CONFLICT && !entry_same_version(have, &want);
    g_autofree char *only_copy = changes && !force ? explain_only_copy(planner, revisions) : NULL;

    /* A log or a database must not hold up the rest, and in a turn nobody can be asked. */
    bool may_leave_out = doubt || have->ignored || planner->aim->in_turn;

    if (result == NEVER_SAVED)
        restore_plan_omit(plan, path, false, explain_loss(path, first));
    else if (result == CONFLICT && (!may_leave_out || was_moved(planner, path, revisions)))
        g_ptr_array_add(plan->conflicts, g_strdup(path));
    else if (only_copy || (doubt && !is_folder))
        restore_plan_omit(plan, path, true, only_copy ? only_copy : doubt);
    else if (result == CONFLICT)
        restore_plan_omit(plan, path, true, "the user changed it too, in the same place");
    if (changes && !only_copy)
        add_change(plan, path, have, &want, result == MERGED);
}

static void plan_path(struct planner *planner, const char *path, const GArray *revisions)
{
    struct restore_plan *plan = planner->plan;
    const struct revision *first, *last;
    struct entry have =
        *path == '/' ? entry_excluded : trees_find(planner->trees, planner->now, path);
    if (!find_span(revisions, &first, &last)) {
        const struct entry *was = revisions->len ? &revision_at(revisions, 0)->from : &have;
        if (planner->aim->end < 0 && *path != '/' && !entry_same_version(was, &have) &&
            (entry_is_blob(was) || entry_is_blob(&have)))
            g_ptr_array_add(plan->kept, g_strdup(path));
    } else if (*path == '/') {
        plan_outside(planner, path, &first->from);
    } else if (first->from.mode == MODE_REPOSITORY || first->to.mode == MODE_REPOSITORY) {
        if (first->from.mode || first->author == AUTHOR_AGENT)
            plan_repository(planner, path, &first->from, &last->to, &have);
    } else if (!first->from.mode && entry_is_excluded(&last->to)) {
        if (have.mode && !coverage_is_cache(path))
            g_ptr_array_add(plan->built, g_strdup(path));
    } else if (!entry_is_excluded(&first->from) || !(have.mode || coverage_is_cache(path))) {
        plan_file(planner, path, revisions, &first->from, &have);
    }
}

static void survey_path(void *path, void *revisions, void *data)
{
    struct planner *planner = data;
    for (guint i = 0; i < ((GArray *)revisions)->len && *(char *)path != '/'; i++) {
        struct revision *at = revision_at((GArray *)revisions, i);
        if (at->author == AUTHOR_AGENT && entry_is_blob(&at->from) && !(i && at[-1].born))
            g_hash_table_add(planner->replaced, &at->from.id);
        const char *other = g_hash_table_lookup(planner->written, &at->to.id);
        if (at->author == AUTHOR_AGENT && entry_is_blob(&at->to))
            g_hash_table_insert(planner->written, &at->to.id, other && other != path ? "" : path);
        bool can_be_rebuilt = entry_is_excluded(&at->from) &&
                              (coverage_is_cache(path) || coverage_is_build_folder(path));
        bool was_there = !i || at[-1].author == AUTHOR_OTHER;
        if (at->author != AUTHOR_OTHER && at->from.mode == MODE_UNSAVED && was_there &&
            !can_be_rebuilt && (!planner->loss || at->index > planner->loss->index)) {
            planner->loss = at;
            planner->lost_path = path;
        }
    }
}

static void plan_paths(struct planner *planner, GHashTable *paths)
{
    g_autoptr(GHashTable) only = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    json_foreach (item, planner->aim->only) {
        g_autofree char *path = journal_unescape(item);
        coverage_want(only, path ? path : "");
    }
    g_hash_table_foreach(paths, survey_path, planner);
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(paths), (GCompareFunc)strcmp);
    for (GList *path = sorted; path; path = path->next) {
        const GArray *revisions = g_hash_table_lookup(paths, path->data);
        bool is_folder = revisions->len && (S_ISDIR(revision_at(revisions, 0)->from.mode) ||
                                            S_ISDIR(revision_at(revisions, 0)->to.mode));
        if (!planner->aim->only || is_folder || g_hash_table_contains(only, path->data))
            plan_path(planner, path->data, revisions);
    }
}

static void clear_change(void *change)
{
    g_free(((struct file_change *)change)->path);
}

static void clear_omission(void *omission)
{
    g_free(((struct omission *)omission)->path);
    g_free(((struct omission *)omission)->reason);
}

struct restore_plan *restore_plan_new(struct trees *trees, const GArray *journal,
                                      const struct restore_aim *aim,
                                      const struct authorship *authorship)
{
    const cJSON *target = journal_at(journal, aim->target)->json;
    struct restore_plan *self = g_new(struct restore_plan, 1);
    *self = (struct restore_plan){g_array_new(false, false, sizeof(struct file_change)),
                                  g_array_new(false, false, sizeof(struct omission)),
                                  g_ptr_array_new_with_free_func(g_free),
                                  g_ptr_array_new_with_free_func(g_free),
                                  g_ptr_array_new_with_free_func(g_free),
                                  journal_oid(target, "hard_links")};
    g_array_set_clear_func(self->changes, clear_change);
    g_array_set_clear_func(self->omissions, clear_omission);

    g_autoptr(GHashTable) replaced = g_hash_table_new(oid_hash, oid_equal);
    g_autoptr(GHashTable) written = g_hash_table_new(oid_hash, oid_equal);
    struct planner planner = {self,
                              trees,
                              aim,
                              &journal_at(journal, journal->len - 1)->root.id,
                              json_get_int(target, "time", 0),
                              replaced,
                              written};
    plan_paths(&planner, authorship->paths);
    restore_plan_fit(self, trees, planner.now, aim->force);
    return self;
}

void restore_plan_free(struct restore_plan *self)
{
    g_array_unref(self->changes);
    g_array_unref(self->omissions);
    g_ptr_array_unref(self->conflicts);
    g_ptr_array_unref(self->kept);
    g_ptr_array_unref(self->built);
    g_free(self);
}
