#include "feedback/goal/parallel/landing.h"

#include "base/error.h"
#include "base/text.h"
#include "base/wait.h"
#include "feedback/checkpoint/checkpoints.h"
#include "feedback/tests/summary.h"
#include "tools/files/files.h"

/* The state with the id of the unit whose merge is in the project and not yet accepted. */
#define PENDING_KEY "goal_landing"

enum { NAMES_ROOM = 1000, COMMAND_SHOWN = 100 };

void landings_clear(struct landings *self)
{
    g_clear_pointer(&self->reports, g_hash_table_unref);
}

static struct selection *selection_of(const struct landings *self)
{
    return test_guard_selection(self->goal->guard);
}

static GHashTable *reports_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)test_report_free);
}

static enum landing interrupted(GError **error)
{
    error_set_code(error, ERROR_INTERRUPTED, "Interrupted.");
    return LANDING_FAILED;
}

static bool rejects_a_file(struct landings *self, const struct merge *merge, GString *message)
{
    for (guint i = 0; !message->len && i < merge->changed->len; i++) {
        const char *path = merge->changed->pdata[i];
        g_autofree char *whole = g_build_filename(self->worktrees->project, path, NULL);
        g_autofree char *refusal = self->refusal(self->data, whole);
        if (refusal)
            g_string_printf(message,
                            "%s may not be changed: %s.\nPut it back as it was, and say in your "
                            "answer what it needs.",
                            path, refusal);
        else if (merge_has_marks(merge, self->worktrees, path))
            g_string_printf(message, "%s still has conflict marks.\nResolve them.", path);
    }
    return message->len;
}

/* The tests take part as if the file tools were about to make these changes. */
static bool select_suites(struct landings *self, const struct merge *merge)
{
    g_autoptr(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < merge->changed->len; i++) {
        char *path = g_build_filename(self->worktrees->project, merge->changed->pdata[i], NULL);
        bool is_new = g_hash_table_add(folders, g_path_get_dirname(path));
        g_autoptr(cJSON) arguments = json_object("file_path", json_string_take(path), NULL);
        struct tool_call call = {&tool_write, .arguments = arguments, .workspace = self->workspace};
        if (is_new && !selection_before_call(selection_of(self), &call))
            return false;
    }
    return true;
}

/* The commands in which nothing may break. The caller frees the array alone. */
static GPtrArray *obligations(struct landings *self, const struct plan *plan)
{
    GPtrArray *commands = g_ptr_array_new();
    for (guint i = 0; i < plan->order->len; i++) {
        const struct unit *unit = plan->order->pdata[i];
        if (unit->state == UNIT_DONE && unit->check)
            g_ptr_array_add(commands, (char *)unit->check);
    }
    suite_foreach (suite, selection_of(self))
        if (suite_takes_part(suite))
            g_ptr_array_add(commands, suite->command);
    return commands;
}

/* Runs `command` unless `reports` has it. The result is borrowed, and NULL if interrupted. */
static const struct test_report *report_on(struct landings *self, GHashTable *reports,
                                           const char *command)
{
    struct test_report *report = g_hash_table_lookup(reports, command);
    if (!report && (report = test_site_run(&selection_of(self)->site, command)))
        g_hash_table_insert(reports, g_strdup(command), report);
    return report;
}

static bool take_baselines(struct landings *self, const GPtrArray *commands)
{
    self->reports = self->reports ? self->reports : reports_new();
    for (guint i = 0; i < commands->len; i++)
        if (!report_on(self, self->reports, commands->pdata[i]))
            return false;
    return true;
}

/* A command that is still red, as the goal's own is until the last unit, must lose no pass. With no
 * `before` it must be green. */
static bool has_broken(const struct test_report *before, const struct test_report *after,
                       struct test_history *known)
{
    if (before)
        cJSON_Delete(test_history_judge(known, before, RUN_BASELINE));
    cJSON_Delete(test_history_judge(known, after, RUN_USUAL));
    g_autoptr(GPtrArray) regressed = test_history_list(known, STATUS_REGRESSED);
    return !test_report_is_green(after) &&
           (!before || test_report_is_green(before) || regressed->len ||
            test_report_count(after, TEST_PASSED) < test_report_count(before, TEST_PASSED));
}

/* False with a `message` for the sub-agent, or with none if interrupted. */
static bool is_unbroken(struct landings *self, GHashTable *reports, const char *command,
                        const struct test_report *before, GString *message)
{
    const struct test_report *after = report_on(self, reports, command);
    if (!after)
        return false;
    g_autoptr(test_history) known = test_history_new();
    if (!has_broken(before, after, known))
        return true;
    g_autofree char *shown = text_one_line(command, COMMAND_SHOWN),
                    *line = summary_line(after, known);
    g_autofree char *failures = summary_failures(after, known, selection_of(self)->site.directory);
    g_string_printf(message,
                    "%s `%s`: %s.\n%s\nThat ran on your work merged with the project as it is now, "
                    "and your copy now has that merge. Fix the cause there, reading files again "
                    "before you edit them.",
                    before ? "It breaks" : "It fails its check", shown, line, g_strchomp(failures));
    /* Someone else may have broken it, so the next attempt takes a new baseline. */
    g_hash_table_remove(self->reports, command);
    return false;
}

