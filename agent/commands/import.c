#include "context/log/import/import.h"
#include "agent/command.h"
#include "agent/config/options.h"
#include "agent/session/session.h"
#include "agent/ui/cli/batch.h"
#include "agent/ui/cli/print.h"
#include "base/error.h"
#include "base/read_gate.h"
#include "base/text.h"
#include "base/wait.h"
#include "context/log/sessions.h"
#include "tools/repair/repair.h"

/* A model copies the calls that it sees, so they should be calls of the tools that it now has. */
static void translate(cJSON *call, void *tools)
{
    g_autoptr(cJSON) reply = json_object("calls", json_array(call, NULL), NULL);
    repair_reply(tools, reply);
    cJSON_DetachItemViaPointer(json_get(reply, "calls"), call);
}

/* The id alone goes to stdout, for $(...). */
static void print_report(const cJSON *report, const char *directory)
{
    g_autoptr(GString) out = g_string_new(NULL);
    g_string_printf(out,
                    "Imported from %s: %.0f turn(s), %.0f replies, %.0f tool call(s), %.0f "
                    "compaction(s).\n",
                    json_get_text(report, "format"), json_get_number(report, "turns", 0),
                    json_get_number(report, "replies", 0), json_get_number(report, "calls", 0),
                    json_get_number(report, "compactions", 0));
    if (json_get_int(report, "damaged", 0))
        g_string_append_printf(out, "Skipped %.0f damaged record(s).\n",
                               json_get_number(report, "damaged", 0));
    const char *worked_in = json_get_string(report, "directory");
    if (worked_in && !text_equal(worked_in, directory))
        g_string_append_printf(out, "The session worked in %s. Resume it in that project.\n",
                               worked_in);
    g_string_append_printf(out, "To go on: stamina --resume %s\n", json_get_text(report, "id"));
    print_text(stderr, out->str);
    puts(json_get_text(report, "id"));
}

static int run(const struct command *self, int argc, char **argv)
{
    g_autoptr(options) options = options_parse_local(self, NULL, 1, 1, &argc, &argv);
    if (!options)
        return EXIT_USAGE;
    wait_catch_signals();
    /* This session is never written. It knows the tools, and what is secret in this project. */
    options->resume_latest = false;
    g_autoptr(GError) error = NULL;
    g_autoptr(session) session = session_open(options, frontend_batch(false), SESSION_READ, &error);
    if (!session)
        return cli_fail(EXIT_USAGE, "%s", error->message);
    read_gate_prepare();

    struct import_request request = {argv[1], options->directory, translate, session->tools};
    g_autoptr(cJSON) report = import_session(&request, &error);
    if (!report)
        return cli_fail(error_is(error, ERROR_INTERRUPTED) ? OUTCOME_INTERRUPTED : EXIT_USAGE, "%s",
                        error->message);
    sessions_remember(options->directory);
    if (options->json)
        print_json(report);
    else
        print_report(report, options->directory);
    return 0;
}

const struct command command_import = {
    .name = "import",
    .arguments = "FILE",
    .summary = "Import another agent's session, and print its new id",
    .details = "The format is found from the content:\n"
               "  Claude Code  ~/.claude/projects/PROJECT/ID.jsonl\n"
               "  Codex        ~/.codex/sessions/YEAR/MONTH/DAY/rollout-*.jsonl\n"
               "  OpenCode     what `opencode export ID > FILE` writes\n"
               "  pi           ~/.pi/agent/sessions/PROJECT/*.jsonl\n"
               "  ATIF         a trajectory, such as Harbor's agent/trajectory.json\n\n"
               "Example:\n"
               "  stamina --resume \"$(stamina import session.jsonl)\"",
    .run = run,
};
