#include "agent/ui/terminal/repl/help.h"

#include "agent/ui/terminal/render/styled.h"
#include "base/text.h"

enum { NAME_WIDTH = 18, TWO_COLUMNS = 50 };

static const char *const shortcuts[][2] = {
    {"enter", "Send. While the agent works, steer it at its next step"},
    {"ctrl-j, \\ enter", "New line; alt-enter too"},
    {"esc, ctrl-c", "Interrupt; nothing is lost"},
    {"↑ ↓, ctrl-r", "Go through earlier messages, or search them"},
    {"@, tab", "Complete the name of a file"},
    {"!COMMAND", "Run a shell command; the model sees its output"},
    {"shift-tab", "Go to the next mode"},
    {"ctrl-g", "Write the message in $EDITOR"},
    {"ctrl-o", "Show the whole of the last tool result"},
    {"ctrl-d", "Leave"},
};

/* The text starts on the next row if the name is too long for its column. */
static void draw_row(GString *out, const char *name, const char *text, int width)
{
    g_autofree char *margin = g_strnfill(width >= TWO_COLUMNS ? NAME_WIDTH + 3 : 4, ' ');
    g_autoptr(GString) first = g_string_new(margin);
    int spare = NAME_WIDTH - styled_width(name, NULL);
    if (width >= TWO_COLUMNS && spare >= 0)
        g_string_printf(first, "  %s %*s", name, spare, "");
    else
        styled_wrap(out, name, "  ", "  ", width);
    styled_wrap(out, text, first->str, margin, width);
}

void help_draw(GString *out, const cJSON *commands, bool with_keys, int width)
{
    json_foreach (command, commands) {
        g_autofree char *name = text_one_line(json_get_text(command, "name"), 64);
        g_autofree char *summary = text_one_line(json_get_text(command, "summary"), 120);
        g_autofree char *arguments = text_one_line(json_get_text(command, "arguments"), 120);
        g_autofree char *usage = g_strdup_printf(CYAN "/%s" PLAIN DIM " %s", name, arguments);
        draw_row(out, usage, summary, width);
    }
    g_string_append(out, with_keys ? "\n" : "");
    for (size_t i = 0; with_keys && i < G_N_ELEMENTS(shortcuts); i++) {
        g_autofree char *name = g_strconcat(BOLD, shortcuts[i][0], NULL);
        draw_row(out, name, shortcuts[i][1], width);
    }
}
