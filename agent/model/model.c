/* From settings to a model. A key is only ever paired with its own service's address. */
#include "agent/model/service.h"

#include "base/error.h"
#include "base/pattern.h"
#include "base/secret.h"
#include "base/text.h"

#define OWN_KEY "STAMINA_API_KEY"

enum { ASSUMED_WINDOW = 128000, ASSUMED_OUTPUT = 16384 };

static const char no_model[] = {
#include "agent/model/no-model.md.inc"
};

static const struct service unknown_service = {"server", .wire = &wire_chat};

struct address {
    const struct service *service;
    const char *base_url, *api, *name, *key_env;
    bool url_is_given, is_a_guess;
};

void model_hide_keys(const struct config *config)
{
    secret_take(OWN_KEY);
    secret_take("ANTHROPIC_AUTH_TOKEN");
    for (const struct service *service = services; service->name; service++)
        if (service->key_variable)
            secret_take(service->key_variable);
    if (config_string(config, "model.key_env"))
        secret_take(config_string(config, "model.key_env"));
    json_foreach (profile, config_get(config, "profiles")) {
        const cJSON *nested = json_get(profile, "model.key_env");
        const cJSON *variable = nested ? nested : json_member(profile, "model.key_env");
        if (cJSON_IsString(variable))
            secret_take(variable->valuestring);
    }
}

static const char *key_variable_of(const struct service *service)
{
    if (service->wire == &wire_anthropic && !secret_take(service->key_variable) &&
        secret_take("ANTHROPIC_AUTH_TOKEN"))
        return "ANTHROPIC_AUTH_TOKEN";
    return service->key_variable;
}

static bool has_key(const struct service *service)
{
    return service->key_variable && secret_take(key_variable_of(service));
}

static bool may_have_own_key(const char *base_url)
{
    static const char *first_origin;
    g_autofree char *origin = url_origin(base_url);
    if (!first_origin)
        first_origin = g_intern_string(origin);
    return text_equal(origin, first_origin) && secret_take(OWN_KEY);
}

static bool choose_key(struct model *self, const struct address *address, GError **error)
{
    self->key_was_named = address->key_env != NULL;
    if (address->key_env)
        self->key_variable = g_intern_string(address->key_env);
    else if (address->url_is_given && may_have_own_key(self->base_url))
        self->key_variable = OWN_KEY;
    else
        self->key_variable = key_variable_of(address->service);
    self->key = self->key_variable ? secret_take(self->key_variable) : NULL;
    return self->key || !address->key_env ||
           error_set(error, "%s is not set, though model.key_env names it for %s", address->key_env,
                     self->base_url);
}

/* The base URL without a trailing slash or a pasted endpoint, and with the usual version. */
static char *tidy_url(const char *given, const struct wire *wire)
{
    g_autofree char *stripped = g_strstrip(g_strdup(given));
    GString *url = g_string_new(stripped);
    while (g_str_has_suffix(url->str, "/"))
        g_string_truncate(url, url->len - 1);
    if (g_str_has_suffix(url->str, wire->path))
        g_string_truncate(url, url->len - strlen(wire->path));
    else if (!strchr(strstr(url->str, "://") + strlen("://"), '/') ||
             (wire == &wire_anthropic && !g_str_has_suffix(url->str, "/v1")))
        g_string_append(url, "/v1");
    return g_string_free(url, false);
}

static const struct wire *choose_wire(const char *api, const struct service *service,
                                      const char *base_url)
{
    static const struct wire *const wires[] = {&wire_chat, &wire_anthropic, &wire_responses};
    for (size_t i = 0; i < G_N_ELEMENTS(wires); i++)
        if (text_equal(api, wires[i]->name))
            return wires[i];
    /* A server that stands in for OpenAI seldom has more than Chat Completions. */
    bool stands_in = service->wire == &wire_responses && !service_is_itself(service, base_url);
    return stands_in ? &wire_chat : service->wire;
}

static void set_trait(struct model *self, enum trait trait, bool wanted)
{
    self->traits = wanted ? self->traits | trait : self->traits & ~trait;
    self->fixed_traits |= trait;
}

