#include "bench/sandbox/sandbox.h"

#include "base/error.h"
#include "base/file.h"
#include "base/pattern.h"
#include "base/process.h"
#include "bench/sandbox/tree.h"

#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

enum { CHECK_SECONDS = 60 };

static const char *const system_folders[] = {"/usr",  "/etc", "/opt",   "/bin",
                                             "/sbin", "/lib", "/lib64", "/nix"};

static const char without_namespaces[] =
    "The benchmark isolates each run with bubblewrap and user namespaces. Install the one or allow "
    "the other; or, on a machine that you can afford to lose, give --no-sandbox";

static bool write_setting(const char *path, const char *text)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool written = file_write_fd(fd, text, strlen(text));
    return close(fd) == 0 && written;
}

static bool raise_loopback(void)
{
    struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING};
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return false;
    bool raised = ioctl(fd, SIOCSIFFLAGS, &loopback) == 0;
    return close(fd) == 0 && raised;
}

static bool leave_network(GError **error)
{
    g_autofree char *user = g_strdup_printf("%1$u %1$u 1", geteuid());
    g_autofree char *group = g_strdup_printf("%1$u %1$u 1", getegid());
    if (unshare(CLONE_NEWUSER | CLONE_NEWNET) == 0 &&
        write_setting("/proc/self/setgroups", "deny") &&
        write_setting("/proc/self/uid_map", user) && write_setting("/proc/self/gid_map", group) &&
        raise_loopback())
        return true;
    return error_set(error, "cannot make a network namespace (%s). %s", g_strerror(errno),
                     without_namespaces);
}

static struct sandbox_paths paths_in(const char *folder)
{
    return (struct sandbox_paths){
        g_build_filename(folder, "workspace", NULL), g_build_filename(folder, "home", NULL),
        g_build_filename(folder, "tmp", NULL), g_build_filename(folder, SANDBOX_TOOLS, NULL)};
}

static struct sandbox_paths paths_copy(const struct sandbox_paths *paths)
{
    return (struct sandbox_paths){g_strdup(paths->workspace), g_strdup(paths->home),
                                  g_strdup(paths->temporary), g_strdup(paths->tools)};
}

static void paths_clear(struct sandbox_paths *paths)
{
    g_free(paths->workspace);
    g_free(paths->home);
    g_free(paths->temporary);
    g_free(paths->tools);
}

void sandbox_erase(const char *folder)
{
    struct sandbox_paths paths = paths_in(folder);
    tree_remove(paths.workspace);
    tree_remove(paths.home);
    tree_remove(paths.temporary);
    tree_remove(paths.tools);
    paths_clear(&paths);
}

char *path_from_user(const char *path)
{
    return g_str_has_prefix(path, "~/") ? g_canonicalize_filename(path + 2, g_get_home_dir())
                                        : g_canonicalize_filename(path, NULL);
}

static bool is_visible(const struct sandbox *box, const char *path)
{
    for (guint i = 0; i < box->visible->len; i++)
        if (path_is_within(path, box->visible->pdata[i]))
            return true;
    return false;
}

void sandbox_show(struct sandbox *box, const char *path)
{
    g_autofree char *absolute = path_from_user(path), *real = realpath(absolute, NULL);
    if (real && !is_visible(box, absolute))
        g_ptr_array_add(box->visible, g_strdup(absolute));
    if (real && !is_visible(box, real))
        g_ptr_array_add(box->visible, g_strdup(real));
}

void sandbox_hide(struct sandbox *box, const char *folder)
{
    g_ptr_array_add(box->hidden, g_strdup(folder));
}

void sandbox_bind(struct sandbox *box, const char *outside, const char *inside, bool writable)
{
    g_ptr_array_add(box->binds, g_strdup(writable ? "--bind" : "--ro-bind"));
    g_ptr_array_add(box->binds, g_strdup(outside));
    g_ptr_array_add(box->binds, g_strdup(inside));
}

bool sandbox_is_stopping(const struct sandbox *box)
{
    return box->stop && *box->stop;
}

char *sandbox_read(const struct sandbox *box, const char *name, size_t limit)
{
    g_autofree char *path = g_build_filename(box->outside.workspace, name, NULL);
    g_autofree char *real = realpath(path, NULL), *top = realpath(box->outside.workspace, NULL);
    return real && top && path_is_within(real, top) ? file_read_text(real, limit, NULL) : NULL;
}

