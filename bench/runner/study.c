/* The scheduler. Each run is a forked process, and they all share one page of counters. Signals
 * stay blocked everywhere: the scheduler alone takes them, and raises a flag that the runs poll. */
#include "bench/runner/study.h"

#include "base/error.h"
#include "base/process.h"
#include "bench/runner/record.h"
#include "bench/runner/run.h"
#include "bench/runner/settings.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LOG_SECONDS = 60 };

struct entry {
    const struct arm *arm;
    int seed;
    int trunk;      /* the index of the entry that it forks from, or -1 */
    int first_turn; /* that this command plays */
    pid_t pid;      /* while it runs */
    bool started, scored;
};

struct schedule {
    const struct study *study;
    GArray *entries;
    struct counters *counters;
    int running;
    enum run_outcome outcome; /* the first outcome other than RUN_SCORED */
    gint64 start, last_shown;
    bool on_terminal;
};

char *study_path(const struct study *self, const struct arm *arm, int seed, const char *name)
{
    g_autofree char *run = g_strdup_printf("seed-%d", seed);
    return g_build_filename(self->folder, arm->name, run, name, NULL);
}

cJSON *study_describe(const struct study *self)
{
    cJSON *arms = json_array(NULL);
    for (guint i = 0; i < self->arms->len; i++)
        json_append(arms, json_string(((struct arm *)self->arms->pdata[i])->name));
    return json_object("arms", arms, "seeds", json_copy(self->seeds), NULL);
}

static struct entry *entry_at(const struct schedule *schedule, guint index)
{
    return &g_array_index(schedule->entries, struct entry, index);
}

static void add_entry(GArray *entries, const struct arm *arm, int seed, int trunk)
{
    g_array_append_vals(entries, &(struct entry){arm, seed, trunk}, 1);
}

/* Seed by seed, so that a study that is cut short still has whole pairs. The runs that fork from
 * one trunk are in one shard. */
static GArray *list_entries(const struct study *self)
{
    GArray *entries = g_array_new(false, false, sizeof(struct entry));
    int number = 0;
    json_foreach (seed, self->seeds) {
        int trunk = self->trunk ? (int)entries->len : -1;
        if (self->trunk && number++ % self->shards != self->shard)
            continue;
        if (self->trunk)
            add_entry(entries, self->trunk, seed->valueint, -1);
        for (guint i = 0; i < self->arms->len; i++)
            if (self->trunk || number++ % self->shards == self->shard)
                add_entry(entries, self->arms->pdata[i], seed->valueint, trunk);
    }
    return entries;
}

static bool check_header(const struct study *study, const struct arm *arm, const cJSON *header,
                         const char *path, GError **error)
{
    g_autoptr(cJSON) identity = arm_identity(arm);
    g_autofree char *difference = settings_difference(json_get(header, "settings"), identity);
    int turns = (int)json_get_int(header, "settings.turns", 0);
    if (difference)
        return error_set(error,
                         "%s was run with other settings (then and now: %s). Give the same ones to "
                         "go on, or another --out%s",
                         path, difference,
                         arm == study->trunk
                             ? ". The first arm plays the shared turns, so it must stay first"
                             : " or name for the arm");
    if (turns >= arm->task->turns)
        return error_set(error,
                         "%s was run with --turns %d, and a study can only be lengthened. To score "
                         "fewer turns, give --turns to `report`",
                         path, turns);
    return true;
}

static bool load_record(struct schedule *schedule, const struct arm *arm, const char *path,
                        GError **error)
{
    g_autoptr(cJSON) record = record_read(path, error);
    if (!json_first(record))
        return record != NULL;
    if (!check_header(schedule->study, arm, json_first(record), path, error))
        return false;
    struct progress progress = {0};
    json_foreach (line, record) {
        const cJSON *traffic = json_get_bool(line, "shared") ? NULL : json_get(line, "traffic");
        progress_advance(&progress, line);
        budget_charge(&schedule->counters->budget, json_get(traffic, "step_tokens"), arm->prices);
        budget_charge(&schedule->counters->budget, json_get(traffic, "summary_tokens"),
                      arm->prices);
    }
    g_autoptr(cJSON) amendment = arm_amendment(arm, json_first(record));
    gint64 seed = json_get_int(record, "0.seed", -1);
    for (guint i = 0; i < schedule->entries->len; i++) {
        struct entry *entry = entry_at(schedule, i);
        if (entry->arm == arm && entry->seed == seed) {
            entry->started = entry->scored = progress.ended && !amendment;
            schedule->counters->standings[i].turn = entry->first_turn = progress.turn;
            schedule->counters->standings[i].passed = progress.passed;
        }
    }
    return true;
}

