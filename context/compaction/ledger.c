#include "context/compaction/ledger.h"

#include "base/file.h"
#include "base/secret.h"
#include "base/syntax/contracts.h"
#include "base/text.h"
#include "context/compaction/pins.h"
#include "context/compaction/rules.h"
#include "context/compaction/words.h"
#include "context/compaction/working_set.h"

/* Each part's budget: a percentage of the capacity, and a cap in tokens. */
#define RULES_SHARE 15, 16000
#define WORDS_SHARE 20, 20000 /* past it, what is pasted, repeated or spent leaves */
#define LIVE_WORDS_SHARE 35, G_MAXINT
#define PROMPT_SHARE 20, 20000
#define CONTRACTS_SHARE 8, 6000
#define SUMMARY_SHARE 25, 16000
#define SECTIONS_SHARE 12, 8000
#define FILES_SHARE 2, 1000
#define COMMANDS_SHARE 1, 500
#define ERRORS_SHARE 1, 500

/* The names get what the rest leaves of the ledger's share, between these bounds. */
#define LEDGER_SHARE 40, G_MAXINT
#define LEAST_NAMES_SHARE 4, 2000
#define MOST_NAMES_SHARE 12, 5000

/* How much of the latest conversation the working set is drawn from. */
#define REACH 800, 300000

enum { MOST_FILES = 200 };

static const char opening[] = {
#include "context/prompts/ledger.md.inc"
};

static void touch(cJSON *files, const char *path, bool changed)
{
    json_foreach (file, files) {
        if (json_is(file, "path", path)) {
            json_set(file, "changed", json_bool(changed || json_get_bool(file, "changed")));
            return;
        }
    }
    if (path && cJSON_GetArraySize(files) < MOST_FILES)
        json_append(files,
                    json_object("path", json_string(path), "changed", json_bool(changed), NULL));
}

struct file_search {
    cJSON *files;
    gint64 since;
    const char *directory;
};

static bool touch_checkpointed(const cJSON *event, void *data)
{
    const struct file_search *search = data;
    json_foreach (path, event_seq(event) > search->since ? json_get(event, "paths") : NULL)
        touch(search->files, path_shorten(path->valuestring, search->directory), true);
    return event_seq(event) > search->since;
}

cJSON *ledger_files(struct history *history, const char *directory)
{
    struct file_search search = {json_array(NULL), event_seq(history_compaction(history)),
                                 directory};
    const GPtrArray *events = history_events(history);
    for (guint i = events->len; i-- > 0;)
        touch(search.files, json_get_string(events->pdata[i], "details.path"),
              json_get(events->pdata[i], "details.diff"));
    history_scan(history, "checkpoint", SCAN_BACKWARD, touch_checkpointed, &search);
    json_foreach (file, json_get(history_compaction(history), "files"))
        touch(search.files, json_get_string(file, "path"), json_get_bool(file, "changed"));
    return search.files;
}

static struct working_set *working_set_of(struct compaction_state *state)
{
    if (!state->working_set) {
        /* A replayed session may have worked in another folder. */
        const char *recorded = json_get_string(history_setup(state->history), "directory");
        state->working_set =
            working_set_new(state->history, recorded ? recorded : state->compaction->directory,
                            compaction_budget(state, REACH));
        if (!state->compaction->log_only)
            working_set_check_files(state->working_set);
    }
    return state->working_set;
}

const char *ledger_contracts(struct compaction_state *state)
{
    if (state->contracts || state->compaction->log_only)
        return state->contracts ? state->contracts : "";
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    for (int changed = 1; changed >= 0; changed--)
        json_foreach (file, state->files)
            if (json_get_bool(file, "changed") == changed)
                g_ptr_array_add(paths, (void *)json_get_text(file, "path"));
    g_ptr_array_add(paths, NULL);
    state->contracts = contracts_describe(
        state->compaction->directory, (const char *const *)paths->pdata,
        compaction_budget(state, CONTRACTS_SHARE), working_set_use, working_set_of(state));
    return state->contracts;
}

static void append_section(GString *out, const char *title, const char *body)
{
    if (!text_is_blank(body))
        g_string_append_printf(out, "\n## %s\n%s%s", title, body,
                               g_str_has_suffix(body, "\n") ? "" : "\n");
}

