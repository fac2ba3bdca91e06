/* Which model a session talks to: its own, which the user can change, or for a while that of a
 * borrowed profile. */
#include "agent/model/model.h"
#include "agent/session/session.h"
#include "base/error.h"
#include "base/text.h"

static bool reconnect(struct session *self, GError **error)
{
    struct model *model = model_new(self->config, history_state(self->history, MODEL_KEY), error);
    if (!model)
        return false;
    g_clear_pointer(&self->model, model_free);
    self->model = model;
    model->stands_in = config_borrowed_profile(self->config);
    return true;
}

bool session_connect(struct session *self, GError **error)
{
    return self->model || reconnect(self, error);
}

bool session_use_profile(struct session *self, const char *name, GError **error)
{
    session_borrow_profile(self, NULL, NULL);
    if (!config_use_profile(self->config, name, error))
        return false;
    if (reconnect(self, error))
        return true;
    config_revert_profile(self->config);
    return false;
}

void session_remember_model(struct session *self)
{
    if (self->model && !self->model->stands_in)
        history_set_state(self->history, MODEL_KEY, model_memory(self->model));
}

bool session_borrow_profile(struct session *self, const char *name, GError **error)
{
    const char *old = config_borrowed_profile(self->config);
    if (name)
        session_remember_model(self);
    if (!config_borrow_profile(self->config, name, error))
        return false;
    if (!name && old) {
        g_clear_pointer(&self->model, model_free);
        self->model = g_steal_pointer(&self->own_model);
    }
    if (name && !old)
        self->own_model = g_steal_pointer(&self->model);
    if (!name || reconnect(self, error))
        return true;
    session_borrow_profile(self, NULL, NULL);
    return false;
}

static void set_model_name(struct session *self, const char *name)
{
    g_autofree char *assignment = g_strconcat("model.name=", name, NULL);
    config_assign(self->config, assignment, "this session", NULL);
}

bool session_use_model(struct session *self, const char *name, GError **error)
{
    const char *old = config_string(self->config, "model.name");
    set_model_name(self, name);
    if (!text_equal(config_string(self->config, "model.name"), name))
        error_set(error, "%s stands in, and names the model. Choose a profile with /profile first",
                  config_origin(self->config, "model.name"));
    else if (reconnect(self, error))
        return true;
    set_model_name(self, old);
    return false;
}

cJSON *session_list_models(struct session *self, GError **error)
{
    return session_connect(self, error) ? model_list(self->model, error) : NULL;
}
