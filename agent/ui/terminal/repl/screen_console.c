/* The console on a real terminal. Keys are served from inside every wait, so the user can type,
 * steer and interrupt while the agent's straight-line code is busy. */
#include "agent/ui/terminal/repl/console.h"

#include "agent/ui/external_editor.h"
#include "agent/ui/terminal/input/composer.h"
#include "agent/ui/terminal/input/dialog.h"
#include "agent/ui/terminal/input/keystrokes.h"
#include "agent/ui/terminal/render/screen.h"
#include "agent/ui/terminal/render/status.h"
#include "agent/ui/terminal/render/transcript.h"
#include "base/text.h"
#include "base/wait.h"

#include <signal.h>
#include <unistd.h>

/* In microseconds. */
enum {
    FRAME_TIME = 30000,
    TICK_TIME = 100000,
    TYPING_PAUSE = 1000000,
    AWAY_TIME = 5000000, /* with no key for this long, the end of a turn rings the bell */
};

struct terminal {
    struct console console;
    struct keystrokes keys;
    struct composer composer;
    struct transcript transcript;
    struct dialog *dialog; /* while one is open */
    GQueue queued;         /* messages sent but not yet taken */

    struct session *session;
    cJSON *status;

    bool reading; /* or else the agent has the turn */
    bool leaving, exit_armed, to_edit;
    gint64 work_start, drawn, last_input;
    gint64 writing_until; /* keys go to the message until then, even if a question is open */
};

/* A key that is meant for a message must not answer a question. */
static bool dialog_has_keys(const struct terminal *self)
{
    return self->dialog && !self->dialog->closed && g_get_monotonic_time() >= self->writing_until;
}

static void draw_queue(struct terminal *self, GString *frame)
{
    for (GList *link = self->queued.head; link; link = link->next) {
        g_autofree char *line = text_one_line(link->data, self->transcript.width);
        g_string_append_printf(
            frame, DIM "  ↳ %s: " PLAIN "%s\n",
            message_is_command(link->data) ? "after this turn" : "at the next step", line);
    }
}

static const char *warning(const struct terminal *self)
{
    if (self->dialog && !self->dialog->closed)
        return YELLOW "  A question opens when you pause.";
    return self->exit_armed ? YELLOW "  Press ctrl-c again to leave." : NULL;
}

static void draw_composer(struct terminal *self, GString *frame, int width)
{
    g_autofree char *status = self->session ? status_line(self->status, width) : g_strdup("");
    composer_draw(&self->composer, frame,
                  self->reading ? "Ask for anything · / commands · @ files · ! shell"
                                : "Type to steer",
                  warning(self) ? warning(self) : status, width, screen_rows());
}

static void flush_transcript(struct terminal *self)
{
    screen_print(self->transcript.out->str);
    g_string_truncate(self->transcript.out, 0);
}

static void draw(struct terminal *self)
{
    int width = self->transcript.width = screen_columns();
    g_autoptr(GString) frame = g_string_new(NULL);
    self->drawn = g_get_monotonic_time();
    if (!self->reading && !self->dialog) {
        transcript_draw_work(&self->transcript, frame, (self->drawn - self->work_start) / 1000,
                             wait_interrupted());
        draw_queue(self, frame);
    }
    g_string_append_c(frame, '\n');
    if (dialog_has_keys(self))
        dialog_draw(self->dialog, frame, self->transcript.out, width, screen_rows() - 1);
    else
        draw_composer(self, frame, width);
    flush_transcript(self);
    screen_draw(frame->str);
}

/* When what the keyboard has half sent is to be taken as it is. */
static gint64 keys_deadline(const struct terminal *self)
{
    double timeout = keystrokes_timeout(&self->keys);
    return timeout > 0 ? self->last_input + (gint64)(timeout * G_USEC_PER_SEC) : WAIT_FOREVER;
}

static void on_tick(void *data);

/* Draws, and sets the ticker for the next thing that time alone will change. */
static void refresh(struct terminal *self)
{
    gint64 delay = self->reading || dialog_has_keys(self) ? G_TIME_SPAN_DAY : TICK_TIME;
    draw(self);
    delay = CLAMP(keys_deadline(self) - g_get_monotonic_time(), 1000, delay);
    wait_set_ticker((double)delay / G_USEC_PER_SEC, on_tick, self);
}

static void on_tick(void *data)
{
    struct terminal *self = data;
    if (g_get_monotonic_time() >= keys_deadline(self))
        keystrokes_flush(&self->keys);
    refresh(self);
}

static void suspend(void)
{
    screen_close();
    kill(0, SIGTSTP); /* the whole job, as the terminal itself would have done */
    screen_open();
}

