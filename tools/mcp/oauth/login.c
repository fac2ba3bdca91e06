#include "tools/mcp/oauth/login.h"

#include "base/error.h"
#include "base/text.h"
#include "base/wait.h"
#include "context/log/history.h"
#include "tools/mcp/oauth/callback.h"
#include "tools/mcp/oauth/discovery.h"
#include "tools/mcp/oauth/grant.h"
#include "tools/mcp/oauth/web.h"

#include <unistd.h>

#define AUTH_METHODS "token_endpoint_auth_methods_supported"

enum { RANDOM_BYTES = 32, SHA256_BYTES = 32, PATIENCE_SECONDS = 300 };

struct login {
    const struct mcp_settings *server;
    struct history *history;
    struct discovery found;
    cJSON *grant;
    char *redirect_uri;
};

static char *base64url(const guchar *bytes, size_t length)
{
    char *text = g_base64_encode(bytes, length);
    text[strcspn(text, "=")] = '\0';
    return g_strdelimit(g_strdelimit(text, "+", '-'), "/", '_');
}

static char *random_text(void)
{
    guchar bytes[RANDOM_BYTES];
    if (getentropy(bytes, sizeof bytes) < 0)
        g_error("the system has no random numbers");
    return base64url(bytes, sizeof bytes);
}

static char *pkce_code_challenge(const char *verifier)
{
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
    guchar digest[SHA256_BYTES];
    g_checksum_update(hash, (const guchar *)verifier, -1);
    g_checksum_get_digest(hash, digest, &(gsize){sizeof digest});
    return base64url(digest, sizeof digest);
}

static void add_scopes(GPtrArray *scopes, const char *text)
{
    g_auto(GStrv) words = g_strsplit(text ? text : "", " ", -1);
    for (char **word = words; *word; word++)
        if (**word && !g_ptr_array_find_with_equal_func(scopes, *word, g_str_equal, NULL))
            g_ptr_array_add(scopes, g_strdup(*word));
}

/* The user's choice, or else what the server asks for together with what it gave before. */
static cJSON *choose_scope(const struct login *self, const char *challenge, const cJSON *earlier)
{
    const char *chosen = json_get_string(self->server->oauth, "scopes");
    g_autofree char *asked = web_challenge_parameter(challenge, "scope");
    g_autoptr(GPtrArray) scopes = g_ptr_array_new_null_terminated(1, g_free, true);
    add_scopes(scopes, chosen ? chosen : asked);
    json_foreach (scope, scopes->len ? NULL : json_get(self->found.resource, "scopes_supported"))
        add_scopes(scopes, cJSON_GetStringValue(scope));
    if (!chosen && json_is(earlier, "issuer", json_get_text(self->found.issuer, "issuer")))
        add_scopes(scopes, json_get_string(earlier, "scope"));
    if (scopes->len && !json_is(self->server->oauth, "grant", "client_credentials") &&
        discovery_supports(&self->found, "scopes_supported", "offline_access"))
        add_scopes(scopes, "offline_access");
    return scopes->len ? json_string_take(g_strjoinv(" ", (char **)scopes->pdata)) : NULL;
}

/* Basic is the default of RFC 8414, and so what a server takes that lists none. */
static const char *secret_method(const struct discovery *found)
{
    return discovery_supports(found, AUTH_METHODS, "client_secret_post") &&
                   !discovery_supports(found, AUTH_METHODS, "client_secret_basic")
               ? "client_secret_post"
               : "client_secret_basic";
}

/* `method` and `secret` may be NULL. */
static void set_client(struct login *self, const char *id, const char *secret, const char *method)
{
    json_set(self->grant, "client_id", json_string(id));
    json_set(self->grant, "client_secret", json_string(secret));
    json_set(self->grant, "auth_method",
             json_string(text_is_blank(secret) ? "none"
                         : method              ? method
                                               : secret_method(&self->found)));
}

static cJSON *describe_client(const struct login *self)
{
    bool is_public = !json_get(self->found.issuer, AUTH_METHODS) ||
                     discovery_supports(&self->found, AUTH_METHODS, "none");
    return json_object(
        "client_name", json_string("Stamina"), "application_type", json_string("native"),
        "redirect_uris", json_array(json_string(self->redirect_uri), NULL), "grant_types",
        json_array(json_string("authorization_code"), json_string("refresh_token"), NULL),
        "response_types", json_array(json_string("code"), NULL), "token_endpoint_auth_method",
        json_string(is_public ? "none" : secret_method(&self->found)), "scope",
        json_copy(json_get(self->grant, "scope")), NULL);
}

/* Anew for each sign-in, since the port of the redirect changes. */
static bool register_client(struct login *self, GError **error)
{
    const char *endpoint = json_get_string(self->found.issuer, "registration_endpoint");
    g_autoptr(cJSON) description = describe_client(self);
    g_autofree char *body = json_print(description);
    g_autoptr(GError) problem = NULL;
    g_autoptr(cJSON) client =
        endpoint ? web_post(endpoint, "application/json", NULL, body, &problem) : NULL;
    if (!json_get_string(client, "client_id"))
        return error_set(error,
                         "it does not register new clients%s%s. Put its \"Authorization\" in "
                         "\"headers\", or a \"clientId\" from its makers in \"oauth\"",
                         problem ? ": " : "", problem ? problem->message : "");
    set_client(self, json_get_string(client, "client_id"), json_get_string(client, "client_secret"),
               json_get_string(client, "token_endpoint_auth_method"));
    return true;
}

