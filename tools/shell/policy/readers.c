/* The programs that only read, and the arguments with which they do. An option that is wrongly
 * missing from `valued` only makes us check its value as if it were a file. */
#include "base/pattern.h"
#include "base/text.h"
#include "tools/shell/policy/invocation.h"
#include "tools/shell/policy/wrappers.h"

struct reader {
    const char *programs;
    bool (*report)(const struct invocation *call, const struct arguments *given);
    const char *valued; /* options whose value is no file */
    const char *unsafe; /* options with which it writes, runs something, or reads other files */
};

static bool report_operands(const struct invocation *call, const struct arguments *given,
                            enum file_access access, guint first)
{
    for (guint i = first; i < given->operands->len; i++)
        report_field(call, access, OPERAND(given, i));
    return true;
}

static bool takes_text(const struct invocation *call, G_GNUC_UNUSED const struct arguments *given)
{
    report_matches(call);
    return true;
}

static bool takes_names(const struct invocation *call, const struct arguments *given)
{
    if (!given->operands->len)
        report_name(call, ACCESS_NAME, ".");
    return report_operands(call, given, ACCESS_NAME, 0);
}

static bool takes_files(const struct invocation *call, const struct arguments *given)
{
    return report_operands(call, given, ACCESS_READ, 0);
}

/* A second file would be its output. */
static bool takes_one_file(const struct invocation *call, const struct arguments *given)
{
    guint count = given->operands->len;
    return (!count || (count == 1 && !OPERAND(given, 0)->variable)) && takes_files(call, given);
}

/* Any other operand would set the clock. */
static bool takes_date_format(G_GNUC_UNUSED const struct invocation *call,
                              const struct arguments *given)
{
    return !given->operands->len || (given->operands->len == 1 && *OPERAND(given, 0)->text == '+');
}

static bool compares(const struct invocation *call, const struct arguments *given)
{
    for (guint i = 0; i < given->operands->len; i++)
        report_tree(call, OPERAND(given, i)->text,
                    &(struct tree_walk){ACCESS_READ, .follows_links = true});
    return takes_files(call, given);
}

static bool matches(const char *source, const char *subject)
{
    g_autoptr(pattern) compiled = pattern_new(source, 0, NULL);
    return pattern_find(compiled, subject, -1, 0);
}

/* A regular expression up to its delimiter, which is group 1. A bracket may not hold the
 * delimiter, since implementations differ on what that means. */
#define SED_REGEX(end)                                                                             \
    "(?:(?!" end ")(?:[^\\\\[\\n]|\\\\.|\\[\\^?+(?:\\[:\\w+:\\]|(?!" end ")[^][\\n])++\\]))*+" end
#define SED_ADDRESS "(?:\\d++(?:~\\d++)?|\\$|\\+\\d++|/" SED_REGEX("/") "I?)"

/* The commands that print, delete and substitute. The others include w, r and e. */
static bool is_harmless_sed(const char *script)
{
    return matches(
        "^(?:[\\s;}]*+(?:" SED_ADDRESS "(?:, *+" SED_ADDRESS
        ")?)? *+!? *+(?:\\{|(?:[pPdDqQnNl=hHgGx]|"
        "s([/|#,:@!])" SED_REGEX("\\1") "(?:(?!\\1)(?:[^\\\\\\n]|\\\\.))*+\\1[gpiI\\d]*+)"
                                        "(?= *+(?:[;}\\n]|\\z))))*+[\\s;}]*+\\z",
        script);
}

/* Output is redirected only after a print, and all else that reaches out has a name. */
static bool is_harmless_awk(const char *script)
{
    const char *print = strstr(script, "print");
    return !(print && strpbrk(print, ">|")) &&
           !matches("system|getline|ENVIRON|ARG[CV]|SYMTAB|@|\\\\\\n", script);
}

static bool is_harmless_jq(const char *script)
{
    return !matches("(?<![.\\w])(?:env|ENV|import|include|modulemeta)\\b", script);
}

/* The script is the first operand, unless -e gives it. */
static bool runs_script(const struct invocation *call, const struct arguments *given)
{
    bool (*is_harmless)(const char *) = part_runs(call->part, "sed")  ? is_harmless_sed
                                        : part_runs(call->part, "jq") ? is_harmless_jq
                                                                      : is_harmless_awk;
    bool by_option = false;
    for (guint i = 0; i < given->options->len; i++) {
        const struct option_use *option = OPTION(given, i);
        if (!word_in(option->name, "-e --expression") || !part_runs(call->part, "sed"))
            continue;
        if (!option->value || !is_harmless(option->value))
            return false;
        by_option = true;
    }
    const struct field *script = given->operands->len ? OPERAND(given, 0) : NULL;
    return (by_option || (script && !script->variable && is_harmless(script->text))) &&
           report_operands(call, given, ACCESS_READ, !by_option);
}

static bool runs_sed(const struct invocation *call, const struct arguments *given)
{
    return arguments_only(given,
                          "-n -E -r -s -u -z -e --expression --quiet --silent --regexp-extended") &&
           runs_script(call, given);
}

