#include "base/secret/harvest.h"

#include "base/bom.h"
#include "base/pattern.h"
#include "base/secret/guess.h"
#include "base/secret/known.h"
#include "base/secret/shapes.h"
#include "base/text.h"

enum { LONG_WORD = 12, LONG_COMPOUND = 16, LONGEST_PARSED_LINE = 16384 };

/* NAME=value, "name": "value" and .netrc's "password value". The groups are name and value. */
static const char assignment_form[] =
    "(?<![\\w.-])(?<!://)(?|([A-Za-z_][\\w.-]*+)[\"']?[ \\t]*+[=:](?!//)|(password)[ \\t])[ \\t]*+"
    "(?|\"((?:\\\\.|[^\"\\\\])*+)|'([^']*+)|(\\S++(?:[ \\t]++[^#\\s]\\S*+)*+))";

/* .pgpass has host:port:database:user:password. */
static const char pgpass_form[] = "^[^\\s:=]+:(?:\\d+|\\*):[^\\s:]+:[^\\s:]+:(\\S+)$";

static bool add_url_password(const char *value, enum secret_kind kind)
{
    const char *scheme_end = strstr(value, "://");
    struct span span;
    if (!scheme_end || !shape_at(value, strlen(value), scheme_end - value, &span))
        return false;
    g_autofree char *password = g_strndup(value + span.start, span.end - span.start);
    g_autofree char *decoded = g_uri_unescape_string(password, NULL);
    if (guess_is_distinctive(password)) {
        known_add(password, 0, kind);
        known_add(decoded ? decoded : password, 0, kind);
    }
    return true;
}

/* As the lines of a private key, or the fields of a JSON credential. */
static void add_generated_words(const char *text, enum secret_kind kind)
{
    g_auto(GStrv) words = g_strsplit_set(text, " \t\r\n\"'`,;()<>[]{}\\", -1);
    for (char **word = words; *word; word++)
        if (strlen(*word) >= LONG_WORD && !add_url_password(*word, kind) && !strstr(*word, "://") &&
            guess_is_generated(*word, strlen(*word)))
            known_add(*word, 0, kind);
}

/* Longer than a setting such as "production" or "eu-central-1", and no address or list. */
static bool is_long_word(const char *value)
{
    return !strpbrk(value, " ./,:") &&
           strlen(value) >= (strpbrk(value, "-_") ? LONG_COMPOUND : LONG_WORD);
}

/* One with members, as in JSON or YAML. A password can start with a brace too. */
static bool opens_object(const char *value)
{
    return *value == '{' && strpbrk(value, ":=") && strpbrk(value, "\"' }");
}

/* `label` is what stands before the value, such as "PASSWORD=". */
static void add_value(const char *label, const char *value, enum name_guess name,
                      enum secret_kind kind)
{
    if (guess_is_ordinary(value))
        return;
    if (strchr(value, '\n') || opens_object(value)) {
        harvest_file(value, kind);
        return;
    }
    if (add_url_password(value, kind))
        return;
    size_t length = strlen(value);
    bool is_secret = name == NAME_SECRET;
    if (guess_is_generated(value, length) ||
        (is_secret && length >= KNOWN_SHORTEST && guess_is_distinctive(value))) {
        known_add(value, 0, kind);
    } else if (is_secret || is_long_word(value)) {
        g_autofree char *labelled = g_strconcat(label, value, NULL);
        known_add(labelled, strlen(label), kind);
    }
    if (strpbrk(value, " \\"))
        add_generated_words(value, kind);
}

void harvest_variable(const char *name, const char *value)
{
    g_autofree char *label = g_strconcat(name, "=", NULL), *trimmed = g_strstrip(g_strdup(value));
    enum name_guess guess = guess_name(name);
    if (guess == NAME_PLAIN)
        add_url_password(trimmed, SECRET_VALUE);
    else
        add_value(label, trimmed, guess, SECRET_VALUE);
}

void harvest_environment(void)
{
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (g_getenv(*name))
            harvest_variable(*name, g_getenv(*name));
}

/* Returns whether the line has any. */
static bool add_assignments(const char *line, enum secret_kind kind)
{
    static struct pattern *form;
    if (!form)
        form = pattern_new(assignment_form, 0, NULL);
    size_t length = strlen(line), start, value_start, end = 0;
    while (length <= LONGEST_PARSED_LINE && pattern_find(form, line, length, end)) {
        g_autofree char *name = pattern_group(form, 1), *value = pattern_group(form, 2);
        pattern_span(form, 0, &start, &end);
        pattern_span(form, 2, &value_start, &end);
        g_autofree char *label = g_strndup(line + start, value_start - start);
        g_autofree char *exported = g_strconcat(name, "=", NULL);
        /* A line of base64 that ends in "==" is no assignment, and nor is a part of a JSON text. */
        if (*value == '=')
            return false;
        if (opens_object(value)) {
            end = value_start;
            continue;
        }
        add_value(label, value, guess_name(name), kind);
        add_value(exported, value, guess_name(name), kind);
    }
    return end;
}

static bool add_pgpass(const char *line, enum secret_kind kind)
{
    static struct pattern *form;
    if (!form)
        form = pattern_new(pgpass_form, 0, NULL);
    size_t start, end;
    if (!pattern_find(form, line, -1, 0) || !pattern_span(form, 1, &start, &end))
        return false;
    g_autofree char *label = g_strndup(line, start);
    add_value(label, line + start, NAME_SECRET, kind);
    return true;
}

void harvest_file(const char *text, enum secret_kind kind)
{
    g_autofree char *copy = g_strdup(text + bom_length(text));
    for (char *rest = copy, *line; (line = strsep(&rest, "\r\n"));) {
        if (!*g_strstrip(line))
            continue;
        if (kind == SECRET_DENIED_TEXT && guess_is_distinctive(line))
            known_add(line, 0, kind);
        if (!add_pgpass(line, kind) && !add_assignments(line, kind))
            add_generated_words(line, kind);
    }
}
