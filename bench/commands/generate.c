#include "base/error.h"
#include "bench/command.h"
#include "bench/scenario/choice.h"
#include "bench/scenario/dag.h"

enum { DEFAULT_TURNS = 100 };

/* Without fsync, which would take longer than all the rest. Takes `text`. */
static bool save(const char *folder, const char *name, char *text, GError **error)
{
    g_autofree char *owned = text;
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    if (g_mkdir_with_parents(parent, 0777) != 0)
        return error_set_errno(error, "cannot make %s", parent);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0666, error);
}

static char *print_take(cJSON *json, char *(*print)(const cJSON *))
{
    g_autoptr(cJSON) owned = json;
    g_autofree char *text = print(owned);
    return g_strconcat(text, "\n", NULL);
}

static bool save_turn(const struct scenario *drawn, int number, const char *out, GError **error)
{
    const struct turn *turn = scenario_turn(drawn, number);
    g_autofree char *folder = g_strdup_printf("%s/turn-%03d", out, number);
    g_autofree char *title = g_strdup_printf("The %s API at turn %d", drawn->domain, number);
    return save(folder, "prompt.md", g_strdup(turn->prompt), error) &&
           save(folder, "schema.json", print_take(schema_to_json(&turn->schema), json_print),
                error) &&
           save(folder, "openapi.json",
                print_take(schema_to_openapi(&turn->schema, title), json_print), error);
}

/* Each unit's text, where LoopsBench keeps it. A JSON string is a YAML scalar too. */
static bool save_units(const struct scenario *task, const char *out, GError **error)
{
    const struct turn *turn = scenario_turn(task, 0);
    for (int i = 0; i < turn->change_count; i++) {
        const char *id = dag_unit_id(&turn->changes[i]);
        g_autofree char *name = g_strdup_printf("requirements/%s.yaml", id);
        g_autofree char *text = print_take(json_string(turn->changes[i].sentence), json_print);
        if (!save(out, name, g_strdup_printf("id: %s\nrequirement: %s", id, text), error))
            return false;
    }
    return save(out, "unit_dag.json", print_take(dag_to_json(task), json_print_indented), error);
}

static bool save_all(const struct scenario *drawn, const char *out, GError **error)
{
    if (!save(out, "README.md", scenario_readme(drawn), error) ||
        !save(out, "scenario.json", print_take(scenario_to_json(drawn), json_print_indented),
              error))
        return false;
    for (int turn = 0; turn <= drawn->options.turns; turn++)
        if (!save_turn(drawn, turn, out, error))
            return false;
    return !drawn->options.dag || save_units(drawn, out, error);
}

static bool is_free(const char *out)
{
    g_autoptr(GDir) folder = g_dir_open(out, 0, NULL);
    return !folder || !g_dir_read_name(folder);
}

static int run(const struct command *self, int argc, char **argv)
{
    g_auto(scenario_choice) choice;
    scenario_choice_init(&choice);
    g_autofree char *out = NULL;
    int turns = DEFAULT_TURNS;
    const GOptionEntry options[] = {
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &out, "The folder to write", "DIR"},
        {"turns", 0, 0, G_OPTION_ARG_INT, &turns, "Turns after turn 0 (100)", "N"},
        {0},
    };
    if (!cli_parse(self, options, choice.options, 0, 0, &argc, &argv))
        return EXIT_USAGE;
    if (!out || !*out)
        return cli_fail(EXIT_USAGE, "say where to write, with --out DIR");
    if (!is_free(out))
        return cli_fail(EXIT_USAGE, "%s is not empty: remove it, or give --out a new folder", out);

    g_autoptr(GError) error = NULL;
    g_autoptr(scenario) drawn =
        scenario_choice_open(&choice, choice.dag || choice.path ? 0 : turns, &error);
    if (!drawn)
        return cli_fail(EXIT_USAGE, "%s", error->message);
    if (!save_all(drawn, out, &error))
        return cli_fail(EXIT_FAILURE, "%s", error->message);
    printf("Wrote turns 0 to %d of a %s API to %s\n", drawn->options.turns, drawn->domain, out);
    return 0;
}

const struct command bench_command_generate = {
    .name = "generate",
    .arguments = "--out DIR",
    .summary = "Write a scenario: each turn's prompt, schema and OpenAPI document",
    .details = "Example:\n  stamina-bench generate --seed 7 --turns 100 --out scenario-7",
    .run = run,
};