static bool make_folders(const struct sandbox *box, GError **error)
{
    return (g_mkdir_with_parents(box->outside.workspace, 0755) == 0 &&
            g_mkdir_with_parents(box->outside.home, 0755) == 0 &&
            g_mkdir_with_parents(box->outside.temporary, 0755) == 0 &&
            g_mkdir_with_parents(box->outside.tools, 0755) == 0) ||
           error_set_errno(error, "cannot make the folders of %s", box->folder);
}

bool sandbox_settings_check(const cJSON *settings, GError **error)
{
    json_foreach (mount, json_get(settings, "mount")) {
        g_autofree char *path = path_from_user(mount->valuestring);
        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            return error_set(error, "--mount: %s does not exist", path);
    }
    json_foreach (variable, json_get(settings, "env"))
        if (!pattern_occurs("^[a-z_]\\w*=", variable->valuestring))
            return error_set(error, "--env takes NAME=VALUE");
    return true;
}

struct sandbox *sandbox_new(const char *folder, const char *results, const cJSON *settings,
                            GError **error)
{
    g_autoptr(sandbox) box = g_new0(struct sandbox, 1);
    box->isolated = !json_get_bool(settings, "no_sandbox");
    box->outside = paths_in(folder);
    box->inside = paths_in(box->isolated ? "/" : folder);
    box->folder = g_strdup(folder);
    box->visible = g_ptr_array_new_with_free_func(g_free);
    box->hidden = g_ptr_array_new_with_free_func(g_free);
    box->binds = g_ptr_array_new_with_free_func(g_free);
    sandbox_hide(box, results);
    json_foreach (assignment, json_get(settings, "env")) {
        g_auto(GStrv) parts = g_strsplit(assignment->valuestring, "=", 2);
        box->variables = g_environ_setenv(box->variables, parts[0], parts[1], true);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(system_folders); i++)
        sandbox_show(box, system_folders[i]);
    json_foreach (mount, json_get(settings, "mount"))
        sandbox_show(box, mount->valuestring);

    if (!make_folders(box, error))
        return NULL;
    if (json_get_bool(settings, "network"))
        sandbox_show(box, "/etc/resolv.conf"); /* often a link into /run */
    else if (box->isolated && !leave_network(error))
        return NULL;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    return g_steal_pointer(&box);
}

static GPtrArray *copy_strings(GPtrArray *strings)
{
    GPtrArray *copy = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < strings->len; i++)
        g_ptr_array_add(copy, g_strdup(strings->pdata[i]));
    return copy;
}

/* The home stays, since it is large and the next copy need only bring it up to date. */
static void erase_copy(const struct sandbox *copy)
{
    g_autoptr(GDir) entries = g_dir_open(copy->folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(copy->folder, name, NULL);
        if (strcmp(path, copy->outside.home) != 0)
            tree_remove(path);
    }
}

struct sandbox *sandbox_copy(const struct sandbox *box, GError **error)
{
    g_autoptr(sandbox) copy = g_memdup2(box, sizeof *box);
    copy->is_copy = true;
    copy->folder = g_build_filename(box->folder, "copy", NULL);
    copy->outside = paths_in(copy->folder);
    copy->inside = paths_copy(box->isolated ? &box->inside : &copy->outside);
    copy->visible = copy_strings(box->visible);
    copy->hidden = copy_strings(box->hidden);
    copy->binds = copy_strings(box->binds);
    copy->variables = g_strdupv(box->variables);
    erase_copy(copy);
    return make_folders(copy, error) &&
                   tree_mirror(box->outside.workspace, copy->outside.workspace, error) &&
                   tree_mirror(box->outside.home, copy->outside.home, error) &&
                   tree_mirror(box->outside.tools, copy->outside.tools, error)
               ? g_steal_pointer(&copy)
               : NULL;
}

