#include "feedback/user_hooks/user_hook.h"

#include "base/pattern.h"
#include "base/process.h"
#include "base/read_gate.h"
#include "base/secret.h"
#include "base/text.h"
#include "feedback/permissions/decision.h"

enum { REFUSAL = 2, CANNOT_EXECUTE = 126, NOT_FOUND = 127, SIGNALLED = 128, COMPLAINT_LIMIT = 300 };

/* Codex calls its one editing tool apply_patch. */
static bool is_patch(const char *tool)
{
    return g_str_equal(tool, "Edit") || g_str_equal(tool, "Write");
}

static bool matches_subject(const struct user_hook *self, const char *subject)
{
    /* Claude Code has renamed that tool, and hooks use either name. */
    if (g_str_equal(subject, "Task") && matches_subject(self, "Agent"))
        return true;
    if (self->pattern)
        return pattern_find(self->pattern, subject, -1, 0) ||
               (is_patch(subject) && strstr(self->matcher, "apply_patch"));
    g_auto(GStrv) names = g_strsplit_set(self->matcher, "|, ", -1);
    for (char **name = names; *name; name++)
        if (!g_ascii_strcasecmp(*name, subject) ||
            (g_str_equal(subject, "WebFetch") && !g_ascii_strcasecmp(*name, "fetch")) ||
            (is_patch(subject) && g_str_equal(*name, "apply_patch")))
            return true;
    return false;
}

/* A command that cannot be followed may hide anything. */
static bool meets_condition(const struct user_hook *self, const struct tool_call *call)
{
    const char *tool = call ? call->tool->name : "";
    g_autofree char *lower = g_ascii_strdown(tool, -1),
                    *server = g_strconcat(self->condition_tool, "__*", NULL);
    if (!call || !(g_pattern_match_simple(self->condition_tool, lower) ||
                   g_pattern_match_simple(server, lower) ||
                   (text_equal(self->condition_tool, "webfetch") && text_equal(tool, "fetch")) ||
                   (text_equal(self->condition_tool, "edit") && text_equal(tool, "write"))))
        return false;
    bool uncertain = false;
    return !self->condition || permissions_match(self->condition, call, &uncertain) || uncertain;
}

bool user_hook_matches(const struct user_hook *self, const char *subject, const cJSON *input,
                       const struct tool_call *call)
{
    const char *event = json_get_text(input, "hook_event_name");
    bool hears = g_str_equal(self->event, event) ||
                 (self->hears_failures && g_str_equal(self->event, "PostToolUse") &&
                  g_str_equal(event, "PostToolUseFailure"));
    return hears && (!subject || !self->matcher || matches_subject(self, subject)) &&
           (!self->condition_tool || meets_condition(self, call));
}

void user_hook_answer_clear(struct user_hook_answer *answer)
{
    g_free(answer->failure);
    g_free(answer->refusal);
    cJSON_Delete(answer->json);
    g_free(answer->text);
}

/* A shell that takes the input, leaves the script running under its timeout, and returns. */
static char **detached(const struct user_hook *self)
{
    char seconds[G_ASCII_DTOSTR_BUF_SIZE];
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_strv_builder_add_many(argv, "bash", "-c",
                            "input=$(cat); timeout -k 1 \"$@\" <<<\"$input\" >/dev/null 2>&1 &",
                            "hook", g_ascii_dtostr(seconds, sizeof seconds, self->timeout), NULL);
    g_strv_builder_addv(argv, (const char **)self->argv);
    return g_strv_builder_end(argv);
}

/* Python and the shells exit 2 for a script that is missing or cannot be parsed. */
static bool never_started(const struct process_result *result)
{
    static const char complaint[] =
        "\\A\\S+: (can't open file '.*': \\[Errno|0: (cannot|Can't) open "
        "|-c: line \\d+: (syntax error|unexpected EOF))";
    return result->status == CANNOT_EXECUTE || result->status == NOT_FOUND ||
           (result->status == REFUSAL && pattern_occurs(complaint, result->err));
}

static struct user_hook_answer interpret(const struct user_hook *self,
                                         struct process_result *result)
{
    struct user_hook_answer answer = {0};
    if (result->timed_out)
        return (struct user_hook_answer){g_strdup_printf("timed out after %g s", self->timeout)};
    g_autoptr(GError) error = NULL;
    if (g_strstrip(result->out)[0] == '{')
        answer.json = json_parse(result->out, -1, &error);
    g_autofree char *complaint = secret_one_line(result->err, COMPLAINT_LIMIT);
    if (never_started(result))
        answer.failure = g_strdup_printf("could not start: %s", complaint);
    else if (result->status == REFUSAL)
        answer.refusal = g_strdup(g_strstrip(result->err));
    else if (result->status)
        answer.failure = g_strdup_printf("failed with exit status %d%s%s", result->status,
                                         *complaint ? ": " : "", complaint);
    else if (error)
        answer.failure = g_strdup_printf("printed invalid JSON: %s", error->message);
    else if (!answer.json)
        answer.text = g_strdup(result->out);
    answer.exited = result->status && result->status < SIGNALLED && !never_started(result);
    return answer;
}

struct user_hook_answer user_hook_run(const struct user_hook *self, const cJSON *input,
                                      const char *root, const char *env_file)
{
    g_autofree char *json = json_print(input);
    g_autofree char *line = g_strconcat(json, "\n", NULL);
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "CLAUDE_PROJECT_DIR", root, true);
    environment = g_environ_setenv(environment, "STAMINA_PROJECT_DIR", root, true);
    environment = env_file ? g_environ_setenv(environment, "CLAUDE_ENV_FILE", env_file, true)
                           : g_environ_unsetenv(environment, "CLAUDE_ENV_FILE");
    if (self->skill) {
        g_autofree char *folder = g_path_get_dirname(self->skill);
        environment = g_environ_setenv(environment, "CLAUDE_SKILL_DIR", folder, true);
        environment = g_environ_setenv(environment, "CLAUDE_PLUGIN_ROOT", folder, true);
    }
    g_auto(GStrv) argv = self->async ? detached(self) : g_strdupv(self->argv);
    struct process_request request = {
        .argv = (const char *const *)argv,
        .directory = root,
        .environment = (const char *const *)environment,
        .input = line,
        .timeout = self->timeout,
    };
    read_gate_prepare();
    g_autoptr(GError) error = NULL;
    g_autoptr(process_result) result = process_run(&request, &error);
    if (!result)
        return (struct user_hook_answer){g_strdup_printf("could not start: %s", error->message)};
    return result->interrupted ? (struct user_hook_answer){0} : interpret(self, result);
}
