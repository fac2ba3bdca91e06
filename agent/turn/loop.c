/* A turn: ask the model, run its calls, and repeat until the hooks accept its answer. */
#include "agent/turn/turn.h"

#include "agent/session/attachments.h"
#include "agent/session/usage.h"
#include "base/text.h"
#include "context/compaction/pins.h"

static const char empty_nudge[] = "Your reply was empty. Go on: call a tool, or give your answer.";
static const char cut_nudge[] = "Your reply was cut off at the output limit. Go on from there, in "
                                "smaller steps.";

/* A sub-agent's prompt is "delegated": a model wrote it, so it has none of the user's authority. */
static void record_user(struct session *session, const char *text, bool steering)
{
    struct history *history = session->history;
    bool is_delegated = session->options->parent && !steering;
    if (steering)
        session_mention(session, text);
    history_record(history, "user",
                   json_object("turn", json_number(history_turns(history) + !steering), "text",
                               json_string(text), "steering", steering ? json_bool(true) : NULL,
                               "delegated", is_delegated ? json_bool(true) : NULL, NULL));
    attachments_record(session);
}

static char *next_steering(struct session *session)
{
    struct frontend *frontend = session->frontend;
    char *text = g_queue_pop_head(&session->redirections);
    return text || !frontend->take_steering ? text : frontend->take_steering(frontend);
}

/* True if the user said something. */
static bool take_steering(struct turn *turn)
{
    bool any = false;
    while (!turn->message) {
        g_autofree char *text = next_steering(turn->session);
        if (!text)
            break;
        g_auto(hook_event) event = {HOOK_STEERING, .text = text};
        if (turn_fire(turn, &event) == VERDICT_PASS || turn->outcome == OUTCOME_INTERRUPTED) {
            record_user(turn->session, text, true);
            any = true;
        }
    }
    return any;
}

static bool is_within_budget(struct turn *turn)
{
    g_autofree char *why = usage_over_budget(turn->session);
    return !why || turn_stop(turn, OUTCOME_OVER_BUDGET, "%s", why);
}

static bool nudge(struct turn *turn, const char *text)
{
    if (++turn->unusable > config_integer(turn->session->config, "limits.nudges"))
        return turn_stop(
            turn, OUTCOME_UNFINISHED,
            "The model gave %d replies in a row that were empty, cut off or unreadable.",
            turn->unusable);
    if (text)
        history_note(turn->session->history, "reply", text);
    return true;
}

/* True if the turn goes on. */
static bool offer_answer(struct turn *turn, const char *text)
{
    turn->unusable = 0;
    text_assign(&turn->answer, text);
    g_auto(hook_event) event = {HOOK_BEFORE_STOP, .text = turn->answer};
    if (take_steering(turn) || turn->message)
        return !turn->message;
    return turn_fire(turn, &event) == VERDICT_BLOCK ||
           (turn->session->redirections.length && take_steering(turn));
}

/* A reply with no calls. True if the turn goes on. */
static bool weigh_answer(struct turn *turn, const cJSON *reply)
{
    const char *text = json_get_string(reply, "text");
    if (json_is(reply, "finish", "interrupted"))
        return turn_stop(turn, OUTCOME_INTERRUPTED, "Interrupted.");
    if (json_is(reply, "finish", "refusal"))
        return turn_stop(turn, OUTCOME_UNFINISHED,
                         "The service refused to go on with this request.%s%s",
                         json_get(reply, "refusal") ? " " : "", json_get_text(reply, "refusal"));
    if (json_get(reply, "error"))
        return nudge(turn, json_get_text(reply, "error"));
    if (json_is(reply, "finish", "length"))
        return nudge(turn, cut_nudge);
    if (text_is_blank(text))
        return nudge(turn, empty_nudge);
    return offer_answer(turn, text);
}

