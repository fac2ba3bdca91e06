#include "bench/scripted/overhead.h"

#include "base/error.h"
#include "base/wait.h"
#include "bench/report/statistics.h"
#include "bench/scripted/trial.h"
#include "bench/sim/coder.h"

#include <unistd.h>

enum { FILES_IN_A_FOLDER = 100, SAMPLE_MS = 50, STEPS_IN_A_ROUND = 3 };

static const char prompt[] = "Keep the notes.";

struct script {
    const struct trial *trial;
    atomic_bool is_measured; /* false during the warm-up */
    int steps, step;
    gint64 first_request;
    size_t first_size; /* bytes of the tools and messages with which the warm-up began */
    GArray *pauses;    /* milliseconds from each step's reply to the next request */
};

static char *note_name(int step)
{
    return g_strdup_printf("note_%d.txt", step / STEPS_IN_A_ROUND);
}

static void take_step(struct script *script, struct exchange *exchange)
{
    int step = script->step++;
    g_autofree char *name = note_name(step), *command = g_strdup_printf("echo step %d", step);
    const struct step round[STEPS_IN_A_ROUND] = {
        {STEP_SHELL, .text = command},
        {STEP_WRITE, name, "state: draft\n"},
        {STEP_EDIT, name, "state: final\n", "state: draft\n"},
    };
    if (step < script->steps)
        trial_call(script->trial, exchange, &round[step % STEPS_IN_A_ROUND]);
    else
        coder_close(exchange);
}

static void reply(struct exchange *exchange, struct arrival arrival, void *data)
{
    struct script *script = data;
    if (!exchange->toolbox.tools[STEP_SHELL]) {
        exchange_say(exchange, "Notes");
        return;
    }
    if (script->first_size == 0)
        script->first_size = exchange->request->prompt->len;
    if (!script->is_measured) {
        coder_close(exchange);
        return;
    }
    if (script->step > 0)
        sample_add(script->pauses, (double)(arrival.time - arrival.last_reply) / 1e3);
    else
        script->first_request = arrival.time;
    take_step(script, exchange);
}

static bool was_followed(const struct script *script)
{
    for (int step = STEPS_IN_A_ROUND - 1; step < script->steps; step += STEPS_IN_A_ROUND) {
        g_autofree char *name = note_name(step);
        if (!trial_file_holds(script->trial, name, "final"))
            return false;
    }
    return script->pauses->len >= (guint)script->steps;
}

static bool write_modules(const struct trial *trial, int count, GError **error)
{
    for (int i = 0; i < count; i++) {
        g_autofree char *name = g_strdup_printf("part_%d/module_%d.py", i / FILES_IN_A_FOLDER, i);
        g_autofree char *text = g_strdup_printf("def value():\n    return %d\n", i);
        if (!trial_write(trial, name, text, error))
            return false;
    }
    return true;
}

static char **words_of(const char *path)
{
    g_autofree char *text = NULL;
    return g_strsplit(g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : "", " ", 0);
}

/* The resident pages of a process and its descendants, without the first `skipped` generations. A
 * process that is not yet in `seen` is left out, since before exec it shows its parent's memory. */
static gint64 resident_pages(const char *pid, int skipped, GHashTable *seen)
{
    g_autofree char *statm = g_strdup_printf("/proc/%s/statm", pid);
    g_autofree char *tasks = g_strdup_printf("/proc/%s/task", pid);
    g_auto(GStrv) sizes = words_of(statm);
    bool counts = !g_hash_table_add(seen, g_strdup(pid)) && skipped <= 0;
    gint64 pages = counts && sizes[0] && sizes[1] ? g_ascii_strtoll(sizes[1], NULL, 10) : 0;
    g_autoptr(GDir) threads = g_dir_open(tasks, 0, NULL);
    for (const char *thread = NULL; threads && (thread = g_dir_read_name(threads));) {
        g_autofree char *path = g_build_filename(tasks, thread, "children", NULL);
        g_auto(GStrv) children = words_of(path);
        for (char **child = children; *child; child++)
            pages += resident_pages(*child, skipped - 1, seen);
    }
    return pages;
}

/* Waits for the agent to end, and returns its peak in KiB, less bubblewrap's two processes. */
static gint64 watch_memory(const struct sandboxed *child, gint64 deadline)
{
    g_autofree char *pid = g_strdup_printf("%d", child->pid);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    gint64 peak = 0;
    while (wait_readable(child->exit_fd, wait_deadline(SAMPLE_MS / 1e3)) == WAIT_TIMED_OUT &&
           g_get_monotonic_time() < deadline) {
        gint64 pages = resident_pages(pid, child->isolated ? 2 : 0, seen);
        peak = MAX(peak, pages);
    }
    return peak * getpagesize() / 1024;
}

static double median_of(const GArray *pauses, guint start, guint count)
{
    g_autoptr(GArray) part = sample_new();
    return sample_median(g_array_append_vals(part, &g_array_index(pauses, double, start), count));
}

/* In a new home an agent first fills its caches and creates its databases, which a user waits for
 * only once. A session that the model ends at once gets that done. */
static bool warm_up(const struct trial *trial, GError **error)
{
    struct sandboxed child;
    g_autofree char *output = NULL;
    if (!installed_agent_start(trial->agent, prompt, false, &child, error))
        return false;
    trial_finish(trial, &child, &output); /* the measured session reports any failure */
    return true;
}

static bool measure(struct trial *trial, void *data, GError **error)
{
    struct overhead *overhead = data;
    g_autoptr(GArray) pauses = sample_new();
    struct script script = {trial, .steps = overhead->steps, .pauses = pauses};
    if (!write_modules(trial, overhead->files, error) ||
        !trial_begin(trial, reply, &script, error) || !warm_up(trial, error))
        return false;
    script.is_measured = true;
    struct sandboxed child;
    gint64 start = g_get_monotonic_time();
    if (!installed_agent_start(trial->agent, prompt, false, &child, error))
        return false;
    gint64 peak = watch_memory(&child, wait_deadline(arm_count(trial->agent->arm, "timeout")));
    sandboxed_end(&child);
    sandboxed_end_strays();
    trial_stop_model(trial);
    g_autofree char *output = child.output;
    if (!was_followed(&script))
        return error_set(error, "it did not do all the steps, and ended with status %d:\n%s",
                         child.status, output);
    int tenth = script.steps / 10;
    overhead->figures[FIGURE_START] = (script.first_request - start) / 1e3;
    overhead->figures[FIGURE_STEP_EARLY] = median_of(pauses, 0, tenth);
    overhead->figures[FIGURE_STEP_LATE] = median_of(pauses, script.steps - tenth, tenth);
    overhead->figures[FIGURE_CPU] = child.cpu_seconds;
    overhead->figures[FIGURE_MEMORY] = MAX(peak, child.memory_kb) / 1024.0;
    overhead->figures[FIGURE_PROMPT] = script.first_size / 1e3;
    return true;
}

bool overhead_measure(const struct arm *arm, struct overhead *overhead)
{
    return trial_run(arm, measure, overhead, sizeof *overhead);
}
