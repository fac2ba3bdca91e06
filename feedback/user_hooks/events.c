/* What each event tells the user's hooks, and what their objections do there. */
#include "base/secret.h"
#include "base/text.h"
#include "base/wait.h"
#include "feedback/checkpoint/checkpoints.h"
#include "feedback/user_hooks/claude_names.h"
#include "feedback/user_hooks/env_file.h"
#include "feedback/user_hooks/firing.h"
#include "feedback/user_hooks/user_hook.h"

enum { REASON_SHOWN = 200 };

static enum verdict unless_halted(const struct firing *self, enum verdict verdict)
{
    if (wait_interrupted()) /* a guard that did not finish has let nothing through */
        return hook_halt(self->event, OUTCOME_INTERRUPTED, "Interrupted.");
    return self->halt
               ? hook_halt(self->event, OUTCOME_UNFINISHED, "A hook ended the turn: %s", self->halt)
               : verdict;
}

/* For events that cannot be blocked. `key` names the field that matchers test. */
static enum verdict inform(struct user_hooks *self, struct hook_event *event, const char *name,
                           const char *key, const char *value)
{
    g_auto(firing) fired = firing_start(
        self, event, name,
        json_object(key, json_string(value), "compact_summary", json_string(event->text), NULL));
    g_autofree char *env_file = g_str_equal(name, "SessionStart") ? env_file_create() : NULL;
    fired.env_file = env_file;
    if (firing_run(&fired, value))
        history_warn(self->history, "%s", fired.objections->str);
    g_autoptr(GError) error = NULL;
    if (env_file && !env_file_apply(env_file, self->shell, self->workspace->root, &error))
        history_warn(self->history, "CLAUDE_ENV_FILE was not applied: %s", error->message);
    return unless_halted(&fired, VERDICT_PASS);
}

/* The number of the session's last checkpoint, or of the last of one kind; 0 if there is none. */
static gint64 last_checkpoint(struct user_hooks *self, const char *kind)
{
    g_autoptr(cJSON) list = checkpoints_list(self->checkpoints, false, NULL);
    gint64 number = 0;
    json_foreach (checkpoint, list)
        if (!kind || json_is(checkpoint, "kind", kind))
            number = json_get_int(checkpoint, "id", 0);
    return number;
}

static void roll_back(struct user_hooks *self, struct hook_event *event, gint64 number)
{
    g_autofree char *name = g_strdup_printf("%" G_GINT64_FORMAT, number);
    g_autoptr(GError) error = NULL;
    g_autofree char *report =
        number ? checkpoints_rollback(self->checkpoints, name, RESTORE_FILES, &error) : NULL;
    if (report) {
        history_notice(self->history, "%s", report);
        hook_note(event, "So the change was undone.");
    } else {
        history_warn(self->history, "A hook asked for a rollback, which failed: %s",
                     error ? error->message : "there is no checkpoint");
    }
}

static enum verdict on_session_start(struct hook_event *event, void *data)
{
    struct user_hooks *self = data;
    if (self->agent_type)
        return inform(self, event, "SubagentStart", "agent_type", self->agent_type);
    for (guint i = 0; i < self->warnings->len; i++)
        history_warn(self->history, "%s", (char *)self->warnings->pdata[i]);
    return inform(self, event, "SessionStart", "source", event->reason);
}

static enum verdict on_turn_start(struct hook_event *event, void *data)
{
    struct user_hooks *self = data;
    self->stops_blocked = 0;
    if (!event->text || self->agent_type)
        return VERDICT_PASS;
    g_auto(firing) fired = firing_start(self, event, "UserPromptSubmit",
                                        json_object("prompt", json_string(event->text), NULL));
    if (firing_run(&fired, NULL))
        return hook_halt(event, OUTCOME_UNFINISHED, "The prompt was rejected. %s",
                         fired.objections->str);
    return unless_halted(&fired, VERDICT_PASS);
}

static bool may_roll_back_calls(const struct user_hooks *self)
{
    for (guint i = 0; i < self->list->len; i++) {
        const struct user_hook *hook = self->list->pdata[i];
        if (hook->on_failure == ON_FAILURE_ROLLBACK && g_str_has_prefix(hook->event, "PostTool"))
            return true;
    }
    return false;
}

static enum verdict before_tool(struct hook_event *event, void *data)
{
    struct user_hooks *self = data;
    g_auto(firing) fired = firing_start(self, event, "PreToolUse", json_object(NULL));
    g_autofree char *tool = g_strdup(json_get_text(fired.input, "tool_name"));
    if (firing_run(&fired, tool)) {
        hook_note(event, "The call was refused. %s", fired.objections->str);
        return unless_halted(&fired, VERDICT_BLOCK);
    }
    bool saved = event->call->tool->effects & ~EFFECT_READS && may_roll_back_calls(self) &&
                 checkpoints_take(self->checkpoints, "before a call");
    self->before_call = saved ? last_checkpoint(self, NULL) : 0;
    return unless_halted(&fired, VERDICT_PASS);
}