/* True if the turn goes on. */
static bool step(struct turn *turn)
{
    struct session *session = turn->session;
    g_auto(hook_event) before = {HOOK_BEFORE_STEP};
    if (!is_within_budget(turn) || turn_fire(turn, &before) == VERDICT_HALT)
        return false;
    if (before.answer)
        return offer_answer(turn, before.answer);
    take_steering(turn);
    g_autoptr(cJSON) reply = !turn->message && is_within_budget(turn) && turn_save(turn, false)
                                 ? request_reply(turn)
                                 : NULL;
    if (!reply)
        return false;
    turn->steps++;
    session->steps_spent++;
    text_assign(&turn->answer, NULL);

    g_auto(hook_event) after = {HOOK_AFTER_REPLY, .reply = reply};
    enum verdict verdict =
        json_is(reply, "finish", "interrupted") ? VERDICT_PASS : turn_fire(turn, &after);
    if (verdict != VERDICT_PASS) {
        history_announce(session->history, "discard", NULL);
        return verdict == VERDICT_BLOCK && nudge(turn, NULL);
    }
    history_record(session->history, "reply", json_copy(reply));
    if (!json_get(reply, "calls"))
        return weigh_answer(turn, reply);
    turn->unusable = 0;
    return calls_run(turn, reply);
}

static bool take_prompt(struct turn *turn, const char *prompt)
{
    struct history *history = turn->session->history;
    g_auto(hook_event) event = {HOOK_TURN_START, .text = prompt};
    enum verdict verdict = turn_fire(turn, &event);
    if (verdict == VERDICT_BLOCK)
        return turn_stop(turn, OUTCOME_UNFINISHED, "A hook refused the prompt. %s",
                         event.note ? event.note : "");
    if (prompt && (verdict == VERDICT_PASS || turn->outcome == OUTCOME_INTERRUPTED))
        record_user(turn->session, prompt, false);
    if (event.note)
        history_note(history, event.source, event.note);
    return verdict == VERDICT_PASS;
}

/* The answer that an earlier process got but may not have had judged, or NULL. */
static cJSON *pending_answer(const struct history *history)
{
    const GPtrArray *events = history_events(history);
    const cJSON *last = events->len ? events->pdata[events->len - 1] : NULL;
    bool is_answer = event_is(last, "reply") && json_is(last, "finish", "stop");
    return is_answer && !json_get(last, "calls") ? json_copy(last) : NULL;
}

static bool begin(struct turn *turn, const char *prompt)
{
    struct session *session = turn->session;
    g_autoptr(GError) error = NULL;
    calls_settle(session);
    g_autoptr(cJSON) answer = prompt ? NULL : pending_answer(session->history);
    if (!turn_start_session(turn))
        return false;
    if (!setup_refresh(session, false, &error))
        return turn_stop(turn, OUTCOME_USAGE, "%s", error->message);
    pins_restore(session->history);
    return take_prompt(turn, prompt) && (!answer || weigh_answer(turn, answer));
}

static cJSON *describe_end(const struct turn *turn)
{
    return json_object("status", json_number(turn->outcome), "session",
                       json_string(history_id(turn->session->history)), "message",
                       json_string(turn->message), "answer", json_string(turn->answer), "usage",
                       json_copy(turn->session->usage), NULL);
}

static void finish(struct turn *turn)
{
    for (char *text; (text = g_queue_pop_head(&turn->session->redirections)); g_free(text))
        record_user(turn->session, text, true);
    g_auto(hook_event) event = {HOOK_TURN_END, .text = turn->answer, .outcome = turn->outcome};
    turn_fire(turn, &event);
    turn_save(turn, false);
    history_record(turn->session->history, "end", describe_end(turn));
}

enum outcome session_turn(struct session *self, const char *prompt)
{
    struct turn turn = {self};
    g_autoptr(GError) error = NULL;
    if (self->frontend->interactive)
        self->steps_spent = self->tokens_spent = 0;
    if (session_connect(self, &error)) {
        self->in_turn = true;
        for (bool goes_on = begin(&turn, prompt); goes_on;)
            goes_on = step(&turn);
        self->in_turn = false;
        finish(&turn);
    } else {
        turn_stop(&turn, OUTCOME_USAGE, "%s", error->message);
        history_announce(self->history, "end", describe_end(&turn));
    }
    g_clear_pointer(&self->attachments, cJSON_Delete);
    g_free(turn.message);
    g_free(turn.answer);
    return turn.outcome;
}
