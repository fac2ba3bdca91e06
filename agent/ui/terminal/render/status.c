#include "agent/ui/terminal/render/status.h"

#include "agent/ui/terminal/render/styled.h"
#include "base/text.h"

enum part { MODEL, MODE, WINDOW, CACHE, TOKENS, COST, TURN, PARTS };
static const enum part least_needed_first[] = {TOKENS, TURN, CACHE, COST, MODEL};

void status_append_count(GString *out, double count)
{
    const char *unit = count >= 999500 ? "M" : count >= 1000 ? "k" : "";
    count /= *unit == 'M' ? 1e6 : *unit ? 1e3 : 1;
    bool whole = count >= 99.95 || (gint64)(count * 10 + 0.5) % 10 == 0;
    g_string_append_printf(out, "%.*f%s", whole ? 0 : 1, count, unit);
}

void status_append_duration(GString *out, gint64 seconds)
{
    int minutes = seconds / 60;
    if (minutes >= 60)
        g_string_append_printf(out, "%dh %02dm", minutes / 60, minutes % 60);
    else if (minutes)
        g_string_append_printf(out, "%dm %02ds", minutes, (int)(seconds % 60));
    else
        g_string_append_printf(out, "%ds", (int)seconds);
}

static void describe_usage(GString **parts, const cJSON *usage)
{
    double input = json_get_number(usage, "input", 0), cost = json_get_number(usage, "cost", -1);
    if (input <= 0)
        return;
    g_string_printf(parts[CACHE], "cache %.0f%%",
                    100 * json_get_number(usage, "cached", 0) / input);
    status_append_count(g_string_append(parts[TOKENS], "↑"), input);
    status_append_count(g_string_append(parts[TOKENS], " ↓"), json_get_number(usage, "output", 0));
    if (cost >= 0)
        g_string_printf(parts[COST], "$%.*f", cost < 0.1 ? 3 : 2, cost);
}

static void describe(GString **parts, const cJSON *status)
{
    g_autofree char *model = text_one_line(json_get_text(status, "model"), 40);
    g_string_assign(parts[MODEL], *model ? model : "no model");
    const char *mode = json_get_string(status, "mode");
    if (mode)
        g_string_printf(parts[MODE], "%s%s" PLAIN DIM, text_equal(mode, "ask") ? "" : PLAIN YELLOW,
                        mode);
    double window = json_get_number(status, "window", 0);
    if (window > 0) {
        double percent = 100 * json_get_number(status, "context", 0) / window;
        g_string_printf(parts[WINDOW], "%.0f%% of ", percent);
        status_append_count(parts[WINDOW], window);
    }
    describe_usage(parts, json_get(status, "usage"));
    if (json_get_int(status, "turn", 0) > 0)
        g_string_printf(parts[TURN], "turn %d", (int)json_get_int(status, "turn", 0));
}

static void join(GString *line, GString **parts)
{
    g_string_assign(line, DIM "  ");
    for (int i = 0, count = 0; i < PARTS; i++)
        if (parts[i]->len)
            g_string_append_printf(line, "%s%s", count++ ? " · " : "", parts[i]->str);
}

char *status_line(const cJSON *status, int width)
{
    GString *parts[PARTS], *line = g_string_new(NULL);
    for (int i = 0; i < PARTS; i++)
        parts[i] = g_string_new(NULL);
    describe(parts, status);
    join(line, parts);
    for (size_t i = 0; i < G_N_ELEMENTS(least_needed_first); i++) {
        if (styled_width(line->str, NULL) <= width)
            break;
        g_string_truncate(parts[least_needed_first[i]], 0);
        join(line, parts);
    }
    for (int i = 0; i < PARTS; i++)
        g_string_free(parts[i], true);
    return g_string_free(line, false);
}
