#include "bench/tasks/rest/hard/scenario/prose.h"

#include "bench/tasks/rest/scenario/words.h"

static const char *name_of(const struct timeline *source, const struct requirement *field)
{
    return field ? timeline_name(source, field, NEVER) : "";
}

/* "A `book`" but "an `event`". */
static char *with_articles_take(char *text)
{
    GString *mended = g_string_new(NULL);
    for (const char *c = text; *c; c++) {
        g_string_append_c(mended, *c);
        if (g_ascii_tolower(*c) == 'a' && (c == text || c[-1] == ' ') &&
            g_str_has_prefix(c + 1, " `") && strchr("aeiou", c[3]))
            g_string_append_c(mended, 'n');
    }
    g_free(text);
    return g_string_free(mended, false);
}

static char *fill(const struct timeline *source, const struct requirement *wanted,
                  const char *wording, const char *number)
{
    static const struct requirement nothing = {.name = "", .plural = ""};
    const struct requirement *entity = wanted->entity ?: &nothing;
    const struct requirement *target = wanted->link ? wanted->link->target : &nothing;
    g_autofree char *digits = g_strdup_printf("%d", wanted->number);
    const char *arguments[] = {entity->name,
                               entity->plural,
                               name_of(source, wanted->field),
                               name_of(source, wanted->other),
                               number ?: digits,
                               name_of(source, wanted->link),
                               target->name,
                               requirement_value(wanted) ?: wanted->name,
                               target->plural};
    return with_articles_take(words_fill(wording, arguments));
}

static char *field_request(const struct requirement *field, struct rng *rng)
{
    g_autoptr(GString) values = g_string_new(NULL);
    for (int i = 0; i < CHOICE_VALUES && field->values[i]; i++)
        g_string_append_printf(values, "%s'%s'", i ? ", " : "", field->values[i]);
    g_autofree char *type = words_say(rng, "describe", hard_field_type_names[field->type],
                                      field->target ? field->target->name : values->str);
    g_autofree char *whole = g_strconcat(type, field->required ? ", required" : "", NULL);
    return words_say(rng, "hard", "field", field->entity->name, field->name, whole);
}

char *hard_prose_request(const struct timeline *source, const struct requirement *wanted,
                         const char *group, const char *number, struct rng *rng)
{
    if (wanted->kind == KIND_FIELD)
        return field_request(wanted, rng);
    return fill(source, wanted, words_pick(rng, group, hard_kinds[wanted->kind].name), number);
}

static char *joined(const char *group, const char *name)
{
    const char *const *lines = words_list(group, name);
    return lines ? g_strjoinv(" ", (char **)lines) : NULL;
}

char *hard_prose_definition(const struct timeline *source, const struct requirement *wanted)
{
    g_autofree char *wording = joined("means", hard_kinds[wanted->kind].name);
    return wording ? fill(source, wanted, wording, NULL) : NULL;
}

char *hard_prose_interaction(const struct interaction *interaction)
{
    return joined("both", interaction->name);
}
