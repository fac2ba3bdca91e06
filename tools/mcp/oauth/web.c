#include "tools/mcp/oauth/web.h"

#include "base/error.h"
#include "base/http.h"
#include "base/pattern.h"
#include "base/secret.h"
#include "base/text.h"
#include "base/url.h"

enum { TIMEOUT_SECONDS = 30, BODY_LIMIT = 1 << 20, MOST_REDIRECTS = 3, EXCERPT_LIMIT = 300 };

bool web_is_safe(const char *url, const char *from)
{
    g_autofree char *origin = url_origin(url);
    return origin &&
           (http_is_loopback(url) ? http_is_loopback(from) : g_str_has_prefix(origin, "https:"));
}

/* The codes of http_send mean other things here. */
static struct http_response *send_request(struct http_request *request, GError **error)
{
    request->timeout = TIMEOUT_SECONDS;
    request->body_limit = BODY_LIMIT;
    g_autoptr(http) client = http_new();
    g_autoptr(GError) problem = NULL;
    struct http_response *response = http_send(client, request, &problem);
    if (problem)
        error_set_code(error,
                       error_is(problem, ERROR_INTERRUPTED) ? ERROR_INTERRUPTED : ERROR_FAILED,
                       "%s", problem->message);
    return response;
}

static cJSON *get(const char *url, int redirects, GError **error)
{
    struct http_request request = {.url = url,
                                   .headers = (const char *[]){"Accept: application/json", NULL}};
    g_autoptr(http_response) response = send_request(&request, error);
    if (!response)
        return NULL;
    const char *location = response->status / 100 == 3 ? http_header(response, "Location") : NULL;
    g_autofree char *next =
        location ? g_uri_resolve_relative(url, location, G_URI_FLAGS_ENCODED, NULL) : NULL;
    if (redirects < MOST_REDIRECTS && web_is_safe(next, url))
        return get(next, redirects + 1, error);
    g_autoptr(cJSON) document = json_parse(response->body->str, response->body->len, NULL);
    if (response->status == 200 && cJSON_IsObject(document))
        return g_steal_pointer(&document);
    error_set_code(error, ERROR_NOT_FOUND, "%s has no JSON document (HTTP %ld)", url,
                   response->status);
    return NULL;
}

cJSON *web_get(const char *url, GError **error)
{
    return get(url, 0, error);
}

cJSON *web_post(const char *url, const char *type, const char *header, const char *body,
                GError **error)
{
    g_autofree char *content_type = g_strconcat("Content-Type: ", type, NULL);
    struct http_request request = {
        .url = url,
        .headers = (const char *[]){"Accept: application/json", content_type, header, NULL},
        .body = body};
    g_autoptr(http_response) response = send_request(&request, error);
    if (!response)
        return NULL;
    g_autoptr(cJSON) answer = json_parse(response->body->str, response->body->len, NULL);
    const char *code = json_get_text(answer, "error");
    if (response->status / 100 == 2 && cJSON_IsObject(answer) && !*code)
        return g_steal_pointer(&answer);
    g_autofree char *words = g_strjoin(" ", code, json_get_text(answer, "error_description"), NULL);
    g_autofree char *said = secret_one_line(words, EXCERPT_LIMIT);
    error_set_code(
        error, text_is_among(code, "invalid_grant|invalid_client") ? ERROR_DENIED : ERROR_FAILED,
        "the authorization server answered HTTP %ld%s%s", response->status, *said ? ": " : "",
        said);
    return NULL;
}

char *web_encode_form(const cJSON *fields)
{
    GString *form = g_string_new(NULL);
    json_foreach (field, fields) {
        g_string_append_printf(form, "%s%s=", form->len ? "&" : "", field->string);
        g_string_append_uri_escaped(form, cJSON_IsString(field) ? field->valuestring : "", NULL,
                                    false);
    }
    return g_string_free(form, false);
}

char *web_challenge_parameter(const char *challenge, const char *name)
{
    g_autoptr(pattern) parameter =
        pattern_new("([\\w-]+)\\s*=\\s*(?|\"((?:[^\"\\\\]|\\\\.)*)\"|([^\\s,]*))", 0, NULL);
    for (size_t start, end = 0;
         challenge && pattern_next(parameter, challenge, -1, &start, &end);) {
        g_autofree char *found = pattern_group(parameter, 1);
        if (!g_ascii_strcasecmp(found, name))
            return pattern_group(parameter, 2);
    }
    return NULL;
}
