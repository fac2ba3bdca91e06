/* What the user takes from a server: a prompt as a slash command, or a resource by a mention. Both
 * are attachments, so that a server's text never counts as the user's own words. */
#include "agent/mcp/parts.h"

#include "agent/session/approval.h"
#include "base/pattern.h"
#include "tools/mcp/content.h"

enum { SUMMARY_LIMIT = 200, MOST_MENTIONS = 20 };

static char *usage_of(const cJSON *prompt)
{
    g_autoptr(GString) usage = g_string_new(NULL);
    json_foreach (argument, json_get(prompt, "arguments"))
        g_string_append_printf(usage, json_get_bool(argument, "required") ? " %s" : " [%s]",
                               json_get_text(argument, "name"));
    return usage->len ? text_one_line(usage->str, SUMMARY_LIMIT) : NULL;
}

void mcp_list_prompts(const struct session *session, cJSON *commands)
{
    for (guint i = 0; i < session->mcp->servers->len; i++) {
        const struct mcp_server *server = session->mcp->servers->pdata[i];
        json_foreach (prompt, server->prompts.items) {
            char *name = mcp_qualify(server, json_get_text(prompt, "name"));
            char *summary = text_one_line(json_get_text(prompt, "description"), SUMMARY_LIMIT);
            json_append(commands, json_object("name", json_string_take(name), "arguments",
                                              json_string_take(usage_of(prompt)), "summary",
                                              json_string_take(summary), NULL));
        }
    }
}

/* The caller's copy. */
static cJSON *find_prompt(struct session *session, const char *name, struct mcp_server **owner)
{
    for (guint i = 0; i < session->mcp->servers->len; i++) {
        struct mcp_server *server = *owner = session->mcp->servers->pdata[i];
        g_autofree char *prefix = mcp_qualify(server, "");
        if (!g_str_has_prefix(name, prefix))
            continue;
        mcp_start(session->mcp);
        if (server->state == MCP_STARTING)
            history_activity(session->history, "Starting %s", server->settings.name);
        mcp_server_settle(server, server->deadline);
        json_foreach (prompt, server->prompts.items) {
            g_autofree char *command = mcp_qualify(server, json_get_text(prompt, "name"));
            if (text_equal(command, name))
                return json_copy(prompt);
        }
    }
    return NULL;
}

bool mcp_has_prompt(struct session *session, const char *name)
{
    struct mcp_server *server;
    g_autoptr(cJSON) prompt = find_prompt(session, name, &server);
    return prompt;
}

/* In order, and the last one takes all that is left. */
static cJSON *bind_arguments(const cJSON *prompt, const char *typed, const char *command,
                             GError **error)
{
    g_auto(GStrv) words = text_split_words(typed ? typed : "");
    g_autoptr(cJSON) bound = json_object(NULL);
    char **word = words;
    json_foreach (argument, json_get(prompt, "arguments")) {
        const char *name = json_get_text(argument, "name");
        if (*word) {
            json_set(bound, name,
                     argument->next ? json_string(*word) : json_string_take(g_strjoinv(" ", word)));
            word++;
        } else if (json_get_bool(argument, "required")) {
            g_autofree char *usage = usage_of(prompt);
            error_set(error, "Give its arguments: /%s %s", command, usage);
            return NULL;
        }
    }
    return g_steal_pointer(&bound);
}

/* An image becomes a part of its own, and all else goes to `text`. */
static void add_block(const cJSON *block, GString *text, cJSON *images)
{
    const cJSON *holder = json_is(block, "type", "resource") ? json_get(block, "resource") : block;
    const char *data = json_get_string(holder, json_get(holder, "blob") ? "blob" : "data");
    if (data && g_str_has_prefix(json_get_text(holder, "mimeType"), "image/"))
        json_append(images, json_object("image", json_string(data), NULL));
    else
        content_append(text, block, NULL);
}

