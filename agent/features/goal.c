/* Goal mode and the plan tool. */
#include "agent/features/goal.h"

#include "agent/features/tests.h"
#include "agent/session/approval.h"
#include "agent/session/escalation.h"
#include "agent/session/feature.h"
#include "agent/subagent/units.h"
#include "base/error.h"
#include "base/text.h"
#include "feedback/goal/goal.h"

static const struct config_key keys[] = {
    {"goal.max_rounds", CONFIG_INTEGER, "50", "Rounds that a goal may take; 0 for no limit"},
    {"goal.patience", CONFIG_INTEGER, "3", "Rounds in a row without progress that end a goal"},
    {"goal.hard_depth", CONFIG_INTEGER, "4", "A unit this deep goes to the stronger profile"},
    {"goal.hard_needs", CONFIG_INTEGER, "3", "So does a unit with this many prerequisites"},
    {0},
};

char *session_set_goal(struct session *session, const char *objective, const char *verify,
                       const char *plan_file, GError **error)
{
    bool is_given = verify;
    if (!verify)
        verify = session_test_command(session);
    if (text_is_blank(objective) || strlen(objective) > GOAL_OBJECTIVE_LIMIT) {
        error_set(error, "a goal needs an objective, of at most 1 MB");
        return NULL;
    }
    if (text_is_blank(verify)) {
        error_set(error, "a goal needs a command that passes once it is met: give --verify CMD, "
                         "or set a test command");
        return NULL;
    }
    g_autoptr(plan) given = plan_file ? plan_load(plan_file, error) : NULL;
    if (plan_file && !given)
        return NULL;
    if (!is_given && !session_may_test(session, error))
        return NULL;
    goal_set(session->history, objective, verify, given);
    return goal_prompt(session->history);
}

static bool replace_plan(struct history *history, const char *plan_file, GError **error)
{
    g_autoptr(plan) given = plan_load(plan_file, error);
    if (!given)
        return false;
    g_autoptr(plan) old = plan_recall(history);
    plan_inherit(given, old);
    plan_store(given, history);
    return true;
}

char *session_resume_goal(struct session *session, const char *plan_file, GError **error)
{
    if (!goal_get(session->history)) {
        error_set(error, "this session has no goal: give an objective, and --verify CMD");
        return NULL;
    }
    if (plan_file && !replace_plan(session->history, plan_file, error))
        return NULL;
    goal_revive(session->history);
    return goal_prompt(session->history);
}

bool goal_parse_jobs(const char *text, guint *jobs, GError **error)
{
    guint64 number = 0;
    if (text && !g_ascii_string_to_unsigned(text, 10, 0, GOAL_JOBS_LIMIT, &number, NULL))
        return error_set(error, "--jobs takes a number from 0 to %d, not \"%.40s\"",
                         GOAL_JOBS_LIMIT, text);
    *jobs = number;
    return true;
}

void session_clear_goal(struct session *session)
{
    if (goal_get(session->history))
        history_note(session->history, "goal", "The user has dropped the goal and its plan.");
    goal_clear(session->history);
}

char *session_describe_goal(struct session *session)
{
    return goal_describe(session->history);
}

char *session_describe_plan(struct session *session)
{
    g_autoptr(plan) units = plan_recall(session->history);
    return units->units->len ? plan_describe(units) : g_strdup("There is no plan.");
}

static char *approve(void *session, const char *command, GError **error)
{
    return session_approve_command(session, command, NULL, error);
}

static void use_stronger(void *session, bool stronger)
{
    session_escalate(session, STRONGER_FOR_UNIT, stronger);
}

static bool attach(struct session *session, GError **error G_GNUC_UNUSED)
{
    struct goal *goal = session_own(session, g_new(struct goal, 1), g_free);
    *goal = (struct goal){
        .history = session->history,
        .guard = session->test_guard,
        .settings = {config_integer(session->config, "goal.max_rounds"),
                     config_integer(session->config, "goal.patience"),
                     config_integer(session->config, "goal.hard_depth"),
                     config_integer(session->config, "goal.hard_needs"),
                     session->frontend->interactive},
        .host = {approve, use_stronger, session},
    };
    hooks_add(session->hooks, &goal_setup_hook, goal);
    hooks_add(session->hooks, &goal_hook, goal);
    units_attach(session, goal);
    toolbox_add(session->tools, &tool_plan, goal);
    return true;
}

const struct feature feature_goal = {.stage = STAGE_LATE, .keys = keys, .attach = attach};
