/* What happens between attempts at one request: waiting out an outage, or changing the request as
 * the error suggests. A change is kept only if the request then succeeds. Whatever needs the
 * session, such as a compaction or another profile, is left to the caller. */
#include "agent/model/stream.h"

#include "base/text.h"
#include "base/wait.h"

#include <math.h>

enum { SUMMARY_ATTEMPTS = 2, IMAGE_ATTEMPTS = 3 };

/* Seconds. */
static const double FIRST_DELAY = 0.25, LONGEST_DELAY = 30;
static const double FIRST_CONTACT_PATIENCE = 15; /* a wrong URL is no outage */

struct retries {
    struct model *model;
    const struct query *query;
    int number; /* of the attempt */
    gint64 outage_began;
    double stretch; /* of the timeouts, which double each time that one is reached */
    enum quirk flipped, guessed;
    char *first_reason; /* the error behind the first flip */
    bool was_crowded, refreshed_key;
};

static bool flip(struct retries *self, enum quirk quirk, const struct failure *failure)
{
    model_flip(self->model, quirk);
    self->flipped ^= quirk;
    self->guessed |= failure->is_guess ? quirk : 0;
    if (!self->first_reason)
        self->first_reason = g_strdup(failure->message);
    return true;
}

static bool refresh_key(struct retries *self, struct failure *failure)
{
    if (!self->model->credentials.key_command || self->refreshed_key)
        return false;
    self->refreshed_key = true;
    g_autoptr(GError) error = NULL;
    if (credentials_refresh(&self->model->credentials, &error))
        return true;
    failure_set(failure, wait_interrupted() ? FAILURE_INTERRUPTED : FAILURE_KEY, "%s, and then %s",
                failure->message, error->message);
    return false;
}

static bool lower_output(struct retries *self, const struct failure *failure)
{
    if (failure->limit >= MIN(self->model->max_output, self->query->max_output))
        return false;
    self->model->max_output = failure->limit;
    history_notice(self->query->history,
                   "Replies are now limited to %" G_GINT64_FORMAT " tokens. %s", failure->limit,
                   failure->message);
    return true;
}

/* True if it changed something, so that the request can go again at once. */
static bool adapt(struct retries *self, struct failure *failure)
{
    switch (failure->kind) {
    case FAILURE_QUIRK:
        return flip(self, failure->quirk, failure);
    case FAILURE_KEY:
        return refresh_key(self, failure);
    case FAILURE_OUTPUT_LIMIT:
        return lower_output(self, failure);
    default:
        return false;
    }
}

/* Waits before the next attempt, or says that it is time to give up. */
static bool back_off(struct retries *self, struct failure *failure)
{
    if (self->number++ == 1)
        self->outage_began = g_get_monotonic_time();
    double waited = (double)(g_get_monotonic_time() - self->outage_began) / G_USEC_PER_SEC;
    double patience = self->model->patience;
    if (failure->unreachable && !self->model->has_answered)
        patience = MIN(patience, FIRST_CONTACT_PATIENCE);
    if (waited >= patience || (self->query->is_summary && self->number > SUMMARY_ATTEMPTS))
        return false;
    if (failure->retry_after > MAX(patience, LONGEST_DELAY)) {
        failure_set(failure, FAILURE_QUOTA, "%s (it asks to wait %.0f minutes)", failure->message,
                    ceil(failure->retry_after / 60));
        return false;
    }
    double delay =
        MIN(ldexp(FIRST_DELAY, self->number - 2), LONGEST_DELAY) * g_random_double_range(0.75, 1);
    delay = MAX(MIN(delay, patience - waited), failure->retry_after);
    history_announce(self->query->history, "retry",
                     json_object("attempt", json_number(self->number), "seconds",
                                 json_number(round(delay * 100) / 100), "message",
                                 json_string(failure->message), NULL));
    self->stretch *= failure->timed_out ? 2 : 1;
    if (wait_sleep(delay))
        return true;
    failure_set(failure, FAILURE_INTERRUPTED, "interrupted");
    return false;
}

