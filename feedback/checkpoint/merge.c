#include "feedback/checkpoint/merge.h"

#include "base/git/libgit2.h"

#include <stdbool.h>

/* Replaces the bytes of the base from `start` to `end` with `text`. */
struct hunk {
    size_t start, end;
    const char *text;
    size_t length;
};

struct comparison {
    GArray *hunks;
    const GString *text;
    GArray *old_lines, *new_lines;
};

/* The offset of each line, and then of the end. */
static GArray *find_lines(const GString *text)
{
    GArray *starts = g_array_new(false, false, sizeof(size_t));
    for (size_t at = 0; at < text->len; at += strcspn(text->str + at, "\n") + 1)
        g_array_append_val(starts, at);
    return g_array_append_val(starts, text->len);
}

/* A range of no lines is numbered by the line before it, and any other by its own first. */
static size_t offset_of(const GArray *lines, int first, int count, int past)
{
    return g_array_index(lines, size_t, first - (count > 0) + past);
}

static int add_hunk(G_GNUC_UNUSED const git_diff_delta *delta, const git_diff_hunk *at, void *data)
{
    struct comparison *self = data;
    size_t start = offset_of(self->new_lines, at->new_start, at->new_lines, 0);
    struct hunk hunk = {
        offset_of(self->old_lines, at->old_start, at->old_lines, 0),
        offset_of(self->old_lines, at->old_start, at->old_lines, at->old_lines),
        self->text->str + start,
        offset_of(self->new_lines, at->new_start, at->new_lines, at->new_lines) - start,
    };
    g_array_append_val(self->hunks, hunk);
    return 0;
}

static bool add_hunks(GArray *hunks, const GString *base, const GString *text)
{
    if (memchr(base->str, '\0', base->len) || memchr(text->str, '\0', text->len))
        return false;
    g_autoptr(GArray) old_lines = find_lines(base), new_lines = find_lines(text);
    git_diff_options options = GIT_DIFF_OPTIONS_INIT;
    options.flags = GIT_DIFF_FORCE_TEXT | GIT_DIFF_INDENT_HEURISTIC;
    options.context_lines = 0;
    return libgit2()->diff_buffers(base->str, base->len, NULL, text->str, text->len, NULL, &options,
                                   NULL, NULL, add_hunk, NULL,
                                   &(struct comparison){hunks, text, old_lines, new_lines}) == 0;
}

static int compare_hunks(const void *first, const void *second)
{
    const struct hunk *a = first, *b = second;
    return a->start != b->start ? (a->start > b->start) - (a->start < b->start)
                                : (a->end > b->end) - (a->end < b->end);
}

/* False if that would join two lines, because one side took the last newline away. */
static bool append_lines(GString *out, const char *text, size_t length)
{
    return !length || ((!out->len || out->str[out->len - 1] == '\n') &&
                       g_string_append_len(out, text, length));
}

GString *merge_texts(const GString *base, const GString *ours, const GString *theirs)
{
    g_autoptr(GArray) hunks = g_array_new(false, false, sizeof(struct hunk));
    if (!add_hunks(hunks, base, ours) || !add_hunks(hunks, base, theirs))
        return NULL;
    g_array_sort(hunks, compare_hunks);
    g_autoptr(GString) out = g_string_new(NULL);
    size_t done = 0;
    for (guint i = 0; i < hunks->len; i++) {
        const struct hunk *hunk = &g_array_index(hunks, struct hunk, i);
        bool same_place = i && compare_hunks(hunk - 1, hunk) == 0;
        if (same_place && hunk[-1].length == hunk->length &&
            memcmp(hunk[-1].text, hunk->text, hunk->length) == 0)
            continue;
        if (same_place || hunk->start < done ||
            !append_lines(out, base->str + done, hunk->start - done) ||
            !append_lines(out, hunk->text, hunk->length))
            return NULL;
        done = hunk->end;
    }
    return append_lines(out, base->str + done, base->len - done) ? g_steal_pointer(&out) : NULL;
}
