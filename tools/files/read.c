#include "base/error.h"
#include "tools/files/document.h"
#include "tools/files/files.h"
#include "tools/files/lines.h"
#include "tools/walk.h"
#include "tools/workspace.h"

enum { DEFAULT_LINES = 2000 };

static const struct param params[] = {
    {"file_path", PARAM_PATH, PARAM_REQUIRED},
    {"offset", PARAM_INTEGER, PARAM_OPTIONAL, "First line, from 1"},
    {"limit", PARAM_INTEGER, PARAM_OPTIONAL, "Number of lines"},
    {0},
};

/* The part of `text` that the call asks for, as far as it fits. */
static bool append_page(const struct tool_call *call, const char *text, bool numbered, GString *out,
                        GError **error)
{
    const struct file_tools *tools = call->data;
    gint64 total = line_count(text), first = tool_integer(call, "offset", 1);
    gint64 count = tool_integer(call, "limit", 0);
    first = MAX(first < 0 ? total + first + 1 : first, 1);
    if (!total) {
        g_string_append(out, "[Empty]");
        return true;
    }
    if (first > total)
        return error_set(error, "The offset is past the last line, which is %u.", (unsigned)total);

    unsigned number = 1,
             last = MIN(total, first - 1 + (count > 0 ? MIN(count, total) : DEFAULT_LINES));
    bool cut = false;
    for (; number <= last && out->len < tools->output_limit; number++, text = line_next(text)) {
        if (number < first)
            continue;
        if (numbered)
            g_string_append_printf(out, "%u\t", number);
        line_append(out, text, first == last ? tools->output_limit : LINE_LIMIT);
        cut |= first < last && line_length(text) > LINE_LIMIT;
    }
    if (cut)
        g_string_append(out, "[To see more of a long line, read it alone, with limit 1.]\n");
    if (number <= total)
        g_string_append_printf(out, "[Lines %u-%u of %u. Go on with offset %u.]", (unsigned)first,
                               number - 1, (unsigned)total, number);
    return true;
}

static enum walk_next list_entry(const struct walk_entry *entry, void *listing)
{
    g_string_append_printf(listing, "%s%s%s\n", entry->name, entry->kind == WALK_FOLDER ? "/" : "",
                           entry->ignored ? " (ignored)" : "");
    return WALK_SKIP;
}

static bool run(struct tool_call *call, GString *out, GError **error)
{
    g_autofree char *path = workspace_resolve(call->workspace, tool_string(call, "file_path"));
    if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
        g_autoptr(GString) listing = g_string_new(NULL);
        return walk_tree(path, WALK_SHOW_IGNORED, list_entry, listing, error) &&
               append_page(call, listing->str, false, out, error);
    }
    g_auto(document) file = {0};
    if (!document_load(&file, call, DOCUMENT_MUST_EXIST, error) ||
        !append_page(call, file.bytes->str + file.bom, true, out, error))
        return false;
    if (!g_utf8_validate(file.bytes->str, -1, NULL))
        g_string_append(
            out,
            "\n[Bytes that are not UTF-8 show as \uFFFD. Keep them out of an edit's old_string.]");
    document_mark_known(&file, file.bytes);
    return true;
}

const struct tool tool_read = {
    .name = "read",
    .help =
        "Read a text file, up to 2000 lines, each after its number and a tab. Or list a folder.",
    .params = params,
    .effects = EFFECT_READS,
    .run = run,
};
