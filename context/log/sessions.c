#include "context/log/sessions.h"

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "context/image.h"
#include "context/log/history.h"
#include "context/log/log.h"
#include "context/log/state_folder.h"

#include <sys/stat.h>
#include <unistd.h>

#define SUFFIX ".jsonl"

enum { PROJECTS_SEARCHED = 20 };

/* The name is for people, and the checksum tells apart projects of the same name. */
static char *folder_for(const char *directory)
{
    g_autofree char *name = g_path_get_basename(directory);
    g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-", '_');
    g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, directory, -1);
    g_autofree char *relative = g_strdup_printf("sessions/%.40s-%.12s", name, sum);
    return state_path(relative);
}

void sessions_remember(const char *directory)
{
    state_follow_move(directory, folder_for, true);
}

static char *new_path_in(const char *folder)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *day = g_date_time_format(now, "%Y%m%d");
    return g_strdup_printf("%s/%s-%08x" SUFFIX, folder, day, g_random_int());
}

char *sessions_new_path(const char *directory)
{
    g_autofree char *folder = folder_for(directory);
    return new_path_in(folder);
}

char *sessions_subagent_path(const char *parent_path, const char *id)
{
    g_autofree char *name = g_path_get_basename(id);
    return g_strconcat(parent_path, ".d/subagents/", name, SUFFIX, NULL);
}

char *sessions_id(const char *path)
{
    char *id = g_path_get_basename(path);
    if (g_str_has_suffix(id, SUFFIX))
        id[strlen(id) - strlen(SUFFIX)] = '\0';
    return id;
}

struct found {
    char *path;
    gint64 modified; /* nanoseconds */
};

static gint64 modified_at(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || status.st_size == 0)
        return 0;
    return status.st_mtim.tv_sec * 1000000000LL + status.st_mtim.tv_nsec;
}

static void find_logs(GArray *logs, const char *folder, bool below)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        gint64 modified = g_str_has_suffix(name, SUFFIX) ? modified_at(path) : 0;
        if (below)
            find_logs(logs, path, false);
        else if (modified)
            g_array_append_vals(logs, &(struct found){g_steal_pointer(&path), modified}, 1);
    }
}

static int newest_first(const void *a, const void *b)
{
    const struct found *left = a, *right = b;
    return (left->modified < right->modified) - (left->modified > right->modified);
}

GPtrArray *sessions_list(const char *directory)
{
    if (directory)
        state_follow_move(directory, folder_for, false);
    g_autofree char *folder = directory ? folder_for(directory) : state_path("sessions");
    g_autoptr(GArray) logs = g_array_new(false, false, sizeof(struct found));
    find_logs(logs, folder, !directory);
    g_array_sort(logs, newest_first);
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < logs->len; i++)
        g_ptr_array_add(paths, g_array_index(logs, struct found, i).path);
    return paths;
}

/* A move to another disk cannot be followed, so this names the likeliest session instead. */
static char *suggest_moved_session(void)
{
    g_autoptr(GPtrArray) paths = sessions_list(NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < paths->len && g_hash_table_size(seen) < PROJECTS_SEARCHED; i++) {
        if (!g_hash_table_add(seen, g_path_get_dirname(paths->pdata[i])))
            continue;
        g_autoptr(cJSON) session = sessions_describe(paths->pdata[i], NULL);
        const char *directory = json_get_text(session, "directory");
        if (*directory && access(directory, F_OK) < 0)
            return g_strdup_printf(". If this folder used to be %s, --resume %s brings that "
                                   "session and its checkpoints here",
                                   directory, json_get_text(session, "id"));
    }
    return g_strdup("");
}

static char *find_subagent(const char *id, const char *dot, GError **error)
{
    g_autofree char *start = g_strndup(id, dot - id), *parent = sessions_find(NULL, start, error);
    if (!parent)
        return NULL;
    g_autofree char *parent_id = sessions_id(parent), *whole = g_strconcat(parent_id, dot, NULL);
    g_autofree char *path = sessions_subagent_path(parent, whole);
    if (access(path, F_OK) == 0)
        return g_steal_pointer(&path);
    error_set_code(error, ERROR_NOT_FOUND,
                   "there is no sub-agent \"%s\". `stamina show %s` names them", id, start);
    return NULL;
}

