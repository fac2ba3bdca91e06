/* One of the user's hook scripts, as Claude Code and Codex declare them: reading the declaration,
 * deciding whether it applies, and running it. */
#pragma once

#include "base/json.h"

enum failure_policy { ON_FAILURE_REPORT, ON_FAILURE_BLOCK, ON_FAILURE_ROLLBACK };

struct user_script {
    char *event, *label; /* the label is its command in a line */
    char **argv;
    char *matcher;           /* NULL matches all */
    struct pattern *pattern; /* unless the matcher is a list of names */
    char *condition;         /* such as "Bash(git *)", or NULL */
    char *status_message;
    double timeout;
    enum failure_policy on_failure;
    bool async;
    bool hears_failures; /* its PostToolUse also follows a failed call, as in Codex */
};

/* The events that Stamina has, then NULL. */
extern const char *const script_events[];

/* Adds the scripts of a "hooks" object to `scripts`, which frees them with user_script_free. What
 * is malformed is left out, and a message is added to `faults`; what is well formed but not
 * supported likewise, to `omissions`. Messages start with `origin`. */
struct script_source {
    const char *origin, *root;
    bool is_codex;
    GPtrArray *scripts, *faults, *omissions;
};
void scripts_read(const struct script_source *source, const cJSON *hooks);
void user_script_free(void *script);

/* `subject` is what the event's matchers test, or NULL if it has none. */
bool user_script_matches(const struct user_script *self, const char *subject, const cJSON *input,
                         const char *root);

/* What a script had to say. */
typedef struct script_answer script_answer;
struct script_answer {
    char *failure; /* it crashed, hung or made no sense: how */
    char *refusal; /* it exited 2: its stderr */
    cJSON *json;   /* its stdout, if that was an object */
    char *text;    /* or else, if it exited 0 */
};

void script_answer_clear(struct script_answer *answer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(script_answer, script_answer_clear)

/* Runs it in `root`, for no longer than its timeout. An interrupt leaves the answer empty. */
struct script_answer user_script_run(const struct user_script *self, const cJSON *input,
                                     const char *root);
