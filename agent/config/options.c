#include "agent/config/options.h"

#include "base/text.h"
#include "context/log/history.h"
#include "context/log/sessions.h"

#include <errno.h>

/* Flags that stand for a config key. */
static const struct shorthand {
    const char *flag, *value, *key, *help;
} shorthands[] = {
    {"model", "M", "model.name", "The model; by default the service's best for code"},
    {"base-url", "URL", "model.base_url", "The service, such as http://localhost:8080/v1"},
    {"api", "API", "model.api", "chat, anthropic or responses"},
    {"context-window", "N", "model.context_window", "The window in tokens; by default discovered"},
    {"max-output", "N", "model.max_output", "The longest reply in tokens"},
    {"mode", "MODE", "permissions.mode", "read-only, plan, review, ask (the default) or auto"},
    {"test", "CMD", "feedback.test", "Run these tests after changes and before a turn ends"},
    {"retries", "N", "feedback.retries", "How often red tests go back to the model (5)"},
    {"compaction", "NAME", "compaction.strategy", "The compaction strategy (schema)"},
    {"max-steps", "N", "limits.max_steps", "Stop after this many replies"},
    {"token-budget", "N", "limits.token_budget", "Stop after this many tokens, in and out"},
};

enum { SHORTHANDS = G_N_ELEMENTS(shorthands) };

void options_free(struct options *self)
{
    g_free(self->directory);
    g_free(self->resume);
    g_free(self->profile);
    g_ptr_array_unref(self->settings);
    cJSON_Delete(self->parent);
    g_free(self);
}

static char short_name(const char *flag)
{
    if (text_equal(flag, "directory"))
        return 'C';
    return text_is_among(flag, "continue|resume") ? flag[0] : 0;
}

/* Values are taken as file names, which GLib leaves alone whatever the locale. */
static void add(GArray *table, const char *flag, const char *value, void *slot, const char *help)
{
    GOptionEntry entry = {.long_name = flag,
                          .short_name = short_name(flag),
                          .arg = value ? G_OPTION_ARG_FILENAME : G_OPTION_ARG_NONE,
                          .arg_data = slot,
                          .description = help,
                          .arg_description = value};
    g_array_append_val(table, entry);
}

static void add_model_flags(GArray *table, struct options *self, char **values)
{
    for (int i = 0; i < SHORTHANDS; i++)
        add(table, shorthands[i].flag, shorthands[i].value, &values[i], shorthands[i].help);
    add(table, "profile", "NAME", &self->profile, "Use this profile of the config");
    add(table, "yes", NULL, &self->yes, "Ask nothing; the command policy and containment hold");
}

static void add_common_flags(GArray *table, struct options *self, char ***settings)
{
    add(table, "continue", NULL, &self->resume_latest, "Take this folder's latest session");
    add(table, "resume", "ID", &self->resume, "Take this session");
    add(table, "trust", NULL, &self->trust, "Accept this project's config and hooks for this run");
    add(table, "json", NULL, &self->json, "Print JSON, an object on each line");
    add(table, "directory", "DIR", &self->directory, "Work in this folder");
    add(table, "set", "KEY=VALUE", settings, "Set any config key, such as model.idle_timeout=60");
    g_array_index(table, GOptionEntry, table->len - 1).arg = G_OPTION_ARG_FILENAME_ARRAY;
}

static bool settle(struct options *self)
{
    if (self->resume && self->resume_latest)
        return cli_fail(false, "give --continue or --resume, not both");
    g_autofree char *given = self->directory ? self->directory : g_strdup(".");
    self->directory = realpath(given, NULL);
    if (!self->directory || !g_file_test(self->directory, G_FILE_TEST_IS_DIR))
        return cli_fail(false, "cannot work in %s: %s", given,
                        g_strerror(self->directory ? ENOTDIR : errno));
    return true;
}

static struct options *parse(const struct command *command, const GOptionEntry *more, bool local,
                             int least, int most, int *argc, char ***argv)
{
    g_autoptr(options) self = g_new0(struct options, 1);
    self->settings = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) settings = NULL;
    char *values[SHORTHANDS] = {0};
    g_autoptr(GArray) table = g_array_new(true, true, sizeof(GOptionEntry));
    if (!local)
        add_model_flags(table, self, values);
    add_common_flags(table, self, &settings);
    if (!cli_parse(command, more, (GOptionEntry *)table->data, least, most, argc, argv))
        return NULL;

    for (char **setting = settings; setting && *setting; setting++)
        g_ptr_array_add(self->settings, g_strdup(*setting));
    for (int i = 0; i < SHORTHANDS; i++) {
        g_autofree char *value = values[i];
        if (value)
            g_ptr_array_add(self->settings, g_strjoin("=", shorthands[i].key, value, NULL));
    }
    if (!settle(self))
        return NULL;
    self->resume_latest |= local && !self->resume;
    return g_steal_pointer(&self);
}

struct options *options_parse(const struct command *command, const GOptionEntry *more, int least,
                              int most, int *argc, char ***argv)
{
    return parse(command, more, false, least, most, argc, argv);
}

struct options *options_parse_local(const struct command *command, const GOptionEntry *more,
                                    int least, int most, int *argc, char ***argv)
{
    return parse(command, more, true, least, most, argc, argv);
}

struct history *options_read_history(const struct options *self, const char *id, GError **error)
{
    g_autofree char *path = sessions_find(self->directory, id ? id : self->resume, error);
    return path ? history_open(path, false, error) : NULL;
}