static void hold_questions(struct terminal *self)
{
    self->writing_until =
        self->composer.editor.text->len ? g_get_monotonic_time() + TYPING_PAUSE : 0;
}

static void press_in_composer(struct terminal *self, const char *key, const char *text)
{
    bool idle = self->reading && g_queue_is_empty(&self->queued);
    bool cancels = text_equal(key, "C-c"), exit_armed = self->exit_armed;
    char *message = NULL;
    self->exit_armed = false;
    if (self->reading && text_equal(key, "C-d") && !self->composer.editor.text->len) {
        self->leaving = true;
    } else if ((idle || !cancels) && composer_press(&self->composer, key, text, &message)) {
        hold_questions(self);
    } else if (idle) {
        self->exit_armed = cancels;
        self->leaving |= cancels && exit_armed;
        self->to_edit |= text_equal(key, "C-g");
    } else if (cancels || text_equal(key, "escape")) {
        wait_interrupt();
    }
    if (message)
        g_queue_push_tail(&self->queued, message);
}

static void update_status(struct terminal *self)
{
    cJSON_Delete(self->status);
    self->status = self->session ? session_status(self->session) : NULL;
}

static void cycle_mode(struct terminal *self)
{
    session_cycle_mode(self->session);
    update_status(self);
}

static void on_key(const char *key, const char *text, void *data)
{
    struct terminal *self = data;
    if (text_equal(key, "C-z"))
        suspend();
    else if (text_equal(key, "C-l"))
        screen_clear();
    else if (text_equal(key, "C-o"))
        transcript_expand(&self->transcript);
    else if (text_equal(key, "lost-paste"))
        transcript_warn(
            &self->transcript,
            "A paste of over 16 MiB was left out. Put the text in a file, and name it.");
    else if (dialog_has_keys(self))
        dialog_press(self->dialog, key, text);
    else if (text_equal(key, "S-tab") && self->session)
        cycle_mode(self);
    else
        press_in_composer(self, key, text);
}

static void on_input(void *data)
{
    struct terminal *self = data;
    char bytes[4096];
    ssize_t count = read(STDIN_FILENO, bytes, sizeof bytes);
    if (count <= 0) { /* the terminal is gone */
        self->leaving = true;
        wait_unwatch(STDIN_FILENO);
        wait_interrupt();
        return;
    }
    self->last_input = g_get_monotonic_time();
    keystrokes_feed(&self->keys, bytes, count);
    refresh(self);
}

/* Returns once keys have been served; false on an interrupt. */
static bool await_keys(struct terminal *self)
{
    gint64 deadline =
        MIN(keys_deadline(self), self->dialog ? self->dialog->deadline : WAIT_FOREVER);
    return !self->leaving && wait_readable(STDIN_FILENO, deadline) != WAIT_INTERRUPTED;
}

static void ring(const struct terminal *self)
{
    if (!self->session || json_get_bool(self->status, "bell"))
        screen_bell();
}

static void update_commands(struct terminal *self)
{
    composer_set_commands_take(&self->composer,
                               self->session ? session_commands(self->session) : NULL);
}

static void render(struct frontend *frontend, const cJSON *event)
{
    struct terminal *self = (struct terminal *)frontend;
    bool is_streamed = json_is(event, "type", "delta") || json_is(event, "type", "output");
    if (json_is(event, "type", "report"))
        console_report(&self->console, event);
    else if (json_is(event, "type", "commands"))
        update_commands(self);
    else
        transcript_render(&self->transcript, event);
    if (text_is_among(json_get_text(event, "type"), "activity|call|subagent_progress"))
        update_status(self);
    if (!is_streamed || g_get_monotonic_time() - self->drawn >= FRAME_TIME)
        draw(self);
}

/* False if the user backed out. */
static bool run_dialog(struct terminal *self, struct dialog *dialog)
{
    self->dialog = dialog;
    refresh(self);
    while (!dialog->closed && await_keys(self))
        if (dialog_tick(dialog) && !dialog->closed)
            refresh(self);
    self->dialog = NULL;
    refresh(self);
    return dialog->answered;
}

/* NULL, with a warning, if the editor fails. */
static char *edit_text(struct terminal *self, const char *text)
{
    g_autoptr(GError) error = NULL;
    screen_close();
    char *edited = external_edit(text, &error);
    screen_open();
    if (!edited)
        transcript_warn(&self->transcript, error->message);
    return edited;
}

