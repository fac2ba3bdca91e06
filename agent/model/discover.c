/* Asking a server what it serves. Every kind keeps the size of its window somewhere else. */
#include "agent/model/service.h"

#include "base/error.h"
#include "base/pattern.h"
#include "base/text.h"

static const double LOCAL_TIMEOUT = 2, REMOTE_TIMEOUT = 10, LOADING_TIMEOUT = 300; /* seconds */

static cJSON *fetch(struct model *model, const char *base, const char *path, const char *body,
                    GError **error)
{
    g_autofree char *url = g_strconcat(base, path, NULL);
    g_auto(GStrv) headers = model_headers(model, NULL);
    struct http_request request = {
        .url = url, .headers = (const char *const *)headers, .body = body};
    request.timeout = body                    ? LOADING_TIMEOUT
                      : http_is_loopback(url) ? LOCAL_TIMEOUT
                                              : REMOTE_TIMEOUT;
    g_autoptr(http_response) response = http_send(model->http, &request, error);
    if (response && response->status != 200)
        error_set(error, "%s answers HTTP %ld%s", url, response->status,
                  response->status == 401 ? ", so the key is missing or wrong" : "");
    else if (response)
        return json_parse(response->body->str, response->body->len, error);
    return NULL;
}

/* Anthropic lists claude-x only as claude-x-20261225. */
static bool is_named(const char *id, const char *name)
{
    return name && g_str_has_prefix(id, name) && pattern_occurs("^(-\\d{8})?$", id + strlen(name));
}

static const cJSON *choose(const cJSON *list, const char *name, const char *preferred)
{
    const cJSON *best = NULL;
    json_foreach (entry, list) {
        const char *id = json_get_text(entry, "id");
        if (is_named(id, name))
            return entry;
        bool suits = preferred ? pattern_occurs(preferred, id) : !pattern_occurs("^$|embed", id);
        bool is_newer =
            preferred && json_get_int(entry, "created", 0) > json_get_int(best, "created", 0);
        if (!name && suits && (!best || is_newer))
            best = entry;
    }
    return best || name || !preferred ? best : choose(list, NULL, NULL);
}

static gint64 first_count(const cJSON *json, const char *const *paths)
{
    for (; *paths; paths++)
        if (json_get_int(json, *paths, 0) > 0)
            return json_get_int(json, *paths, 0);
    return 0;
}

static void read_entry(struct model *model, const cJSON *entry)
{
    static const char *const windows[] = {
        "max_model_len",  "top_provider.context_length", "context_length", "max_input_tokens",
        "context_window", "max_context_length",          "meta.n_ctx",     NULL};
    static const char *const outputs[] = {"top_provider.max_completion_tokens",
                                          "max_completion_tokens", "max_tokens", NULL};
    if (!model->name)
        model->name = g_strdup(json_get_string(entry, "id"));
    if (!model->window)
        model->window = first_count(entry, windows);
    if (!model->max_output)
        model->max_output = MIN(first_count(entry, outputs), LONGEST_USUAL_OUTPUT);
}

/* llama.cpp drops the tools in silence if the model's chat template has no place for them. */
static void read_llama_props(struct model *model, const char *origin)
{
    g_autoptr(cJSON) props = fetch(model, origin, "/props", NULL, NULL);
    model->drops_tools = cJSON_IsFalse(json_get(props, "chat_template_caps.supports_tools"));
    if (!model->window)
        model->window = json_get_int(props, "default_generation_settings.n_ctx", 0);
}

/* Ollama knows the window only of a loaded model, and drops messages past it in silence. So it is
 * asked to load ours, which it would do for the first request anyway. */
static gint64 ollama_window(struct model *model, const char *origin, bool may_load)
{
    g_autoptr(cJSON) running = fetch(model, origin, "/api/ps", NULL, NULL);
    g_autofree char *tagged = g_strconcat(model->name, ":latest", NULL);
    json_foreach (entry, json_get(running, "models"))
        if (json_is(entry, "name", model->name) || json_is(entry, "name", tagged))
            return json_get_int(entry, "context_length", 0);
    if (!may_load || !json_get(running, "models") || json_get(running, "data"))
        return 0;
    g_autoptr(cJSON) order = json_object("model", json_string(model->name), NULL);
    g_autofree char *body = json_print(order);
    cJSON_Delete(fetch(model, origin, "/api/generate", body, NULL));
    return ollama_window(model, origin, false);
}

static gint64 lm_studio_window(struct model *model, const char *origin)
{
    g_autoptr(cJSON) listing = fetch(model, origin, "/api/v1/models", NULL, NULL);
    json_foreach (entry, json_get(listing, "models"))
        json_foreach (instance, json_get(entry, "loaded_instances"))
            if (json_is(entry, "key", model->name) || json_is(instance, "id", model->name))
                return json_get_int(instance, "config.context_length", 0);
    return 0;
}

static cJSON *fetch_listing(struct model *model, GError **error)
{
    const char *path = model->wire == &wire_anthropic ? "/models?limit=1000" : "/models";
    return fetch(model, model->base_url, path, NULL, error);
}

cJSON *model_list(struct model *self, GError **error)
{
    g_autoptr(cJSON) listing = fetch_listing(self, error);
    cJSON *names = listing ? json_array(NULL) : NULL;
    json_foreach (entry, json_get(listing, "data"))
        json_append(names, json_string(json_get_string(entry, "id")));
    return names;
}

bool service_discover(const struct service *self, struct model *model, GError **error)
{
    g_autoptr(cJSON) listing = fetch_listing(model, error);
    if (!listing)
        return false;
    read_entry(model, choose(json_get(listing, "data"), model->name, self->default_model));
    if (!model->name)
        return error_set(error, "%s lists no model", model->base_url);

    g_autofree char *origin = url_origin(model->base_url);
    if (self->default_model && service_is_itself(self, origin))
        return true;
    if (!model->window || json_is(listing, "data.0.owned_by", "llamacpp"))
        read_llama_props(model, origin);
    if (!model->window && !(model->window = ollama_window(model, origin, true)))
        model->window = lm_studio_window(model, origin);
    return true;
}
