#include "agent/ui/terminal/slash.h"

#include "context/pins.h"

static bool run(struct chat *chat, const char *text, GError **error)
{
    if (text && !pins_add(chat->session->history, text, error))
        return false;
    g_autoptr(cJSON) pins = pins_list(chat->session->history);
    int number = 0;
    json_foreach (pin, pins)
        chat_say(chat, "%d. %s", ++number, pin->valuestring);
    return number || chat_say(chat, "Nothing is pinned. For example: /pin Never edit vendor/.");
}

const struct slash slash_pin = {
    .arguments = "[TEXT]",
    .summary = "Keep TEXT in every request, or list what is kept",
    .run = run,
};