static const struct choice *ask(struct frontend *frontend, const struct question *question,
                                char **text)
{
    struct terminal *self = (struct terminal *)frontend;
    ring(self);
    hold_questions(self);
    struct dialog dialog;
    dialog_init(&dialog, question, NULL);
    const struct choice *chosen = run_dialog(self, &dialog) ? dialog.selected : NULL;
    if (chosen && chosen->kind == CHOICE_REDIRECT)
        *text = g_strstrip(editor_text(&dialog.typed));
    dialog_clear(&dialog);
    if (!chosen)
        wait_interrupt();
    else if (chosen->kind == CHOICE_EDIT && !(*text = edit_text(self, question->body)))
        return ask(frontend, question, text);
    return chosen;
}

static const char *pick(struct console *console, const char *title, struct menu *menu)
{
    struct question question = {title};
    struct dialog dialog;
    dialog_init(&dialog, &question, menu);
    bool answered = run_dialog((struct terminal *)console, &dialog);
    dialog_clear(&dialog);
    return answered ? menu_value(menu) : NULL;
}

static char *take_steering(struct frontend *frontend)
{
    GQueue *queued = &((struct terminal *)frontend)->queued;
    for (guint i = 0; i < queued->length; i++)
        if (!message_is_command(g_queue_peek_nth(queued, i)))
            return g_queue_pop_nth(queued, i);
    return NULL;
}

static void edit_outside(struct terminal *self)
{
    g_autofree char *text = editor_text(&self->composer.editor);
    g_autofree char *edited = edit_text(self, text);
    if (edited)
        editor_set(&self->composer.editor, edited);
    self->to_edit = false;
}

/* After an interrupt, what was queued may no longer be what the user wants to say. */
static void unqueue_messages(struct terminal *self)
{
    for (char *message; (message = g_queue_pop_tail(&self->queued)); g_free(message))
        composer_prepend(&self->composer, message);
}

static char *read_message(struct console *console, G_GNUC_UNUSED GError **error)
{
    struct terminal *self = (struct terminal *)console;
    if (g_queue_is_empty(&self->queued) && self->last_input < self->drawn - AWAY_TIME)
        ring(self);
    update_status(self);
    transcript_end_work(&self->transcript);
    self->reading = true;
    do {
        if (wait_interrupted()) {
            unqueue_messages(self);
            wait_clear_interrupt();
        }
        if (self->to_edit)
            edit_outside(self);
        refresh(self);
        if (g_queue_is_empty(&self->queued))
            await_keys(self);
    } while (g_queue_is_empty(&self->queued) && !self->leaving && !wait_quitting());

    char *message = wait_quitting() ? NULL : g_queue_pop_head(&self->queued);
    if (message) {
        self->reading = false;
        self->work_start = g_get_monotonic_time();
        transcript_echo(&self->transcript, message);
        refresh(self);
    }
    return message;
}

static void print(struct console *console, const char *lines)
{
    transcript_add(&((struct terminal *)console)->transcript, BLOCK_OTHER, lines);
}

static void prefill(struct console *console, const char *text)
{
    struct composer *composer = &((struct terminal *)console)->composer;
    g_autofree char *safe = text_for_terminal(text);
    if (!composer->editor.text->len)
        composer_prepend(composer, safe);
}

static void follow(struct console *console, struct session *session)
{
    struct terminal *self = (struct terminal *)console;
    self->session = session;
    update_commands(self);
    if (session)
        transcript_replay(&self->transcript, session);
    update_status(self);
}

static void free_terminal(struct console *console)
{
    struct terminal *self = (struct terminal *)console;
    wait_unwatch(STDIN_FILENO);
    wait_set_ticker(0, NULL, NULL);
    flush_transcript(self);
    screen_close();
    keystrokes_clear(&self->keys);
    composer_clear(&self->composer);
    transcript_clear(&self->transcript);
    g_queue_clear_full(&self->queued, g_free);
    cJSON_Delete(self->status);
    g_free(self);
}

struct console *screen_console_new(const struct options *options, const char *first)
{
    struct terminal *self = g_new0(struct terminal, 1);
    self->console = (struct console){
        .frontend = {render, ask, take_steering, .interactive = true},
        .on_screen = true,
        .read = read_message,
        .print = print,
        .pick = pick,
        .prefill = prefill,
        .follow = follow,
        .free = free_terminal,
    };
    keystrokes_init(&self->keys, on_key, self);
    composer_init(&self->composer, options->directory);
    transcript_init(&self->transcript);
    self->transcript.width = screen_columns();
    self->work_start = self->last_input = g_get_monotonic_time();
    if (!text_is_blank(first))
        g_queue_push_tail(&self->queued, g_strdup(first));
    screen_open();
    wait_watch(STDIN_FILENO, on_input, self);
    return &self->console;
}
