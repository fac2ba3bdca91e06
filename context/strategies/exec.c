/* Asks a program for the plan: JSON on its stdin, JSON on its stdout. See docs/compaction.md. */
#include "base/error.h"
#include "base/process.h"
#include "base/text.h"
#include "context/budget.h"
#include "context/rules.h"
#include "context/summary.h"
#include "context/transcript.h"

enum { PROTOCOL_VERSION = 1, PLAN_LIMIT = 16 << 20 };

static char *describe(const struct job *job, const struct plan *plan)
{
    cJSON *events = json_array(NULL);
    for (guint i = 0; i < job->events->len; i++) {
        g_autofree char *text = transcript_of(job->events->pdata[i], 0);
        if (!text)
            continue;
        cJSON *event = json_append(events, json_copy(job->events->pdata[i]));
        json_set(event, "native", NULL);
        json_set(event, "tokens", json_number(budget_tokens(strlen(text), job->bytes_per_token)));
    }
    const struct compaction *compaction = job->compaction;
    g_autoptr(cJSON) input = json_object(
        "version", json_number(PROTOCOL_VERSION), "window", json_number(compaction->window),
        "threshold", json_number(job->threshold), "tokens", json_number(compaction->tokens),
        "focus", json_string(compaction->focus), "mask_before", json_number(plan->mask_before),
        "summary", json_string(plan->summary), "rules", rules_in_force(job->history, plan->rules),
        "events", events, NULL);
    return json_print(input);
}

static cJSON *ask_program(const struct job *job, const struct plan *plan, GError **error)
{
    g_auto(GStrv) argv = NULL;
    if (!g_shell_parse_argv(job->argument, NULL, &argv, error))
        return NULL;
    g_autofree char *input = describe(job, plan);
    struct process_request request = {.argv = (const char *const *)argv,
                                      .directory = job->compaction->directory,
                                      .input = input,
                                      .timeout = job->compaction->settings.program_timeout,
                                      .output_limit = PLAN_LIMIT};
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
            return error_set(error, "the plan's \"%s\" is unknown or of the wrong type", name);
    }
    return cJSON_IsObject(answer) || error_set(error, "the plan is not a JSON object");
}

static bool propose(struct job *job, struct plan *plan, GError **error)
{
    plan->full_ledger = true; /* for the fallback */
    g_autoptr(cJSON) answer = ask_program(job, plan, error);
    if (!answer || !check(answer, error))
        return false;
    plan->keep_from = json_get_int(answer, "keep_from", plan->keep_from);
    plan->mask_before = json_get_int(answer, "mask_before", plan->mask_before);
    plan->full_ledger = json_get_bool(answer, "ledger");
    if (json_get(answer, "summary"))
        text_assign(&plan->summary, json_get_text(answer, "summary"));
    json_foreach (quotation, json_get(answer, "rules"))
        if (cJSON_IsString(quotation))
            rules_add(plan->rules, job->messages, quotation->valuestring);
    struct summary_order order = {.prompt = json_get_string(answer, "summary_prompt")};
    return !order.prompt || summary_write(job, plan, &order, error);
}

const struct strategy strategy_exec = {.name = "exec", .takes_argument = true, .propose = propose};
