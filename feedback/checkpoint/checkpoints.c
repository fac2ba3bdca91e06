/* Taking checkpoints. Each is the work of a forked child, which answers with the record that it
 * put in the journal. */
#include "feedback/checkpoint/private.h"

#include "base/error.h"
#include "base/file.h"
#include "base/json_compare.h"
#include "base/text.h"
#include "base/wait.h"
#include "feedback/checkpoint/prune.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WATCHER_FD = 0, ANSWER_FD = 3, ANSWER_LIMIT = 2 << 20, PATHS_LIMIT = 50 };

static const double GRACE_SECONDS = 2, QUIET_SECONDS = 0.3;

struct checkpoints *checkpoints_new(const char *root, struct history *history,
                                    const struct store_limits *limits)
{
    struct checkpoints *self = g_new(struct checkpoints, 1);
    *self = (struct checkpoints){g_strdup(root),   history,           .off = !limits,
                                 .watcher.fd = -1, .activity_fd = -1, .job_exit = -1};
    self->author = history_id(history);
    if (limits)
        self->limits = *limits;
    self->wanted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return self;
}

/* Says whether the pending checkpoint, if any, came to its end. */
static bool end_child(struct checkpoints *self)
{
    if (!self->child)
        return true;
    bool answered = wait_regardless(&(struct pollfd){self->answer, POLLIN, 0}, 1,
                                    wait_deadline(GRACE_SECONDS)) == WAIT_READY;
    kill(self->child, SIGKILL);
    waitpid(self->child, NULL, 0);
    close(self->answer);
    self->child = 0;
    return answered;
}

/* The jobs have just been ended, and may have written until then. Unless the journal is known to
 * have everything, the activity's file stays for the next session to find. */
static void close_activity(struct checkpoints *self)
{
    attribution_ignore_jobs(self);
    bool is_recorded = !self->child && !self->activity.unsure;
    if (end_child(self) && !self->activity.unsure && self->activity.pid_count &&
        watcher_saw_change(&self->watcher)) {
        checkpoints_start(self, CHECKPOINT_SYNC, NULL, &(struct activity){0});
        end_child(self);
        is_recorded = false;
    }
    if (self->activity_fd < 0)
        return;
    if (is_recorded)
        unlink(self->activity_path);
    close(self->activity_fd);
}

void checkpoints_free(struct checkpoints *self)
{
    close_activity(self);
    watcher_clear(&self->watcher);
    cJSON_Delete(self->draft);
    cJSON_Delete(self->unlisted);
    g_hash_table_unref(self->wanted);
    g_free(self->activity_path);
    g_free(self->failure);
    g_free(self->root);
    g_free(self);
}

void checkpoints_work_for(struct checkpoints *self, const char *id)
{
    self->author = id;
}

void checkpoints_follow_session(struct checkpoints *self)
{
    store_adopt(self->root, json_get_text(history_setup(self->history), "directory"));
}

void checkpoints_open_activity(struct checkpoints *self)
{
    if (self->activity_path)
        return;
    g_autofree char *store = store_path(self->root);
    self->activity_path = activity_new_path(store, self->author);
    self->activity_fd = activity_open(self->activity_path);
}

static cJSON *print_oid(const git_oid *id)
{
    return oid_is_zero(id) ? NULL : json_string_take(oid_print(id));
}

/* A step that changed nothing is the checkpoint before it, unless a turn began or ended since. */
static bool repeats(const cJSON *record, const struct record *last)
{
    bool in_turn = last->kind == CHECKPOINT_BEFORE || last->kind == CHECKPOINT_STEP;
    bool is_alike = json_is(record, "kind", in_turn ? "step" : "between") &&
                    last->kind != CHECKPOINT_SYNC && json_is(record, "session", last->session);
    return (is_alike || json_is(record, "kind", "sync")) && !last->is_followed &&
           json_is(last->json, "tree", json_get_text(record, "tree"));
}

/* Syncs are not shown, so what they found is counted with the next checkpoint that is. */
static int add_unlisted(const struct checkpoints *self, cJSON *paths)
{
    int files = json_get_int(self->unlisted, "files", 0);
    json_foreach (path, json_get(self->unlisted, "paths"))
        if (json_has_string(paths, path->valuestring))
            files--;
        else if (cJSON_GetArraySize(paths) < PATHS_LIMIT)
            json_append(paths, json_copy(path));
    return files;
}