/* A full shared cache gets one more try, since it may as well be our own request that overflows.
 * Some servers answer an image that they cannot use with a bare 500, which no wait cures. */
static bool may_pass(struct retries *self, struct failure *failure)
{
    if (failure->kind == FAILURE_TRANSIENT && failure->status == 500 &&
        self->query->suspects_images && self->number >= IMAGE_ATTEMPTS)
        failure->kind = FAILURE_IMAGE;
    bool is_first_crowding = failure->kind == FAILURE_CROWDED && !self->was_crowded;
    self->was_crowded |= is_first_crowding;
    return is_first_crowding || failure->kind == FAILURE_TRANSIENT;
}

static bool should_retry(struct retries *self, struct failure *failure)
{
    return adapt(self, failure) || (may_pass(self, failure) && back_off(self, failure));
}

/* A guess that helped once may have met a passing fault, so it has to help a second time. */
static void keep_changes(struct retries *self)
{
    struct model *model = self->model;
    struct history *history = self->query->history;
    enum quirk unproven = self->guessed & ~model->suspected_quirks;
    enum quirk kept = self->flipped & ~unproven;
    model_flip(model, unproven);
    if (!self->query->is_summary)
        model->suspected_quirks = unproven;

    if (kept & QUIRK_THINKS && model->effort)
        history_warn(history, "Going on without model.effort. %s", self->first_reason);
    if (kept & QUIRK_TAKES_REASONING)
        history_notice(history, "This server refuses the model's earlier reasoning, so that is no "
                                "longer sent back.");
    if (kept & QUIRK_NO_IMAGES)
        history_warn(history, "%s takes no images, so it is told only their names. %s", model->name,
                     self->first_reason);
    if (kept & QUIRK_NEEDS_RESPONSES)
        history_notice(history, "This model needs the Responses API, so that is used from now on.");
    if (kept & QUIRK_SCHEMA_CALLS)
        history_notice(history, "This server has no tool calls, so replies are constrained by a "
                                "JSON Schema instead.");
}

static void undo_changes(struct retries *self, struct failure *failure)
{
    model_flip(self->model, self->flipped);
    bool is_final = failure->kind == FAILURE_SETUP || failure->kind == FAILURE_REJECTED;
    if (!is_final || !self->first_reason || text_equal(self->first_reason, failure->message))
        return;
    g_autofree char *last = failure->message;
    failure->message =
        g_strdup_printf("%s (and with the request changed to suit: %s)", self->first_reason, last);
}

cJSON *model_ask(struct model *self, const struct query *query, struct failure *failure)
{
    struct retries retries = {self, query, .number = 1, .stretch = 1};
    cJSON *reply;
    do
        reply = stream_request(self, query, retries.stretch, failure);
    while (!reply && should_retry(&retries, failure));
    if (reply)
        keep_changes(&retries);
    else
        undo_changes(&retries, failure);
    self->has_answered |= reply != NULL;
    g_free(retries.first_reason);
    return reply;
}

char *model_cure(const struct model *self, const struct failure *failure)
{
    const char *source = credentials_source(&self->credentials);
    if (failure->cure)
        return g_strdup(failure->cure);
    if (failure->kind == FAILURE_KEY && !self->credentials.key)
        return g_strdup_printf("Set %s, or model.key_command.", source);
    if (failure->kind == FAILURE_KEY)
        return g_strdup_printf("Check the key from %s.", source);
    if (failure->kind == FAILURE_SETUP || failure->unreachable)
        return g_strdup_printf("Check --base-url, --api (%s), --model and the key from %s%s.",
                               self->api->name, source,
                               self->credentials.key ? "" : ", which is not set");
    if (failure->kind == FAILURE_QUOTA)
        return g_strdup("Add credit or wait, or name another model with --model.");
    return g_strdup("");
}
