#include "feedback/checkpoint/authorship.h"

#include "base/text.h"
#include "feedback/checkpoint/coverage.h"

struct collector {
    struct authorship *result;
    struct trees *trees;
    const struct restore_aim *aim;
    const char *target_session;
    const git_oid *now;
    struct revision hiding; /* the change that is being looked below */
};

/* Without a write, a job can still delete or rename a file, or make an empty one. */
static bool took_a_write(const struct change *change)
{
    git_oid empty = oid_of(GIT_OBJECT_BLOB, "", 0);
    return (S_ISREG(change->to.mode) || change->to.mode == MODE_REPOSITORY) && !change->born &&
           !oid_equal(&change->to.id, &change->from.id) && !oid_equal(&change->to.id, &empty);
}

static enum author author_of(const struct collector *self, const struct change *change)
{
    const struct restore_aim *aim = self->aim;
    bool is_repository = change->from.mode == MODE_REPOSITORY || change->to.mode == MODE_REPOSITORY;
    if (aim->force && aim->end < 0 && !is_repository && *change->path != '/')
        return AUTHOR_AGENT;
    int ours = 0, others = 0;
    json_foreach (session, json_get(change->source, "by"))
        if (text_equal(session->valuestring, aim->session) ||
            text_equal(session->valuestring, self->target_session))
            ours++;
        else
            others++;
    if (!ours || (aim->end >= 0 && change->index > aim->end) ||
        (json_is(change->source, "unsure", "awake job") && took_a_write(change)))
        return AUTHOR_OTHER;
    return others || json_get(change->source, "unsure") ? AUTHOR_UNSURE : AUTHOR_AGENT;
}

/* A restore that returns a path to an earlier version cancels all that came between. */
static bool cancels(GArray *revisions, const struct revision *revision)
{
    if (revision->author != AUTHOR_AGENT || !json_get(revision->source, "restored"))
        return false;
    for (guint i = revisions->len; i-- > 0;) {
        if (entry_same_version(&g_array_index(revisions, struct revision, i).from, &revision->to)) {
            g_array_set_size(revisions, i);
            return true;
        }
    }
    return false;
}

static void add_revision(struct collector *self, const char *path, const struct revision *revision)
{
    GArray *revisions = g_hash_table_lookup(self->result->paths, path);
    if (!revisions) {
        revisions = g_array_new(false, false, sizeof(struct revision));
        g_hash_table_insert(self->result->paths, g_strdup(path), revisions);
    }
    struct revision *last =
        revisions->len ? &g_array_index(revisions, struct revision, revisions->len - 1) : NULL;
    if (last && last->unseen) /* it ends where this one starts */
        last->to = revision->from;
    if (!cancels(revisions, revision))
        g_array_append_vals(revisions, revision, 1);
}

/* Nobody saw what happened to the path while it was excluded. All of that is one revision, which
 * may be the agent's if the agent excluded it. */
static void bridge_gap(const char *path, const struct entry *from,
                       G_GNUC_UNUSED const struct entry *to, void *data)
{
    struct collector *self = data;
    struct revision gap = self->hiding;
    if (from->mode == MODE_UNSAVED || from->mode == MODE_REPOSITORY ||
        (gap.author == AUTHOR_OTHER && !g_hash_table_contains(self->result->paths, path)))
        return;
    gap.from = *from;
    gap.to = trees_find(self->trees, self->now, path);
    if (entry_is_excluded(&gap.to))
        coverage_want(self->result->hidden, path);
    add_revision(self, path, &gap);
}

static void collect(const struct change *change, void *data)
{
    struct collector *self = data;
    struct revision revision = {change->from,  change->to,   author_of(self, change),
                                change->index, change->born, change->source};
    if (entry_is_excluded(&change->to) && change->from.mode) {
        self->hiding =
            (struct revision){.author = MIN(revision.author, AUTHOR_UNSURE), .unseen = true};
        trees_compare(self->trees, change->path, &change->from, &(struct entry){MODE_ABSENT},
                      bridge_gap, self);
    } else if (!entry_is_excluded(&change->from) || !change->to.mode) {
        add_revision(self, change->path, &revision);
    }
}

void authorship_init(struct authorship *self, struct trees *trees, const GArray *journal,
                     const struct restore_aim *aim)
{
    self->paths =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    self->hidden = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct collector collector = {self, trees, aim, journal_at(journal, aim->target)->session,
                                  &journal_at(journal, journal->len - 1)->root.id};
    timeline_walk(trees, journal, aim->target, journal->len - 1, collect, &collector);
}

void authorship_clear(struct authorship *self)
{
    g_clear_pointer(&self->paths, g_hash_table_unref);
    g_clear_pointer(&self->hidden, g_hash_table_unref);
}
