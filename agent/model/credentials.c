#include "agent/model/credentials.h"

#include "base/error.h"
#include "base/pattern.h"
#include "base/process.h"
#include "base/secret.h"
#include "base/text.h"
#include "base/url.h"

enum { KEY_LIMIT = 16 << 10, HEADER_LIMIT = 16 << 10, COMMAND_SECONDS = 60 };

/* A variable such as USER in a header is no secret, and commands go on needing it. */
static const char *read_variable(const char *name)
{
    return pattern_occurs("KEY|TOKEN|SECRET|PASS|AUTH|CRED", name) ? secret_take(name)
                                                                   : g_getenv(name);
}

/* `text` with each ${NAME} replaced. A variable that is not set is an error. */
static char *expand_variables(const char *text, GError **error)
{
    g_autoptr(pattern) reference = pattern_new("\\$\\{(\\w+)\\}", 0, NULL);
    g_autoptr(GString) expanded = g_string_new(NULL);
    size_t done = 0;
    for (size_t start, end; pattern_find(reference, text, -1, done); done = end) {
        g_autofree char *name = pattern_group(reference, 1);
        const char *value = read_variable(name);
        if (text_is_blank(value)) {
            error_set(error, "model.headers uses ${%s}, which is not set", name);
            return NULL;
        }
        pattern_span(reference, 0, &start, &end);
        g_string_append_printf(expanded, "%.*s%s", (int)(start - done), text + done, value);
    }
    return g_strstrip(g_strconcat(expanded->str, text + done, NULL));
}

/* The token in "Bearer TOKEN" may turn up by itself. */
static void hide_header_value(const char *value)
{
    secret_add(value);
    if (value && strchr(value, ' '))
        secret_add(strrchr(value, ' ') + 1);
}

/* The headers in a provider's variable, as an object. */
static cJSON *headers_in_environment(const struct provider *provider)
{
    const char *text = provider->headers_variable ? secret_take(provider->headers_variable) : NULL;
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", 0);
    cJSON *headers = json_object(NULL);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) parts = g_strsplit(*line, ":", 2);
        if (!text_is_blank(*line))
            json_set(headers, g_strstrip(parts[0]),
                     parts[1] ? json_string(g_strstrip(parts[1])) : json_bool(false));
    }
    return headers;
}

static void hide_settings(const cJSON *settings)
{
    const char *variable = cJSON_GetStringValue(settings_get(settings, "model.key_env"));
    if (variable)
        secret_take(variable);
    url_hide_secrets(cJSON_GetStringValue(settings_get(settings, "model.base_url")));
    json_foreach (header, settings_get(settings, "model.headers")) {
        g_autofree char *value =
            cJSON_IsString(header) ? expand_variables(header->valuestring, NULL) : NULL;
        hide_header_value(value);
    }
}

void credentials_hide(const struct config *config)
{
    secret_take(OWN_KEY_VARIABLE);
    for (const struct provider *provider = providers; provider->name; provider++) {
        if (provider->key_variable)
            secret_take(provider->key_variable);
        if (provider->token_variable)
            secret_take(provider->token_variable);
        g_autoptr(cJSON) headers = headers_in_environment(provider);
        json_foreach (header, headers)
            hide_header_value(header->valuestring);
    }
    g_autoptr(cJSON) layers = config_layers(config);
    json_foreach (layer, layers)
        hide_settings(layer);
    json_foreach (profile, config_get(config, "profiles"))
        hide_settings(profile);
}

static const char *variable_of(const struct provider *provider)
{
    bool has_token = provider->token_variable && secret_take(provider->token_variable);
    return has_token && !secret_take(provider->key_variable) ? provider->token_variable
                                                             : provider->key_variable;
}

bool credentials_in_environment(const struct provider *provider)
{
    return provider->key_variable && secret_take(variable_of(provider));
}

/* By credential, the first server that it was used with, in this process or in its parent. */
static cJSON *first_urls(void)
{
    static cJSON *urls;
    return urls ? urls : (urls = json_object(NULL));
}

static bool claims_first(const char *credential, const char *base_url)
{
    if (!json_member(first_urls(), credential))
        json_set(first_urls(), credential, json_string(base_url));
    return url_same_origin(json_member(first_urls(), credential)->valuestring, base_url);
}

cJSON *credentials_export(void)
{
    return json_copy(first_urls());
}

void credentials_import(const cJSON *exported)
{
    json_foreach (url, exported)
        json_set(first_urls(), url->string, json_copy(url));
}

/* The value of `key` in `layer`, if it is meant for `base_url`. `home` is the layer's base URL. */
static const cJSON *setting_for(const cJSON *layer, const char *key, const char *home,
                                const char *base_url)
{
    const cJSON *value = json_member(layer, key);
    if (!value || cJSON_IsNull(value))
        return value;
    g_autofree char *printed = json_print(value);
    return (home ? url_same_origin(home, base_url) : claims_first(printed, base_url)) ? value
                                                                                      : NULL;
}

