/* What a sub-agent gets from its parent. It travels as one message on the pipe between them, so no
 * key is ever in the sub-agent's environment or its arguments.
 *
 * The settings are the parent's as they are in memory. If the sub-agent read the files afresh, the
 * model could lift a restriction by editing one and then delegating.
 *
 *     parent, log         the parent's id, and the path of the sub-agent's log
 *     root, directory     where it works
 *     project             the parent's root, if `root` is a worktree
 *     config, sources, settings, trusted, yes, can_ask
 *     credentials, secrets
 *     named_sites, attached    the hosts and the files that the user pointed at
 *     skills, variables   the rules and hooks of the skills in use, and the shell's variables
 *     model, profile, model_name    the parent's model, and what to use in its place
 *     has_budget          it must ask for each step
 *     agent, tools, denied_tools, prompt    its definition, and what its system prompt gains */
#pragma once

#include "agent/subagent/subagents.h"

/* In the parent. The result is the caller's. */
cJSON *inheritance_for(struct session *parent, const struct assignment *assignment,
                       enum permission_mode mode);

/* In the sub-agent, in place of loading the config and deciding on trust. */
void inheritance_accept(struct session *self);

/* In the sub-agent: adds the hooks that enforce its tools, model, budget and worktree. */
void inheritance_enforce(struct session *self);
