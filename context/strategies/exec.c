/* Asks a program for the proposal, in JSON on its stdin and stdout. docs/guide/compaction.md has
 * the protocol. */
#include "base/error.h"
#include "base/process.h"
#include "base/read_gate.h"
#include "base/text.h"
#include "context/budget.h"
#include "context/compaction/rules.h"
#include "context/compaction/summary.h"
#include "context/compaction/transcript.h"

enum { PROTOCOL_VERSION = 1, ANSWER_LIMIT = 16 << 20 };

static char *describe(const struct compaction_state *state, const struct proposal *proposal)
{
    cJSON *events = json_array(NULL);
    for (guint i = 0; i < state->events->len; i++) {
        g_autofree char *text = transcript_of(state->events->pdata[i], 0);
        if (!text)
            continue;
        cJSON *event = json_append(events, json_copy(state->events->pdata[i]));
        json_set(event, "native", NULL);
        json_set(event, "tokens", json_number(budget_tokens(strlen(text), state->bytes_per_token)));
    }
    const struct compaction *compaction = state->compaction;
    g_autoptr(cJSON) input = json_object(
        "version", json_number(PROTOCOL_VERSION), "window", json_number(compaction->window),
        "threshold", json_number(state->threshold), "tokens", json_number(compaction->tokens),
        "focus", json_string(compaction->focus), "mask_before", json_number(proposal->mask_before),
        "summary", json_string(proposal->summary), "rules",
        rules_in_force(state->history, proposal->rules), "events", events, NULL);
    return json_print(input);
}

static cJSON *ask_program(const struct compaction_state *state, const struct proposal *proposal,
                          GError **error)
{
    g_auto(GStrv) argv = NULL;
    if (!g_shell_parse_argv(state->argument, NULL, &argv, error))
        return NULL;
    g_autofree char *input = describe(state, proposal);
    struct process_request request = {.argv = (const char *const *)argv,
                                      .directory = state->compaction->directory,
                                      .input = input,
                                      .timeout = state->compaction->settings.program_timeout,
                                      .output_limit = ANSWER_LIMIT};
    read_gate_prepare();
    g_autoptr(process_result) result = process_run(&request, error);
    if (result && result->interrupted)
        error_set_code(error, ERROR_INTERRUPTED, "interrupted");
    else if (result && result->timed_out)
        error_set(error, "%s took longer than compaction.program_timeout", argv[0]);
    else if (result && result->status)
        error_set(error, "%s exited with status %d: %s", argv[0], result->status, result->err);
    else if (result)
        return json_parse(result->out, -1, error);
    return NULL;
}

static bool check(const cJSON *answer, GError **error)
{
    json_foreach (member, cJSON_IsObject(answer) ? answer : NULL) {
        const char *name = member->string;
        bool fits = (text_is_among(name, "keep_from|mask_before") && json_is_whole(member)) ||
                    (text_is_among(name, "summary|summary_prompt") && cJSON_IsString(member)) ||
                    (text_equal(name, "ledger") && cJSON_IsBool(member)) ||
                    (text_equal(name, "rules") && cJSON_IsArray(member));
        if (!fits && !cJSON_IsNull(member))
            return error_set(error, "the answer's \"%s\" is unknown or of the wrong type", name);
    }
    return cJSON_IsObject(answer) || error_set(error, "the answer is not a JSON object");
}

static bool propose(struct compaction_state *state, struct proposal *proposal, GError **error)
{
    proposal->full_ledger = true; /* for the fallback */
    g_autoptr(cJSON) answer = ask_program(state, proposal, error);
    if (!answer || !check(answer, error))
        return false;
    proposal->keep_from = json_get_int(answer, "keep_from", proposal->keep_from);
    proposal->mask_before = json_get_int(answer, "mask_before", proposal->mask_before);
    proposal->full_ledger = json_get_bool(answer, "ledger") || state->supplements;
    if (json_get(answer, "summary"))
        text_assign(&proposal->summary, json_get_text(answer, "summary"));
    json_foreach (quotation, json_get(answer, "rules"))
        if (cJSON_IsString(quotation))
            rules_add(proposal->rules, state->messages, quotation->valuestring);
    struct summary_request request = {.prompt = json_get_string(answer, "summary_prompt")};
    return !request.prompt || summary_write(state, proposal, &request, error);
}

const struct strategy strategy_exec = {.name = "exec", .takes_argument = true, .propose = propose};
