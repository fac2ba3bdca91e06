#include "tools/shell/exec/mounts.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <glob.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

/* In a user namespace, root's files seem to be nobody's. Ssh then refuses to start if such a file
 * is the user's config or is included by the system's, and `git fetch` would fail with it. */
static bool would_break_ssh(void)
{
    g_autofree char *own = g_build_filename(g_get_home_dir(), ".ssh", "config", NULL);
    struct stat status;
    glob_t included = {0};
    bool includes = glob("/etc/ssh/ssh_config.d/*.conf", 0, NULL, &included) == 0;
    globfree(&included);
    return includes || g_file_test("/etc/NIXOS", G_FILE_TEST_EXISTS) ||
           (stat(own, &status) == 0 && status.st_uid != geteuid());
}

static bool write_setting(const char *path, const char *text)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    bool written = fd >= 0 && file_write_fd(fd, text, strlen(text));
    if (fd >= 0)
        close(fd);
    return written;
}

static bool enter_user_namespace(void)
{
    g_autofree char *user = g_strdup_printf("%u %u 1", geteuid(), geteuid());
    g_autofree char *group = g_strdup_printf("%u %u 1", getegid(), getegid());
    return unshare(CLONE_NEWUSER) == 0 && write_setting("/proc/self/setgroups", "deny") &&
           write_setting("/proc/self/uid_map", user) && write_setting("/proc/self/gid_map", group);
}

/* Root takes no user namespace, in which it would lose its power over other users' files. */
static bool enter(void)
{
    return (geteuid() == 0 || enter_user_namespace()) && unshare(CLONE_NEWNS) == 0 &&
           mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0;
}

bool mounts_probe(void)
{
    if (geteuid() != 0 && would_break_ssh())
        return false;
    int status = -1;
    pid_t child = fork();
    if (child == 0)
        _exit(!enter());
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return status == 0;
}

/* Some systems grant a user namespace and then no power in it, and there is no way back. */
bool mounts_enter(void)
{
    return (geteuid() == 0 || mounts_probe()) && enter();
}

bool mounts_protect(const char *folder)
{
    struct statvfs old;
    if (statvfs(folder, &old) < 0 || mount(folder, folder, NULL, MS_BIND | MS_REC, NULL) < 0)
        return false;
    /* A user namespace may not clear these. Each ST_ flag has the value of its MS_ flag. */
    unsigned long kept = old.f_flag & (ST_NOSUID | ST_NODEV | ST_NOEXEC);
    return mount(NULL, folder, NULL, MS_REMOUNT | MS_BIND | MS_RDONLY | kept, NULL) == 0;
}

void mounts_lift(const char *folder)
{
    umount2(folder, MNT_DETACH | UMOUNT_NOFOLLOW);
}