void checkpoints_include(struct checkpoints *self, const cJSON *event)
{
    checkpoints_wait(self);
    cJSON *paths =
        json_get(event, "paths") ? json_copy(json_get(event, "paths")) : json_array(NULL);
    gint64 files = json_get_int(event, "files", 0) + add_unlisted(self, paths);
    cJSON_Delete(self->unlisted);
    self->unlisted = json_object("files", json_number(files), "paths", paths, NULL);
}

bool checkpoints_save(struct checkpoints *self, const struct store *store, cJSON *record,
                      const struct snapshot_request *request, GError **error)
{
    g_autoptr(GArray) last = journal_load(store, 1, error);
    g_auto(snapshot) snapshot = {0};
    if (!last || !snapshot_take(&snapshot, store, request, error))
        return false;
    json_set(record, "files", json_number(snapshot.changes + add_unlisted(self, snapshot.written)));
    json_set(record, "tree", print_oid(&snapshot.tree));
    json_set(record, "hard_links", print_oid(&snapshot.hard_links));
    if (json_first(snapshot.moved_in))
        json_set(record, "moved_in", g_steal_pointer(&snapshot.moved_in));
    g_autoptr(GPtrArray) abandoned =
        activity_attribute(store, self->author, &self->activity, self->activity_path, record);
    if (last->len && repeats(record, journal_at(last, 0)))
        json_set(record, "id", json_number(journal_at(last, 0)->id));
    else if (journal_add(store, record, error))
        json_set(record, "is_new", json_bool(true));
    else
        return false;
    for (guint i = 0; i < abandoned->len; i++)
        unlink(abandoned->pdata[i]);
    json_set(record, "moved_in", NULL);
    json_set(record, "files_id", json_string(snapshot.id));
    json_set(record, "paths", g_steal_pointer(&snapshot.written));
    return true;
}

/* The child keeps none of its parent's descriptors but the watcher's, and hears no signal: an
 * interrupted turn needs its checkpoints too. */
static void detach(struct checkpoints *self, int answer, pid_t parent)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (self->watcher.fd >= 0)
        self->watcher.fd = dup2(self->watcher.fd, WATCHER_FD);
    if (getppid() != parent || dup2(answer, ANSWER_FD) < 0)
        _exit(1);
    closefrom(ANSWER_FD + 1);
    wait_reset();
}

/* The next activity is made known before the lock goes, and whether or not the parent listens. */
static bool save_in_child(struct checkpoints *self, const struct activity *next, GError **error)
{
    g_autoptr(store) store = store_open(self->root, &self->limits, true, error);
    struct snapshot_request request = {self->wanted, .watcher = &self->watcher};
    if (!store || !checkpoints_save(self, store, self->draft, &request, error))
        return false;
    if (self->activity_path)
        activity_write(open(self->activity_path, O_WRONLY | O_CLOEXEC), next);
    if (json_get(self->draft, "is_new"))
        prune_if_due(store, json_get_int(self->draft, "id", 0), NULL);
    return true;
}

G_NORETURN static void run_child(struct checkpoints *self, const struct activity *next)
{
    GError *error = NULL;
    if (!save_in_child(self, next, &error)) {
        json_set(self->draft, "failure", json_string(error->message));
        json_set(self->draft, "hopeless", json_bool(error_is(error, ERROR_TIMED_OUT)));
    }
    json_set(self->draft, "watched", json_bool(self->watcher.fd >= 0));
    char *answer = json_print(self->draft);
    _exit(!file_write_fd(ANSWER_FD, answer, strlen(answer)));
}

/* A checkpoint that failed is listed too, so that no restore takes an older one for it. */
static void fail(struct checkpoints *self, const char *cause)
{
    if (!text_equal(cause, self->failure))
        history_warn(self->history, "No checkpoint%s, so undo will not work: %s",
                     self->off ? "s in this session" : "", cause);
    text_assign(&self->failure, cause);
    self->activity.unsure = true;
    attribution_publish(self);
    json_set(self->draft, "failure", json_string(cause));
    g_autoptr(store) store = store_open(self->root, &self->limits, false, NULL);
    if (store)
        journal_add(store, self->draft, NULL);
}

