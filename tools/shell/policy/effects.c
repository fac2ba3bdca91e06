/* The parts are read in order, as an abstract run of the command. A cd or an assignment that may
 * not have happened leaves several working folders or values possible, and each later part is
 * looked at under all of them. */
#include "tools/shell/policy/effects.h"

#include "base/file.h"
#include "base/text.h"
#include "tools/shell/policy/invocation.h"

enum { FILES_LIMIT = 500000, MOST_FOLDERS = 8, MOST_CHANGES = 64 };

/* These set variables in ways that we do not follow. */
static const char assigning[] = "read mapfile readarray declare typeset local unset source . let";

/* Programs take their settings from variables in capitals, but these change only their wording. */
static const char harmless_variables[] = "LANG LC_ALL LC_COLLATE LC_CTYPE NO_COLOR TZ COLUMNS";

/* A cd or an assignment. */
struct change {
    const struct part *part;
    const char *variable; /* NULL for the working folder; "" for every variable */
    GArray *values;       /* fields */
};

struct effects {
    const struct parsed_command *parsed;
    const struct effects_request *request;
    guint index; /* of the part at hand */
    GArray *changes;
    GPtrArray *looked_up;  /* the values of the variables in the word at hand */
    guint *doing_more;     /* for each part, how many before it do more than read */
    const char *folder;    /* the one that the part is being looked at in */
    bool outside_variable; /* the part uses a variable of the environment */
    bool has_assigned;
    gssize budget;
};

static void clear_change(void *change)
{
    g_array_unref(((struct change *)change)->values);
}

struct effects *effects_new(const struct parsed_command *parsed,
                            const struct effects_request *request)
{
    struct effects *self = g_new(struct effects, 1);
    *self = (struct effects){parsed,
                             request,
                             .budget = FILES_LIMIT,
                             .changes = g_array_new(false, false, sizeof(struct change)),
                             .doing_more = g_new0(guint, parsed->parts->len + 1),
                             .looked_up =
                                 g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref)};
    g_array_set_clear_func(self->changes, clear_change);
    return self;
}

void effects_free(struct effects *self)
{
    g_array_unref(self->changes);
    g_ptr_array_unref(self->looked_up);
    g_free(self->doing_more);
    g_free(self);
}

static void add_copies(GArray *to, const GArray *from)
{
    for (guint i = 0; i < from->len; i++)
        fields_add_take(to, g_strdup(FIELD(from, i)->text), FIELD(from, i)->variable);
}

/* Adds what the changes so far may have left. True if they may also have left it as it was. */
static bool add_possible(const struct effects *self, const char *variable, GArray *values)
{
    for (guint i = self->changes->len; i-- > 0;) {
        const struct change *change = &g_array_index(self->changes, struct change, i);
        bool applies = text_equal(change->variable, variable) ||
                       (variable && text_equal(change->variable, ""));
        if (!applies || self->index >= change->part->possible_end)
            continue;
        add_copies(values, change->values);
        if (self->index < change->part->certain_end)
            return false;
    }
    return true;
}

static const GArray *look_up(const char *name, void *data)
{
    struct effects *self = data;
    GArray *values = fields_new();
    g_ptr_array_add(self->looked_up, values);
    if (word_in(name, "PWD ?")) {
        fields_add_take(values, g_strdup(*name == '?' ? "0" : self->folder), *name == '?');
    } else if (add_possible(self, name, values)) {
        self->outside_variable |= !g_str_equal(name, "HOME");
        fields_add_take(values, g_strdup(word_in(name, "_ OLDPWD") ? NULL : g_getenv(name)), false);
    }
    return values;
}

static void add_change_take(struct effects *self, const char *variable, GArray *values)
{
    const struct part *part = command_part(self->parsed, self->index);
    self->has_assigned |= variable != NULL;
    if (self->changes->len >= MOST_CHANGES) {
        self->budget = 0;
        g_array_unref(values);
        return;
    }
    g_array_append_vals(self->changes, &(struct change){part, variable, values}, 1);
}

static GArray *possible_folders(const struct effects *self)
{
    GArray *folders = fields_new();
    if (add_possible(self, NULL, folders))
        fields_add_take(folders, g_strdup(self->request->directory), false);
    if (folders->len > MOST_FOLDERS || self->budget <= 0) {
        g_array_set_size(folders, 0);
        fields_add_take(folders, NULL, true);
    }
    return folders;
}

static bool wants_listing(const struct invocation *call)
{
    const struct part *part = call->part;
    bool of_shell = part->kind != PART_COMMAND;
    return (call->request->indirect_reads && (of_shell || is_reader(part))) ||
           (call->request->indirect_edits && (of_shell || is_editor(part)));
}

