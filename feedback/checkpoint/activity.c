#include "feedback/checkpoint/activity.h"

#include "base/file.h"
#include "base/json_compare.h"
#include "base/text.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOLDER "active"

enum { PROC_LIMIT = 1 << 16 };

/* How likely it is that an activity made a change, in rising order. */
enum claim {
    CLAIM_NONE,
    CLAIM_AWAKE,    /* a job ran, as a server that polls does, but wrote nothing anywhere */
    CLAIM_POSSIBLE, /* a job wrote, if only output, as a server does when the user saves */
    CLAIM_JOB,      /* a job wrote to a disk, or one of its processes started or ended */
    CLAIM_COMMAND,
};

/* Adds the line of a file in /proc that starts with `prefix`. */
static void add_line(guint64 *digest, const char *folder, const char *name, const char *prefix)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(GString) text = file_read(path, PROC_LIMIT, NULL);
    char *line = text ? strstr(text->str, prefix) : NULL;
    if (line)
        line[strcspn(line, "\n")] = '\0';
    *digest = *digest * 1000003 + (line ? g_str_hash(line) : 1);
}

static struct job_progress measure(const struct activity *self)
{
    struct job_progress sum = {0};
    for (guint32 i = 0; i < MIN(self->pid_count, ACTIVITY_PIDS); i++) {
        g_autofree char *process = g_strdup_printf("/proc/%d", self->pids[i]);
        g_autofree char *tasks = g_build_filename(process, "task", NULL);
        add_line(&sum.write_calls, process, "io", "syscw");
        add_line(&sum.work_done, process, "io", "write_bytes");
        g_autoptr(GDir) threads = g_dir_open(tasks, 0, NULL);
        for (const char *name; threads && (name = g_dir_read_name(threads));) {
            g_autofree char *thread = g_build_filename(tasks, name, NULL);
            add_line(&sum.time_used, thread, "schedstat", "");
            add_line(&sum.work_done, thread, "children", "");
        }
    }
    return sum;
}

void activity_sample_jobs(struct activity *self, const GArray *pids)
{
    if (pids) {
        self->pid_count = pids->len;
        for (guint i = 0; i < MIN(pids->len, ACTIVITY_PIDS); i++)
            self->pids[i] = g_array_index(pids, GPid, i);
    }
    self->progress = measure(self);
}

bool activity_has_pid(const struct activity *self, GPid pid)
{
    for (guint32 i = 0; i < MIN(self->pid_count, ACTIVITY_PIDS); i++)
        if (self->pids[i] == pid)
            return true;
    return self->pid_count > ACTIVITY_PIDS;
}

static enum claim claim_of(const struct activity *activity)
{
    if (activity->command)
        return CLAIM_COMMAND;
    if (!activity->pid_count)
        return activity->unsure ? CLAIM_POSSIBLE : CLAIM_NONE;
    struct job_progress then = activity->progress, now = measure(activity);
    bool can_tell = activity->pid_count <= ACTIVITY_PIDS && !access("/proc/self/schedstat", R_OK) &&
                    !access("/proc/self/io", F_OK);
    if (!can_tell || now.work_done != then.work_done)
        return activity->attended || activity->unsure ? CLAIM_POSSIBLE : CLAIM_JOB;
    if (activity->unsure || now.write_calls != then.write_calls)
        return CLAIM_POSSIBLE;
    return now.time_used != then.time_used ? CLAIM_AWAKE : CLAIM_NONE;
}

/* The sessions with the strongest claim so far. */
struct claimants {
    enum claim claim;
    cJSON *sessions;
    bool unsure;
};

static void add_session(cJSON *sessions, const char *session)
{
    if (!json_has_string(sessions, session))
        json_append(sessions, json_string(session));
}

static void add_claim(struct claimants *best, const char *session, const struct activity *activity)
{
    enum claim claim = claim_of(activity);
    if (claim > best->claim) {
        cJSON_Delete(best->sessions);
        *best = (struct claimants){claim, json_array(NULL), claim <= CLAIM_POSSIBLE};
    }
    if (claim && claim == best->claim) {
        add_session(best->sessions, session);
        best->unsure |= activity->unsure;
    }
}

static char *session_of(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    const char *dot = strrchr(name, '.');
    return g_strndup(name, dot ? (size_t)(dot - name) : strlen(name));
}

/* An empty file is one whose owner is about to lock it. */
static bool read_activity(const char *path, struct activity *activity, bool *is_alive)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool is_whole = read(fd, activity, sizeof *activity) == sizeof *activity;
    *is_alive = !is_whole || flock(fd, LOCK_SH | LOCK_NB) < 0;
    close(fd);
    return is_whole;
}

GPtrArray *activity_attribute(const struct store *store, const char *session,
                              const struct activity *own, const char *own_file, cJSON *record)
{
    struct claimants best = {CLAIM_NONE, json_array(NULL)};
    add_claim(&best, session, own);
    g_autoptr(GPtrArray) files = store_list(store, FOLDER);
    GPtrArray *abandoned = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(cJSON) cut_off = json_array(NULL);
    for (guint i = 0; i < files->len; i++) {
        struct activity other;
        bool is_alive;
        if (text_equal(files->pdata[i], own_file) ||
            !read_activity(files->pdata[i], &other, &is_alive))
            continue;
        g_autofree char *name = session_of(files->pdata[i]);
        if (is_alive)
            add_claim(&best, name, &other);
        else
            g_ptr_array_add(abandoned, g_strdup(files->pdata[i]));
        if (!is_alive && (other.command || other.unsure || other.pid_count))
            json_append(cut_off, json_string(name));
    }
    /* Nobody knows when such a session stopped, and the user took over. */
    json_foreach (name, cut_off)
        add_session(best.sessions, name->valuestring);
    g_autoptr(cJSON) sessions = best.sessions;
    const char *doubt = json_first(cut_off) || (own->unsure && best.unsure) ? "cut off"
                        : best.claim == CLAIM_AWAKE                         ? "awake job"
                        : best.unsure                                       ? "job"
                                                                            : NULL;
    json_set(record, "by", json_first(sessions) ? json_copy(sessions) : NULL);
    json_set(record, "unsure", json_string(doubt));
    return abandoned;
}

GStrv activity_sessions(const struct store *store)
{
    g_autoptr(GPtrArray) files = store_list(store, FOLDER);
    GStrv sessions = g_new0(char *, files->len + 1);
    for (guint i = 0; i < files->len; i++)
        sessions[i] = session_of(files->pdata[i]);
    return sessions;
}

char *activity_new_path(const char *store_path, const char *session)
{
    return g_strdup_printf("%s/" FOLDER "/%s.%08x", store_path, session, g_random_int());
}

int activity_open(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    mkdir(folder, 0700);
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0)
        flock(fd, LOCK_EX | LOCK_NB);
    return fd;
}

void activity_write(int fd, const struct activity *activity)
{
    G_GNUC_UNUSED ssize_t written = pwrite(fd, activity, sizeof *activity, 0);
}
