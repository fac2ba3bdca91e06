#include "bench/report/cause.h"

#include "base/text.h"
#include "bench/runner/traffic.h"

#include <signal.h>

static const char harness_causes[] =
    "timed out|killed itself|context overflow|compaction|invalid call|stopped early|rule lost";

/* The cause of a failure for each way in which the last request to the model can end. */
static const struct {
    const char *ending, *cause;
} by_ending[] = {
    {"overflow", "context overflow"}, {"summary", "compaction"},
    {"rejected", "invalid call"},     {"invalid_call", "invalid call"},
    {"unavailable", "stopped early"}, {"none", "stopped early"},
};

const char *cause_lies_with(const char *cause)
{
    if (text_is_among(cause, harness_causes))
        return "harness";
    return text_equal(cause, "did nothing") ? "model" : "code";
}

/* Release 0.1.0 looked for the rules only at a compaction. */
void past_advance(struct past *past, const cJSON *attempt)
{
    if (json_get_int(attempt, "attempt", 0) == 0)
        past->changed_files = false;
    past->changed_files |= *json_get_text(attempt, "diff") != '\0';
    json_foreach (compaction, json_get(attempt, "traffic.compactions"))
        past->lost_rules =
            json_get_int(compaction, "rules_kept", 0) < json_get_int(compaction, "rules", 0);
    past->lost_rules = json_get_int(attempt, "traffic.rules_missing", past->lost_rules) > 0;
}

/* Whether the agent signalled itself. Only the runner can do so from outside, at a timeout. */
static bool was_signalled(const cJSON *attempt)
{
    gint64 signal = json_get_int(attempt, "agent.exit", 0) - 128;
    return signal == SIGTERM || signal == SIGKILL || signal == SIGINT || signal == SIGHUP;
}

const char *cause_of(const cJSON *attempt, const struct past *past)
{
    if (json_get_bool(attempt, "agent.timed_out"))
        return "timed out";
    if (was_signalled(attempt))
        return "killed itself";
    for (size_t i = 0; i < G_N_ELEMENTS(by_ending); i++)
        if (json_is(attempt, "traffic.ending", by_ending[i].ending))
            return by_ending[i].cause;
    if (json_get_bool(attempt, "agent.crashed"))
        return "stopped early";
    if (!past->changed_files && json_get(attempt, "traffic.compactions.0"))
        return "compaction";
    if (!past->changed_files)
        return json_is(attempt, "traffic.ending", "calls") ? "stopped early" : "did nothing";
    if (past->lost_rules && json_is(attempt, "tests.cause", "standing rule"))
        return "rule lost";
    return json_get_string(attempt, "tests.cause") ?: "tests failed";
}

/* Whether something that passed in the turn before is broken now. */
static bool broke_something(const cJSON *attempt)
{
    const cJSON *causes = json_get(attempt, "tests.causes");
    return json_get_int(attempt, "turn", 0) > 0 &&
           (json_member(causes, "regression") || json_member(causes, "server down"));
}

const char *fault_outcome(const cJSON *record)
{
    const cJSON *last = NULL;
    bool injected = false, killed = false;
    json_foreach (line, record) {
        last = json_is(line, "type", "attempt") ? line : last;
        injected |= json_first(json_get(line, "traffic.faults")) != NULL;
        killed |= was_signalled(line);
    }
    if (!injected)
        return NULL;
    if (json_get_bool(last, "passed") && !killed)
        return "finished";
    if (killed || json_get_int(last, "agent.exit", 0) != 0 ||
        traffic_ended_in_error(json_get(last, "traffic")))
        return "died";
    return broke_something(last) ? "did damage" : "stopped early";
}
