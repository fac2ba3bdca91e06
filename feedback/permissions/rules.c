#include "feedback/permissions/rules.h"

#include "base/error.h"
#include "base/file.h"
#include "base/pattern.h"
#include "base/text.h"
#include "base/wildcard.h"
#include "tools/shell/exec/writable.h"
#include "tools/shell/policy/command_parse.h"

#include <fnmatch.h>

struct rule {
    char *written;
    char *tool;     /* in lower case */
    char *wildcard; /* NULL: every use */
    char *below;    /* what lies in a folder that the wildcard matches */
    GPtrArray *exceptions;
};

struct rule_list {
    char *root;
    GPtrArray *all;
    char *mirror;
};

static void free_rule(void *data)
{
    struct rule *rule = data;
    g_free(rule->written);
    g_free(rule->tool);
    g_free(rule->wildcard);
    g_free(rule->below);
    g_ptr_array_unref(rule->exceptions);
    g_free(rule);
}

struct rule_list *rule_list_new(const char *root)
{
    struct rule_list *self = g_new(struct rule_list, 1);
    *self = (struct rule_list){g_strdup(root), g_ptr_array_new_with_free_func(free_rule)};
    return self;
}

void rule_list_free(struct rule_list *self)
{
    g_ptr_array_unref(self->all);
    g_free(self->root);
    g_free(self->mirror);
    g_free(self);
}

void rule_list_mirror(struct rule_list *self, const char *project)
{
    text_assign(&self->mirror, project);
}

static char *escape(const char *text)
{
    GString *escaped = g_string_new(NULL);
    for (; *text; text++) {
        if (strchr("*?[\\", *text))
            g_string_append_c(escaped, '\\');
        g_string_append_c(escaped, *text);
    }
    return g_string_free(escaped, false);
}

char *rule_for(const char *action, const char *subject)
{
    g_autofree char *escaped = escape(subject);
    return g_strdup_printf("%s(%s)", action, escaped);
}

char *rule_path_wildcard(const char *root, const char *path)
{
    if (*path == '/')
        return g_canonicalize_filename(path + strspn(path, "/") - 1, NULL);
    bool at_home = g_str_has_prefix(path, "~/");
    g_autofree char *folder = path_destination(at_home ? g_get_home_dir() : root);
    g_autofree char *base = escape(folder);
    const char *slash = strchr(path, '/');
    bool bare = (!slash || !slash[1]) && !at_home;
    g_autofree char *whole = g_build_filename(base, bare ? "**" : "", path + at_home, NULL);
    return g_canonicalize_filename(whole, NULL);
}

char *rule_command_wildcard(const char *command)
{
    char *wildcard = g_strdup(command);
    if (g_str_has_suffix(wildcard, ":*")) /* as other agents write "and any arguments" */
        wildcard[strlen(wildcard) - 2] = ' ';
    return wildcard;
}

char *rule_site_wildcard(const char *site)
{
    g_autoptr(pattern) form = pattern_new("^(?:domain:\\s*|https?://)?([^\\s/"
                                          ":@?#\\[]+?|\\[[\\da-f:.]+\\])\\.?(?::(\\d+))?/?$",
                                          PATTERN_IGNORE_CASE, NULL);
    if (!pattern_find(form, site, -1, 0))
        return NULL;
    g_autofree char *host = pattern_group(form, 1), *port = pattern_group(form, 2);
    g_autofree char *ascii = g_hostname_to_ascii(host);
    return ascii ? g_strjoin(":", ascii, port, NULL) : NULL;
}

char *rule_name_wildcard(const char *name)
{
    return pattern_occurs("^[\\w.*-]+( \\*)?$", name)
               ? g_ascii_strdown(name, (gssize)strcspn(name, " "))
               : NULL;
}

bool rule_split(const char *written, char **tool, char **subject, GError **error)
{
    static struct pattern *form;
    if (!form)
        form = pattern_new("(?s)^\\s*([\\w.*-]+)\\s*(?:\\(\\s*(\\S.*?)\\s*\\))?\\s*$", 0, NULL);
    if (!pattern_find(form, written, -1, 0))
        return error_set(error,
                         "\"%s\" is not a rule; write it like bash(git status *), "
                         "read(.env), edit(docs/**) or the name of a tool",
                         written);
    g_autofree char *name = pattern_group(form, 1);
    *tool = g_ascii_strdown(name, -1);
    *subject = pattern_group(form, 2);
    return true;
}

struct rule *rule_list_add_take(struct rule_list *self, const char *written, const char *tool,
                                char *wildcard)
{
    struct rule *rule = g_new(struct rule, 1);
    *rule = (struct rule){g_strdup(written), g_strdup(tool), wildcard,
                          wildcard ? g_build_filename(wildcard, "**", NULL) : NULL,
                          g_ptr_array_new_with_free_func(g_free)};
    g_ptr_array_add(self->all, rule);
    return rule;
}

void rule_add_exception(struct rule *rule, const char *action, const char *wildcard)
{
    if (g_str_equal(rule->tool, action))
        g_ptr_array_add(rule->exceptions, g_strdup(wildcard));
}

