#include "bench/runner/settings.h"

#include "base/error.h"
#include "base/text.h"
#include "bench/runner/prices.h"
#include "bench/tasks/task.h"

enum kind {
    SWITCH,
    COUNT,
    CHOICE, /* one of the words that `value` joins with bars */
    TEXT,
    NAMES, /* text that repeated flags join with commas */
    LIST,
};

struct setting {
    const char *flag;
    enum kind kind;
    const char *value, *fallback, *help;
    int least, most;
    bool local; /* bears on no score, as where things are on this machine */
};

struct flag_value {
    char **words;
    gboolean on;
};

static const struct setting table[] = {
    {"agent", NAMES, "NAME|FILE", "stamina",
     "The agent (stamina). Several make an arm each; oracle and nop need no model"},
    {"model", TEXT, "sim|NAME", NULL, "The model; sim is the simulated one"},
    {"base-url", TEXT, "URL", NULL, "Its service, such as http://localhost:8000/v1", .local = true},
    {"api", CHOICE, "chat|anthropic|responses", "chat", "The service's wire format (chat)"},
    {"key-env", TEXT, "VARIABLE", NULL, "The variable that holds its key", .local = true},
    {"context-window", COUNT, "N", NULL, "Tokens that the model can hold", 4000, 100000000},
    {"max-output", COUNT, "N", NULL, "Tokens in one reply", 100, 10000000},
    {"prices", TEXT, PRICES_FORM, NULL, "Its dollars for a million tokens", .local = true},
    {"sim", LIST, "KEY=VALUE", NULL, "A setting of the simulated model"},
    {"task", TEXT, "turns|dag|./DIR", "turns",
     "A changing specification, a graph of units, or a task folder (turns)"},
    {"level", CHOICE, "hard|basic", NULL, "Of a generated scenario (hard)"},
    {"turns", COUNT, "N", NULL, "Turns after the first (100, or all of a folder's)", 0,
     TURNS_LIMIT},
    {"retries", COUNT, "N", "2", "Further attempts at a failed turn (2)", 0, 100},
    {"keep-going", SWITCH, NULL, NULL, "After a failed turn, go on from the reference solution"},
    {"rounds", COUNT, "N", "3", "With --task dag: rounds; 1 is no outer loop (3)", 1, 100},
    {"scenario", TEXT, "FILE", NULL, "A saved scenario.json to play on every seed", .local = true},
    {"feedback", CHOICE, "minimal|names|detailed", "detailed", "What a retry is told (detailed)"},
    {"language", CHOICE, "python|javascript|rust", "python", "Of the server (python)"},
    {"no-rules", SWITCH, NULL, NULL, "Leave out the standing rules"},
    {"prebuilt", SWITCH, NULL, NULL, "Do turn 0 for the agent, with the reference solution"},
    {"visible-tests", SWITCH, NULL, NULL, "Give the agent a command that runs the tests"},
    {"restarts", COUNT, "N", "10", "Times that a crashed agent is resumed in a turn (10)", 0, 1000},
    {"timeout", COUNT, "SECONDS", "1800", "For one attempt (1800)", 1, 1000000},
    {"network", SWITCH, NULL, NULL, "Let the agent reach the network, to install packages"},
    {"mount", LIST, "PATH", NULL, "Show the agent this too, read-only", .local = true},
    {"env", LIST, "NAME=VALUE", NULL, "Add to its environment", .local = true},
    {"no-sandbox", SWITCH, NULL, NULL, "Run the agent and its code as you, with no namespaces"},
};

static char *key_of(const struct setting *setting)
{
    return g_strdelimit(g_strdup(setting->flag), "-", '_');
}

static bool set_count(cJSON *settings, const struct setting *setting, const char *word,
                      GError **error)
{
    g_autofree char *key = key_of(setting);
    gint64 count = 0;
    if (!g_ascii_string_to_signed(word, 10, setting->least, setting->most, &count, NULL))
        return error_set(error, "--%s takes a whole number from %d to %d, not \"%s\"",
                         setting->flag, setting->least, setting->most, word);
    json_set(settings, key, json_number((double)count));
    return true;
}

static bool set_choice(cJSON *settings, const struct setting *setting, const char *word,
                       GError **error)
{
    g_autofree char *key = key_of(setting), *lower = g_ascii_strdown(word, -1);
    if (!text_is_among(lower, setting->value))
        return error_set(error, "--%s takes %s, not \"%s\"", setting->flag, setting->value, word);
    json_set(settings, key, json_string(lower));
    return true;
}

