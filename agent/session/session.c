#include "agent/session/session.h"

#include "agent/config/trust.h"
#include "agent/features/mode.h"
#include "agent/model/model.h"
#include "agent/permissions/sources.h"
#include "agent/session/feature.h"
#include "agent/session/usage.h"
#include "agent/subagent/inheritance.h"
#include "base/file.h"
#include "base/git/repository.h"
#include "base/text.h"
#include "context/log/sessions.h"
#include "tools/mcp/mcp.h"

struct owned {
    void *data;
    GDestroyNotify free;
};

static const struct {
    const char *variable, *key;
} variables[] = {
    {"STAMINA_MODEL", "model.name"}, {"STAMINA_BASE_URL", "model.base_url"},
    {"STAMINA_API", "model.api"},    {"STAMINA_CONTEXT_WINDOW", "model.context_window"},
    {"STAMINA_PROFILE", "profile"},
};

struct workspace *session_workspace_at(const char *directory)
{
    g_autofree char *top = repository_top(directory), *home = realpath(g_get_home_dir(), NULL);
    /* A repository of dotfiles does not make the whole home one project. */
    bool is_too_wide = text_equal(top, "/") || (top && home && path_is_within(directory, home) &&
                                                path_is_within(home, top));
    return workspace_new(top && !is_too_wide ? top : directory, directory);
}

GStrv project_folders(const struct workspace *workspace)
{
    GPtrArray *folders = g_ptr_array_new();
    char *folder = g_strdup(workspace->directory);
    for (; strlen(folder) > strlen(workspace->root); folder = g_path_get_dirname(folder))
        g_ptr_array_add(folders, folder);
    g_ptr_array_add(folders, folder);
    g_ptr_array_add(folders, NULL);
    return (GStrv)g_ptr_array_free(folders, false);
}

const char *session_project(const struct session *self)
{
    const char *project = json_get_string(self->options->parent, "project");
    return project ? project : self->workspace->root;
}

static bool load_config(struct session *self, GError **error)
{
    g_autofree char *own =
        g_build_filename(g_get_user_config_dir(), "stamina", "config.json", NULL);
    g_autofree char *project = trust_config_path(self->workspace);
    if (!config_add_file(self->config, own, error) ||
        (self->trusted && !config_add_file(self->config, project, error)))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        const char *value = g_getenv(variables[i].variable);
        g_autofree char *assignment = g_strconcat(variables[i].key, "=", value, NULL);
        if (!text_is_blank(value) &&
            !config_assign(self->config, assignment, variables[i].variable, error))
            return false;
    }
    const GPtrArray *settings = self->options->settings;
    for (guint i = 0; i < settings->len; i++)
        if (!config_assign(self->config, settings->pdata[i], ORIGIN_FLAGS, error))
            return false;
    g_autofree char *profile = g_strconcat("profile=", self->options->profile, NULL);
    if (self->options->profile && !config_assign(self->config, profile, ORIGIN_FLAGS, error))
        return false;
    return config_use_profile(self->config, NULL, error);
}

static bool configure(struct session *self, enum session_access access, GError **error)
{
    if (self->options->parent) {
        inheritance_accept(self);
        return true;
    }
    self->trusted = trust_decide(self, access == SESSION_WRITE);
    return load_config(self, error) && sources_restrict_config(self, error);
}

static struct history *open_subagent_history(const struct options *options, GError **error)
{
    const char *path = json_get_text(options->parent, "log");
    return g_file_test(path, G_FILE_TEST_EXISTS) ? history_open(path, true, error)
                                                 : history_new_at(path, options->directory);
}

static struct history *open_history(const char *directory, const char *id, bool resumes,
                                    enum session_access access, GError **error)
{
    if (!resumes)
        return history_new(directory);
    g_autofree char *path = sessions_find(directory, id, error);
    return path ? history_open(path, access == SESSION_WRITE, error) : NULL;
}

static bool attach_features(struct session *self, GError **error)
{
    for (int stage = STAGE_SERVICES; stage <= STAGE_LATE; stage++)
        for (const struct feature *const *feature = features; *feature; feature++)
            if ((*feature)->stage == stage && (*feature)->attach &&
                !(*feature)->attach(self, error))
                return false;
    return true;
}

