#include "base/wait.h"
#include "bench/command.h"
#include "bench/tasks/dag/dag.h"
#include "bench/tasks/rest/scenario/choice.h"
#include "bench/tasks/rest/tester/launcher.h"

static char *as_json(const struct verdict *result, const struct scenario *chosen)
{
    g_autoptr(cJSON) json = verdict_to_json(result);
    if (chosen->options.dag)
        json_set(json, "units", dag_judge_units(chosen, result));
    g_autofree char *text = json_print(json);
    return g_strconcat(text, "\n", NULL);
}

static bool is_http_url(const char *url)
{
    const char *scheme = g_uri_peek_scheme(url);
    return scheme && g_str_has_prefix(scheme, "http") &&
           g_uri_is_valid(url, G_URI_FLAGS_NONE, NULL);
}

static int run(const struct command *self, int argc, char **argv)
{
    g_auto(scenario_choice) choice;
    scenario_choice_init(&choice);
    g_autofree char *url = NULL, *folder = NULL, *feedback = NULL;
    int turn = 0;
    double timeout = TESTER_TIMEOUT;
    gboolean json = false;
    const GOptionEntry options[] = {
        {"url", 0, 0, G_OPTION_ARG_STRING, &url, "The server, which must have just started", "URL"},
        {"dir", 0, 0, G_OPTION_ARG_FILENAME, &folder,
         "Or the folder of its run.sh, to start and end it", "DIR"},
        {"turn", 0, 0, G_OPTION_ARG_INT, &turn, "The turn that it should satisfy (0)", "T"},
        {"feedback", 0, 0, G_OPTION_ARG_STRING, &feedback,
         "minimal, names or detailed (the default)", "LEVEL"},
        {"timeout", 0, 0, G_OPTION_ARG_DOUBLE, &timeout, "Seconds for one answer (10)", "N"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print the verdict as JSON, with causes"},
        {0},
    };
    if (!cli_parse(self, options, choice.options, 0, 0, &argc, &argv))
        return EXIT_USAGE;
    if (!url == !folder || (url && !is_http_url(url)))
        return cli_fail(EXIT_USAGE,
                        "name the server, as in --url http://127.0.0.1:8000, or else --dir DIR");
    if (!(timeout > 0 && timeout <= 3600))
        return cli_fail(EXIT_USAGE, "--timeout must be above 0 and at most 3600");

    g_autoptr(GError) error = NULL;
    enum feedback_level level = FEEDBACK_DETAILED;
    if (feedback && !feedback_level_parse(feedback, &level, &error))
        return cli_fail(EXIT_USAGE, "%s", error->message);
    g_autoptr(scenario) chosen = scenario_choice_open(&choice, turn, &error);
    if (!chosen)
        return cli_fail(EXIT_USAGE, "%s", error->message);

    struct server server = {url, timeout};
    if (folder)
        wait_catch_signals();
    g_autoptr(verdict) result = folder ? launcher_test_folder(folder, chosen, turn, server, &error)
                                       : tester_run(chosen, turn, &server);
    if (!result)
        return cli_fail(EXIT_USAGE, "%s", error->message);
    if (result->needs_restart)
        fputs("The test of a restart was left out: give --dir in place of --url to run it.\n",
              stderr);
    g_autofree char *text = json ? as_json(result, chosen) : verdict_feedback(result, level);
    fputs(text, stdout);
    return result->failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command bench_command_test = {
    .name = "test",
    .arguments = "--dir DIR | --url URL",
    .summary = "Test a server against one turn: exit 0 if it passes, 1 if not",
    .details = "Example:\n  stamina-bench test --seed 7 --turn 12 --dir server",
    .run = run,
};
