/* The front ends of commands that run to their end: text, or JSON lines. */
#include "agent/ui/frontend.h"

#include "agent/ui/reveal.h"
#include "base/text.h"
#include "base/wait.h"
#include "context/history.h"

#include <unistd.h>

static void print_safely(FILE *stream, const char *text)
{
    g_autofree char *safe = text_for_terminal(text);
    fprintf(stream, "%s\n", g_strchomp(safe));
    fflush(stream);
}

static void render_text(G_GNUC_UNUSED struct frontend *self, const cJSON *event)
{
    if (event_is(event, "reply") && json_get(event, "calls") && json_get(event, "text"))
        print_safely(stderr, json_get_text(event, "text"));
    if (event_is(event, "end") && json_get(event, "answer"))
        print_safely(stdout, json_get_text(event, "answer"));
    bool is_routine = event_is(event, "checkpoint") || json_is(event, "source", "tests");
    g_autofree char *line = is_routine ? NULL : event_line(event);
    if (line)
        fprintf(stderr, "%s%s\n", event_is(event, "end") ? "stamina: " : "· ", line);
    gint64 status = json_get_int(event, "status", 0);
    if (event_is(event, "end") && status != 0 && status != 2)
        fprintf(stderr, "To go on: stamina run --resume %s, with the same flags\n",
                json_get_text(event, "session"));
}

static void render_json(G_GNUC_UNUSED struct frontend *self, const cJSON *event)
{
    g_autofree char *line = json_print(event);
    puts(line);
    fflush(stdout);
}

static int ask(G_GNUC_UNUSED struct frontend *self, const struct question *question)
{
    print_safely(stderr, question->title);
    g_autofree char *body = question->body ? reveal(question->body) : NULL;
    if (body)
        print_safely(stderr, body);
    for (;;) {
        int count = 0;
        for (const char *choice; (choice = question->choices[count]); count++)
            fprintf(stderr, "[%c]%s  ", choice[0], choice + 1);
        char line[256] = "";
        if (wait_readable(STDIN_FILENO, WAIT_FOREVER) != WAIT_READY)
            return NO_ANSWER;
        if (read(STDIN_FILENO, line, sizeof line - 1) <= 0)
            return count - 1;
        for (int i = 0; i < count; i++)
            if (g_ascii_tolower(line[0]) == g_ascii_tolower(question->choices[i][0]))
                return i;
    }
}

struct frontend *frontend_batch(bool json)
{
    static struct frontend frontend;
    frontend.render = json ? render_json : render_text;
    frontend.ask = isatty(STDIN_FILENO) && isatty(STDERR_FILENO) ? ask : NULL;
    return &frontend;
}
