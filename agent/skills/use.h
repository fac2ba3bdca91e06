/* Using a skill: its text with the placeholders filled in, and its rules and hooks. */
#pragma once

#include "agent/session/slash.h"
#include "tools/skills/skills.h"

/* Runs a turn with the skill, for the user. */
bool slash_run_skill(struct slash_call *call, const struct skill *skill, const char *arguments,
                     GError **error);

/* Loads one for the model. Its data is the session. */
extern const struct tool tool_skill;

/* Ends the rules of the skills that the turn used. */
void skills_forget_rules(struct session *session);

/* The restrictions and hooks that a sub-agent inherits, as its "skills". */
cJSON *skills_export(struct session *session);

/* Brings back the hooks of the skills that were used before a resume, or by the parent. */
void skills_restore_hooks(struct session *session);

/* For the ledger: which ones the model has loaded, or NULL. */
char *skills_recall(struct history *log);
