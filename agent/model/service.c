#include "agent/model/service.h"

#include "base/text.h"

const struct service services[] = {
    {"Anthropic", "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", &wire_anthropic, "^claude",
     "sonnet", TRAIT_STRICT | TRAIT_THINKS, .url_variable = "ANTHROPIC_BASE_URL"},
    {"OpenAI", "https://api.openai.com/v1", "OPENAI_API_KEY", &wire_responses, "^(gpt-|o\\d)",
     "^gpt-[\\d.]+(-sol)?$", TRAIT_STRICT | TRAIT_COMPLETION_TOKENS | TRAIT_CACHE_KEY,
     .url_variable = "OPENAI_BASE_URL"},
    {"OpenRouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", &wire_chat, "/",
     "^anthropic/claude-sonnet[^:]*$", TRAIT_COMPRESSES},
    {"DeepSeek", "https://api.deepseek.com", "DEEPSEEK_API_KEY", &wire_chat, "^deepseek",
     "pro|chat", TRAIT_NEEDS_REASONING},
    {"Gemini", "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY",
     &wire_chat, "^gemini", "gemini-(pro-latest|[\\d.]+-pro)$", TRAIT_SIGNED_CALLS},
    {"Mistral", "https://api.mistral.ai/v1", "MISTRAL_API_KEY", &wire_chat, "stral",
     "^(devstral|mistral-medium)-latest$", TRAIT_SHORT_IDS | TRAIT_ALTERNATES, TRAIT_STREAM_USAGE},
    {"xAI", "https://api.x.ai/v1", "XAI_API_KEY", &wire_chat, "^grok", "^grok-(code|[\\d.]+$)"},
    {"Groq", "https://api.groq.com/openai/v1", "GROQ_API_KEY", &wire_chat, NULL, "gpt-oss-120b"},
    {"llama.cpp", "http://127.0.0.1:9931/v1", "LLAMA_API_KEY", &wire_chat},
    {"llama.cpp", "http://127.0.0.1:8080/v1", "LLAMA_API_KEY", &wire_chat},
    {"Ollama", "http://127.0.0.1:11434/v1", NULL, &wire_chat, .url_variable = "OLLAMA_HOST"},
    {"LM Studio", "http://127.0.0.1:1234/v1", "LM_API_TOKEN", &wire_chat},
    {"vLLM", "http://127.0.0.1:8000/v1", "VLLM_API_KEY", &wire_chat},
    {0},
};

bool service_is_local(const struct service *self)
{
    return g_str_has_prefix(self->base_url, "http:");
}

char *service_url(const struct service *self)
{
    const char *named = self->url_variable ? g_getenv(self->url_variable) : NULL;
    if (text_is_blank(named))
        return g_strdup(self->base_url);
    if (!service_is_local(self))
        return g_strdup(named);
    /* OLLAMA_HOST is a host, perhaps with a scheme or a port. */
    return g_strconcat(strstr(named, "://") ? "" : "http://", named,
                       strchr(named, ':') ? "" : ":11434", NULL);
}

char *url_origin(const char *url)
{
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_NONE, NULL);
    if (!uri || text_is_blank(g_uri_get_host(uri)) || g_uri_get_userinfo(uri) ||
        !text_is_among(g_uri_get_scheme(uri), "http|https"))
        return NULL;
    g_autofree char *host = g_ascii_strdown(g_uri_get_host(uri), -1);
    int port = g_uri_get_port(uri);
    if (port < 0)
        port = text_equal(g_uri_get_scheme(uri), "https") ? 443 : 80;
    return g_uri_join(G_URI_FLAGS_NONE, g_uri_get_scheme(uri), NULL,
                      text_equal(host, "localhost") ? "127.0.0.1" : host, port, "", NULL, NULL);
}

bool service_is_itself(const struct service *self, const char *base_url)
{
    g_autofree char *origin = url_origin(base_url);
    g_autofree char *usual = self->base_url ? url_origin(self->base_url) : NULL;
    return text_equal(origin, usual);
}

const struct service *service_at(const char *base_url)
{
    g_autofree char *origin = url_origin(base_url);
    for (const struct service *service = services; origin && service->name; service++) {
        g_autofree char *named = service_url(service), *other = url_origin(named);
        if (service_is_itself(service, base_url) || text_equal(origin, other))
            return service;
    }
    return NULL;
}
