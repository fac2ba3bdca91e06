#include "agent/session/slash.h"

#include "agent/features/mode.h"

static bool run(struct slash_call *call, const char *name, GError **error)
{
    if (name)
        return session_set_mode(call->session, name, error) &&
               slash_say(call, "The mode is %s.", name);
    g_autoptr(cJSON) modes = session_modes(call->session);
    const char *current = mode_name(session_mode(call->session));
    /* The list starts at the current mode, so that Enter changes nothing. */
    for (int i = 0; i < MODE_COUNT && !json_is(modes->child, "value", current); i++)
        json_append(modes, cJSON_DetachItemFromArray(modes, 0));
    call->result->items = g_steal_pointer(&modes);
    return slash_pick(call, "Work in which mode?");
}

const struct slash slash_mode = {
    .arguments = "[NAME]",
    .summary = "Change the mode: read-only, plan, review, ask or auto",
    .run = run,
};
