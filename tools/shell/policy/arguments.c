#include "tools/shell/policy/arguments.h"

#include "tools/shell/policy/part.h"

struct reader {
    struct arguments *arguments;
    const GArray *fields;
    guint at;
};

static void clear_option(void *option)
{
    g_free(((struct option_use *)option)->name);
}

static const char *next_value(struct reader *reader)
{
    if (++reader->at >= reader->fields->len)
        return NULL;
    const struct field *field = FIELD(reader->fields, reader->at);
    reader->arguments->uncertain |= !field->text || field->variable;
    return field->text;
}

static void add_take(struct reader *reader, char *name, const char *value)
{
    g_array_append_vals(reader->arguments->options, &(struct option_use){name, value}, 1);
}

static void read_long(struct reader *reader, const char *text)
{
    size_t length = strcspn(text, "=");
    char *name = g_strndup(text, length);
    bool valued = word_in(name, reader->arguments->valued);
    add_take(reader, name, text[length] ? text + length + 1 : valued ? next_value(reader) : NULL);
}

static void read_letters(struct reader *reader, const char *text)
{
    for (bool valued = false; !valued && *++text;) {
        char *name = g_strdup_printf("-%c", *text);
        valued = word_in(name, reader->arguments->valued);
        add_take(reader, name, !valued ? NULL : text[1] ? text + 1 : next_value(reader));
    }
}

struct arguments *arguments_parse(const GArray *fields, guint first, const char *valued)
{
    struct arguments *self = g_new(struct arguments, 1);
    *self = (struct arguments){g_array_new(false, false, sizeof(struct option_use)),
                               g_ptr_array_new(), .valued = valued ? valued : ""};
    g_array_set_clear_func(self->options, clear_option);
    bool ended = false;
    for (struct reader reader = {self, fields, first}; reader.at < fields->len; reader.at++) {
        struct field *field = FIELD(fields, reader.at);
        const char *text = field->text;
        bool is_option = !ended && text && text[0] == '-' && text[1];
        self->uncertain |= !text || (is_option && field->variable);
        if (!is_option) {
            g_ptr_array_add(self->operands, field);
            self->before_dashes += !ended;
        } else if (text[1] != '-') {
            read_letters(&reader, text);
        } else if (text[2]) {
            read_long(&reader, text);
        } else {
            ended = true;
        }
    }
    return self;
}

void arguments_free(struct arguments *self)
{
    g_array_unref(self->options);
    g_ptr_array_unref(self->operands);
    g_free(self);
}

const struct option_use *arguments_find(const struct arguments *self, const char *names)
{
    for (guint i = self->options->len; names && i-- > 0;) {
        const char *name = OPTION(self, i)->name;
        bool may_abbreviate = name[1] == '-' && !word_in(name, self->valued);
        if (word_in(name, names) || (may_abbreviate && strstr(names, name)))
            return OPTION(self, i);
    }
    return NULL;
}

bool arguments_only(const struct arguments *self, const char *names)
{
    for (guint i = 0; i < self->options->len; i++)
        if (!word_in(OPTION(self, i)->name, names))
            return false;
    return true;
}
