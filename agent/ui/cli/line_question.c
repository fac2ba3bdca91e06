#include "agent/ui/cli/line_question.h"

#include "agent/ui/cli/print.h"
#include "agent/ui/external_editor.h"
#include "agent/ui/typed_answer.h"
#include "base/escape_invisible.h"
#include "base/text.h"
#include "base/wait.h"

#include <unistd.h>

static void print_escaped(const char *text)
{
    g_autofree char *shown = escape_invisible(text);
    print_text(stderr, shown);
}

/* The key is marked where a word starts with it, as in "no, and do this [i]nstead". */
static void print_choice(const struct choice *choice)
{
    g_autofree char *label = escape_invisible(choice->label);
    const char *at = label;
    while (*at && (g_ascii_tolower(*at) != choice->key || (at > label && at[-1] != ' ')))
        at++;
    if (*at)
        fprintf(stderr, "%.*s[%c]%s  ", (int)(at - label), label, *at, at + 1);
    else
        fprintf(stderr, "[%c] %s  ", choice->key, label);
}

/* NULL at an interrupt or the end of input. By the byte, so that later lines stay unread. */
static char *read_line(void)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (char byte = 0; byte != '\n'; g_string_append_c(line, byte))
        if (wait_readable(STDIN_FILENO, WAIT_FOREVER) != WAIT_READY ||
            read(STDIN_FILENO, &byte, 1) != 1)
            return NULL;
    return g_strstrip(g_utf8_make_valid(line->str, line->len));
}

/* The text that goes with a choice, or NULL if the user gave none. */
static char *read_text(const struct question *question, const struct choice *chosen)
{
    if (chosen->kind == CHOICE_REDIRECT) {
        fputs("What should be done instead? ", stderr);
        g_autofree char *line = read_line();
        return text_is_blank(line) ? NULL : g_steal_pointer(&line);
    }
    g_autoptr(GError) error = NULL;
    char *edited = external_edit(question->body, &error);
    if (error)
        print_escaped(error->message);
    return edited;
}

const struct choice *line_question_ask(G_GNUC_UNUSED struct frontend *frontend,
                                       const struct question *question, char **text)
{
    print_escaped(question->title);
    if (question->body)
        print_escaped(question->body);
    while (!wait_interrupted()) {
        const struct choice *last = NULL;
        for (const struct choice *choice = question->choices; choice->key; last = choice++)
            print_choice(choice);
        g_autofree char *line = read_line();
        if (!line)
            return wait_interrupted() ? NULL : last;
        const char *message = NULL;
        const struct choice *chosen = typed_answer(question->choices, line, &message);
        if (!chosen)
            fputs("That is none of the choices. Type the letter of one.\n", stderr);
        else if ((chosen->kind != CHOICE_REDIRECT && chosen->kind != CHOICE_EDIT) ||
                 (*text = message ? g_strdup(message) : read_text(question, chosen)))
            return chosen;
    }
    return NULL;
}
