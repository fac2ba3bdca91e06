#include "agent/command.h"
#include "base/text.h"

int main(int argc, char **argv)
{
    cli_init("stamina");
    const char *word = argc > 1 ? argv[1] : "";
    if (text_equal(word, "--version")) {
        puts("stamina " STAMINA_VERSION);
        return cli_finish(0);
    }
    const struct command *named = *word ? cli_find(agent_commands, word) : NULL;
    if (named)
        return cli_finish(named->run(named, argc - 1, argv + 1));

    struct command command = command_interactive;
    g_autofree char *list = cli_list(agent_commands);
    g_autofree char *details = g_strjoin("\n\n", list, command.details, NULL);
    command.details = details;
    return cli_finish(command.run(&command, argc, argv));
}
