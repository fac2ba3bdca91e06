#include "feedback/checkpoint/plan.h"

#include "base/text.h"

#include <sys/stat.h>

struct planner {
    struct restore_plan *plan;
    struct trees *trees;
    const GArray *journal;
    const struct restore_aim *aim;
    GHashTable *agents, *users; /* the paths that each changed; "path/" stands for all below it */
    int source;                 /* the checkpoint that the wanted entries come from */
};

static void note_change(const char *path, const struct entry *from, const struct entry *to,
                        void *paths)
{
    g_hash_table_add(paths, g_strdup(path));
    if (from->mode == MODE_UNSAVED || to->mode == MODE_UNSAVED ||
        (S_ISDIR(from->mode) && !S_ISDIR(to->mode)))
        g_hash_table_add(paths, g_strconcat(path, "/", NULL));
}

static bool has_changed(GHashTable *paths, const char *path)
{
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        g_autofree char *folder = g_strndup(path, slash - path + 1);
        if (g_hash_table_contains(paths, folder))
            return true;
    }
    return g_hash_table_contains(paths, path);
}

/* The next checkpoint that did not fail; past the journal's end, `now`. */
static const struct record *next_saved(const GArray *journal, int *index, const struct record *now)
{
    while (++*index < (int)journal->len)
        if (journal_at(journal, *index)->root.mode)
            return journal_at(journal, *index);
    return now;
}

static void attribute(struct planner *planner, const struct record *from, const struct record *to,
                      bool agent, bool user)
{
    if (agent)
        trees_compare(planner->trees, "", &from->root, &to->root, note_change, planner->agents);
    if (user)
        trees_compare(planner->trees, "", &from->root, &to->root, note_change, planner->users);
}

static bool follows_a_pause(const struct record *record)
{
    return record->kind == CHECKPOINT_BEFORE || record->kind == CHECKPOINT_BETWEEN ||
           record->kind == CHECKPOINT_SAFETY;
}

static void attribute_turn(struct planner *planner, const struct record *now)
{
    int index = planner->aim->end;
    const struct record *end = journal_at(planner->journal, index);
    const struct record *next = next_saved(planner->journal, &index, now);
    attribute(planner, journal_at(planner->journal, planner->aim->target), end, true, false);
    attribute(planner, end, next, record_is_in_turn(end) && follows_a_pause(next), false);
    attribute(planner, end, now, false, true);
}

static void attribute_all(struct planner *planner, const struct record *now)
{
    int index = planner->aim->target;
    const struct record *target = journal_at(planner->journal, index);
    for (const struct record *from = target, *to; from != now; from = to) {
        int start = index;
        to = next_saved(planner->journal, &index, now);
        bool paused = follows_a_pause(to), unclear = index > start + 1;
        bool foreign = planner->aim->in_turn && !text_equal(to->session, target->session);
        attribute(planner, from, to, !paused || unclear || record_is_in_turn(from),
                  paused || unclear || foreign);
    }
}

static void consider(const char *path, const struct entry *have, const struct entry *want,
                     void *data);

/* A file that was ignored then may have been covered later, just before a tool changed it. */
static bool look_ahead(struct planner *planner, const char *path, const struct entry *have)
{
    int source = planner->source;
    struct entry first = entry_ignored;
    for (const struct record *record;
         entry_is_ignored(&first) &&
         (record = next_saved(planner->journal, &planner->source, NULL));)
        first = trees_find(planner->trees, &record->root.id, path);
    bool found = first.mode != MODE_UNSAVED && first.mode != MODE_ABSENT;
    if (found)
        trees_compare(planner->trees, path, have, &first, consider, planner);
    planner->source = source;
    return found;
}

static void add_path(GPtrArray *list, const char *path, const struct entry *have,
                     const struct entry *want)
{
    /* A folder that comes or goes is told of by its files. */
    if (!(S_ISDIR(have->mode) && !want->mode) && !(S_ISDIR(want->mode) && !have->mode))
        g_ptr_array_add(list, g_strdup(path));
}

static void consider(const char *path, const struct entry *have, const struct entry *want,
                     void *data)
{
    struct planner *planner = data;
    struct restore_plan *plan = planner->plan;
    bool agent = has_changed(planner->agents, path), force = planner->aim->force;
    if (!agent && !(force && planner->aim->end < 0)) {
        if (planner->aim->end < 0 && have->mode != MODE_UNSAVED && want->mode != MODE_UNSAVED)
            add_path(plan->kept, path, have, want);
    } else if (entry_is_ignored(want) && have->mode != MODE_UNSAVED) {
        if (!look_ahead(planner, path, have) && !have->mode)
            g_ptr_array_add(plan->unsaved, g_strdup(path));
    } else if (have->mode == MODE_UNSAVED || want->mode == MODE_UNSAVED) {
        if (!entry_is_ignored(have) || want->mode)
            g_ptr_array_add(plan->unsaved, g_strdup(path));
    } else if (!force && has_changed(planner->users, path)) {
        add_path(plan->conflicts, path, have, want);
    } else {
        struct file_change change = {g_strdup(path), *have, *want};
        g_array_append_val(plan->changes, change);
    }
}

static void clear_change(void *change)
{
    g_free(((struct file_change *)change)->path);
}

struct restore_plan *restore_plan_new(struct trees *trees, const GArray *journal,
                                      const struct restore_aim *aim, const struct entry *now)
{
    struct restore_plan *self = g_new(struct restore_plan, 1);
    *self = (struct restore_plan){g_array_new(false, false, sizeof(struct file_change)),
                                  g_ptr_array_new_with_free_func(g_free),
                                  g_ptr_array_new_with_free_func(g_free),
                                  g_ptr_array_new_with_free_func(g_free)};
    g_array_set_clear_func(self->changes, clear_change);

    g_autoptr(GHashTable) agents = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) users = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct planner planner = {self, trees, journal, aim, agents, users, aim->target};
    const struct record *target = journal_at(journal, aim->target);
    struct record present = {.kind = aim->in_turn ? CHECKPOINT_STEP : CHECKPOINT_SAFETY,
                             .session = target->session,
                             .root = *now};
    (aim->end < 0 ? attribute_all : attribute_turn)(&planner, &present);
    trees_compare(trees, "", now, &target->root, consider, &planner);
    return self;
}

void restore_plan_free(struct restore_plan *self)
{
    g_array_unref(self->changes);
    g_ptr_array_unref(self->conflicts);
    g_ptr_array_unref(self->kept);
    g_ptr_array_unref(self->unsaved);
    g_free(self);
}
