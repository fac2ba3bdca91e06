/* The default. Masks old output while that frees enough; after that, drops all but the latest
 * steps in favour of the ledger and a checked summary that keeps schemas and rules exact. */
#include "base/error.h"
#include "base/pattern.h"
#include "base/text.h"
#include "context/compaction/ledger.h"
#include "context/compaction/rules.h"
#include "context/compaction/summary.h"
#include "context/compaction/words.h"

enum { MOST_NAMES = 8, EXAMINED_TOKENS = 4000 };

static const char prompt[] = {
#include "context/prompts/schema.md.inc"
};

/* The identifiers that the user mentioned last in the dropped events, if the code still has
 * them. */
static GPtrArray *names_to_keep(struct compaction_state *state, gint64 end)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(pattern) identifier = pattern_new("\\b[A-Za-z][a-z0-9]+(?:_|[A-Z])\\w+", 0, NULL);
    for (guint i = state->events->len; i-- > 0;) {
        const cJSON *event = state->events->pdata[i];
        if (!event_is(event, "user") || event_seq(event) >= end)
            continue;
        const char *text = json_get_text(event, "text");
        for (size_t start, from = 0, length = strlen(text);
             names->len < MOST_NAMES && pattern_next(identifier, text, length, &start, &from);) {
            g_autofree char *name = pattern_group(identifier, 0);
            if (strstr(ledger_contracts(state), name) &&
                !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
                g_ptr_array_add(names, g_steal_pointer(&name));
        }
    }
    return names;
}

struct review {
    struct compaction_state *state;
    struct proposal *proposal;
    cJSON *sentences; /* the one at index 0 has the id S1; a rule has no "start" */
};

/* The rules in force, since a rule can be spent, and other sentences if they are short of room. */
static cJSON *sentences_to_review(struct compaction_state *state, struct proposal *proposal)
{
    const struct compaction *compaction = state->compaction;
    gint64 room =
        CLAMP((compaction->window - compaction->tokens) / 4, EXAMINED_TOKENS / 8, EXAMINED_TOKENS);
    g_free(ledger_write(state, proposal));
    const cJSON *left_out = json_get(history_compaction(state->history), "left_out");
    cJSON *sentences = words_to_examine(state->words, left_out, &proposal->examined,
                                        (size_t)((double)room * state->bytes_per_token));
    size_t bytes_left = compaction_budget(state, 10, EXAMINED_TOKENS);
    json_foreach (rule, proposal->rules) {
        size_t bytes = strlen(json_get_text(rule, "text"));
        if (rule_is_in_force(state->history, rule) && bytes <= bytes_left) {
            json_append(sentences, json_copy(rule));
            bytes_left -= bytes;
        }
    }
    return sentences;
}

static char *list_sentences(const cJSON *sentences)
{
    if (!json_first(sentences))
        return NULL;
    GString *text = g_string_new("<sentences>\n");
    int id = 0;
    json_foreach (sentence, sentences) {
        g_autofree char *line = text_one_line(json_get_text(sentence, "text"), G_MAXINT);
        g_autofree char *origin =
            json_get(sentence, "turn")
                ? g_strdup_printf("turn %" G_GINT64_FORMAT, json_get_int(sentence, "turn", 0))
                : g_strdup("a standing rule");
        g_string_append_printf(text, "S%d (%s): %s\n", ++id, origin, line);
    }
    g_string_append(text, "</sentences>\n");
    return g_string_free(text, false);
}

/* A sentence that the summary also quotes, perhaps as a rule, is not taken to be finished. */
static void mark_finished(const struct review *review, const cJSON *sentence, const char *summary)
{
    if (strstr(summary, json_get_text(sentence, "text")))
        return;
    if (json_get(sentence, "start")) {
        words_mark_finished(review->proposal->finished, sentence);
        return;
    }
    json_foreach (rule, review->proposal->rules)
        if (cJSON_Compare(rule, sentence, true))
            json_set(rule, "retired", json_bool(true));
}

/* Only a line of nothing but ids counts, so that "S3 still applies" finishes nothing. */
static void mark_ids(const struct review *review, const char *line, const char *summary)
{
    if (!pattern_occurs("^(S\\d{1,6}(-S?\\d{1,6})?[,;. ]*)+$", line))
        return;
    for (char *at = strchr(line, 'S'); at; at = strchr(at, 'S')) {
        long first = strtol(at + 1, &at, 10), id = 0;
        long last = *at == '-' ? strtol(at + 1 + (at[1] == 'S'), &at, 10) : first;
        json_foreach (sentence, review->sentences)
            if (++id >= first && id <= last)
                mark_finished(review, sentence, summary);
    }
}

static void take_marks(GString *summary, void *data)
{
    const struct review *review = data;
    g_auto(GStrv) lines = summary_take_section(summary, "finished");
    for (char **line = lines; *line; line++)
        mark_ids(review, *line, summary->str);
    rules_take_from_summary(review->proposal->rules, review->state->messages, summary);
}

/* The ledger is worth as much without a summary, so only an interrupt is a failure. */
static bool summarise(struct compaction_state *state, struct proposal *proposal, GError **error)
{
    g_autoptr(cJSON) sentences = sentences_to_review(state, proposal);
    g_autofree char *preamble = list_sentences(sentences);
    g_autoptr(GPtrArray) names = names_to_keep(state, proposal->keep_from);
    struct summary_request request = {prompt, preamble, names, take_marks,
                                      &(struct review){state, proposal, sentences}};
    g_autoptr(GError) fault = NULL;
    if (summary_write(state, proposal, &request, &fault))
        return true;
    proposal->fallback = text_one_line(fault->message, 300);
    return !error_is(fault, ERROR_INTERRUPTED) ||
           error_set_code(error, ERROR_INTERRUPTED, "interrupted");
}

static bool propose(struct compaction_state *state, struct proposal *proposal, GError **error)
{
    proposal->full_ledger = true;
    if (!state->compaction->manual && proposal_mask(state, proposal))
        return true;
    proposal->keep_from = MAX(proposal->keep_from, compaction_default_cut(state));
    return summarise(state, proposal, error);
}

const struct strategy strategy_schema = {.name = "schema", .propose = propose};