static bool load_earlier_runs(struct schedule *schedule, const struct arm *arm, GError **error)
{
    g_autofree char *folder = g_build_filename(schedule->study->folder, arm->name, NULL);
    g_autoptr(GDir) runs = g_dir_open(folder, 0, NULL);
    for (const char *name = NULL; runs && (name = g_dir_read_name(runs));) {
        g_autofree char *path = g_build_filename(folder, name, RECORD_NAME, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS) && !load_record(schedule, arm, path, error))
            return false;
    }
    return true;
}

static char *time_left(const struct schedule *schedule, gint64 played, gint64 left)
{
    if (played <= 0)
        return g_strdup("");
    gint64 seconds = (g_get_monotonic_time() - schedule->start) / played * left / G_USEC_PER_SEC;
    return g_strdup_printf(", up to %d:%02d:%02d left", (int)(seconds / 3600),
                           (int)(seconds / 60 % 60), (int)(seconds % 60));
}

static char *spending(const struct schedule *schedule)
{
    const struct budget *budget = &schedule->counters->budget;
    GString *text = g_string_new(NULL);
    if (budget->tokens < 1000000)
        g_string_printf(text, "%ld tokens", (long)budget->tokens);
    else
        g_string_printf(text, "%.1fM tokens", (double)budget->tokens / 1e6);
    if (budget->nanodollars > 0)
        g_string_append_printf(text, " and $%.2f", budget_dollars(budget));
    return g_string_free(text, false);
}

static void show_progress(struct schedule *schedule)
{
    gint64 now = g_get_monotonic_time(), played = 0, passed = 0, left = 0;
    if (schedule->study->watch ||
        (!schedule->on_terminal && now - schedule->last_shown < LOG_SECONDS * G_TIME_SPAN_SECOND))
        return;
    schedule->last_shown = now;
    guint scored = 0;
    for (guint i = 0; i < schedule->entries->len; i++) {
        const struct entry *entry = entry_at(schedule, i);
        int shared = entry->trunk < 0 ? 0 : schedule->study->trunk->task->turns;
        int turn = MAX(shared, schedule->counters->standings[i].turn);
        scored += entry->scored;
        played += turn - MAX(shared, entry->first_turn);
        passed += MAX(0, schedule->counters->standings[i].passed - shared);
        left += entry->scored ? 0 : entry->arm->task->turns - turn;
    }
    g_autofree char *estimate = time_left(schedule, played, left), *used = spending(schedule);
    fprintf(stderr, "%u of %u runs, %ld turns passed, %s%s%s", scored, schedule->entries->len,
            (long)passed, used, estimate, schedule->on_terminal ? "\033[K\r" : "\n");
}

static void clear_progress(const struct schedule *schedule)
{
    if (schedule->on_terminal)
        fputs("\033[K", stderr);
}

static void start_run(struct schedule *schedule, guint index)
{
    struct entry *entry = entry_at(schedule, index);
    fflush(NULL);
    entry->started = true;
    entry->pid = fork();
    if (entry->pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        exit(run_play(&(struct assignment){schedule->study, entry->arm, entry->seed,
                                           schedule->counters,
                                           &schedule->counters->standings[index]}));
    }
    if (entry->pid > 0)
        schedule->running++;
    else
        schedule->outcome = cli_fail(RUN_BAD_SETUP, "cannot start a run: %s", g_strerror(errno));
}

