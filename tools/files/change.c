#include "tools/files/change.h"

#include "base/git/libgit2.h"
#include "base/syntax/errors.h"

enum { DIFF_CONTEXT = 3 };

static char *json_fault(const GString *bytes, bool strict)
{
    const char *text = bytes->str + bom_length(bytes->str);
    g_autoptr(GError) error = NULL;
    if (*text && bytes->len <= SYNTAX_SIZE_LIMIT)
        cJSON_Delete(strict ? json_parse(text, -1, &error) : json_parse_relaxed(text, &error));
    return error ? g_strdup(error->message) : NULL;
}

/* Some JSON files may have comments and trailing commas, so a file is held to what it was. */
static char *new_json_fault(const GString *before, const GString *after)
{
    g_autofree char *lax = json_fault(before, true), *broken = json_fault(before, false);
    return broken ? NULL : json_fault(after, before->len && !lax);
}

char *change_syntax_errors(const struct file_buffer *file, const GString *bytes)
{
    return g_str_has_suffix(file->path, ".json")
               ? new_json_fault(file->bytes, bytes)
               : syntax_new_errors(syntax_for_path(file->path), file->bytes, bytes);
}

void change_warn_of_syntax(const struct file_buffer *file, const GString *bytes, GString *out)
{
    g_autofree char *errors = change_syntax_errors(file, bytes);
    if (errors)
        g_string_append_printf(out, "\nIt is saved, but now seems to have a syntax error:\n%s",
                               g_strchomp(errors));
}

struct diff_text {
    GString *text;
    size_t limit;
};

static int append_hunk(G_GNUC_UNUSED const git_diff_delta *delta, const git_diff_hunk *hunk,
                       void *data)
{
    g_string_append_len(((struct diff_text *)data)->text, hunk->header, hunk->header_len);
    return 0;
}

static int append_line(G_GNUC_UNUSED const git_diff_delta *delta,
                       G_GNUC_UNUSED const git_diff_hunk *hunk, const git_diff_line *line,
                       void *data)
{
    struct diff_text *diff = data;
    if (diff->text->len + line->content_len > diff->limit) {
        g_string_append(diff->text, "\\ The rest of the diff is left out\n");
        return 1;
    }
    if (strchr(" +-", line->origin))
        g_string_append_c(diff->text, line->origin);
    g_string_append_len(diff->text, line->content, line->content_len);
    return 0;
}

static void compare(const struct file_buffer *file, const GString *bytes, unsigned context,
                    git_diff_hunk_cb on_hunk, git_diff_line_cb on_line, void *data)
{
    git_diff_options options = GIT_DIFF_OPTIONS_INIT;
    options.flags = GIT_DIFF_FORCE_TEXT;
    options.context_lines = context;
    libgit2()->diff_buffers(file->bytes->str, file->bytes->len, NULL, bytes->str, bytes->len, NULL,
                            &options, NULL, NULL, on_hunk, on_line, data);
}

static int add_range(G_GNUC_UNUSED const git_diff_delta *delta, const git_diff_hunk *hunk,
                     void *ranges)
{
    struct line_range range = {hunk->new_start, hunk->new_start + hunk->new_lines - 1};
    if (hunk->new_lines)
        g_array_append_val(ranges, range);
    return 0;
}

GArray *change_ranges(const struct file_buffer *file, const GString *bytes, unsigned context)
{
    GArray *ranges = g_array_new(false, false, sizeof(struct line_range));
    compare(file, bytes, context, add_range, NULL, ranges);
    return ranges;
}

char *change_diff(const struct file_buffer *file, const GString *bytes, size_t limit)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "--- %s\n+++ %s\n", file->exists ? file->name : "/dev/null", file->name);
    compare(file, bytes, DIFF_CONTEXT, append_hunk, append_line, &(struct diff_text){text, limit});
    return g_utf8_make_valid(text->str, text->len);
}

struct collector {
    const struct file_buffer *file;
    const GString *bytes;
    GArray *lines;
};

static int add_line(G_GNUC_UNUSED const git_diff_delta *delta, const git_diff_hunk *hunk,
                    const git_diff_line *line, void *data)
{
    const struct collector *self = data;
    bool added = line->origin == GIT_DIFF_LINE_ADDITION;
    if (!added && line->origin != GIT_DIFF_LINE_DELETION)
        return 0;
    struct changed_line changed = {
        hunk->old_start, added, added ? line->new_lineno : line->old_lineno,
        (added ? self->bytes : self->file->bytes)->str + line->content_offset};
    changed.text += bom_length(changed.text);
    g_array_append_val(self->lines, changed);
    return 0;
}

GArray *change_lines(const struct file_buffer *file, const GString *bytes)
{
    GArray *lines = g_array_new(false, false, sizeof(struct changed_line));
    compare(file, bytes, DIFF_CONTEXT, NULL, add_line, &(struct collector){file, bytes, lines});
    return lines;
}
