#include "base/error.h"
#include "context/log/history.h"
#include "tools/files/change.h"
#include "tools/files/file_buffer.h"
#include "tools/files/files.h"
#include "tools/files/lines.h"
#include "tools/files/placeholder.h"
#include "tools/files/quote.h"
#include "tools/files/seen.h"

enum { MOST_SHRINKAGE = 4 };

static const struct param params[] = {
    {"file_path", PARAM_PATH, PARAM_REQUIRED},
    {"content", PARAM_STRING, PARAM_REQUIRED},
    {0},
};

static bool mostly_crlf(const char *text)
{
    int balance = 0;
    for (const char *at = text; (at = strchr(at, '\n')); at++)
        balance += at > text && at[-1] == '\r' ? 1 : -1;
    return balance > 0;
}

/* The content, with the byte order mark and the line ends that `read` hid from the model. */
static GString *bytes_to_write(const struct file_buffer *file)
{
    const char *content = tool_string(file->call, "content");
    GString *bytes = g_string_new(file->bom && !bom_length(content) ? BOM : "");
    bool crlf = !strchr(content, '\r') && mostly_crlf(file->bytes->str);
    for (const char *at = content; *at; at++) {
        if (crlf && *at == '\n')
            g_string_append_c(bytes, '\r');
        g_string_append_c(bytes, *at);
    }
    return bytes;
}

static bool refuse_unseen(const struct file_buffer *file, const char *cause, GError **error)
{
    bool whole = false;
    g_autofree char *lines = quote_start(file, &whole);
    if (!lines)
        return error_set(error, "Nothing was written: %s %s. Read it first, or use edit.",
                         file->name, cause);
    return error_set(error,
                     "Nothing was written: %s %s. It has:\n%sTo change a part, call edit. To "
                     "replace all of it, %scall write again, with every line that must stay.",
                     file->name, cause, lines, whole ? "" : "read the rest, then ");
}

static bool check_seen(const struct file_buffer *file, GError **error)
{
    struct line_range missing;
    enum seen_extent seen = seen_extent(file, &missing);
    if (seen == SEEN_PART)
        return error_set(error,
                         "Nothing was written: you have not seen all of lines %u-%u of %s, and "
                         "they would be lost. To change a part, call edit. To replace all of it, "
                         "first call read with offset %u and limit %u.",
                         missing.first, missing.last, file->name, missing.first,
                         missing.last - missing.first + 1);
    if (seen == SEEN_OUTDATED)
        return refuse_unseen(file, "has changed since you last read it", error);
    return seen == SEEN_ALL || refuse_unseen(file,
                                             history_compaction(file->call->history)
                                                 ? "exists and you have not read it lately"
                                                 : "exists and you have not read it",
                                             error);
}

/* A short text that does not parse is a fragment or a remark, and not the file's new content. */
static bool check_is_whole(const struct file_buffer *file, const GString *bytes, GError **error)
{
    g_autofree char *errors =
        bytes->len * MOST_SHRINKAGE < file->bytes->len ? change_syntax_errors(file, bytes) : NULL;
    return !errors || error_set(error,
                                "Nothing was written, and %s is as it was before this call. write "
                                "replaces all of its %u lines, but the content is far shorter and "
                                "does not parse. To change a part, call edit.",
                                file->name, line_count(file->bytes->str));
}

static bool may_replace(const struct file_buffer *file, const GString *bytes, GError **error)
{
    return check_seen(file, error) && file_buffer_check_encoding(file, bytes, error) &&
           placeholder_check(file, bytes, bytes->str, error) && check_is_whole(file, bytes, error);
}

static bool run(struct tool_call *call, GString *out, GError **error)
{
    g_auto(file_buffer) file = {0};
    if (!file_buffer_load(&file, call, FILE_MAY_BE_NEW, error))
        return false;
    g_autoptr(GString) bytes = bytes_to_write(&file);
    if (file.exists && g_string_equal(bytes, file.bytes)) {
        g_string_append_printf(out, "%s already has this content.", file.name);
    } else if (may_replace(&file, bytes, error) && file_buffer_save(&file, bytes, error)) {
        unsigned lines = line_count(bytes->str);
        g_string_append_printf(out, "%s %s (%u line%s).", file.exists ? "Replaced" : "Created",
                               file.name, lines, lines == 1 ? "" : "s");
        change_warn_of_syntax(&file, bytes, out);
    } else {
        return false;
    }
    seen_after_write(&file, bytes);
    return true;
}

static char *preview(struct tool_call *call, GError **error)
{
    g_auto(file_buffer) file = {0};
    if (!file_buffer_load(&file, call, FILE_MAY_BE_NEW, error))
        return NULL;
    g_autoptr(GString) bytes = bytes_to_write(&file);
    if (!g_string_equal(bytes, file.bytes) && !may_replace(&file, bytes, error))
        return NULL;
    return change_diff(&file, bytes, FILE_SIZE_LIMIT);
}

const struct tool tool_write = {
    .name = "write",
    .help = "Create a file and its folders, or replace all of a file that you have read.",
    .params = params,
    .effects = EFFECT_WRITES,
    .run = run,
    .preview = preview,
};
