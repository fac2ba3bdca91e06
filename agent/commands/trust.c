#include "agent/config/trust.h"
#include "agent/command.h"
#include "base/text.h"

static int run(const struct command *self, int argc, char **argv)
{
    gboolean revoke = false;
    const GOptionEntry own[] = {
        {"revoke", 0, 0, G_OPTION_ARG_NONE, &revoke, "Stop trusting them"},
        {0},
    };
    g_autoptr(options) options = options_parse_local(self, own, 0, 0, &argc, &argv);
    if (!options)
        return EXIT_USAGE;
    g_autoptr(GError) error = NULL;
    struct workspace *workspace = session_workspace_at(options->directory);
    g_autoptr(GPtrArray) files = trust_files(workspace);
    bool ok = trust_store(workspace, !revoke && files->len, &error);
    workspace_free(workspace);
    if (!ok)
        return cli_fail(EXIT_FAILURE, "%s", error->message);
    for (guint i = 0; i < files->len; i++) {
        g_autofree char *name = text_for_terminal(files->pdata[i]);
        printf("%s %s\n", revoke ? "No longer trusting" : "Trusting, until it changes:", name);
    }
    return files->len ? 0 : cli_fail(0, "this project has no settings that need trust");
}

const struct command command_trust = {
    .name = "trust",
    .arguments = "",
    .summary = "Accept this project's config, hooks and servers as they are",
    .details = "Read them first: they can run commands and choose where your key goes.",
    .run = run,
};
