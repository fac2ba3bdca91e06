/* Going back: undo, rollback, and the return to the last green files. */
#include "feedback/checkpoint/private.h"

#include "base/error.h"
#include "base/text.h"
#include "feedback/checkpoint/coverage.h"
#include "feedback/checkpoint/plan.h"

#include <sys/stat.h>

enum { PATHS_SHOWN = 30 };

struct restore {
    struct checkpoints *owner;
    struct archive *archive;
    struct restore_aim aim;
    enum restore_flags flags;
    const char *action; /* such as "undo" */
    const struct record *target;
    struct snapshot now;
    gint64 safety;
};

static bool take_snapshot(struct restore *self, GError **error)
{
    return snapshot_take(&self->now, self->archive->store, self->owner->wanted, NULL, error);
}

static void want(const char *path, G_GNUC_UNUSED const struct entry *from,
                 G_GNUC_UNUSED const struct entry *to, void *wanted)
{
    coverage_want(wanted, path);
}

static void want_if_hidden(const char *path, const struct entry *from, const struct entry *to,
                           void *data)
{
    struct restore *self = data;
    if (entry_is_ignored(to) && from->mode != MODE_ABSENT && from->mode != MODE_UNSAVED)
        trees_compare(self->archive->trees, path, from, &(struct entry){0}, want,
                      self->owner->wanted);
}

/* Saves the files as they are, with those of the target that have been ignored since. */
static bool save_present(struct restore *self, GError **error)
{
    if (!take_snapshot(self, error))
        return false;
    guint wanted = g_hash_table_size(self->owner->wanted);
    trees_compare(self->archive->trees, "", &self->target->root,
                  &(struct entry){S_IFDIR, self->now.tree}, want_if_hidden, self);
    return wanted == g_hash_table_size(self->owner->wanted) || take_snapshot(self, error);
}

/* Lists the last snapshot, and returns its id or 0. Within a turn, it is one of that turn's. */
static gint64 add_record(struct restore *self, enum checkpoint_kind kind, GError **error)
{
    g_autofree char *label =
        g_strdup_printf("%s%s to %" G_GINT64_FORMAT,
                        self->aim.in_turn && kind == CHECKPOINT_SAFETY ? "before " : "",
                        self->action, self->target->id);
    g_autoptr(cJSON) record =
        journal_draft(self->owner->history, self->aim.in_turn ? CHECKPOINT_STEP : kind, label);
    record_set_snapshot(record, &self->now);
    if (kind == CHECKPOINT_RESTORED)
        json_set(record, "restored", json_number(self->target->id));
    if (!journal_add(self->archive->store, record, error))
        return 0;
    g_strlcpy(self->owner->files_id, self->now.id, sizeof self->owner->files_id);
    return self->owner->last = json_get_int(record, "id", 0);
}

static void list_paths(GString *out, const char *verb, const GPtrArray *paths)
{
    for (guint i = 0; i < MIN(paths->len, PATHS_SHOWN); i++) {
        g_autofree char *path = g_utf8_make_valid(paths->pdata[i], -1);
        g_string_append_printf(out, "\n  %s%s", verb, g_strdelimit(path, "\n", '?'));
    }
    if (paths->len > PATHS_SHOWN)
        g_string_append_printf(out, "\n  %s%u more", verb, paths->len - PATHS_SHOWN);
}

static GString *describe_files(const struct restore_plan *plan)
{
    g_autoptr(GPtrArray) restored = g_ptr_array_new(), removed = g_ptr_array_new();
    for (guint i = 0; i < plan->changes->len; i++) {
        const struct file_change *change = &g_array_index(plan->changes, struct file_change, i);
        if (entry_is_blob(&change->want) || entry_is_blob(&change->have))
            g_ptr_array_add(entry_is_blob(&change->want) ? restored : removed, change->path);
    }
    GString *out = g_string_new(NULL);
    list_paths(out, "restored ", restored);
    list_paths(out, "removed ", removed);
    list_paths(out, "kept the user's change to ", plan->conflicts);
    list_paths(out, "kept the user's change to ", plan->kept);
    list_paths(out, "left as it is (ignored, too large or unreadable): ", plan->unsaved);
    return out;
}

static bool may_proceed(const struct restore *self, const struct restore_plan *plan, GError **error)
{
    if (!restore_plan_verify(plan, self->archive->trees, error))
        return false;
    if (!plan->conflicts->len || self->aim.in_turn)
        return true;
    g_autoptr(GString) paths = g_string_new(NULL);
    list_paths(paths, "", plan->conflicts);
    return error_set_code(error, ERROR_DENIED,
                          "nothing was restored, because you may have changed these (between "
                          "turns, while they were ignored, or after a turn was cut off):%s",
                          paths->str);
}

