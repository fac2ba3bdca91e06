#include "base/error.h"
#include "base/text.h"
#include "base/wait.h"
#include "bench/command.h"
#include "bench/mine/miner.h"
#include "bench/sandbox/tree.h"

#include <glib/gstdio.h>

enum { REPEATS_LIMIT = 100 };

static const char usual_test_files[] =
    "(^|/)((tests?|specs?|e2e|test[-_]?data|__(tests|snapshots|mocks|fixtures)__)/"
    "|(test[-_][^/]+|[^/]+[-_.](test|spec)s?\\.[^/]+|tests?\\.(py|[cm]?js|ts|rs)|conftest\\.py"
    "|\\.?pytest\\.ini|\\.mocharc[^/]*|(jest|vitest)\\.(config|setup)\\.\\w+)$)";

typedef struct mine_flags {
    struct mine_options options;
    char **mounts, **variables;
    gboolean network;
} mine_flags;

static void mine_flags_clear(struct mine_flags *flags)
{
    g_free(flags->options.range);
    g_free(flags->options.command);
    g_free(flags->options.test_files);
    g_free(flags->options.reword);
    g_free(flags->options.image);
    g_free(flags->options.out);
    g_strfreev(flags->mounts);
    g_strfreev(flags->variables);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(mine_flags, mine_flags_clear)

static bool is_free(const char *path)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    return folder ? !g_dir_read_name(folder) : !g_file_test(path, G_FILE_TEST_EXISTS);
}

static bool check_flags(const struct mine_flags *flags, GError **error)
{
    const struct mine_options *options = &flags->options;
    if (text_is_blank(options->range) || text_is_blank(options->command) ||
        text_is_blank(options->out))
        return error_set(error, "give --range A..B, --test COMMAND and --out DIR");
    if (options->repeats < 2 || options->repeats > REPEATS_LIMIT)
        return error_set(error, "--repeats takes a number from 2 to %d", REPEATS_LIMIT);
    if (options->timeout < 1)
        return error_set(error, "--timeout takes a number of seconds, 1 or more");
    if (!is_free(options->out))
        return error_set(error, "%s is not an empty folder: give --out a new one", options->out);
    return true;
}

static cJSON *list_of(char **words)
{
    cJSON *list = json_array(NULL);
    for (; words && *words; words++)
        json_append(list, json_string(*words));
    return list;
}

/* This process keeps its network, for --reword and for git. The tests get none. */
static struct sandbox *open_sandbox(const struct miner *miner, const struct mine_flags *flags,
                                    GError **error)
{
    g_autoptr(cJSON) settings =
        json_object("mount", list_of(flags->mounts), "env", list_of(flags->variables), "network",
                    json_bool(true), NULL);
    if (!sandbox_settings_check(settings, error))
        return NULL;
    g_autoptr(sandbox) box = sandbox_new(miner->scratch, miner->scratch, settings, error);
    if (!box)
        return NULL;
    box->offline = !flags->network;
    sandbox_hide(box, miner->range->top);
    return sandbox_check(box, "bash", error) ? g_steal_pointer(&box) : NULL;
}

static void print_flag(const char *flag, const char *value)
{
    g_autofree char *quoted =
        pattern_occurs("^[\\w./=:-]+$", value) ? g_strdup(value) : g_shell_quote(value);
    g_autofree char *safe = text_for_terminal(quoted);
    printf(" %s %s", flag, safe);
}

static void print_left_out(const struct miner *miner)
{
    int flaky = 0, in_source = 0, red_steps = 0;
    for (guint i = 0; i < miner->tests->len; i++) {
        flaky += ((struct known_test *)miner->tests->pdata[i])->flaky;
        in_source += ((struct known_test *)miner->tests->pdata[i])->in_source;
    }
    for (guint i = 0; i < miner->steps->len; i++)
        red_steps += !g_array_index(miner->steps, struct mined_step, i).run->green;
    if (flaky)
        printf("Tests left out as flaky, and listed in task.toml: %d\n", flaky);
    if (in_source)
        printf("Tests left out because they are written in source files: %d\n", in_source);
    if (red_steps)
        printf("Steps at which the commit itself fails a test, which is left out there: %d\n"
               "Harbor goes by the command's exit status, so only stamina-bench can judge those.\n",
               red_steps);
}

static void print_summary(const struct miner *miner, const struct mine_flags *flags)
{
    guint commits = miner->range->commits->len - 1;
    printf("\nWrote %u step%s from %u commit%s, after %u runs of the tests.\n", miner->steps->len,
           miner->steps->len == 1 ? "" : "s", commits, commits == 1 ? "" : "s",
           g_hash_table_size(miner->runs));
    print_left_out(miner);
    printf("To check that the reference passes every step and no work passes none:\n"
           "  stamina-bench run --agent oracle,nop --keep-going --retries 0 --out check");
    const char *out = flags->options.out;
    g_autofree char *task = g_strconcat(strchr(out, '/') ? "" : "./", out, NULL);
    print_flag("--task", task);
    for (char **mount = flags->mounts; mount && *mount; mount++)
        print_flag("--mount", *mount);
    for (char **variable = flags->variables; variable && *variable; variable++)
        print_flag("--env", *variable);
    puts(flags->network ? " --network" : "");
}

