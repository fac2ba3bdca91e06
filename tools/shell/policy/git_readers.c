/* The git commands that only read. Those that show the content of files are asked which files:
 * the same command is run with --name-only. */
#include "base/git/repository.h"
#include "base/text.h"
#include "tools/shell/policy/global_options.h"
#include "tools/shell/policy/invocation.h"

#define HISTORY_VALUED                                                                             \
    "-n -S -G -L -e --grep --author --committer --since --until --after --before --max-count "     \
    "--skip --date --diff-filter"
#define HISTORY_UNSAFE                                                                             \
    "-O -L --output --ext-diff --no-index --show-signature --stdin --remerge-diff --diff-merges "  \
    "--submodule --alternate-refs --help"

/* With one of these in place of a patch, or with only these in a log, no content is shown. */
#define SUMMARIES "-s --no-patch --stat --shortstat --numstat --name-only --name-status --quiet"
#define LAYOUTS "--oneline --format --pretty --graph --color --line-prefix --relative --check"
static const char no_content[] = SUMMARIES
    " -0 -1 -2 -3 -4 -5 -6 -7 -8 -9 -i -n -w -M -S -G --oneline --format --pretty --graph --color "
    "--no-color --all --branches --tags --remotes --decorate --no-decorate --abbrev-commit --date "
    "--grep --author --committer --since --until --after --before --max-count --skip "
    "--reverse --follow --merges --no-merges --first-parent --cached --staged --diff-filter "
    "--summary";

struct git_reader {
    const char *commands;
    bool (*report)(const struct invocation *call, guint command, const struct arguments *given);
    const char *valued, *unsafe;
    const char *only; /* if set, every option must be one of these */
};

/* A revision is no file, and comes to no harm if it is checked as one. */
static bool shows_names(const struct invocation *call, G_GNUC_UNUSED guint command,
                        const struct arguments *given)
{
    for (guint i = 0; i < given->operands->len; i++)
        report_field(call, ACCESS_NAME, OPERAND(given, i));
    return true;
}

static bool shows_files(const struct invocation *call, G_GNUC_UNUSED guint command,
                        const struct arguments *given)
{
    for (guint i = 0; i < given->operands->len; i++)
        report_field(call, ACCESS_READ, OPERAND(given, i));
    return true;
}

/* With a name and without --list, branch and tag make one. */
static bool lists_refs(G_GNUC_UNUSED const struct invocation *call, G_GNUC_UNUSED guint command,
                       const struct arguments *given)
{
    return !given->operands->len ||
           arguments_find(given, "-l --list --contains --merged --no-merged --points-at");
}

/* For a command that has commands of its own. */
static bool only_lists(const struct invocation *call, guint command, const struct arguments *given)
{
    const char *name = FIELD(call->fields, command)->text;
    if (!given->operands->len)
        return word_in(name, "remote reflog");
    const char *action = OPERAND(given, 0)->text;
    return g_str_equal(action, g_str_equal(name, "remote")   ? "get-url"
                               : g_str_equal(name, "reflog") ? "show"
                                                             : "list");
}

/* Other settings may hold credentials. */
static bool gets_setting(G_GNUC_UNUSED const struct invocation *call, G_GNUC_UNUSED guint command,
                         const struct arguments *given)
{
    const struct field *key = given->operands->len == 1 ? OPERAND(given, 0) : NULL;
    g_autofree char *section = key ? g_strndup(key->text, strcspn(key->text, ".")) : NULL;
    return key && !key->variable && strchr(key->text, '.') &&
           word_in(section, "user core branch remote init commit");
}

static void report_from_top(const struct invocation *call, const struct field *file)
{
    g_autofree char *folder = g_canonicalize_filename(call->folder, NULL);
    g_autofree char *top = repository_top(folder);
    if (file->text && !*file->text)
        return;
    if (!top || !file->text) {
        report_unknown(call, ACCESS_READ);
        return;
    }
    bool from_here = g_str_has_prefix(file->text, "./") || g_str_has_prefix(file->text, "../");
    g_autofree char *path = g_canonicalize_filename(file->text, from_here ? folder : top);
    report_field(call, ACCESS_READ, &(struct field){path, .listed = file->listed});
}

static bool report_listing(const struct invocation *call, const char *code)
{
    g_autoptr(GArray) files = fields_new();
    if (call->request->indirect_reads)
        add_listing(call, code, files);
    else
        report_unknown(call, ACCESS_READ);
    for (guint i = 0; i < files->len; i++)
        report_from_top(call, FIELD(files, i));
    return true;
}

/* The path in REVISION:PATH or :STAGE:PATH, or NULL. */
static const char *blob_path(const char *operand)
{
    const char *colon = strrchr(operand, ':');
    return colon && *operand != '-' ? colon + 1 : NULL;
}

static char *name_only_code(const struct invocation *call, guint command)
{
    const char *name = FIELD(call->fields, command)->text;
    GString *code = g_string_new(NULL);
    g_string_printf(code, "git %s --name-only -z --no-relative %s", name,
                    g_str_equal(name, "diff") ? "--no-renames" : "--format=");
    for (guint i = command + 1; i < call->fields->len; i++) {
        const char *word = FIELD(call->fields, i)->text;
        g_autofree char *option = g_strndup(word, strcspn(word, "="));
        if (word_in(option, SUMMARIES " " LAYOUTS))
            continue;
        append_word(code, word);
        /* A bare id could be that of a file's content. With this, it then fails. */
        if (*word && !word[strspn(word, "0123456789abcdefABCDEF")] && strlen(word) >= 4 &&
            *FIELD(call->fields, i - 1)->text != '-')
            g_string_append(code, "^0");
    }
    return g_string_free(code, false);
}

