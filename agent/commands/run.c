#include "agent/command.h"
#include "agent/session.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "base/wait.h"

#include <fcntl.h>
#include <unistd.h>

enum { PROMPT_LIMIT = 16 << 20 };

static const double STDIN_PATIENCE = 2; /* seconds */

static char *read_prompt(GError **error)
{
    g_autoptr(GString) bytes = file_read_fd(STDIN_FILENO, "the prompt", PROMPT_LIMIT, error);
    return bytes ? file_decode_text(bytes, "the prompt", error) : NULL;
}

/* A resume needs no prompt, so it does not wait for ever on a pipe that was merely left open. */
static bool stdin_may_hold_prompt(bool resumes)
{
    int flags = fcntl(STDIN_FILENO, F_GETFL); /* nohup leaves it open, but not for reading */
    if (flags < 0 || (flags & O_ACCMODE) == O_WRONLY || isatty(STDIN_FILENO))
        return false;
    return !resumes || wait_readable(STDIN_FILENO, wait_deadline(STDIN_PATIENCE)) == WAIT_READY ||
           cli_fail(false,
                    "nothing came on stdin, so there is no new prompt. Give - to wait for one");
}

/* NULL with no error means to go on from where the log stops. */
static char *find_prompt(char **words, bool resumes, GError **error)
{
    g_autofree char *prompt = *words ? g_strjoinv(" ", words) : NULL;
    if (text_equal(prompt, "-") || (!prompt && stdin_may_hold_prompt(resumes))) {
        g_free(prompt);
        if (!(prompt = read_prompt(error)))
            return NULL;
    }
    if (!text_is_blank(prompt))
        return g_strchomp(g_steal_pointer(&prompt));
    if (*words || !resumes)
        error_set(error, "there is no prompt. Try: stamina run \"fix the failing test\"");
    return NULL;
}

static int run(const struct command *self, int argc, char **argv)
{
    g_autoptr(options) options = options_parse(self, NULL, 0, G_MAXINT, &argc, &argv);
    if (!options)
        return EXIT_USAGE;
    g_autoptr(GError) error = NULL;
    g_autofree char *prompt =
        find_prompt(argv + 1, options->resume || options->resume_latest, &error);
    if (error)
        return cli_fail(EXIT_USAGE, "%s", error->message);

    wait_catch_signals();
    g_autoptr(session) session =
        session_open(options, frontend_batch(options->json), SESSION_WRITE, &error);
    if (!session)
        return cli_fail(EXIT_USAGE, "%s", error->message);
    if (!prompt && !history_turns(session->history))
        return cli_fail(EXIT_USAGE, "that session has no request to go on with. Give a prompt");
    return session_turn(session, prompt);
}

const struct command command_run = {
    .name = "run",
    .arguments = "[PROMPT | -]",
    .summary = "Work on one request: the answer goes to stdout, progress to stderr",
    .details =
        "Examples:\n"
        "  stamina run --yes --test 'make test' 'fix the failing test'\n"
        "  git diff | stamina run -\n"
        "  stamina run --continue          go on from where the last run stopped\n\n"
        "Exit status: 0 finished, with any tests green; 1 unfinished or red; 2 usage or config;\n"
        "3 the model service stayed unavailable; 4 a budget ran out; 130 interrupted.",
    .run = run,
};
