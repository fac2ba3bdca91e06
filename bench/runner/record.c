#include "bench/runner/record.h"

#include "base/bom.h"
#include "base/error.h"
#include "base/file.h"
#include "base/sort.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

enum { RECORD_LIMIT = 1 << 30 };

/* The search ends at a run's folder: what lies below was written by an agent. */
static void find_records(GPtrArray *found, const char *path, int depth)
{
    g_autofree char *record = g_build_filename(path, RECORD_NAME, NULL);
    if (g_file_test(record, G_FILE_TEST_EXISTS)) {
        g_ptr_array_add(found, g_steal_pointer(&record));
        return;
    }
    g_autoptr(GDir) entries = depth > 0 ? g_dir_open(path, 0, NULL) : NULL;
    for (const char *name = NULL; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *below = g_build_filename(path, name, NULL);
        if (*name != '.')
            find_records(found, below, depth - 1);
    }
}

GPtrArray *record_find_all(const char *folder, int depth)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    find_records(paths, folder, depth);
    sort_strings(paths);
    return paths;
}

static bool check_line(const cJSON *line, int number, GError **error)
{
    gint64 version = json_get_int(line, "version", 0);
    if (!json_get_string(line, "type") || json_is(line, "type", "run") != (number == 1))
        return error_set(error, "this is not what `stamina-bench run` writes");
    if (number == 1 && version != RECORD_FORMAT)
        return error_set(error, "these results have format %d, and this program reads format %d",
                         (int)version, RECORD_FORMAT);
    if (number == 1 && (!json_get_string(line, "arm") || !cJSON_IsNumber(json_get(line, "seed")) ||
                        !cJSON_IsObject(json_get(line, "settings"))))
        return error_set(error, "the header lacks its arm, its seed or its settings");
    return true;
}

static void amend(cJSON *header, const cJSON *amendment)
{
    if (json_get(amendment, "turns"))
        json_set(json_get(header, "settings"), "turns", json_copy(json_get(amendment, "turns")));
    if (json_get(amendment, "prices"))
        json_set(header, "prices", json_copy(json_get(amendment, "prices")));
}

cJSON *record_read(const char *path, GError **error)
{
    g_autoptr(GString) bytes = file_read(path, RECORD_LIMIT, error);
    if (!bytes)
        return NULL;
    g_autoptr(cJSON) lines = json_array(NULL);
    const char *start = bytes->str + bom_length(bytes->str);
    int number = 0, count = 0;
    for (const char *end = NULL; (end = strchr(start, '\n')); start = end + 1) {
        number++;
        if (start + strspn(start, " \t\r") == end)
            continue;
        cJSON *line = json_append(lines, json_parse(start, end - start, NULL));
        if (!check_line(line, ++count, error)) {
            g_prefix_error(error, "%s, line %d: ", path, number);
            return NULL;
        }
        if (json_is(line, "type", "amendment"))
            amend(json_first(lines), line);
    }
    return g_steal_pointer(&lines);
}

static bool drop_torn_line(int fd)
{
    off_t end = lseek(fd, 0, SEEK_END);
    for (char last = 0; end > 0 && pread(fd, &last, 1, end - 1) == 1 && last != '\n';)
        end--;
    return ftruncate(fd, end) == 0;
}

int record_open(const char *path, GError **error)
{
    int fd = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0 && drop_torn_line(fd))
        return fd;
    if (errno == EWOULDBLOCK)
        error_set(error, "another `stamina-bench run` is writing %s", path);
    else
        error_set_errno(error, "cannot write %s", path);
    if (fd >= 0)
        close(fd);
    return -1;
}

bool record_append(int fd, const cJSON *lines, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    json_foreach (line, lines) {
        g_autofree char *printed = json_print(line);
        g_string_append_printf(text, "%s\n", printed);
    }
    return file_write_fd(fd, text->str, text->len) ||
           error_set_errno(error, "cannot write the results");
}

cJSON *record_time(void)
{
    g_autoptr(GDateTime) time = g_date_time_new_now_utc();
    return json_string_take(g_date_time_format(time, "%FT%TZ"));
}

bool record_is_work(const cJSON *line)
{
    return json_is(line, "type", "attempt") || json_is(line, "type", "reference");
}

static void next_turn(struct progress *progress)
{
    progress->turn++;
    progress->attempt = progress->restarts = 0;
}

static void advance_by_attempt(struct progress *progress, const cJSON *attempt)
{
    progress->attempt++;
    progress->restarts += (int)json_get_int(attempt, "agent.restarts", 0);
    progress->launched |= json_get(attempt, "agent") && !json_get_bool(attempt, "shared");
    if (json_get_int(attempt, "traffic.context", 0) > 0)
        progress->last_request = traffic_last_request(json_get(attempt, "traffic"));
    if (json_get_bool(attempt, "passed")) {
        progress->passed++;
        next_turn(progress);
    }
}

void progress_advance(struct progress *progress, const cJSON *line)
{
    if (json_get_bool(line, "rolled_back"))
        return;
    progress->contacted |= json_get_int(line, "traffic.requests", 0) > 0;
    progress->half_done |= json_is(line, "type", "pause");
    if (json_is(line, "type", "end") || json_is(line, "type", "amendment"))
        progress->ended = json_is(line, "type", "end");
    if (!record_is_work(line))
        return;
    progress->backup_label++;
    progress->half_done = false;
    progress->replaced = json_is(line, "type", "reference");
    if (progress->replaced)
        next_turn(progress);
    else
        advance_by_attempt(progress, line);
}
