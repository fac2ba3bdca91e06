#include "base/error.h"
#include "base/file.h"
#include "base/pattern.h"
#include "base/read_gate.h"
#include "base/text.h"
#include "tools/files/file_buffer.h"
#include "tools/files/files.h"
#include "tools/files/lines.h"
#include "tools/files/search.h"
#include "tools/workspace.h"

#include <fcntl.h>
#include <unistd.h>

enum { MOST_SHOWN = 200 /* matches */, MOST_CONTEXT = 50, LINES_PER_POLL = 32 };
enum { WIDTH = 300, LEAD = 100 };            /* bytes shown of a line, and before its match */
enum { FIRST_READ = 65536, SNIFFED = 8000 }; /* bytes of a file, and of those searched for a NUL */

static const struct param params[] = {
    {"pattern", PARAM_STRING, PARAM_REQUIRED},
    {"path", PARAM_PATH, PARAM_OPTIONAL, "File or folder"},
    {"glob", PARAM_STRING, PARAM_OPTIONAL, "Only files like *.py"},
    {"ignore_case", PARAM_BOOLEAN, PARAM_OPTIONAL},
    {"context", PARAM_INTEGER, PARAM_OPTIONAL, "Lines around each match"},
    {0},
};

struct grep {
    const struct tool_call *call;
    struct pattern *pattern;
    bool tries_whole; /* a file that does not match as a whole has no line that does */
    unsigned context;
    GString *out;
    GString *elsewhere; /* the names of the files whose matches did not fit */
    unsigned shown, unshown, searched, unread;
    char *too_hard; /* where the pattern was given up */
};

static bool is_full(const struct grep *self)
{
    const struct file_tools *tools = self->call->data;
    return self->shown >= MOST_SHOWN || self->out->len >= tools->output_limit / 2;
}

/* A long line is shown from a little before `match`. */
static void show(struct grep *self, const char *name, unsigned number, char mark, const char *line,
                 size_t match)
{
    size_t skipped =
        match > WIDTH - LEAD && line_length(line) > WIDTH ? text_floor(line, match - LEAD) : 0;
    g_string_append_printf(self->out, "%s%c%u%c%s", name, mark, number, mark, skipped ? "…" : "");
    line_append(self->out, line + skipped, WIDTH);
}

static void grep_text(struct grep *self, const char *name, const char *text)
{
    const char *earlier = text; /* the first line that is not shown yet and is within the context */
    unsigned behind = 0, after = 0, unshown = self->unshown;
    for (unsigned number = 1; *text; number++, text = line_next(text)) {
        size_t start, end;
        bool found = pattern_find(self->pattern, text, line_length(text), 0) &&
                     pattern_span(self->pattern, 0, &start, &end);
        if (pattern_gave_up(self->pattern))
            self->too_hard = g_strdup_printf("%s:%u", name, number);
        if (self->too_hard || (number % LINES_PER_POLL == 0 && search_interrupted()))
            return;
        if (found && is_full(self)) {
            self->unshown++;
        } else if (found || after) {
            for (; behind; behind--, earlier = line_next(earlier))
                show(self, name, number - behind, '-', earlier, 0);
            show(self, name, number, found ? ':' : '-', text, found ? start : 0);
            self->shown += found;
            after = found ? self->context : after - 1;
            earlier = line_next(text);
        } else if (behind < self->context) {
            behind++;
        } else if (self->context) {
            earlier = line_next(earlier);
        }
    }
    if (self->unshown > unshown && self->elsewhere->len < LINE_LIMIT)
        g_string_append_printf(self->elsewhere, " %s (%u)", name, self->unshown - unshown);
}

