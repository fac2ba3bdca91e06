#include "tools/skills/template.h"

#include "base/error.h"
#include "base/pattern.h"
#include "base/text.h"

#define COMMAND "(?|```![ \\t]*\\n?((?s:.*?))\\n?[ \\t]*```|(?<!\\S)!`([^`]+)`)"
#define PLACEHOLDER "\\$(?:\\{(\\w+)\\}|(?|ARGUMENTS\\[(\\d{1,4})\\]|(\\d{1,4})(?!\\w))|(\\w+))"

enum { VARIABLE = 1, INDEX, NAME };
enum { EXPANDED_LIMIT = 4 << 20 };

struct expansion {
    const struct template_values *values;
    struct pattern *placeholder;
    GStrv words;
    guint first_index;
    bool took_arguments;
};

/* The quote that is open at the end of a piece of shell, or 0. */
static char open_quote(const char *code)
{
    char quote = 0;
    for (const char *at = code; *at; at++) {
        if (*at == '\\' && quote != '\'' && at[1])
            at++;
        else if (quote ? *at == quote : *at == '"' || *at == '\'')
            quote = quote ? 0 : *at;
    }
    return quote;
}

/* A plain word is not quoted, so that a rule such as Bash(gh pr view *) reads it as typed. */
static void append_to_command(GString *code, const char *value)
{
    if (pattern_occurs("^[\\w@%+=:,./-]*\\z", value)) {
        g_string_append(code, value);
        return;
    }
    const char quote[] = {open_quote(code->str), 0};
    g_autofree char *quoted = g_shell_quote(value);
    g_string_append_printf(code, "%s%s%s", quote, quoted, quote);
}

/* Outside quotes, each word is an argument of the command. */
static void append_all_arguments(const struct expansion *self, GString *code)
{
    if (open_quote(code->str)) {
        append_to_command(code, self->values->arguments ? self->values->arguments : "");
        return;
    }
    for (char **word = self->words; *word; word++)
        append_to_command(g_string_append(code, word == self->words ? "" : " "), *word);
}

/* What the last match stands for, if it is about the arguments; else NULL. */
static const char *argument_for(const struct expansion *self, const char *name)
{
    g_autofree char *digits = pattern_group(self->placeholder, INDEX);
    guint count = g_strv_length(self->words), place = 0;
    if (digits) {
        place = (guint)g_ascii_strtoull(digits, NULL, 10) - self->first_index;
        return place < count ? self->words[place] : NULL;
    }
    if (text_equal(name, "ARGUMENTS"))
        return self->values->arguments ? self->values->arguments : "";
    json_foreach (declared, name ? self->values->names : NULL) {
        if (text_equal(declared->valuestring, name))
            return place < count ? self->words[place] : "";
        place++;
    }
    return NULL;
}

/* One backslash makes an argument's placeholder literal, and two do not. */
static bool is_escaped(const char *text, size_t start)
{
    return start && text[start - 1] == '\\' && (start < 2 || text[start - 2] != '\\');
}

static void substitute(struct expansion *self, const char *text, size_t length, bool is_code,
                       GString *out)
{
    size_t done = 0;
    for (size_t start, end = 0;
         out->len < EXPANDED_LIMIT && pattern_next(self->placeholder, text, length, &start, &end);
         done = end) {
        g_autofree char *variable = pattern_group(self->placeholder, VARIABLE);
        g_autofree char *name = pattern_group(self->placeholder, NAME);
        const char *value = variable ? json_get_string(self->values->variables, variable)
                                     : argument_for(self, name);
        bool is_literal = !variable && (value || !name) && is_escaped(text, start);
        g_string_append_len(out, text + done, start - done - is_literal);
        self->took_arguments |= value && !variable && !is_literal;
        if (!value || is_literal)
            g_string_append_len(out, text + start, end - start);
        else if (!is_code)
            g_string_append(out, value);
        else if (text_equal(name, "ARGUMENTS"))
            append_all_arguments(self, out);
        else
            append_to_command(out, value);
    }
    g_string_append_len(out, text + done, length - done);
}

static bool append_output(struct expansion *self, const char *written, GString *out, GError **error)
{
    g_autoptr(GString) code = g_string_new(NULL);
    substitute(self, written, strlen(written), true, code);
    if (!self->values->run || text_is_blank(code->str))
        return true;
    g_autofree char *output = self->values->run(self->values->data, g_strstrip(code->str), error);
    if (output)
        g_string_append(out, g_strchomp(output));
    return output;
}

char *template_expand(const char *text, const struct template_values *values, GError **error)
{
    g_autoptr(pattern) command = pattern_new(COMMAND, 0, NULL);
    g_autoptr(pattern) placeholder = pattern_new(PLACEHOLDER, 0, NULL);
    g_auto(GStrv) words = text_split_words(values->arguments ? values->arguments : "");
    bool counts_from_one = values->may_count_from_one &&
                           !pattern_occurs("(?<!\\\\)\\$(0(?!\\w|\\.\\d)|ARGUMENTS\\[\\d)", text);
    struct expansion self = {values, placeholder, words, counts_from_one};
    g_autoptr(GString) out = g_string_new(NULL);
    size_t done = 0, length = strlen(text);
    for (size_t start, end = 0; pattern_next(command, text, length, &start, &end); done = end) {
        g_autofree char *written = pattern_group(command, 1);
        substitute(&self, text + done, start - done, false, out);
        if (!append_output(&self, written, out, error))
            return NULL;
    }
    substitute(&self, text + done, length - done, false, out);
    if (!self.took_arguments && *words)
        g_string_append_printf(out, "\n\nARGUMENTS: %s", values->arguments);
    if (out->len < EXPANDED_LIMIT)
        return g_strdup(out->str);
    error_set(error, "With its placeholders filled in, the text is over %d MiB.",
              EXPANDED_LIMIT >> 20);
    return NULL;
}

GStrv template_commands(const char *text)
{
    g_autoptr(pattern) command = pattern_new(COMMAND, 0, NULL);
    g_autoptr(GStrvBuilder) commands = g_strv_builder_new();
    for (size_t start, end = 0, length = strlen(text);
         pattern_next(command, text, length, &start, &end);) {
        g_autofree char *written = pattern_group(command, 1);
        g_strv_builder_add(commands, written);
    }
    return g_strv_builder_end(commands);
}