static void attach(struct session *session, const char *name, const GString *text,
                   const cJSON *images, bool is_prompt)
{
    if (text->len)
        session_attach_take(session,
                            json_object("uri", json_string(name), "text", json_string(text->str),
                                        "is_prompt", json_bool(is_prompt), NULL));
    json_foreach (image, images)
        session_attach_take(session, json_copy(image));
}

bool mcp_run_prompt(struct slash_call *call, const char *arguments, GError **error)
{
    struct session *session = call->session;
    struct mcp_server *server = NULL;
    g_autoptr(cJSON) prompt = find_prompt(session, call->name, &server);
    if (!prompt)
        return error_set(error, "The server no longer has /%s.", call->name);
    cJSON *bound = bind_arguments(prompt, arguments, call->name, error);
    if (!bound)
        return false;
    cJSON *params =
        json_object("name", json_copy(json_get(prompt, "name")), "arguments", bound, NULL);
    g_autoptr(cJSON) result = mcp_ask(session->mcp, server, "prompts/get", params, error);
    g_prefix_error(error, "MCP server %s: ", server->settings.name);
    if (!result)
        return false;

    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(cJSON) images = json_array(NULL);
    json_foreach (message, json_get(result, "messages")) {
        g_string_append(text,
                        json_is(message, "role", "assistant") ? "[As if you had said:]\n" : "");
        add_block(json_get(message, "content"), text, images);
    }
    g_autofree char *name = g_strconcat("the prompt /", call->name, NULL);
    attach(session, name, text, images, true);
    g_autofree char *words = g_strconcat("Follow ", name, arguments ? " " : NULL, arguments, NULL);
    return slash_turn(call, words, error);
}

/* The user named it, so it is judged as a read: rules and hooks apply, but nobody is asked. */
static bool may_read(struct session *session, const struct remote_tool *resources, cJSON *params,
                     GError **error)
{
    struct tool as_read = resources->tool;
    as_read.effects = EFFECT_READS;
    g_autoptr(cJSON) details = json_object(NULL);
    struct tool_call call = {&as_read,          "mention",          params,          details,
                             (void *)resources, session->workspace, session->history};
    return session_approve_call(session, &call, NULL, error);
}

static bool attach_resource(struct session *session, struct mcp_server *server, const char *uri,
                            const char *name, GError **error)
{
    if (!mcp_server_connect(server, error))
        return false;
    catalog_update(session->mcp_catalog);
    const struct remote_tool *resources = catalog_resources(session->mcp_catalog, server);
    g_autoptr(cJSON) params = json_object("uri", json_string(uri), NULL);
    if (!resources)
        return error_set(error, "that server has no resources");
    g_autoptr(cJSON) result =
        may_read(session, resources, params, error)
            ? mcp_ask(session->mcp, server, "resources/read", json_copy(params), error)
            : NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(cJSON) images = json_array(NULL);
    json_foreach (block, json_get(result, "contents"))
        add_block(block, text, images);
    attach(session, name, text, images, false);
    return result;
}

void mcp_attach_mentions(struct session *session, const char *text)
{
    g_autoptr(pattern) mention =
        pattern_new("(?<![^\\s(])@(([\\w.-]+):([A-Za-z][\\w+.-]*:\\S*[^\\s.,;:?!)]))", 0, NULL);
    for (size_t count = 0, start, end = 0;
         count < MOST_MENTIONS && pattern_next(mention, text, -1, &start, &end); count++) {
        g_autofree char *name = pattern_group(mention, 1), *owner = pattern_group(mention, 2);
        g_autofree char *uri = pattern_group(mention, 3);
        struct mcp_server *server = mcp_find(session->mcp, owner, NULL);
        g_autoptr(GError) error = NULL;
        if (server && !attach_resource(session, server, uri, name, &error))
            history_warn(session->history, "%s was not attached: %s", name, error->message);
    }
}
