/* A study with an arm for each agent and each kind of fault, shown as a matrix. */
#include "base/error.h"
#include "base/text.h"
#include "bench/command.h"
#include "bench/report/cause.h"
#include "bench/report/report.h"
#include "bench/runner/record.h"
#include "bench/runner/run.h"

/* One turn of changes to a working server, with no retry. The time limit lets an agent wait for a
 * tool's usual timeout of two minutes. */
#define PRESET                                                                                     \
    "--model sim --level basic --prebuilt --turns 1 --retries 0 --restarts 0 --timeout 240"

static char **all_kinds(void)
{
    g_autoptr(GStrvBuilder) kinds = g_strv_builder_new();
    for (size_t i = 0; sim_fault_name(i); i++)
        g_strv_builder_add(kinds, sim_fault_name(i));
    return g_strv_builder_end(kinds);
}

/* Kind by kind, as the rows will be. */
static bool multiply_arms(struct study *study, const GPtrArray *agents, char **kinds,
                          GError **error)
{
    study->arms = arms_empty();
    for (; *kinds; kinds++) {
        g_autofree char *assignment = g_strconcat("fault=", *kinds, NULL);
        for (guint i = 0; i < agents->len; i++) {
            const struct arm *agent = agents->pdata[i];
            g_autofree char *name = g_strjoin(".", agent->name, *kinds, NULL);
            g_autoptr(cJSON) settings = json_copy(agent->settings);
            json_append(json_get(settings, "sim"), json_string(assignment));
            if (!arms_add(study->arms, name, settings, error))
                return false;
        }
    }
    return true;
}

static char *describe_cell(const struct study *study, const struct arm *arm, int *finished,
                           int *met)
{
    g_autoptr(cJSON) counts = json_object(NULL);
    json_foreach (seed, study->seeds) {
        g_autofree char *path = study_path(study, arm, seed->valueint, RECORD_NAME);
        g_autoptr(cJSON) record = record_read(path, NULL);
        const char *outcome = fault_outcome(record);
        tally(counts, outcome ? outcome : "-", 1);
        *met += outcome != NULL;
        *finished += text_equal(outcome, "finished");
    }
    GString *cell = g_string_new(NULL);
    json_foreach (count, counts) {
        g_string_append_printf(cell, "%s%s", cell->len ? ", " : "", count->string);
        if (counts->child->next)
            g_string_append_printf(cell, " %.0f", count->valuedouble);
    }
    return g_string_free(cell, false);
}

static void print_matrix(const struct study *study, const GPtrArray *agents, char **kinds)
{
    g_autoptr(cJSON) rows = json_array(json_array(json_string("fault"), NULL), NULL);
    for (char **kind = kinds; *kind; kind++)
        json_append(rows, json_array(json_string(*kind), NULL));
    cJSON *totals = json_append(rows, json_array(json_string("runs finished"), NULL));
    for (guint column = 0; column < agents->len; column++) {
        int finished = 0, met = 0;
        guint index = column;
        json_append(rows->child, json_string(((struct arm *)agents->pdata[column])->name));
        for (cJSON *row = rows->child->next; row != totals; row = row->next, index += agents->len)
            json_append(row, json_string_take(
                                 describe_cell(study, study->arms->pdata[index], &finished, &met)));
        json_append(totals, json_string_take(g_strdup_printf("%d of %d", finished, met)));
    }
    g_autofree char *table = table_text(rows);
    printf("SIMULATED MODEL. A dash means that the fault was never injected.\n\n%s", table);
}

static int run(const struct command *self, int argc, char **argv)
{
    g_auto(GStrv) kinds = NULL;
    const GOptionEntry options[] = {
        {"fault", 0, 0, G_OPTION_ARG_STRING_ARRAY, &kinds, "Only this kind (all)", "KIND"},
        {0},
    };
    g_autoptr(study) study = study_parse(self, options, PRESET, argc, argv);
    if (!study)
        return EXIT_USAGE;
    if (study->trunk)
        return cli_fail(EXIT_USAGE, "--fork-at goes with `run`");
    if (!kinds)
        kinds = all_kinds();
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) agents = study->arms;
    if (!multiply_arms(study, agents, kinds, &error))
        return cli_fail(EXIT_USAGE, "%s", error->message);
    int outcome = study_run(study);
    if (outcome == RUN_SCORED)
        print_matrix(study, agents, kinds);
    return outcome;
}

const struct command bench_command_faults = {
    .name = "faults",
    .arguments = "--out DIR [--agent NAME,NAME...]",
    .summary = "Show how each agent copes with each fault of the simulated model",
    .details = "The flags are those of `run`, but the defaults are\n  " PRESET,
    .run = run,
};
