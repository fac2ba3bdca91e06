#include "tools/mcp/on_demand.h"

#include "base/error.h"
#include "base/text.h"
#include "base/wait.h"
#include "tools/repair/repair.h"

enum { MOST_DEFINED = 5, MOST_WORDS = 32, BRIEF_LIMIT = 100 };

struct match {
    const struct remote_tool *remote;
    double score;
};

static bool contains(const char *text, const char *word)
{
    return strcasestr(text, word);
}

/* A word counts for more the fewer tools have it, and for more in a name than in a description. */
static void score_word(GArray *matches, const char *word)
{
    g_autofree char *stem =
        g_strndup(word, strlen(word) - (strlen(word) > 3 && g_str_has_suffix(word, "s")));
    g_autofree int *hits = g_new(int, matches->len + 1);
    guint count = 0;
    for (guint i = 0; i < matches->len; i++) {
        const struct remote_tool *remote = g_array_index(matches, struct match, i).remote;
        bool is_name = !g_ascii_strcasecmp(word, remote->tool.name) ||
                       !g_ascii_strcasecmp(word, json_get_text(remote->definition, "name"));
        hits[i] = is_name                             ? 20
                  : contains(remote->tool.name, stem) ? 3
                                                      : contains(remote->tool.help, stem);
        count += hits[i] > 0;
    }
    for (guint i = 0; i < matches->len; i++)
        g_array_index(matches, struct match, i).score += hits[i] * (1 + 4.0 / MAX(count, 1));
}

static int compare_matches(const void *a, const void *b)
{
    double first = ((const struct match *)a)->score, second = ((const struct match *)b)->score;
    return (first < second) - (first > second);
}

/* The best first. With no words, all. */
static GArray *find_matches(const struct catalog *catalog, const char *query)
{
    GArray *matches = g_array_new(false, false, sizeof(struct match));
    for (guint i = 0; i < catalog->tools->len; i++) {
        struct match match = {catalog->tools->pdata[i], text_is_blank(query)};
        if (!match.remote->is_withdrawn)
            g_array_append_val(matches, match);
    }
    g_auto(GStrv) words = g_strsplit_set(query, " \t\n,", MOST_WORDS);
    for (char **word = words; *word; word++)
        if (**word)
            score_word(matches, *word);
    g_array_sort(matches, compare_matches);
    while (matches->len && !g_array_index(matches, struct match, matches->len - 1).score)
        g_array_set_size(matches, matches->len - 1);
    return matches;
}

/* The server's own schema, since in a result no model service can reject it. */
static char *print_parameters(const struct remote_tool *remote)
{
    const cJSON *given = json_get(remote->definition, "inputSchema");
    return json_print(given ? given : remote->tool.schema);
}

static void append_matches(GString *out, const GArray *matches, size_t limit)
{
    double best = g_array_index(matches, struct match, 0).score;
    guint i = 0;
    for (; i < MIN(matches->len, MOST_DEFINED) && out->len < limit / 2; i++) {
        const struct match *match = &g_array_index(matches, struct match, i);
        if (match->score < best / 3)
            break;
        g_autofree char *parameters = print_parameters(match->remote);
        g_string_append_printf(out, "## %s\n%s\nParameters: %s\n\n", match->remote->tool.name,
                               match->remote->tool.help, parameters);
    }
    if (i < matches->len)
        g_string_append(out, "Other matches; search for a name to get its parameters:\n");
    for (size_t end = out->len + limit / 4; i < matches->len && out->len < end; i++) {
        const struct tool *tool = &g_array_index(matches, struct match, i).remote->tool;
        g_autofree char *brief = text_one_line(tool->help, BRIEF_LIMIT);
        g_string_append_printf(out, "%s: %s\n", tool->name, brief);
    }
    if (i < matches->len)
        g_string_append_printf(out, "[%u more]\n", matches->len - i);
}

static void append_absent_servers(GString *out, const struct mcp *mcp)
{
    for (guint i = 0; i < mcp->servers->len; i++) {
        const struct mcp_server *server = mcp->servers->pdata[i];
        g_autofree char *state = server->tools.items ? NULL : mcp_describe(server);
        if (state && server->state != MCP_READY)
            g_string_append_printf(out, "[The server %s was not searched: %s]\n",
                                   server->settings.name, state);
    }
}