/* Errors never show a value. */
static bool add_headers(struct credentials *self, const cJSON *headers, const char *source,
                        GError **error)
{
    json_foreach (header, headers) {
        if (!pattern_occurs("^[\\w!#$%&'*+.^`|~-]{1,128}\\z", header->string) ||
            !(cJSON_IsString(header) || cJSON_IsNull(header)))
            return error_set(error,
                             "each header in %s needs a name such as X-Team, and text as "
                             "its value",
                             source);
        g_autofree char *value =
            expand_variables(header->valuestring ? header->valuestring : "", error);
        if (!value)
            return false;
        if (strlen(value) > HEADER_LIMIT || pattern_occurs("[\\x00-\\x08\\x0a-\\x1f]", value))
            return error_set(error, "the header %s in %s must be one line of at most %d bytes",
                             header->string, source, HEADER_LIMIT);
        g_autofree char *name = g_ascii_strdown(header->string, -1);
        json_set(self->headers, name, json_string(value));
    }
    return true;
}

static bool read_settings(struct credentials *self, const struct credentials_query *query,
                          GError **error)
{
    g_autoptr(cJSON) layers = config_layers(query->config);
    const char *home = NULL, *url = query->base_url;
    json_foreach (layer, layers) {
        if (json_member(layer, "model.base_url"))
            home = json_member(layer, "model.base_url")->valuestring;
        const cJSON *variable =
            query->url_is_given ? setting_for(layer, "model.key_env", home, url) : NULL;
        const cJSON *command = setting_for(layer, "model.key_command", home, url);
        if (variable)
            self->key_variable = g_intern_string(variable->valuestring);
        if (command || cJSON_IsString(variable))
            text_assign(&self->key_command, cJSON_GetStringValue(command));
        if (!add_headers(self, setting_for(layer, "model.headers", home, url), "model.headers",
                         error))
            return false;
    }
    return true;
}

bool credentials_load(struct credentials *self, const struct credentials_query *query,
                      GError **error)
{
    const struct provider *provider = query->provider;
    self->headers = json_object(NULL);
    self->key_variable = g_intern_string(query->key_env);
    g_autoptr(cJSON) headers = headers_in_environment(provider);
    if (!add_headers(self, headers, provider->headers_variable, error) ||
        (query->config && !read_settings(self, query, error)))
        return false;
    if (self->key_command) {
        self->key_variable = NULL;
        return credentials_refresh(self, error);
    }

    self->key_was_named = self->key_variable != NULL;
    if (!self->key_variable && query->url_is_given && secret_take(OWN_KEY_VARIABLE) &&
        claims_first(OWN_KEY_VARIABLE, query->base_url))
        self->key_variable = OWN_KEY_VARIABLE;
    if (!self->key_variable)
        self->key_variable = variable_of(provider);
    self->key = g_strdup(self->key_variable ? secret_take(self->key_variable) : NULL);
    self->is_token = self->key && text_equal(self->key_variable, provider->token_variable);
    return self->key || !self->key_was_named ||
           error_set(error, "%s is not set, though model.key_env names it", self->key_variable);
}

void credentials_clear(struct credentials *self)
{
    g_free(self->key);
    g_free(self->key_command);
    cJSON_Delete(self->headers);
    *self = (struct credentials){0};
}

/* Errors show what the command wrote to stderr, and never its output. */
bool credentials_refresh(struct credentials *self, GError **error)
{
    struct process_request request = {.argv = (const char *[]){"sh", "-c", self->key_command, NULL},
                                      .timeout = COMMAND_SECONDS};
    g_autoptr(process_result) result = process_run(&request, error);
    if (!result)
        return false;
    const char *key = g_strstrip(result->out);
    bool is_key = *key && strlen(key) <= KEY_LIMIT && !pattern_occurs("[^!-~]", key);
    secret_add(is_key ? key : NULL);
    if (result->interrupted)
        return error_set_code(error, ERROR_INTERRUPTED, "interrupted");
    if (result->timed_out)
        return error_set(error,
                         "model.key_command did not finish in %d s. It has no terminal, so "
                         "sign in before you start",
                         COMMAND_SECONDS);
    if (result->status) {
        g_autofree char *line = secret_one_line(result->err, 300);
        return error_set(error, "model.key_command exited with %d%s%s", result->status,
                         *line ? ": " : "", line);
    }
    if (!is_key)
        return error_set(error, "model.key_command printed %s. It must print the key alone",
                         *key ? "more than one word" : "nothing");
    text_assign(&self->key, key);
    return true;
}

const char *credentials_source(const struct credentials *self)
{
    if (self->key_command)
        return "model.key_command";
    return self->key_variable ? self->key_variable : OWN_KEY_VARIABLE;
}
