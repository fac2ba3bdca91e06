#include "agent/ui/terminal/render/transcript.h"

#include "agent/api.h"
#include "agent/ui/terminal/render/result.h"
#include "agent/ui/terminal/render/status.h"
#include "agent/ui/terminal/render/styled.h"
#include "base/text.h"

enum { PROGRESS_BYTES = 4096, PROGRESS_ROWS = 5, REASONING_ROWS = 3, ECHO_ROWS = 16 };
enum { REPLAYED_TURNS = 3, REPLAYED_EVENTS = 300, SUMMARY_LIMIT = 300 };

void transcript_init(struct transcript *self)
{
    *self = (struct transcript){.out = g_string_new(NULL), .progress = g_string_new(NULL)};
    self->begun = json_object(NULL);
    self->subagents = json_object(NULL);
    markdown_init(&self->markdown);
}

void transcript_clear(struct transcript *self)
{
    g_string_free(self->out, true);
    g_string_free(self->progress, true);
    markdown_clear(&self->markdown);
    g_free(self->activity);
    g_free(self->test_command);
    g_free(self->failures);
    cJSON_Delete(self->call);
    cJSON_Delete(self->planned);
    cJSON_Delete(self->begun);
    cJSON_Delete(self->subagents);
    cJSON_Delete(self->last_call);
    cJSON_Delete(self->last_result);
}

static void keep(cJSON **slot, const cJSON *event)
{
    cJSON_Delete(*slot);
    *slot = json_copy(event);
}

void transcript_add(struct transcript *self, enum block block, const char *lines)
{
    if (!*lines)
        return;
    if (self->last != BLOCK_NONE && (self->last != block || block == BLOCK_USER))
        g_string_append_c(self->out, '\n');
    self->last = block;
    g_string_append(self->out, lines);
}

void transcript_echo(struct transcript *self, const char *text)
{
    g_autofree char *safe = text_for_terminal(text);
    g_autoptr(GString) rows = g_string_new(NULL);
    styled_wrap(rows, safe, CYAN "▌ ", CYAN "▌ ", self->width);
    int extra = styled_count_lines(rows->str) - ECHO_ROWS;
    if (extra > 1) {
        size_t start = styled_last_lines(rows->str, extra + ECHO_ROWS / 2) - rows->str;
        size_t end = styled_last_lines(rows->str, ECHO_ROWS / 2) - rows->str;
        g_autofree char *gap = g_strdup_printf(CYAN "▌ " PLAIN DIM "… %d more lines\n", extra);
        g_string_insert(g_string_erase(rows, start, end - start), start, gap);
    }
    g_string_replace(rows, "▌ " PLAIN, "▌ " PLAIN BOLD, 0);
    transcript_add(self, BLOCK_USER, rows->str);
}

static void add_line(struct transcript *self, const char *sign, const char *style, const char *text)
{
    if (text_is_blank(text))
        return;
    g_autoptr(GString) rows = g_string_new(NULL);
    styled_wrap_text(rows, text, style, sign, "  ", self->width);
    transcript_add(self, BLOCK_STEP, rows->str);
}

/* With NULL, ends the reply. */
static void add_reply(struct transcript *self, const char *text)
{
    g_autoptr(GString) rows = g_string_new(NULL);
    if (text)
        markdown_feed(&self->markdown, text, rows, self->width);
    else
        markdown_finish(&self->markdown, rows, self->width);
    transcript_add(self, BLOCK_REPLY, rows->str);
    self->streaming = text;
    if (!text && self->last == BLOCK_REPLY)
        self->last = BLOCK_USER; /* so that a second reply stands apart */
}

static void add_progress(struct transcript *self, const char *text)
{
    GString *progress = g_string_append(self->progress, text);
    if (progress->len > 2 * PROGRESS_BYTES)
        g_string_erase(progress, 0, text_floor(progress->str, progress->len - PROGRESS_BYTES));
}

void transcript_end_work(struct transcript *self)
{
    g_clear_pointer(&self->activity, g_free);
    g_clear_pointer(&self->call, cJSON_Delete);
    g_string_truncate(self->progress, 0);
}

