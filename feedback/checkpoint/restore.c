/* Going back: undo, rollback, and the return to the last green files. */
#include "feedback/checkpoint/private.h"

#include "base/error.h"
#include "base/text.h"
#include "feedback/checkpoint/coverage.h"
#include "feedback/checkpoint/restore_report.h"

struct restore {
    struct checkpoints *owner;
    struct lookup *lookup;
    const char *name; /* NULL for an undo */
    enum restore_flags parts;
    struct restore_aim aim;
    struct restore_plan *plan; /* NULL if the files stay */
    gint64 safety;
};

static const struct record *target_of(const struct restore *self)
{
    return journal_at(self->lookup->journal, self->aim.target);
}

/* Within a turn, the checkpoints around a restore are steps of that turn. */
static cJSON *draft(const struct restore *self, enum checkpoint_kind kind)
{
    bool is_step = self->owner->in_turn && kind != CHECKPOINT_SYNC;
    g_autofree char *label = g_strdup_printf("%s%s to %" G_GINT64_FORMAT,
                                             is_step && kind == CHECKPOINT_SAFETY ? "before " : "",
                                             self->name ? "rollback" : "undo", target_of(self)->id);
    return journal_draft(self->owner->history, is_step ? CHECKPOINT_STEP : kind,
                         kind == CHECKPOINT_SYNC ? NULL : label);
}

/* Takes a checkpoint in this process. What changes after it is ours if `writing`. */
static bool save(struct restore *self, cJSON *record, GHashTable *large, bool writing,
                 GError **error)
{
    struct checkpoints *owner = self->owner;
    struct activity next = attribution_next(owner);
    next.command |= writing;
    struct snapshot_request request = {owner->wanted, large};
    owner->watcher.changed = true; /* new folders are not watched yet */
    if (!checkpoints_save(owner, self->lookup->store, record, &request, error))
        return false;
    owner->activity = next;
    owner->last = json_get_int(record, "id", 0);
    g_strlcpy(owner->files_id, json_get_text(record, "files_id"), sizeof owner->files_id);
    g_clear_pointer(&owner->unlisted, cJSON_Delete);
    attribution_publish(owner);
    attribution_ignore_jobs(owner);
    return lookup_refresh(self->lookup, owner, error);
}

/* An undo with force that follows one which left something out finishes that one. */
static bool find_target(struct restore *self, GError **error)
{
    const struct lookup *lookup = self->lookup;
    const struct cursor *cursor = &lookup->cursor;
    const cJSON *undo = !self->name && self->aim.force && cursor->unfinished >= 0
                            ? journal_at(lookup->journal, cursor->unfinished)->json
                            : NULL;
    int target = journal_find(lookup->journal, json_get_int(undo, "restored", 0));
    int end = journal_find(lookup->journal, json_get_int(undo, "unfinished.end", 0));
    bool finishes = target >= 0 && end >= 0;
    self->aim.only = finishes ? json_get(undo, "unfinished.paths") : NULL;
    self->aim.end = finishes ? end : self->name ? -1 : cursor->end;
    self->aim.target = finishes ? target : lookup_find(lookup, self->owner, self->name, error);
    return self->aim.target >= 0;
}

static void add_to_set(void *path, G_GNUC_UNUSED void *value, void *set)
{
    g_hash_table_add(set, g_strdup(path));
}

/* Brings the journal up to date and plans from it. A file that was saved and has been excluded
 * since must be looked at again, which takes a second round. */
static bool make_plan(struct restore *self, GError **error)
{
    GHashTable *wanted = self->owner->wanted;
    while (!self->plan) {
        g_autoptr(cJSON) record = draft(self, CHECKPOINT_SYNC);
        if (!save(self, record, NULL, false, error) || !find_target(self, error))
            return false;
        struct authorship authorship;
        authorship_init(&authorship, self->lookup->trees, self->lookup->journal, &self->aim);
        guint known = g_hash_table_size(wanted);
        g_hash_table_foreach(authorship.hidden, add_to_set, wanted);
        if (known == g_hash_table_size(wanted))
            self->plan = restore_plan_new(self->lookup->trees, self->lookup->journal, &self->aim,
                                          &authorship);
        authorship_clear(&authorship);
    }
    return restore_plan_verify(self->plan, self->lookup->trees, error);
}

