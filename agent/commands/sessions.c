#include "context/log/sessions.h"
#include "agent/command.h"
#include "agent/config/options.h"
#include "agent/ui/cli/print.h"

static void print_session(const cJSON *session, bool with_folder)
{
    g_autoptr(GDateTime) time =
        g_date_time_new_from_unix_local(json_get_int(session, "updated", 0));
    g_autofree char *when = time ? g_date_time_format(time, "%F %R") : g_strdup("");
    gint64 turns = json_get_int(session, "turns", 0);
    g_autofree char *line = g_strdup_printf(
        "%s  %s  %4" G_GINT64_FORMAT " %-5s  %s%s%s", json_get_text(session, "id"), when, turns,
        turns == 1 ? "turn" : "turns", with_folder ? json_get_text(session, "directory") : "",
        with_folder ? "  " : "", json_get_text(session, "title"));
    print_text(stdout, line);
}

static int run(const struct command *self, int argc, char **argv)
{
    gboolean all = false;
    const GOptionEntry own[] = {
        {"all", 0, 0, G_OPTION_ARG_NONE, &all, "Those of every folder"},
        {0},
    };
    g_autoptr(options) options = options_parse_local(self, own, 0, 0, &argc, &argv);
    if (!options)
        return EXIT_USAGE;
    g_autoptr(GPtrArray) paths = sessions_list(all ? NULL : options->directory);
    for (guint i = 0; i < paths->len; i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(cJSON) session = sessions_describe(paths->pdata[i], &error);
        if (!session)
            cli_fail(0, "%s", error->message);
        else if (options->json)
            print_json(session);
        else
            print_session(session, all);
    }
    if (!paths->len)
        cli_fail(0, "there are no sessions%s", all ? " yet" : " here; --all looks in every folder");
    return 0;
}

const struct command command_sessions = {
    .name = "sessions",
    .arguments = "",
    .summary = "List this folder's sessions, last used first",
    .details = "Wherever an ID is wanted, its last few characters will do.",
    .run = run,
};
