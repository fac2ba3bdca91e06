/* For a command that works on a log without opening its session. */
#pragma once

#include "agent/api.h"
#include "context/log/history.h"

/* Tells redaction what a session would: the API keys, and what the secret and the denied files hold
 * in the folder where `history` worked, or in that of `options` if it is gone. False if the config
 * is wrong, since the rules are then unknown. */
bool project_secrets_load(const struct options *options, const struct history *history,
                          GError **error);
