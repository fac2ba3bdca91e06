/* stamina [PROMPT]: a conversation. */
#include "agent/command.h"
#include "agent/config/options.h"
#include "agent/ui/cli/piped_input.h"
#include "agent/ui/terminal/repl/repl.h"
#include "base/text.h"
#include "base/wait.h"

enum { SHORTEST_TYPO = 6 }; /* shorter words are too often near a command by chance */

/* The subcommand that `word` was meant to be, or NULL. A typo must not go to the model. */
static const char *intended_command(const char *word, bool alone)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const struct command *const *command = agent_commands; *command; command++)
        if (*(*command)->name && (*command)->summary)
            g_ptr_array_add(names, (char *)(*command)->name);
    g_ptr_array_add(names, NULL);
    const char *nearest = text_nearest(word, (const char *const *)names->pdata);
    bool is_typo = alone && strlen(word) >= SHORTEST_TYPO && !strchr(word, ' ');
    return is_typo || text_equal(word, nearest) ? nearest : NULL;
}

/* What to do instead, if `word` is a subcommand of other agents; or NULL. */
static const char *advice_for(const char *word)
{
    static const char *const advice[][2] = {
        {"help", "see `stamina --help`, or `stamina COMMAND --help`"},
        {"version", "see `stamina --version`"},
        {"resume", "use `stamina --continue`, or /resume in a session"},
        {"exec", "use `stamina run`"},
        {"config", "`stamina doctor` names the config files, and with --keys every key"},
        {"login|auth|models",
         "set a key such as ANTHROPIC_API_KEY, and `stamina doctor` shows the model"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(advice); i++)
        if (text_is_among(word, advice[i][0]))
            return advice[i][1];
    return NULL;
}

static int run(const struct command *self, int argc, char **argv)
{
    g_autoptr(options) options = options_parse(self, NULL, 0, G_MAXINT, &argc, &argv);
    if (!options)
        return EXIT_USAGE;
    const char *advice = argc > 1 ? advice_for(argv[1]) : NULL;
    if (advice)
        return cli_fail(
            EXIT_USAGE,
            "there is no command `%s`: %s. A prompt that starts with that word goes in quotes.",
            argv[1], advice);
    const char *intended = argc > 1 ? intended_command(argv[1], argc == 2) : NULL;
    if (intended)
        return cli_fail(EXIT_USAGE,
                        "did you mean `stamina %s`? A command comes before its flags, "
                        "and a prompt of several words goes in quotes.",
                        intended);
    g_autoptr(GError) error = NULL;
    g_autofree char *first = argc > 1 ? prompt_with_input(argv + 1, false, &error) : g_strdup("");
    if (!first)
        return cli_fail(EXIT_USAGE, "%s", error->message);
    wait_catch_signals();
    return repl_run(options, first);
}

const struct command command_interactive = {
    .name = "",
    .arguments = "[PROMPT]",
    .details = "Stamina is a terminal coding agent for long sessions. With no command, it opens\n"
               "an interactive one.\n\n"
               "Examples:\n"
               "  stamina                         talk; /help lists what you can type\n"
               "  stamina --test 'make test' 'fix the failing test'\n"
               "  stamina --continue              take up this folder's latest session\n"
               "  stamina --base-url http://localhost:8080/v1\n"
               "  stamina COMMAND --help",
    .run = run,
};