static bool passes(struct landings *self, const struct unit *unit, const GPtrArray *commands,
                   GString *message)
{
    g_autoptr(GHashTable) reports = reports_new();
    if (unit->check && !is_unbroken(self, reports, unit->check, NULL, message))
        return false;
    for (guint i = 0; i < commands->len; i++)
        if (!is_unbroken(self, reports, commands->pdata[i],
                         g_hash_table_lookup(self->reports, commands->pdata[i]), message))
            return false;
    g_hash_table_unref(self->reports);
    self->reports = g_steal_pointer(&reports);
    return true;
}

static bool take_back(struct landings *self, GError **error)
{
    struct history *history = self->goal->history;
    g_autoptr(GPtrArray) kept = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) fault = NULL;
    if (!worktrees_take_back(self->worktrees, kept, &fault) && !error_is(fault, ERROR_NOT_FOUND))
        return error_set(error, "a merge could not be taken back: %s", fault->message);
    if (fault) /* as in a fork of the session */
        history_warn(history, "A merge that was never checked may be in the project: %s.",
                     fault->message);
    g_autoptr(GString) line = g_string_new(NULL);
    summary_names(line, "A merge was taken back, except in files that have changed since", kept,
                  NAMES_ROOM);
    if (kept->len)
        history_warn(history, "%s", g_strchomp(line->str));
    history_set_state(history, PENDING_KEY, NULL);
    return true;
}

static enum landing try_merge(struct landings *self, struct plan *plan, struct unit *unit,
                              const struct merge *merge, const GPtrArray *commands,
                              GString *message, GError **error)
{
    struct history *history = self->goal->history;
    if (!merge_save(merge, self->worktrees, error))
        return LANDING_FAILED;
    history_set_state(history, PENDING_KEY, json_string(unit->id));
    bool is_merged =
        history_sync(history, error) && merge_into_project(merge, self->worktrees, error);
    if (is_merged && passes(self, unit, commands, message)) {
        unit->state = UNIT_DONE;
        plan_store(plan, history);
        history_set_state(history, PENDING_KEY, NULL);
        return LANDED;
    }
    if (!take_back(self, is_merged ? error : NULL) || !is_merged)
        return LANDING_FAILED;
    return wait_interrupted() ? interrupted(error) : LANDING_REJECTED;
}

static void describe_conflicts(const struct merge *merge, GString *message)
{
    g_autoptr(GPtrArray) all = g_ptr_array_copy(merge->marked, NULL, NULL);
    g_ptr_array_extend(all, merge->dropped, NULL, NULL);
    summary_names(message, "It conflicts with changes made to the project meanwhile", all,
                  NAMES_ROOM);
    g_string_append(message, "Your copy now has those changes. Read files again before you edit "
                             "them, and keep what both sides meant.\n");
    summary_names(message, "Resolve the conflict marks in", merge->marked, NAMES_ROOM);
    summary_names(message, "Make your change again, as these now have the project's version",
                  merge->dropped, NAMES_ROOM);
}

static enum landing merge_and_check(struct landings *self, struct plan *plan, struct unit *unit,
                                    struct merge *merge, GString *message, GError **error)
{
    g_autoptr(GPtrArray) commands = obligations(self, plan);
    if (!take_baselines(self, commands))
        return interrupted(error);
    if (!merge_with_project(merge, self->worktrees, error))
        return LANDING_FAILED;
    if (!merge->marked->len && !merge->dropped->len)
        return try_merge(self, plan, unit, merge, commands, message, error);
    describe_conflicts(merge, message);
    return LANDING_CONFLICT;
}

enum landing land_unit(struct landings *self, struct plan *plan, struct unit *unit,
                       struct merge *merge, GString *message, GError **error)
{
    struct selection *selection = selection_of(self);
    g_autoptr(GError) fault = NULL;
    if (!merge_read(merge, self->worktrees, &fault)) {
        if (error_is(fault, ERROR_DENIED))
            g_string_printf(message, "%s.\nRemove it, or have git ignore it.", fault->message);
        else
            g_propagate_error(error, g_steal_pointer(&fault));
        return message->len ? LANDING_REJECTED : LANDING_FAILED;
    }
    if (rejects_a_file(self, merge, message))
        return LANDING_REJECTED;
    if (!select_suites(self, merge) || !checkpoints_command_starts(selection->site.checkpoints))
        return interrupted(error);
    enum landing result = merge_and_check(self, plan, unit, merge, message, error);
    checkpoints_command_ended(selection->site.checkpoints);
    selection_after_batch(selection);
    return result;
}

bool landing_is_pending(struct history *history)
{
    return history_state(history, PENDING_KEY);
}

bool landing_recover(struct landings *self, GError **error)
{
    struct history *history = self->goal->history;
    struct checkpoints *checkpoints = selection_of(self)->site.checkpoints;
    g_autoptr(plan) plan = plan_recall(history);
    const char *id = cJSON_GetStringValue(history_state(history, PENDING_KEY));
    const struct unit *unit = id ? g_hash_table_lookup(plan->by_id, id) : NULL;
    if (unit && unit->state == UNIT_DONE) {
        history_set_state(history, PENDING_KEY, NULL);
        return true;
    }
    if (!checkpoints_command_starts(checkpoints))
        return error_set_code(error, ERROR_INTERRUPTED, "Interrupted.");
    history_notice(history, "Taking back the merge of %s, whose checks were cut short", id);
    bool ok = take_back(self, error);
    checkpoints_command_ended(checkpoints);
    return ok;
}
