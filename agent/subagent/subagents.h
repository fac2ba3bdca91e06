/* A session's sub-agents, from the parent's side. Each is a `stamina acp` process that works on one
 * prompt and exits. Its log is in the parent's folder, and its id is the parent's id with a
 * number added. */
#pragma once

#include "agent/session/session.h"
#include "agent/subagent/definitions.h"
#include "base/jsonrpc.h"
#include "feedback/permissions/mode.h"

struct assignment {
    const char *id; /* from subagents_register; one that has worked before goes on in its log */
    const char *title, *prompt;
    const struct agent_definition *agent; /* or NULL */
    const char *call_id;                  /* of the call that it serves, or NULL */
    const char *worktree; /* a copy of the project to work in; NULL: the project itself */
    const char *profile;  /* whose model it uses, or NULL */
    void *data;
};

typedef struct subagent subagent;
struct subagent {
    char *id;
    void *data; /* the assignment's */

    /* How it ended. */
    enum outcome outcome;
    char *answer, *message; /* as in an "end" event */
    char *prompt;           /* its last, but only from subagents_recall */
    GPtrArray *edited;      /* the files that its file tools changed */
    bool needed_approval;   /* and there was nobody to ask */

    /* Private. */
    struct jsonrpc rpc;
    char *title, *call_id;
    enum permission_mode mode, loosest_mode;
    gint64 steps, tokens;
    bool has_begun, has_ended, may_change_files;
};

void subagent_free(struct subagent *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(subagent, subagent_free)

struct subagents {
    struct session *session;
    GPtrArray *definitions; /* struct agent_definition */
    char *problems;         /* a line for each definition that cannot be used as it is */
    GPtrArray *running;
    gint64 deadline; /* for those that were interrupted to exit; 0 if none was */
};

/* Logs a new sub-agent, and returns its id for the caller to free. Takes `about`, which has the
 * event's other members. */
char *subagents_register(struct subagents *self, const char *title, cJSON *about);

bool subagents_start(struct subagents *self, const struct assignment *assignment, GError **error);

/* Serves them all until one has exited, and returns it for the caller to free. NULL if none is
 * running. After an interrupt or subagents_cancel, each comes back within moments. */
struct subagent *subagents_next(struct subagents *self);
void subagents_cancel(struct subagents *self);

/* What the log of a sub-agent that an earlier process started says of its last prompt. Without an
 * end there, the outcome is OUTCOME_INTERRUPTED. NULL if it never began. */
struct subagent *subagents_recall(struct subagents *self, const char *id);

/* "3" for the session's third. Borrowed from `id`. */
const char *subagent_number(const char *id);

/* messages.c: acts on one message from a sub-agent, and on one event of its. */
void subagents_serve(struct subagents *self, struct subagent *from, const cJSON *message);
void subagent_learn(struct subagent *self, const cJSON *event);

/* Announces what it is doing, or with NULL that it has exited. */
void subagents_show(struct subagents *self, const struct subagent *child, const char *doing);