static bool search(struct tool_call *call, GString *out, G_GNUC_UNUSED GError **error)
{
    struct catalog *catalog = call->data;
    const char *query = tool_string(call, "query");
    for (guint i = 0; i < catalog->mcp->servers->len; i++) {
        struct mcp_server *server = catalog->mcp->servers->pdata[i];
        if (server->state != MCP_READY && contains(query, server->settings.name))
            mcp_server_connect(server, NULL);
    }
    catalog_update(catalog);
    g_autoptr(GArray) matches = find_matches(catalog, query);
    if (!matches->len) {
        mcp_settle(catalog->mcp, WAIT_FOREVER);
        catalog_update(catalog);
        g_array_unref(matches);
        matches = find_matches(catalog, query);
    }
    if (matches->len)
        append_matches(out, matches, *catalog->result_limit);
    else
        g_string_append(out, "No tool matches. Try other words, or a server's name.\n");
    append_absent_servers(out, catalog->mcp);
    return true;
}

static const struct tool tool_search = {
    .name = "mcp_search",
    .help = "Find tools of the MCP servers, and get their parameters for mcp_call.",
    .params = (const struct param[]){{"query", PARAM_STRING, PARAM_REQUIRED,
                                      "Tools' names, a server's name, or keywords"},
                                     {0}},
    .run = search,
};

/* By its full name, or by the server's name for it if no other has that. */
static const struct remote_tool *find_tool(const struct catalog *catalog, const char *name)
{
    const struct remote_tool *found = NULL;
    int count = 0;
    for (guint i = 0; i < catalog->tools->len; i++) {
        const struct remote_tool *remote = catalog->tools->pdata[i];
        if (text_equal(remote->tool.name, name))
            return remote;
        if (json_is(remote->definition, "name", name) && !count++)
            found = remote;
    }
    return count == 1 ? found : NULL;
}

/* After a compaction the model may have lost the parameters, so a wrong call gets them again. */
static bool check_arguments(const struct remote_tool *remote, const cJSON *arguments,
                            GError **error)
{
    const char *missing = NULL;
    json_foreach (name, json_get(remote->tool.schema, "required"))
        if (!json_member(arguments, name->valuestring))
            missing = name->valuestring;
    if (cJSON_IsObject(arguments) && !missing)
        return true;
    g_autofree char *parameters = print_parameters(remote);
    return error_set(
        error, "Not run: \"arguments\" must be an object%s%s. The parameters of %s: %s",
        missing ? " that has " : "", missing ? missing : "", remote->tool.name, parameters);
}

static bool resolve(struct tool_call *call, GError **error)
{
    struct catalog *catalog = call->data;
    const char *name = json_get_text(call->arguments, "name");
    catalog_await(catalog, name);
    const struct remote_tool *remote = find_tool(catalog, name);
    if (!remote)
        return error_set(error, "Not run: there is no tool \"%.80s\". Find one with mcp_search.",
                         name);
    const cJSON *given = json_get(call->arguments, "arguments");
    g_autoptr(cJSON) arguments = given ? json_copy(given) : json_object(NULL);
    repair_arguments(arguments, remote->tool.schema, NULL);
    if (!check_arguments(remote, arguments, error))
        return false;
    cJSON *outer_members = call->arguments->child; /* the object itself belongs to the loop */
    call->arguments->child = arguments->child;
    arguments->child = outer_members;
    call->tool = &remote->tool;
    call->data = (void *)remote;
    return true;
}

void on_demand_offer(struct catalog *catalog)
{
    static struct tool tool_call = {
        .name = "mcp_call",
        .help = "Call a tool that mcp_search found.",
        .effects = EFFECT_EXTERNAL,
        .resolve = resolve,
    };
    if (!tool_call.schema)
        tool_call.schema = json_parse("{\"type\": \"object\", \"properties\": {\"name\": "
                                      "{\"type\": \"string\"}, \"arguments\":"
                                      " {\"type\": \"object\", \"additionalProperties\": true}},"
                                      " \"required\": [\"name\", \"arguments\"]}",
                                      -1, NULL);
    toolbox_add(catalog->toolbox, &tool_search, catalog);
    toolbox_add(catalog->toolbox, &tool_call, catalog);
}
