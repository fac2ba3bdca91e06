#include "agent/ui/terminal/repl/repl.h"

#include "agent/ui/terminal/render/code.h"
#include "agent/ui/terminal/render/screen.h"
#include "agent/ui/terminal/repl/console.h"
#include "agent/ui/terminal/repl/help.h"
#include "base/cli.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "base/wait.h"

#include <unistd.h>

enum { UNWRAPPED = 1 << 20 };

struct repl {
    const struct options *options;
    struct console *console;
    struct session *session;
    enum outcome outcome; /* of the last turn, or OUTCOME_USAGE after a command that failed */
    bool leaving;
};

static int width_of(const struct console *console)
{
    return console->on_screen ? screen_columns() : UNWRAPPED;
}

static void say(struct console *console, const char *sign, const char *style, const char *text)
{
    g_autoptr(GString) rows = g_string_new(NULL);
    const char *margin = console->on_screen ? "  " : "";
    styled_wrap_text(rows, text, style, sign ? sign : margin, margin, width_of(console));
    console->print(console, rows->str);
}

void console_report(struct console *console, const cJSON *event)
{
    if (!console->on_screen || !json_is(event, "language", "diff")) {
        say(console, NULL, "", json_get_text(event, "text"));
        return;
    }
    g_autoptr(GString) rows = g_string_new(NULL);
    diff_render(rows, json_get_text(event, "text"), NULL, width_of(console));
    console->print(console, rows->str);
}

static void show_error(struct repl *repl, const GError *error)
{
    if (repl->console->on_screen)
        say(repl->console, RED "✗ ", RED, error->message);
    else
        cli_fail(0, "%s", error->message);
}

/* Takes `session`, which may be NULL, and frees the one before it. */
static void follow(struct repl *repl, struct session *session)
{
    if (repl->console->follow)
        repl->console->follow(repl->console, session);
    g_clear_pointer(&repl->session, session_free);
    repl->session = session;
}

static void greet(struct repl *repl)
{
    const char *folder = repl->options->directory, *home = g_get_home_dir();
    bool at_home = strlen(home) > 1 && path_is_within(folder, home);
    g_autofree char *shown = text_for_terminal(folder + (at_home ? strlen(home) : 0));
    g_autofree char *line = g_strdup_printf(BOLD "Stamina" PLAIN DIM " " STAMINA_VERSION " · %s%s",
                                            at_home ? "~" : "", shown);
    g_autoptr(GString) rows = g_string_new(NULL);
    styled_wrap(rows, line, CYAN "◆ ", "  ", width_of(repl->console));
    if (repl->console->on_screen)
        repl->console->print(repl->console, rows->str);
}

static void announce_leaving(struct repl *repl)
{
    g_autoptr(cJSON) status = session_status(repl->session);
    g_autofree char *jobs = session_jobs(repl->session);
    g_autofree char *warning = g_strconcat("These jobs end with the session:\n", jobs, NULL);
    g_autofree char *hint =
        g_strdup_printf("To go back: %s %s", repl->leaving ? "stamina --resume" : "/resume",
                        json_get_text(status, "session"));
    if (jobs)
        say(repl->console, NULL, "", warning);
    if (repl->console->on_screen && json_get_int(status, "turn", 0))
        say(repl->console, NULL, DIM, hint);
}

/* Takes `opened`. False if that is NULL. */
static bool change_session(struct repl *repl, struct session *opened)
{
    if (!opened)
        return false;
    if (repl->session)
        announce_leaving(repl);
    g_autoptr(GError) absent = NULL;
    bool connected = !repl->console->on_screen || session_connect(opened, &absent);
    follow(repl, opened);
    if (!connected)
        show_error(repl, absent);
    return true;
}

static void show_help(struct repl *repl)
{
    g_autoptr(cJSON) commands = session_commands(repl->session);
    g_autoptr(GString) rows = g_string_new(NULL);
    help_draw(rows, commands, repl->console->on_screen, width_of(repl->console));
    repl->console->print(repl->console, rows->str);
}

/* The command with the value that the user picks, or NULL. */
static char *pick(struct repl *repl, const struct command_result *result)
{
    g_autoptr(menu) menu = menu_new(MATCH_IN_ORDER);
    json_foreach (item, result->items)
        menu_add(menu, json_get_text(item, "value"), json_get_text(item, "detail"));
    const char *value = repl->console->pick(repl->console, result->text, menu);
    return value ? g_strjoin(" ", result->target, value, NULL) : NULL;
}

static bool run_command(struct repl *repl, const char *message, GError **error)
{
    g_auto(command_result) result = {0};
    if (!session_command(repl->session, message, &result, error))
        return false;
    repl->outcome = result.has_outcome ? result.outcome : repl->outcome;
    repl->leaving = result.next == NEXT_EXIT;
    if (result.draft && repl->console->prefill)
        repl->console->prefill(repl->console, result.draft);
    if (result.next == NEXT_HELP)
        show_help(repl);
    if (result.next == NEXT_SWITCH) {
        if (!change_session(repl, session_open_after(repl->session, result.target, error)))
            return false;
        if (result.text)
            say(repl->console, NULL, "", result.text);
    }
    g_autofree char *again = result.next == NEXT_PICK ? pick(repl, &result) : NULL;
    return !again || run_command(repl, again, error);
}

static void handle(struct repl *repl, const char *message)
{
    if (repl->console->on_screen && text_is_among(message, "exit|quit|:q"))
        message = "/exit";
    g_autoptr(GError) error = NULL;
    session_mention(repl->session, message);
    if (message_is_command(message))
        run_command(repl, message, &error);
    else if (session_connect(repl->session, &error))
        repl->outcome = session_turn(repl->session, message);
    if (error) {
        show_error(repl, error);
        repl->outcome = error_is(error, ERROR_INTERRUPTED) ? OUTCOME_INTERRUPTED : OUTCOME_USAGE;
    }
    if (!repl->console->on_screen && isatty(STDIN_FILENO))
        wait_clear_interrupt(); /* a script ends at an interrupt, but a person goes on */
}

static void converse(struct repl *repl, GError **error)
{
    bool heard = false;
    for (char *message; !repl->leaving && (message = repl->console->read(repl->console, error));) {
        handle(repl, message);
        g_free(message);
        heard = true;
    }
    if (wait_interrupted())
        repl->outcome = OUTCOME_INTERRUPTED;
    else if (!heard && !*error && !isatty(STDIN_FILENO))
        cli_fail(0, "Nothing to do: the input is empty. Give a prompt, or use a terminal.");
    repl->leaving = true;
    announce_leaving(repl);
}

int repl_run(const struct options *options, const char *first)
{
    bool on_screen = screen_available() && !options->json;
    struct repl repl = {options, on_screen ? screen_console_new(options, first)
                                           : line_console_new(options, first)};
    g_autoptr(GError) error = NULL;
    greet(&repl);
    if (change_session(&repl,
                       session_open(options, &repl.console->frontend, SESSION_WRITE, &error)))
        converse(&repl, &error);
    follow(&repl, NULL);
    repl.console->free(repl.console);
    if (error)
        return cli_fail(OUTCOME_USAGE, "%s", error->message);
    return on_screen && !wait_quitting() ? OUTCOME_DONE : (int)repl.outcome;
}
