/* Getting the next reply. The conversation is compacted first if that is due. agent/model/ retries
 * and adapts a request by itself, and this file makes the recoveries that need the session: a
 * compaction, a request without earlier reasoning or without images, or another profile. */
#include "agent/model/model.h"
#include "agent/session/compact.h"
#include "agent/session/usage.h"
#include "agent/turn/image_trial.h"
#include "agent/turn/turn.h"
#include "base/error.h"
#include "base/url.h"
#include "context/budget.h"
#include "context/image_mask.h"

enum {
    MOST_RECOVERIES = 12,
    COUNTING_MARGIN = 128, /* tokens, beside a share of the request */
    LEAST_OUTPUT = 256,    /* tokens */
    LARGE_PROMPT = 16000,  /* tokens: enough to suspect an overflow behind any rejection */
};

struct attempt {
    struct turn *turn;
    struct session *session;
    gint64 tokens, max_output; /* of the request sent last */
    gint64 output_cap;         /* or 0 */
    gint64 suspected_window;   /* to adopt if a smaller request then works */
    gint64 before_guess;       /* the last event before a compaction that was only a guess, or 0 */
    bool omits_reasoning;      /* it is dropped for good if the request then succeeds */
    bool tried_fallback;
    struct image_trial images;
};

/* A failure stops the turn only if the compaction `is_required`. */
static bool compact(struct attempt *self, struct compaction *compaction, bool is_required)
{
    g_autoptr(GError) error = NULL;
    if (session_run_compaction(self->session, compaction, &error))
        return true;
    if (error_is(error, ERROR_INTERRUPTED))
        return turn_stop(self->turn, OUTCOME_INTERRUPTED, "Interrupted.");
    self->session->compaction_failed_at = compaction->tokens;
    return is_required &&
           turn_stop(self->turn, OUTCOME_UNFINISHED, "Cannot go on: %s.", error->message);
}

/* Old images go first. That is all, if it leaves the request a quarter below the threshold. */
static bool masking_images_suffices(struct session *session)
{
    if (!image_mask_oldest(session->history))
        return false;
    struct compaction compaction = session_compaction(session);
    compaction.tokens += compaction.tokens / 3;
    return !compaction_is_due(&compaction);
}

static bool compact_if_due(struct attempt *self)
{
    struct session *session = self->session;
    image_mask_excess(session->history);
    struct compaction compaction = session_compaction(session);
    if (compaction_lacks_ledger(&compaction) ||
        (compaction_is_due(&compaction) && !masking_images_suffices(session))) {
        compaction = session_compaction(session);
        compact(self, &compaction, compaction.tokens > compaction.limit);
    }
    return !self->turn->message;
}

/* Notes what the reply's count of input says about the size of `view`. */
static void calibrate(struct session *session, const struct view *view, cJSON *reply)
{
    const cJSON *usage = json_get(reply, "usage");
    if (json_get_bool(usage, "estimated"))
        return;
    if (!budget_shows_truncation(session->history, view, usage)) {
        json_set(reply, "request_bytes", json_number(view->bytes));
    } else if (!session->warned_of_truncation) {
        session->warned_of_truncation = true;
        history_warn(
            session->history,
            "The server counted only %" G_GINT64_FORMAT " tokens in %zu bytes, so it may be "
            "truncating in silence. Enlarge its window (for Ollama, OLLAMA_CONTEXT_LENGTH) "
            "or give the true one with --context-window.",
            json_get_int(usage, "input", 0), view->bytes);
    }
}

/* Some servers report an overflow as a reply that ended before it began. */
static bool is_silent_overflow(const struct model *model, const cJSON *reply)
{
    if (json_is(reply, "finish", "overflow"))
        return true;
    return json_is(reply, "finish", "length") && !json_get(reply, "text") &&
           !json_get(reply, "reasoning") && !json_get(reply, "calls") &&
           (!json_get_int(reply, "usage.output", 0) ||
            json_get_int(reply, "usage.input", 0) >= model->window);
}

/* A view leaves out the reasoning that is older than its setup. */
static cJSON *setup_as_if_repeated(const struct history *history)
{
    cJSON *setup = json_copy(history_setup(history));
    json_set(setup, "seq", json_number(history_last(history) + 1));
    json_set(setup, "repeated", json_bool(true));
    return setup;
}

