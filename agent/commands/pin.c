#include "agent/command.h"
#include "agent/config/options.h"
#include "agent/project_secrets.h"
#include "agent/ui/cli/print.h"
#include "context/compaction/pins.h"
#include "context/log/sessions.h"

static void print_pins(struct history *history, bool json)
{
    g_autoptr(cJSON) pins = pins_list(history);
    int number = 0;
    json_foreach (pin, pins) {
        g_autoptr(cJSON) item =
            json_object("number", json_number(++number), "text", json_copy(pin), NULL);
        g_autofree char *line = g_strdup_printf("%d. %s", number, pin->valuestring);
        if (json)
            print_json(item);
        else
            print_text(stdout, line);
    }
    if (!number)
        cli_fail(0, "nothing is pinned");
}

static int run(const struct command *self, int argc, char **argv)
{
    int number = G_MININT;
    const GOptionEntry own[] = {
        {"remove", 0, 0, G_OPTION_ARG_INT, &number, "Unpin the one with this number", "N"},
        {0},
    };
    g_autoptr(options) options = options_parse_local(self, own, 0, G_MAXINT, &argc, &argv);
    if (!options)
        return EXIT_USAGE;
    bool adds = argc > 1, removes = number != G_MININT;
    g_autofree char *text = g_strjoinv(" ", argv + 1);
    g_autoptr(GError) error = NULL;
    g_autofree char *path = sessions_find(options->directory, options->resume, &error);
    g_autoptr(history) history = path ? history_open(path, adds || removes, &error) : NULL;
    if (!history || (adds && !project_secrets_load(options, history, &error)) ||
        (removes && !pins_remove(history, number, &error)) ||
        (adds && !pins_add(history, text, &error)))
        return cli_fail(EXIT_USAGE, "%s", error->message);
    if (!history_flush(history, &error))
        return cli_fail(EXIT_FAILURE, "%s", error->message);
    print_pins(history, options->json);
    return 0;
}

const struct command command_pin = {
    .name = "pin",
    .arguments = "[TEXT]",
    .summary = "Keep TEXT in every request of a session",
    .details = "Without TEXT, it lists the pins and the standing rules.",
    .run = run,
};
