#include "agent/mcp/parts.h"
#include "agent/model/model.h"
#include "agent/session/feature.h"
#include "agent/turn/turn.h"
#include "tools/files/files.h"

enum { BYTES_IN_A_TOKEN = 4 };

static const struct config_key keys[] = {
    {"mcpServers", CONFIG_OBJECT, NULL, "MCP servers by name, each with a command or a url"},
    {"mcp.start_wait", CONFIG_NUMBER, "2",
     "Seconds that the first request waits for MCP servers; slower ones join later"},
    {"mcp.start_timeout", CONFIG_NUMBER, "60", "Seconds for an MCP server to start; 0: no limit"},
    {"mcp.call_timeout", CONFIG_NUMBER, "120", "Seconds for an MCP tool to answer; 0: no limit"},
    {"mcp.window_share", CONFIG_NUMBER, "0.05",
     "The share of the window for MCP tools' definitions; the rest are offered on demand"},
    {0},
};

static const char *const project_files[] = {MCP_PROJECT_FILE, NULL};

static void await_servers(struct session *self)
{
    const struct mcp *mcp = self->mcp;
    double seconds = MIN(config_number(self->config, "mcp.start_wait"), 1e9);
    mcp_settle(self->mcp, mcp->started_at + (gint64)(seconds * G_USEC_PER_SEC));
    for (guint i = 0; i < mcp->servers->len; i++) {
        struct mcp_server *server = mcp->servers->pdata[i];
        if (server->state == MCP_STARTING && server->settings.always_load)
            mcp_server_connect(server, NULL);
        else if (server->state == MCP_STARTING)
            history_notice(self->history, "Going on while the MCP server %s starts.",
                           server->settings.name);
    }
}

static enum verdict on_session_start(struct hook_event *event, void *data)
{
    struct session *self = data;
    if (self->mcp_problem)
        history_warn(self->history, "%s", self->mcp_problem);
    mcp_start(self->mcp);
    await_servers(self);
    catalog_update(self->mcp_catalog);
    double share = MIN(config_number(self->config, "mcp.window_share"), 1);
    catalog_list(self->mcp_catalog, (size_t)(share * self->model->window * BYTES_IN_A_TOKEN));
    g_autofree char *news = catalog_take_news(self->mcp_catalog);
    if (news)
        g_string_append_printf(self->prompt, "\n%s", news);
    /* A resumed session may keep its old system prompt. */
    const char *earlier = json_get_string(history_setup(self->history), "system");
    if (news && earlier && !strstr(earlier, news))
        hook_note(event, "%s", news);
    return VERDICT_PASS;
}

static enum verdict on_turn_start(struct hook_event *event, void *data)
{
    struct session *self = data;
    if (event->text && !self->options->parent) /* a sub-agent's prompt is not the user's */
        mcp_attach_mentions(self, event->text);
    return VERDICT_PASS;
}

/* News is a note, which keeps the prompt cache. It joins the system prompt at a compaction. */
static enum verdict before_step(struct hook_event *event, void *data)
{
    struct session *self = data;
    struct catalog *catalog = self->mcp_catalog;
    bool had_search = catalog->has_search;
    catalog_update(catalog);
    g_autofree char *news = catalog_take_news(catalog);
    if (news) {
        hook_note(event, "%s", g_strchomp(news));
        g_string_append_printf(self->prompt, "\n%s\n", news);
    }
    g_autoptr(GError) error = NULL;
    if (catalog->has_search != had_search && !setup_refresh(self, false, &error))
        return hook_halt(event, OUTCOME_USAGE, "%s", error->message);
    return VERDICT_PASS;
}

/* A resumed conversation may go on with a tool whose server is still starting. */
static enum verdict after_reply(struct hook_event *event, void *data)
{
    json_foreach (call, json_get(event->reply, "calls"))
        catalog_await(((struct session *)data)->mcp_catalog, json_get_text(call, "name"));
    return VERDICT_PASS;
}

static const struct hook hook = {
    .name = "mcp",
    .on = {[HOOK_SESSION_START] = on_session_start,
           [HOOK_TURN_START] = on_turn_start,
           [HOOK_BEFORE_STEP] = before_step,
           [HOOK_AFTER_REPLY] = after_reply},
};

static void announce_commands(void *data)
{
    struct session *self = data;
    if (self->frontend->interactive)
        history_announce(self->history, "commands", NULL);
}

static bool attach(struct session *self, GError **error)
{
    g_autoptr(GError) tolerated = NULL;
    g_autoptr(cJSON) servers = mcp_configured_servers(self, &tolerated, error);
    if (!servers)
        return false;
    self->mcp_problem = tolerated ? session_own(self, g_strdup(tolerated->message), g_free) : NULL;
    /* An editor can be asked, but not until its session is open. */
    bool can_ask = self->frontend->ask || self->frontend->interactive;
    struct mcp_client client = {config_number(self->config, "mcp.start_timeout"),
                                config_number(self->config, "mcp.call_timeout"), announce_commands,
                                can_ask ? mcp_ask_to_fill_form : NULL, self};
    self->mcp = session_own(self, mcp_new(servers, self->workspace->root, &client, self->history),
                            (GDestroyNotify)mcp_free);
    self->mcp->may_sign_in = self->options->parent ? NULL : mcp_ask_to_sign_in;
    self->mcp_catalog =
        session_own(self, catalog_new(self->mcp, self->tools, &self->file_tools->output_limit),
                    (GDestroyNotify)catalog_free);
    if (self->mcp->servers->len || self->mcp_problem)
        hooks_add(self->hooks, &hook, self);
    if (self->frontend->interactive) /* they start while the user types */
        mcp_start(self->mcp);
    return true;
}

static void describe(struct session *self, GString *out)
{
    g_autofree char *lines = mcp_describe_all(self->mcp, "MCP server: ");
    g_string_append(out, lines);
    if (self->mcp_problem)
        g_string_append_printf(out, "MCP servers: %s\n", self->mcp_problem);
}

const struct feature feature_mcp = {.keys = keys,
                                    .project_files = project_files,
                                    .attach = attach,
                                    .describe = describe};
