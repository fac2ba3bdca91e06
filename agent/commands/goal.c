#include "agent/features/goal.h"
#include "agent/command.h"
#include "agent/ui/cli/batch.h"
#include "base/wait.h"
#include "feedback/goal/goal.h"

/* Returns the prompt. The same command line with --continue added does not start over. */
static char *start_or_resume(struct session *session, const char *objective, const char *verify,
                             const char *plan_file, GError **error)
{
    const cJSON *goal = goal_get(session->history);
    if (objective &&
        (!json_is(goal, "objective", objective) || (verify && !json_is(goal, "verify", verify))))
        return session_set_goal(session, objective, verify, plan_file, error);
    return session_resume_goal(session, plan_file, error);
}

static int run(const struct command *self, int argc, char **argv)
{
    g_autofree char *verify = NULL;
    g_autofree char *plan_file = NULL;
    g_autofree char *jobs_text = NULL;
    const GOptionEntry own[] = {
        {"verify", 0, 0, G_OPTION_ARG_FILENAME, &verify, "Passes once the goal is met", "CMD"},
        {"plan", 0, 0, G_OPTION_ARG_FILENAME, &plan_file, "A graph of units, as JSON", "FILE"},
        {"jobs", 'j', 0, G_OPTION_ARG_FILENAME, &jobs_text,
         "Give units to this many sub-agents at once", "N"},
        {0},
    };
    g_autoptr(options) options = options_parse(self, own, 0, G_MAXINT, &argc, &argv);
    if (!options)
        return EXIT_USAGE;
    g_autofree char *objective = argc > 1 ? g_strjoinv(" ", argv + 1) : NULL;
    if (!objective && (verify || !(options->resume || options->resume_latest)))
        return cli_fail(EXIT_USAGE, "there is no objective. Try: stamina goal \"make the tests "
                                    "pass\" --verify 'make test'");

    g_autoptr(GError) error = NULL;
    guint jobs;
    if (!goal_parse_jobs(jobs_text, &jobs, &error))
        return cli_fail(EXIT_USAGE, "%s", error->message);

    wait_catch_signals();
    g_autoptr(session) session =
        session_open(options, frontend_batch(options->json), SESSION_WRITE, &error);
    g_autofree char *prompt = NULL;
    if (session && session_connect(session, &error))
        prompt = start_or_resume(session, objective, verify, plan_file, &error);
    if (!prompt)
        return cli_fail(EXIT_USAGE, "%s", error->message);
    session_mention(session, objective ? objective : "");
    if (jobs_text)
        goal_set_jobs(session->history, jobs);
    return session_turn(session, prompt);
}

const struct command command_goal = {
    .name = "goal",
    .arguments = "OBJECTIVE --verify CMD",
    .summary = "Work, round after round, until a command passes",
    .details = "Examples:\n"
               "  stamina goal --yes 'port the parser' --verify 'make test'\n"
               "  stamina goal --yes 'build it' --verify ./check --plan unit_dag.json --jobs 4\n"
               "  stamina goal --yes --continue   take up the last goal again\n\n"
               "Exit status: 0 met; 1 rounds stopped making progress; 4 a budget ran out;\n"
               "the rest as for `stamina run`.",
    .run = run,
};
