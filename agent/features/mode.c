#include "agent/features/mode.h"

#include "agent/session/feature.h"
#include "base/error.h"
#include "base/text.h"

#define KEY "permissions.mode"

struct mode_choice {
    bool made;
    bool by_hand; /* in this process, and not by a flag or by accepting a plan */
    enum permission_mode mode;
    enum permission_mode before_plan;
    enum permission_mode outranked; /* a configured mode that does not restrict it, or MODE_COUNT */
};

static enum permission_mode configured_mode(const struct session *session)
{
    return mode_from_name(config_string(session->config, KEY));
}

/* The loosest mode that the config lets a choice have. */
static enum permission_mode ceiling(const struct session *session)
{
    enum permission_mode configured = configured_mode(session);
    bool is_set = config_is_set(session->config, KEY);
    return is_set && configured != session->mode_choice->outranked ? configured : MODE_AUTO;
}

static enum permission_mode chosen_mode(const struct session *session)
{
    const struct mode_choice *choice = session->mode_choice;
    return choice->made ? MIN(choice->mode, ceiling(session)) : configured_mode(session);
}

static enum permission_mode apply_yes(const struct session *session, enum permission_mode mode)
{
    return session->options->yes && mode_allows_changes(mode) ? MODE_AUTO : mode;
}

enum permission_mode session_mode(const struct session *session)
{
    return apply_yes(session, chosen_mode(session));
}

bool session_offers_mode(const struct session *session, enum permission_mode mode)
{
    return apply_yes(session, mode) == mode;
}

/* A configured "plan" says how a session starts, so leaving it is logged too. */
static void log_choice(struct session *session)
{
    const struct mode_choice *choice = session->mode_choice;
    if (!choice->made)
        return;
    history_set_state(
        session->history, "mode",
        json_object("name", json_string(mode_name(choice->mode)), "before_plan",
                    choice->mode == MODE_PLAN ? json_string(mode_name(choice->before_plan)) : NULL,
                    "left_plan", choice->outranked == MODE_PLAN ? json_bool(true) : NULL, NULL));
}

static void choose(struct session *session, enum permission_mode mode, enum permission_mode before,
                   bool by_hand)
{
    *session->mode_choice =
        (struct mode_choice){true, by_hand, mode, mode_allows_changes(before) ? before : MODE_ASK,
                             configured_mode(session)};
    if (history_turns(session->history)) /* a session with no turn gets no file */
        log_choice(session);
}

bool session_set_mode(struct session *session, const char *name, GError **error)
{
    if (!text_is_among(name, MODE_NAMES))
        return error_set(error, "There is no mode \"%.40s\". The modes are " MODE_NAMES ".", name);
    if (!session_offers_mode(session, mode_from_name(name)))
        return error_set(error, "Nothing is asked under --yes. Start again without it.");
    choose(session, mode_from_name(name), chosen_mode(session), true);
    return true;
}

cJSON *session_modes(const struct session *session)
{
    cJSON *modes = json_array(NULL);
    for (int mode = 0; mode < MODE_COUNT; mode++)
        if (session_offers_mode(session, mode))
            json_append(modes, json_object("value", json_string(mode_name(mode)), "detail",
                                           json_string(mode_summary(mode)), NULL));
    return modes;
}

/* The way to MODE_PLAN leads through MODE_AUTO, which must not be what follows the plan. */
void session_cycle_mode(struct session *session)
{
    enum permission_mode mode = session_mode(session);
    do
        mode = (mode + 1) % MODE_COUNT;
    while (!session_offers_mode(session, mode));
    choose(session, mode, configured_mode(session), true);
}

/* Accepting a plan lifts no restriction but MODE_PLAN itself. */
static enum permission_mode mode_after_plan(const struct session *session)
{
    enum permission_mode before = session->mode_choice->before_plan;
    if (configured_mode(session) == MODE_READ_ONLY)
        return MODE_READ_ONLY;
    return ceiling(session) == MODE_PLAN ? before : MIN(before, ceiling(session));
}

enum permission_mode session_mode_after_plan(const struct session *session)
{
    return apply_yes(session, mode_after_plan(session));
}

void session_leave_plan_mode(struct session *session, bool review)
{
    enum permission_mode next = MIN(mode_after_plan(session), review ? MODE_REVIEW : MODE_AUTO);
    choose(session, next, next, false);
}

void session_carry_mode(const struct session *from, struct session *to)
{
    if (from->mode_choice->by_hand)
        choose(to, chosen_mode(from), from->mode_choice->before_plan, true);
}

static enum verdict on_turn_start(G_GNUC_UNUSED struct hook_event *event, void *session)
{
    log_choice(session);
    return VERDICT_PASS;
}

static const struct hook hook = {
    .name = "mode",
    .order = ORDER_POLICY,
    .on = {[HOOK_TURN_START] = on_turn_start},
};

static struct mode_choice logged_choice(struct session *session)
{
    const cJSON *logged = history_state(session->history, "mode");
    const char *before = json_get_string(logged, "before_plan");
    return (struct mode_choice){
        .made = logged != NULL,
        .mode = mode_from_name(json_get_string(logged, "name")),
        .before_plan = before ? mode_from_name(before) : MODE_ASK,
        .outranked = json_get_bool(logged, "left_plan") ? MODE_PLAN : MODE_COUNT,
    };
}

/* After a plan that a flag asked for comes the mode that would have held without the flag. */
static void choose_by_flag(struct session *session, struct mode_choice *choice)
{
    const char *name = config_string_in_files(session->config, KEY);
    enum permission_mode in_files =
        !name || text_equal(name, "plan") ? MODE_ASK : mode_from_name(name);
    enum permission_mode logged =
        mode_allows_changes(choice->mode) ? choice->mode : choice->before_plan;
    *choice = (struct mode_choice){.made = true,
                                   .mode = configured_mode(session),
                                   .before_plan = choice->made ? MIN(logged, in_files) : in_files,
                                   .outranked = MODE_COUNT};
}

static bool attach(struct session *session, G_GNUC_UNUSED GError **error)
{
    struct mode_choice *choice = session->mode_choice =
        session_own(session, g_new(struct mode_choice, 1), g_free);
    *choice = logged_choice(session);
    if (config_is_from_flag(session->config, KEY))
        choose_by_flag(session, choice);
    hooks_add(session->hooks, &hook, session);
    return true;
}

const struct feature feature_mode = {.stage = STAGE_SERVICES, .attach = attach};
