#include "agent/ui/terminal/input/dialog.h"

#include "agent/ui/terminal/render/code.h"
#include "agent/ui/terminal/render/styled.h"
#include "agent/ui/typed_answer.h"
#include "base/escape_invisible.h"
#include "base/text.h"
#include "base/wait.h"

enum { LIST_HEIGHT = 10, MESSAGE_HEIGHT = 5 };

/* In seconds. A choice that lasts waits for a slow typist too. */
static const double LETTER_PAUSE = 0.4, LASTING_LETTER_PAUSE = 1.5;

void dialog_init(struct dialog *dialog, const struct question *question, struct menu *menu)
{
    *dialog =
        (struct dialog){question, menu, .selected = question->choices, .deadline = WAIT_FOREVER};
    editor_init(&dialog->typed);
}

void dialog_clear(struct dialog *dialog)
{
    editor_clear(&dialog->typed);
}

static void choose(struct dialog *dialog, const struct choice *choice, const char *message)
{
    dialog->selected = choice;
    dialog->writing = choice->kind == CHOICE_REDIRECT && text_is_blank(message);
    dialog->closed = dialog->answered = !dialog->writing;
    editor_set(&dialog->typed, message ? message : "");
}

/* Words that name no choice are kept, since they may be what the user wants instead. */
static void take_line(struct dialog *dialog)
{
    const struct choice *choices = dialog->question->choices;
    const struct choice *redirect = choice_of_kind(choices, CHOICE_REDIRECT);
    g_autofree char *line = editor_text(&dialog->typed);
    const char *message = dialog->writing ? line : NULL;
    const struct choice *chosen =
        dialog->selected ? dialog->selected : typed_answer(choices, line, &message);
    if (chosen) {
        choose(dialog, chosen, message);
    } else if (redirect && *line) {
        dialog->selected = redirect;
        dialog->writing = true;
    } else {
        editor_set(&dialog->typed, "");
    }
}

static void move_selection(struct dialog *dialog, int step)
{
    const struct choice *choices = dialog->question->choices;
    int count = 1;
    while (choices[count].key)
        count++;
    int index = dialog->selected ? dialog->selected - choices : step > 0 ? -1 : 0;
    dialog->selected = &choices[(index + step + count) % count];
    dialog->writing = false;
    editor_set(&dialog->typed, "");
}

static void select_by_letter(struct dialog *dialog, const char *letter)
{
    const char *message = NULL;
    dialog->selected = typed_answer(dialog->question->choices, letter, &message);
    if (dialog->selected)
        dialog->deadline = wait_deadline(
            dialog->selected->kind == CHOICE_ALLOW_ALWAYS ? LASTING_LETTER_PAUSE : LETTER_PAUSE);
}

static void press_at_choices(struct dialog *dialog, const char *key, const char *text)
{
    int step = text_equal(key, "down") - text_equal(key, "up");
    bool was_empty = !dialog->typed.text->len;
    dialog->deadline = WAIT_FOREVER;
    if (text_equal(key, "enter")) {
        take_line(dialog);
    } else if (step && (was_empty || !dialog->writing)) {
        move_selection(dialog, step);
    } else if (editor_press(&dialog->typed, key, text) && !dialog->writing) {
        dialog->selected = NULL;
        if (was_empty && text_equal(key, "text"))
            select_by_letter(dialog, text);
    }
}

static void press_at_menu(struct dialog *dialog, const char *key, const char *text)
{
    if (text_equal(key, "enter"))
        dialog->closed = dialog->answered = menu_value(dialog->menu);
    else if (!menu_press(dialog->menu, key) && editor_press(&dialog->typed, key, text))
        menu_filter(dialog->menu, dialog->typed.text->str);
}

void dialog_press(struct dialog *dialog, const char *key, const char *text)
{
    if (text_equal(key, "escape") || text_equal(key, "C-c"))
        dialog->closed = true;
    else if (dialog->menu)
        press_at_menu(dialog, key, text);
    else
        press_at_choices(dialog, key, text);
}

bool dialog_tick(struct dialog *dialog)
{
    if (dialog->closed || g_get_monotonic_time() < dialog->deadline)
        return false;
    dialog->deadline = WAIT_FOREVER;
    choose(dialog, dialog->selected, NULL);
    return true;
}

static void draw_body(GString *out, const struct question *question, int width)
{
    if (text_is_blank(question->body) || question->repeats_reply)
        return;
    g_autofree char *body = escape_invisible(question->body);
    if (text_equal(question->language, "diff")) {
        diff_render(out, body, NULL, width);
    } else {
        g_autofree char *styled =
            code_highlight(question->language ? question->language : "", body);
        styled_wrap(out, styled, "    ", "    ", width);
    }
    g_string_append_c(out, '\n');
}

static void draw_choice(GString *out, const struct choice *choice, bool selected, int width)
{
    g_autofree char *sign =
        g_strdup_printf("%s%c  ", selected ? CYAN BOLD "› " : DIM "  ", choice->key);
    g_autofree char *shown = escape_invisible(choice->label);
    *shown = g_ascii_toupper(*shown);
    g_autofree char *styled = g_strconcat(selected ? CYAN BOLD : "", shown, NULL);
    styled_wrap(out, styled, sign, "     ", width);
}

static void draw_answers(struct dialog *dialog, GString *out, int width, int height)
{
    for (const struct choice *choice = dialog->question->choices; choice && choice->key; choice++)
        draw_choice(out, choice, choice == dialog->selected, width);
    if (dialog->menu) {
        editor_draw(&dialog->typed, out, DIM "  filter: ", width, 1);
        menu_draw(dialog->menu, out, width, CLAMP(height - 6, 3, LIST_HEIGHT));
    } else if (dialog->writing || !dialog->selected) {
        editor_draw(&dialog->typed, out,
                    dialog->writing ? DIM "  instead: " : DIM "  answer: ", width, MESSAGE_HEIGHT);
    }
    g_string_append_printf(out, DIM "  %s · esc to stop\n",
                           dialog->writing ? "enter to send"
                           : dialog->menu  ? "↑↓ and enter to choose"
                                           : "a letter, or ↑↓ and enter to choose");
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
