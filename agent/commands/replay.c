#include "context/replay/replay.h"
#include "agent/command.h"
#include "agent/model/model.h"
#include "agent/session/compact.h"
#include "agent/ui/cli/batch.h"
#include "agent/ui/cli/print.h"
#include "base/error.h"
#include "base/text.h"
#include "base/wait.h"
#include "context/replay/report.h"

#define USUAL_ARMS "schema,mask,truncate,empty,noise"
#define USUAL_BUDGETS "16k,32k,64k,128k,auto"

enum { USUAL_WINDOW = 200000, LEAST_BUDGET = 2000, MOST_BUDGET = 100000000 };

/* For a model that has no list price. */
static const struct prices usual_prices = {3, 0.3, 3.75, 15};

struct comparison {
    char **arms;
    GArray *budgets; /* gint64; with none, the threshold that the settings give */
    double at_share; /* as configured */
    gboolean summarise;
    bool json;
    struct replay_trial trial;
    cJSON *reports;
};

static bool play(struct comparison *self, GError **error)
{
    cJSON *report = replay_run(&self->trial, error);
    if (!report)
        return false;
    json_append(self->reports, report);
    if (self->json) {
        print_json(report);
    } else {
        g_autofree char *row = report_row(report);
        print_text(stdout, row);
    }
    return true;
}

/* Budgets past the window's limit would all give the same row, so only the first is played. */
static bool play_arm(struct comparison *self, const char *arm, GError **error)
{
    struct compaction *compaction = &self->trial.compaction;
    compaction->settings.strategy = arm;
    if (!self->budgets->len || text_is_among(arm, "none|" REPLAY_RECORDED))
        return play(self, error);
    bool was_full = false;
    for (guint i = 0; i < self->budgets->len; i++) {
        compaction->settings.at_tokens = g_array_index(self->budgets, gint64, i);
        bool is_automatic = compaction->settings.at_tokens == COMPACT_AUTOMATICALLY;
        compaction->settings.at_share = is_automatic ? self->at_share : 0;
        bool is_full = compaction->settings.at_tokens >= compaction->limit;
        if (!(is_full && was_full) && !play(self, error))
            return false;
        was_full |= is_full;
    }
    return true;
}

static void prepare_trial(struct replay_trial *trial, struct session *session)
{
    const cJSON *setup = history_setup(session->history);
    struct catalog_entry known = catalog_find("", json_get_text(setup, "model"));
    struct prices prices =
        model_prices(session->config, known.prices.input ? known.prices : usual_prices);
    gint64 window = config_integer(session->config, "model.context_window");
    gint64 max_output = config_integer(session->config, "model.max_output");
    if (!window)
        window = json_get_int(history_state(session->history, MODEL_KEY), "window",
                              known.window ? known.window : USUAL_WINDOW);
    *trial = (struct replay_trial){
        session->history,
        .prices = {prices.cached, MAX(prices.cache_write, prices.input), prices.output},
        .compaction =
            session_compaction_for(session, NULL, window, max_output ? max_output : window)};
}

static int compare(struct comparison *self, struct session *session)
{
    if (!history_turns(session->history))
        return cli_fail(EXIT_USAGE, "that session has no reply to replay");
    const char *directory = json_get_string(history_setup(session->history), "directory");
    prepare_trial(&self->trial, session);
    g_autoptr(needs) needs =
        needs_find(session->history, directory ? directory : self->trial.compaction.directory);
    g_autoptr(cJSON) reports = self->reports = json_array(NULL);
    g_autoptr(GError) error = NULL;
    self->trial.needs = needs;
    self->at_share = self->trial.compaction.settings.at_share;
    if (!self->summarise)
        self->trial.compaction.summarise = NULL;
    if (!self->json)
        puts(REPORT_HEADING);
    for (char **arm = self->arms; *arm; arm++)
        if (!play_arm(self, *arm, &error))
            return cli_fail(OUTCOME_INTERRUPTED, "%s", error->message);
    if (!self->json) {
        const struct replay_prices *prices = &self->trial.prices;
        g_autofree char *ending = report_ending(reports);
        print_text(stdout, ending);
        printf("Dollars for a million tokens: %g cached, %g new, %g of output.\n", prices->cached,
               prices->cache_write, prices->output);
    }
    return 0;
}