static cJSON *ask(struct attempt *self, struct failure *failure)
{
    struct session *session = self->session;
    struct model *model = session->model;
    g_autoptr(cJSON) setup = self->omits_reasoning ? setup_as_if_repeated(session->history) : NULL;
    g_autoptr(GPtrArray) events = image_trial_events(&self->images, session->history);
    g_autoptr(view) changed = setup || events
                                  ? view_new(setup ? setup : history_setup(session->history),
                                             history_compaction(session->history),
                                             events ? events : history_events(session->history))
                                  : NULL;
    const struct view *view = changed ? changed : history_view(session->history);
    self->tokens = budget_measure(session->history, view);
    gint64 spare = model->window - self->tokens - self->tokens / 50 - COUNTING_MARGIN;
    self->max_output = MIN(model->max_output, MAX(spare, LEAST_OUTPUT));
    if (self->output_cap)
        self->max_output = MIN(self->max_output, self->output_cap);

    struct query query = {view, self->max_output, session->history};
    query.suspects_images = !(model->quirks & QUIRK_NO_IMAGES) &&
                            image_trial_can_go_on(&self->images, session->history);
    g_autoptr(cJSON) reply = model_ask(model, &query, failure);
    usage_charge(session, reply);
    if (reply && is_silent_overflow(model, reply)) {
        history_announce(session->history, "discard", NULL);
        failure_set(failure, FAILURE_OVERFLOW, "the reply did not fit the model's window");
        return NULL;
    }
    if (reply)
        calibrate(session, view, reply);
    return g_steal_pointer(&reply);
}

static void adopt_window(struct session *session, gint64 window)
{
    if (!window || window >= session->model->window)
        return;
    session->model->window = window;
    session->model->window_source = "learned from an error";
    history_notice(session->history,
                   "The model's window turns out to be about %" G_GINT64_FORMAT " tokens.", window);
}

/* The service has shown that the request is too large, whatever our count says. */
static bool shrink(struct attempt *self, bool is_required)
{
    struct compaction compaction = session_compaction(self->session);
    compaction.limit = MIN(compaction.limit, self->tokens * 3 / 4);
    return compact(self, &compaction, is_required);
}

static bool recover_from_overflow(struct attempt *self, const struct failure *failure)
{
    bool learns = failure->limit && failure->limit < self->session->model->window;
    adopt_window(self->session, failure->limit);
    gint64 spare = self->session->model->window - self->tokens;
    if (failure->blames_output && MIN(self->max_output, spare) > 4 * LEAST_OUTPUT &&
        !self->output_cap) {
        /* A lower cap on the reply may be all that it takes. */
        self->output_cap =
            learns && spare < self->max_output ? spare * 9 / 10 : self->max_output / 2;
        return true;
    }
    if (!failure->limit)
        self->suspected_window = self->tokens;
    self->before_guess = 0;
    return shrink(self, true);
}

static bool omit_reasoning(struct attempt *self)
{
    bool is_news = !self->omits_reasoning;
    self->omits_reasoning = true;
    return is_news;
}

/* A rejection that names no cause that we know. The cheap guess comes first, and also shows whether
 * the rejection recurs. Guesses that do not help are taken back. */
static bool guess_cause(struct attempt *self)
{
    struct history *history = self->session->history;
    bool is_large = self->tokens >= MIN(self->session->model->window / 2, LARGE_PROMPT);
    if ((is_large || view_has_native(history_view(history))) && omit_reasoning(self))
        return true;
    if (is_large && !self->suspected_window) {
        self->suspected_window = self->tokens;
        self->before_guess = history_last(history);
        return shrink(self, false);
    }
    if (self->before_guess) {
        history_rewind(history, self->before_guess);
        history_notice(history,
                       "A smaller request was refused too, so the compaction is undone. If "
                       "size is the cause, give the true window with --context-window.");
    }
    self->before_guess = 0;
    return false;
}