static void on_delta(struct transcript *self, const cJSON *event)
{
    add_progress(self, json_get_text(event, "reasoning"));
    if (*json_get_text(event, "text"))
        add_reply(self, json_get_text(event, "text"));
}

static void on_reply(struct transcript *self, const cJSON *event)
{
    if (!self->streaming)
        add_reply(self, json_get_text(event, "text"));
    add_reply(self, NULL);
    keep(&self->planned, json_get(event, "calls"));
    cJSON_Delete(self->begun);
    self->begun = json_object(NULL);
    g_string_truncate(self->progress, 0);
}

static void on_discard(struct transcript *self, G_GNUC_UNUSED const cJSON *event)
{
    bool shown = self->markdown.started;
    markdown_clear(&self->markdown);
    markdown_init(&self->markdown);
    self->streaming = false;
    g_string_truncate(self->progress, 0);
    if (shown)
        add_line(self, DIM "↺ ", DIM, "That reply was dropped.");
}

static void on_user(struct transcript *self, const cJSON *event)
{
    if (json_get_bool(event, "steering")) /* other messages were echoed as they were sent */
        transcript_echo(self, json_get_text(event, "text"));
}

static void on_call(struct transcript *self, const cJSON *event)
{
    keep(&self->call, event);
    json_set(self->begun, json_get_text(event, "id"), json_copy(event));
    g_string_truncate(self->progress, 0);
}

static void on_output(struct transcript *self, const cJSON *event)
{
    add_progress(self, json_get_text(event, "text"));
}

/* A refused call has no event of its own. Its first argument will do as a summary. */
static cJSON *refused_call(const struct transcript *self, const cJSON *result)
{
    const cJSON *summary = NULL;
    json_foreach (call, self->planned)
        if (json_is(call, "id", json_get_text(result, "id")))
            summary = json_first(json_get(call, "arguments"));
    return json_object("tool", json_copy(json_get(result, "tool")), "summary", json_copy(summary),
                       NULL);
}

static void on_result(struct transcript *self, const cJSON *event)
{
    cJSON_Delete(self->last_call);
    const cJSON *call = json_member(self->begun, json_get_text(event, "id"));
    self->last_call = call ? json_copy(call) : refused_call(self, event);
    keep(&self->last_result, event);
    transcript_end_work(self);
    g_autoptr(GString) rows = g_string_new(NULL);
    result_draw(rows, self->last_call, event, false, self->width);
    transcript_add(self, BLOCK_STEP, rows->str);
}

static void on_subagent_progress(struct transcript *self, const cJSON *event)
{
    json_set(self->subagents, json_get_text(event, "id"),
             json_get(event, "doing") ? json_copy(event) : NULL);
    g_clear_pointer(&self->call, cJSON_Delete);
}

static void on_activity(struct transcript *self, const cJSON *event)
{
    self->activity = text_one_line(json_get_text(event, "text"), SUMMARY_LIMIT);
    g_string_truncate(self->progress, 0);
}

static void on_retry(struct transcript *self, const cJSON *event)
{
    g_autofree char *line = event_line(event);
    add_line(self, YELLOW "↻ ", YELLOW, line);
    self->activity = g_strdup("Waiting to retry");
}

void transcript_warn(struct transcript *self, const char *text)
{
    add_line(self, YELLOW "! ", YELLOW, text);
}

static void on_notice(struct transcript *self, const cJSON *event)
{
    if (json_is(event, "level", "warning"))
        transcript_warn(self, json_get_text(event, "text"));
    else
        add_line(self, DIM "· ", DIM, json_get_text(event, "text"));
}

