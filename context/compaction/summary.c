/* The question is put at the end of the conversation itself, with the same system prompt and tools,
 * so the provider reads nearly all of it from the prompt cache. If that does not fit the window, or
 * the model answers badly there, it gets a transcript and no tools, in pieces if need be. */
#include "context/compaction/summary.h"

#include "base/error.h"
#include "base/file.h"
#include "base/pattern.h"
#include "base/secret.h"
#include "base/text.h"
#include "context/budget.h"
#include "context/compaction/transcript.h"
#include "context/view.h"

enum {
    SUMMARY_PERCENT = 10, /* of the capacity */
    SUMMARY_TOKENS = 6000,
    SHORTEST_ALLOWANCE = 1200, /* bytes */
    BYTES_PER_WORD = 7,
    LONG_CLIP = 1500, /* bytes of each output in the transcript */
    SHORT_CLIP = 200,
    MOST_PIECES = 8,
    COUNTING_MARGIN = 256, /* tokens */
    PROMPT_LIMIT = 64 << 10,
};

static const char role[] = {
#include "context/prompts/summariser.md.inc"
};

static const char call_markup[] = "^\\s*(<[|｜]?\\w*:?(tool.?call|function|invoke|DSML)|"
                                  "\\[TOOL_CALLS\\]|\\{\\s*\"(name|tool_calls)\")";

struct writer {
    struct compaction_state *state;
    struct proposal *proposal;
    const struct summary_request *request;
    const char *prompt;
    size_t allowance; /* bytes for the summary */
    GError *fault;    /* of the last answer */
    int faults;
};

static const char *missing_heading(const char *prompt, const char *summary, GString *scratch)
{
    g_autofree char *folded = g_ascii_strdown(summary, -1);
    for (const char *at = prompt; (at = strstr(at, "\n## ")); at++) {
        g_string_append_len(g_string_truncate(scratch, 0), at + 4, strcspn(at + 4, "\n"));
        if (!strstr(folded, g_string_ascii_down(scratch)->str))
            return scratch->str;
    }
    return NULL;
}

static bool check(const struct writer *writer, const char *summary, size_t input, bool is_last,
                  GError **error)
{
    g_autoptr(GString) scratch = g_string_new(NULL);
    const char *heading = missing_heading(writer->prompt, summary, scratch);
    if (text_is_blank(summary))
        return error_set(error, "the summary was empty");
    if (pattern_occurs(call_markup, summary))
        return error_set(error, "the summary was a tool call");
    if (strlen(summary) >= input || strlen(summary) > 2 * writer->allowance)
        return error_set(error, "the summary was too long");
    if (heading)
        return error_set(error, "the summary had no section \"%s\"", heading);

    const GPtrArray *names = is_last ? writer->request->names : NULL;
    guint missing = 0;
    g_string_truncate(scratch, 0);
    for (guint i = 0; names && i < names->len; i++)
        if (!strstr(summary, names->pdata[i]))
            g_string_append_printf(scratch, "%s%s", missing++ ? ", " : "", (char *)names->pdata[i]);
    return !names || missing <= (names->len + 1) / 2 ||
           error_set(error, "the summary did not mention %s", scratch->str);
}

/* It is redacted here, because neither the preamble nor the focus has been through the log. */
static char *question_after(const struct writer *writer, const char *opening, size_t input)
{
    const GPtrArray *names = writer->request->names;
    const char *focus = writer->state->compaction->focus, *preamble = writer->request->preamble;
    g_autoptr(GString) question = g_string_new(opening);
    g_string_append_printf(question, "%s\n%s\nWrite at most %zu words.", preamble ? preamble : "",
                           writer->prompt, MIN(writer->allowance, input / 2) / BYTES_PER_WORD);
    for (guint i = 0; names && i < names->len; i++)
        g_string_append_printf(question, "%s%s", i ? ", " : " Be sure to mention ",
                               (char *)names->pdata[i]);
    if (!text_is_blank(focus))
        g_string_append_printf(question, "\nThe user asks you to keep this above all: %s", focus);
    if (writer->fault)
        g_string_append_printf(question, "\nYour first try was refused, because %s. Try again.",
                               writer->fault->message);
    return secret_redacted(question->str);
}

/* Sends `view`, whose last `input` bytes or so are to be summarised, and takes the answer. */
static bool ask(struct writer *writer, const struct view *view, gint64 spare, size_t input,
                bool is_last)
{
    const struct compaction *compaction = writer->state->compaction;
    g_clear_error(&writer->fault);
    g_autofree char *answer = compaction->summarise(compaction->data, view, spare, &writer->fault);
    if (!answer || !check(writer, answer, input, is_last, &writer->fault)) {
        writer->faults++;
        return false;
    }
    g_autoptr(GString) summary = g_string_new(answer);
    if (writer->request->extract)
        writer->request->extract(summary, writer->request->data);
    text_assign(&writer->proposal->summary, g_strstrip(summary->str));
    writer->faults = 0;
    return true;
}

/* A service that is down, or an interrupt, is not worth asking again for. */
static bool may_ask(const struct writer *writer)
{
    return !writer->fault || (writer->faults < 2 && writer->fault->code == ERROR_FAILED);
}

