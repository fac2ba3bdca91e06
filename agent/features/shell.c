/* The session's shell, its two tools, and the command policy. */
#include "agent/features/skills.h"
#include "agent/model/model.h"
#include "agent/session/feature.h"
#include "agent/session/session.h"
#include "base/error.h"
#include "base/file.h"
#include "feedback/permissions/approvals.h"
#include "tools/shell/exec/containment.h"
#include "tools/shell/exec/mounts.h"
#include "tools/shell/policy/kill_policy.h"
#include "tools/shell/tools.h"

enum { LEAST_OUTPUT = 4000 };

static const struct config_key keys[] = {
    {"shell.timeout", CONFIG_NUMBER, "120",
     "Seconds that a command may take unless the model asks for more; 0 for no limit"},
    {"shell.writable", CONFIG_LIST, NULL,
     "Folders that may be written besides the project, temporary folders and build caches"},
    {"shell.containment", CONFIG_BOOLEAN, "true",
     "Limit what commands can write and signal, and where the file tools write"},
    {"shell.protect", CONFIG_BOOLEAN, "true",
     "Keep commands from changing git hooks, Stamina's config and the programs in PATH"},
    {0},
};

/* A token is about four bytes, so one result takes at most a quarter of the window. */
static enum verdict fit_window(G_GNUC_UNUSED struct hook_event *event, void *data)
{
    const struct session *session = data;
    struct shell_tools *tools = session->shell_tools;
    tools->output_limit = CLAMP(session->model->window, LEAST_OUTPUT, SHELL_OUTPUT_LIMIT);
    return VERDICT_PASS;
}

static enum verdict apply_policy(struct hook_event *event, void *data)
{
    const struct session *session = data;
    g_autoptr(GError) error = NULL;
    if (!(event->call->tool->effects & EFFECT_RUNS) ||
        kill_policy_allows(tool_string(event->call, "command"), &error))
        return VERDICT_PASS;

    g_autofree char *jobs = shell_jobs(session->shell);
    hook_note(event, "Refused, and nothing was run: %s.", error->message);
    if (error_is(error, ERROR_DENIED) && jobs)
        hook_note(event,
                  "Your own jobs:\n%sStop one with job {\"action\": \"stop\", \"id\": NUMBER}, or "
                  "with kill PID.",
                  jobs);
    else if (error_is(error, ERROR_DENIED))
        hook_note(event,
                  "You have no job running, so there is nothing of yours to stop. If another "
                  "program is in the way, use another port or tell the user. What you start "
                  "later, stop with the job tool or with kill PID.");
    return VERDICT_BLOCK;
}

static enum verdict list_jobs(struct hook_event *event, void *data)
{
    const struct session *session = data;
    g_autofree char *jobs = shell_jobs(session->shell);
    if (jobs)
        hook_note(event, "## Running jobs\n%s", g_strchomp(jobs));
    return VERDICT_PASS;
}

static const struct hook hook = {
    .name = "policy",
    .order = ORDER_POLICY,
    .on = {[HOOK_BEFORE_STEP] = fit_window,
           [HOOK_BEFORE_TOOL] = apply_policy,
           [HOOK_LEDGER] = list_jobs},
};

static void free_tools(void *tools)
{
    shell_free(((struct shell_tools *)tools)->shell);
    g_free(tools);
}

static void add_path(GStrvBuilder *paths, const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_strv_builder_add(paths, path);
}

/* The files that say what Stamina runs and refuses. */
static GStrv config_paths(const struct workspace *workspace)
{
    static const char *const in_project[] = {".mcp.json", ".claude/settings.json",
                                             ".claude/settings.local.json", ".claude/hooks",
                                             ".codex/hooks.json"};
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    for (size_t i = 0; i < G_N_ELEMENTS(in_project); i++)
        add_path(paths, workspace->root, in_project[i]);
    g_auto(GStrv) folders = project_folders(workspace);
    for (char **folder = folders; *folder; folder++)
        add_path(paths, *folder, ".stamina");
    add_path(paths, g_get_user_config_dir(), "stamina");
    add_path(paths, g_get_home_dir(), ".claude/settings.json");
    return g_strv_builder_end(paths);
}

static bool attach(struct session *session, G_GNUC_UNUSED GError **error)
{
    g_autoptr(GPtrArray) writable = g_ptr_array_new();
    json_foreach (folder, config_get(session->config, "shell.writable"))
        g_ptr_array_add(writable, folder->valuestring);
    g_ptr_array_add(writable, NULL);
    g_autofree char *output = g_build_filename(history_folder(session->history), "output", NULL);
    g_auto(GStrv) config = config_paths(session->workspace);
    g_auto(GStrv) skills = skill_folders(session->workspace->root);
    g_autofree char *approvals = approvals_path(session_project(session)),
                    *trust = state_path("trust");
    session->shell = shell_new(&(struct shell_settings){
        .root = session->workspace->root,
        .writable = (const char *const *)writable->pdata,
        .uncontained = !config_boolean(session->config, "shell.containment"),
        .output_folder = output,
        .unprotected = !config_boolean(session->config, "shell.protect"),
        .own_folder = history_folder(session->history),
        .agent_config = (const char *const *)config,
        .agent_state = (const char *[]){approvals, trust, NULL},
        .skills = (const char *const *)skills,
    });

    struct shell_tools *tools = session->shell_tools =
        session_own(session, g_new(struct shell_tools, 1), free_tools);
    *tools = (struct shell_tools){session->shell, config_number(session->config, "shell.timeout")};
    toolbox_add(session->tools, &tool_bash, tools);
    toolbox_add(session->tools, &tool_job, tools);
    hooks_add(session->hooks, &hook, session);
    return true;
}

static void describe(struct session *session, GString *out)
{
    g_autofree char *level = shell_containment(session->shell);
    g_string_append_printf(out, "containment: %s\n", level);
    bool mounts = config_boolean(session->config, "shell.containment") &&
                  containment_probe() >= CONTAIN_GUARD && mounts_probe();
    g_string_append_printf(out, "protection: %s\n",
                           !config_boolean(session->config, "shell.protect")
                               ? "off: shell.protect is false"
                           : mounts ? "git's hooks and PATH are read-only for commands; changes to "
                                      "git's or Stamina's config are put back"
                                    : "changes to git's hooks, PATH, or git's or Stamina's config "
                                      "are put back after each command");
}

const struct feature feature_shell = {
    .stage = STAGE_SERVICES,
    .keys = keys,
    .attach = attach,
    .describe = describe,
};