static void on_tests(struct transcript *self, const cJSON *event)
{
    self->tests_red = !json_get_bool(event, "passed");
    g_autofree char *summary = text_one_line(json_get_text(event, "summary"), SUMMARY_LIMIT);
    g_autoptr(GString) line = g_string_new(NULL), rows = g_string_new(NULL);
    g_string_printf(line, BOLD "tests " PLAIN "%s%s" PLAIN DIM "%s", self->tests_red ? RED : GREEN,
                    summary, json_get_bool(event, "baseline") ? " · baseline" : "");
    g_autofree char *command = text_one_line(json_get_text(event, "command"), self->width / 2);
    if (*command && !text_equal(command, self->test_command))
        g_string_append_printf(line, " · %s", command);
    text_assign(&self->test_command, command);
    if (!self->tests_red)
        text_assign(&self->failures, NULL);
    result_append_time(line, (gint64)(json_get_number(event, "seconds", 0) * 1000));
    styled_wrap(rows, line->str, self->tests_red ? RED "✗ " : GREEN "✓ ", "  ", self->width);
    transcript_add(self, BLOCK_STEP, rows->str);
}

/* The model's digest, without the verdict that opens it and the advice that follows it. A goal's
 * note has a line of its own before that verdict. */
static void add_failures(struct transcript *self, const char *note)
{
    const char *start = strchrnul(note, '\n');
    if (g_str_has_prefix(start, "\n`"))
        start = strchrnul(start + 1, '\n');
    const char *end = strstr(start, "\n\n");
    g_autofree char *failures =
        g_strstrip(g_strndup(start, end ? (size_t)(end - start) : strlen(start)));
    g_autoptr(GString) rows = g_string_new(NULL);
    if (!text_equal(failures, self->failures))
        result_draw_head(rows, failures, self->width);
    text_assign(&self->failures, failures);
    transcript_add(self, BLOCK_STEP, rows->str);
    cJSON_Delete(self->last_call);
    cJSON_Delete(self->last_result);
    self->last_call = json_object("tool", json_string("tests"), NULL);
    self->last_result = json_object("text", json_string(note), "failed", json_bool(true), NULL);
}

static void on_note(struct transcript *self, const cJSON *event)
{
    const char *source = json_get_text(event, "source");
    bool is_shown_otherwise = text_is_among(source, "tests|goal|shell|pins|checkpoints|plan");
    g_autofree char *line = event_line(event);
    if (text_is_among(source, "tests|goal") && self->tests_red)
        add_failures(self, json_get_text(event, "text"));
    else if (line && !is_shown_otherwise)
        add_line(self, DIM "· ", DIM, line);
}

static void on_checkpoint(struct transcript *self, const cJSON *event)
{
    int files = json_get_int(event, "files", 0);
    g_autofree char *line =
        g_strdup_printf("checkpoint %d · %d file%s", (int)json_get_int(event, "id", 0), files,
                        files == 1 ? "" : "s");
    add_line(self, DIM "◇ ", DIM, line);
}

static void on_end(struct transcript *self, const cJSON *event)
{
    add_reply(self, NULL);
    transcript_end_work(self);
    gint64 status = json_get_int(event, "status", 0);
    const char *message = json_get_text(event, "message");
    if (status == OUTCOME_INTERRUPTED)
        add_line(self, YELLOW "■ ", YELLOW, "Interrupted. Say what to do instead, or /continue.");
    else
        add_line(self, status ? RED "■ " : GREEN "✓ ", status ? RED : GREEN, message);
}

/* An event with a `sign` is told in event_line's words. */
static const struct kind {
    const char *type;
    void (*render)(struct transcript *self, const cJSON *event);
    const char *sign, *style;
} kinds[] = {
    {"delta", on_delta},
    {"output", on_output},
    {"reply", on_reply},
    {"discard", on_discard},
    {"user", on_user},
    {"call", on_call},
    {"result", on_result},
    {"activity", on_activity},
    {"notice", on_notice},
    {"tests", on_tests},
    {"note", on_note},
    {"checkpoint", on_checkpoint},
    {"end", on_end},
    {"retry", on_retry},
    {"compaction", NULL, MAGENTA "◆ ", MAGENTA},
    {"subagent_progress", on_subagent_progress},
    {"subagent"},
    {"rewind"}, /* whoever rewinds says so */
    {NULL, NULL, DIM "· ", DIM},
};

