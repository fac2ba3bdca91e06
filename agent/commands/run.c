#include "agent/command.h"
#include "agent/config/options.h"
#include "agent/ui/cli/batch.h"
#include "agent/ui/cli/piped_input.h"
#include "base/error.h"
#include "base/text.h"
#include "base/wait.h"

/* NULL with no error means to go on from where the log stops. */
static char *find_prompt(char **words, bool resumes, GError **error)
{
    bool blank = *words && !words[1] && text_is_blank(*words);
    g_autofree char *prompt =
        blank ? g_strdup("") : prompt_with_input(words, !*words && !resumes, error);
    if (!text_is_blank(prompt))
        return g_steal_pointer(&prompt);
    if (prompt && (*words || !resumes))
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
    g_autoptr(cJSON) status = prompt ? NULL : session_status(session);
    if (!prompt && !json_get_int(status, "turn", 0))
        return cli_fail(EXIT_USAGE, "that session has no request to go on with. Give a prompt");
    /* Input that is piped in beside a prompt is data, and mentions nothing. */
    g_autofree char *typed = g_strjoinv(" ", argv + 1);
    session_mention(session, prompt && (!*typed || text_equal(typed, "-")) ? prompt : typed);
    if (!prompt || *typed != '/' || !session_has_prompt(session, prompt))
        return session_turn(session, prompt);
    g_auto(command_result) result = {0};
    if (session_command(session, prompt, &result, &error))
        return result.outcome;
    return cli_fail(wait_interrupted() ? OUTCOME_INTERRUPTED : EXIT_USAGE, "%s", error->message);
}

const struct command command_run = {
    .name = "run",
    .arguments = "[PROMPT] [-]",
    .summary = "Work on one request, and exit",
    .details = "The answer goes to stdout, and progress to stderr.\n\n"
               "Examples:\n"
               "  stamina run --yes --test 'make test' 'fix the failing test'\n"
               "  git diff | stamina run 'review this'\n"
               "  stamina run --continue          go on from where the last run stopped\n\n"
               "Exit status: 0 finished, with any tests green; 1 unfinished or red; 2 usage or\n"
               "config; 3 the model service stayed unavailable; 4 a budget ran out;\n"
               "130 interrupted.",
    .run = run,
};
