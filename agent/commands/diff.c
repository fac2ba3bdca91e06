#include "agent/command.h"
#include "agent/session/session.h"
#include "agent/ui/cli/batch.h"
#include "agent/ui/cli/print.h"
#include "feedback/checkpoint/checkpoints.h"

#include <unistd.h>

/* Into a pipe, a patch goes byte for byte. */
static void print_diff(const char *diff, bool json)
{
    if (json) {
        g_autoptr(cJSON) object = json_object("diff", json_string(diff), NULL);
        print_json(object);
    } else if (*diff && isatty(STDOUT_FILENO)) {
        print_text(stdout, diff);
    } else {
        fputs(diff, stdout);
    }
}

static int run(const struct command *self, int argc, char **argv)
{
    gboolean stat = false;
    const GOptionEntry own[] = {
        {"stat", 0, 0, G_OPTION_ARG_NONE, &stat, "Only a line for each file"},
        {0},
    };
    g_autoptr(options) options = options_parse_local(self, own, 0, 2, &argc, &argv);
    if (!options)
        return OUTCOME_USAGE;
    g_autoptr(GError) error = NULL;
    g_autoptr(session) session = session_open(options, frontend_batch(false), SESSION_READ, &error);
    if (!session)
        return cli_fail(OUTCOME_USAGE, "%s", error->message);
    g_autofree char *diff = checkpoints_diff(session->checkpoints, argc > 1 ? argv[1] : NULL,
                                             argc > 2 ? argv[2] : NULL, stat, &error);
    if (!diff)
        return cli_fail(OUTCOME_UNFINISHED, "%s", error->message);
    print_diff(diff, options->json);
    return OUTCOME_DONE;
}

const struct command command_diff = {
    .name = "diff",
    .arguments = "[FROM [TO]]",
    .summary = "Show the changes since the last turn began, or a checkpoint",
    .details =
        "A checkpoint is a number, \"green\" or \"start\". Without TO, it compares with the\n"
        "files as they are now.\n\n"
        "Examples:\n"
        "  stamina diff start --stat\n"
        "  stamina diff 3 7 > change.patch",
    .run = run,
};
