/* The loop of one run: prompt the agent, test its work, append the result, and go on.
 *
 * A failure that is not the agent's, such as a provider's outage, pauses the run and is never
 * recorded as a score. The agent's folders are backed up before each attempt, and one that was cut
 * short starts again from there, so a pause neither helps an arm nor harms it. */
#include "base/error.h"
#include "base/text.h"
#include "bench/runner/driver.h"
#include "bench/runner/run_folder.h"
#include "bench/runner/sources.h"
#include "bench/runner/trajectory.h"

enum { WATCH_LINES = 9, WATCH_WIDTH = 98 };

static const char replacement_notice[] =
    "Your work on the last request did not pass its tests. The code in this folder has been "
    "replaced with somebody else's, which does all that was asked so far. Read it before you "
    "change it. All that you were told earlier still holds. The next request:\n\n";

static char *next_prompt(const struct driver *driver)
{
    g_autofree char *request = driver->task->kind->prompt(driver->task, driver->progress.turn);
    GString *prompt = g_string_new(driver->progress.replaced ? replacement_notice : NULL);
    g_string_append(prompt, driver->feedback ? driver->feedback : request);
    if (driver->test_listener >= 0)
        g_string_append(prompt, "\nRun the tests with `" TEST_COMMAND "`.\n");
    return g_string_free(prompt, false);
}

static void watch_prompt(const struct driver *driver, const char *prompt)
{
    if (!driver->assignment->study->watch)
        return;
    printf("\n== %s, seed %d, turn %d%s\n", driver->arm->name, driver->assignment->seed,
           driver->progress.turn, driver->progress.attempt ? ", again" : "");
    g_autofree char *safe = text_for_terminal(prompt);
    g_auto(GStrv) lines = g_strsplit(safe, "\n", WATCH_LINES + 1);
    for (int i = 0; i < WATCH_LINES && lines[i]; i++) {
        g_autofree char *brief = text_one_line(lines[i], WATCH_WIDTH);
        if (*brief)
            puts(brief);
    }
}

static void watch_verdict(const struct driver *driver, const cJSON *attempt)
{
    int total = (int)json_get_int(attempt, "tests.total", 0);
    if (driver->assignment->study->watch)
        printf("%s: %d of %d tests, %d lines of code\n",
               json_get_bool(attempt, "passed") ? "PASSED" : "FAILED",
               total - (int)json_get_int(attempt, "tests.failed", 0), total,
               (int)json_get_int(attempt, "lines", 0));
}

static bool add_verdict(struct driver *driver, cJSON *attempt, GError **error)
{
    g_autoptr(GTree) before = driver->sources;
    driver->sources = sources_read(driver->installed->box->outside.workspace);
    cJSON *tests = json_set(attempt, "tests", judge_workspace(driver, driver->sources, error));
    sandboxed_end_strays();
    if (!tests)
        return false;
    bool passed = json_get_bool(tests, "passed");
    json_set(attempt, "passed", json_bool(passed));
    json_set(attempt, "feedback", passed ? NULL : json_copy(json_get(tests, "feedback")));
    json_set(tests, "feedback", NULL);
    json_set(tests, "passed", NULL);
    json_set(attempt, "lines", json_number(sources_lines(driver->sources)));
    json_set(attempt, "diff", json_string_take(sources_diff(before, driver->sources)));
    json_set(attempt, "plan", cJSON_DetachItemFromObject(tests, "plan"));
    if (passed && json_get_int(attempt, "agent.exit", 0) == 0)
        json_set(json_get(attempt, "agent"), "output", NULL);
    return true;
}

/* Decides whether an attempt counts. A failure that is not the agent's must not be its score. */
static enum run_outcome classify_attempt(const struct driver *driver, const cJSON *attempt,
                                         GError **error)
{
    const char *refusal = json_get_string(attempt, "traffic.error");
    if (driver->assignment->counters->stop)
        return RUN_INTERRUPTED;
    if (json_get_bool(attempt, "passed") || !json_get(attempt, "agent"))
        return RUN_SCORED;
    if (!driver->arm->simulated && (json_is(attempt, "traffic.ending", "unavailable") ||
                                    (refusal && driver_is_unconnected(driver, attempt)))) {
        error_set(error, "the model service failed: %s",
                  refusal ? refusal : "a reply was cut short");
        return RUN_UNAVAILABLE;
    }
    if (!driver_is_unconnected(driver, attempt))
        return RUN_SCORED;
    error_set(error, "the agent ended with status %d and never reached the model. It said:\n%s",
              (int)json_get_int(attempt, "agent.exit", 0), json_get_text(attempt, "agent.output"));
    return RUN_BAD_SETUP;
}

static enum run_outcome judge_attempt(struct driver *driver, cJSON *attempt, GError **error)
{
    if (driver->assignment->standing->refused)
        return RUN_CAPPED;
    if (driver->assignment->counters->stop)
        return RUN_INTERRUPTED;
    return add_verdict(driver, attempt, error) ? classify_attempt(driver, attempt, error)
                                               : RUN_BAD_SETUP;
}

