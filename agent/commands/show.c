#include "agent/command.h"
#include "agent/config/options.h"
#include "agent/session/show_event.h"
#include "context/log/history.h"

static bool show_json(const cJSON *event, G_GNUC_UNUSED void *data)
{
    g_autofree char *line = json_print(event);
    return puts(line) >= 0;
}

static bool show_text(const cJSON *event, G_GNUC_UNUSED void *data)
{
    g_autoptr(GString) text = g_string_new(NULL);
    show_event(event, text);
    return fputs(text->str, stdout) >= 0;
}

static int run(const struct command *self, int argc, char **argv)
{
    g_autoptr(options) options = options_parse_local(self, NULL, 0, 1, &argc, &argv);
    if (!options)
        return EXIT_USAGE;
    g_autoptr(GError) error = NULL;
    g_autoptr(history) history = options_read_history(options, argv[1], &error);
    if (!history)
        return cli_fail(EXIT_USAGE, "%s", error->message);
    if (options->json)
        history_scan(history, NULL, SCAN_REWOUND, show_json, NULL);
    else
        history_scan(history, NULL, 0, show_text, NULL);
    if (history_damage(history))
        cli_fail(0, "the log is damaged in %d place(s); every intact record is shown",
                 history_damage(history));
    return 0;
}

const struct command command_show = {
    .name = "show",
    .arguments = "[ID]",
    .summary = "Print a session, by default this folder's latest",
    .details = "With --json it prints every event in the log, tool output included.",
    .run = run,
};
