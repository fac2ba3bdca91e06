/* Approval for what Stamina does outside a tool call, such as following a redirect or running the
 * tests. It is put to the policy, the user's hooks and the permissions as if it were a call.
 * `purpose` is the title of any question, or NULL for what is judged as the model's own. */
#pragma once

#include "agent/session/session.h"

/* It does not make the call, whose arguments a hook may change. */
bool session_approve_call(struct session *session, struct tool_call *call, const char *purpose,
                          GError **error);

/* The same for a call of the bash tool. Returns what may run, for the caller to free. */
char *session_approve_command(struct session *session, const char *command, const char *purpose,
                              GError **error);
