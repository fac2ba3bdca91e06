/* Random sessions, windows, strategies and summarisers: every request must be legal, fit, and hold
 * the instructions, the pins and the current request. */
#include "base/error.h"
#include "base/text.h"
#include "context/budget.h"
#include "context/compaction/compaction.h"
#include "context/compaction/pins.h"

#include <setjmp.h>

#include <cmocka.h>

#define INSTRUCTIONS "AGENTS.md says: marker-of-the-instructions"

enum { SESSIONS = 72, STEPS = 50 };

struct trial {
    GRand *rand;
    struct compaction compaction;
    GPtrArray *request; /* what the user said in this turn */
    GPtrArray *pins;
    int compactions, refusals;
};

static int up_to(struct trial *self, int most)
{
    return g_rand_int_range(self->rand, 0, most + 1);
}

/* Mostly short, and now and then up to `most` bytes. */
static char *random_text(struct trial *self, int most)
{
    GString *text = g_string_new(NULL);
    for (size_t size = up_to(self, up_to(self, 5) ? most / 30 : most); text->len < size;)
        g_string_append_printf(text, up_to(self, 9) ? "wörd%d and some filling " : "Never %d.\n",
                               up_to(self, 299));
    return g_string_free(text, false);
}

static void assert_legal(const struct view *view);

static char *summarise(void *data, const struct view *view, gint64 max_output, GError **error)
{
    struct trial *self = data;
    gint64 asked = budget_tokens(view->bytes, USUAL_BYTES_PER_TOKEN);
    assert_true(max_output > 0 && asked + max_output <= self->compaction.window);
    assert_legal(view);
    const char *question = view_at(view, view->messages->len - 1)->text;
    const char *form = g_strrstr(question, "Summarise the session");
    switch (up_to(self, 7)) {
    case 0:
        error_set(error, "the summariser is down");
        return NULL;
    case 1:
        return g_strdup("");
    case 2:
        return g_strconcat(question, question, NULL);
    default:
        return g_strdup(form); /* which has all the headings */
    }
}

static void add_user(struct trial *self, bool steering)
{
    struct history *history = self->compaction.history;
    g_autofree char *filler = random_text(self, steering ? 600 : 20000);
    char *text =
        g_strdup_printf("Request %" G_GINT64_FORMAT ": %s.", history_last(history), filler);
    if (!steering)
        g_ptr_array_set_size(self->request, 0);
    g_ptr_array_add(self->request, text);
    history_record(history, "user",
                   json_object("turn", json_number(history_turns(history) + !steering), "text",
                               json_string(text), "steering", json_bool(steering), NULL));
}

static void add_step(struct trial *self)
{
    struct history *history = self->compaction.history;
    g_autoptr(cJSON) calls = json_array(NULL);
    for (int count = up_to(self, 3); count-- > 0;) {
        char *id = g_strdup_printf("c%" G_GINT64_FORMAT "_%d", history_last(history), count);
        cJSON *arguments = json_object("content", json_string_take(random_text(self, 20000)), NULL);
        cJSON *call = json_object("id", json_string_take(id), "name", json_string("write"), NULL);
        json_set(json_append(calls, call), up_to(self, 9) ? "arguments" : "raw", arguments);
    }
    history_record(history, "reply",
                   json_object("text", json_string_take(random_text(self, 3000)), "calls",
                               json_copy(calls), NULL));
    json_foreach (call, calls) {
        if (!up_to(self, 9))
            history_note(history, "tests", "A note between results.");
        if (up_to(self, 15))
            history_record(history, "result",
                           json_object("id", json_copy(json_get(call, "id")), "text",
                                       json_string_take(random_text(self, 60000)), NULL));
    }
}

static void assert_legal(const struct view *view)
{
    size_t owed = 0;
    const struct message *message, *asker = NULL, *before = NULL;
    for (size_t i = 0; (message = view_at(view, i)); before = message, i++) {
        assert_true(g_utf8_validate(message->text, -1, NULL));
        assert_true(!text_is_blank(message->text) || message->role == ROLE_ASSISTANT);
        assert_true(!text_is_blank(message->text) || message->call_count);
        assert_true(before ? message->role != before->role || owed : message->role == ROLE_USER);
        assert_int_equal(message->role == ROLE_TOOL, owed > 0);
        if (owed)
            assert_ptr_equal(message->calls, &asker->calls[asker->call_count - owed--]);
        else if (message->role == ROLE_ASSISTANT)
            owed = (asker = message)->call_count;
    }
    assert_true(before && before->role != ROLE_ASSISTANT && !owed);
}

