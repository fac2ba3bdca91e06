#include "bench/sim/coder.h"

#include "base/pattern.h"
#include "bench/sim/hunks.h"
#include "bench/sim/target_files.h"

/* After this many mismatches in a file, or empty checksum results, the coder changes its method. */
enum { MISMATCHES_TO_REWRITE = 2, MISMATCHES_TO_USE_SHELL = 4, MISMATCHES_TO_GIVE_UP = 6 };

/* Batches are small, so that an agent can compact between them. */
enum { BATCH_READS = 5, BATCH_TOKENS = 3000 };

struct coder {
    struct exchange *exchange;
    struct known_files known;
    struct target_files targets;
    bool is_full; /* another call would not fit in the reply */
};

/* Adds a call to the reply. One that makes the reply full is taken out again, unless it is alone.
 */
static void call(struct coder *coder, const struct step *step)
{
    struct exchange *exchange = coder->exchange;
    int count = cJSON_GetArraySize(exchange_calls(exchange));
    if (coder->is_full)
        return;
    exchange_call(exchange, step,
                  exchange->toolbox.wants_absolute_paths ? coder->known.root : NULL);
    coder->is_full =
        exchange_output_tokens(exchange) > MIN(exchange_output_limit(exchange), BATCH_TOKENS) ||
        cJSON_IsFalse(json_get(exchange->request->body, "parallel_tool_calls"));
    if (coder->is_full)
        exchange_keep_calls(exchange, MAX(count, 1));
}

static void run_take(struct coder *coder, char *command)
{
    call(coder, &(struct step){STEP_SHELL, .text = command});
    g_free(command);
}

static void edit(struct coder *coder, const char *path, const char *text, const char *target)
{
    g_autoptr(GArray) hunks = hunks_between(text, target);
    for (guint i = 0; i < hunks->len; i++) {
        const struct hunk *hunk = &g_array_index(hunks, struct hunk, i);
        call(coder, &(struct step){STEP_EDIT, path, hunk->after, hunk->before});
    }
}

static void change(struct coder *coder, const char *path, const struct known_file *file)
{
    g_autofree char *target = target_files_text(&coder->targets, path, file->text);
    struct step write = {STEP_WRITE, path, target};
    if (!*target)
        run_take(coder, known_files_removal_command(path));
    else if (file->mismatches >= MISMATCHES_TO_USE_SHELL)
        run_take(coder, step_to_command(&write));
    else if (file->mismatches >= MISMATCHES_TO_REWRITE || !*file->text)
        call(coder, &write);
    else
        edit(coder, path, file->text, target);
}

static bool needs_reading(const struct coder *coder, const char *path,
                          const struct known_file *file)
{
    return !file->text && file->mismatches < MISMATCHES_TO_REWRITE &&
           g_tree_lookup(coder->targets.meant, path) &&
           (file->sum || g_tree_lookup(coder->targets.before, path));
}

/* The paths that may still need work. */
static GPtrArray *open_paths(struct coder *coder)
{
    GPtrArray *paths = g_ptr_array_new();
    for (guint i = 0; i < coder->targets.paths->len; i++) {
        char *path = coder->targets.paths->pdata[i];
        const struct known_file *file = known_files_get(&coder->known, path);
        if (file->mismatches < MISMATCHES_TO_GIVE_UP &&
            !target_files_match(&coder->targets, path, file))
            g_ptr_array_add(paths, path);
    }
    return paths;
}

static void change_files(struct coder *coder, const GPtrArray *paths)
{
    exchange_say(coder->exchange, "Now the changes.");
    for (guint i = 0; i < paths->len && !coder->is_full; i++) {
        const struct known_file *file = known_files_get(&coder->known, paths->pdata[i]);
        if (file->sum && !needs_reading(coder, paths->pdata[i], file))
            change(coder, paths->pdata[i], file);
    }
}

static void look_at_files(struct coder *coder, const GPtrArray *paths)
{
    g_autoptr(GPtrArray) unsure = g_ptr_array_new();
    for (guint i = 0; i < paths->len; i++) {
        if (!known_files_get(&coder->known, paths->pdata[i])->sum)
            g_ptr_array_add(unsure, paths->pdata[i]);
    }
    exchange_say(coder->exchange, "I will check how the files stand.");
    if (coder->exchange->request->calls->len == 0 && g_tree_nnodes(coder->targets.before) == 0)
        run_take(coder, g_strdup("cat README.md"));
    if (unsure->len > 0)
        run_take(coder, known_files_checksum_command(unsure));
    if (coder->exchange->toolbox.wants_absolute_paths && !coder->known.root && unsure->len > 0)
        return; /* the reads must wait for the checksum command to show the root */
    for (guint i = 0, reads = 0; i < paths->len && reads < BATCH_READS; i++) {
        if (needs_reading(coder, paths->pdata[i],
                          known_files_get(&coder->known, paths->pdata[i]))) {
            call(coder, &(struct step){STEP_READ, paths->pdata[i]});
            reads++;
        }
    }
}

/* Some harnesses tell the model to end with a command, such as `echo TASK_IS_COMPLETE`. */
static char *closing_command(const struct request *request)
{
    g_autoptr(pattern) command = pattern_new("`(echo [A-Z]+(?:_[A-Z]+)+)`", 0, NULL);
    for (int i = 0; i < (int)request->messages->len; i++) {
        const struct message *message = request_message(request, i);
        if (message->role <= ROLE_USER && pattern_find(command, message->text, -1, 0))
            return pattern_group(command, 1);
    }
    return NULL;
}

void coder_close(struct exchange *exchange)
{
    g_autofree char *command = closing_command(exchange->request);
    exchange_start_over(exchange);
    exchange_say(exchange, CLOSING_WORDS);
    if (command && exchange->toolbox.tools[STEP_SHELL])
        exchange_run(exchange, command);
}

static void work(struct coder *coder)
{
    struct exchange *exchange = coder->exchange;
    g_autoptr(GPtrArray) paths = open_paths(coder);
    change_files(coder, paths);
    if (!exchange_calls(exchange))
        look_at_files(coder, paths);
    if (!exchange_calls(exchange) && coder->known.test_command && !coder->known.is_tested) {
        exchange_say(exchange, "Now the tests.");
        exchange_run(exchange, coder->known.test_command);
    }
}

void coder_reply(struct exchange *exchange, const struct visible_task *visible)
{
    if (visible->turn >= 0 && exchange->toolbox.tools[STEP_SHELL]) {
        struct coder coder = {exchange};
        known_files_init(&coder.known, visible, &exchange->toolbox);
        target_files_init(&coder.targets, visible, exchange->settings, &coder.known);
        if (coder.known.empty_checksums < MISMATCHES_TO_GIVE_UP)
            work(&coder);
        target_files_clear(&coder.targets);
        known_files_clear(&coder.known);
    }
    if (!exchange_calls(exchange))
        coder_close(exchange);
}
