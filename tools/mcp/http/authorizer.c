#include "tools/mcp/http/authorizer.h"

#include "base/error.h"
#include "base/process.h"
#include "base/secret.h"
#include "base/text.h"
#include "tools/mcp/oauth/grant.h"

enum { OUTPUT_LIMIT = 1 << 20, COMPLAINT_LIMIT = 300 };

/* A refresh that is cut short can lose a token that works only once. */
static const double REFRESH_GRACE_SECONDS = 3;

/* The user's own header wins over a token. */
static void load_grant(struct authorizer *self)
{
    g_autofree char *path = grant_path(self->settings);
    cJSON_Delete(self->grant);
    self->grant = json_member(self->settings->headers, "authorization") ? NULL : grant_load(path);
}

void authorizer_init(struct authorizer *self, const struct mcp_settings *settings)
{
    *self = (struct authorizer){settings, .out = g_string_new(NULL), .err = g_string_new(NULL)};
    load_grant(self);
}

void authorizer_clear(struct authorizer *self)
{
    if (self->child.pid)
        child_stop(&self->child, self->settings->headers_helper ? 0 : REFRESH_GRACE_SECONDS, true);
    cJSON_Delete(self->helped);
    cJSON_Delete(self->grant);
    g_free(self->problem);
    g_string_free(self->out, true);
    g_string_free(self->err, true);
}

void authorizer_add_headers(const struct authorizer *self, cJSON *headers)
{
    const char *token = json_get_string(self->grant, "access_token");
    if (token)
        json_set(headers, "authorization", json_string_take(g_strconcat("Bearer ", token, NULL)));
    json_foreach (header, self->settings->headers)
        json_set(headers, header->string, json_copy(header));
    json_foreach (header, self->helped)
        json_set(headers, header->string, json_copy(header));
}

bool authorizer_is_stale(const struct authorizer *self)
{
    return self->settings->headers_helper ? !self->helped : grant_has_expired(self->grant);
}

static bool start_helper(struct authorizer *self, GError **error)
{
    const struct mcp_settings *settings = self->settings;
    g_auto(GStrv) environment = g_environ_setenv(
        g_strdupv(settings->environment), "CLAUDE_CODE_MCP_SERVER_NAME", settings->name, true);
    environment = g_environ_setenv(environment, "CLAUDE_CODE_MCP_SERVER_URL", settings->url, true);
    return child_start(&self->child, (const char *[]){"bash", "-c", settings->headers_helper, NULL},
                       (const char *const *)environment, settings->directory, error);
}

static bool start_refresh(struct authorizer *self, GError **error)
{
    g_autofree char *path = grant_path(self->settings), *stale = grant_fingerprint(self->grant);
    const char *argv[] = {PROCESS_SELF, "refresh-token", path, stale, NULL};
    return g_file_test(path, G_FILE_TEST_EXISTS) &&
           child_start(&self->child, argv, NULL, "/", error);
}

bool authorizer_renew(struct authorizer *self)
{
    if (self->child.pid)
        return true;
    g_autoptr(GError) error = NULL;
    bool started = (self->settings->headers_helper ? start_helper : start_refresh)(self, &error);
    text_assign(&self->problem, error ? error->message : NULL);
    if (started)
        pipe_close(&self->child.fds[CHILD_IN]);
    return started;
}

static bool take_headers(struct authorizer *self, GError **error)
{
    g_autoptr(cJSON) printed = json_parse(self->out->str, self->out->len, NULL);
    g_autoptr(cJSON) headers = json_object(NULL);
    if (!cJSON_IsObject(printed))
        return error_set(error, "it did not print a JSON object of headers");
    json_foreach (header, printed)
        if (cJSON_IsString(header) &&
            !mcp_header_add(headers, header->string, header->valuestring, error))
            return false;
    cJSON_Delete(self->helped);
    self->helped = g_steal_pointer(&headers);
    return true;
}

static void finish(struct authorizer *self)
{
    const char *helper = self->settings->headers_helper;
    int status = child_stop(&self->child, 0, false);
    g_autofree char *valid = g_utf8_make_valid(self->err->str, self->err->len);
    g_autofree char *said = secret_one_line(valid, COMPLAINT_LIMIT);
    g_autoptr(GError) error = NULL;
    if (status)
        error_set(&error, "%s", *said ? said : "it gave no reason");
    else if (helper)
        take_headers(self, &error);
    if (error)
        self->problem = g_strdup_printf("%s failed: %s", helper ? "headersHelper" : "the refresh",
                                        error->message);
    self->child.pid = 0;
    g_string_truncate(self->out, 0);
    g_string_truncate(self->err, 0);
    load_grant(self);
}

bool authorizer_serve(struct authorizer *self)
{
    if (!self->child.pid)
        return false;
    bool has_exited = child_has_exited(&self->child);
    pipe_read(&self->child.fds[CHILD_OUT], self->out);
    pipe_read(&self->child.fds[CHILD_ERR], self->err);
    if (!has_exited && self->out->len + self->err->len <= OUTPUT_LIMIT)
        return true;
    finish(self);
    return false;
}
