#include "agent/session/slash.h"

#include "agent/features/goal.h"
#include "agent/features/plan_mode.h"
#include "base/pattern.h"
#include "feedback/goal/goal.h"

/* No shell has read the line, so quotes around a whole value are ours to remove. */
static char *unquote(const char *value)
{
    g_auto(GStrv) words = NULL;
    bool one_word = g_shell_parse_argv(value, NULL, &words, NULL) && !words[1];
    return g_strdup(one_word ? words[0] : value);
}

/* The objective, and the value of each flag or NULL. */
typedef struct request {
    char *objective, *verify, *plan, *jobs;
} request;

static void request_clear(struct request *self)
{
    g_free(self->objective);
    g_free(self->verify);
    g_free(self->plan);
    g_free(self->jobs);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(request, request_clear)

#define FLAG "(?:^|\\s+)--(verify|plan|jobs)(?:=|\\s+|$)"

/* A value runs to the next flag, except that a flag in the quotes at its start is a part of it. */
#define FLAG_AND_VALUE "(*UCP)(?s)" FLAG "((?:'[^']*'|\"[^\"]*\")?.*?)(?=" FLAG "|\\z)"

static bool parse(struct request *self, const char *argument, GError **error)
{
    g_autoptr(pattern) flag = pattern_new(FLAG_AND_VALUE, 0, NULL);
    self->objective = g_strdup(argument);
    for (size_t start, end = 0; pattern_next(flag, argument, -1, &start, &end);) {
        self->objective[start] = '\0';
        g_autofree char *name = pattern_group(flag, 1), *value = pattern_group(flag, 2);
        char **slot = text_equal(name, "verify") ? &self->verify
                      : text_equal(name, "plan") ? &self->plan
                                                 : &self->jobs;
        if (*slot || !*value)
            return error_set(
                error,
                "Give --%s once, with a value, as in: /goal OBJECTIVE --verify 'make && make "
                "test' --plan plan.json",
                name);
        *slot = unquote(value);
    }
    return true;
}

/* Returns the prompt. */
static char *start_or_resume(struct session *session, const struct request *asked, GError **error)
{
    g_autofree char *plan_file =
        asked->plan ? workspace_resolve(session->workspace, asked->plan) : NULL;
    if (text_equal(asked->objective, "plan")) {
        g_autofree char *objective = session_accept_proposal(session, error);
        return objective ? session_set_goal(session, objective, asked->verify, plan_file, error)
                         : NULL;
    }
    if (!text_equal(asked->objective, "resume"))
        return session_set_goal(session, asked->objective, asked->verify, plan_file, error);
    if (!asked->verify)
        return session_resume_goal(session, plan_file, error);
    error_set(error, "A goal keeps its command. For another, give the objective again.");
    return NULL;
}

static bool run(struct slash_call *call, const char *argument, GError **error)
{
    bool clears = argument && text_is_among(argument, "clear|stop|cancel|off");
    if (clears)
        session_clear_goal(call->session);
    if (!argument || clears || text_equal(argument, "status")) {
        g_autofree char *description = session_describe_goal(call->session);
        return slash_say(call, "%s", description);
    }
    g_auto(request) asked = {0};
    guint jobs;
    if (!parse(&asked, argument, error) || !goal_parse_jobs(asked.jobs, &jobs, error))
        return false;
    g_autofree char *prompt = start_or_resume(call->session, &asked, error);
    if (prompt && asked.jobs)
        goal_set_jobs(call->session->history, jobs);
    return prompt && slash_turn(call, prompt, error);
}

const struct slash slash_goal = {
    .arguments = "[OBJECTIVE]",
    .summary = "Work until the tests, or --verify CMD, pass; or resume, or clear",
    .run = run,
};
