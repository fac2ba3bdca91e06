/* The kernel does not tell us what it denied, and the words of a denial are in many a log and
 * source file. So the words count only if the command did not merely read them, and for a write
 * only if they come with a path that the sandbox closes and that is otherwise writable. */
#include "tools/shell/denial.h"

#include "base/file.h"
#include "base/pattern.h"
#include "tools/shell/exec/writable.h"
#include "tools/shell/policy/effects.h"

#include <unistd.h>

enum { MOST_LINES = 20, MOST_FILES = 50, LINES_OF_CAUSE = 4, QUOTED_FILE_LIMIT = 4 << 20 };

static const char signal_denied[] =
    "no new privileges|kill.{0,80}not permitted|kill EPERM|PermissionError: .Errno 1\\]";
static const char write_denied[] = "permission denied|read-only file system|resource busy";

static const char signal_note[] =
    "Commands run contained: they cannot gain privileges, or signal a process that no command of "
    "yours started. If that is needed, ask the user to do it.";

struct evidence {
    struct shell_sandbox *sandbox;
    const char *directory;
    GPtrArray *read, *written; /* the files that the command names */
    bool in_cd;                /* the part at hand is one */
};

static void note_file(const struct file_use *use, void *data)
{
    struct evidence *evidence = data;
    GPtrArray *list =
        use->access >= ACCESS_EDIT || evidence->in_cd ? evidence->written : evidence->read;
    if (list->len < MOST_FILES)
        g_ptr_array_add(list, g_strdup(use->path));
}

/* False if the command only reads, or cannot have run. */
static bool note_files(struct evidence *evidence, const char *command)
{
    g_autoptr(parsed_command) parsed =
        command_only_reads(command) ? NULL : command_parse(command, NULL);
    if (!parsed)
        return false;
    struct effects_request request = {evidence->directory, .on_file = note_file, .data = evidence};
    g_autoptr(effects) reading = effects_new(parsed, &request);
    for (guint i = 0; i < parsed->parts->len; i++) {
        evidence->in_cd = part_runs(command_part(parsed, i), "cd");
        effects_next(reading);
    }
    return true;
}

static bool is_quoted(const struct evidence *evidence, const char *line)
{
    for (guint i = 0; i < evidence->read->len; i++) {
        g_autoptr(GString) text = file_read(evidence->read->pdata[i], QUOTED_FILE_LIMIT, NULL);
        if (text && strstr(text->str, line))
            return true;
    }
    return false;
}

static bool user_may_write(const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    return access(path, F_OK) == 0 || g_str_equal(parent, path) ? access(path, W_OK) == 0
                                                                : user_may_write(parent);
}

static char *explain_path(const struct evidence *evidence, const char *name)
{
    g_autofree char *whole = g_canonicalize_filename(name, evidence->directory);
    g_autofree char *path = path_destination(whole);
    struct protection *protection = shell_sandbox_protection(evidence->sandbox);
    const char *what = protection ? protection_describe(protection, path) : NULL;
    if (!user_may_write(path) || g_str_has_prefix(path, "/dev/"))
        return NULL;
    if (what && protection_is_read_only(protection, path))
        return g_strdup_printf("Commands cannot change %s (%s), which would run later outside the "
                               "sandbox. If it is needed, ask the user to run the command "
                               "themselves, with ! before it.",
                               path, what);
    if (shell_sandbox_level(evidence->sandbox) < CONTAIN_WRITES ||
        shell_sandbox_may_write(evidence->sandbox, path))
        return NULL;
    return g_strdup(
        "If a write was denied: commands may write only to the project, temporary folders "
        "and build caches. Work there (install into a venv or node_modules), or ask the "
        "user to add the folder to the setting shell.writable.");
}

/* A message may start with the path of the program that printed it. */
static char *explain_line(const struct evidence *evidence, const char *line)
{
    g_autoptr(pattern) word = pattern_new("[^\\s'\"`‘’()\\[\\],:]+", 0, NULL);
    char *note = NULL;
    for (size_t start, end = 0; !note && pattern_next(word, line, -1, &start, &end);) {
        g_autofree char *name = pattern_group(word, 0);
        if (start || !g_file_test(name, G_FILE_TEST_IS_EXECUTABLE))
            note = explain_path(evidence, name);
    }
    return note;
}

static char *explain_write(const struct evidence *evidence, char *const *lines, guint at)
{
    /* Rust programs name the file some lines before the cause. */
    guint first = strstr(lines[at], "(os error") ? at - MIN(at, LINES_OF_CAUSE) : at;
    char *note = NULL;
    for (guint i = first; !note && i <= at; i++)
        note = explain_line(evidence, lines[i]);
    for (guint i = 0; !note && i < evidence->written->len; i++)
        note = explain_path(evidence, evidence->written->pdata[i]);
    return note;
}

char *denial_explain(struct shell_sandbox *sandbox, const char *command, const char *directory,
                     const char *output)
{
    bool suspect = strcasestr(output, "perm") || strstr(output, "privileges") ||
                   strcasestr(output, "read-only") || strstr(output, "busy");
    if (!suspect || shell_sandbox_level(sandbox) < CONTAIN_GUARD)
        return NULL;
    g_autoptr(GPtrArray) read = g_ptr_array_new_with_free_func(g_free),
                         written = g_ptr_array_new_with_free_func(g_free);
    struct evidence evidence = {sandbox, directory, read, written};
    if (!note_files(&evidence, command))
        return NULL;

    g_autoptr(pattern) signals = pattern_new(signal_denied, PATTERN_IGNORE_CASE, NULL),
                       writes = pattern_new(write_denied, PATTERN_IGNORE_CASE, NULL);
    g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
    char *note = NULL;
    for (guint i = 0, seen = 0; !note && lines[i] && seen < MOST_LINES; i++) {
        bool of_signal = pattern_find(signals, lines[i], -1, 0);
        if (!of_signal && !pattern_find(writes, lines[i], -1, 0))
            continue;
        seen++;
        if (!is_quoted(&evidence, lines[i]))
            note = of_signal ? g_strdup(signal_note) : explain_write(&evidence, lines, i);
    }
    return note;
}