static void append_clipped(GString *out, const char *title, const char *body, size_t budget)
{
    g_autofree char *clipped = body ? secret_clip(body, budget) : NULL;
    append_section(out, title, clipped);
}

static void append_section_take(GString *out, const char *title, char *body)
{
    append_section(out, title, body);
    g_free(body);
}

static void append_pins(GString *out, struct history *history)
{
    g_autoptr(GString) list = g_string_new(NULL);
    json_foreach (pin, history_state(history, PINS_KEY))
        g_string_append_printf(list, "- %s\n", pin->valuestring);
    append_section(out, "Pinned by the user: always binding", list->str);
}

/* If the rules do not all fit, the oldest are left to their messages. Returns the event of the last
 * of those, or 0. */
static gint64 append_rules(GString *out, struct history *history, const cJSON *rules, size_t budget)
{
    g_autoptr(GString) list = g_string_new(NULL);
    gint64 listed_after = 0;
    json_foreach (rule, rules)
        if (rule_is_in_force(history, rule))
            g_string_append_printf(list, "- \"%s\"\n", json_get_text(rule, "text"));
    for (const cJSON *rule = json_first(rules); list->len > budget; rule = rule->next) {
        if (rule_is_in_force(history, rule))
            g_string_erase(list, 0, strlen("- \"\"\n") + strlen(json_get_text(rule, "text")));
        listed_after = event_seq(rule);
    }
    if (listed_after)
        g_string_append(list, "(Older ones are not listed here.)\n");
    append_section(out, "Standing rules: the user's own words, oldest first", list->str);
    return listed_after;
}

static void append_words(GString *out, struct history *history, struct words *words,
                         struct words_request request)
{
    request.unpinned = history_state(history, UNPINNED_KEY);
    append_section_take(out,
                        "The user's messages in earlier turns; a later one overrides an earlier",
                        words_write(words, &request));
}

static void append_files(GString *out, const struct compaction_state *state, size_t budget)
{
    g_autoptr(GString) list = g_string_new(NULL);
    json_foreach (file, state->files)
        if (json_get_bool(file, "changed") && list->len < budget)
            g_string_append_printf(list, "%s%s", list->len ? ", " : "",
                                   json_get_text(file, "path"));
    append_section(out, "Files changed, latest first", list->str);
}

/* The bytes for a part of the ledger of `proposal`. */
static size_t share(const struct compaction_state *state, const struct proposal *proposal,
                    int percent, gint64 most_tokens)
{
    return proposal->halvings > LEDGER_HALVINGS
               ? 0
               : compaction_budget(state, percent, most_tokens) >> proposal->halvings;
}

static void append_user(GString *out, struct compaction_state *state,
                        const struct proposal *proposal)
{
    append_pins(out, state->history);
    gint64 listed_after =
        append_rules(out, state->history, proposal->rules, share(state, proposal, RULES_SHARE));
    if (!proposal->full_ledger)
        return;
    if (!state->words)
        state->words = words_new(state->messages);
    append_words(out, state->history, state->words,
                 (struct words_request){.end = MIN(proposal->keep_from, state->request),
                                        .rules = proposal->rules,
                                        .listed_after = listed_after,
                                        .finished = proposal->finished,
                                        .budget = share(state, proposal, WORDS_SHARE),
                                        .limit = share(state, proposal, LIVE_WORDS_SHARE)});
}

static void append_working_set(GString *out, struct compaction_state *state,
                               const struct proposal *proposal)
{
    const struct working_set *set = working_set_of(state);
    gint64 in_view = MAX(proposal->keep_from, proposal->mask_before);
    append_clipped(out, "Definitions in use, read from the code just now", ledger_contracts(state),
                   share(state, proposal, CONTRACTS_SHARE));
    append_files(out, state, share(state, proposal, FILES_SHARE));
    append_section_take(out, "Commands that worked",
                        working_set_commands(set, in_view, share(state, proposal, COMMANDS_SHARE)));
    append_section_take(out, "Errors met, latest first, as the commands printed them",
                        working_set_errors(set, in_view, share(state, proposal, ERRORS_SHARE)));
    size_t all = share(state, proposal, LEDGER_SHARE);
    size_t budget = CLAMP(all - MIN(all, out->len), share(state, proposal, LEAST_NAMES_SHARE),
                          share(state, proposal, MOST_NAMES_SHARE));
    append_section_take(out, "Paths, names and values seen earlier, most used first",
                        working_set_terms(set, in_view, out->str, budget));
}

