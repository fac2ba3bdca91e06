/* Whether a shell command may run. Each of its parts is checked against the rules, and each file
 * that the part touches. One that provably only reads what is open to the model needs no rule. */
#include "feedback/permissions/check.h"

#include "base/file.h"
#include "base/text.h"
#include "tools/shell/exec/writable.h"
#include "tools/shell/policy/effects.h"
#include "tools/shell/policy/global_options.h"
#include "tools/shell/protect/protection.h"
#include "tools/shell/shell.h"
#include "tools/workspace.h"

enum { PART_SHOWN = 80 };

/* What "always" covers: so many first words, with any arguments. Else it is the exact command. */
static const struct {
    const char *programs, *second_words;
    guint length;
} families[] = {
    {"npm pnpm yarn bun uv poetry bundle", "run exec", 3},
    {"python python3", "-m", 3},
    {"docker gh", NULL, 3},
    {"git npm pnpm yarn bun uv poetry pip pip3 cargo go npx dotnet mvn gradle", NULL, 2},
    {"cd ls pwd cat head tail wc grep diff echo printf which sleep true test [ timeout time make "
     "ninja ctest pytest ruff mypy tsc eslint jest vitest",
     NULL, 1},
};

static char *family_rule(const struct part *part)
{
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
        guint length = families[i].length;
        if (!word_in(part->words[0].text, families[i].programs) ||
            (families[i].second_words &&
             (part->count < 2 || !word_in(part->words[1].text, families[i].second_words))))
            continue;
        if (part->count < length || (length > 1 && !g_ascii_isalpha(*part->words[length - 1].text)))
            return NULL;
        g_autofree char *start = part_text(&(struct part){PART_COMMAND, part->words, length}, 0);
        g_autofree char *exact = rule_for("bash", start);
        return g_strdup_printf("%.*s *)", (int)strlen(exact) - 1, exact);
    }
    return NULL;
}

struct command_check {
    struct check *check;
    struct effects_request request;
    char *own_folder;
    bool redirects; /* to a file, which makes a writer of any program */
    /* About the part at hand. */
    char *objection; /* why it is more than a plain read of the project */
    bool meets_denied_file;
};

static void object_take(struct command_check *self, char *objection)
{
    if (!self->objection)
        self->objection = g_steal_pointer(&objection);
    g_free(objection);
}

static void check_read(struct command_check *self, const struct file_use *use, const char *path,
                       const char *real)
{
    const struct permissions *permissions = self->check->permissions;
    const char *shown = workspace_shorten(permissions->workspace, real);
    bool dotted = strrchr(path, '/')[1] == '.';
    bool restricted =
        permissions_restrict(permissions, path) || permissions_restrict(permissions, real);
    /* A file that is gone can still be in git's history, or in a folder that we lost track of. */
    bool counts = g_file_test(real, G_FILE_TEST_EXISTS) || (use->guessed && dotted) ||
                  (use->access == ACCESS_READ && (restricted || use->in_history));
    bool hidden =
        counts && (permissions_hide(permissions, path) || permissions_hide(permissions, real));
    restricted &= counts;
    if (use->access == ACCESS_NAME ? restricted : hidden && use->indirect) {
        self->meets_denied_file |= restricted;
        object_take(self, g_strdup_printf(restricted ? "it would reach %s, which a rule covers"
                                                     : "it would read %s, which may hold secrets",
                                          shown));
    } else if (hidden && use->access != ACCESS_NAME) {
        check_path(self->check, false, permissions_hide(permissions, path) ? path : real);
    }
    if (use->access != ACCESS_MENTION && !path_is_within(real, permissions->workspace->root) &&
        !path_is_within(real, self->own_folder) &&
        !rule_list_match_path(permissions->allow, "read", real))
        object_take(self, g_strdup_printf("%s is outside the project", shown));
}

