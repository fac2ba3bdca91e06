/* A session's permissions: the one place that decides each read, write and command.
 * settings.c reads the mode and the rules, question.c asks the user, and reads.c guards the
 * files that no call names. */
#pragma once

#include "agent/session/session.h"
#include "feedback/permissions/decision.h"
#include "feedback/permissions/private_files.h"

struct gate {
    struct session *session;
    struct permissions permissions;
    struct private_files *private_files;
    const cJSON *rules_seen;    /* the config's deny rules, as private_files last saw them */
    gint64 updated_at;          /* when private_files last was, by the monotonic clock; or 0 */
    char real_folder[PATH_MAX]; /* the last one found to have no link in its path, in this call */
    bool warned;                /* that there is nobody to ask */
};

/* Brings the mode and the rules up to date, because the user can change them at any time. */
bool gate_read_settings(struct gate *gate, GError **error);
void gate_forget_rules(struct gate *gate);

/* Asks the user about the event's call. If it may not run, the event's note says why. */
enum verdict gate_ask_user(struct gate *gate, struct hook_event *event,
                           const struct decision *decided);

/* Puts the session behind base/read_gate.h, until read_gate_remove(gate). */
void gate_guard_reads(struct gate *gate);

/* The user has let the model read the call's files, so they are shown as they are. */
void gate_reveal_files(struct gate *gate, const struct decision *decided);

/* For HOOK_AFTER_TOOL, with the gate as its data: updates redaction, and takes the content of
 * closed files out of what a command printed. */
enum verdict gate_after_tool(struct hook_event *event, void *data);