void sandbox_free(struct sandbox *box)
{
    g_autofree char *copies = g_build_filename(box->folder, "copy", NULL);
    if (box->is_copy)
        erase_copy(box);
    else
        tree_remove(copies);
    paths_clear(&box->outside);
    paths_clear(&box->inside);
    g_ptr_array_unref(box->visible);
    g_ptr_array_unref(box->hidden);
    g_ptr_array_unref(box->binds);
    g_strfreev(box->variables);
    g_free(box->folder);
    g_free(box);
}

char **sandbox_environment(const struct sandbox *box)
{
    g_auto(GStrv) ours = g_strsplit(g_getenv("PATH") ? g_getenv("PATH") : "", ":", -1);
    g_autoptr(GString) path = g_string_new(box->inside.tools);
    for (char **entry = ours; *entry; entry++)
        if (is_visible(box, *entry))
            g_string_append_printf(path, ":%s", *entry);
    g_string_append(path, ":/usr/bin:/bin");

    char **environment = g_environ_setenv(NULL, "PATH", path->str, true);
    environment = g_environ_setenv(environment, "HOME", box->inside.home, true);
    environment = g_environ_setenv(environment, "TMPDIR", box->inside.temporary, true);
    environment = g_environ_setenv(environment, "LANG", "C.UTF-8", true);
    environment = g_environ_setenv(environment, "TERM", "dumb", true);
    for (char **variable = box->variables; variable && *variable; variable++) {
        g_auto(GStrv) parts = g_strsplit(*variable, "=", 2);
        environment = g_environ_setenv(environment, parts[0], parts[1], true);
    }
    return environment;
}

static void add_view(GStrvBuilder *command, const struct sandbox *box)
{
    g_autofree char *self = process_self();
    g_strv_builder_add_many(command, "--proc", "/proc", "--dev", "/dev", "--bind",
                            box->outside.temporary, box->inside.temporary, NULL);
    for (guint i = 0; i < box->visible->len; i++)
        g_strv_builder_add_many(command, "--ro-bind", box->visible->pdata[i],
                                box->visible->pdata[i], NULL);
    for (guint i = 0; i < box->hidden->len; i++)
        if (is_visible(box, box->hidden->pdata[i]))
            g_strv_builder_add_many(command, "--tmpfs", box->hidden->pdata[i], NULL);
    /* Hide this program, because it can print the reference solution. */
    if (is_visible(box, self) && g_file_test(self, G_FILE_TEST_EXISTS))
        g_strv_builder_add_many(command, "--ro-bind", "/dev/null", self, NULL);
    g_strv_builder_add_many(command, "--bind", box->outside.home, box->inside.home, "--bind",
                            box->outside.workspace, box->inside.workspace, "--ro-bind",
                            box->outside.tools, box->inside.tools, "--chdir", box->inside.workspace,
                            NULL);
    for (guint i = 0; i < box->binds->len; i++)
        g_strv_builder_add(command, box->binds->pdata[i]);
}

char **sandbox_command(const struct sandbox *box, const char *const *argv)
{
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    if (box->isolated) {
        g_strv_builder_add_many(command, "bwrap", "--unshare-user", "--unshare-pid",
                                "--unshare-ipc", "--cap-drop", "ALL", "--die-with-parent", NULL);
        if (box->offline)
            g_strv_builder_add(command, "--unshare-net");
        add_view(command, box);
        g_strv_builder_add(command, "--");
    }
    g_strv_builder_addv(command, (const char **)argv);
    return g_strv_builder_end(command);
}

bool sandbox_check(const struct sandbox *box, const char *needed, GError **error)
{
    const char *const probe[] = {"/bin/sh", "-c", "command -v \"$0\" || echo absent", needed, NULL};
    g_auto(GStrv) command = sandbox_command(box, probe), environment = sandbox_environment(box);
    struct process_request request = {.argv = (const char *const *)command,
                                      .environment = (const char *const *)environment,
                                      .timeout = CHECK_SECONDS};
    g_autoptr(process_result) result = process_run(&request, NULL);
    if (!result || result->status != 0)
        return error_set(error, "cannot run bwrap (%s). %s",
                         result ? g_strstrip(result->err) : "not found", without_namespaces);
    if (g_str_has_prefix(result->out, "absent"))
        return error_set(error,
                         "the agent would not find %s: install it below /usr or /opt, or show its "
                         "folder with --mount and have it on PATH",
                         needed);
    return true;
}
