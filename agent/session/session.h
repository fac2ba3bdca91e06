/* A session: its history, its model, and the tools and hooks that features have attached.
 * Front ends never see this: they have agent/api.h. */
#pragma once

#include "agent/config/config.h"
#include "agent/config/options.h"
#include "agent/session/question.h"
#include "context/log/history.h"
#include "feedback/hook.h"
#include "tools/workspace.h"

struct session {
    const struct options *options;
    struct frontend *frontend;
    struct config *config;
    struct workspace *workspace;
    struct history *history;
    struct toolbox *tools;
    struct hooks *hooks;
    struct model *model; /* NULL until session_connect */
    bool trusted;        /* the project's own config, hooks and servers may be used */
    char *trust_digest;  /* of those files as they were then; see trust_extends_to */
    GString *prompt;     /* what features add to the system prompt */

    /* Set by the features of STAGE_SERVICES, for the others. */
    struct shell *shell;
    struct checkpoints *checkpoints;

    /* What other features share. Each is NULL until its feature has attached. */
    struct file_tools *file_tools;
    struct gate *gate;
    struct user_hooks *user_hooks;
    struct test_guard *test_guard;
    struct mcp *mcp;
    struct catalog *mcp_catalog;
    char *mcp_problem; /* why the project's servers could not be read, or NULL */
    struct mode_choice *mode_choice;
    struct shell_tools *shell_tools;
    GPtrArray *skills;
    char *skill_problems;
    cJSON *skill_rules; /* {"allow", "deny"}: Claude Code's rules, from this turn's skills */
    cJSON *claude_settings;
    struct escalation *escalation;
    struct subagents *subagents; /* NULL in a sub-agent, which starts none */

    /* Private. */
    GArray *owned;
    struct model *own_model; /* while a profile is borrowed */
    bool started, in_turn;
    GQueue redirections; /* what the user said in rejecting a question; logged within the turn */
    cJSON *attachments;  /* content parts that wait for the next "user" event, or NULL */
    cJSON *usage;
    gint64 steps_spent, tokens_spent;
    gint64 compaction_failed_at; /* see struct compaction */
    bool warned_of_truncation;
};

/* The project that `directory` is in. */
struct workspace *session_workspace_at(const char *directory);

/* The caller's list of the working folder and each above it, up to the project's root. */
GStrv project_folders(const struct workspace *workspace);

/* The root of the user's project, of which a sub-agent's workspace may be a copy. */
const char *session_project(const struct session *self);

/* Has the session free `data` when it ends, in the reverse order of these calls. Returns `data`. */
void *session_own(struct session *self, void *data, GDestroyNotify free_data);

/* These change the profile or the model from the next request on, and the later choice outranks
 * the earlier. A hook may call them. On failure the choice is taken back. */
bool session_use_profile(struct session *self, const char *name, GError **error);
bool session_use_model(struct session *self, const char *name, GError **error);

/* Takes the model of a profile, and none of its other settings, until a call with NULL or a resume
 * goes back to the session's own model. */
bool session_borrow_profile(struct session *self, const char *name, GError **error);

/* Adds to what session_mention found, for text that the user did not write, such as a skill's. It
 * takes only what is inside the project. */
void session_mention_within(struct session *self, const char *text);

/* Adds a content part of session_prompt, other than text, to the next turn's attachments. */
void session_attach_take(struct session *self, cJSON *part);

/* Logs which model is in use and what it has taught, for a resume. */
void session_remember_model(struct session *self);

/* The caller's list of the names that session_use_model can take. */
cJSON *session_list_models(struct session *self, GError **error);

/* Compacts now. `focus` tells the summariser what matters, and may be NULL. */
bool session_compact(struct session *self, const char *focus, GError **error);

/* For people: what fills the window, and what compaction dropped. */
char *session_describe_context(struct session *self);

/* Appends lines "name: text" on the project, the config in force and each feature. */
void session_describe_setup(struct session *self, GString *out);