char *sessions_find(const char *directory, const char *id, GError **error)
{
    const char *dot = id ? strrchr(id, '.') : NULL;
    if (dot && g_ascii_isdigit(dot[1]))
        return find_subagent(id, dot, error);
    g_autoptr(GPtrArray) paths = sessions_list(id ? NULL : directory);
    for (guint i = paths->len; id && i-- > 0;) {
        g_autofree char *other = sessions_id(paths->pdata[i]);
        if (!*id || (!g_str_has_prefix(other, id) && !g_str_has_suffix(other, id)))
            g_ptr_array_remove_index(paths, i);
    }
    if (paths->len == 1 || (paths->len && !id))
        return g_strdup(paths->pdata[0]);
    g_autofree char *hint = id ? NULL : suggest_moved_session();
    if (!id)
        error_set_code(error, ERROR_NOT_FOUND,
                       "%s has no session yet. Start one with `stamina` or `stamina run PROMPT`%s",
                       directory, hint);
    else
        error_set_code(error, ERROR_NOT_FOUND, "%s \"%s\". `stamina sessions --all` lists them",
                       paths->len ? "several sessions match" : "there is no session", id);
    return NULL;
}

static bool copy_first(const cJSON *event, void *slot)
{
    *(cJSON **)slot = json_copy(event);
    return false;
}

static cJSON *first_event(struct history *history, const char *type)
{
    cJSON *event = NULL;
    history_scan(history, type, 0, copy_first, &event);
    return event;
}

cJSON *sessions_describe(const char *path, GError **error)
{
    g_autoptr(history) history = history_open(path, false, error);
    if (!history)
        return NULL;
    g_autoptr(cJSON) header = first_event(history, "session");
    g_autoptr(cJSON) user = first_event(history, "user");
    gint64 seconds = modified_at(path) / 1000000000;
    cJSON *description = json_object("id", json_string(history_id(history)), NULL);
    json_set(description, "directory", json_string(json_get_text(header, "directory")));
    json_set(description, "updated", json_number(seconds));
    json_set(description, "turns", json_number(history_turns(history)));
    json_set(description, "title",
             json_string_take(text_one_line(json_get_text(user, "text"), 80)));
    json_set(description, "log", json_string(path));
    return description;
}

static bool copy_records(struct log *from, struct log *to, gint64 last, GError **error)
{
    g_autofree char *old_id = sessions_id(from->path), *id = sessions_id(to->path);
    for (guint i = 0; i < from->entries->len; i++) {
        const struct log_entry *entry = log_at(from, i);
        g_autoptr(cJSON) record = last && entry->seq > last ? NULL : log_read(from, entry);
        if (!record)
            continue;
        if (event_is(record, "session")) {
            json_set(record, "id", json_string(id));
            json_set(record, "forked_from", json_string(old_id));
        }
        g_autofree char *line = json_print(record);
        log_append(to, line);
        if (!log_flush(to, false, error))
            return false;
    }
    return true;
}

static bool copy_images(const char *from_path, const char *to_path, GError **error)
{
    g_autoptr(history) from = history_open(from_path, false, error);
    g_autoptr(history) to = from ? history_open(to_path, false, error) : NULL;
    return to && images_copy(from, to, error);
}

char *sessions_fork(const char *path, gint64 seq, GError **error)
{
    struct log *from = log_open(path, false, error);
    if (!from)
        return NULL;
    g_autofree char *folder = g_path_get_dirname(path), *copy_path = new_path_in(folder);
    struct log *to = log_new(copy_path);
    bool ok = copy_records(from, to, seq, error) && copy_images(path, copy_path, error);
    log_free(from);
    log_free(to);
    if (!ok)
        remove(copy_path);
    return ok ? g_steal_pointer(&copy_path) : NULL;
}
