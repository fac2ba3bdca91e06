/* The usual programs that change, replace or remove the files that their arguments name. */
#include "base/text.h"
#include "tools/shell/policy/global_options.h"
#include "tools/shell/policy/invocation.h"

enum targets {
    EDITS_OPERANDS,
    EDITS_AFTER_SCRIPT, /* the first operand is a script or a mode, unless `first_by` gives that */
    EDITS_FIRST,
    EDITS_DESTINATION, /* as cp does */
    EDITS_BOTH_ENDS,   /* as mv does */
    EDITS_OPTION,      /* the value of the option `when` */
};

#define ALWAYS NULL
static const char any_folder[] = "";

static const struct editor {
    const char *programs;
    enum targets targets;
    const char *when; /* options of which it needs one */
    const char *valued;
    const char *recursive; /* options with which it edits what is in a folder, or any_folder */
    const char *first_by;
} editors[] = {
    {"sed gsed", EDITS_AFTER_SCRIPT, "-i -I --in-place", "-e -f -l --expression --file", NULL,
     "-e -f --expression --file"},
    {"perl ruby", EDITS_AFTER_SCRIPT, "-i", "-e -E -I -M", NULL, "-e -E"},
    {"awk gawk", EDITS_AFTER_SCRIPT, "-i --include", "-i -f -v -F --include", NULL, "-f"},
    {"yq", EDITS_AFTER_SCRIPT, "-i --inplace --in-place"},
    {"sd", EDITS_AFTER_SCRIPT},
    {"chmod chown chgrp", EDITS_AFTER_SCRIPT, ALWAYS, NULL, "-R --recursive",
     "-r -w -x --reference"},
    {"rm", EDITS_OPERANDS, ALWAYS, NULL, "-r -R --recursive"},
    {"tee sponge unlink shred ed dos2unix unix2dos black isort rustfmt", EDITS_OPERANDS},
    {"gzip gunzip bzip2 xz", EDITS_OPERANDS},
    {"touch truncate", EDITS_OPERANDS, ALWAYS, "-d -r -s -t --date --reference --size"},
    {"ex vi vim nvim", EDITS_OPERANDS, ALWAYS, "-c -u --cmd"},
    {"prettier gofmt goimports shfmt", EDITS_OPERANDS, "-w --write"},
    {"clang-format autopep8 yapf", EDITS_OPERANDS, "-i --in-place"},
    {"eslint ruff", EDITS_OPERANDS, "--fix"},
    {"patch", EDITS_FIRST, ALWAYS, "-i -p -d -o -F --input"},
    {"cp install ln", EDITS_DESTINATION, ALWAYS, "-t -m -o -g -S --target-directory",
     "-r -R -a --recursive --archive"},
    {"rsync", EDITS_DESTINATION, ALWAYS, "-e --exclude --include", "-r -a --recursive --archive"},
    {"mv", EDITS_BOTH_ENDS, ALWAYS, "-t -S --target-directory", any_folder},
    {"sort curl patch", EDITS_OPTION, "-o --output", "-o --output"},
    {"wget", EDITS_OPTION, "-O --output-document", "-O --output-document"},
};

static const struct editor git_editors[] = {
    {"rm", EDITS_OPERANDS, ALWAYS, NULL, "-r"},
    {"mv", EDITS_BOTH_ENDS, ALWAYS, NULL, any_folder},
    {"checkout restore", EDITS_OPERANDS, ALWAYS, "-b -B -s --source"},
};

static bool is_recursive(const struct editor *editor, const struct arguments *given)
{
    return editor->recursive == any_folder || arguments_find(given, editor->recursive);
}

static void report_edit(const struct invocation *call, const struct field *file, bool recursive)
{
    report_field(call, ACCESS_EDIT, file);
    if (recursive && file->text && *file->text)
        report_tree(call, file->text, &(struct tree_walk){ACCESS_EDIT});
}

static void report_copy(const struct invocation *call, const char *source, const char *destination,
                        bool recursive)
{
    g_autofree char *folder = invocation_path(call, destination);
    bool into = g_file_test(folder, G_FILE_TEST_IS_DIR) || g_str_has_suffix(destination, "/");
    if (into && !source) {
        report_unknown(call, ACCESS_EDIT);
        return;
    }
    g_autofree char *name = into ? g_path_get_basename(source) : NULL;
    g_autofree char *copy = g_build_filename(destination, name, NULL);
    report_name(call, ACCESS_EDIT, copy);
    if (recursive && source)
        report_tree(call, source, &(struct tree_walk){ACCESS_EDIT, copy});
}