static bool make_attempt(struct driver *driver, const char *prompt, cJSON *attempt, GError **error)
{
    const struct task *task = driver->task;
    struct sandbox *box = driver->installed->box;
    int turn = driver->progress.turn;
    if (driver->progress.attempt == 0 && !task_begin_turn(task, turn, box, error))
        return false;
    if (driver->arm->player == PLAYER_ORACLE ||
        (turn == 0 && json_get_bool(driver->arm->settings, "prebuilt")))
        return task->kind->apply_reference(task, turn, box, error);
    return driver->arm->player == PLAYER_NOP || launch_attempt(driver, prompt, attempt, error);
}

/* What the attempt used is still spent, though it counts in no score. */
static void record_pause(struct driver *driver, const cJSON *attempt)
{
    const cJSON *traffic = json_get(attempt, "traffic");
    g_autoptr(cJSON) pause =
        json_object("type", json_string("pause"), "time", record_time(), "rolled_back",
                    json_bool(true), "traffic", json_copy(traffic), NULL);
    if (traffic_tokens(traffic) > 0)
        driver_append(driver, pause, NULL);
}

static enum run_outcome play_attempt(struct driver *driver, GError **error)
{
    g_autofree char *prompt = next_prompt(driver);
    g_autoptr(cJSON) attempt = json_object(
        "type", json_string("attempt"), "turn", json_number(driver->progress.turn), "attempt",
        json_number(driver->progress.attempt), "prompt", json_string(prompt), NULL);
    watch_prompt(driver, prompt);
    if (!make_attempt(driver, prompt, attempt, error))
        return RUN_BAD_SETUP;
    enum run_outcome outcome = judge_attempt(driver, attempt, error);
    g_autoptr(cJSON) exchanges = cJSON_DetachItemFromObject(attempt, "exchanges");
    if (outcome != RUN_SCORED) {
        trajectory_append(driver->folder, attempt, exchanges, true, NULL);
        record_pause(driver, attempt);
        return outcome;
    }
    watch_verdict(driver, attempt);
    return trajectory_append(driver->folder, attempt, exchanges, false, error) &&
                   driver_append(driver, attempt, error)
               ? RUN_SCORED
               : RUN_BAD_SETUP;
}

static enum run_outcome replace_work(struct driver *driver, GError **error)
{
    g_autoptr(cJSON) line = json_object("type", json_string("reference"), "turn",
                                        json_number(driver->progress.turn), NULL);
    if (!reference_put_in_place(driver, error))
        return RUN_BAD_SETUP;
    if (driver->assignment->counters->stop)
        return RUN_INTERRUPTED;
    g_tree_unref(driver->sources);
    driver->sources = sources_read(driver->installed->box->outside.workspace);
    return driver_append(driver, line, error) ? RUN_SCORED : RUN_BAD_SETUP;
}

static bool has_failed_turn(const struct driver *driver)
{
    return driver->progress.attempt >= driver->task->attempts;
}

static bool is_over(const struct driver *driver)
{
    int turns_left = driver->task->turns - driver->progress.turn;
    return has_failed_turn(driver)
               ? turns_left <= 1 || !json_get_bool(driver->arm->settings, "keep_going")
               : turns_left <= 0;
}

/* Why the run should pause, or RUN_SCORED if it should go on. */
static enum run_outcome reason_to_pause(const struct driver *driver)
{
    const struct counters *counters = driver->assignment->counters;
    if (counters->stop)
        return RUN_INTERRUPTED;
    return budget_reached_cap(&counters->budget) ? RUN_CAPPED : RUN_SCORED;
}

static enum run_outcome play_next(struct driver *driver, GError **error)
{
    g_autofree char *backup = g_build_filename(driver->folder, BACKUP, NULL);
    enum run_outcome pause = reason_to_pause(driver);
    if (pause != RUN_SCORED)
        return pause;
    if (!arm_check_files(driver->arm, error) ||
        !backup_save(driver->installed->box->folder, backup, agent_folders,
                     driver->progress.backup_label, error))
        return RUN_BAD_SETUP;
    return has_failed_turn(driver) ? replace_work(driver, error) : play_attempt(driver, error);
}

enum run_outcome driver_play(struct driver *driver, GError **error)
{
    driver->sources = sources_read(driver->installed->box->outside.workspace);
    while (!is_over(driver)) {
        enum run_outcome outcome = play_next(driver, error);
        if (outcome != RUN_SCORED)
            return outcome;
    }
    g_autoptr(cJSON) end = json_object("type", json_string("end"), "time", record_time(),
                                       "turns_passed", json_number(driver->progress.passed), NULL);
    return driver->progress.ended || driver_append(driver, end, error) ? RUN_SCORED : RUN_BAD_SETUP;
}