static bool may_proceed(struct restore *self, GError **error)
{
    const GPtrArray *conflicts = self->plan->conflicts;
    if (self->aim.force) {
        for (guint i = 0; i < conflicts->len; i++)
            restore_plan_omit(self->plan, conflicts->pdata[i], false,
                              "something else is in its place");
        return true;
    }
    g_autoptr(GString) paths = g_string_new(NULL);
    report_paths(paths, "", conflicts);
    return !conflicts->len ||
           error_set_code(error, ERROR_DENIED,
                          "nothing was restored, because you or another session changed these in "
                          "the same place as the agent did:%s",
                          paths->str);
}

/* A file that is too large for other checkpoints is saved in this one before it goes. */
static bool save_safety(struct restore *self, GError **error)
{
    struct restore_plan *plan = self->plan;
    g_autoptr(GHashTable) large = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; plan && i < plan->changes->len; i++)
        if (change_at(plan, i)->have.mode == MODE_UNSAVED)
            g_hash_table_add(large, g_strdup(change_at(plan, i)->path));
    g_autoptr(cJSON) record = draft(self, CHECKPOINT_SAFETY);
    if (!save(self, record, large, plan != NULL, error))
        return false;
    self->safety = self->owner->last;
    git_oid tree = journal_oid(record, "tree");
    for (guint i = plan ? plan->changes->len : 0; i-- > 0;) {
        struct file_change *change = change_at(plan, i);
        if (change->have.mode != MODE_UNSAVED)
            continue;
        change->have = trees_find(self->lookup->trees, &tree, change->path);
        if (entry_is_blob(&change->have))
            continue;
        restore_plan_omit(plan, change->path, false,
                          "it is too large or unreadable to save first, and may be the only copy");
        g_array_remove_index(plan->changes, i);
    }
    store_sync(self->lookup->store);
    return true;
}

static cJSON *list_forcible(const struct restore_plan *plan)
{
    cJSON *paths = json_array(NULL);
    for (guint i = 0; plan && i < plan->omissions->len; i++) {
        const struct omission *omission = &g_array_index(plan->omissions, struct omission, i);
        if (omission->forcible)
            json_append(paths, journal_escape(omission->path));
    }
    return paths;
}

static bool save_restored(struct restore *self, const cJSON *forcible, GError **error)
{
    g_autoptr(cJSON) record = draft(self, CHECKPOINT_RESTORED);
    json_set(record, "restored", json_number(target_of(self)->id));
    if (!self->name && json_first(forcible))
        json_set(record, "unfinished",
                 json_object("end",
                             json_number(journal_at(self->lookup->journal, self->aim.end)->id),
                             "paths", json_copy(forcible), NULL));
    if (save(self, record, NULL, false, error))
        return true;
    self->owner->activity.unsure = true;
    g_prefix_error(error, "it is restored, but no checkpoint could be taken afterward: ");
    return false;
}

struct log_search {
    gint64 after;
    char *prompt;
    bool ran_command;
};

static bool find_prompt(const cJSON *event, void *data)
{
    struct log_search *search = data;
    if (event_seq(event) > search->after && !json_get(event, "steering"))
        text_assign(&search->prompt, json_get_text(event, "text"));
    return event_seq(event) > search->after;
}

/* Returns the prompt of the turn that starts at the target, if one does. */
static char *rewind_conversation(const struct restore *self)
{
    struct log_search search = {json_get_int(target_of(self)->json, "seq", 0)};
    if (target_of(self)->kind == CHECKPOINT_BEFORE &&
        *json_get_text(target_of(self)->json, "label"))
        history_scan(self->owner->history, "user", SCAN_BACKWARD | SCAN_REWOUND, find_prompt,
                     &search);
    history_rewind(self->owner->history, search.after);
    return search.prompt;
}

static void tell_the_model(const struct restore *self)
{
    g_autoptr(GString) files = g_string_new(NULL), left = g_string_new(NULL);
    g_autoptr(GString) note = g_string_new(NULL);
    if (self->plan) {
        report_files(files, self->plan);
        report_omissions(left, self->plan);
    }
    if (self->parts == RESTORE_CONVERSATION)
        g_string_append(note,
                        "The user took back the conversation after this point, but kept the "
                        "files as they were at its end. Read a file again before you rely on it.");
    if (self->parts == RESTORE_FILES && files->len)
        g_string_printf(note,
                        "The user put files back as they were earlier, so your later changes to "
                        "them are gone. Read them again before you edit them.%s\n",
                        files->str);
    if (left->len)
        g_string_append_printf(note, "The user took back later work, but this is left of it:%s",
                               left->str);
    if (note->len && !self->owner->in_turn)
        history_note(self->owner->history, "checkpoints", g_strchomp(note->str));
}

