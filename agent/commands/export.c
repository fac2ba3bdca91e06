#include "agent/export/export.h"
#include "agent/command.h"
#include "agent/config/options.h"
#include "agent/project_secrets.h"
#include "base/error.h"

#include <fcntl.h>
#include <unistd.h>

static bool write_document(exporter *export, struct history *history, const char *path,
                           GError **error)
{
    int fd = path ? open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666) : STDOUT_FILENO;
    return (fd >= 0 && export(history, fd) && close(fd) == 0) ||
           error_set_errno(error, "cannot write %s", path ? path : "the output");
}

static int run(const struct command *self, int argc, char **argv)
{
    g_autofree char *name = NULL, *output = NULL;
    const GOptionEntry own[] = {
        {"format", 0, 0, G_OPTION_ARG_STRING, &name,
         "markdown, html or atif; by default, as FILE ends", "NAME"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Write to this file", "FILE"},
        {0},
    };
    g_autoptr(options) options = options_parse_local(self, own, 0, 1, &argc, &argv);
    if (!options)
        return OUTCOME_USAGE;
    exporter *export = name ? exporter_named(name) : exporter_for_file(output);
    if (!export)
        return cli_fail(OUTCOME_USAGE, "there is no format \"%s\"; use markdown, html or atif",
                        name);

    g_autoptr(GError) error = NULL;
    g_autoptr(history) history = options_read_history(options, argv[1], &error);
    if (!history || !project_secrets_load(options, history, &error))
        return cli_fail(OUTCOME_USAGE, "%s", error->message);
    if (!write_document(export, history, output, &error))
        return cli_fail(OUTCOME_UNFINISHED, "%s", error->message);
    return OUTCOME_DONE;
}

const struct command command_export = {
    .name = "export",
    .arguments = "[ID]",
    .summary = "Write a session as Markdown, HTML or an ATIF trajectory",
    .details = "Examples:\n"
               "  stamina export > session.md\n"
               "  stamina export -o session.html\n"
               "  stamina export --format atif -o trajectory.json",
    .run = run,
};