static void assert_same_as_if_made_afresh(struct history *history)
{
    const struct view *grown = history_view(history);
    g_autoptr(view) fresh =
        view_new(history_setup(history), history_compaction(history), history_events(history));
    assert_int_equal(grown->bytes, fresh->bytes);
    assert_int_equal(grown->messages->len, fresh->messages->len);
    for (size_t i = 0; view_at(fresh, i); i++) {
        const struct message *left = view_at(grown, i), *right = view_at(fresh, i);
        assert_string_equal(left->text, right->text);
        assert_true(!right->call_count || left->calls->ordinal == right->calls->ordinal);
    }
}

static size_t assert_holds(const struct view *view, const GPtrArray *texts)
{
    size_t bytes = 0;
    for (guint i = 0; i < texts->len; i++) {
        bool found = !view;
        for (size_t j = 0; !found && view_at(view, j); j++)
            found = strstr(view_at(view, j)->text, texts->pdata[i]);
        assert_true(found);
        bytes += strlen(texts->pdata[i]);
    }
    return bytes;
}

static gint64 measure(struct history *history)
{
    const struct view *view = history_view(history);
    return budget_measure(history, view);
}

/* False if the request cannot be made to fit. */
static bool check_request(struct trial *self)
{
    struct compaction *compaction = &self->compaction;
    compaction->tokens = measure(compaction->history);
    compaction->manual = !up_to(self, 30);
    g_autoptr(GError) error = NULL;
    if (compaction->manual || compaction_is_due(compaction))
        self->compactions += compaction_run(compaction, &error);
    if (error && !error_is(error, ERROR_NOT_FOUND)) {
        size_t essential = assert_holds(NULL, self->request) + assert_holds(NULL, self->pins);
        assert_true(budget_tokens(essential + 1500, USUAL_BYTES_PER_TOKEN) > compaction->limit);
        assert_non_null(strstr(error->message, "the current request alone"));
        self->refusals++;
        return false;
    }
    const struct view *view = history_view(compaction->history);
    assert_legal(view);
    assert_same_as_if_made_afresh(compaction->history);
    assert_true(measure(compaction->history) <= compaction->limit);
    assert_non_null(strstr(view->system, INSTRUCTIONS));
    assert_holds(view, self->request);
    assert_holds(view, self->pins);
    return true;
}

static void play_session(struct trial *self, const char *strategy)
{
    static const int windows[] = {4000, 8000, 16000, 32000};
    g_autoptr(history) history = history_new_in_memory();
    GPtrArray *pins = self->pins;
    g_ptr_array_set_size(pins, 0);
    g_autofree char *sections = random_text(self, 30000);
    int window = windows[up_to(self, 3)];
    self->compaction = (struct compaction){history,
                                           {strategy, .at_share = up_to(self, 10) / 10.0,
                                            .at_steps = up_to(self, 1) * 15LL, .every_turns = 3},
                                           "/",
                                           window,
                                           budget_limit(window, window),
                                           .sections = sections,
                                           .summarise = summarise,
                                           .data = self};
    history_record(history, "setup", json_object("instructions", json_string(INSTRUCTIONS), NULL));
    add_user(self, false);
    for (int step = 0; step < STEPS; step++) {
        bool fits = check_request(self);
        if (fits)
            add_step(self);
        if (!fits || !up_to(self, 4))
            add_user(self, fits && !up_to(self, 3));
        if (!up_to(self, 20)) {
            g_ptr_array_add(pins, g_strdup_printf("Pin number %d.", step));
            assert_true(pins_add(history, pins->pdata[pins->len - 1], NULL));
        }
    }
}

static void every_request_is_legal_fits_and_holds_what_it_must(G_GNUC_UNUSED void **state)
{
    static const char *const strategies[] = {"truncate", "mask",   "summary",
                                             "refresh",  "schema", "exec:/no/such/program"};
    g_autoptr(GRand) rand = g_rand_new();
    g_autoptr(GPtrArray) request = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) pins = g_ptr_array_new_with_free_func(g_free);
    struct trial trial = {rand, .request = request, .pins = pins};
    for (int seed = 0; seed < SESSIONS; seed++) {
        g_rand_set_seed(rand, seed);
        play_session(&trial, strategies[seed % G_N_ELEMENTS(strategies)]);
    }
    assert_true(trial.compactions > 3 * SESSIONS && trial.refusals > 0);
}

static void a_run_of_notes_takes_memory_in_step_with_its_text(G_GNUC_UNUSED void **state)
{
    g_autoptr(history) history = history_new_in_memory();
    for (int i = 0; i < 100; i++)
        history_note(history, "tests", "One of many notes in a row.");
    const struct view *view = history_view(history);
    size_t held = 0;
    for (guint i = 0; i < view->owned->len; i++)
        held += strlen(view->owned->pdata[i]);
    assert_in_range(held, 100 * strlen("One of many notes in a row."), 2 * view->bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_request_is_legal_fits_and_holds_what_it_must),
        cmocka_unit_test(a_run_of_notes_takes_memory_in_step_with_its_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
