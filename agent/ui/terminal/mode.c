#include "agent/ui/terminal/mode.h"

#include "base/error.h"
#include "base/text.h"

static const char *const modes[][2] = {
    {"ask", "Edit the project, but ask before a command"},
    {"auto", "Go ahead, within the policy and the containment"},
    {"read-only", "Look, but change nothing"},
};

const char *mode_of(const struct session *session)
{
    const char *mode = config_string(session->config, "permissions.mode");
    return session->options->yes && text_equal(mode, "ask") ? "auto" : mode;
}

bool mode_set(struct session *session, const char *name, GError **error)
{
    if (session->options->yes && text_equal(name, "ask"))
        return error_set(error, "Nothing is asked under --yes. Start again without it.");
    g_autofree char *assignment = g_strconcat("permissions.mode=", name, NULL);
    return config_assign(session->config, assignment, "/mode", error);
}

void mode_cycle(struct session *session)
{
    size_t index = 0, count = G_N_ELEMENTS(modes);
    while (index < count && !text_equal(modes[index][0], mode_of(session)))
        index++;
    while (!mode_set(session, modes[++index % count][0], NULL))
        continue;
}

struct menu *mode_menu(void)
{
    struct menu *menu = menu_new(MATCH_IN_ORDER);
    for (size_t i = 0; i < G_N_ELEMENTS(modes); i++)
        menu_add(menu, modes[i][0], modes[i][1]);
    return menu;
}
