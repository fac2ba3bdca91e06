#include "feedback/tests/audit/swap.h"

#include "base/error.h"
#include "base/file.h"
#include "base/wait.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define JOURNAL_TYPE "a(ay" VERSION_TYPE VERSION_TYPE ")"

enum { WATCHED_FD = 0, LOCK_FD = 1 }; /* in the child */

struct swap {
    const char *root;
    struct history *history;
    char *folder, *journal;
    int lock, watched;
    pid_t child;
};

static struct swap *swap_new(const char *root, struct history *history)
{
    g_autofree char *key = g_compute_checksum_for_string(G_CHECKSUM_SHA1, root, -1);
    g_autofree char *name = g_build_filename("swaps", key, NULL);
    char *folder = state_path(name);
    struct swap self = {root, history, folder, g_build_filename(folder, "journal", NULL), -1, -1};
    return g_memdup2(&self, sizeof self);
}

static void swap_free(struct swap *self)
{
    if (self->child > 0) {
        close(self->watched);
        waitpid(self->child, NULL, 0);
    }
    if (self->lock >= 0)
        close(self->lock);
    g_free(self->journal);
    g_free(self->folder);
    g_free(self);
}

static bool try_lock(struct swap *self)
{
    if (self->lock < 0 && g_mkdir_with_parents(self->folder, 0700) == 0)
        self->lock = open(self->folder, O_RDONLY | O_CLOEXEC);
    return self->lock >= 0 && flock(self->lock, LOCK_EX | LOCK_NB) == 0;
}

static bool put_back(const struct swap *self, const struct test_change *change, bool crashed)
{
    g_auto(version) now = version_read(self->root, change->path);
    if (version_equal(&now, &change->new))
        return true;
    bool is_ours =
        version_equal(&now, &change->old) || (crashed && (version_is_start_of(&now, &change->old) ||
                                                          version_is_start_of(&now, &change->new)));
    g_autoptr(GError) error = NULL;
    if (is_ours && version_write(&change->new, self->root, change->path, &error)) {
        g_autofree char *whole = g_build_filename(self->root, change->path, NULL);
        for (char *slash;
             !change->new.mode && (slash = strrchr(whole + strlen(self->root) + 1, '/'));) {
            *slash = '\0';
            rmdir(whole);
        }
        return true;
    }
    g_autofree char *kept =
        g_strdup_printf("%s/%" G_GINT64_FORMAT, self->folder, g_get_real_time());
    if (!version_write(&change->new, kept, change->path, NULL))
        return false;
    if (self->history)
        history_warn(self->history, "%s stays as it is (%s).%s%s", change->path,
                     error ? error->message : "it was saved while the original tests ran",
                     change->new.mode ? " The model's version is in " : "",
                     change->new.mode ? kept : "");
    return true;
}

/* The caller holds the lock. The journal stays for as long as it has the only copy of a file. */
static bool undo(const struct swap *self, bool crashed)
{
    g_autoptr(GVariant) list = variant_load(self->journal, JOURNAL_TYPE);
    if (!list)
        return false;
    GVariantIter each;
    g_variant_iter_init(&each, list);
    bool whole = true;
    char *path;
    GVariant *old, *new;
    while (
        g_variant_iter_next(&each, "(^&ay@" VERSION_TYPE "@" VERSION_TYPE ")", &path, &old, &new)) {
        struct test_change change = {path, version_unpack_take(old), version_unpack_take(new)};
        whole &= put_back(self, &change, crashed);
        version_clear(&change.old);
        version_clear(&change.new);
    }
    if (whole)
        unlink(self->journal);
    else if (self->history)
        history_warn(self->history, "Some test files could not be put back. Free some disk space, "
                                    "and the next session in this project will do it.");
    return whole;
}

/* The pipe closes when the parent is done or dead. The lock is shared with it. */
G_NORETURN static void watch_parent(struct swap *self, int watched)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setsid();
    dup2(watched, WATCHED_FD);
    dup2(self->lock, LOCK_FD);
    closefrom(LOCK_FD + 1);
    char byte;
    self->history = NULL;
    _exit(read(WATCHED_FD, &byte, 1) == 0 && undo(self, true) ? 0 : 1);
}

static bool start_watcher(struct swap *self, GError **error)
{
    int ends[2];
    if (!g_unix_open_pipe(ends, FD_CLOEXEC, error))
        return false;
    self->child = fork();
    if (self->child == 0)
        watch_parent(self, ends[0]);
    close(ends[0]);
    self->watched = ends[1];
    if (self->child < 0)
        close(ends[1]);
    return self->child > 0 || error_set_errno(error, "cannot start a process");
}

static bool write_journal(const struct swap *self, const GPtrArray *changes, GError **error)
{
    undo(self, true);
    if (g_file_test(self->journal, G_FILE_TEST_EXISTS))
        return error_set(error, "%s is in the way", self->journal);
    GVariantBuilder list;
    g_variant_builder_init(&list, G_VARIANT_TYPE(JOURNAL_TYPE));
    for (guint i = 0; i < changes->len; i++) {
        const struct test_change *change = changes->pdata[i];
        g_variant_builder_add(&list, "(^ay@" VERSION_TYPE "@" VERSION_TYPE ")", change->path,
                              version_pack(&change->old), version_pack(&change->new));
    }
    if (!variant_save(g_variant_builder_end(&list), self->journal, error))
        return false;
    int fd = open(self->journal, O_RDONLY | O_CLOEXEC);
    bool synced = fd >= 0 && fsync(fd) == 0 && fsync(self->lock) == 0;
    if (fd >= 0)
        close(fd);
    return synced || error_set_errno(error, "cannot write %s", self->journal);
}

/* Python takes its cached code for current if the size and the second are the same. */
static bool put_original(const struct swap *self, const struct test_change *change, GError **error)
{
    g_auto(version) now = version_read(self->root, change->path);
    if (!version_equal(&now, &change->new))
        return error_set(error, "%s has just changed again", change->path);
    g_autofree char *whole = g_build_filename(self->root, change->path, NULL);
    bool ok = version_write(&change->old, self->root, change->path, error);
    if (ok && g_str_has_suffix(whole, ".py"))
        utimensat(AT_FDCWD, whole, (struct timespec[]){{1}, {1}}, AT_SYMLINK_NOFOLLOW);
    return ok;
}

struct swap *swap_begin(const char *root, const GPtrArray *changes, struct history *history,
                        GError **error)
{
    struct swap *self = swap_new(root, history);
    bool locked;
    while (!(locked = try_lock(self)) && errno == EWOULDBLOCK && wait_sleep(0.1))
        history_activity(history, "Waiting for another session's tests");
    bool ok = (locked || error_set_errno(error, "cannot lock %s", self->folder)) &&
              write_journal(self, changes, error) && start_watcher(self, error);
    for (guint i = 0; ok && i < changes->len; i++)
        ok = put_original(self, changes->pdata[i], error);
    if (ok)
        return self;
    if (locked)
        undo(self, true);
    swap_free(self);
    return NULL;
}

void swap_end(struct swap *self)
{
    undo(self, false);
    swap_free(self);
}

void swap_recover(const char *root, struct history *history)
{
    struct swap *self = swap_new(root, history);
    if (g_file_test(self->journal, G_FILE_TEST_EXISTS) && try_lock(self) && undo(self, true))
        history_notice(history, "A crash had left older test files in place. The latest are back.");
    swap_free(self);
}
