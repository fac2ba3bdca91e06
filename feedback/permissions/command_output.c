#include "feedback/permissions/command_output.h"

#include "base/pattern.h"
#include "base/secret/harvest.h"
#include "feedback/permissions/sensitive_paths.h"
#include "tools/workspace.h"

struct filter {
    const struct permissions *permissions;
    struct output_place *place;
    GString *out;
};

/* The path in the first group of `form`, if `line` has that form. */
static char *path_in(struct pattern *form, const char *line, const char *folder)
{
    g_autofree char *name = pattern_find(form, line, -1, 0) ? pattern_group(form, 1) : NULL;
    return name ? g_canonicalize_filename(name, folder) : NULL;
}

/* Returns whether the line is to be left out. */
static bool follow_diff(const struct filter *self, const char *line)
{
    static struct pattern *header;
    if (!header)
        header = pattern_new("^diff --git \"?[a-z]/(.+?)\"? \"?[a-z]/", 0, NULL);
    struct output_place *place = self->place;
    g_autofree char *path =
        *line == 'd' ? path_in(header, line, self->permissions->workspace->root) : NULL;
    if (path) {
        place->denied = rule_list_match_path(self->permissions->deny, "read", path);
        place->secret = path_may_hold_secrets(path);
    }
    bool starts_hunk = line[0] == '@' && line[1] == '@';
    if (place->denied && starts_hunk && !place->in_hunk)
        g_string_append(self->out, DENIED_PLACEHOLDER "\n");
    place->in_hunk = starts_hunk || (place->in_hunk && strchr("+- \\", *line));
    if (place->in_hunk && place->secret && *line)
        harvest_file(line + 1, SECRET_VALUE);
    return place->in_hunk && place->denied;
}

/* The length of the "PATH:12:" before a denied file's text, or 0. */
static size_t denied_label(const struct filter *self, const char *line)
{
    static struct pattern *label;
    if (!label)
        label = pattern_new("^([^\\s:][^:]{0,1000}?)(:\\d+:|-\\d+-|:)(?=.)", 0, NULL);
    g_autofree char *path = path_in(label, line, self->permissions->workspace->directory);
    size_t start, end = 0;
    if (path && rule_list_match_path(self->permissions->deny, "read", path) &&
        g_file_test(path, G_FILE_TEST_IS_REGULAR))
        pattern_span(label, 0, &start, &end);
    return end;
}

static void start_line(const struct filter *self, const char *line)
{
    bool left_out = follow_diff(self, line);
    bool may_be_denied = !left_out && !rule_list_is_empty(self->permissions->deny);
    size_t label = may_be_denied ? denied_label(self, line) : 0;
    if (label)
        g_string_append(g_string_append_len(self->out, line, label), DENIED_PLACEHOLDER);
    self->place->hides_text = left_out || label;
    self->place->hides_newline = left_out;
}

void command_output_filter(const struct permissions *permissions, struct output_place *place,
                           GString *piece)
{
    g_autofree char *copy = g_memdup2(piece->str, piece->len + 1);
    char *end = copy + piece->len;
    struct filter filter = {permissions, place, g_string_truncate(piece, 0)};
    for (char *line = copy; line < end;) {
        char *newline = memchr(line, '\n', end - line);
        size_t length = (newline ? newline : end) - line;
        line[length] = '\0';
        if (!place->in_line)
            start_line(&filter, line);
        if (!place->hides_text)
            g_string_append_len(piece, line, length);
        if (newline && !place->hides_newline)
            g_string_append_c(piece, '\n');
        place->in_line = !newline;
        line += length + (newline != NULL);
    }
}
