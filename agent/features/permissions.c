/* Asks the user about a call, where the mode and the rules say so. */
#include "feedback/permissions/permissions.h"
#include "agent/feature.h"
#include "agent/session.h"
#include "agent/ui/reveal.h"
#include "base/text.h"
#include "base/wait.h"
#include "feedback/permissions/approvals.h"
#include "tools/shell/shell.h"

enum { YES, ALWAYS };
enum { RULES_SHOWN = 70, REASON_SHOWN = 200 };

static const struct config_key keys[] = {
    {"permissions.mode", CONFIG_STRING, "ask",
     "read-only changes and runs nothing, ask asks about commands, auto only about secrets",
     "read-only|ask|auto"},
    {"permissions.allow", CONFIG_LIST, NULL, "Rules for what needs no question, as bash(make *)"},
    {"permissions.deny", CONFIG_LIST, NULL, "Rules for what is refused, even with --yes"},
    {0},
};

struct gate {
    struct session *session;
    struct permissions permissions;
    bool warned;
};

static bool add_rules(struct rulebook *set, const struct config *settings, const char *key,
                      GError **error)
{
    json_foreach (rule, config_get(settings, key)) {
        if (!rulebook_add(set, rule->valuestring, error)) {
            g_prefix_error(error, "%s (last set by %s): ", key, config_origin(settings, key));
            return false;
        }
    }
    return true;
}

static void forget_rules(struct gate *gate)
{
    g_clear_pointer(&gate->permissions.allow, rulebook_free);
    g_clear_pointer(&gate->permissions.deny, rulebook_free);
}

/* For each call, because the user can change the mode or the profile at any time. */
static bool read_settings(struct gate *gate, GError **error)
{
    const struct config *settings = gate->session->config;
    struct permissions *permissions = &gate->permissions;
    const char *mode = config_string(settings, "permissions.mode");
    const char *root = permissions->workspace->root;
    forget_rules(gate);
    permissions->mode = text_equal(mode, "auto")  ? MODE_AUTO
                        : text_equal(mode, "ask") ? MODE_ASK
                                                  : MODE_READ_ONLY;
    permissions->allow = rulebook_new(root);
    permissions->deny = rulebook_new(root);
    return add_rules(permissions->deny, settings, "permissions.deny", error) &&
           add_rules(permissions->allow, settings, "permissions.allow", error) &&
           approvals_load(root, permissions->allow, error);
}

static char *join(const GPtrArray *remedy)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < remedy->len; i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", (char *)remedy->pdata[i]);
    return g_string_free(text, false);
}

static char *always_choice(const struct ruling *verdict)
{
    g_autofree char *listed = join(verdict->remedy);
    if (verdict->remedy->len == 1 && (strlen(listed) > RULES_SHOWN || strchr(listed, '\n')))
        return g_strdup("always allow exactly this");
    g_autofree char *shown = reveal(listed);
    return g_strconcat("always allow ", shown, NULL);
}

static char *title_for(const struct tool *tool, const char *doubt)
{
    if (doubt && g_str_has_prefix(doubt, "no rule"))
        return g_strdup("Run this command?");
    g_autofree char *shown = reveal(doubt ? doubt : "a hook asks");
    g_autofree char *why = text_one_line(shown, REASON_SHOWN);
    return g_strdup_printf("Allow %s? (%s)", tool->name, why);
}

static int ask(struct gate *gate, struct tool_call *call, const struct ruling *verdict)
{
    const char *command = call->tool->effects & EFFECT_RUNS ? tool_string(call, "command") : NULL;
    g_autofree char *diff = call->tool->preview ? call->tool->preview(call) : NULL;
    g_autofree char *arguments = json_print_indented(call->arguments);
    g_autofree char *title = title_for(call->tool, verdict->doubt);
    g_autofree char *body = reveal(command ? command : diff ? diff : arguments);
    const char *language = command ? "bash" : diff ? "diff" : NULL;
    g_autofree char *always = always_choice(verdict);
    const char *const *choices = verdict->doubt ? (const char *[]){"yes", always, "no", NULL}
                                                : (const char *[]){"yes", "no", NULL};
    return session_ask(gate->session, &(struct question){title, body, language, choices});
}

