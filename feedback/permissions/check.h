/* Private to this folder: a decision while it is being made. Each check can only add a reason to
 * refuse or to ask. */
#pragma once

#include "feedback/permissions/decision.h"

struct check {
    const struct permissions *permissions;
    struct decision *decision;
    bool exact; /* only the whole command would do as a rule */
};

/* Refuses the call. The first reason is the one that is given. */
void check_refuse_take(struct check *check, char *why);

/* Refuses the call, unless the deny `rule` is NULL. */
void check_deny(struct check *check, const char *rule);

/* Has the user asked. `rule` would allow it; with NULL, only the exact command would. */
void check_ask_take(struct check *check, char *rule, char *reason);

/* A read or a write of the file `name`, as a tool's argument would name it. */
void check_path(struct check *check, bool writes, const char *name);

void check_url(struct check *check, const char *url, bool is_redirect);

void check_command(struct check *check, const char *command);
