/* Tests as feedback: the hook, its settings, and the questions that it has for the user. */
#include "agent/features/tests.h"

#include "agent/session/approval.h"
#include "agent/session/escalation.h"
#include "agent/session/feature.h"
#include "base/error.h"
#include "base/text.h"
#include "feedback/goal/goal.h"
#include "feedback/tests/audit/swap.h"
#include "feedback/tests/detect.h"
#include "feedback/tests/hook.h"

static const struct config_key keys[] = {
    {"feedback.test", CONFIG_STRING, NULL,
     "The test command; by default the project's own, and \"\" for none"},
    {"feedback.retries", CONFIG_INTEGER, "5", "How often red tests send the model back in a turn"},
    {"feedback.timeout", CONFIG_NUMBER, "600", "Seconds that a test run may take"},
    {"feedback.slow", CONFIG_NUMBER, "20",
     "A suite that takes more seconds waits for the turn's end"},
    {"feedback.allow_red", CONFIG_BOOLEAN, NULL, "Tests that failed from the start may stay red"},
    {"feedback.rollback", CONFIG_BOOLEAN, "false",
     "Spent retries or a regression loop restore the last green files"},
    {"feedback.stronger_profile", CONFIG_STRING, NULL,
     "The profile for late retries and hard units"},
    {"feedback.stronger_after", CONFIG_INTEGER, "2",
     "Retries before the stronger profile takes over"},
    {0},
};

static struct selection *selection_of(struct session *session)
{
    return test_guard_selection(session->test_guard);
}

static bool may_ask(const struct session *session)
{
    return session->frontend->interactive && !session->options->yes;
}

const char *session_test_command(struct session *session)
{
    const struct test_suite *suite = selection_main(selection_of(session));
    return suite ? suite->command : NULL;
}

void session_set_test_command(struct session *session, const char *command)
{
    history_set_state(session->history, "test_command", json_string(command ? command : ""));
    selection_set_command(selection_of(session), command ? command : "");
}

char *session_run_tests(struct session *session, GError **error)
{
    struct selection *selection = selection_of(session);
    selection_begin_turn(selection);
    if (!selection_main(selection))
        error_set(error, "There is no test command. Set one, such as: /test make test");
    else if (!selection_run_now(selection))
        error_set_code(error, ERROR_INTERRUPTED, "Interrupted.");
    else
        return test_suite_summary(selection_main(selection), false);
    return NULL;
}

static bool may_run(void *session, const char *command)
{
    g_autofree char *approved = session_approve_command(
        session, command, "Run the project's tests after each change?", NULL);
    return approved;
}

bool session_may_test(struct session *session, GError **error)
{
    const char *why =
        selection_refusal(selection_of(session), selection_main(selection_of(session)));
    return !why || error_set(error, "%s", why);
}

static enum consent ask_consent(void *data, const char *changed_tests)
{
    struct session *session = data;
    const struct choice choices[] = {{'y', CHOICE_ALLOW_ONCE, "yes, that is what I asked for"},
                                     {'n', CHOICE_REJECT, "no, put them back and fix the code"},
                                     {0}};
    struct question question = {"Accept these changes to your tests?", changed_tests, NULL,
                                choices};
    int choice = session->options->yes ? NO_ANSWER : session_ask(session, &question);
    return choice == NO_ANSWER ? CONSENT_NOT_ASKED : choice == 0 ? CONSENT_GIVEN : CONSENT_REFUSED;
}

static bool has_goal(void *session)
{
    return goal_is_active(((struct session *)session)->history);
}

static bool allows_red(void *data, const char *failures)
{
    struct session *session = data;
    const cJSON *answer = config_get(session->config, "feedback.allow_red");
    if (!answer)
        answer = history_state(session->history, "allow_red");
    if (answer || !failures || !may_ask(session))
        return cJSON_IsTrue(answer);
    const struct choice choices[] = {{'l', CHOICE_ALLOW_ALWAYS, "Let them stay red"},
                                     {'f', CHOICE_REJECT, "Fix them before a turn may end"},
                                     {0}};
    int choice = session_ask(session, &(struct question){"These tests fail before any change.",
                                                         failures, NULL, choices});
    if (choice != NO_ANSWER)
        history_set_state(session->history, "allow_red", json_bool(choice == 0));
    return choice == 0;
}

static void use_stronger(void *session, bool stronger)
{
    session_escalate(session, STRONGER_FOR_RETRIES, stronger);
}

static enum verdict on_start(struct hook_event *event G_GNUC_UNUSED, void *data)
{
    struct session *session = data;
    swap_recover(session->workspace->root, session->history);
    const char *command = session_test_command(session);
    if (config_is_from_flag(session->config, "feedback.test"))
        history_set_state(session->history, "test_command", json_string(command ? command : ""));
    if (command)
        g_string_append_printf(session->prompt,
                               "\nThe tests (`%s`) are run for you after changes and before you "
                               "finish, and you are told the result.\n",
                               command);
    else if (selection_of(session)->detects && test_packages_exist(session->workspace->root))
        g_string_append(session->prompt, "\nThe tests of each package that you change are run for "
                                         "you, and you are told the result.\n");
    return VERDICT_PASS;
}

static const struct hook hook = {
    .name = "tests",
    .order = ORDER_TESTS,
    .on[HOOK_SESSION_START] = on_start,
};

/* "" for no tests, or NULL to find the project's own. */
static const char *chosen_command(struct session *session)
{
    if (!config_is_set(session->config, "feedback.test"))
        return cJSON_GetStringValue(history_state(session->history, "test_command"));
    const char *command = config_string(session->config, "feedback.test");
    return command ? command : "";
}

static bool attach(struct session *session, GError **error)
{
    const struct config *config = session->config;
    const char *stronger = config_string(config, "feedback.stronger_profile");
    if (!text_is_blank(stronger) && !json_member(config_get(config, "profiles"), stronger))
        return error_set(error,
                         "%s: feedback.stronger_profile is \"%s\", but \"profiles\" has none "
                         "of that name",
                         config_origin(config, "feedback.stronger_profile"), stronger);

    struct test_site site = {session->history,
                             session->shell,
                             session->checkpoints,
                             session->workspace->root,
                             session->workspace->directory,
                             config_number(config, "feedback.timeout")};
    struct test_settings settings = {
        .retries = MIN(config_integer(config, "feedback.retries"), G_MAXINT),
        .stronger_after = MIN(config_integer(config, "feedback.stronger_after"), G_MAXINT),
        .slow = config_number(config, "feedback.slow"),
        .rollback = config_boolean(config, "feedback.rollback"),
        .interactive = session->frontend->interactive,
    };
    struct test_guard *guard =
        test_guard_new(&site, &settings, &(struct selection_host){may_run, allows_red, session},
                       &(struct test_host){ask_consent, has_goal, use_stronger, session});
    session->test_guard = session_own(session, guard, (GDestroyNotify)test_guard_free);
    selection_set_command(selection_of(session), chosen_command(session));
    hooks_add(session->hooks, &hook, session);
    hooks_add(session->hooks, &test_hook, guard);
    return true;
}

static void describe(struct session *session, GString *out)
{
    const char *command = session_test_command(session);
    bool detects = selection_of(session)->detects;
    if (command)
        g_string_append_printf(out, "tests: %s%s\n", command,
                               detects ? " (found in the project)" : "");
    else if (detects && test_packages_exist(session->workspace->root))
        g_string_append(out, "tests: those of each package that is changed\n");
    else
        g_string_append(out, "tests: none\n");
}

const struct feature feature_tests = {.keys = keys, .attach = attach, .describe = describe};
