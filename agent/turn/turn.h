/* The parts of a turn, for loop.c. Each returns false or NULL once it has stopped the turn. */
#pragma once

#include "agent/session/session.h"

struct turn {
    struct session *session;
    int steps;
    int unusable; /* replies in a row that were neither an answer nor calls */
    enum outcome outcome;
    char *message; /* why it stopped, unless it is done */
    char *answer;
};

/* turn.c. Returns false. The first reason given is kept. */
bool turn_stop(struct turn *self, enum outcome outcome, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* turn.c. Runs the hooks, gives the model their note unless it belongs to a call or a prompt, and
 * stops the turn if one halts it or the user interrupts. */
enum verdict turn_fire(struct turn *self, struct hook_event *event);

/* turn.c. Waits for a full disk to take the log. With `sync`, for the disk itself too. */
bool turn_save(struct turn *self, bool sync);

/* turn.c. Runs the hooks of HOOK_SESSION_START, once. */
bool turn_start_session(struct turn *self);

/* prefix.c. Makes sure that the log holds the system prompt, tools and model that are in force.
 * A changed AGENTS.md is only appended as a note, which keeps the prompt cache, unless `afresh`. */
bool setup_refresh(struct session *session, bool afresh, GError **error);

/* prefix.c. Records the setup again, which keeps all earlier reasoning out of later requests. */
void setup_repeat(struct history *history);

/* recover.c. The model's next reply, not yet recorded, with its calls prepared. */
cJSON *request_reply(struct turn *turn);

/* prepare_calls.c. Repairs a reply's calls, and gives each an id that no other has. */
void calls_prepare(struct session *session, cJSON *reply);

/* tool_calls.c. Runs the calls of a recorded reply, and records a result for each. */
bool calls_run(struct turn *turn, const cJSON *reply);

/* tool_calls.c. Gives a result to each call that an earlier process left without one. */
void calls_settle(struct session *session);
