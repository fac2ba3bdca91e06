#include "bench/runner/arm.h"

#include "base/error.h"
#include "base/pattern.h"
#include "base/text.h"
#include "bench/runner/agent.h"
#include "bench/runner/named_files.h"
#include "bench/runner/prices.h"
#include "bench/runner/settings.h"

enum { USUAL_WINDOW = 128000, USUAL_OUTPUT = 16000 };

void arm_free(struct arm *self)
{
    g_free(self->name);
    g_clear_pointer(&self->task, task_free);
    cJSON_Delete(self->settings);
    cJSON_Delete(self->agent);
    cJSON_Delete(self->prices);
    cJSON_Delete(self->files);
    g_free(self->base_url);
    g_free(self);
}

int arm_count(const struct arm *self, const char *setting)
{
    return (int)json_get_int(self->settings, setting, 0);
}

static int fill_in(struct arm *self, const char *setting, int usual)
{
    if (!json_get(self->settings, setting))
        json_set(self->settings, setting, json_number(usual));
    return arm_count(self, setting);
}

/* --sim window=N beside --context-window makes a model that is smaller than the agent was told. */
static bool choose_simulated(struct arm *self, GError **error)
{
    if (json_is(self->settings, "api", "anthropic") ||
        !json_is(self->settings, "language", "python") || json_get(self->settings, "base_url"))
        return error_set(error,
                         "the simulated model is built in, speaks OpenAI's APIs and writes Python: "
                         "leave out --base-url, --api and --language");
    if (!self->task->kind->has_scenario)
        return error_set(error, "the simulated model plays generated scenarios alone: give a real "
                                "--model, or check the task with --agent oracle,nop");
    self->sim = sim_defaults;
    self->sim.window = (int)json_get_int(self->settings, "context_window", self->sim.window);
    self->sim.max_output = (int)json_get_int(self->settings, "max_output", self->sim.max_output);
    json_foreach (assignment, json_get(self->settings, "sim"))
        if (!sim_settings_set(&self->sim, assignment->valuestring, error))
            return false;
    int window = fill_in(self, "context_window", self->sim.window);
    fill_in(self, "max_output", MIN(self->sim.max_output, window / 4));
    return true;
}

/* A key goes to a URL of the user's choice only if they name its variable too. */
static bool choose_service(struct arm *self, GError **error)
{
    bool anthropic = json_is(self->settings, "api", "anthropic");
    const char *url = json_get_string(self->settings, "base_url");
    const char *variable = json_get_string(self->settings, "key_env");
    if (!url && !variable)
        variable = anthropic ? "ANTHROPIC_API_KEY" : "OPENAI_API_KEY";
    if (!url)
        url = anthropic ? "https://api.anthropic.com/v1" : "https://api.openai.com/v1";
    if (json_first(json_get(self->settings, "sim")))
        return error_set(error, "--sim goes with --model sim");
    if (!pattern_occurs("^https?://[^/\\s]\\S*$", url))
        return error_set(error, "--base-url must look like http://localhost:8000/v1");
    self->key = variable ? g_getenv(variable) : NULL;
    if (variable && (text_is_blank(self->key) || strpbrk(self->key, "\r\n")))
        return error_set(error,
                         "the variable that should hold the key for %s is empty or has a line "
                         "break: set %s, or give --base-url for a server that needs no key",
                         url, json_get(self->settings, "key_env") ? "it" : variable);
    self->base_url = g_strndup(url, strlen(url) - g_str_has_suffix(url, "/"));
    int window = fill_in(self, "context_window", USUAL_WINDOW);
    fill_in(self, "max_output", MIN(USUAL_OUTPUT, window / 4));
    return true;
}

static bool choose_agent(struct arm *self, GError **error)
{
    const char *prices = json_get_string(self->settings, "prices");
    self->simulated = json_is(self->settings, "model", "sim");
    if (text_is_blank(json_get_string(self->settings, "model")))
        return error_set(error, "give --model: sim for the simulated model, or a real one's name");
    if (!(self->agent = agent_load(json_get_text(self->settings, "agent"), error)) ||
        (prices && !(self->prices = prices_parse(prices, error))) ||
        !(self->task = task_open(self->settings, error)))
        return false;
    self->files = named_files_checksums(self->agent, json_get(self->settings, "arguments"));
    return (self->simulated ? choose_simulated : choose_service)(self, error);
}

