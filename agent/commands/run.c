#include "agent/command.h"
#include "agent/session.h"
#include "base/file.h"
#include "base/text.h"
#include "base/wait.h"

#include <unistd.h>

enum { PROMPT_LIMIT = 16 << 20 };

static char *read_prompt(GError **error)
{
    g_autoptr(GString) bytes = file_read_fd(STDIN_FILENO, "the prompt", PROMPT_LIMIT, error);
    return bytes ? file_decode_text(bytes, "the prompt", error) : NULL;
}

static int run(const struct command *self, int argc, char **argv)
{
    g_autoptr(options) options = options_parse(self, NULL, 0, G_MAXINT, &argc, &argv);
    if (!options)
        return EXIT_USAGE;
    g_autoptr(GError) error = NULL;
    bool resumes = options->resume || options->resume_latest;
    g_autofree char *prompt = argc > 1 ? g_strjoinv(" ", argv + 1) : NULL;
    if (text_equal(prompt, "-") || (!prompt && !resumes && !isatty(STDIN_FILENO))) {
        g_free(prompt);
        if (!(prompt = read_prompt(&error)))
            return cli_fail(EXIT_USAGE, "%s", error->message);
    }
    if (prompt ? text_is_blank(prompt) : !resumes)
        return cli_fail(EXIT_USAGE,
                        "there is no prompt. Try: stamina run \"fix the failing test\"");

    wait_catch_signals();
    g_autoptr(session) session =
        session_open(options, frontend_batch(options->json), SESSION_WRITE, &error);
    if (!session)
        return cli_fail(EXIT_USAGE, "%s", error->message);
    if (!prompt && !history_turns(session->history))
        return cli_fail(EXIT_USAGE, "that session has no request to go on with. Give a prompt");
    return session_turn(session, prompt ? g_strchomp(prompt) : NULL);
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
