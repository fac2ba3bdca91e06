#include "bench/command.h"
#include "bench/report/report.h"
#include "bench/runner/run.h"
#include "bench/sandbox/tree.h"

enum { TABLES_SHOWN = 3 }; /* survival, tokens and compaction */

/* The injected bugs give the tests something to catch, and the small window forces a compaction. */
static const char preset[] =
    "--model=sim --level=basic --turns=6 --context-window=16000 --sim=slip_rate=0.1 --watch";

static void print_scores(char *folder)
{
    g_autoptr(cJSON) report = report_new((char *[]){folder, NULL}, &default_scoring, NULL, NULL);
    if (!report)
        return;
    g_autoptr(cJSON) tables = report_tables(report);
    printf("\n%s\n", json_get_text(report, "notes.0"));
    const cJSON *table = json_first(tables);
    for (int i = 0; table && i < TABLES_SHOWN; i++, table = table->next) {
        g_autofree char *text = table_text(json_get(table, "rows"));
        printf("\n%s", text);
    }
}

static int run(const struct command *self, int argc, char **argv)
{
    g_autofree char *scratch = g_dir_make_tmp("stamina-demo-XXXXXX", NULL);
    if (!scratch)
        return cli_fail(RUN_BAD_SETUP, "cannot make a folder in %s.", g_get_tmp_dir());
    g_autofree char *quoted = g_shell_quote(scratch);
    g_autofree char *flags = g_strconcat(preset, " --out=", quoted, NULL);
    g_autoptr(study) study = study_parse(self, NULL, flags, argc, argv);
    int outcome = study ? study_run(study) : EXIT_USAGE;
    if (outcome == RUN_SCORED)
        print_scores(study->folder);
    tree_remove(scratch);
    return outcome;
}

const struct command bench_command_demo = {
    .name = "demo",
    .arguments = "[--out DIR]",
    .summary = "Watch Stamina play a short scenario on the simulated model",
    .details = "The flags are those of `run`. Without --out, nothing is kept.",
    .run = run,
};
