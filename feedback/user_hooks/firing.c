#include "feedback/user_hooks/firing.h"

#include "base/secret.h"
#include "base/text.h"
#include "base/wait.h"
#include "feedback/checkpoint/checkpoints.h"
#include "feedback/user_hooks/claude_names.h"
#include "feedback/user_hooks/user_hook.h"

enum { OUTPUT_LIMIT = 10000 };

void firing_clear(struct firing *self)
{
    cJSON_Delete(self->input);
    g_string_free(self->objections, true);
    g_free(self->halt);
}

struct firing firing_start(struct user_hooks *self, struct hook_event *event, const char *name,
                           cJSON *input)
{
    json_set(input, "hook_event_name", json_string(name));
    json_set(input, "session_id", json_string(history_id(self->history)));
    json_set(input, "transcript_path", json_string(history_path(self->history)));
    json_set(input, "cwd", json_string(self->workspace->directory));
    json_set(input, "permission_mode", json_string(self->permission_mode(self->data)));
    json_set(input, "model", json_string(json_get_string(history_setup(self->history), "model")));
    json_set(input, "agent_type", json_string(self->agent_type));
    json_set(input, "agent_id", json_string(self->agent_type ? history_id(self->history) : NULL));
    if (event->call)
        claude_describe_call(event->call, input);
    return (struct firing){self, event, input, g_string_new(NULL)};
}

static void object(struct firing *self, const struct user_hook *hook, const char *reason)
{
    g_autofree char *clipped =
        secret_clip(text_is_blank(reason) ? "no reason given" : reason, OUTPUT_LIMIT);
    g_string_append_printf(self->objections, "%sHook `%s`: %s", self->objections->len ? "\n" : "",
                           hook->label, clipped);
    self->roll_back |= hook->on_failure == ON_FAILURE_ROLLBACK;
}

/* A guard that gave no verdict has let nothing through. One that chose its exit status has, as in
 * Claude Code. */
static void fail(struct firing *self, const struct user_hook *hook,
                 const struct user_hook_answer *answer)
{
    bool guards = self->event->point == HOOK_BEFORE_TOOL && !hook->async;
    bool blocks = hook->on_failure == ON_FAILURE_UNSET ? guards && !answer->exited
                                                       : hook->on_failure != ON_FAILURE_REPORT;
    const char *sequel = blocks   ? " (which counts as a refusal)"
                         : guards ? " (which refuses nothing, without \"onFailure\": \"block\")"
                                  : "";
    history_warn(self->hooks->history, "The %s hook `%s` %s%s", hook->event, hook->label,
                 answer->failure, sequel);
    if (blocks)
        object(self, hook, answer->failure);
}

/* The user can stand in for a guard, but --yes cannot. */
static void leave_to_user(struct firing *self, const struct user_hook *hook, const char *why)
{
    if (self->hooks->can_ask)
        self->event->approval = APPROVAL_MUST_ASK;
    else
        object(self, hook, why);
}

static void stand_in(struct firing *self, struct user_hook *hook)
{
    g_autofree char *why =
        g_strconcat("it guards this call, but cannot run: ", hook->obstacle, NULL);
    if (!hook->reported)
        history_warn(self->hooks->history,
                     "The calls that the hook `%s` guards are %s, because it cannot run: %s",
                     hook->label, self->hooks->can_ask ? "asked about" : "refused", hook->obstacle);
    hook->reported = true;
    leave_to_user(self, hook, why);
}

static void add_context(struct firing *self, const char *text)
{
    if (text_is_blank(text))
        return;
    g_autofree char *clipped = secret_clip(text, OUTPUT_LIMIT);
    hook_note(self->event, "%s", clipped);
    self->has_context = true;
}

static void obey_decision(struct firing *self, const struct user_hook *hook, const cJSON *own)
{
    g_autofree char *decision = g_ascii_strdown(json_get_text(own, "permissionDecision"), -1);
    if (text_equal(decision, "deny"))
        object(self, hook, json_get_string(own, "permissionDecisionReason"));
    else if (text_equal(decision, "defer"))
        leave_to_user(self, hook, "it defers the call to the user, and there is nobody to ask");
    else if (text_equal(decision, "ask"))
        self->event->approval = APPROVAL_MUST_ASK;
    else if (text_equal(decision, "allow"))
        self->event->approval = MAX(self->event->approval, APPROVAL_GIVEN);
    else if (json_get(own, "permissionDecision"))
        object(self, hook, "its permissionDecision is none of allow, ask, defer and deny");
}

static void obey_before_tool(struct firing *self, const struct user_hook *hook, const cJSON *json)
{
    struct hook_event *event = self->event;
    const cJSON *own = json_get(json, "hookSpecificOutput"),
                *update = json_get(own, "updatedInput");
    obey_decision(self, hook, json_get(own, "permissionDecision") ? own : json);
    if (json_is(json, "decision", "approve"))
        event->approval = MAX(event->approval, APPROVAL_GIVEN);

    g_autoptr(GError) error = NULL;
    if (update && !claude_update_call(event->call, update, &error)) {
        g_prefix_error(&error, "its updatedInput does not fit: ");
        object(self, hook, error->message); /* the call as it was is not what the user wants */
    } else if (update) {
        claude_describe_call(event->call, self->input);
    }
}

