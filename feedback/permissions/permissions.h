/* Whether a call may go ahead, must be asked about, or is refused. It asks nobody itself. */
#pragma once

#include "feedback/permissions/rulebook.h"
#include "tools/tool.h"

enum permission_mode { MODE_READ_ONLY, MODE_ASK, MODE_AUTO };

struct permissions {
    enum permission_mode mode;
    struct rulebook *allow, *deny;
    const struct workspace *workspace;
    const char *own_folder; /* outside the project, but ours to read: whole outputs lie there */
};

typedef struct ruling {
    char *refusal;     /* why it may not run, whatever the user would answer; or NULL */
    char *doubt;       /* why the user must be asked, such as "it runs `make`"; or NULL */
    GPtrArray *remedy; /* the allow rules that would lift every doubt */
} ruling;

struct ruling *permissions_judge(const struct permissions *self, const struct tool_call *call);
void ruling_free(struct ruling *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ruling, ruling_free)

/* Whether absolute `path` is denied, or likely to hold secrets and not allowed by a rule. */
bool permissions_hide(const struct permissions *self, const char *path);