static void report_copies(const struct invocation *call, const struct editor *editor,
                          const struct arguments *given)
{
    const struct option_use *folder = arguments_find(given, "-t --target-directory");
    bool by_option = folder && folder->value;
    if (!given->operands->len)
        return;
    guint sources = given->operands->len - !by_option;
    const char *destination = by_option ? folder->value : OPERAND(given, sources)->text;
    if (!destination)
        report_unknown(call, ACCESS_EDIT);
    for (guint i = 0; i < sources; i++) {
        if (destination)
            report_copy(call, OPERAND(given, i)->text, destination, is_recursive(editor, given));
        if (editor->targets == EDITS_BOTH_ENDS)
            report_edit(call, OPERAND(given, i), true);
    }
}

static void report_targets(const struct invocation *call, const struct editor *editor, guint first)
{
    g_autoptr(arguments) given = arguments_parse(call->fields, first, editor->valued);
    const struct option_use *option = arguments_find(given, editor->when);
    if (editor->when && !option)
        return;
    if (editor->targets == EDITS_OPTION) {
        report_field(call, ACCESS_EDIT, &(struct field){(char *)option->value});
        return;
    }
    if (editor->targets == EDITS_DESTINATION || editor->targets == EDITS_BOTH_ENDS) {
        report_copies(call, editor, given);
        return;
    }
    bool script_follows =
        editor->targets == EDITS_AFTER_SCRIPT && !arguments_find(given, editor->first_by);
    for (guint i = 0; i < given->operands->len && !(i && editor->targets == EDITS_FIRST); i++) {
        if (!script_follows)
            report_edit(call, OPERAND(given, i), is_recursive(editor, given));
        script_follows &=
            text_equal(OPERAND(given, i)->text, ""); /* the suffix in BSD's sed -i '' */
    }
}

static void report_git(const struct invocation *self)
{
    g_autofree char *folder = g_strdup(self->folder);
    struct invocation call = *self;
    guint at = 0;
    for (const char *word;
         at < self->fields->len && (word = FIELD(self->fields, at)->text) && *word == '-';) {
        at += 1 + git_option_is_valued(word);
        if (g_str_equal(word, "-C") && at <= self->fields->len &&
            FIELD(self->fields, at - 1)->text) {
            g_autofree char *from = folder;
            folder = g_canonicalize_filename(FIELD(self->fields, at - 1)->text, from);
        }
    }
    call.folder = folder;
    const char *command = at < self->fields->len ? FIELD(self->fields, at)->text : NULL;
    for (size_t i = 0; command && i < G_N_ELEMENTS(git_editors); i++)
        if (word_in(command, git_editors[i].programs))
            report_targets(&call, &git_editors[i], at + 1);
}

static void report_deletions(const struct invocation *self)
{
    g_autofree char *code = find_listing(self->fields);
    g_autoptr(GArray) files = fields_new();
    if (self->request->indirect_edits)
        add_listing(self, code, files);
    for (guint i = 0; i < files->len; i++)
        report_field(self, ACCESS_EDIT, FIELD(files, i));
}

bool is_editor(const struct part *part)
{
    for (size_t i = 0; i < G_N_ELEMENTS(editors); i++)
        if (part_runs(part, editors[i].programs))
            return true;
    return part_runs(part, "git find dd");
}

void report_editor(const struct invocation *self)
{
    if (!self->request->on_file)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(editors); i++)
        if (part_runs(self->part, editors[i].programs))
            report_targets(self, &editors[i], 0);
    if (part_runs(self->part, "git"))
        report_git(self);
    for (guint i = 0; i < self->fields->len; i++) {
        const char *word = FIELD(self->fields, i)->text;
        if (part_runs(self->part, "find") && text_equal(word, "-delete"))
            report_deletions(self);
        if (part_runs(self->part, "dd") && word && g_str_has_prefix(word, "of="))
            report_name(self, ACCESS_EDIT, word + strlen("of="));
    }
}