static void choose_traits(struct model *self, const struct config *config)
{
    self->traits = self->wire->traits | (self->effort ? TRAIT_THINKS : 0);
    /* By address, because one service's variables are often pointed at another. */
    for (const struct service *service = services; service->name; service++)
        if (service_is_itself(service, self->base_url))
            self->traits = (self->traits | service->with) & ~service->without;
    if (self->wire == &wire_chat && pattern_occurs("kimi", self->name))
        self->traits |= TRAIT_NUMBERED_IDS;
    if (self->traits & TRAIT_COMPRESSES && g_str_has_prefix(self->name, "anthropic/"))
        self->traits |= TRAIT_CACHE_MARKS;
    if (self->drops_tools)
        self->traits |= TRAIT_SCHEMA_CALLS;

    const char *calls = config_string(config, "model.tool_calls");
    if (!text_equal(calls, "auto") || self->wire != &wire_chat)
        set_trait(self, TRAIT_SCHEMA_CALLS, text_equal(calls, "schema"));
    if (config_get(config, "model.strict"))
        set_trait(self, TRAIT_STRICT, config_boolean(config, "model.strict"));
}

const char *model_fallback(const struct config *config)
{
    const char *name = config_string(config, "model.fallback_profile");
    return text_is_blank(name) || text_equal(name, config_string(config, "profile")) ? NULL : name;
}

static void read_settings(struct model *self, const struct config *config)
{
    self->effort = g_strdup(config_string(config, "model.effort"));
    self->window = config_integer(config, "model.context_window");
    self->max_output = config_integer(config, "model.max_output");
    self->first_token_timeout = config_number(config, "model.first_token_timeout");
    self->idle_timeout = config_number(config, "model.idle_timeout");
    self->patience =
        config_number(config, model_fallback(config) ? "model.fallback_after" : "model.patience");
    self->price.input = config_number(config, "model.price.input");
    self->price.output = config_number(config, "model.price.output");
    self->price.cached = config_get(config, "model.price.cached")
                             ? config_number(config, "model.price.cached")
                             : self->price.input / 10;
}

static bool is_remembered(const struct model *self, const cJSON *memory)
{
    return json_is(memory, "base_url", self->base_url) && json_is(memory, "model", self->name) &&
           json_is(memory, "api", self->wire->name);
}

static void settle_limits(struct model *self, const cJSON *memory)
{
    if (!self->window && (self->window = json_get_int(memory, "stated_window", 0)))
        self->window_source = "from earlier in this session";
    if (!self->window) {
        self->window = ASSUMED_WINDOW;
        self->window_source = "assumed; set --context-window if it is not";
    }
    self->stated_window = self->window;
    if (json_get_int(memory, "stated_window", 0) == self->window)
        self->window = json_get_int(memory, "window", self->window);
    if (!self->max_output)
        self->max_output = MIN(ASSUMED_OUTPUT, self->window / 2);
}

static bool connect_to(struct model *self, const struct config *config, struct address address,
                       const cJSON *memory, GError **error)
{
    g_autofree char *origin = url_origin(address.base_url);
    if (!origin)
        return error_set(error, "the base URL must look like https://host/v1, with no password in "
                                "it; a key belongs in " OWN_KEY);
    self->service = address.service->name;
    self->wire = choose_wire(address.api, address.service, address.base_url);
    self->base_url = tidy_url(address.base_url, self->wire);
    self->name = g_strdup(address.name);
    read_settings(self, config);
    if (!choose_key(self, &address, error))
        return false;
    if (self->wire != &wire_chat && text_equal(config_string(config, "model.tool_calls"), "schema"))
        return error_set(error, "model.tool_calls=schema needs --api chat");

    self->window_source = self->window ? "configured" : "discovered";
    bool must_answer = !self->name || address.is_a_guess;
    if ((must_answer || !self->window) &&
        !service_discover(address.service, self, must_answer ? error : NULL) && must_answer) {
        g_prefix_error(error, "cannot find out which model to use, so name one with --model: ");
        return false;
    }
    if (self->drops_tools && self->wire != &wire_chat)
        return error_set(
            error,
            "the chat template of %s has no tools. Use --api chat, which works without "
            "them, or start the server with a --chat-template-file that has them",
            self->name);
    memory = is_remembered(self, memory) ? memory : NULL;
    settle_limits(self, memory);
    choose_traits(self, config);
    self->flipped_traits = json_get_int(memory, "flipped_traits", 0) & ~self->fixed_traits;
    if (self->effort) /* it may have been corrected since */
        self->flipped_traits &= ~TRAIT_THINKS;
    self->traits ^= self->flipped_traits;
    self->has_answered = json_get_bool(memory, "has_answered");
    return true;
}

