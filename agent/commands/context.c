#include "agent/command.h"
#include "agent/session/session.h"
#include "agent/ui/cli/batch.h"
#include "agent/ui/cli/print.h"

static int run(const struct command *self, int argc, char **argv)
{
    gboolean ledger = false;
    const GOptionEntry own[] = {
        {"ledger", 0, 0, G_OPTION_ARG_NONE, &ledger, "Print what stands in for the dropped part"},
        {0},
    };
    g_autoptr(options) options = options_parse_local(self, own, 0, 0, &argc, &argv);
    if (!options)
        return EXIT_USAGE;
    g_autoptr(GError) error = NULL;
    g_autoptr(session) session = session_open(options, frontend_batch(false), SESSION_READ, &error);
    if (!session)
        return cli_fail(EXIT_USAGE, "%s", error->message);
    const char *written = json_get_string(history_compaction(session->history), "ledger");
    if (options->json) {
        g_autoptr(cJSON) status = session_status(session);
        json_set(status, "ledger", json_string(ledger ? written : NULL));
        print_json(status);
    } else if (ledger && !written) {
        cli_fail(0, "there is no ledger, because nothing has been dropped");
    } else {
        g_autofree char *description = ledger ? NULL : session_describe_context(session);
        print_text(stdout, ledger ? written : description);
    }
    return 0;
}

const struct command command_context = {
    .name = "context",
    .arguments = "",
    .summary = "Show what fills the window, and what compaction dropped",
    .run = run,
};