static bool shows_history(const struct invocation *call, guint command,
                          const struct arguments *given)
{
    guint blobs = 0;
    for (guint i = 0; call->request->on_file && i < given->before_dashes; i++) {
        const char *path = blob_path(OPERAND(given, i)->text);
        if (path)
            report_from_top(call, &(struct field){(char *)path});
        blobs += path != NULL;
    }
    shows_names(call, command, given);
    const char *name = FIELD(call->fields, command)->text;
    if (blobs && blobs == given->operands->len && !g_str_equal(name, "diff"))
        return true;
    if (arguments_only(given, no_content) &&
        (g_str_equal(name, "log") || arguments_find(given, SUMMARIES)))
        return true;
    g_autofree char *code = name_only_code(call, command);
    return report_listing(call, code);
}

static bool searches(const struct invocation *call, G_GNUC_UNUSED guint command,
                     const struct arguments *given)
{
    g_autoptr(GString) code = g_string_new("git ls-files -z --full-name --");
    for (guint i = !arguments_find(given, "-e"); i < given->operands->len; i++) {
        g_autofree char *path = invocation_path(call, OPERAND(given, i)->text);
        if (i < given->before_dashes && call->request->on_file &&
            !g_file_test(path, G_FILE_TEST_EXISTS))
            report_unknown(call, ACCESS_READ); /* a revision, which has other files */
        append_word(code, OPERAND(given, i)->text);
    }
    return report_listing(call, code->str);
}

static const struct git_reader readers[] = {
    {"status", shows_names, NULL, "-v --verbose --help"},
    {"ls-files ls-tree rev-parse merge-base describe show-ref for-each-ref name-rev check-ignore "
     "count-objects",
     shows_names, "--format --sort --exclude",
     "-X --exclude-from --exclude-per-directory --stdin --resolve-git-dir --help"},
    {"rev-list shortlog", shows_names, HISTORY_VALUED, HISTORY_UNSAFE},
    {"log show diff", shows_history, HISTORY_VALUED, HISTORY_UNSAFE},
    {"blame", shows_files, "-L --date",
     .only = "-L -w -s -e -l -n -f -p -M -C --date --porcelain --line-porcelain"},
    {"grep", searches, "-e -A -B -C -m",
     .only = "-e -A -B -C -m -n -i -w -v -l -L -c -h -H -o -I -E -F -P -p -W --cached --count "
             "--name-only --line-number --ignore-case --heading --break"},
    {"branch", lists_refs, "--sort --format",
     .only = "-a -r -v -l --all --remotes --verbose --list --show-current --contains --merged "
             "--no-merged --points-at --sort --format --no-color"},
    {"tag", lists_refs, "--sort --format",
     .only = "-l -n --list --contains --merged --no-merged --points-at --sort --format"},
    {"remote stash worktree reflog", only_lists, "-n",
     .only = "-v -n -0 -1 -2 -3 -4 -5 -6 -7 -8 -9 --verbose --porcelain --oneline --date"},
    {"config", gets_setting, .only = "--get --local"},
};

/* Follows the options before git's command, and gives that command's index, or the end. */
static guint read_global_options(const struct invocation *call, char **folder)
{
    for (guint at = 0; at < call->fields->len; at++) {
        const struct field *field = FIELD(call->fields, at);
        const struct field *next = at + 1 < call->fields->len ? field + 1 : NULL;
        if (!field->text || field->variable)
            break;
        if (g_str_equal(field->text, "-C") && next && next->text && !next->variable) {
            g_autofree char *from = *folder;
            *folder = g_build_filename(*next->text == '/' ? "/" : from, next->text, NULL);
            at++;
        } else if (!git_option_is_harmless(field->text)) {
            return at;
        }
    }
    return call->fields->len;
}

/* A clone can hold a bare repository, whose config then names the programs that git runs. */
static bool is_in_bare_repository(const char *path)
{
    g_autofree char *folder = g_canonicalize_filename(path, NULL);
    g_autofree char *head = g_build_filename(folder, "HEAD", NULL),
                    *git = g_build_filename(folder, ".git", NULL);
    g_autofree char *parent = g_path_get_dirname(folder);
    return !g_file_test(git, G_FILE_TEST_EXISTS) &&
           (g_file_test(head, G_FILE_TEST_IS_REGULAR) ||
            (!g_str_equal(parent, folder) && is_in_bare_repository(parent)));
}

/* That runs gpg. */
static bool checks_signatures(const struct arguments *given)
{
    const struct option_use *format = arguments_find(given, "--format --pretty");
    return format && format->value &&
           (strstr(format->value, "%G") || strstr(format->value, "%(signature"));
}

bool report_git_reader(const struct invocation *self)
{
    g_autofree char *folder = g_strdup(self->folder);
    guint command = read_global_options(self, &folder);
    struct invocation call = *self;
    call.folder = folder;
    if (self->request->on_file && is_in_bare_repository(folder))
        return false;
    for (size_t i = 0; command < self->fields->len && i < G_N_ELEMENTS(readers); i++) {
        const struct git_reader *reader = &readers[i];
        if (!word_in(FIELD(self->fields, command)->text, reader->commands))
            continue;
        g_autoptr(arguments) given = arguments_parse(self->fields, command + 1, reader->valued);
        if (given->uncertain || checks_signatures(given) || arguments_find(given, reader->unsafe) ||
            (reader->only && !arguments_only(given, reader->only)))
            return false;
        report_name(&call, ACCESS_NAME, ".");
        return reader->report(&call, command, given);
    }
    return false;
}
