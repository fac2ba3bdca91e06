/* Recording a file tool's changes. The store stays locked while the tool runs, so no snapshot of
 * another session can find the change before the journal says whose it is. */
#include "feedback/checkpoint/private.h"

#include "base/file.h"
#include "base/wait.h"
#include "feedback/checkpoint/coverage.h"
#include "tools/workspace.h"

#include <fcntl.h>

struct edited_path {
    char *path;           /* absolute */
    const char *relative; /* NULL if no checkpoint covers it */
    struct entry entry;
    GString *content;
    bool is_folder; /* one that leads to the file */
};

struct edit {
    struct store *store;
    GArray *paths;
};

static void clear_path(void *data)
{
    struct edited_path *path = data;
    g_free(path->path);
    g_string_free(path->content, true);
}

static const char *covered_part(const struct checkpoints *self, const char *path)
{
    if (!path_is_within(path, self->root) || strstr(path + strlen(self->root), "/.git/"))
        return NULL;
    const char *relative = path + strlen(self->root);
    relative += *relative == '/';
    return *relative ? relative : NULL;
}

/* Adds `path` with its links resolved, after each of its folders that the tool must make. */
static const char *add_path(const struct checkpoints *self, GArray *paths, const char *path,
                            bool is_folder)
{
    struct edited_path item = {realpath(path, NULL), .content = g_string_new(NULL)};
    if (!item.path) {
        g_autofree char *parent = g_path_get_dirname(path), *name = g_path_get_basename(path);
        g_autofree char *real = realpath(parent, NULL);
        item.path = g_build_filename(real ? real : add_path(self, paths, parent, true), name, NULL);
    }
    item.relative = covered_part(self, item.path);
    item.is_folder = is_folder;
    g_array_append_val(paths, item);
    return item.path;
}

/* Has snapshots save the file from now on even if it is ignored, starting with how it is now. */
static void cover(struct checkpoints *self, const char *relative)
{
    if (coverage_want(self->wanted, relative) && coverage_misses(self->root, relative)) {
        struct activity next = attribution_next(self);
        checkpoints_start(self, CHECKPOINT_SYNC, NULL, &next);
        checkpoints_wait(self);
    }
}

static struct entry read_path(const struct checkpoints *self, const struct edited_path *path,
                              GString *content)
{
    return entry_read(AT_FDCWD, path->path, path->relative ? self->limits.file_bytes : 0, content);
}

static bool can_record(struct checkpoints *self)
{
    return !self->child && !self->off && !self->activity.unsure;
}

void edit_begin(struct checkpoints *self, const struct tool_call *call)
{
    g_autoptr(GArray) paths = g_array_new(false, false, sizeof(struct edited_path));
    g_array_set_clear_func(paths, clear_path);
    checkpoints_wait(self);
    for (const struct param *param = call->tool->params; param && param->name; param++) {
        if (param->type != PARAM_PATH || !tool_string(call, param->name) || !can_record(self))
            continue;
        g_autofree char *path = workspace_resolve(call->workspace, tool_string(call, param->name));
        const char *relative = covered_part(self, add_path(self, paths, path, false));
        if (relative)
            cover(self, relative);
    }
    struct store *store =
        can_record(self) ? store_open(self->root, &self->limits, false, NULL) : NULL;
    if (!store) {
        self->activity.unsure |= !self->child && !wait_interrupted();
        attribution_publish(self);
        return;
    }
    watcher_saw_change(&self->watcher);
    for (guint i = 0; i < paths->len; i++) {
        struct edited_path *path = &g_array_index(paths, struct edited_path, i);
        path->entry = read_path(self, path, path->content);
    }
    self->edit = g_memdup2(&(struct edit){store, g_steal_pointer(&paths)}, sizeof *self->edit);
    /* Only the next session reads this, if this one is killed before the journal has the change. */
    activity_write(self->activity_fd, &(struct activity){.command = true});
}

static bool save_blob(struct checkpoints *self, const struct entry *entry, const GString *content)
{
    return !entry_is_blob(entry) || store_add_blob(self->edit->store, &entry->id, content);
}

static bool record_path(struct checkpoints *self, const struct edited_path *path,
                        const cJSON *before, cJSON *changes)
{
    g_autoptr(GString) content = g_string_new(NULL);
    struct entry entry = read_path(self, path, content);
    if (entry_same_version(&path->entry, &entry) || (path->is_folder && !path->relative))
        return true;
    if (!path->is_folder && path->relative && !g_str_has_suffix(path->path, "/.gitignore"))
        watcher_discount(&self->watcher, path->path);
    cJSON *change =
        json_append(changes, journal_change(path->relative ? path->relative : path->path,
                                            &path->entry, &entry));
    json_set(change, "by", json_array(json_string(self->author), NULL));
    json_set(change, "tool", json_bool(true));
    json_set(change, "before", json_first(before) ? json_copy(before) : NULL);
    return save_blob(self, &path->entry, path->content) && save_blob(self, &entry, content);
}

void edit_end(struct checkpoints *self)
{
    struct edit *edit = self->edit;
    if (!edit)
        return;
    g_autoptr(cJSON) before = json_object(NULL), changes = json_array(NULL);
    g_ptr_array_unref(activity_attribute(edit->store, self->author, &self->activity,
                                         self->activity_path, before));
    bool done = true;
    for (guint i = 0; i < edit->paths->len; i++)
        done &=
            record_path(self, &g_array_index(edit->paths, struct edited_path, i), before, changes);
    if (!done || (json_first(changes) && !journal_add_changes(edit->store, changes, NULL)))
        self->activity.unsure = true;
    attribution_publish(self);
    store_close(edit->store);
    g_array_unref(edit->paths);
    g_clear_pointer(&self->edit, g_free);
}