static struct model *model_at(const struct config *config, struct address address,
                              const cJSON *memory, GError **error)
{
    struct model *self = g_new0(struct model, 1);
    self->http = http_new();
    if (connect_to(self, config, address, memory, error))
        return self;
    model_free(self);
    return NULL;
}

/* The first service with a key that the model's name suggests, or else the first with a key. */
static const struct service *hosted_service(const char *name, const char *api)
{
    const struct service *first = NULL;
    for (const struct service *service = services; !service_is_local(service); service++) {
        bool is_set_up = has_key(service) ||
                         (service->url_variable && !text_is_blank(g_getenv(service->url_variable)));
        if (!is_set_up ||
            (api && text_equal(api, "anthropic") != (service->wire == &wire_anthropic)))
            continue;
        if (name && service->own_models && pattern_occurs(service->own_models, name))
            return service;
        first = first ? first : service;
    }
    return first;
}

static struct model *find_model(const struct config *config, struct address address,
                                const cJSON *memory, GError **error)
{
    if ((address.service = hosted_service(address.name, address.api))) {
        g_autofree char *url = service_url(address.service);
        address.base_url = url;
        return model_at(config, address, memory, error);
    }
    address.is_a_guess = true;
    for (address.service = services; address.service->name; address.service++) {
        g_autofree char *url = service_url(address.service);
        address.base_url = url;
        struct model *self =
            service_is_local(address.service) ? model_at(config, address, memory, NULL) : NULL;
        if (self)
            return self;
    }
    error_set_code(error, ERROR_NOT_FOUND, "%.*s", (int)strlen(no_model) - 1, no_model);
    return NULL;
}

/* Settings that name no server mean the remembered one, unless they name another model and a
 * hosted service may have it. */
static void recall_address(struct address *address, const cJSON *memory)
{
    if (address->name && !json_is(memory, "model", address->name) &&
        hosted_service(address->name, address->api))
        return;
    address->base_url = json_get_string(memory, "base_url");
    address->api = address->api ? address->api : json_get_string(memory, "api");
    address->name = address->name ? address->name : json_get_string(memory, "model");
    address->key_env = json_get_string(memory, "key_env");
    address->url_is_given = json_is(memory, "key_variable", OWN_KEY);
}

struct model *model_new(const struct config *config, const cJSON *memory, GError **error)
{
    struct address address = {.base_url = config_string(config, "model.base_url"),
                              .api = config_string(config, "model.api"),
                              .name = config_string(config, "model.name")};
    address.name = text_is_blank(address.name) ? NULL : address.name;
    address.url_is_given = address.base_url != NULL;
    if (address.url_is_given)
        address.key_env = config_string(config, "model.key_env");
    else if (memory)
        recall_address(&address, memory);
    if (!address.base_url)
        return find_model(config, address, memory, error);
    address.service = service_at(address.base_url);
    if (!address.service)
        address.service = &unknown_service;
    return model_at(config, address, memory, error);
}

void model_free(struct model *self)
{
    http_free(self->http);
    printer_clear(&self->printer);
    g_free(self->base_url);
    g_free(self->name);
    g_free(self->effort);
    g_free(self);
}

cJSON *model_memory(const struct model *self)
{
    return json_object(
        "base_url", json_string(self->base_url), "api", json_string(self->wire->name), "model",
        json_string(self->name), "key_variable", json_string(self->key_variable), "key_env",
        json_string(self->key_was_named ? self->key_variable : NULL), "stated_window",
        json_number(self->stated_window), "window", json_number(self->window), "flipped_traits",
        json_number(self->flipped_traits), "has_answered", json_bool(self->has_answered), NULL);
}

char **model_headers(const struct model *self, const char *purpose)
{
    GPtrArray *headers = g_ptr_array_new();
    bool is_anthropic = self->wire == &wire_anthropic;
    bool is_bearer = !is_anthropic || text_equal(self->key_variable, "ANTHROPIC_AUTH_TOKEN");
    g_ptr_array_add(headers, g_strdup("Content-Type: application/json"));
    if (self->key)
        g_ptr_array_add(headers, g_strconcat(is_bearer ? "Authorization: Bearer " : "x-api-key: ",
                                             self->key, NULL));
    if (is_anthropic)
        g_ptr_array_add(headers, g_strdup("anthropic-version: 2023-06-01"));
    if (purpose)
        g_ptr_array_add(headers, g_strconcat("X-Request-Purpose: ", purpose, NULL));
    g_ptr_array_add(headers, NULL);
    return (char **)g_ptr_array_free(headers, false);
}
