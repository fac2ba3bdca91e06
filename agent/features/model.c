/* The settings of the model, and the caps on its use. */
#include "agent/feature.h"

static const struct config_key keys[] = {
    {"model.name", CONFIG_STRING, NULL, "The model; by default the service's best for code"},
    {"model.base_url", CONFIG_STRING, NULL, "The service; by default found from keys or ports"},
    {"model.api", CONFIG_STRING, NULL, "The wire format", "chat|anthropic|responses"},
    {"model.key_env", CONFIG_STRING, NULL, "The variable that holds the key for model.base_url"},
    {"model.context_window", CONFIG_INTEGER, NULL, "Tokens; by default discovered"},
    {"model.max_output", CONFIG_INTEGER, NULL, "Tokens in one reply; by default discovered"},
    {"model.effort", CONFIG_STRING, NULL, "Reasoning effort in the service's words, such as high"},
    {"model.tool_calls", CONFIG_STRING, "auto", "Native calls, or replies held to a JSON Schema",
     "auto|native|schema"},
    {"model.strict", CONFIG_BOOLEAN, NULL,
     "Have tool schemas enforced; by default where known to work"},
    {"model.first_token_timeout", CONFIG_NUMBER, "900",
     "Seconds for a reply to begin; 0: no limit"},
    {"model.idle_timeout", CONFIG_NUMBER, "300", "Seconds of silence within a reply; 0: no limit"},
    {"model.patience", CONFIG_NUMBER, "600", "Seconds of an outage to ride out"},
    {"model.fallback_profile", CONFIG_STRING, NULL, "The profile to go on with in an outage"},
    {"model.fallback_after", CONFIG_NUMBER, "30",
     "Seconds of an outage before that profile is used"},
    {"model.price.input", CONFIG_NUMBER, NULL, "Dollars for a million input tokens"},
    {"model.price.cached", CONFIG_NUMBER, NULL, "The same when cached; by default a tenth"},
    {"model.price.output", CONFIG_NUMBER, NULL, "Dollars for a million output tokens"},
    {"limits.max_steps", CONFIG_INTEGER, "0",
     "Replies in a run, or an interactive turn; 0: no cap"},
    {"limits.token_budget", CONFIG_INTEGER, "0", "Tokens in and out, likewise"},
    {"limits.nudges", CONFIG_INTEGER, "5", "Empty or cut replies in a row before the turn stops"},
    {"limits.disk_wait", CONFIG_NUMBER, "10", "Seconds to wait for a full disk, when unattended"},
    {0},
};

const struct feature feature_model = {.keys = keys};