/* Appends the output of `code`, whose parts are `sources`. */
static void add_output(const struct effects *self, const struct invocation *call, const char *code,
                       struct part_range sources, GArray *fields)
{
    if (!code || self->doing_more[sources.end] > self->doing_more[sources.first] ||
        (self->has_assigned && sources.end && strchr(code, '$'))) {
        fields_add_take(fields, NULL, true);
    } else if (wants_listing(call)) {
        add_listing(call, code, fields);
    } else {
        report_unknown(call, ACCESS_READ);
        fields_add_take(fields, g_strdup("-"), true);
    }
}

/* An unknown word is harmless in an echo, unless it shows a variable of the environment. */
static void look_up_all(struct effects *self, const char *raw)
{
    while ((raw = strchr(raw, '$'))) {
        raw += strspn(raw, "${!#");
        g_autofree char *name = g_strndup(raw, strspn(raw, NAME_CHARACTERS));
        if (*name)
            look_up(name, self);
    }
}

static void expand(struct effects *self, const struct invocation *call, const struct word *word,
                   GArray *fields)
{
    g_autofree char *code = word_substitution(word->raw);
    const char *folder = self->request->on_file ? call->folder : NULL;
    if (code && text_is_among(code, "mktemp|mktemp -d"))
        fields_add_take(fields, g_build_filename(g_get_tmp_dir(), "tmp.XXXXXX", NULL), true);
    else if (code)
        add_output(self, call, code, word->sources, fields);
    else
        expand_word(&(struct expansion){folder, look_up, self, &self->budget}, word->raw, fields);
    if (!code && fields->len && !FIELD(fields, fields->len - 1)->text)
        look_up_all(self, word->raw);
    g_ptr_array_set_size(self->looked_up, 0);
}

/* Appends the files that xargs, or find with -exec, hands to the part that it runs. */
static void add_handed(struct effects *self, const struct invocation *call,
                       const struct part *wrapper, GArray *fields)
{
    if (part_runs(wrapper, "xargs")) {
        add_output(self, call, wrapper->input_code, wrapper->input, fields);
        return;
    }
    g_autoptr(GArray) of_find = fields_new();
    for (guint i = 1; i < wrapper->count; i++)
        expand(self, call, &wrapper->words[i], of_find);
    g_autofree char *code = find_listing(of_find);
    add_output(self, call, code, (struct part_range){0}, fields);
}

/* The text in whose place `wrapper` puts the names of files; NULL if it appends them. */
static const char *placeholder(const struct part *wrapper, const struct part *part)
{
    for (const struct word *word = wrapper->words + 1; word < part->words; word++)
        if (part_runs(wrapper, "xargs") && g_str_has_prefix(word->text, "-I"))
            return word->text[2] ? word->text + 2 : word[1].text;
    return part_runs(wrapper, "find") ? "{}" : NULL;
}

static GArray *arguments_of(struct effects *self, const struct invocation *call)
{
    const struct part *part = call->part;
    const struct part *wrapper =
        part->wrapper ? command_part(self->parsed, part->wrapper - 1) : NULL;
    bool handed = wrapper && part->kind == PART_COMMAND && part_runs(wrapper, "xargs find");
    const char *mark = handed ? placeholder(wrapper, part) : wrapper ? "{}" : NULL;
    GArray *fields = fields_new();
    for (guint i = part->kind == PART_COMMAND || part->kind == PART_ASSIGNMENT; i < part->count;
         i++) {
        const struct word *word = &part->words[i];
        if (!mark || !strstr(word->text, mark))
            expand(self, call, word, fields);
        else if (handed && g_str_equal(word->text, mark))
            add_handed(self, call, wrapper, fields);
        else
            fields_add_take(fields, NULL, true);
    }
    if (handed && !mark)
        add_handed(self, call, wrapper, fields);
    else if (!handed && part->by_xargs && part->kind == PART_COMMAND)
        fields_add_take(fields, NULL, true);
    return fields;
}

/* Appends where a cd leads to `folders`, and says whether that is known. */
static bool follow_cd(const struct invocation *call, GArray *folders)
{
    g_autoptr(arguments) given = arguments_parse(call->fields, 0, NULL);
    bool known = part_runs(call->part, "cd pushd") && !given->uncertain && !given->options->len &&
                 given->operands->len && !call->part->in_loop;
    for (guint i = 0; known && i < given->operands->len; i++) {
        const char *name = OPERAND(given, i)->text;
        known = *name == '/' || (*name != '-' && !call->folder_guessed && !g_getenv("CDPATH"));
        if (!known)
            break;
        char *folder = g_canonicalize_filename(name, call->folder);
        report_name(call, ACCESS_NAME, folder);
        bool may_fail = call->request->on_file && !g_file_test(folder, G_FILE_TEST_IS_DIR);
        fields_add_take(folders, folder, false);
        if (may_fail || given->operands->len > 1)
            fields_add_take(folders, call->folder_guessed ? NULL : g_strdup(call->folder), false);
    }
    if (!known)
        fields_add_take(folders, NULL, true);
    return known;
}

