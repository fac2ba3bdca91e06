#include "agent/restore_command.h"

#include "agent/session/session.h"
#include "agent/ui/cli/batch.h"
#include "agent/ui/cli/print.h"
#include "base/error.h"
#include "feedback/checkpoint/checkpoints.h"

static void print_report(const struct restore_result *result, bool json)
{
    g_autoptr(cJSON) object = json_object("report", json_string(result->report), "complete",
                                          json_bool(result->complete), NULL);
    if (json)
        print_json(object);
    else
        print_text(stdout, result->report);
}

int restore_command(const struct command *command, bool named, int argc, char **argv)
{
    gboolean files = false, conversation = false, force = false;
    const GOptionEntry own[] = {
        {"files", 0, 0, G_OPTION_ARG_NONE, &files, "Only the files; the model is told"},
        {"conversation", 0, 0, G_OPTION_ARG_NONE, &conversation, "Only the conversation"},
        {"force", 0, 0, G_OPTION_ARG_NONE, &force,
         "Also overwrite changes that are, or may be, yours"},
        {0},
    };
    g_autoptr(options) options = options_parse_local(command, own, 0, named, &argc, &argv);
    if (!options)
        return OUTCOME_USAGE;
    g_autoptr(GError) error = NULL;
    g_autoptr(session) session =
        session_open(options, frontend_batch(options->json), SESSION_WRITE, &error);
    if (!session)
        return cli_fail(OUTCOME_USAGE, "%s", error->message);

    enum restore_flags flags = files == conversation ? RESTORE_BOTH
                               : files               ? RESTORE_FILES
                                                     : RESTORE_CONVERSATION;
    flags |= force ? RESTORE_FORCE : 0;
    const char *name = !named ? NULL : argc > 1 ? argv[1] : "green";
    g_autoptr(restore_result) result =
        checkpoints_restore(session->checkpoints, name, flags, &error);
    if (!result)
        return cli_fail(
            OUTCOME_UNFINISHED, "%s%s", error->message,
            error_is(error, ERROR_DENIED) && !force
                ? "\nAdd --force to overwrite them; a checkpoint keeps them as they are."
                : "");
    print_report(result, options->json);
    if (result->complete)
        return OUTCOME_DONE;
    return cli_fail(
        OUTCOME_UNFINISHED, "not everything was taken back%s",
        result->forcible ? "; to take back what is in doubt too, run this again with --force" : "");
}