static void start_runs(struct schedule *schedule)
{
    for (guint i = 0; i < schedule->entries->len && schedule->running < schedule->study->jobs &&
                      schedule->outcome == RUN_SCORED;
         i++) {
        const struct entry *entry = entry_at(schedule, i);
        if (!entry->started && (entry->trunk < 0 || entry_at(schedule, entry->trunk)->scored))
            start_run(schedule, i);
    }
}

static void reap_runs(struct schedule *schedule)
{
    for (guint i = 0; i < schedule->entries->len; i++) {
        struct entry *entry = entry_at(schedule, i);
        int status = 0;
        if (entry->pid <= 0 || waitpid(entry->pid, &status, WNOHANG) != entry->pid)
            continue;
        entry->pid = 0;
        entry->scored = status == 0;
        schedule->running--;
        if (schedule->outcome == RUN_SCORED)
            schedule->outcome = process_status(status);
        clear_progress(schedule);
        fprintf(stderr, "%s, seed %d: %s %d of %d turns%s\n", entry->arm->name, entry->seed,
                entry->scored ? "passed" : "paused after", schedule->counters->standings[i].passed,
                entry->arm->task->turns, entry->arm->simulated ? " (simulated model)" : "");
    }
}

/* A second interrupt exits at once. The runs are killed too, and can still be resumed. */
static void play(struct schedule *schedule)
{
    sigset_t taken, blocked;
    sigemptyset(&taken);
    sigaddset(&taken, SIGCHLD);
    sigaddset(&taken, SIGINT);
    sigaddset(&taken, SIGTERM);
    blocked = taken;
    sigaddset(&blocked, SIGPIPE);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    for (start_runs(schedule); schedule->running > 0; start_runs(schedule)) {
        show_progress(schedule);
        int signal = sigtimedwait(&taken, NULL, &(struct timespec){.tv_sec = 1});
        if (signal == SIGINT || signal == SIGTERM) {
            schedule->outcome = RUN_INTERRUPTED;
            if (atomic_exchange(&schedule->counters->stop, true))
                break;
        }
        reap_runs(schedule);
    }
    clear_progress(schedule);
}

static int conclude(const struct schedule *schedule)
{
    g_autofree char *used = spending(schedule);
    if (schedule->outcome == RUN_CAPPED)
        return cli_fail(RUN_CAPPED, "paused at %s. A higher %s goes on from here.", used,
                        budget_reached_cap(&schedule->counters->budget));
    if (schedule->outcome != RUN_SCORED && schedule->outcome != RUN_BAD_SETUP)
        return cli_fail(schedule->outcome, "paused. The same command goes on from here.");
    g_autofree char *folder = g_shell_quote(schedule->study->folder);
    if (schedule->outcome == RUN_SCORED && schedule->counters->budget.nanodollars > 0)
        fprintf(stderr, "The study has used %s.\n", used);
    if (schedule->outcome == RUN_SCORED && !schedule->study->watch)
        fprintf(stderr, "For the scores: stamina-bench report %s\n", folder);
    return schedule->outcome;
}

int study_run(const struct study *self)
{
    g_autoptr(GArray) entries = list_entries(self);
    size_t size = sizeof(struct counters) + entries->len * sizeof(struct standing);
    struct counters *counters =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (counters == MAP_FAILED)
        return cli_fail(RUN_BAD_SETUP, "out of memory");
    counters->budget.token_cap = self->token_cap;
    counters->budget.cost_cap = self->cost_cap;
    struct schedule schedule = {self, entries, counters, .on_terminal = isatty(STDERR_FILENO)};
    schedule.start = schedule.last_shown = g_get_monotonic_time();
    setvbuf(stdout, NULL, _IOLBF, 0);

    g_autoptr(GError) error = NULL;
    if (self->trunk)
        load_earlier_runs(&schedule, self->trunk, &error);
    for (guint i = 0; i < self->arms->len && !error; i++)
        load_earlier_runs(&schedule, self->arms->pdata[i], &error);
    if (error)
        schedule.outcome = cli_fail(RUN_BAD_SETUP, "%s", error->message);
    play(&schedule);
    int outcome = conclude(&schedule);
    munmap(counters, size);
    return outcome;
}
