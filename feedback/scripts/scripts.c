#include "feedback/scripts/scripts.h"

#include "base/text.h"
#include "base/wait.h"
#include "feedback/checkpoint/checkpoints.h"
#include "feedback/scripts/dialect.h"
#include "feedback/scripts/user_script.h"

enum { OUTPUT_LIMIT = 10000, REASON_SHOWN = 200 };

/* One event on its way through the scripts, and their answers taken together. */
typedef struct firing {
    struct scripts *scripts;
    struct hook_event *event;
    cJSON *input;
    GString *objections;
    char *halt; /* the reason, if one said not to continue */
    bool roll_back;
} firing;

static void firing_clear(struct firing *self)
{
    cJSON_Delete(self->input);
    g_string_free(self->objections, true);
    g_free(self->halt);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(firing, firing_clear)

/* Takes `input`, which holds the event's own fields. */
static struct firing prepare(struct scripts *self, struct hook_event *event, const char *name,
                             cJSON *input)
{
    json_set(input, "hook_event_name", json_string(name));
    json_set(input, "session_id", json_string(history_id(self->history)));
    json_set(input, "transcript_path", json_string(history_path(self->history)));
    json_set(input, "cwd", json_string(self->workspace->directory));
    json_set(input, "permission_mode", json_string(self->permission_mode(self->data)));
    json_set(input, "model", json_string(json_get_string(history_setup(self->history), "model")));
    if (event->call)
        dialect_describe_call(event->call, input);
    return (struct firing){self, event, input, g_string_new(NULL)};
}

static void object(struct firing *self, const struct user_script *script, const char *reason)
{
    g_autofree char *clipped =
        text_clip(text_is_blank(reason) ? "no reason given" : reason, OUTPUT_LIMIT);
    g_string_append_printf(self->objections, "%sHook `%s`: %s", self->objections->len ? "\n" : "",
                           script->label, clipped);
    self->roll_back |= script->on_failure == ON_FAILURE_ROLLBACK;
}

static void fail(struct firing *self, const struct user_script *script, const char *failure)
{
    bool blocks = script->on_failure != ON_FAILURE_REPORT;
    const char *sequel = blocks ? " (which counts as a refusal)"
                         : self->event->point == HOOK_BEFORE_TOOL
                             ? " (which refuses nothing, without \"onFailure\": \"block\")"
                             : "";
    history_warn(self->scripts->history, "The %s hook `%s` %s%s", script->event, script->label,
                 failure, sequel);
    if (blocks)
        object(self, script, failure);
}

static void add_context(struct firing *self, const char *text)
{
    if (text_is_blank(text))
        return;
    g_autofree char *clipped = text_clip(text, OUTPUT_LIMIT);
    hook_note(self->event, "%s", clipped);
}

static void obey_before_tool(struct firing *self, const struct user_script *script,
                             const cJSON *json)
{
    struct hook_event *event = self->event;
    const cJSON *own = json_get(json, "hookSpecificOutput"),
                *update = json_get(own, "updatedInput");
    if (json_is(own, "permissionDecision", "deny"))
        object(self, script, json_get_string(own, "permissionDecisionReason"));
    else if (json_is(own, "permissionDecision", "ask"))
        event->approval = APPROVAL_MUST_ASK;
    else if (json_is(own, "permissionDecision", "allow") || json_is(json, "decision", "approve"))
        event->approval = MAX(event->approval, APPROVAL_GIVEN);

    g_autoptr(GError) error = NULL;
    if (update && !dialect_update_call(event->call, update, &error)) {
        g_prefix_error(&error, "its updatedInput does not fit: ");
        object(self, script, error->message); /* the call as it was is not what the user wants */
    } else if (update) {
        dialect_describe_call(event->call, self->input);
    }
}

static void obey(struct firing *self, const struct user_script *script, const cJSON *json)
{
    const char *message = json_get_string(json, "systemMessage");
    const char *output = json_get_string(json, "hookSpecificOutput.updatedToolOutput");
    if (message)
        history_warn(self->scripts->history, "%.*s",
                     (int)text_floor(message, MIN(strlen(message), OUTPUT_LIMIT)), message);
    if (cJSON_IsFalse(json_get(json, "continue")))
        text_assign(&self->halt, json_get_string(json, "stopReason")
                                     ? json_get_string(json, "stopReason")
                                     : script->label);
    if (json_is(json, "decision", "block"))
        object(self, script, json_get_string(json, "reason"));
    add_context(self, json_get_string(json, "hookSpecificOutput.additionalContext"));
    if (self->event->point == HOOK_BEFORE_TOOL)
        obey_before_tool(self, script, json);
    if (self->event->point == HOOK_AFTER_TOOL && output)
        g_string_assign(self->event->output, output);
}

static void run_one(struct firing *self, const struct user_script *script)
{
    g_autofree char *doing = g_strconcat("Running the hook ", script->label, NULL);
    history_activity(self->scripts->history, "%s",
                     script->status_message ? script->status_message : doing);
    g_auto(script_answer) answer =
        user_script_run(script, self->input, self->scripts->workspace->root);
    if (answer.failure)
        fail(self, script, answer.failure);
    if (answer.refusal)
        object(self, script, answer.refusal);
    if (answer.json)
        obey(self, script, answer.json);
    if (g_str_equal(script->event, "SessionStart") ||
        g_str_equal(script->event, "UserPromptSubmit"))
        add_context(self, answer.text);
}

static gboolean same_command(const void *a, const void *b)
{
    return g_strv_equal((const char *const *)((const struct user_script *)a)->argv,
                        (const char *const *)((const struct user_script *)b)->argv);
}

/* Runs each matching script once, and returns whether any objected. */
static bool fire(struct firing *self, const char *subject)
{
    const GPtrArray *all = self->scripts->list;
    g_autoptr(GPtrArray) done = g_ptr_array_new();
    for (guint i = 0; i < all->len && !wait_interrupted(); i++) {
        struct user_script *script = all->pdata[i];
        if (user_script_matches(script, subject, self->input, self->scripts->workspace->root) &&
            !g_ptr_array_find_with_equal_func(done, script, same_command, NULL)) {
            g_ptr_array_add(done, script);
            run_one(self, script);
        }
    }
    return self->objections->len;
}

static enum verdict unless_halted(const struct firing *self, enum verdict verdict)
{
    if (wait_interrupted()) /* a guard that did not finish has let nothing through */
        return hook_halt(self->event, OUTCOME_INTERRUPTED, "Interrupted.");
    return self->halt
               ? hook_halt(self->event, OUTCOME_UNFINISHED, "A hook ended the turn: %s", self->halt)
               : verdict;
}

/* For events that cannot be blocked. `key` names the field that matchers test. */
static enum verdict inform(struct scripts *self, struct hook_event *event, const char *name,
                           const char *key, const char *value)
{
    g_auto(firing) round = prepare(
        self, event, name,
        json_object(key, json_string(value), "compact_summary", json_string(event->text), NULL));
    if (fire(&round, value))
        history_warn(self->history, "%s", round.objections->str);
    return unless_halted(&round, VERDICT_PASS);
}

/* The number of the session's last checkpoint, or of the last of one kind; 0 if there is none. */
static gint64 last_checkpoint(struct scripts *self, const char *kind)
{
    g_autoptr(cJSON) list = checkpoints_list(self->checkpoints, false, NULL);
    gint64 number = 0;
    json_foreach (checkpoint, list)
        if (!kind || json_is(checkpoint, "kind", kind))
            number = json_get_int(checkpoint, "id", 0);
    return number;
}

static void roll_back(struct scripts *self, struct hook_event *event, gint64 number)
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
    struct scripts *self = data;
    for (guint i = 0; i < self->warnings->len; i++)
        history_warn(self->history, "%s", (char *)self->warnings->pdata[i]);
    return inform(self, event, "SessionStart", "source", event->reason);
}

