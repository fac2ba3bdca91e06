#include "tools/fetch/fetch.h"
#include "agent/model/model.h"
#include "agent/session/approval.h"
#include "agent/session/feature.h"
#include "base/error.h"

enum { SMALLEST_PAGE = 4000, LARGEST_PAGE = 24000 }; /* bytes */

static const struct config_key keys[] = {
    {"fetch.timeout", CONFIG_NUMBER, "30", "Seconds for a web page to arrive; 0: no limit"},
    {0},
};

/* A redirect goes through the same hooks as a call, so rules, scripts and the user all decide. */
static bool may_follow(const struct tool_call *call, const char *url, void *session, GError **error)
{
    g_autoptr(cJSON) arguments = json_object("url", json_string(url), NULL);
    struct tool_call redirect = *call;
    redirect.arguments = arguments;
    json_set(call->details, "redirected", json_bool(true));
    if (!session_approve_call(session, &redirect, NULL, error))
        return false;
    return json_is(arguments, "url", url) ||
           error_set(error, "A hook wants %s fetched in its place.",
                     json_get_text(arguments, "url"));
}

static enum verdict before_tool(struct hook_event *event, G_GNUC_UNUSED void *data)
{
    if (event->call->tool != &tool_fetch)
        return VERDICT_PASS;
    struct fetcher *fetcher = event->call->data;
    const struct session *session = fetcher->data;
    fetcher->timeout = config_number(session->config, "fetch.timeout");
    fetcher->page_size = CLAMP(session->model->window / 2, SMALLEST_PAGE, LARGEST_PAGE);
    if (event->approval == APPROVAL_BY_RULES && fetcher_has_page(fetcher, event->call))
        event->approval = APPROVAL_GIVEN;
    return VERDICT_PASS;
}

static const struct hook hook = {
    .name = "fetch",
    .order = ORDER_PERMISSIONS, /* after the user's scripts, which may change the URL */
    .on[HOOK_BEFORE_TOOL] = before_tool,
};

static void free_fetcher(void *fetcher)
{
    fetcher_clear(fetcher);
    g_free(fetcher);
}

static bool attach(struct session *session, G_GNUC_UNUSED GError **error)
{
    struct fetcher *fetcher = session_own(session, g_new(struct fetcher, 1), free_fetcher);
    *fetcher = (struct fetcher){.may_follow = may_follow, .data = session};
    toolbox_add(session->tools, &tool_fetch, fetcher);
    hooks_add(session->hooks, &hook, NULL);
    return true;
}

const struct feature feature_fetch = {.keys = keys, .attach = attach};