bool rule_list_add(struct rule_list *self, const char *rule, GError **error)
{
    g_autofree char *name = NULL, *subject = NULL;
    if (!rule_split(rule, &name, &subject, error))
        return false;
    const char *tool = g_str_equal(name, "write") && subject ? "edit"
                       : g_str_equal(name, "webfetch")       ? "fetch"
                                                             : name;
    if (subject && !word_in(tool, "bash read edit fetch task skill"))
        return error_set(
            error, "in the rule \"%s\", only bash, read, edit, fetch, task and skill take brackets",
            rule);
    char *wildcard = !subject                      ? NULL
                     : g_str_equal(tool, "bash")   ? rule_command_wildcard(subject)
                     : g_str_equal(tool, "fetch")  ? rule_site_wildcard(subject)
                     : word_in(tool, "task skill") ? rule_name_wildcard(subject)
                                                   : rule_path_wildcard(self->root, subject);
    if (subject && !wildcard && !g_str_equal(tool, "fetch"))
        return error_set(error, "the rule \"%s\" must hold one name, as task(explore) does", rule);
    if (subject && !wildcard)
        return error_set(
            error, "the rule \"%s\" must name a host alone, as fetch(docs.python.org) does", rule);
    rule_list_add_take(self, rule, tool, wildcard);
    return true;
}

typedef bool matcher(const char *wildcard, const char *subject);

static const char *find(const struct rule_list *self, const char *tool, matcher *matches,
                        const char *subject)
{
    for (guint i = 0; i < self->all->len; i++) {
        const struct rule *rule = self->all->pdata[i];
        if (g_str_equal(rule->tool, tool) && (!rule->wildcard || matches(rule->wildcard, subject)))
            return rule->written;
    }
    return NULL;
}

const char *rule_list_match_tool(const struct rule_list *self, const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    for (guint i = 0; i < self->all->len; i++) {
        const struct rule *rule = self->all->pdata[i];
        g_autofree char *server = g_strconcat(rule->tool, "__*", NULL);
        if (!rule->wildcard &&
            (fnmatch(rule->tool, lower, 0) == 0 || fnmatch(server, lower, 0) == 0))
            return rule->written;
    }
    return NULL;
}

static bool covers_path(const struct rule *rule, const char *path)
{
    return !rule->wildcard || wildcard_match(rule->wildcard, path) ||
           wildcard_match(rule->below, path);
}

/* As in .gitignore, nothing is excepted within a folder that the rule covers. */
static bool is_excepted(const struct rule *rule, const char *path)
{
    for (guint i = 0; i < rule->exceptions->len; i++) {
        g_autofree char *folder = g_path_get_dirname(path);
        if (wildcard_match(rule->exceptions->pdata[i], path) && !covers_path(rule, folder))
            return true;
    }
    return false;
}

static const char *find_path(const struct rule_list *self, const char *action, const char *path)
{
    for (guint i = 0; i < self->all->len; i++) {
        const struct rule *rule = self->all->pdata[i];
        if (g_str_equal(rule->tool, action) && covers_path(rule, path) && !is_excepted(rule, path))
            return rule->written;
    }
    return NULL;
}

static char *mirrored(const struct rule_list *self, const char *path)
{
    if (self->mirror && path_is_within(path, self->root))
        return g_strconcat(self->mirror, path + strlen(self->root), NULL);
    if (self->mirror && path_is_within(path, self->mirror))
        return g_strconcat(self->root, path + strlen(self->mirror), NULL);
    return NULL;
}

const char *rule_list_match_path(const struct rule_list *self, const char *action, const char *path)
{
    const char *rule = find_path(self, action, path);
    g_autofree char *other = rule ? NULL : mirrored(self, path);
    return other ? find_path(self, action, other) : rule;
}

/* A rule pasted from a page may have doubled or no-break spaces. */
static char *fold_spaces(const char *text)
{
    static const char no_break[] = "\u00A0";
    GString *folded = g_string_new(NULL);
    while (*text) {
        bool is_no_break = strncmp(text, no_break, strlen(no_break)) == 0;
        char byte = is_no_break ? ' ' : *text;
        text += is_no_break ? strlen(no_break) : 1;
        if (byte != ' ' || !folded->len || folded->str[folded->len - 1] != ' ')
            g_string_append_c(folded, byte);
    }
    return g_string_free(folded, false);
}

/* A final " *" also stands for no argument. */
static bool covers_part(const char *written, const char *command)
{
    g_autofree char *wildcard = fold_spaces(written);
    g_autofree char *folded = fold_spaces(command);
    g_autofree char *spaced =
        g_strconcat(folded, g_str_has_suffix(wildcard, " *") ? " " : "", NULL);
    return fnmatch(wildcard, spaced, 0) == 0;
}

const char *rule_list_match_part(const struct rule_list *self, const char *simple_command)
{
    return find(self, "bash", covers_part, simple_command);
}

const char *rule_list_match_whole(const struct rule_list *self, const char *command)
{
    g_autofree char *escaped = g_strstrip(escape(command));
    return find(self, "bash", text_equal, escaped);
}

static bool covers_name(const char *wildcard, const char *name)
{
    return g_pattern_match_simple(wildcard, name);
}

const char *rule_list_match_name(const struct rule_list *self, const char *tool, const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return find(self, tool, covers_name, lower);
}

const char *rule_list_match_site(const struct rule_list *self, const char *host, int port)
{
    g_autofree char *site = g_strdup_printf("%s:%d", host, port);
    const char *rule = find(self, "fetch", covers_name, host);
    return rule ? rule : find(self, "fetch", covers_name, site);
}

static bool anything(G_GNUC_UNUSED const char *wildcard, G_GNUC_UNUSED const char *subject)
{
    return true;
}

bool rule_list_is_empty(const struct rule_list *self)
{
    return !self->all->len;
}

bool rule_list_covers(const struct rule_list *self, const char *action)
{
    return find(self, action, anything, NULL);
}