static enum verdict on_turn_start(struct hook_event *event, void *data)
{
    struct scripts *self = data;
    self->stops_blocked = 0;
    if (!event->text)
        return VERDICT_PASS;
    g_auto(firing) round = prepare(self, event, "UserPromptSubmit",
                                   json_object("prompt", json_string(event->text), NULL));
    if (fire(&round, NULL))
        return hook_halt(event, OUTCOME_UNFINISHED, "The prompt was rejected. %s",
                         round.objections->str);
    return unless_halted(&round, VERDICT_PASS);
}

static bool may_roll_back_calls(const struct scripts *self)
{
    for (guint i = 0; i < self->list->len; i++) {
        const struct user_script *script = self->list->pdata[i];
        if (script->on_failure == ON_FAILURE_ROLLBACK &&
            g_str_has_prefix(script->event, "PostTool"))
            return true;
    }
    return false;
}

static enum verdict before_tool(struct hook_event *event, void *data)
{
    struct scripts *self = data;
    g_auto(firing) round = prepare(self, event, "PreToolUse", json_object(NULL));
    g_autofree char *tool = g_strdup(json_get_text(round.input, "tool_name"));
    if (fire(&round, tool)) {
        hook_note(event, "The call was refused. %s", round.objections->str);
        return unless_halted(&round, VERDICT_BLOCK);
    }
    bool saved = event->call->tool->effects & ~EFFECT_READS && may_roll_back_calls(self) &&
                 checkpoints_take(self->checkpoints, "before a call");
    self->before_call = saved ? last_checkpoint(self, NULL) : 0;
    return unless_halted(&round, VERDICT_PASS);
}

