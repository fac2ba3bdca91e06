#include "tools/shell/exec/capture.h"

#include "base/file.h"
#include "base/read_gate.h"
#include "base/sort.h"

#include <fcntl.h>
#include <unistd.h>

enum { FILES_KEPT = 32 };

static void take(const char *bytes, size_t length, void *data);
static void keep(const char *bytes, size_t length, void *data);

void capture_init(struct capture *capture, const struct shell_filter *filter, const char *folder,
                  size_t shown)
{
    read_gate_prepare();
    *capture =
        (struct capture){.filter = filter, .folder = folder, .early = g_string_new(NULL), .fd = -1};
    capture->screen = screen_new(take, capture);
    capture->unscanned = g_string_new(NULL);
    redactor_init(&capture->redactor, keep, capture);
    excerpt_init(&capture->unread, shown);
}

void capture_clear(struct capture *capture)
{
    if (capture->fd >= 0) {
        close(capture->fd);
        if (!capture->cited)
            unlink(capture->path);
    }
    screen_free(capture->screen);
    redactor_clear(&capture->redactor);
    g_string_free(capture->unscanned, true);
    g_free(capture->filter_state);
    g_free(capture->path);
    g_string_free(capture->early, true);
    excerpt_clear(&capture->unread);
}

/* Names start with the time, so the oldest sort first. */
static void prune(const char *folder)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    sort_strings(paths);
    for (guint i = 0; i + FILES_KEPT < paths->len; i++)
        unlink(paths->pdata[i]);
}

static void save(struct capture *capture, const char *bytes, size_t length)
{
    length = MIN(length, CAPTURE_FILE_LIMIT - capture->saved);
    if (capture->fd >= 0 && file_write_fd(capture->fd, bytes, length))
        capture->saved += length;
}

static void open_file(struct capture *capture)
{
    g_mkdir_with_parents(capture->folder, 0700);
    capture->path = g_strdup_printf("%s/%" G_GINT64_FORMAT "-XXXXXX.log", capture->folder,
                                    g_get_real_time() / 1000);
    capture->fd = g_mkstemp_full(capture->path, O_WRONLY | O_CLOEXEC, 0600);
    save(capture, capture->early->str, capture->early->len);
}

static void keep(const char *bytes, size_t length, void *data)
{
    struct capture *capture = data;
    if (capture->total + length <= capture->unread.limit)
        g_string_append_len(capture->early, bytes, length);
    else if (capture->folder && !capture->path)
        open_file(capture);
    if (capture->saved == capture->total) /* a file that failed or filled up gets no more */
        save(capture, bytes, length);
    capture->total += length;
    excerpt_append(&capture->unread, bytes, length);
}

/* Filters and redacts the first `length` of the unscanned bytes. */
static void scan(struct capture *capture, size_t length)
{
    g_autoptr(GString) text = g_string_new_len(capture->unscanned->str, length);
    g_string_erase(capture->unscanned, 0, length);
    if (capture->filter->apply)
        capture->filter->apply(text, &capture->filter_state, capture->filter->data);
    redactor_feed(&capture->redactor, text->str, text->len);
}

/* Once the file and the head are full, most bytes are thrown away, and may need no scan. */
static bool scans_all(const struct capture *capture)
{
    const struct shell_filter *filter = capture->filter;
    return capture->saved == capture->total || capture->unread.total <= capture->unread.limit ||
           (filter->needs_all && filter->needs_all(filter->data));
}

static void take(const char *bytes, size_t length, void *data)
{
    struct capture *capture = data;
    GString *unscanned = g_string_append_len(capture->unscanned, bytes, length);
    size_t needed = capture->unread.limit + 2 * KNOWN_LONGEST;
    if (scans_all(capture)) {
        const char *last = memrchr(unscanned->str, '\n', unscanned->len);
        scan(capture, last ? (size_t)(last + 1 - unscanned->str) : unscanned->len);
    } else if (unscanned->len > 4 * needed) {
        size_t dropped = unscanned->len - needed;
        g_string_erase(unscanned, 0, dropped);
        capture->total += dropped;
        capture->unread.total += dropped;
    }
}

void capture_append(struct capture *capture, const char *bytes, size_t length)
{
    screen_write(capture->screen, bytes, length);
}

char *capture_read(struct capture *capture, bool ended)
{
    screen_flush(capture->screen);
    scan(capture, capture->unscanned->len);
    redactor_flush(&capture->redactor, ended);
    g_autofree char *text = excerpt_text(&capture->unread);
    size_t shown = capture->unread.limit;
    bool cut = capture->unread.total > shown;
    excerpt_clear(&capture->unread);
    excerpt_init(&capture->unread, shown);
    if (!cut || !capture->saved)
        return g_steal_pointer(&text);

    capture->cited = true;
    prune(capture->folder);
    const char *gap = g_str_has_suffix(text, "\n") ? "" : "\n";
    if (capture->saved == capture->total)
        return g_strdup_printf("%s%s[The whole output is in %s]\n", text, gap, capture->path);
    return g_strdup_printf("%s%s[The first %" G_GUINT64_FORMAT " bytes are in %s]\n", text, gap,
                           capture->saved, capture->path);
}
