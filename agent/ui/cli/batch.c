#include "agent/ui/cli/batch.h"

#include "agent/ui/cli/line_question.h"
#include "agent/ui/cli/print.h"
#include "base/text.h"

#include <unistd.h>

static void render_text(G_GNUC_UNUSED struct frontend *self, const cJSON *event)
{
    if (json_is(event, "type", "reply") && json_get(event, "calls") && json_get(event, "text"))
        print_text(stderr, json_get_text(event, "text"));
    if (json_is(event, "type", "end") && json_get(event, "answer"))
        print_text(stdout, json_get_text(event, "answer"));
    bool is_routine = json_is(event, "type", "checkpoint") ||
                      text_is_among(json_get_text(event, "source"), "tests|plan");
    g_autofree char *line = is_routine ? NULL : event_line(event);
    if (line)
        fprintf(stderr, "%s%s\n", json_is(event, "type", "end") ? "stamina: " : "· ", line);
    gint64 status = json_get_int(event, "status", 0);
    if (json_is(event, "type", "end") && status != OUTCOME_DONE && status != OUTCOME_USAGE)
        fprintf(stderr, "To go on: stamina run --resume %s, with the same flags\n",
                json_get_text(event, "session"));
}

static void render_json(G_GNUC_UNUSED struct frontend *self, const cJSON *event)
{
    print_json(event);
}

struct frontend *frontend_batch(bool json)
{
    static struct frontend frontend;
    frontend.render = json ? render_json : render_text;
    frontend.ask = isatty(STDIN_FILENO) && isatty(STDERR_FILENO) ? line_question_ask : NULL;
    return &frontend;
}