void transcript_render(struct transcript *self, const cJSON *event)
{
    const struct kind *kind = kinds;
    while (kind->type && !json_is(event, "type", kind->type))
        kind++;
    if (kind->render != on_output)
        g_clear_pointer(&self->activity, g_free);
    if (kind->render) {
        kind->render(self, event);
    } else if (kind->sign) {
        g_autofree char *line = event_line(event);
        add_line(self, kind->sign, kind->style, line);
    }
}

static bool starts_turn(const cJSON *event)
{
    return json_is(event, "type", "user") && !json_get_bool(event, "steering");
}

struct replay {
    GQueue events;
    int turns;
};

static bool collect(const cJSON *event, void *data)
{
    struct replay *replay = data;
    g_queue_push_head(&replay->events, json_copy(event));
    replay->turns += starts_turn(event);
    return replay->turns < REPLAYED_TURNS && replay->events.length < REPLAYED_EVENTS;
}

void transcript_replay(struct transcript *self, struct session *session)
{
    struct replay replay = {G_QUEUE_INIT};
    g_autoptr(cJSON) status = session_status(session);
    session_replay(session, true, collect, &replay);
    if (json_get_int(status, "turn", 0) > replay.turns)
        add_line(self, DIM "· ", DIM, "`stamina show` prints what came before this.");
    for (cJSON *event; (event = g_queue_pop_head(&replay.events)); cJSON_Delete(event)) {
        if (starts_turn(event))
            transcript_echo(self, json_get_text(event, "text"));
        transcript_render(self, event);
    }
    transcript_end_work(self); /* a call that a crash cut short is not running */
}

void transcript_expand(struct transcript *self)
{
    g_autoptr(GString) rows = g_string_new(NULL);
    if (self->last_result)
        result_draw(rows, self->last_call, self->last_result, true, self->width);
    transcript_add(self, BLOCK_OTHER, rows->str);
}

static void draw_reasoning(const struct transcript *self, GString *frame)
{
    g_autofree char *line = text_one_line(self->progress->str, G_MAXINT);
    g_autoptr(GString) rows = g_string_new(NULL);
    g_autofree char *styled = g_strconcat(DIM ITALIC, line, NULL);
    styled_wrap(rows, styled, "  ", "  ", self->width);
    g_string_append(frame, styled_last_lines(rows->str, REASONING_ROWS));
}

void transcript_draw_work(const struct transcript *self, GString *frame, gint64 milliseconds,
                          bool stopping)
{
    static const char *const spinner[] = {CYAN "⠋", CYAN "⠙", CYAN "⠹", CYAN "⠸", CYAN "⠼",
                                          CYAN "⠴", CYAN "⠦", CYAN "⠧", CYAN "⠇", CYAN "⠏"};
    const char *sign = spinner[milliseconds / 100 % G_N_ELEMENTS(spinner)];
    g_autoptr(GString) remark = g_string_new(" · "), preview = g_string_new(NULL);
    status_append_duration(remark, milliseconds / 1000);
    g_string_append(remark, stopping ? " · stopping" : " · esc to interrupt");

    markdown_preview(&self->markdown, preview, self->width);
    if (preview->len)
        g_string_append_printf(frame, "%s%s", self->last == BLOCK_REPLY ? "" : "\n", preview->str);
    if (preview->len || self->last != BLOCK_STEP)
        g_string_append_c(frame, '\n');

    bool reasoning = !self->call && !self->activity && !self->streaming && self->progress->len;
    const char *doing = self->streaming          ? "Writing"
                        : reasoning              ? "Thinking"
                        : self->subagents->child ? "Waiting for sub-agents"
                                                 : "Working";
    if (self->call)
        result_draw_call(frame, self->call, sign, remark->str, self->width);
    else
        g_string_append_printf(frame, "%s " PLAIN "%s" DIM "%s\n", sign,
                               self->activity ? self->activity : doing, remark->str);
    json_foreach (progress, self->subagents)
        result_draw_subagent(frame, progress, self->width);
    if (reasoning)
        draw_reasoning(self, frame);
    else if (!self->streaming)
        result_draw_tail(frame, self->progress->str, PROGRESS_ROWS, self->width);
}
