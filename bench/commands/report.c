#include "bench/report/report.h"
#include "base/error.h"
#include "base/file.h"
#include "bench/command.h"

#include <math.h>

static bool parse_prices(const char *text, struct prices *prices, GError **error)
{
    double *slots[] = {&prices->uncached, &prices->cached, &prices->output, &prices->cache_write};
    g_auto(GStrv) words = g_strsplit(text, ",", -1);
    size_t count = g_strv_length(words);
    bool valid = count == 3 || count == 4;
    for (size_t i = 0; valid && i < count; i++) {
        char *end = NULL;
        *slots[i] = g_ascii_strtod(g_strstrip(words[i]), &end);
        valid = end != words[i] && !*end && isfinite(*slots[i]) && *slots[i] >= 0;
    }
    if (count == 3)
        prices->cache_write = prices->uncached;
    return valid || error_set(error, "--prices takes the prices of a million uncached, cached and "
                                     "output tokens, and perhaps of cache writes: 3,0.3,15,3.75");
}

static bool write_take(const char *folder, const char *name, char *text, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL), *owned = text;
    return file_write(path, owned, -1, 0644, error);
}

static int run(const struct command *self, int argc, char **argv)
{
    g_autofree char *price_list = NULL, *baseline = NULL, *out = NULL;
    struct scoring scoring = default_scoring;
    const GOptionEntry options[] = {
        {"baseline", 0, 0, G_OPTION_ARG_STRING, &baseline, "The arm to compare with (the first)",
         "ARM"},
        {"prices", 0, 0, G_OPTION_ARG_STRING, &price_list,
         "For a million tokens of each kind (1,0.1,5,1.25)", "IN,CACHED,OUT[,WRITE]"},
        {"turns", 0, 0, G_OPTION_ARG_INT, &scoring.last_turn, "Score only up to this turn", "N"},
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &out, "Where the files go (the first DIR)", "DIR"},
        {0},
    };
    if (!cli_parse(self, options, NULL, 1, G_MAXINT, &argc, &argv))
        return EXIT_USAGE;
    g_autoptr(GError) error = NULL;
    if (scoring.last_turn < 0)
        return cli_fail(EXIT_USAGE, "--turns cannot be negative");
    if (price_list && !parse_prices(price_list, &scoring.prices, &error))
        return cli_fail(EXIT_USAGE, "%s", error->message);
    g_autoptr(cJSON) report = report_new(argv + 1, &scoring, baseline, &error);
    if (!report)
        return cli_fail(EXIT_USAGE, "%s", error->message);

    g_autofree char *text = report_text(report);
    fputs(text, stdout);
    fflush(stdout);
    const char *folder = out ? out : argv[1];
    if (!write_take(folder, "report.csv", report_csv(report), &error) ||
        !write_take(folder, "report.json", json_print(report), &error) ||
        !write_take(folder, "report.html", report_html(report), &error))
        return cli_fail(1, "%s. Choose another folder with --out.", error->message);
    fprintf(stderr, "\nWrote report.html, report.csv and report.json in %s\n", folder);
    return 0;
}

const struct command bench_command_report = {
    .name = "report",
    .arguments = "DIR...",
    .summary = "Score the results of runs, and compare their arms",
    .run = run,
};
