#include "agent/ui/acp/acp.h"

#include "agent/command.h"
#include "agent/config/options.h"
#include "base/process.h"
#include "base/wait.h"

static int run(const struct command *self, int argc, char **argv)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, PROCESS_SELF, self->name, "--worker", NULL);
    g_strv_builder_addv(words, (const char **)argv + 1);
    g_auto(GStrv) worker_argv = g_strv_builder_end(words);

    gboolean is_worker = false;
    const GOptionEntry own[] = {
        {"worker", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &is_worker},
        {0},
    };
    g_autoptr(options) options = options_parse(self, own, 0, 0, &argc, &argv);
    if (!options)
        return EXIT_USAGE;
    wait_catch_signals();
    return is_worker ? acp_serve_one(options) : acp_serve((const char *const *)worker_argv);
}

const struct command command_acp = {
    .name = "acp",
    .arguments = "",
    .summary = "Serve an editor through the Agent Client Protocol",
    .details = "The editor starts this command, and names the folder of each session.",
    .run = run,
};
