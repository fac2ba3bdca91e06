#include "base/text.h"
#include "bench/command.h"

static const struct command *const commands[] = {
#define ENTRY(name) &bench_command_##name,
#include "bench/commands/all.inc"
#undef ENTRY
    NULL,
};

int main(int argc, char **argv)
{
    cli_init("stamina-bench");
    const char *name = argc > 1 ? argv[1] : "--help";
    const struct command *command = cli_find(commands, name);
    if (command)
        return cli_finish(command->run(command, argc - 1, argv + 1));

    g_autofree char *list = cli_list(commands);
    if (text_equal(name, "--version"))
        puts("stamina-bench " STAMINA_VERSION);
    else if (text_equal(name, "--help") || text_equal(name, "-h"))
        printf("Measures how many turns a coding agent survives.\n\n%s\n", list);
    else
        return cli_fail(EXIT_USAGE, "there is no command \"%s\".\n\n%s", name, list);
    return 0;
}