static char *report(const struct restore *self, bool complete)
{
    static const char *const parts[] = {"", "files are", "conversation is",
                                        "files and the conversation are"};
    const struct checkpoints *owner = self->owner;
    GString *out = g_string_new(complete ? NULL : "Not everything was taken back:");
    if (self->plan)
        report_omissions(out, self->plan);
    g_autofree char *summary = checkpoint_summary(target_of(self)->json);
    g_string_append_printf(out, "%s %s back at checkpoint %" G_GINT64_FORMAT ", %s",
                           complete ? "The" : "\nOtherwise the", parts[self->parts],
                           target_of(self)->id, summary);
    if (self->plan)
        report_files(out, self->plan);
    if (self->plan && owner->activity.pid_count)
        g_string_append(out, "\nThe agent's jobs are still running, and may write again.");
    if (!owner->in_turn)
        g_string_append_printf(out,
                               "\nTo take this back, roll back to checkpoint %" G_GINT64_FORMAT ".",
                               self->safety);
    return g_string_free(out, false);
}

static bool find_command(const cJSON *event, void *data)
{
    struct log_search *search = data;
    if (event_seq(event) <= search->after)
        return false;
    search->ran_command = json_is(event, "tool", "bash");
    return !search->ran_command;
}

/* In the home folder, checkpoints have only what the file tools changed. */
static void note_commands_in_home(struct restore *self)
{
    struct log_search search = {json_get_int(target_of(self)->json, "seq", 0)};
    if (coverage_is_partial(self->owner->root))
        history_scan(self->owner->history, "call", SCAN_BACKWARD, find_command, &search);
    if (search.ran_command)
        restore_plan_omit(self->plan, self->owner->root, false,
                          "in the home folder, what commands changed is not covered");
}

static struct restore_result *carry_out(struct restore *self, GError **error)
{
    if (self->parts & RESTORE_FILES && !(make_plan(self, error) && may_proceed(self, error)))
        return NULL;
    if (!save_safety(self, error))
        return NULL;
    if (self->plan) {
        note_commands_in_home(self);
        restore_plan_apply(self->plan, self->lookup->trees);
    }
    g_autoptr(cJSON) forcible = list_forcible(self->plan);
    g_autoptr(restore_result) result = g_new0(struct restore_result, 1);
    result->complete = !self->plan || !self->plan->omissions->len;
    result->forcible = json_first(forcible) && !self->aim.force;
    if (self->parts & RESTORE_CONVERSATION)
        result->prompt = rewind_conversation(self);
    tell_the_model(self);
    if (!save_restored(self, result->forcible ? forcible : NULL, error))
        return NULL;
    result->report = report(self, result->complete);
    return g_steal_pointer(&result);
}

struct restore_result *checkpoints_restore(struct checkpoints *self, const char *name,
                                           enum restore_flags flags, GError **error)
{
    g_autoptr(lookup) lookup = lookup_open(self, error);
    struct restore restore = {self,
                              lookup,
                              name,
                              flags & RESTORE_BOTH,
                              {self->author, .force = flags & RESTORE_FORCE, self->in_turn}};
    if (!lookup || !find_target(&restore, error))
        return NULL;
    if (!text_equal(target_of(&restore)->session, restore.aim.session))
        restore.parts &= ~RESTORE_CONVERSATION;
    if (!restore.parts) {
        error_set(error, "checkpoint %s is of another session, %s", name,
                  target_of(&restore)->session);
        return NULL;
    }
    checkpoints_open_activity(self);
    attribution_ignore_jobs(self);
    struct restore_result *result = carry_out(&restore, error);
    g_clear_pointer(&restore.plan, restore_plan_free);
    attribution_publish(self);
    return result;
}

void restore_result_free(struct restore_result *self)
{
    g_free(self->report);
    g_free(self->prompt);
    g_free(self);
}

char *checkpoints_rollback(struct checkpoints *self, const char *name, enum restore_flags flags,
                           GError **error)
{
    g_autoptr(restore_result) result = checkpoints_restore(self, name, flags, error);
    return result ? g_steal_pointer(&result->report) : NULL;
}