/* The task is made in the scratch folder, so --out holds all of it or nothing. */
static bool write_task(const struct miner *miner, const char *out, GError **error)
{
    g_autofree char *draft = g_build_filename(miner->scratch, "task", NULL);
    return output_task(miner, draft, error) &&
           (g_rename(draft, out) == 0 || error_set_errno(error, "cannot write %s", out));
}

static bool mine(const char *repository, const struct mine_flags *flags, const char *scratch,
                 const char *out, GError **error)
{
    const struct mine_options *options = &flags->options;
    g_autoptr(commit_range) commits =
        range_open(repository, options->range, options->test_files, scratch, error);
    struct miner miner = {.options = options, .range = commits, .scratch = scratch};
    g_autoptr(sandbox) box = commits ? open_sandbox(&miner, flags, error) : NULL;
    if (!box)
        return false;
    g_autoptr(GArray) steps = g_array_new(false, false, sizeof(struct mined_step));
    miner.box = box;
    miner.steps = steps;
    suite_runs_init(&miner);
    bool written = steps_choose(&miner, error) && write_task(&miner, out, error);
    if (written)
        print_summary(&miner, flags);
    suite_runs_clear(&miner);
    return written;
}

static bool mine_beside_out(const char *repository, const struct mine_flags *flags, GError **error)
{
    g_autofree char *out = realpath(flags->options.out, NULL) ?: path_from_user(flags->options.out);
    g_autofree char *parent = g_path_get_dirname(out);
    g_autofree char *scratch = g_strconcat(out, ".mining-XXXXXX", NULL);
    if (g_mkdir_with_parents(parent, 0755) != 0 || !g_mkdtemp(scratch))
        return error_set_errno(error, "cannot write in %s", parent);
    bool written = mine(repository, flags, scratch, out, error);
    tree_remove(scratch);
    return written;
}

static int run(const struct command *self, int argc, char **argv)
{
    g_auto(mine_flags) flags = {.options = {.repeats = 3, .timeout = 600}};
    struct mine_options *options = &flags.options;
    const GOptionEntry entries[] = {
        {"range", 0, 0, G_OPTION_ARG_STRING, &options->range, "The commits; the task starts at A",
         "A..B"},
        {"test", 0, 0, G_OPTION_ARG_STRING, &options->command, "Runs the tests and names each one",
         "COMMAND"},
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &options->out, "The task folder to write", "DIR"},
        {"test-files", 0, 0, G_OPTION_ARG_STRING, &options->test_files,
         "The paths that belong to the tests (the usual ones)", "REGEX"},
        {"repeats", 0, 0, G_OPTION_ARG_INT, &options->repeats,
         "Runs on each side of a step, to find flaky tests (3)", "N"},
        {"timeout", 0, 0, G_OPTION_ARG_INT, &options->timeout, "For one run (600)", "SECONDS"},
        {"reword", 0, 0, G_OPTION_ARG_STRING, &options->reword,
         "Asks a model to reword each request, from stdin to stdout", "COMMAND"},
        {"image", 0, 0, G_OPTION_ARG_STRING, &options->image,
         "For Harbor: an image with the toolchain (buildpack-deps)", "NAME"},
        {"mount", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags.mounts,
         "Show the tests this too, read-only", "PATH"},
        {"env", 0, 0, G_OPTION_ARG_STRING_ARRAY, &flags.variables, "Add to their environment",
         "NAME=VALUE"},
        {"network", 0, 0, G_OPTION_ARG_NONE, &flags.network, "Let them reach the network"},
        {0},
    };
    if (!cli_parse(self, entries, NULL, 1, 1, &argc, &argv))
        return EXIT_USAGE;
    options->test_files = options->test_files ?: g_strdup(usual_test_files);
    options->image = options->image ?: g_strdup("buildpack-deps");

    g_autoptr(GError) error = NULL;
    wait_catch_signals();
    if (check_flags(&flags, &error) && mine_beside_out(argv[1], &flags, &error))
        return 0;
    return wait_interrupted() ? cli_fail(EXIT_INTERRUPTED, "interrupted; nothing was written")
                              : cli_fail(EXIT_USAGE, "%s", error->message);
}

const struct command bench_command_mine = {
    .name = "mine",
    .arguments = "REPO --range A..B --test COMMAND --out DIR",
    .summary = "Make a task folder from a git history, with a step for each tested change",
    .details =
        "Example:\n"
        "  stamina-bench mine . --range v1.0..main --test 'python3 -m pytest -v' --out task\n"
        "  stamina-bench run --task ./task --agent oracle,nop --out check",
    .run = run,
};