/* The user's yes to this, or a rule for the file, lifts the protection from the command. */
static void check_protected(struct check *check, const char *real)
{
    const struct permissions *permissions = check->permissions;
    struct protection *protection =
        permissions->shell ? shell_protection(permissions->shell) : NULL;
    const char *what = protection ? protection_describe(protection, real) : NULL;
    if (!what)
        return;
    check->decision->edits_protected = true;
    if (rule_list_match_path(permissions->allow, "edit", real))
        return;
    check->decision->asks_about_protected = true;
    check->decision->routine = false;
    g_clear_pointer(&check->decision->ask_reason, g_free);
    check_ask_take(
        check, rule_for("edit", real),
        g_strdup_printf("%s is %s", workspace_shorten(permissions->workspace, real), what));
}

static void check_edit(struct check *check, const struct file_use *use, const char *path,
                       const char *real)
{
    const struct rule_list *deny = check->permissions->deny;
    if (use->access == ACCESS_REDIRECT || rule_list_match_path(deny, "edit", path) ||
        rule_list_match_path(deny, "edit", real) ||
        (!use->indirect && permissions_restrict(check->permissions, real))) {
        check_path(check, true, real);
        check_deny(check, rule_list_match_path(deny, "edit", path));
    }
    check->decision->needs_review |= check->permissions->mode == MODE_REVIEW;
    if (!use->indirect)
        check_protected(check, real);
}

/* A file is checked by its name and by where that leads, since ".." follows links in a command. */
static void check_file(const struct file_use *use, void *data)
{
    struct command_check *self = data;
    if (self->check->decision->refusal)
        return;
    g_autofree char *path = g_canonicalize_filename(use->path, NULL);
    g_autofree char *real = path_destination(use->path);
    if (use->access >= ACCESS_EDIT)
        check_edit(self->check, use, path, real);
    else
        check_read(self, use, path, real);
}

/* What a listing reads has been checked by now, and is not read while that is in question. */
static GString *list(const char *code, const char *folder, void *data)
{
    const struct command_check *self = data;
    const struct check *check = self->check;
    bool in_question =
        check->decision->refusal ||
        (check->decision->ask_reason && !check->decision->routine && !self->request.indirect_edits);
    return check->permissions->shell && !in_question
               ? shell_list(check->permissions->shell, code, folder)
               : NULL;
}

/* With --yes nobody would look at it, so the rule that cannot be checked refuses. */
static void check_unclear(struct check *check, const char *doubt, const char *cure)
{
    if (check->permissions->assumes_yes)
        check_refuse_take(check,
                          g_strdup_printf("the user has deny rules, and %s. %s", doubt, cure));
    check_ask_take(check, NULL, g_strdup(doubt));
}

static bool is_allowed(const struct permissions *permissions, const struct part *part)
{
    if (permissions->mode == MODE_READ_ONLY)
        return false;
    g_autofree char *text = part_text(part, 0), *plain = part_without_harmless_options(part);
    return permissions->mode == MODE_AUTO || rule_list_match_part(permissions->allow, text) ||
           rule_list_match_part(permissions->allow, plain);
}

static void ask_about_part(struct command_check *self, const struct part *part)
{
    struct check *check = self->check;
    g_autofree char *text = part_text(part, 0);
    g_autofree char *brief = text_one_line(text, PART_SHOWN);
    check->decision->routine |= !check->decision->ask_reason && !self->objection;
    check_ask_take(check, part->kind == PART_COMMAND && !self->objection ? family_rule(part) : NULL,
                   self->objection ? g_steal_pointer(&self->objection)
                                   : g_strdup_printf("no rule allows `%s`", brief));
}