/* Returns the lines that tell what it did. */
static GString *restore_files(struct restore *self, GError **error)
{
    g_autoptr(restore_plan) plan =
        restore_plan_new(self->archive->trees, self->archive->journal, &self->aim,
                         &(struct entry){S_IFDIR, self->now.tree});
    if (!may_proceed(self, plan, error) ||
        !(self->safety = add_record(self, CHECKPOINT_SAFETY, error)))
        return NULL;
    store_sync(self->archive->store);
    if (restore_plan_apply(plan, self->archive->trees, error))
        return describe_files(plan);
    g_autofree char *cure = g_strdup_printf("checkpoint %" G_GINT64_FORMAT, self->safety);
    g_prefix_error(error, "only some files went back (%s has them as they were): ", cure);
    return NULL;
}

static void update_conversation(struct restore *self, const GString *files)
{
    struct history *history = self->owner->history;
    if (self->flags & RESTORE_CONVERSATION)
        history_rewind(history, json_get_int(self->target->json, "seq", 0));
    g_autofree char *note = NULL;
    if (self->flags == RESTORE_CONVERSATION)
        note =
            g_strdup("The user took back the conversation after this point, but kept the files as "
                     "they were at its end. Read a file again before you rely on it.");
    else if (!(self->flags & RESTORE_CONVERSATION) && !self->aim.in_turn && files->len)
        note =
            g_strdup_printf("The user put files back as they were earlier, so your later changes "
                            "to them are gone. Read them again before you edit them.%s",
                            files->str);
    if (note)
        history_note(history, "checkpoints", note);
}

static char *report(const struct restore *self, const GString *files)
{
    static const char *const parts[] = {"", "The files are", "The conversation is",
                                        "The files and the conversation are"};
    g_autofree char *summary = checkpoint_summary(self->target->json);
    GString *out = g_string_new(NULL);
    g_string_printf(out, "%s back at checkpoint %" G_GINT64_FORMAT ", %s%s", parts[self->flags],
                    self->target->id, summary, files->str);
    if ((self->flags & RESTORE_FILES) && coverage_is_partial(self->owner->root))
        g_string_append(out, "\nIn the home folder, what commands changed is not covered.");
    if (!self->aim.in_turn)
        g_string_append_printf(out,
                               "\nTo take this back, roll back to checkpoint %" G_GINT64_FORMAT ".",
                               self->safety);
    return g_string_free(out, false);
}

/* NULL `name` is an undo. */
static char *go_back(struct checkpoints *owner, const char *name, enum restore_flags flags,
                     GError **error)
{
    g_autoptr(archive) archive = archive_open(owner, error);
    int target = archive ? archive_find(archive, owner, name, error) : -1;
    if (target < 0)
        return NULL;
    struct restore self = {
        owner,
        archive,
        {target, name ? -1 : archive->standing.end, flags & RESTORE_FORCE, owner->in_turn},
        flags & RESTORE_BOTH,
        name ? "rollback" : "undo",
        journal_at(archive->journal, target),
    };
    if (!text_equal(self.target->session, history_id(owner->history)))
        self.flags &= ~RESTORE_CONVERSATION;
    if (!self.flags) {
        error_set(error, "checkpoint %s is of another session, %s", name, self.target->session);
        return NULL;
    }
    if (!save_present(&self, error))
        return NULL;
    g_autoptr(GString) files = NULL;
    if (self.flags & RESTORE_FILES)
        files = restore_files(&self, error);
    else if ((self.safety = add_record(&self, CHECKPOINT_SAFETY, error)))
        files = g_string_new(NULL);
    if (!files)
        return NULL;
    update_conversation(&self, files);
    if (!take_snapshot(&self, error) || !add_record(&self, CHECKPOINT_RESTORED, error)) {
        g_prefix_error(error, "it is restored, but no checkpoint could be taken afterward: ");
        return NULL;
    }
    return report(&self, files);
}

char *checkpoints_undo(struct checkpoints *self, enum restore_flags flags, GError **error)
{
    return go_back(self, NULL, flags, error);
}

char *checkpoints_rollback(struct checkpoints *self, const char *name, enum restore_flags flags,
                           GError **error)
{
    return go_back(self, name, flags, error);
}

char *checkpoints_restore_green(struct checkpoints *self, GError **error)
{
    return go_back(self, "green", RESTORE_FILES, error);
}