static const char *const player_names[] = {[PLAYER_ORACLE] = "oracle", [PLAYER_NOP] = "nop"};

static enum player player_named(const char *name)
{
    for (enum player player = PLAYER_ORACLE; player <= PLAYER_NOP; player++)
        if (g_ascii_strcasecmp(name, player_names[player]) == 0)
            return player;
    return PLAYER_AGENT;
}

/* A second attempt would be the same as the first. */
static bool choose_no_agent(struct arm *self, GError **error)
{
    static const char *const unused[] = {"model",     "api",      "context_window", "max_output",
                                         "arguments", "restarts", "visible_tests"};
    for (size_t i = 0; i < G_N_ELEMENTS(unused); i++)
        json_set(self->settings, unused[i], NULL);
    json_set(self->settings, "retries", json_number(0));
    json_set(self->settings, "rounds", json_number(1));
    self->agent = json_object("name", json_string(player_names[self->player]), NULL);
    return (self->task = task_open(self->settings, error));
}

GPtrArray *arms_empty(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)arm_free);
}

struct arm *arm_new(const char *name, const cJSON *settings, GError **error)
{
    g_autoptr(arm) self = g_new0(struct arm, 1);
    self->settings = json_copy(settings);
    self->player = player_named(json_get_text(settings, "agent"));
    if (!(self->player == PLAYER_AGENT ? choose_agent : choose_no_agent)(self, error) ||
        !sandbox_settings_check(settings, error))
        return NULL;
    self->name = g_strdup(name ? name : json_get_text(self->agent, "name"));
    return g_steal_pointer(&self);
}

bool arms_add(GPtrArray *arms, const char *name, const cJSON *settings, GError **error)
{
    g_autoptr(arm) self = arm_new(name, settings, error);
    if (!self)
        return false;
    if (!pattern_occurs("^\\w[\\w.+-]{0,63}$", self->name))
        return error_set(error, "\"%s\" cannot name an arm: use letters, digits and . + - _",
                         self->name);
    for (guint i = 0; i < arms->len; i++)
        if (g_ascii_strcasecmp(((struct arm *)arms->pdata[i])->name, self->name) == 0)
            return error_set(error, "two arms are named %s", self->name);
    g_ptr_array_add(arms, g_steal_pointer(&self));
    return true;
}

static bool add_described(GPtrArray *arms, const char *description, const cJSON *base,
                          GError **error)
{
    g_auto(GStrv) words = NULL;
    int count = 0;
    if (!g_shell_parse_argv(description, &count, &words, error))
        return false;
    g_autoptr(cJSON) settings = json_copy(base);
    g_autoptr(settings_flags) flags = settings_flags_new();
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_add_main_entries(context, flags->options, NULL);
    g_autofree char **rest = g_memdup2(words, (count + 1) * sizeof *words);
    count = settings_take_arguments(settings, count, words);
    if (*words[0] == '-')
        return error_set(error, "it must start with the arm's name");
    if (!g_option_context_parse(context, &count, &rest, error)) {
        g_prefix_error(error, "the agent's own flags go after \"--\": ");
        return false;
    }
    if (count > 1)
        return error_set(error, "\"%s\" is no flag; the agent's own words go after \"--\"",
                         rest[1]);
    return settings_apply(settings, flags, error) && arms_add(arms, words[0], settings, error);
}

static bool add_agents(GPtrArray *arms, const cJSON *base, GError **error)
{
    g_auto(GStrv) agents = g_strsplit(json_get_text(base, "agent"), ",", -1);
    g_autoptr(cJSON) settings = json_copy(base);
    for (char **agent = agents; *agent; agent++) {
        json_set(settings, "agent", json_string(g_strstrip(*agent)));
        if (!arms_add(arms, NULL, settings, error))
            return false;
    }
    return arms->len > 0 || error_set(error, "--agent needs a name");
}

GPtrArray *arms_new(const cJSON *settings, char **descriptions, GError **error)
{
    g_autoptr(GPtrArray) arms = arms_empty();
    if (!descriptions)
        return add_agents(arms, settings, error) ? g_steal_pointer(&arms) : NULL;
    for (; *descriptions; descriptions++) {
        if (!add_described(arms, *descriptions, settings, error)) {
            g_prefix_error(error, "--arm '%s': ", *descriptions);
            return NULL;
        }
    }
    return g_steal_pointer(&arms);
}
