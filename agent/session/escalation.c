#include "agent/session/escalation.h"

#include "base/text.h"

struct escalation {
    unsigned needs;
    bool is_escalated;
    const char *profile; /* one that was borrowed before, as in an outage */
};

static bool escalate(struct session *self, struct escalation *escalation, GError **error)
{
    const char *stronger = config_string(self->config, "feedback.stronger_profile");
    if (text_is_blank(stronger) || text_equal(stronger, config_string(self->config, "profile")))
        return true;
    escalation->profile = config_borrowed_profile(self->config);
    escalation->is_escalated = session_borrow_profile(self, stronger, error);
    if (escalation->is_escalated)
        history_notice(self->history, "Going on with the profile %s", stronger);
    return escalation->is_escalated;
}

static bool deescalate(struct session *self, struct escalation *escalation, GError **error)
{
    escalation->is_escalated = false;
    /* The user may have chosen a profile meanwhile, which ends the loan. */
    return !config_borrowed_profile(self->config) ||
           session_borrow_profile(self, escalation->profile, error);
}

void session_escalate(struct session *self, enum escalation_reason need, bool needed)
{
    struct escalation *escalation = self->escalation;
    if (!escalation)
        escalation = self->escalation = session_own(self, g_new0(struct escalation, 1), g_free);
    bool was_needed = escalation->needs;
    escalation->needs = needed ? escalation->needs | need : escalation->needs & ~need;
    g_autoptr(GError) error = NULL;
    if (escalation->needs && !was_needed)
        escalate(self, escalation, &error);
    else if (!escalation->needs && escalation->is_escalated)
        deescalate(self, escalation, &error);
    if (error)
        history_warn(self->history, "The profile stays as it is: %s", error->message);
}