static void pass_to_frontend(const cJSON *event, void *data)
{
    struct frontend *frontend = data;
    frontend->render(frontend, event);
}

static void warn_of_surprises(struct history *history, const char *directory)
{
    if (history_damage(history))
        history_warn(history,
                     "The session's log is damaged in %d place(s). Every intact record was kept.",
                     history_damage(history));
    const char *before = json_get_string(history_setup(history), "directory");
    g_autofree char *now = g_utf8_make_valid(directory, -1);
    if (before && !text_equal(before, now))
        history_warn(history, "This session worked in %s, but is now in %s. -C chooses the folder.",
                     before, now);
}

static struct session *session_new_take(struct history *history, const struct options *options,
                                        struct frontend *frontend, enum session_access access,
                                        GError **error)
{
    if (!history)
        return NULL;
    const char *root = json_get_string(options->parent, "root");
    g_autoptr(session) self = g_new(struct session, 1);
    *self = (struct session){.options = options,
                             .frontend = frontend,
                             .config = config_new(),
                             .workspace = root ? workspace_new(root, options->directory)
                                               : session_workspace_at(options->directory),
                             .history = history,
                             .tools = toolbox_new(),
                             .hooks = hooks_new(),
                             .prompt = g_string_new(NULL),
                             .owned = g_array_new(false, false, sizeof(struct owned)),
                             .usage = usage_so_far(history)};
    history_listen(history, pass_to_frontend, frontend);
    warn_of_surprises(history, options->directory);
    if (!configure(self, access, error))
        return NULL;
    credentials_hide(self->config);
    return attach_features(self, error) ? g_steal_pointer(&self) : NULL;
}

struct session *session_open(const struct options *options, struct frontend *frontend,
                             enum session_access access, GError **error)
{
    bool resumes = options->resume || options->resume_latest;
    struct history *history =
        options->parent ? open_subagent_history(options, error)
                        : open_history(options->directory, options->resume, resumes, access, error);
    return session_new_take(history, options, frontend, access, error);
}

struct session *session_open_after(struct session *old, const char *id, GError **error)
{
    struct history *history = open_history(old->options->directory, id, id, SESSION_WRITE, error);
    if (history) /* two copies of a server would compete for its port or its lock */
        mcp_stop(old->mcp);
    g_autoptr(session) self =
        session_new_take(history, old->options, old->frontend, SESSION_WRITE, error);
    if (!self)
        return NULL;
    session_borrow_profile(old, NULL, NULL); /* which the user did not choose */
    const char *profile = config_string(old->config, "profile");
    if (profile && !text_equal(profile, config_string(self->config, "profile")) &&
        !session_use_profile(self, profile, error))
        return NULL;
    session_carry_mode(old, self);
    const char *model = config_string(old->config, "model.name");
    bool keeps_model = !model || text_equal(model, config_string(self->config, "model.name"));
    return keeps_model || session_use_model(self, model, error) ? g_steal_pointer(&self) : NULL;
}

void session_free(struct session *self)
{
    g_auto(hook_event) event = {HOOK_SESSION_END};
    if (self->started)
        hooks_run(self->hooks, &event);
    for (guint i = self->owned->len; i-- > 0;) {
        const struct owned *item = &g_array_index(self->owned, struct owned, i);
        item->free(item->data);
    }
    g_array_unref(self->owned);
    g_clear_pointer(&self->model, model_free);
    g_clear_pointer(&self->own_model, model_free);
    hooks_free(self->hooks);
    toolbox_free(self->tools);
    history_free(self->history);
    workspace_free(self->workspace);
    config_free(self->config);
    g_string_free(self->prompt, true);
    cJSON_Delete(self->usage);
    g_free(self->trust_digest);
    cJSON_Delete(self->attachments);
    g_free(self);
}

void *session_own(struct session *self, void *data, GDestroyNotify free_data)
{
    g_array_append_vals(self->owned, &(struct owned){data, free_data}, 1);
    return data;
}
