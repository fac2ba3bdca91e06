#include "agent/command.h"
#include "agent/config/options.h"
#include "agent/ui/cli/print.h"
#include "context/log/history.h"
#include "context/log/sessions.h"

struct cut {
    int turn;
    gint64 last; /* the event before the next turn, or 0 if there is none */
};

static bool find_cut(const cJSON *event, void *data)
{
    struct cut *cut = data;
    if (json_get_int(event, "turn", 0) > cut->turn)
        cut->last = event_seq(event) - 1;
    return !cut->last;
}

static int run(const struct command *self, int argc, char **argv)
{
    struct cut cut = {.turn = G_MAXINT};
    const GOptionEntry own[] = {
        {"turn", 0, 0, G_OPTION_ARG_INT, &cut.turn, "Copy only up to the end of this turn", "N"},
        {0},
    };
    g_autoptr(options) options = options_parse_local(self, own, 0, 1, &argc, &argv);
    if (!options)
        return EXIT_USAGE;
    g_autoptr(GError) error = NULL;
    g_autoptr(history) history = options_read_history(options, argv[1], &error);
    if (!history)
        return cli_fail(EXIT_USAGE, "%s", error->message);
    if (cut.turn < 1 || (cut.turn != G_MAXINT && cut.turn > history_turns(history)))
        return cli_fail(EXIT_USAGE, "--turn must be from 1 to %d", history_turns(history));
    history_scan(history, "user", 0, find_cut, &cut);

    g_autofree char *path = sessions_fork(history_path(history), cut.last, &error);
    g_autoptr(cJSON) copy = path ? sessions_describe(path, &error) : NULL;
    if (!copy)
        return cli_fail(EXIT_FAILURE, "%s", error->message);
    if (options->json)
        print_json(copy);
    else
        puts(json_get_text(copy, "id"));
    return 0;
}

const struct command command_fork = {
    .name = "fork",
    .arguments = "[ID]",
    .summary = "Copy a session's conversation, and print the copy's id",
    .details = "The copy becomes the latest session. Both share the project's files.\n\n"
               "Example:\n"
               "  stamina --resume \"$(stamina fork --turn 12)\"",
    .run = run,
};