static void log_checkpoint(struct checkpoints *self, const cJSON *record)
{
    const cJSON *paths = json_get(record, "paths");
    bool in_turn = json_is(record, "kind", "step") || json_is(record, "kind", "after");
    if (json_get_int(record, "files", 0) > 0)
        history_record(self->history, "checkpoint",
                       json_object("id", json_number(self->last), "summary",
                                   json_string_take(checkpoint_summary(record)), "files",
                                   json_copy(json_get(record, "files")), "paths",
                                   in_turn && json_first(paths) ? json_copy(paths) : NULL, NULL));
}

static void collect(struct checkpoints *self)
{
    g_autoptr(GString) text = file_read_fd(self->answer, "the answer", ANSWER_LIMIT, NULL);
    g_autoptr(cJSON) record = text ? json_parse(text->str, text->len, NULL) : NULL;
    close(self->answer);
    waitpid(self->child, NULL, 0);
    self->child = 0;
    if (record && !json_get_bool(record, "watched"))
        watcher_clear(&self->watcher);
    if (!record || json_get(record, "failure")) {
        self->off = json_get_bool(record, "hopeless");
        fail(self, record ? json_get_text(record, "failure") : "its process was killed");
        return;
    }
    checkpoints_open_activity(self);
    attribution_publish(self);
    g_clear_pointer(&self->unlisted, cJSON_Delete);
    if (json_is(record, "kind", "sync")) {
        self->unlisted = g_steal_pointer(&record);
        return;
    }
    self->last = json_get_int(record, "id", 0);
    g_strlcpy(self->files_id, json_get_text(record, "files_id"), sizeof self->files_id);
    log_checkpoint(self, record);
}

static bool has_answered(struct checkpoints *self)
{
    struct pollfd answer = {self->answer, POLLIN, 0};
    if (wait_for(&answer, 1, wait_deadline(QUIET_SECONDS)) == WAIT_TIMED_OUT) {
        history_activity(self->history, "Saving a checkpoint");
        wait_for(&answer, 1, WAIT_FOREVER);
    }
    return wait_regardless(&answer, 1, 0) == WAIT_READY;
}

const char *checkpoints_wait(struct checkpoints *self)
{
    if (self->child && has_answered(self))
        collect(self);
    return !self->child && *self->files_id ? self->files_id : NULL;
}

static bool fork_child(struct checkpoints *self, const struct activity *next, GError **error)
{
    int ends[2];
    if (!g_unix_open_pipe(ends, FD_CLOEXEC, error))
        return false;
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    pid_t parent = getpid(), child = fork();
    if (child == 0) {
        detach(self, ends[1], parent);
        run_child(self, next);
    }
    if (child < 0) {
        error_set_errno(error, "cannot start a process");
        close(ends[0]);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    close(ends[1]);
    self->child = MAX(child, 0);
    self->answer = ends[0];
    return child > 0;
}

void checkpoints_start(struct checkpoints *self, enum checkpoint_kind kind, const char *label,
                       const struct activity *next)
{
    if (!self->draft)
        watcher_init(&self->watcher);
    watcher_reset(&self->watcher);
    cJSON_Delete(self->draft);
    self->draft = journal_draft(self->history, kind, label);
    g_autoptr(GError) error = NULL;
    bool started = fork_child(self, next, &error);
    self->activity = *next;
    if (!started)
        fail(self, error->message);
}

void checkpoints_begin(struct checkpoints *self, enum checkpoint_kind kind, const char *label)
{
    checkpoints_wait(self);
    /* A turn may end that never began: a hook refused it, or an interrupt came during that wait. */
    if (kind != CHECKPOINT_BEFORE && !self->in_turn)
        kind = CHECKPOINT_BETWEEN;
    self->in_turn = (kind == CHECKPOINT_BEFORE && !self->child) || kind == CHECKPOINT_STEP;
    if (self->child)
        self->activity.attended = self->attended && !self->in_turn;
    if (self->off || self->child)
        return;
    self->last = 0;
    *self->files_id = '\0';
    struct activity next = attribution_next(self);
    checkpoints_start(self, kind, label, &next);
}

const char *checkpoints_take(struct checkpoints *self, const char *label)
{
    checkpoints_begin(self, CHECKPOINT_STEP, label);
    return checkpoints_wait(self);
}

void checkpoints_mark(struct checkpoints *self, bool green)
{
    checkpoints_wait(self);
    g_autoptr(store) store = self->last ? store_open(self->root, &self->limits, false, NULL) : NULL;
    if (store)
        journal_mark(store, self->last, green, NULL);
}
