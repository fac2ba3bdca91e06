#include "base/error.h"
#include "base/text.h"
#include "bench/sim/fault.h"
#include "bench/sim/summary.h"

#include <math.h>

const struct sim_settings sim_defaults = {
    .window = 1000000,
    .max_output = 16384,
    .mend_rate = 1,
    .stall = 2,
};

static const struct key {
    const char *name;
    size_t offset;
    enum { KEY_INTEGER, KEY_NUMBER, KEY_CHOICE } type;
    double least, most;
    const char *(*choice)(size_t index);
} keys[] = {
#define MEMBER(name) #name, offsetof(struct sim_settings, name)
    {MEMBER(window), KEY_INTEGER, 1000, 16e6},
    {MEMBER(max_output), KEY_INTEGER, 100, 16e6},
    {MEMBER(slip_rate), KEY_NUMBER, 0, 1},
    {MEMBER(mend_rate), KEY_NUMBER, 0, 1},
    {MEMBER(fault_rate), KEY_NUMBER, 0, 1},
    {MEMBER(fault), KEY_CHOICE, .choice = fault_choice},
    {MEMBER(stall), KEY_NUMBER, 0, 86400},
    {MEMBER(summary_loss), KEY_NUMBER, 0, 1},
    {MEMBER(summary_fault), KEY_CHOICE, .choice = summary_fault_name},
#undef MEMBER
};

static bool set_choice(const struct key *key, const char **slot, const char *value, GError **error)
{
    g_autoptr(GString) choices = g_string_new(NULL);
    for (size_t i = 0; key->choice(i); i++) {
        if (g_ascii_strcasecmp(key->choice(i), value) == 0) {
            *slot = key->choice(i);
            return true;
        }
        g_string_append_printf(choices, "%s%s", i ? ", " : "", key->choice(i));
    }
    return error_set(error, "%s cannot be \"%s\". It is one of: %s", key->name, value,
                     choices->str);
}

static bool set_number(const struct key *key, void *slot, const char *value, GError **error)
{
    char *end = NULL;
    double number = g_ascii_strtod(value, &end);
    bool is_whole = key->type == KEY_INTEGER;
    if (end == value || *end || !(number >= key->least && number <= key->most) ||
        (is_whole && number != floor(number)))
        return error_set(error, "%s must be a %snumber from %.0f to %.0f, not \"%s\"", key->name,
                         is_whole ? "whole " : "", key->least, key->most, value);
    if (is_whole)
        *(int *)slot = (int)number;
    else
        *(double *)slot = number;
    return true;
}

bool sim_settings_set(struct sim_settings *settings, const char *assignment, GError **error)
{
    g_auto(GStrv) sides = g_strsplit(assignment, "=", 2);
    g_autoptr(GString) names = g_string_new(NULL);
    for (const struct key *key = keys; key < keys + G_N_ELEMENTS(keys); key++) {
        void *slot = (char *)settings + key->offset;
        if (g_strv_length(sides) == 2 && g_ascii_strcasecmp(g_strstrip(sides[0]), key->name) == 0)
            return key->choice ? set_choice(key, slot, g_strstrip(sides[1]), error)
                               : set_number(key, slot, g_strstrip(sides[1]), error);
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", key->name);
    }
    return error_set(
        error, "\"%s\" is not a setting of the simulated model. Give KEY=VALUE with one of: %s",
        assignment, names->str);
}

cJSON *sim_settings_to_json(const struct sim_settings *settings)
{
    cJSON *json = json_object(NULL);
    for (const struct key *key = keys; key < keys + G_N_ELEMENTS(keys); key++) {
        const void *slot = (const char *)settings + key->offset;
        if (key->choice)
            json_set(json, key->name, json_string(*(const char *const *)slot));
        else if (key->type == KEY_INTEGER)
            json_set(json, key->name, json_number(*(const int *)slot));
        else
            json_set(json, key->name, json_number(*(const double *)slot));
    }
    return json;
}
