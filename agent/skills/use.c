#include "agent/skills/use.h"

#include "agent/features/hooks.h"
#include "agent/permissions/gate.h"
#include "agent/permissions/sources.h"
#include "agent/session/approval.h"
#include "base/file.h"
#include "base/front_matter.h"
#include "base/pattern.h"
#include "base/read_gate.h"
#include "base/secret.h"
#include "tools/files/mentions.h"
#include "tools/shell/tools.h"
#include "tools/skills/template.h"

#define LOADED "skills"
#define HOOKED "skill_hooks"

enum { OUTPUT_SHOWN = 600 };

struct use {
    struct session *session;
    const struct skill *skill;
    char *folder;
    bool by_model, ran_commands;
};

static void remember(struct history *log, const char *key, const char *name)
{
    const cJSON *earlier = history_state(log, key);
    cJSON *names = cJSON_IsObject(earlier) ? json_copy(earlier) : json_object(NULL);
    json_set(names, name, json_bool(true));
    history_set_state(log, key, names);
}

static const cJSON *hooked_names(struct session *session)
{
    const cJSON *names = history_state(session->history, HOOKED);
    return cJSON_IsObject(names) ? names : NULL;
}

void skills_restore_hooks(struct session *session)
{
    json_foreach (hooks, json_get(session->options->parent, "skills.hooks"))
        session_add_hooks(session, hooks->string, hooks);
    json_foreach (name, hooked_names(session)) {
        const struct skill *skill = skills_find(session->skills, name->string);
        if (skill && skill->hooks)
            session_add_hooks(session, skill->path, skill->hooks);
        else
            history_warn(session->history,
                         "The hooks of the skill %s no longer run: they are gone, or the project "
                         "is not trusted.",
                         name->string);
    }
}

static void add_rules(const struct use *self, const char *kind, const cJSON *rules)
{
    cJSON *list = json_get(self->session->skill_rules, kind);
    json_foreach (item, rules) {
        g_autoptr(GString) rule = g_string_new(item->valuestring);
        g_string_replace(rule, "${CLAUDE_SKILL_DIR}", self->folder, 0);
        g_string_replace(rule, "${CLAUDE_PROJECT_DIR}", self->session->workspace->root, 0);
        /* Most skills list Read and Edit, without meaning files that hold secrets or settings. */
        if (text_equal(kind, "deny") || pattern_occurs("^(bash|mcp__|webfetch\\()", rule->str))
            json_append(list, json_string(rule->str));
    }
}

static bool shell_is_disabled(struct session *session)
{
    json_foreach (file, sources_claude_settings(session, NULL))
        if (json_get_bool(file, "settings.disableSkillShellExecution"))
            return true;
    return false;
}

/* As in Claude Code, to find nothing or to find a difference is no failure. */
static bool has_failed(const struct shell_result *result, const char *command)
{
    bool may_exit_1 = pattern_occurs("(^|[\\s|;&(])([ef]?grep|rg|diff|find|test|\\[)\\s", command);
    return result->timed_out || result->interrupted || result->status > may_exit_1;
}

/* What a command prints is treated as it is for the model's own commands. */
static char *filter_output(struct session *session, const char *printed)
{
    GString *output = g_string_new(printed);
    g_auto(hook_event) event = {.call = &(struct tool_call){&tool_bash}, .output = output};
    gate_after_tool(&event, session->gate);
    return g_string_free(output, false);
}

static char *run_command(void *data, const char *written, GError **error)
{
    struct use *self = data;
    struct session *session = self->session;
    if (shell_is_disabled(session))
        return g_strdup("[Not run: the settings turn off commands in skills]");
    /* With no purpose it is a command of the model's, whose changes the tests must judge. */
    g_autofree char *purpose =
        self->by_model ? NULL : g_strdup_printf("Run this command for /%s?", self->skill->name);
    g_autofree char *command = session_approve_command(session, written, purpose, error);
    g_prefix_error(error, "/%s needs the command `%s`. ", self->skill->name, written);
    if (!command)
        return NULL;
    self->ran_commands = true;
    history_activity(session->history, "Running %s", command);
    read_gate_prepare();
    struct shell_request request = {.command = command,
                                    .directory = session->workspace->directory,
                                    .timeout = session->shell_tools->timeout,
                                    .output_limit = session->shell_tools->output_limit,
                                    .stop_leftovers = true};
    g_autoptr(shell_result) result = shell_run(session->shell, &request, error);
    g_autofree char *output = result ? filter_output(session, result->output) : NULL;
    if (!result || !has_failed(result, command))
        return g_steal_pointer(&output);
    g_autofree char *said = secret_clip(output, OUTPUT_SHOWN);
    error_set_code(error, result->interrupted ? ERROR_INTERRUPTED : ERROR_FAILED,
                   "/%s needs the command `%s`, which %s (status %d). %s", self->skill->name,
                   written, result->timed_out ? "timed out" : "failed", result->status,
                   g_strchomp(said));
    return NULL;
}

