#include "feedback/user_hooks/env_file.h"

#include "base/error.h"
#include "base/file.h"
#include "base/process.h"
#include "base/secret.h"
#include "base/secret/harvest.h"
#include "base/text.h"

#include <sys/stat.h>
#include <unistd.h>

enum { TIMEOUT_SECONDS = 30, ENVIRONMENT_LIMIT = 1 << 20, COMPLAINT_LIMIT = 300 };

/* Not in /tmp, where commands can write: the script runs outside the sandbox. */
char *env_file_create(void)
{
    g_autofree char *path = state_path("hook-env-XXXXXX"), *folder = g_path_get_dirname(path);
    int fd = g_mkdir_with_parents(folder, 0700) == 0 ? g_mkstemp(path) : -1;
    return fd >= 0 && close(fd) == 0 ? g_steal_pointer(&path) : NULL;
}

/* `listing` is the output of `env -0`. */
static void take_changes(const GString *listing, struct shell *shell)
{
    for (const char *at = listing->str; at < listing->str + listing->len; at += strlen(at) + 1) {
        g_auto(GStrv) pair = g_strsplit(at, "=", 2);
        if (!*at || !pair[1] || text_is_among(pair[0], "_|PWD|OLDPWD|SHLVL") ||
            text_equal(g_getenv(pair[0]), pair[1]))
            continue;
        harvest_variable(pair[0], pair[1]);
        shell_set_variable(shell, pair[0], pair[1]);
    }
}

static bool evaluate(const char *path, struct shell *shell, const char *root, GError **error)
{
    g_autoptr(GString) listing = g_string_new(NULL);
    struct process_request request = {
        .argv =
            (const char *[]){"bash", "-c", "set -a; . \"$0\" >&2; command -p env -0", path, NULL},
        .directory = root,
        .timeout = TIMEOUT_SECONDS,
        .output_limit = ENVIRONMENT_LIMIT,
        .raw_out = listing};
    g_autoptr(process_result) result = process_run(&request, error);
    if (!result)
        return false;
    g_autofree char *complaint = secret_one_line(result->err, COMPLAINT_LIMIT);
    if (result->status || !listing->len)
        return error_set(error, "it did not run to its end. %s", complaint);
    take_changes(listing, shell);
    return true;
}

bool env_file_apply(const char *path, struct shell *shell, const char *root, GError **error)
{
    struct stat status;
    bool ok = stat(path, &status) < 0 || !status.st_size || evaluate(path, shell, root, error);
    unlink(path);
    return ok;
}