static void check_part(struct command_check *self, const struct part *part, struct effects *reading)
{
    struct check *check = self->check;
    const struct permissions *permissions = check->permissions;
    bool is_statement = part->kind == PART_COMMAND || part->kind == PART_ASSIGNMENT;
    g_auto(GStrv) readings = is_statement ? part_readings(part) : NULL;
    for (char **text = readings; text && *text; text++)
        check_deny(check, rule_list_match_part(permissions->deny, *text));

    bool allowed = is_statement ? is_allowed(permissions, part) : permissions->mode == MODE_AUTO;
    bool read_only = permissions->mode == MODE_READ_ONLY;
    /* Finding what a search would read takes time, and only decides whether to ask. */
    self->request.indirect_reads =
        !allowed &&
        (!permissions->assumes_yes || (read_only && rule_list_covers(permissions->deny, "read")));
    self->meets_denied_file = false;
    struct part_effects effects = effects_next(reading);
    if (effects.unknown_edits && rule_list_covers(permissions->deny, "edit"))
        check_unclear(check, "the rules cannot tell which files it changes",
                      "Name each file plainly, or use the edit tool");
    else if (effects.unknown_edits && part->kind == PART_WRITE && !allowed)
        object_take(self, g_strdup_printf("it is not plain which file %s is", part->words[0].text));
    if (effects.unknown_reads && (effects.only_reads || !is_statement))
        object_take(self, g_strdup("it is not plain which files it reads"));
    if (!effects.only_reads && is_statement)
        g_clear_pointer(&self->objection, g_free);

    if (read_only && !effects.only_reads)
        check_refuse_take(
            check, g_strdup_printf("this session is read-only, and `%s` is not sure to only read. "
                                   "Use the tools that read, or plain commands such as ls, grep "
                                   "and git log, and describe any change instead of making it",
                                   part->words[0].text));
    else if (read_only && self->meets_denied_file)
        check_refuse_take(check,
                          g_strdup_printf("%s. Name other files, or use the grep and glob tools",
                                          self->objection));
    else if (!allowed &&
             (self->objection || (is_statement && (!effects.only_reads || self->redirects))))
        ask_about_part(self, part);
    g_clear_pointer(&self->objection, g_free);
}

static bool redirects_to_file(const struct parsed_command *parsed)
{
    for (guint i = 0; i < parsed->parts->len; i++) {
        const struct part *part = command_part(parsed, i);
        if (part->kind == PART_WRITE && !is_standard_stream(part->words[0].text))
            return true;
    }
    return false;
}

/* Says whether the rules can tell all that it runs. */
static bool check_parts(struct check *check, const struct parsed_command *parsed)
{
    const struct permissions *permissions = check->permissions;
    g_autofree char *own_folder = path_destination(permissions->own_folder);
    struct command_check self = {check, .own_folder = own_folder,
                                 .redirects = redirects_to_file(parsed)};
    self.request =
        (struct effects_request){permissions->workspace->directory,
                                 permissions->workspace->root,
                                 check_file,
                                 .indirect_edits = rule_list_covers(permissions->deny, "edit"),
                                 .list = list,
                                 .data = &self};
    g_autoptr(effects) reading = effects_new(parsed, &self.request);
    bool certain = !parsed->uncertain && parsed->parts->len;
    for (guint i = 0; i < parsed->parts->len; i++) {
        const struct part *part = command_part(parsed, i);
        check_part(&self, part, reading);
        certain &= part->kind != PART_COMMAND || part->words[0].literal;
    }
    return certain;
}

void check_command(struct check *check, const char *command)
{
    const struct permissions *self = check->permissions;
    check_deny(check, rule_list_match_whole(self->deny, command));
    g_autoptr(parsed_command) parsed = command_parse(command, NULL);
    if (!parsed || !check_parts(check, parsed)) {
        static const char doubt[] = "the rules cannot tell all that it runs";
        if (self->mode == MODE_READ_ONLY)
            check_refuse_take(check, g_strconcat("this session is read-only, and ", doubt, NULL));
        else if (rule_list_covers(self->deny, "bash") &&
                 !rule_list_match_whole(self->allow, command))
            check_unclear(check, doubt, "Name each program plainly, and use simpler syntax");
        else if (self->mode != MODE_AUTO)
            check_ask_take(check, NULL, g_strdup(doubt));
    }

    if (rule_list_match_whole(self->allow, command))
        g_clear_pointer(&check->decision->ask_reason, g_free);
    if (check->exact) {
        g_ptr_array_set_size(check->decision->suggested_rules, 0);
        g_ptr_array_add(check->decision->suggested_rules, rule_for("bash", command));
    }
}