static void explain_silence(struct gate *gate, struct hook_event *event,
                            const struct ruling *verdict)
{
    const char *why = verdict->doubt ? verdict->doubt : "a hook asks for it";
    hook_note(event,
              "Refused: this needs the user's approval (%s), and there is nobody to ask. Do what "
              "you can without it, and say what is left; the user can run Stamina with --yes.",
              why);
    if (!gate->warned)
        history_warn(gate->session->history,
                     "Refused a %s call that needs approval (%s): there is no terminal to ask on. "
                     "Pass --yes, or add a rule to permissions.allow.",
                     event->call->tool->name, why);
    gate->warned = true;
}

static enum verdict consult_user(struct gate *gate, struct hook_event *event,
                                 const struct ruling *verdict)
{
    g_autoptr(GError) error = NULL;
    int answer = ask(gate, event->call, verdict);
    bool always = answer == ALWAYS && verdict->doubt;
    if (always && !approvals_save(gate->session->workspace->root, verdict->remedy, &error))
        history_warn(gate->session->history, "Allowed for this once: %s", error->message);
    if (answer == YES || always)
        return VERDICT_PASS;

    if (answer != NO_ANSWER)
        hook_note(event, "The user declined this call. Do not try to reach the same end another "
                         "way: go on without it, or ask what they would prefer.");
    else if (wait_interrupted())
        hook_note(event, "The user interrupted before this call ran.");
    else
        explain_silence(gate, event, verdict);
    return VERDICT_BLOCK;
}

/* A write that the tool is bound to refuse is not worth a question. */
static bool may_write(const struct gate *gate, const struct tool_call *call, GError **error)
{
    const char *name = tool_string(call, "file_path");
    if (!name || !(call->tool->effects & EFFECT_WRITES))
        return true;
    g_autofree char *path = workspace_resolve(call->workspace, name);
    return shell_may_write(gate->session->shell, path, error);
}

static enum verdict before_tool(struct hook_event *event, void *data)
{
    struct gate *gate = data;
    g_autoptr(GError) error = NULL;
    if (!read_settings(gate, &error))
        return hook_halt(event, OUTCOME_USAGE, "%s", error->message);
    g_autoptr(ruling) verdict = permissions_judge(&gate->permissions, event->call);
    if (verdict->refusal || !may_write(gate, event->call, &error)) {
        hook_note(event, "Refused: %s.", error ? error->message : verdict->refusal);
        return VERDICT_BLOCK;
    }
    bool doubtful = event->approval == APPROVAL_MUST_ASK ||
                    (event->approval == APPROVAL_BY_RULES && verdict->doubt);
    return doubtful && !gate->session->options->yes ? consult_user(gate, event, verdict)
                                                    : VERDICT_PASS;
}

static const struct hook hook = {
    .name = "permissions",
    .order = ORDER_PERMISSIONS,
    .on = {[HOOK_BEFORE_TOOL] = before_tool},
};

static bool is_private(const char *path, void *gate)
{
    return permissions_hide(&((struct gate *)gate)->permissions, path);
}

static void free_gate(void *gate)
{
    forget_rules(gate);
    g_free(gate);
}

static bool attach(struct session *session, GError **error)
{
    struct gate *gate = session_keep(session, "permissions", g_new0(struct gate, 1), free_gate);
    gate->session = session;
    gate->permissions.workspace = session->workspace;
    gate->permissions.own_folder = history_folder(session->history);
    session->workspace->is_private = is_private;
    session->workspace->private_data = gate;
    hooks_add(session->hooks, &hook, gate);
    return read_settings(gate, error);
}

static void describe(struct session *session, GString *out)
{
    g_autofree char *path = approvals_path(session->workspace->root);
    g_string_append_printf(out, "permissions: %s\n",
                           config_string(session->config, "permissions.mode"));
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        g_string_append_printf(out, "approvals: %s\n", path);
}

const struct feature feature_permissions = {.keys = keys, .attach = attach, .describe = describe};
