#include "agent/ui/terminal/slash.h"

#include "agent/feature.h"

static bool run(struct chat *chat, G_GNUC_UNUSED const char *argument, G_GNUC_UNUSED GError **error)
{
    struct session *session = chat->session;
    g_autoptr(GString) out = g_string_new(NULL);
    g_string_printf(out, "session: %s\n", history_id(session->history));
    const GPtrArray *files = config_files(session->config);
    for (guint i = 0; i < files->len; i++)
        g_string_append_printf(out, "config: %s\n", (char *)files->pdata[i]);
    for (const struct feature *const *feature = features; *feature; feature++)
        if ((*feature)->describe)
            (*feature)->describe(session, out);
    return chat_say(chat, "%s", out->str);
}

const struct slash slash_status = {
    .summary = "Show the config files, hooks, MCP servers and skills in force",
    .run = run,
};