/* Here --compaction is a list, which the config would refuse. */
static char **take_arms(struct options *options, GError **error)
{
    static const char key[] = "compaction.strategy=";
    g_autofree char *list = g_strdup(USUAL_ARMS "," REPLAY_RECORDED);
    for (guint i = 0; i < options->settings->len;) {
        if (g_str_has_prefix(options->settings->pdata[i], key)) {
            text_assign(&list, (char *)options->settings->pdata[i] + strlen(key));
            g_ptr_array_remove_index(options->settings, i);
        } else {
            i++;
        }
    }
    g_auto(GStrv) arms = g_strsplit(*list ? list : " ", ",", 0);
    for (char **arm = arms; *arm; arm++)
        if (!text_is_among(g_strstrip(*arm), REPLAY_CONTROLS "|" REPLAY_RECORDED) &&
            !compaction_check_strategy(*arm, error))
            return NULL;
    return g_steal_pointer(&arms);
}

static bool parse_budgets(GArray *budgets, const char *list, GError **error)
{
    g_auto(GStrv) words = g_strsplit(list, ",", 0);
    for (char **word = words; *word; word++) {
        if (text_equal(g_strstrip(*word), "auto")) {
            g_array_append_vals(budgets, &(gint64){COMPACT_AUTOMATICALLY}, 1);
            continue;
        }
        char *end;
        double number = g_ascii_strtod(*word, &end);
        bool is_thousands = g_ascii_tolower(*end) == 'k';
        number *= is_thousands ? 1000 : 1;
        if (end[is_thousands] || !(number >= LEAST_BUDGET && number <= MOST_BUDGET))
            return error_set(error,
                             "--budgets: \"%s\" is not a number of tokens from %d to %d. Write a "
                             "list such as " USUAL_BUDGETS,
                             *word, LEAST_BUDGET, MOST_BUDGET);
        g_array_append_vals(budgets, &(gint64){(gint64)number}, 1);
    }
    return true;
}

/* A window or a threshold on the command line asks for that one setting, and not for a range. */
static bool sets_a_size(const struct options *options)
{
    for (guint i = 0; i < options->settings->len; i++)
        if (g_str_has_prefix(options->settings->pdata[i], "model.context_window=") ||
            g_str_has_prefix(options->settings->pdata[i], "compaction.at_"))
            return true;
    return false;
}

static int run(const struct command *self, int argc, char **argv)
{
    g_autofree char *list = NULL;
    g_autoptr(GArray) budgets = g_array_new(false, false, sizeof(gint64));
    struct comparison comparison = {.budgets = budgets};
    const GOptionEntry own[] = {
        {"budgets", 0, 0, G_OPTION_ARG_STRING, &list,
         "Compact at each of these sizes (" USUAL_BUDGETS ")", "LIST"},
        {"summarise", 0, 0, G_OPTION_ARG_NONE, &comparison.summarise,
         "Have the model write the summaries, which costs money"},
        {0},
    };
    g_autoptr(options) options = options_parse(self, own, 0, 1, &argc, &argv);
    if (!options)
        return EXIT_USAGE;
    if (argc > 1)
        text_assign(&options->resume, argv[1]);
    options->resume_latest = !options->resume;
    if (!list)
        list = g_strdup(sets_a_size(options) ? "" : USUAL_BUDGETS);
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) arms = comparison.arms = take_arms(options, &error);
    if (!arms || !parse_budgets(budgets, list, &error))
        return cli_fail(EXIT_USAGE, "%s", error->message);
    comparison.json = options->json;
    wait_catch_signals();
    g_autoptr(session) session = session_open(options, frontend_batch(false), SESSION_READ, &error);
    return session ? compare(&comparison, session) : cli_fail(EXIT_USAGE, "%s", error->message);
}

const struct command command_replay = {
    .name = "replay",
    .arguments = "[ID]",
    .summary = "Score compaction strategies on a past session",
    .details = "It measures what each keeps in view and what it costs. It runs no tools, and\n"
               "needs no model. By default it tries " USUAL_ARMS " and the\n"
               "session's own compactions, " REPLAY_RECORDED ".\n\n"
               "Examples:\n"
               "  stamina replay --compaction schema,truncate --budgets 32k,64k\n"
               "  stamina replay --compaction schema,summary --context-window 32000 --summarise",
    .run = run,
};
