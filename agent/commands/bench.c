#include "agent/command.h"
#include "base/process.h"

#include <errno.h>
#include <unistd.h>

static int run(G_GNUC_UNUSED const struct command *self, G_GNUC_UNUSED int argc, char **argv)
{
    g_autofree char *own = process_self(), *folder = g_path_get_dirname(own);
    g_autofree char *program = g_build_filename(folder, "stamina-bench", NULL);
    argv[0] = program;
    execv(program, argv);
    return cli_fail(EXIT_USAGE, "cannot start %s: %s. Install it beside stamina", program,
                    g_strerror(errno));
}

const struct command command_bench = {
    .name = "bench",
    .arguments = "COMMAND...",
    .summary = "Measure agents: the same as stamina-bench",
    .run = run,
};
