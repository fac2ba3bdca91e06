/* The console for pipes and dumb terminals: a message on each line, and the output of `run`. */
#include "agent/ui/terminal/repl/console.h"

#include "agent/ui/cli/batch.h"
#include "agent/ui/terminal/render/styled.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "base/wait.h"

#include <unistd.h>

enum { LINE_LIMIT = 16 << 20, LIST_LIMIT = 50, LIST_WIDTH = 200 };

struct lines {
    struct console console;
    struct frontend *batch;
    FILE *output; /* stdout, unless that is for JSON */
    char *first;
    GString *input;
};

static void render(struct frontend *frontend, const cJSON *event)
{
    struct frontend *batch = ((struct lines *)frontend)->batch;
    if (json_is(event, "type", "report"))
        console_report((struct console *)frontend, event);
    else
        batch->render(batch, event);
}

/* False at the end of the input, or on an interrupt. */
static bool read_more(GString *input)
{
    char bytes[4096];
    if (wait_readable(STDIN_FILENO, WAIT_FOREVER) != WAIT_READY)
        return false;
    ssize_t count = read(STDIN_FILENO, bytes, sizeof bytes);
    g_string_append_len(input, bytes, MAX(count, 0));
    return count > 0;
}

static char *read_line(struct lines *self, GError **error)
{
    GString *input = self->input;
    const char *end = memchr(input->str, '\n', input->len);
    for (size_t seen = input->len; !end && seen <= LINE_LIMIT && read_more(input);
         seen = input->len)
        end = memchr(input->str + seen, '\n', input->len - seen);
    if (!input->len || wait_interrupted())
        return NULL;
    if (input->len > LINE_LIMIT) {
        error_set(error, "a line of input is over 16 MiB. Put the text in a file, and name it.");
        return NULL;
    }
    g_autoptr(GString) line =
        g_string_new_len(input->str, end ? end - input->str : (gssize)input->len);
    g_string_erase(input, 0, line->len + (end != NULL));
    return file_decode_text(line, "the input", error);
}

static char *read_message(struct console *console, GError **error)
{
    struct lines *self = (struct lines *)console;
    char *message = g_steal_pointer(&self->first);
    while (text_is_blank(message)) {
        g_free(message);
        if (isatty(STDIN_FILENO))
            fputs("> ", stderr);
        if (!(message = read_line(self, error)))
            return NULL;
    }
    return g_strchomp(message);
}

static void print(struct console *console, const char *lines)
{
    g_autoptr(GString) bare = g_string_new(NULL);
    styled_encode(bare, lines, STYLING_NONE);
    FILE *output = ((struct lines *)console)->output;
    fputs(bare->str, output);
    fflush(output);
}

/* Each command that offers a list also takes a value from it as its argument. */
static const char *pick(struct console *console, const char *title, struct menu *menu)
{
    g_autoptr(GString) list = g_string_new(NULL);
    g_string_printf(list, "%s Give the command again, with one of these:\n", title);
    menu_draw(menu, list, LIST_WIDTH, LIST_LIMIT);
    print(console, list->str);
    return NULL;
}

static void free_lines(struct console *console)
{
    struct lines *self = (struct lines *)console;
    g_string_free(self->input, true);
    g_free(self->first);
    g_free(self);
}

struct console *line_console_new(const struct options *options, const char *first)
{
    struct lines *self = g_new(struct lines, 1);
    struct frontend *batch = frontend_batch(options->json);
    *self = (struct lines){
        .console = {.frontend = {render, batch->ask, .interactive = true},
                    .read = read_message,
                    .print = print,
                    .pick = pick,
                    .free = free_lines},
        .batch = batch,
        .output = options->json ? stderr : stdout,
        .first = g_strdup(first),
        .input = g_string_new(NULL),
    };
    return &self->console;
}
