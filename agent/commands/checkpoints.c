#include "feedback/checkpoint/checkpoints.h"
#include "agent/command.h"
#include "agent/session/session.h"
#include "agent/ui/cli/batch.h"
#include "agent/ui/cli/print.h"

static void print_checkpoint(const cJSON *checkpoint)
{
    g_autoptr(GDateTime) time =
        g_date_time_new_from_unix_local(json_get_int(checkpoint, "time", 0) / 1000);
    g_autofree char *when = time ? g_date_time_format(time, "%F %R") : g_strdup("");
    g_autofree char *summary = checkpoint_summary(checkpoint);
    g_autofree char *line = g_strdup_printf("%4" G_GINT64_FORMAT "  %s  %s",
                                            json_get_int(checkpoint, "id", 0), when, summary);
    print_text(stdout, line);
}

static int run(const struct command *self, int argc, char **argv)
{
    gboolean all = false;
    const GOptionEntry own[] = {
        {"all", 0, 0, G_OPTION_ARG_NONE, &all, "Those of every session in this project"},
        {0},
    };
    g_autoptr(options) options = options_parse_local(self, own, 0, 0, &argc, &argv);
    if (!options)
        return OUTCOME_USAGE;
    g_autoptr(GError) error = NULL;
    g_autoptr(session) session = session_open(options, frontend_batch(false), SESSION_READ, &error);
    if (!session)
        return cli_fail(OUTCOME_USAGE, "%s", error->message);
    g_autoptr(cJSON) list = checkpoints_list(session->checkpoints, all, &error);
    if (!list)
        return cli_fail(OUTCOME_UNFINISHED, "%s", error->message);
    json_foreach (checkpoint, list) {
        if (options->json)
            print_json(checkpoint);
        else
            print_checkpoint(checkpoint);
    }
    return json_first(list) ? OUTCOME_DONE : cli_fail(OUTCOME_DONE, "there are no checkpoints yet");
}

const struct command command_checkpoints = {
    .name = "checkpoints",
    .arguments = "",
    .summary = "List the session's checkpoints, oldest first",
    .run = run,
};
