#include "context/replay/report.h"

#include "base/text.h"

#include <math.h>

enum { CHART_ROWS = 14, CHART_COLUMNS = 64 };

const char REPORT_HEADING[] =
    "                      Names          Lines    Your words             Bill in $\n"
    "Strategy  Budget   kept missed    kept missed  messages Compactions    all misses";

static const char explanation[] = {
#include "context/replay/explanation.md.inc"
};

/* Paths, names and values together. */
static double names_in(const cJSON *report, const char *member)
{
    const cJSON *counts = json_get(report, member);
    return json_get_number(counts, "paths", 0) + json_get_number(counts, "names", 0) +
           json_get_number(counts, "values", 0);
}

static double loss_of(const cJSON *report)
{
    return 100 * names_in(report, "missed") / MAX(names_in(report, "needed"), 1);
}

char *report_row(const cJSON *report)
{
    double budget = json_get_number(report, "budget", 0);
    double lines = json_get_number(report, "missed.lines", 0);
    int messages = json_get_int(report, "end.messages", 0);
    g_autofree char *name = text_one_line(json_get_text(report, "strategy"), 200);
    g_autofree char *size = !budget ? g_strdup("-")
                            : json_get(report, "automatic")
                                ? g_strdup("auto")
                                : g_strdup_printf("%.0fk", budget / 1000);
    if (json_get(report, "stopped"))
        return g_strdup_printf("%-9s %6s  stopped in turn %.0f: %s", name, size,
                               json_get_number(report, "end.turns", 0),
                               json_get_text(report, "stopped"));
    g_autofree char *whole = g_strdup_printf(
        "%d/%d", messages - cJSON_GetArraySize(json_get(report, "end.messages_dropped")), messages);
    return g_strdup_printf("%-9s %6s %5.1f%% %6.0f  %5.1f%% %6.0f %9s %11d %6.2f %6.2f", name, size,
                           100 - loss_of(report), names_in(report, "missed"),
                           100 - 100 * lines / MAX(json_get_number(report, "needed.lines", 0), 1),
                           lines, whole, cJSON_GetArraySize(json_get(report, "compactions")),
                           json_get_number(report, "cost", 0),
                           json_get_number(report, "miss_cost", 0));
}

struct chart {
    double most_loss, least_cost, most_cost;
    char cells[CHART_ROWS][CHART_COLUMNS];
    GHashTable *marks; /* strategy -> its letter */
    GString *legend;
};

/* The first letter of the strategy's name that no other has taken. */
static char mark_of(struct chart *chart, const char *strategy)
{
    char mark = (char)GPOINTER_TO_INT(g_hash_table_lookup(chart->marks, strategy));
    if (mark)
        return mark;
    g_autofree char *choices = g_strconcat(strategy, G_CSET_A_2_Z, NULL);
    for (const char *at = choices; *at && !mark; at++)
        if (g_ascii_isalpha(*at) && !strstr(chart->legend->str, (char[]){' ', ' ', *at, ' ', 0}))
            mark = *at;
    mark = mark ? mark : '?';
    g_hash_table_insert(chart->marks, (void *)strategy, GINT_TO_POINTER(mark));
    g_string_append_printf(chart->legend, "  %c %s", mark, strategy);
    return mark;
}

/* The height is the square root of the loss, so that the good strategies do not share one row. */
static void plot(struct chart *chart, const cJSON *report)
{
    double across = (json_get_number(report, "cost", 0) - chart->least_cost) /
                    MAX(chart->most_cost - chart->least_cost, 1e-9);
    double up = sqrt(loss_of(report) / chart->most_loss);
    char *cell = &chart->cells[lround(up * (CHART_ROWS - 1))][lround(across * (CHART_COLUMNS - 1))];
    char mark = mark_of(chart, json_get_text(report, "strategy"));
    *cell = *cell == ' ' || *cell == mark ? mark : '*';
}

static void append_cells(GString *out, const struct chart *chart)
{
    g_string_append(out, "\nNames missed\n");
    for (int row = CHART_ROWS; row-- > 0;) {
        g_autofree char *cells = g_strchomp(g_strndup(chart->cells[row], CHART_COLUMNS));
        g_string_append_printf(out, "%5.1f%% |%s\n",
                               chart->most_loss * pow(row / (CHART_ROWS - 1.0), 2), cells);
    }
    g_autofree char *axis = g_strnfill(CHART_COLUMNS, '-');
    g_autofree char *most = g_strdup_printf("$%.2f", chart->most_cost);
    g_string_append_printf(out, "%7s+%s\n%8s$%-*.2f%s%*s\n%6s%s  * several\n", "", axis, "",
                           CHART_COLUMNS / 2 - 3, chart->least_cost, "Bill", CHART_COLUMNS / 2 - 2,
                           most, "", chart->legend->str);
}

static void append_chart(GString *out, const cJSON *reports)
{
    g_autoptr(GPtrArray) finished = g_ptr_array_new();
    g_autoptr(GHashTable) marks = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) legend = g_string_new(NULL);
    struct chart chart = {.least_cost = G_MAXDOUBLE, .marks = marks, .legend = legend};
    json_foreach (report, reports) {
        if (json_get(report, "stopped"))
            continue;
        g_ptr_array_add(finished, report);
        chart.most_loss = MAX(chart.most_loss, loss_of(report));
        chart.least_cost = MIN(chart.least_cost, json_get_number(report, "cost", 0));
        chart.most_cost = MAX(chart.most_cost, json_get_number(report, "cost", 0));
    }
    if (finished->len < 2 || chart.most_loss == 0)
        return;
    memset(chart.cells, ' ', sizeof chart.cells);
    for (guint i = 0; i < finished->len; i++)
        plot(&chart, finished->pdata[i]);
    append_cells(out, &chart);
}

/* Once for each strategy, since its budgets mostly share the cause. */
static void append_fallbacks(GString *out, const cJSON *reports)
{
    g_autoptr(GHashTable) said = g_hash_table_new(g_str_hash, g_str_equal);
    json_foreach (report, reports) {
        const char *strategy = json_get_text(report, "strategy");
        json_foreach (compaction, json_get(report, "compactions"))
            if (json_get(compaction, "fallback") && g_hash_table_add(said, (void *)strategy))
                g_string_append_printf(out, "%s went on with no summary: %s.\n", strategy,
                                       json_get_text(compaction, "fallback"));
    }
}

/* Whether some strategies had a budget, and none of those reached it. */
static bool budgets_are_too_large(const cJSON *reports)
{
    bool any = false;
    json_foreach (report, reports) {
        if (json_get(report, "budget") && json_get(report, "compactions.0"))
            return false;
        any |= json_get(report, "budget") != NULL;
    }
    return any;
}

char *report_ending(const cJSON *reports)
{
    GString *out = g_string_new(NULL);
    append_chart(out, reports);
    g_string_append_printf(out, "\n%s", explanation);
    append_fallbacks(out, reports);
    if (budgets_are_too_large(reports))
        g_string_append(out, "No strategy had to compact this session. Try smaller --budgets.\n");
    return g_string_free(out, false);
}
