#include "agent/session/slash.h"

#include "agent/export/export.h"
#include "base/read_gate.h"

#include <fcntl.h>
#include <unistd.h>

static bool write_new_file(struct history *history, const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0777);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_set_errno(error, "cannot write %s", path);
    bool ok =
        exporter_for_file(path)(history, fd) || error_set_errno(error, "cannot write %s", path);
    close(fd);
    if (!ok)
        unlink(path);
    return ok;
}

static bool run(struct slash_call *call, const char *name, GError **error)
{
    if (!history_turns(call->session->history))
        return error_set(error, "There is nothing to export until the first turn.");
    g_autofree char *usual = g_strconcat(history_id(call->session->history), ".md", NULL);
    g_autofree char *path = workspace_resolve(call->session->workspace, name ? name : usual);
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return error_set(error, "%s is there already. Give another name.", path);
    read_gate_prepare();
    return write_new_file(call->session->history, path, error) && slash_say(call, "Wrote %s", path);
}

const struct slash slash_export = {
    .arguments = "[FILE]",
    .summary = "Write this session as Markdown, an .html page or ATIF .json",
    .run = run,
};