/* Such a hook is there to hide something, so the output as it was is never a way out. */
static void replace_output(struct firing *self, const struct user_hook *hook, const cJSON *update)
{
    struct hook_event *event = self->event;
    g_autofree char *text = claude_response_text(update);
    if (!text)
        history_warn(
            self->hooks->history,
            "The hook `%s` gave an updatedToolOutput with no text in it, so the output is withheld",
            hook->label);
    g_string_assign(event->output, text ? text : "[A hook withheld the output.]");
    while (json_first(event->call->images))
        cJSON_DeleteItemFromArray(event->call->images, 0);
    claude_describe_output(event->call, event->output->str, event->failed, self->input);
}

static void obey(struct firing *self, const struct user_hook *hook, const cJSON *json)
{
    const char *message = json_get_string(json, "systemMessage");
    g_autofree char *warning = message ? secret_clip(message, OUTPUT_LIMIT) : NULL;
    const cJSON *output = json_get(json, "hookSpecificOutput.updatedToolOutput");
    if (!output && self->event->call && self->event->call->tool->effects & EFFECT_EXTERNAL)
        output = json_get(json, "hookSpecificOutput.updatedMCPToolOutput");
    if (warning)
        history_warn(self->hooks->history, "%s", warning);
    if (cJSON_IsFalse(json_get(json, "continue")))
        text_assign(&self->halt, json_get_string(json, "stopReason")
                                     ? json_get_string(json, "stopReason")
                                     : hook->label);
    if (json_is(json, "decision", "block") || json_is(json, "decision", "deny"))
        object(self, hook, json_get_string(json, "reason"));
    add_context(self, json_get_string(json, "hookSpecificOutput.additionalContext"));
    if (self->event->point == HOOK_BEFORE_TOOL)
        obey_before_tool(self, hook, json);
    if (self->event->point == HOOK_AFTER_TOOL && output)
        replace_output(self, hook, output);
}

#define SPENT "spent_hooks"

/* The log knows, so that a resume does not run it again. */
static char *spent_key(const struct user_hook *hook)
{
    g_autofree char *command = g_strjoinv("\n", hook->argv);
    g_autofree char *whole = g_strjoin("\n", hook->event, command, hook->matcher, NULL);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA1, whole, -1);
}

static bool is_spent(struct history *history, const struct user_hook *hook)
{
    g_autofree char *key = hook->once && hook->argv ? spent_key(hook) : NULL;
    return key && json_member(history_state(history, SPENT), key);
}

static void spend(struct history *history, const struct user_hook *hook)
{
    g_autofree char *key = spent_key(hook);
    const cJSON *earlier = history_state(history, SPENT);
    cJSON *spent = cJSON_IsObject(earlier) ? json_copy(earlier) : json_object(NULL);
    json_set(spent, key, json_bool(true));
    history_set_state(history, SPENT, spent);
}

static void run_one(struct firing *self, const struct user_hook *hook)
{
    g_autofree char *doing = g_strconcat("Running the hook ", hook->label, NULL);
    history_activity(self->hooks->history, "%s",
                     hook->status_message ? hook->status_message : doing);
    if (!checkpoints_command_starts(self->hooks->checkpoints))
        return;
    g_auto(user_hook_answer) answer =
        user_hook_run(hook, self->input, self->hooks->workspace->root, self->env_file);
    checkpoints_command_ended(self->hooks->checkpoints);
    size_t objected = self->objections->len;
    if (answer.failure)
        fail(self, hook, &answer);
    if (answer.refusal)
        object(self, hook, answer.refusal);
    if (answer.json)
        obey(self, hook, answer.json);
    if (g_str_equal(hook->event, "SessionStart") || g_str_equal(hook->event, "UserPromptSubmit"))
        add_context(self, answer.text);
    if (hook->once && !answer.failure && self->objections->len == objected && !wait_interrupted())
        spend(self->hooks->history, hook);
}

static gboolean same_command(const void *a, const void *b)
{
    return g_strv_equal((const char *const *)((const struct user_hook *)a)->argv,
                        (const char *const *)((const struct user_hook *)b)->argv);
}

bool firing_run(struct firing *self, const char *subject)
{
    const GPtrArray *all = self->hooks->list;
    g_autoptr(GPtrArray) done = g_ptr_array_new();
    for (guint i = 0; i < all->len && !wait_interrupted(); i++) {
        struct user_hook *hook = all->pdata[i];
        if (!user_hook_matches(hook, subject, self->input, self->event->call) ||
            is_spent(self->hooks->history, hook) ||
            (!hook->obstacle && g_ptr_array_find_with_equal_func(done, hook, same_command, NULL)))
            continue;
        if (hook->obstacle) {
            stand_in(self, hook);
        } else {
            g_ptr_array_add(done, hook);
            run_one(self, hook);
        }
    }
    return self->objections->len;
}