static bool runs_awk(const struct invocation *call, const struct arguments *given)
{
    return arguments_only(given, "-F -v") && runs_script(call, given);
}

/* The wildcards of the options `names`. None at all if one has syntax that fnmatch lacks. */
static GPtrArray *name_wildcards(const struct arguments *given, const char *names)
{
    GPtrArray *wildcards = g_ptr_array_new();
    for (guint i = 0; i < given->options->len; i++) {
        const struct option_use *option = OPTION(given, i);
        if (!word_in(option->name, names) || !option->value)
            continue;
        if (strpbrk(option->value, "/{!"))
            return g_ptr_array_remove_range(wildcards, 0, wildcards->len);
        g_ptr_array_add(wildcards, (char *)option->value);
    }
    return wildcards;
}

/* The pattern is the first operand, unless -e gives it. With `walk`, folders are searched. */
static bool search(const struct invocation *call, const struct arguments *given,
                   const struct tree_walk *walk)
{
    bool has_file = false;
    guint first = !arguments_find(given, "-e --regexp") && given->operands->len &&
                  !OPERAND(given, 0)->variable;
    for (guint i = first; walk && call->request->on_file && i < given->operands->len; i++) {
        g_autofree char *path = invocation_path(call, OPERAND(given, i)->text);
        /* The first operand could always be the pattern, as after an abbreviated --regexp. */
        has_file |= i > 0 && *OPERAND(given, i)->text && g_file_test(path, G_FILE_TEST_EXISTS);
        report_tree(call, OPERAND(given, i)->text, walk);
    }
    if (walk && !has_file)
        report_tree(call, ".", walk);
    return report_operands(call, given, ACCESS_READ, first);
}

static bool runs_grep(const struct invocation *call, const struct arguments *given)
{
    g_autoptr(GPtrArray) only = name_wildcards(given, "--include"),
                         files = name_wildcards(given, "--exclude"),
                         folders = name_wildcards(given, "--exclude-dir");
    /* Given both, grep goes by their order. */
    bool both = arguments_find(given, "--include") && arguments_find(given, "--exclude");
    struct tree_walk walk = {
        ACCESS_READ, .follows_links = arguments_find(given, "-R -S --dereference-recursive"),
        .only_files = both ? NULL : only, .not_files = both ? NULL : files, .not_folders = folders};
    return search(call, given,
                  walk.follows_links || arguments_find(given, "-r --recursive") ? &walk : NULL);
}

static bool runs_ripgrep(const struct invocation *call, const struct arguments *given)
{
    if (arguments_only(given, "--files --hidden --no-ignore -g --glob -t --type -u") &&
        arguments_find(given, "--files"))
        return takes_names(call, given);
    g_autoptr(GPtrArray) only = name_wildcards(given, "-g --glob");
    struct tree_walk walk = {
        ACCESS_READ, .follows_links = arguments_find(given, "-L --follow"),
        .skips_hidden =
            !g_getenv("RIPGREP_CONFIG_PATH") &&
            !arguments_find(given, "-. -u -g -t --hidden --unrestricted --glob --iglob --type"),
        .only_files = arguments_find(given, "--iglob --glob-case-insensitive") ? NULL : only};
    bool reads_pipe = call->part->input_code && !call->part->wrapper && given->operands->len <= 1 &&
                      !arguments_find(given, "-e --regexp");
    return search(call, given, reads_pipe ? NULL : &walk);
}

/* The index after the action at `at`, or 0 if it is not ended as the parser takes it to be. */
static guint skip_exec(const GArray *fields, guint at)
{
    while (++at < fields->len && FIELD(fields, at)->text)
        if (word_in(FIELD(fields, at)->text, "; +"))
            return *FIELD(fields, at)->text == ';' || g_str_equal(FIELD(fields, at - 1)->text, "{}")
                       ? at + 1
                       : 0;
    return 0;
}

char *find_listing(const GArray *fields)
{
    g_autoptr(GString) code = g_string_new("find");
    for (guint at = 0, next; at < fields->len; at = next) {
        const char *word = FIELD(fields, at)->text;
        bool acts = text_equal(word, "-exec");
        next = acts ? skip_exec(fields, at) : at + 1;
        if (!word || !next)
            return NULL;
        append_word(code, acts || word_in(word, "-delete -print") ? "-print0" : word);
    }
    return g_string_free(g_steal_pointer(&code), false);
}