static enum verdict after_tool(struct hook_event *event, void *data)
{
    struct scripts *self = data;
    cJSON *input = json_object(
        "tool_response", dialect_response(event->call, event->output->str, event->failed), "error",
        json_string(event->failed ? event->output->str : NULL), NULL);
    g_auto(firing) round =
        prepare(self, event, event->failed ? "PostToolUseFailure" : "PostToolUse", input);
    if (fire(&round, json_get_text(input, "tool_name")))
        hook_note(event, "%s", round.objections->str);
    if (round.roll_back && event->call->tool->effects & ~EFFECT_READS)
        roll_back(self, event, self->before_call);
    return unless_halted(&round, VERDICT_PASS);
}

static enum verdict before_stop(struct hook_event *event, void *data)
{
    struct scripts *self = data;
    g_auto(firing) round =
        prepare(self, event, "Stop",
                json_object("stop_hook_active", json_bool(self->stops_blocked > 0),
                            "last_assistant_message", json_string(event->text), NULL));
    if (!fire(&round, NULL) || round.halt) {
        self->stops_blocked = 0;
        return VERDICT_PASS;
    }
    hook_note(event, "%s", round.objections->str);
    g_autofree char *reason = text_one_line(round.objections->str, REASON_SHOWN);
    if (self->stops_blocked++ < SCRIPT_STOP_LIMIT) {
        history_notice(self->history, "Not finished yet. %s", reason);
        return VERDICT_BLOCK;
    }
    if (round.roll_back)
        roll_back(self, event, last_checkpoint(self, "before"));
    return hook_halt(event, OUTCOME_UNFINISHED, "A Stop hook still objects after %d more tries. %s",
                     SCRIPT_STOP_LIMIT, reason);
}

static enum verdict before_compact(struct hook_event *event, void *data)
{
    struct scripts *self = data;
    g_auto(firing) round =
        prepare(self, event, "PreCompact",
                json_object("trigger", json_string(event->reason), "custom_instructions",
                            json_string(event->text ? event->text : ""), NULL));
    if (!fire(&round, event->reason) && !round.halt)
        return VERDICT_PASS;
    history_notice(self->history, "A hook put off compaction. %s",
                   round.halt ? round.halt : round.objections->str);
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
    inform(data, event, "SessionEnd", "reason", "other");
    return VERDICT_PASS;
}

const struct hook scripts_hook = {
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