/* PATH may lead into the project, where a file named `cat` can be anything. */
static bool is_from_project(const struct invocation *call)
{
    const char *project = call->request->project, *path = g_getenv("PATH");
    g_auto(GStrv) folders = g_strsplit(project && path ? path : "", ":", -1);
    for (char **folder = folders; *folder; folder++) {
        if (**folder == '/' && !path_is_within(*folder, project))
            continue;
        g_autofree char *whole = invocation_path(call, *folder);
        g_autofree char *program = g_build_filename(whole, part_program(call->part), NULL);
        if (g_file_test(program, G_FILE_TEST_EXISTS) && !path_is_within(g_get_home_dir(), project))
            return true;
    }
    return false;
}

static bool report_command(const struct invocation *call, GArray *folders)
{
    const struct word *program = &call->part->words[0];
    bool genuine = program->literal && !strchr(program->text, '/');
    if (genuine && part_runs(call->part, "cd pushd popd"))
        return follow_cd(call, folders) && part_runs(call->part, "cd");
    if (genuine && is_reader(call->part) && !is_from_project(call) && report_reader(call))
        return true;
    report_editor(call);
    for (guint i = 0; i < call->fields->len; i++)
        report_field(call, ACCESS_MENTION, FIELD(call->fields, i));
    return false;
}

bool is_standard_stream(const char *name)
{
    return word_in(name, "/dev/null /dev/stdin /dev/stdout /dev/stderr");
}

static bool report_redirection(const struct invocation *call)
{
    bool writes = call->part->kind == PART_WRITE, harmless = true;
    for (guint i = 0; i < call->fields->len; i++) {
        const char *name = FIELD(call->fields, i)->text;
        report_field(call, writes ? ACCESS_REDIRECT : ACCESS_READ, FIELD(call->fields, i));
        harmless &=
            name && (is_standard_stream(name) || (!writes && !g_str_has_prefix(name, "/dev/")));
    }
    return harmless;
}

static bool report_assignment(const struct invocation *call, GArray *values)
{
    const char *name = call->part->words[0].text;
    add_copies(values, call->fields);
    if (!values->len)
        fields_add_take(values, g_strdup(""), false);
    report_matches(call);
    if (word_in(name, "PAGER GIT_PAGER"))
        return values->len == 1 && text_equal(FIELD(values, 0)->text, "cat");
    return !call->part->in_loop &&
           (word_in(name, harmless_variables) || (!strpbrk(name, G_CSET_A_2_Z) && !g_getenv(name)));
}

/* `values` gets the folders or values that the part sets. */
static bool report_part(const struct invocation *call, GArray *values)
{
    switch (call->part->kind) {
    case PART_COMMAND:
        return report_command(call, values);
    case PART_ASSIGNMENT:
        return report_assignment(call, values);
    case PART_TEXT:
        return true;
    default:
        return report_redirection(call);
    }
}

struct part_effects effects_next(struct effects *self)
{
    const struct part *part = command_part(self->parsed, self->index);
    struct part_effects result = {.only_reads = true};
    g_autoptr(GArray) folders = possible_folders(self), values = fields_new();
    self->outside_variable = false;
    for (guint i = 0; i < folders->len; i++) {
        const char *folder = FIELD(folders, i)->text;
        self->folder = folder;
        struct invocation call = {self->request,
                                  part,
                                  .folder = folder ? folder : self->request->directory,
                                  .folder_guessed = !folder,
                                  .result = &result,
                                  .budget = &self->budget};
        g_autoptr(GArray) fields = arguments_of(self, &call);
        call.fields = fields;
        result.only_reads &= report_part(&call, values) && folder;
    }
    if (part_runs(part, assigning)) {
        fields_add_take(values, NULL, true);
        add_change_take(self, "", g_steal_pointer(&values));
    } else if (values->len) {
        add_change_take(self, part->kind == PART_ASSIGNMENT ? part->words[0].text : NULL,
                        g_steal_pointer(&values));
    }
    result.only_reads &= !self->outside_variable;
    self->doing_more[self->index + 1] = self->doing_more[self->index] + !result.only_reads;
    self->index++;
    result.only_reads &= !self->parsed->uncertain && !self->parsed->advanced;
    return result;
}

bool command_only_reads(const char *command)
{
    return command_only_reads_in(command, NULL);
}

bool command_only_reads_in(const char *command, const char *project)
{
    g_autoptr(parsed_command) parsed = command_parse(command, NULL);
    if (!parsed || !parsed->parts->len)
        return false;
    struct effects_request request = {project ? project : "/", project};
    g_autoptr(effects) reading = effects_new(parsed, &request);
    for (guint i = 0; i < parsed->parts->len; i++)
        if (!effects_next(reading).only_reads)
            return false;
    return true;
}
