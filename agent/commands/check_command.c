#include "agent/command.h"
#include "agent/ui/cli/print.h"
#include "tools/shell/policy/kill_policy.h"

static int run(const struct command *self, int argc, char **argv)
{
    if (!cli_parse(self, NULL, NULL, 1, 1, &argc, &argv))
        return EXIT_USAGE;
    g_autoptr(GError) error = NULL;
    if (kill_policy_allows(argv[1], &error)) {
        puts("allowed: it does not kill by name or wholesale");
        return EXIT_SUCCESS;
    }
    fputs("refused: ", stdout);
    print_text(stdout, error->message);
    return EXIT_FAILURE;
}

const struct command command_check_command = {
    .name = "check-command",
    .arguments = "'COMMAND'",
    .summary = "Say whether the command policy allows a shell command",
    .details = "It runs nothing. The exit status is 0 if it is allowed, and 1 if it is refused.\n\n"
               "Example:\n  stamina check-command 'kill $(cat server.pid)'",
    .run = run,
};