/* False with no fault if there is no room for the question and its answer. */
static bool ask_in_conversation(struct writer *writer)
{
    const struct compaction_state *state = writer->state;
    const struct compaction *compaction = state->compaction;
    size_t input = history_view(state->history)->bytes;
    g_autofree char *question = question_after(writer, role, input);
    gint64 tokens = compaction->tokens + budget_tokens(strlen(question), state->bytes_per_token);
    gint64 spare = compaction->window - tokens - tokens / 50 - COUNTING_MARGIN;
    if (compaction->tokens > compaction->limit ||
        spare < budget_tokens(writer->allowance, state->bytes_per_token))
        return false;
    g_autoptr(view) view = view_with_question(state->history, question);
    return ask(writer, view, spare, input, true);
}

static bool fold_in(struct writer *writer, const char *transcript, bool is_last)
{
    g_autoptr(GString) input = g_string_new(NULL);
    if (writer->proposal->summary)
        g_string_printf(input, "<earlier-summary>\n%s\n</earlier-summary>\n",
                        writer->proposal->summary);
    g_string_append_printf(input, "<transcript>\n%s</transcript>\n", transcript);
    while (may_ask(writer)) {
        g_autofree char *question = question_after(writer, input->str, input->len);
        g_autoptr(view) view = view_of_question(role, question);
        gint64 tokens = budget_tokens(view->bytes, writer->state->bytes_per_token) * 11 / 10;
        if (ask(writer, view, writer->state->compaction->window - tokens - COUNTING_MARGIN,
                input->len, is_last))
            return true;
    }
    return false;
}

/* The events as text, in pieces of at most `size` bytes. */
static GPtrArray *split_transcript(const struct compaction_state *state, size_t clip, size_t size)
{
    GPtrArray *pieces = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) piece = g_string_new(NULL);
    for (guint i = 0; i < state->events->len; i++) {
        g_autofree char *whole = transcript_of(state->events->pdata[i], clip);
        g_autofree char *text = text_clip(whole ? whole : "", size);
        if (piece->len && piece->len + strlen(text) > size) {
            g_ptr_array_add(pieces, g_strdup(piece->str));
            g_string_truncate(piece, 0);
        }
        g_string_append(piece, text);
    }
    if (piece->len)
        g_ptr_array_add(pieces, g_strdup(piece->str));
    return pieces;
}

static bool ask_about_transcript(struct writer *writer)
{
    const struct compaction_state *state = writer->state;
    const char *preamble = writer->request->preamble;
    /* A quarter of the window is for the answer, and for the error of the estimate. */
    double size = (double)state->compaction->window * state->bytes_per_token * 0.75 -
                  (double)(strlen(writer->prompt) + 2 * writer->allowance +
                           (preamble ? strlen(preamble) : 0));
    if (size < SHORTEST_ALLOWANCE)
        return false;
    g_autoptr(GPtrArray) pieces = split_transcript(state, LONG_CLIP, (size_t)size);
    if (pieces->len > 1) {
        g_ptr_array_unref(pieces);
        pieces = split_transcript(state, SHORT_CLIP, (size_t)size);
    }
    bool ok = pieces->len <= MOST_PIECES;
    for (guint i = 0; ok && i < pieces->len; i++)
        ok = fold_in(writer, pieces->pdata[i], i + 1 == pieces->len);
    return ok;
}

bool summary_write(struct compaction_state *state, struct proposal *proposal,
                   const struct summary_request *request, GError **error)
{
    if (!state->events->len || event_seq(state->events->pdata[0]) >= proposal->keep_from)
        return true;
    const char *name = state->compaction->settings.prompt_file;
    g_autofree char *path =
        name ? g_canonicalize_filename(name, state->compaction->directory) : NULL;
    g_autofree char *own_prompt = path ? file_read_text(path, PROMPT_LIMIT, error) : NULL;
    if (path && !own_prompt)
        return false;
    struct writer writer = {
        state, proposal, request, own_prompt ? own_prompt : request->prompt,
        MAX(compaction_budget(state, SUMMARY_PERCENT, SUMMARY_TOKENS), SHORTEST_ALLOWANCE)};
    bool ok = ask_in_conversation(&writer) || (may_ask(&writer) && ask_about_transcript(&writer));
    if (!ok && !writer.fault)
        return error_set(error, "there is too much to summarise in this window");
    if (writer.fault)
        g_propagate_error(ok ? NULL : error, writer.fault);
    return ok;
}

char **summary_take_section(GString *summary, const char *title)
{
    g_autofree char *source =
        g_strdup_printf("^(?:#+ *\\**|\\*\\*)%s.*\\n?((?:(?!#|\\*\\*).*\\n?)*+)", title);
    g_autoptr(pattern) section = pattern_new(source, PATTERN_IGNORE_CASE | PATTERN_MULTILINE, NULL);
    size_t start, end;
    if (!pattern_find(section, summary->str, -1, 0) || !pattern_span(section, 0, &start, &end))
        return g_new0(char *, 1);
    g_autofree char *body = pattern_group(section, 1);
    char **lines = g_strsplit(body, "\n", 0);
    for (char **line = lines; *line; line++)
        text_assign(line, g_strchomp(*line + strspn(*line, " \t-*>0123456789.")));
    g_string_erase(summary, start, end - start);
    return lines;
}