static bool judges(const struct user_hook *hook, const struct tool_call *call)
{
    g_autoptr(cJSON) input = json_object("hook_event_name", json_string(hook->event), NULL);
    claude_describe_call(call, input);
    return text_is_among(hook->event, "PreToolUse|PostToolUse") &&
           user_hook_matches(hook, json_get_text(input, "tool_name"), input, call);
}

bool user_hooks_guard_read_alone(const struct user_hooks *self, const struct tool_call *read,
                                 const struct tool_call *call)
{
    for (guint i = 0; i < self->list->len; i++)
        if (judges(self->list->pdata[i], read) && !judges(self->list->pdata[i], call))
            return true;
    return false;
}

static enum verdict after_tool(struct hook_event *event, void *data)
{
    struct user_hooks *self = data;
    cJSON *input = json_object(NULL);
    claude_describe_output(event->call, event->output->str, event->failed, input);
    g_auto(firing) fired =
        firing_start(self, event, event->failed ? "PostToolUseFailure" : "PostToolUse", input);
    if (firing_run(&fired, json_get_text(input, "tool_name")))
        hook_note(event, "%s", fired.objections->str);
    if (fired.roll_back && event->call->tool->effects & ~EFFECT_READS)
        roll_back(self, event, self->before_call);
    return unless_halted(&fired, VERDICT_PASS);
}

static enum verdict before_stop(struct hook_event *event, void *data)
{
    struct user_hooks *self = data;
    g_auto(firing) fired =
        firing_start(self, event, self->agent_type ? "SubagentStop" : "Stop",
                     json_object("stop_hook_active", json_bool(self->stops_blocked > 0),
                                 "last_assistant_message", json_string(event->text), NULL));
    bool objects = firing_run(&fired, self->agent_type);
    if ((!objects && !fired.has_context) || fired.halt) {
        self->stops_blocked = 0;
        return VERDICT_PASS;
    }
    hook_note(event, "%s", fired.objections->str);
    /* Redacted first, because a secret that is folded or cut is no longer recognised. */
    g_autofree char *reason =
        secret_one_line(objects ? fired.objections->str : event->note, REASON_SHOWN);
    if (self->stops_blocked++ < USER_HOOK_STOP_LIMIT) {
        history_notice(self->history, "Not finished yet. %s", reason);
        return VERDICT_BLOCK;
    }
    if (!objects) { /* advice that never ends does not make the work unfinished */
        g_clear_pointer(&event->note, g_free);
        return VERDICT_PASS;
    }
    if (fired.roll_back)
        roll_back(self, event, last_checkpoint(self, "before"));
    return hook_halt(event, OUTCOME_UNFINISHED, "A Stop hook still objects after %d more tries. %s",
                     USER_HOOK_STOP_LIMIT, reason);
}

static enum verdict before_compact(struct hook_event *event, void *data)
{
    struct user_hooks *self = data;
    g_auto(firing) fired =
        firing_start(self, event, "PreCompact",
                     json_object("trigger", json_string(event->reason), "custom_instructions",
                                 json_string(event->text ? event->text : ""), NULL));
    if (!firing_run(&fired, event->reason) && !fired.halt)
        return VERDICT_PASS;
    history_notice(self->history, "A hook put off compaction. %s",
                   fired.halt ? fired.halt : fired.objections->str);
    return VERDICT_BLOCK;
}

static enum verdict after_compact(struct hook_event *event, void *data)
{
    inform(data, event, "PostCompact", "trigger", event->reason);
    inform(data, event, "SessionStart", "source", "compact");
    return VERDICT_PASS;
}

static enum verdict on_session_end(struct hook_event *event, void *data)
{
    wait_clear_interrupt();
    if (!((struct user_hooks *)data)->agent_type)
        inform(data, event, "SessionEnd", "reason", "other");
    return VERDICT_PASS;
}

const struct hook user_hooks_hook = {
    .name = "hooks",
    .order = ORDER_SCRIPTS,
    .on[HOOK_SESSION_START] = on_session_start,
    .on[HOOK_TURN_START] = on_turn_start,
    .on[HOOK_BEFORE_TOOL] = before_tool,
    .on[HOOK_AFTER_TOOL] = after_tool,
    .on[HOOK_BEFORE_STOP] = before_stop,
    .on[HOOK_BEFORE_COMPACT] = before_compact,
    .on[HOOK_AFTER_COMPACT] = after_compact,
    .on[HOOK_SESSION_END] = on_session_end,
};
