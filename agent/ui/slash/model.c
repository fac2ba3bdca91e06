#include "agent/ui/terminal/slash.h"

static bool use(struct chat *chat, const char *name, GError **error)
{
    return session_use_model(chat->session, name, error) &&
           chat_say(chat, "The model is %s.", name);
}

static bool run(struct chat *chat, const char *name, GError **error)
{
    if (name)
        return use(chat, name, error);
    g_autoptr(cJSON) names = session_list_models(chat->session, error);
    if (!names) {
        g_prefix_error(error, "Give a name, as in /model NAME. There is no list to pick from: ");
        return false;
    }
    g_autoptr(cJSON) status = session_status(chat->session);
    const char *current = json_get_text(status, "model");
    g_autoptr(menu) models = menu_new(MATCH_IN_ORDER);
    menu_add(models, current, "in use");
    json_foreach (other, names)
        if (!text_equal(other->valuestring, current))
            menu_add(models, other->valuestring, "");
    name = chat->console->pick(chat->console, "Use which model?", models);
    return !name || use(chat, name, error);
}

const struct slash slash_model = {
    .arguments = "[NAME]",
    .summary = "Change the model",
    .run = run,
};
