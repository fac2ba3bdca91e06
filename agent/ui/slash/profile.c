#include "agent/ui/terminal/slash.h"

static bool use(struct chat *chat, const char *name, GError **error)
{
    return session_use_profile(chat->session, name, error) &&
           chat_say(chat, "The profile is %s.", name);
}

static bool run(struct chat *chat, const char *name, GError **error)
{
    if (name)
        return use(chat, name, error);
    const struct config *config = chat->session->config;
    g_autoptr(menu) profiles = menu_new(MATCH_IN_ORDER);
    json_foreach (profile, config_get(config, "profiles"))
        menu_add(profiles, profile->string,
                 text_equal(profile->string, config_string(config, "profile"))
                     ? "in use"
                     : json_get_text(profile, "model.name"));
    if (!menu_value(profiles))
        return chat_say(chat,
                        "There are no profiles. Add them under \"profiles\" in a config file.");
    name = chat->console->pick(chat->console, "Use which profile?", profiles);
    return !name || use(chat, name, error);
}

const struct slash slash_profile = {
    .arguments = "[NAME]",
    .summary = "Change to a profile of the config",
    .run = run,
};