static bool runs_find(const struct invocation *call)
{
    int unseen_actions = 0; /* those that an expansion made, and so are no parts */
    for (guint i = 1; i < call->part->count; i++)
        unseen_actions -= g_str_equal(call->part->words[i].text, "-exec");
    bool in_folders = true;
    for (guint at = 0, next; at < call->fields->len; at = next) {
        const struct field *field = FIELD(call->fields, at);
        bool acts = text_equal(field->text, "-exec");
        next = acts ? skip_exec(call->fields, at) : at + 1;
        if (!field->text || !next || (field->variable && *field->text == '-' && field->text[1]) ||
            word_in(field->text, "-delete -execdir -ok -okdir -fls -fprint -fprint0 -fprintf "
                                 "-files0-from -follow -L -H -P -D -f --"))
            return false;
        unseen_actions += acts;
        in_folders &= !strchr("-(!", *field->text);
        if (in_folders || !at)
            report_name(call, ACCESS_NAME, in_folders ? field->text : ".");
    }
    return !unseen_actions;
}

/* A wrapper whose command is a part of its own, and `command -v`. */
static bool runs_wrapper(const struct part *part)
{
    struct wrapped inner = part_wrapped(part, 0);
    guint count = inner.kind ? inner.first : part->count;
    g_autofree char *start = part_text(&(struct part){PART_COMMAND, part->words, count}, 0);
    return inner.kind <= WRAPS_COMMAND &&
           matches("^(?:time|timeout [\\d.]+[smh]?|command -[vV]( [\\w.+-]+)+|"
                   "xargs( -[0r]+| -[nLP] ?\\d+| -I ?(\\{\\}|[%@\\w]+)| --null| "
                   "--no-run-if-empty)*)\\z",
                   start);
}

static bool runs_printf(const struct invocation *call)
{
    const struct field *format = call->fields->len ? FIELD(call->fields, 0) : NULL;
    return format && format->text && !format->variable && *format->text != '-' &&
           !matches("%[-+ #'\\d.*hlL]*n", format->text) && takes_text(call, NULL);
}

static const struct reader readers[] = {
    {"pwd true false : basename dirname seq tr uname whoami nproc which type sleep", takes_text},
    {"date", takes_date_format, "-d --date", "-s -f -r --set --file --reference"},
    {"ls", takes_names, "-I -w --ignore", "-L --dereference"},
    {"tree", takes_names, "-I -L -P", "-o -R -l --fromfile --gitfile --infofile --hintro --houtro"},
    {"du", takes_names, "-d -B --exclude --max-depth",
     "-L -X --dereference --files0-from --exclude-from"},
    {"stat realpath readlink", takes_names, "-c --format --printf"},
    {"test [", takes_names, NULL, "-v -R"},
    {"cat rev nl od hexdump paste comm cmp fold expand column cksum", takes_files},
    {"head", takes_files, "-n -c --lines --bytes"},
    {"tail", takes_files, "-n -c --lines --bytes", "-f -F --follow"},
    {"cut", takes_files, "-b -c -d -f --delimiter --fields"},
    {"wc", takes_files, NULL, "--files0-from"},
    {"file", takes_files, NULL, "-C -f -m -z -Z --compile --files-from --magic-file --uncompress"},
    {"md5sum sha1sum sha256sum sha512sum shasum", takes_files, "-a", "-c --check"},
    {"sort", takes_files, "-k -t --key --field-separator",
     "-o -T --output --compress-program --temporary-directory --files0-from"},
    {"uniq", takes_one_file, "-f -s -w"},
    {"xxd", takes_one_file, "-c -g -l -s", "-r"},
    {"diff", compares, "-U -C -x --exclude --label",
     "-l -X --paginate --from-file --to-file --exclude-from"},
    {"sed", runs_sed, "-e --expression"},
    {"awk", runs_awk, "-F -v"},
    {"jq", runs_script, NULL,
     "-f -L --from-file --rawfile --slurpfile --arg --argjson --args --jsonargs --indent "
     "--run-tests --library-path"},
    {"grep egrep fgrep", runs_grep,
     "-e -A -B -C -m --regexp --include --exclude --exclude-dir --max-count",
     "-f -d --file --exclude-from --directories"},
    {"rg", runs_ripgrep,
     "-e -g -t -T -A -B -C -m -M -r --regexp --glob --iglob --type --type-not --max-count "
     "--max-depth --context --replace --sort --color",
     "-f -z --file --pre --pre-glob --hostname-bin --search-zip --ignore-file --type-add"},
};

static const struct reader *find_reader(const struct part *part)
{
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++)
        if (part_runs(part, readers[i].programs))
            return &readers[i];
    return NULL;
}

bool is_reader(const struct part *part)
{
    return part_runs(part, "git find echo printf time timeout command xargs") || find_reader(part);
}

bool report_reader(const struct invocation *self)
{
    const struct part *part = self->part;
    if (part_runs(part, "git"))
        return report_git_reader(self);
    if (part_runs(part, "find"))
        return runs_find(self);
    if (part_runs(part, "echo"))
        return takes_text(self, NULL);
    if (part_runs(part, "printf"))
        return runs_printf(self);
    const struct reader *reader = find_reader(part);
    if (!reader)
        return runs_wrapper(part);
    g_autoptr(arguments) given = arguments_parse(self->fields, 0, reader->valued);
    return !given->uncertain && !arguments_find(given, reader->unsafe) &&
           reader->report(self, given);
}
