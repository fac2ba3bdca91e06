#include "agent/ui/terminal/dialog.h"

#include "agent/ui/reveal.h"
#include "agent/ui/terminal/code.h"
#include "agent/ui/terminal/styled.h"
#include "base/text.h"

enum { LIST_HEIGHT = 10 };

void dialog_init(struct dialog *dialog, const struct question *question, struct menu *menu)
{
    *dialog = (struct dialog){question, menu};
    editor_init(&dialog->filter);
}

void dialog_clear(struct dialog *dialog)
{
    editor_clear(&dialog->filter);
}

static const char *choice_for(const char *const *choices, char letter)
{
    while (*choices && g_ascii_tolower(**choices) != g_ascii_tolower(letter))
        choices++;
    return *choices;
}

void dialog_press(struct dialog *dialog, const char *key, const char *text)
{
    const char *const *choices = dialog->question->choices;
    if (menu_press(dialog->menu, key))
        return;
    if (text_equal(key, "enter"))
        dialog->answer = menu_value(dialog->menu);
    else if (choices && text_equal(key, "text"))
        dialog->answer = choice_for(choices, *text);
    else if (!choices && editor_press(&dialog->filter, key, text))
        menu_filter(dialog->menu, dialog->filter.text->str);
    dialog->closed = dialog->answer || text_equal(key, "escape") || text_equal(key, "C-c");
}

static void draw_body(GString *out, const struct question *question, int width)
{
    if (text_is_blank(question->body))
        return;
    g_autofree char *body = reveal(question->body);
    if (text_equal(question->language, "diff")) {
        diff_render(out, body, NULL, width);
    } else {
        g_autofree char *styled =
            code_highlight(question->language ? question->language : "", body);
        styled_wrap(out, styled, "    ", "    ", width);
    }
    g_string_append_c(out, '\n');
}

static void draw_choice(GString *out, const char *choice, bool selected, int width)
{
    g_autofree char *sign =
        g_strdup_printf("%s%c  ", selected ? CYAN BOLD "› " : DIM "  ", g_ascii_tolower(*choice));
    g_autofree char *shown = reveal(choice);
    *shown = g_ascii_toupper(*shown);
    g_autofree char *styled = g_strconcat(selected ? CYAN BOLD : "", shown, NULL);
    styled_wrap(out, styled, sign, "     ", width);
}

static void draw_answers(struct dialog *dialog, GString *out, int width, int height)
{
    const char *const *choices = dialog->question->choices;
    for (const char *const *choice = choices; choice && *choice; choice++)
        draw_choice(out, *choice, text_equal(*choice, menu_value(dialog->menu)), width);
    if (!choices) {
        editor_draw(&dialog->filter, out, DIM "  filter: ", width, 1);
        menu_draw(dialog->menu, out, width, CLAMP(height - 6, 3, LIST_HEIGHT));
    }
    g_string_append_printf(out, DIM "  %s↑↓ and enter to choose · esc to stop\n",
                           choices ? "a letter, or " : "");
}

void dialog_draw(struct dialog *dialog, GString *frame, GString *scrollback, int width, int height)
{
    g_autoptr(GString) body = g_string_new(NULL), answers = g_string_new(NULL);
    size_t start = frame->len;
    styled_wrap_text(frame, dialog->question->title, BOLD, YELLOW BOLD "? ", "  ", width);
    draw_answers(dialog, answers, width, height);
    if (!dialog->body_printed)
        draw_body(body, dialog->question, width);
    int rows = styled_count_lines(frame->str + start) + styled_count_lines(answers->str);
    if (body->len && rows + styled_count_lines(body->str) > height) {
        g_string_append_printf(scrollback, "\n%.*s", (int)body->len - 1, body->str);
        dialog->body_printed = true;
    }
    g_string_append_printf(frame, "%s%s", dialog->body_printed ? "" : body->str, answers->str);
}