static bool identify_client(struct login *self, GError **error)
{
    const cJSON *oauth = self->server->oauth;
    const char *id = json_get_string(oauth, "clientId");
    if (!id && json_get_bool(self->found.issuer, "client_id_metadata_document_supported"))
        id = json_get_string(oauth, "clientMetadataUrl");
    if (id)
        set_client(self, id, json_get_string(oauth, "clientSecret"), NULL);
    return id || register_client(self, error);
}

static char *page_url(const struct login *self, const char *state, const char *verifier)
{
    g_autoptr(cJSON) fields =
        json_object("response_type", json_string("code"), "client_id",
                    json_copy(json_get(self->grant, "client_id")), "redirect_uri",
                    json_string(self->redirect_uri), "state", json_string(state), "code_challenge",
                    json_string_take(pkce_code_challenge(verifier)), "code_challenge_method",
                    json_string("S256"), "resource", json_copy(json_get(self->grant, "resource")),
                    "scope", json_copy(json_get(self->grant, "scope")), NULL);
    g_autofree char *query = web_encode_form(fields);
    const char *endpoint = json_get_text(self->found.issuer, "authorization_endpoint");
    return g_strconcat(endpoint, strchr(endpoint, '?') ? "&" : "?", query, NULL);
}

/* If no browser opens, the user has the address. */
static void open_page(const struct login *self, const char *url)
{
    history_notice(self->history, "To sign in to %s, open this page:\n%s", self->server->name, url);
    history_activity(self->history, "Waiting for the sign-in");
    const char *script = "exec ${BROWSER:-xdg-open} \"$1\"";
    g_spawn_async(NULL, (char *[]){"sh", "-c", (char *)script, "sh", (char *)url, NULL}, NULL,
                  G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL,
                  NULL, NULL, NULL, NULL);
}

/* RFC 9207: the answer of another issuer is not even shown. */
static bool check_answer(const struct login *self, GHashTable *answer, GError **error)
{
    const cJSON *issuer = self->found.issuer;
    const char *sender = g_hash_table_lookup(answer, "iss");
    if (sender ? json_get(issuer, "issuer") && !json_is(issuer, "issuer", sender)
               : json_get_bool(issuer, "authorization_response_iss_parameter_supported"))
        return error_set(error, "the browser's answer is not from its authorization server");
    const char *why = g_hash_table_lookup(answer, "error_description");
    why = why ? why : g_hash_table_lookup(answer, "error");
    return g_hash_table_contains(answer, "code") ||
           error_set(error, "it was refused: %.300s", why ? why : "no reason was given");
}

static bool ask_in_browser(struct login *self, GError **error)
{
    guint64 port = 0;
    const char *fixed = json_get_string(self->server->oauth, "callbackPort");
    if (fixed && !g_ascii_string_to_unsigned(fixed, 10, 1, G_MAXUINT16, &port, NULL))
        return error_set(error, "\"callbackPort\" must be a number from 1 to 65535");
    if (!json_get(self->found.issuer, "authorization_endpoint"))
        return error_set(error, "its authorization server has no page to sign in on");
    g_autoptr(callback) listener = callback_new((int)port, error);
    if (!listener)
        return false;
    /* With a fixed port, this is the address that was registered for Claude Code. */
    self->redirect_uri = g_strdup_printf("http://%s:%d/callback", fixed ? "localhost" : "127.0.0.1",
                                         callback_port(listener));
    if (!identify_client(self, error))
        return false;
    g_autofree char *state = random_text(), *verifier = random_text();
    g_autofree char *url = page_url(self, state, verifier);
    open_page(self, url);
    g_autoptr(GHashTable) answer =
        callback_await(listener, state, wait_deadline(PATIENCE_SECONDS), error);
    return answer && check_answer(self, answer, error) &&
           grant_request_tokens(self->grant,
                                json_object("grant_type", json_string("authorization_code"), "code",
                                            json_string(g_hash_table_lookup(answer, "code")),
                                            "code_verifier", json_string(verifier), "redirect_uri",
                                            json_string(self->redirect_uri), NULL),
                                error);
}

static bool ask_as_client(struct login *self, GError **error)
{
    const cJSON *oauth = self->server->oauth;
    if (!json_get(oauth, "clientId") || !json_get(oauth, "clientSecret"))
        return error_set(error, "client credentials are a \"clientId\" and a \"clientSecret\"");
    set_client(self, json_get_text(oauth, "clientId"), json_get_text(oauth, "clientSecret"), NULL);
    json_set(self->grant, "grant_type", json_string("client_credentials"));
    return grant_request_tokens(self->grant,
                                json_object("grant_type", json_string("client_credentials"),
                                            "scope", json_copy(json_get(self->grant, "scope")),
                                            NULL),
                                error);
}

bool oauth_login(const struct mcp_settings *server, const char *challenge, struct history *history,
                 GError **error)
{
    g_auto(discovery) found = {0};
    if (!discovery_run(&found, server, challenge, error))
        return false;
    g_autofree char *path = grant_path(server);
    g_autoptr(cJSON) earlier = grant_load(path);
    g_autoptr(cJSON) grant =
        json_object("issuer", json_string(json_get_text(found.issuer, "issuer")), "token_endpoint",
                    json_string(json_get_text(found.issuer, "token_endpoint")), "resource",
                    json_copy(json_get(found.resource, "resource")), NULL);
    struct login self = {server, history, found, grant};
    json_set(grant, "scope", choose_scope(&self, challenge, earlier));
    bool ok = json_is(server->oauth, "grant", "client_credentials") ? ask_as_client(&self, error)
                                                                    : ask_in_browser(&self, error);
    g_free(self.redirect_uri);
    return ok && grant_save(grant, path, error);
}