/* Without `runs`, its commands give nothing. */
static char *expand(struct use *self, const char *arguments, bool runs, GError **error)
{
    const struct skill *skill = self->skill;
    g_autofree char *text = skill_read(skill, error);
    if (!text)
        return NULL;
    g_autoptr(cJSON) names = front_matter_list(text, "arguments");
    g_autoptr(cJSON) variables =
        json_object("CLAUDE_SKILL_DIR", json_string(self->folder), "CLAUDE_PROJECT_DIR",
                    json_string(self->session->workspace->root), "CLAUDE_SESSION_ID",
                    json_string(history_id(self->session->history)), NULL);
    struct template_values values = {
        arguments, names, variables, skill->is_command, runs ? run_command : NULL, self};
    g_autofree char *body = g_strstrip(g_strdup(front_matter_body(text)));
    g_autofree char *expanded = template_expand(body, &values, error);
    if (!expanded || skill->is_command)
        return g_steal_pointer(&expanded);
    return g_strdup_printf("Follow the skill \"%s\". Its own files are in %s.\n\n%s", skill->name,
                           self->folder, expanded);
}

/* Its rules last until the turn ends, and its hooks until the session does. */
static char *start(struct use *self, const char *arguments, GError **error)
{
    const struct skill *skill = self->skill;
    add_rules(self, "deny", skill->denied);
    char *prompt = expand(self, arguments, true, error);
    if (prompt && skill->hooks) {
        remember(self->session->history, HOOKED, skill->name);
        session_add_hooks(self->session, skill->path, skill->hooks);
    }
    return prompt;
}

/* Only the user's own skills may point outside the project, and a command's output nowhere. */
static void mention_files(struct use *self, const char *arguments)
{
    g_autofree char *written = expand(self, arguments, false, NULL);
    if (!written)
        return;
    bool is_own = !path_is_within(self->skill->path, self->session->workspace->root);
    g_autoptr(cJSON) anywhere = is_own ? mentions_find(self->session->workspace, written) : NULL;
    json_foreach (mention, anywhere)
        session_attach_take(self->session, json_copy(mention));
    session_mention_within(self->session, written);
}

static bool run_turn(struct slash_call *call, struct use *self, const char *arguments,
                     GError **error)
{
    g_autofree char *prompt = start(self, arguments, error);
    if (!prompt)
        return false;
    mention_files(self, arguments);
    if (!self->ran_commands)
        return slash_turn(call, prompt, error);
    /* What a command printed must not count as the user's words. */
    g_autofree char *name = g_strconcat("the command /", self->skill->name, NULL);
    session_attach_take(call->session,
                        json_object("uri", json_string(name), "text", json_string(prompt),
                                    "is_prompt", json_bool(true), NULL));
    g_autofree char *words = g_strconcat("Follow ", name, arguments ? " " : NULL, arguments, NULL);
    return slash_turn(call, words, error);
}

bool slash_run_skill(struct slash_call *call, const struct skill *skill, const char *arguments,
                     GError **error)
{
    struct session *session = call->session;
    g_autofree char *folder = g_path_get_dirname(skill->path);
    struct use self = {session, skill, folder};
    if (config_boolean(session->config, "permissions.import_claude"))
        add_rules(&self, "allow", skill->allowed);
    bool ok = session_connect(session, error) && run_turn(call, &self, arguments, error);
    skills_forget_rules(session);
    return ok;
}

void skills_forget_rules(struct session *session)
{
    const cJSON *inherited = json_get(session->options->parent, "skills.deny");
    json_set(session->skill_rules, "allow", json_array(NULL));
    json_set(session->skill_rules, "deny", inherited ? json_copy(inherited) : json_array(NULL));
}

/* The hooks themselves, since the skill may have changed or gone by now. */
cJSON *skills_export(struct session *session)
{
    cJSON *hooks = json_object(NULL);
    json_foreach (name, hooked_names(session)) {
        const struct skill *skill = skills_find(session->skills, name->string);
        if (skill)
            json_set(hooks, skill->path, json_copy(skill->hooks));
    }
    return json_object("deny", json_copy(json_get(session->skill_rules, "deny")), "hooks", hooks,
                       NULL);
}

char *skills_recall(struct history *log)
{
    const cJSON *loaded = history_state(log, LOADED);
    if (!json_first(loaded))
        return NULL;
    GString *section = g_string_new("## Skills\nYou loaded these earlier. Load one again if it "
                                    "still applies and its text is gone:");
    json_foreach (item, loaded)
        g_string_append_printf(section, " %s", item->string);
    return g_string_free(section, false);
}

/* The model cannot give itself a skill's allowed-tools. */
static bool run(struct tool_call *call, GString *out, GError **error)
{
    struct session *session = call->data;
    const struct skill *skill = skills_find(session->skills, tool_string(call, "name"));
    if (!skill || skill->user_only)
        return error_set(error, "There is no such skill. Use a name from the list of skills.");
    g_autofree char *folder = g_path_get_dirname(skill->path);
    g_autofree char *prompt = start(&(struct use){session, skill, folder, .by_model = true},
                                    tool_string(call, "arguments"), error);
    if (!prompt)
        return false;
    g_string_append(out, prompt);
    remember(call->history, LOADED, skill->name);
    return true;
}

static GStrv names(const struct tool_call *call)
{
    const struct session *session = call->data;
    const struct skill *skill = skills_find(session->skills, tool_string(call, "name"));
    return skill ? g_strdupv((char *[]){skill->name, skill->alias, NULL}) : NULL;
}

const struct tool tool_skill = {
    .name = "skill",
    .help = "Load a skill's instructions.",
    .params = (const struct param[]){{"name", PARAM_STRING, PARAM_REQUIRED},
                                     {"arguments", PARAM_STRING, PARAM_OPTIONAL},
                                     {0}},
    .run = run,
    .names = names,
};