static bool set_words(cJSON *settings, const struct setting *setting, char **words, GError **error)
{
    g_autofree char *key = key_of(setting);
    const char *last = words[g_strv_length(words) - 1];
    switch (setting->kind) {
    case COUNT:
        return set_count(settings, setting, last, error);
    case CHOICE:
        return set_choice(settings, setting, last, error);
    case NAMES:
        return json_set(settings, key, json_string_take(g_strjoinv(",", words)));
    case LIST:
        for (; *words; words++)
            json_append(json_get(settings, key), json_string(*words));
        return true;
    default:
        return json_set(settings, key, json_string(last));
    }
}

cJSON *settings_defaults(void)
{
    cJSON *settings = json_object("arguments", json_array(NULL), NULL);
    for (const struct setting *setting = table; setting < table + G_N_ELEMENTS(table); setting++) {
        g_autofree char *key = key_of(setting);
        if (setting->fallback)
            set_words(settings, setting, (char *[]){(char *)setting->fallback, NULL}, NULL);
        else if (setting->kind == SWITCH || setting->kind == LIST)
            json_set(settings, key, setting->kind == LIST ? json_array(NULL) : json_bool(false));
    }
    return settings;
}

struct settings_flags *settings_flags_new(void)
{
    struct settings_flags *flags = g_new(struct settings_flags, 1);
    flags->options = g_new0(GOptionEntry, G_N_ELEMENTS(table) + 1);
    flags->values = g_new0(struct flag_value, G_N_ELEMENTS(table));
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
        bool is_switch = table[i].kind == SWITCH;
        flags->options[i] = (GOptionEntry){
            .long_name = table[i].flag,
            .arg = is_switch ? G_OPTION_ARG_NONE : G_OPTION_ARG_STRING_ARRAY,
            .arg_data = is_switch ? (void *)&flags->values[i].on : (void *)&flags->values[i].words,
            .description = table[i].help,
            .arg_description = table[i].value};
    }
    return flags;
}

void settings_flags_free(struct settings_flags *flags)
{
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++)
        g_strfreev(flags->values[i].words);
    g_free(flags->values);
    g_free(flags->options);
    g_free(flags);
}

bool settings_apply(cJSON *settings, const struct settings_flags *flags, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
        g_autofree char *key = key_of(&table[i]);
        if (flags->values[i].on)
            json_set(settings, key, json_bool(true));
        if (flags->values[i].words &&
            !set_words(settings, &table[i], flags->values[i].words, error))
            return false;
    }
    return true;
}

int settings_take_arguments(cJSON *settings, int argc, char **argv)
{
    int own = 0;
    while (own < argc && !text_equal(argv[own], "--"))
        own++;
    for (int i = own + 1; i < argc; i++)
        json_append(json_get(settings, "arguments"), json_string(argv[i]));
    return own;
}

cJSON *settings_recorded(const cJSON *settings)
{
    cJSON *recorded = json_copy(settings);
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
        g_autofree char *key = key_of(&table[i]);
        if (table[i].local)
            json_set(recorded, key, NULL);
    }
    return recorded;
}

/* A switch that is off equals one that an earlier release did not have. */
static bool is_same(const cJSON *a, const cJSON *b)
{
    return cJSON_Compare(a, b, true) || ((!a || cJSON_IsFalse(a)) && (!b || cJSON_IsFalse(b)));
}

void settings_append_difference(GString *out, const char *key, const cJSON *a, const cJSON *b)
{
    a = json_member(a, key);
    b = json_member(b, key);
    g_autofree char *first = a ? json_print(a) : NULL, *second = b ? json_print(b) : NULL;
    if (!is_same(a, b))
        g_string_append_printf(out, "%s%s %s and %s", out->len ? ", " : "", key,
                               first ? first : "unset", second ? second : "unset");
}

/* "files" counts only if both have it, because the results of release 0.1.0 do not. */
char *settings_difference(const cJSON *a, const cJSON *b)
{
    GString *out = g_string_new(NULL);
    json_foreach (member, a)
        if (!text_equal(member->string, "turns") &&
            (!text_equal(member->string, "files") || json_get(b, "files")))
            settings_append_difference(out, member->string, a, b);
    json_foreach (member, b)
        if (!json_member(a, member->string) && !text_equal(member->string, "files"))
            settings_append_difference(out, member->string, a, b);
    return g_string_free(out, out->len == 0);
}