static bool use_fallback(struct attempt *self, const struct failure *failure)
{
    struct session *session = self->session;
    const char *name = model_fallback(session->config);
    if (!name || self->tried_fallback || self->turn->message)
        return false;
    image_trial_clear(&self->images);
    *self = (struct attempt){self->turn, session, .tried_fallback = true};
    g_autoptr(GError) error = NULL;
    bool ok = session_borrow_profile(session, name, &error);
    history_warn(session->history, "%s. Turning to the profile \"%s\"%s%s.", failure->message, name,
                 ok ? "" : " failed: ", ok ? "" : error->message);
    if (!ok) /* there is nothing for it but to wait */
        session->model->patience = config_number(session->config, "model.patience");
    return ok || failure->kind == FAILURE_TRANSIENT;
}

static bool give_up(struct attempt *self, const struct failure *failure)
{
    static const struct {
        enum outcome outcome;
        const char *verb;
    } endings[] = {
        [FAILURE_TRANSIENT] = {OUTCOME_UNAVAILABLE, "stayed unavailable"},
        [FAILURE_POLICY] = {OUTCOME_UNFINISHED, "refused to go on with this request"},
        [FAILURE_QUOTA] = {OUTCOME_UNAVAILABLE, "says that money or quota has run out"},
        [FAILURE_KEY] = {OUTCOME_USAGE, "refused the key"},
        [FAILURE_SETUP] = {OUTCOME_USAGE, "refused the request"},
        [FAILURE_REJECTED] = {OUTCOME_UNAVAILABLE, "refused the request"},
    };
    if (failure->kind == FAILURE_INTERRUPTED)
        return turn_stop(self->turn, OUTCOME_INTERRUPTED, "Interrupted.");
    enum failure_kind kind = endings[failure->kind].verb ? failure->kind : FAILURE_REJECTED;
    g_autofree char *url = url_without_query(self->session->model->base_url);
    g_autofree char *cure = model_cure(self->session->model, failure);
    return turn_stop(self->turn, endings[kind].outcome, "%s %s: %s%s%s", url, endings[kind].verb,
                     failure->message, *cure ? "\n" : "", cure);
}

/* True if it changed something, so that asking again may work. */
static bool recover(struct attempt *self, const struct failure *failure)
{
    switch (failure->kind) {
    case FAILURE_OVERFLOW:
        return recover_from_overflow(self, failure);
    case FAILURE_STALE_REASONING:
        return omit_reasoning(self);
    case FAILURE_IMAGE:
        image_trial_next(&self->images, self->session->history, failure->message);
        return true;
    case FAILURE_CROWDED:
        return shrink(self, false) || use_fallback(self, failure);
    case FAILURE_REJECTED:
        return model_lift_constraint(self->session->model) || guess_cause(self) ||
               use_fallback(self, failure);
    case FAILURE_TRANSIENT:
    case FAILURE_QUOTA:
        return use_fallback(self, failure);
    default:
        return false;
    }
}

static bool follow_model(struct attempt *self)
{
    struct session *session = self->session;
    g_autoptr(GError) error = NULL;
    const cJSON *setup = history_setup(session->history);
    bool is_current = json_is(setup, "model", session->model->name) &&
                      json_is(setup, "api", session->model->wire->name);
    return is_current || setup_refresh(session, true, &error) ||
           turn_stop(self->turn, OUTCOME_USAGE, "%s", error->message);
}

cJSON *request_reply(struct turn *turn)
{
    struct session *session = turn->session;
    struct attempt self = {turn, session};
    cJSON *reply = NULL;
    if (!turn->steps && model_calls_well(session->model))
        model_lift_constraint(session->model);
    for (int recoveries = 0;
         !reply && !turn->message && follow_model(&self) && compact_if_due(&self); recoveries++) {
        g_auto(failure) failure = {0};
        reply = ask(&self, &failure);
        if (!reply && (recoveries == MOST_RECOVERIES || !recover(&self, &failure)))
            give_up(&self, &failure);
    }
    if (reply && self.omits_reasoning && view_has_native(history_view(session->history))) {
        history_notice(session->history,
                       "The request was refused until the model's earlier reasoning "
                       "was left out. New reasoning is still sent back.");
        setup_repeat(session->history);
    }
    if (reply) {
        image_trial_keep(&self.images, session->history);
        follow_model(&self); /* an error may have changed its wire format */
        adopt_window(session, self.suspected_window);
        calls_prepare(session, reply);
    }
    image_trial_clear(&self.images);
    session_remember_model(session);
    return reply;
}