static void append_work(GString *out, struct compaction_state *state,
                        const struct proposal *proposal)
{
    append_clipped(out, "Summary by a model; it may cover the first steps below too",
                   proposal->summary, share(state, proposal, SUMMARY_SHARE));
    if (proposal->full_ledger)
        append_working_set(out, state, proposal);
    if (!text_is_blank(state->compaction->sections)) {
        g_autofree char *sections =
            secret_clip(state->compaction->sections, share(state, proposal, SECTIONS_SHARE));
        g_string_append_printf(out, "\n%s\n", sections);
    }
}

static void append_request(GString *out, const struct compaction_state *state, gint64 keep_from)
{
    g_autoptr(GString) words = g_string_new(NULL);
    for (guint i = 0; i < state->messages->len; i++) {
        const cJSON *message = state->messages->pdata[i];
        if (event_seq(message) >= state->request && event_seq(message) < keep_from)
            g_string_append_printf(words, "<user turn=\"%" G_GINT64_FORMAT "\">\n%s\n</user>\n",
                                   json_get_int(message, "turn", 0),
                                   json_get_text(message, "text"));
    }
    append_section(out, "The user's latest request up to here", words->str);
}

struct prompt_search {
    gint64 request, keep_from;
    size_t budget;
    GString *text;
};

static bool collect_prompt(const cJSON *note, void *data)
{
    const struct prompt_search *search = data;
    gint64 seq = event_seq(note);
    if (seq > search->request && seq < search->keep_from && json_get_bool(note, "is_prompt")) {
        g_autofree char *clipped = text_clip(json_get_text(note, "text"), search->budget);
        g_string_append_printf(search->text, "%s\n", clipped);
    }
    return seq > search->request;
}

/* A request such as "Follow the command /release" says nothing without its attachment. */
static void append_attached_prompt(GString *out, struct history *history,
                                   struct prompt_search search)
{
    g_autoptr(GString) text = search.text = g_string_new(NULL);
    if (search.budget && search.request < search.keep_from)
        history_scan(history, "note", SCAN_BACKWARD, collect_prompt, &search);
    append_section(out, "The command that the latest request names", text->str);
}

char *ledger_write(struct compaction_state *state, const struct proposal *proposal)
{
    g_autoptr(GString) out = g_string_new(NULL);
    append_user(out, state, proposal);
    if (proposal->halvings <= LEDGER_HALVINGS)
        append_work(out, state, proposal);
    append_request(out, state, proposal->keep_from);
    append_attached_prompt(out, state->history,
                           (struct prompt_search){state->request, proposal->keep_from,
                                                  share(state, proposal, PROMPT_SHARE)});
    if (!out->len && !proposal->keep_from)
        return NULL;
    return g_strconcat("<stamina-ledger>\n", opening, out->str, "</stamina-ledger>", NULL);
}

static bool collect_own_message(const cJSON *event, void *messages)
{
    if (!json_get_bool(event, "delegated"))
        g_ptr_array_add(messages, json_copy(event));
    return true;
}

char *ledger_user_words(struct history *history, size_t budget)
{
    g_autoptr(GPtrArray) messages = g_ptr_array_new_with_free_func((GDestroyNotify)cJSON_Delete);
    history_scan(history, "user", 0, collect_own_message, messages);
    g_autoptr(words) words = words_new(messages);
    const cJSON *last = history_compaction(history), *rules = json_get(last, "rules");
    GString *out = g_string_new(NULL);
    append_pins(out, history);
    gint64 listed_after = append_rules(out, history, rules, budget / 2);
    size_t rest = budget - MIN(budget / 2, out->len);
    append_words(out, history, words,
                 (struct words_request){G_MAXINT64, rules, listed_after,
                                        .finished = json_get(last, "finished"), .budget = rest,
                                        .limit = rest});
    gint64 request = 0;
    for (guint i = 0; i < messages->len; i++)
        if (event_starts_turn(messages->pdata[i]))
            request = event_seq(messages->pdata[i]);
    append_attached_prompt(out, history, (struct prompt_search){request, G_MAXINT64, budget / 2});
    return g_string_free(out, !out->len);
}
