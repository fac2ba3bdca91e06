#include "tools/files/files.h"
#include "tools/files/lines.h"
#include "tools/files/search.h"
#include "tools/workspace.h"

#include <fcntl.h>
#include <sys/stat.h>

enum { MOST_SHOWN = 200 };

static const struct param params[] = {
    {"pattern", PARAM_STRING, PARAM_REQUIRED, "Such as src/**/*.{c,h}"},
    {"path", PARAM_PATH, PARAM_OPTIONAL, "Folder"},
    {0},
};

struct dated_path {
    char *path;
    time_t changed;
};

static void clear_dated(void *dated)
{
    g_free(((struct dated_path *)dated)->path);
}

static int newest_first(const void *a, const void *b)
{
    time_t first = ((const struct dated_path *)a)->changed,
           second = ((const struct dated_path *)b)->changed;
    return (first < second) - (first > second);
}

static bool collect(const char *path, const struct walk_entry *entry, void *found)
{
    struct stat status = {0};
    fstatat(entry->folder, entry->name, &status, AT_SYMLINK_NOFOLLOW);
    struct dated_path dated = {g_strdup(path), status.st_mtime};
    g_array_append_val(found, dated);
    return true;
}

static bool run(struct tool_call *call, GString *out, GError **error)
{
    const struct file_tools *tools = call->data;
    g_autofree char *folder = workspace_resolve(call->workspace, tool_string(call, "path"));
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(struct dated_path));
    g_array_set_clear_func(found, clear_dated);
    if (!search_files(call, folder, tool_string(call, "pattern"), collect, found, error))
        return false;
    g_array_sort(found, newest_first);
    guint shown = 0;
    for (; shown < MIN(found->len, MOST_SHOWN) && out->len < tools->output_limit; shown++)
        line_append(
            out,
            workspace_shorten(call->workspace, g_array_index(found, struct dated_path, shown).path),
            LINE_LIMIT);
    if (shown < found->len)
        g_string_append_printf(out, "[%u more. Narrow the pattern or the path.]",
                               found->len - shown);
    else if (!shown)
        g_string_append(out, "No file matches. Folders are not listed, and an ignored one is "
                             "searched only if it is the path.");
    return true;
}

const struct tool tool_glob = {
    .name = "glob",
    .help = "Find files by name, newest first. Honours .gitignore.",
    .params = params,
    .effects = EFFECT_READS,
    .run = run,
};