/* NULL if it cannot be read, and empty if it starts as a binary file does. */
static GString *read_text(const char *path, const struct walk_entry *entry)
{
    int fd = openat(entry->folder, entry->name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    char start[FIRST_READ];
    ssize_t count = fd < 0 ? -1 : read(fd, start, sizeof start);
    if (fd >= 0)
        close(fd);
    if (count < 0)
        return NULL;
    if (memchr(start, 0, MIN(count, SNIFFED)) &&
        (count < 2 || !utf16_encoding((char[]){start[0], start[1], 0})))
        return g_string_new(NULL);
    return count < FIRST_READ ? g_string_new_len(start, count)
                              : file_read(path, FILE_SIZE_LIMIT, NULL);
}

/* Not if the pattern could see past the end of a line, or run on over many. */
static bool can_try_whole(const char *source)
{
    return !pattern_occurs("(?-i)\\\\[^\\Wbdsw]|\\[[\\^\\[]|\\([?*]|[+*?}]\\+", source);
}

static bool may_match(const struct grep *self, const char *text)
{
    return !self->tries_whole || strchr(text, '\r') || pattern_find(self->pattern, text, -1, 0) ||
           pattern_gave_up(self->pattern);
}

static void grep_bytes(struct grep *self, const char *path, GString *bytes)
{
    utf16_decode(bytes);
    for (char *nul = bytes->str; (nul = memchr(nul, 0, bytes->str + bytes->len - nul));)
        *nul = ' ';
    const char *text = bytes->str + bom_length(bytes->str);
    self->searched++;
    if (!may_match(self, text))
        return;
    g_autofree char *name = g_utf8_make_valid(workspace_shorten(self->call->workspace, path), -1);
    grep_text(self, name, text);
}

static bool grep_entry(const char *path, const struct walk_entry *entry, void *data)
{
    struct grep *self = data;
    if (entry->kind != WALK_FILE)
        return true;
    g_autoptr(GString) bytes = read_gate_allows(path) ? read_text(path, entry) : NULL;
    if (bytes)
        grep_bytes(self, path, bytes);
    else
        self->unread++;
    return !self->too_hard;
}

static bool grep_path(struct grep *self, GError **error)
{
    g_autofree char *path =
        workspace_resolve(self->call->workspace, tool_string(self->call, "path"));
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return search_files(self->call, path, tool_string(self->call, "glob"), grep_entry, self,
                            error);
    g_autoptr(GString) bytes = file_read(path, FILE_SIZE_LIMIT, error);
    if (bytes)
        grep_bytes(self, path, bytes);
    return bytes && search_finished(error);
}

static struct pattern *compile(const struct tool_call *call, GString *out, GError **error)
{
    const char *source = tool_string(call, "pattern");
    enum pattern_flags flags =
        PATTERN_MULTILINE | (tool_boolean(call, "ignore_case") ? PATTERN_IGNORE_CASE : 0);
    g_autoptr(GError) problem = NULL;
    struct pattern *compiled = pattern_new(source, flags, &problem);
    if (compiled)
        return compiled;
    g_string_append_printf(out, "[Searched for as plain text, because of an %s.]\n",
                           problem->message);
    return pattern_new(source, flags | PATTERN_LITERAL, error);
}

static void explain_none(const struct grep *self)
{
    const char *source = tool_string(self->call, "pattern");
    if (!self->searched) {
        g_string_append(self->out, "There is no file to search. Check path and glob.\n");
        return;
    }
    g_string_append_printf(self->out, "No line matches in %u file%s.", self->searched,
                           self->searched == 1 ? "" : "s");
    if (strchr(source, '\n') || strstr(source, "\\n"))
        g_string_append(self->out, " A match cannot span lines.");
    if (strstr(source, "\\|"))
        g_string_append(self->out, " For alternatives write a|b, with no backslash.");
    g_string_append_c(self->out, '\n');
}

static bool run(struct tool_call *call, GString *out, GError **error)
{
    g_autoptr(pattern) compiled = compile(call, out, error);
    g_autoptr(GString) elsewhere = g_string_new(NULL);
    gint64 context = tool_integer(call, "context", 0);
    struct grep self = {call,
                        compiled,
                        can_try_whole(tool_string(call, "pattern")),
                        CLAMP(context, 0, MOST_CONTEXT),
                        out,
                        elsewhere};
    bool searched = compiled && grep_path(&self, error);
    g_autofree char *too_hard = self.too_hard;
    if (!searched)
        return false;
    if (too_hard)
        return error_set(error, "The pattern backtracks too much at %s. Simplify it.", too_hard);
    if (self.unshown)
        g_string_append_printf(out, "[%u more matches; narrow the search. They are in:%s%s]\n",
                               self.unshown, elsewhere->str,
                               elsewhere->len < LINE_LIMIT ? "" : " …");
    else if (!self.shown)
        explain_none(&self);
    if (self.unread)
        g_string_append_printf(out, "[Files not searched, being private, unreadable or huge: %u]\n",
                               self.unread);
    return true;
}

const struct tool tool_grep = {
    .name = "grep",
    .help = "Find lines that match a PCRE pattern. Honours .gitignore.",
    .params = params,
    .effects = EFFECT_READS,
    .run = run,
};
