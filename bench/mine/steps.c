/* Which commits are steps.
 *
 * A commit's tests are tried on the code of the previous step, not on that of its parent, because
 * that is what an agent will have. So a change that no test shows is folded into the next step, and
 * tests that arrive after their code still make one.
 *
 * A test that turns out to be flaky may be all that an earlier step rested on. The choice is then
 * made again, which costs little because runs are remembered. */
#include "base/error.h"
#include "base/text.h"
#include "bench/mine/miner.h"
#include "bench/tasks/task.h"

enum {
    MENDING_COMMITS = 5, /* a test that passes again within so many was broken by mistake */
    SUBJECT_WIDTH = 60,
};

struct search {
    struct miner *miner;
    guint start;
    struct commit *previous; /* the last step's commit, or the start */
    const struct suite_run *obligations;
    bool found_flaky;
    guint announced; /* the last commit that was printed */
};

static const struct suite_run *own_run(struct miner *self, guint index, int number, GError **error)
{
    struct commit *commit = self->range->commits->pdata[index];
    return suite_run_get(self, commit, commit, number, error);
}

/* The tests that pass `after` and in none of the runs `before`. */
static int count_gained(const struct miner *self, const GPtrArray *before,
                        const struct suite_run *after)
{
    int gained = 0;
    for (guint test = 0; test < self->tests->len; test++) {
        bool is_new = suite_run_proves(self, after, test);
        for (guint i = 0; is_new && i < before->len; i++)
            is_new = !suite_run_passed(before->pdata[i], test);
        gained += is_new;
    }
    return gained;
}

/* Whether an obligation fails `now` but passes `later`. Without `later`, whether one fails now. */
static bool has_lapsed(const struct search *search, const struct suite_run *now,
                       const struct suite_run *later)
{
    for (guint test = 0; test < search->miner->tests->len; test++)
        if (suite_run_proves(search->miner, search->obligations, test) &&
            !suite_run_passed(now, test) && (!later || suite_run_passed(later, test)))
            return true;
    return false;
}

/* A commit that breaks an obligation by mistake is no step: it is folded into the one that mends
 * it. What stays broken, or is deleted, is taken as meant. */
static bool find_mistake(const struct search *search, guint index, const struct suite_run *now,
                         bool *is_unfit, GError **error)
{
    guint end = MIN(index + 1 + MENDING_COMMITS, search->miner->range->commits->len);
    for (guint i = index + 1; i < end && !*is_unfit && has_lapsed(search, now, NULL); i++) {
        const struct suite_run *later = own_run(search->miner, i, 0, error);
        if (!later)
            return false;
        *is_unfit = has_lapsed(search, now, later);
    }
    return true;
}

/* A run that names no pass at all does not show which test is to blame, so its commit is unfit. */
static bool find_flaky(struct search *search, guint index, const struct suite_run *first,
                       bool *is_unfit, GError **error)
{
    struct miner *self = search->miner;
    for (int number = 1; number < self->options->repeats && !*is_unfit; number++) {
        const struct suite_run *again = own_run(self, index, number, error);
        if (!again)
            return false;
        *is_unfit = again->pass_count == 0;
        for (guint test = 0; test < self->tests->len && !*is_unfit; test++) {
            struct known_test *known = self->tests->pdata[test];
            if (!known->flaky && suite_run_passed(first, test) != suite_run_passed(again, test))
                known->flaky = search->found_flaky = true;
        }
    }
    return true;
}

/* Adds runs of the commit's tests on the previous step's code, until there are `count`. */
static bool try_before(const struct search *search, struct commit *commit, GPtrArray *before,
                       int count, GError **error)
{
    for (int number = (int)before->len; number < count; number++) {
        const struct suite_run *run =
            suite_run_get(search->miner, search->previous, commit, number, error);
        if (!run)
            return false;
        g_ptr_array_add(before, (void *)run);
        if (run->timed_out)
            break;
    }
    return true;
}

/* Leaves `step->gained` at 0 if the commit is no step. The cheapest reasons come first. */
static bool examine(struct search *search, guint index, struct mined_step *step, GError **error)
{
    struct miner *self = search->miner;
    struct commit *commit = self->range->commits->pdata[index];
    g_autoptr(GPtrArray) before = g_ptr_array_new();
    if (!range_checksum(self->range, commit, error))
        return false;
    if (text_equal(commit->code_checksum, search->previous->code_checksum))
        return true;
    if (!try_before(search, commit, before, 1, error))
        return false;
    const struct suite_run *first = before->pdata[0];
    if (first->green)
        return true;

    const struct suite_run *after = own_run(self, index, 0, error);
    if (!after || count_gained(self, before, after) == 0)
        return after;
    bool is_unfit = false;
    if (!find_flaky(search, index, after, &is_unfit, error) ||
        !find_mistake(search, index, after, &is_unfit, error) ||
        (!is_unfit && !first->timed_out &&
         !try_before(search, commit, before, self->options->repeats, error)))
        return false;
    *step = (struct mined_step){search->previous, commit, after,
                                is_unfit ? 0 : count_gained(self, before, after)};
    return true;
}

static void announce(struct search *search, guint index, const struct mined_step *step)
{
    if (index <= search->announced)
        return;
    search->announced = index;
    const struct commit_range *commits = search->miner->range;
    const char *const words[] = {"log", "-1", "--format=%h %s", step->commit->id, NULL};
    g_autofree char *subject = range_git(commits, words, NULL);
    g_autofree char *safe = text_for_terminal(subject ?: step->commit->id);
    g_autofree char *line = text_one_line(safe, SUBJECT_WIDTH);
    printf("[%u/%u] %s (%d to pass)\n", index, commits->commits->len - 1, line, step->gained);
    fflush(stdout);
}

static bool search_once(struct search *search, GError **error)
{
    struct miner *self = search->miner;
    GPtrArray *commits = self->range->commits;
    g_array_set_size(self->steps, 0);
    search->found_flaky = false;
    search->previous = commits->pdata[search->start];
    search->obligations = own_run(self, search->start, 0, error);
    if (!search->obligations)
        return false;
    for (guint i = search->start + 1; i < commits->len && self->steps->len < TURNS_LIMIT; i++) {
        struct mined_step step = {0};
        if (!examine(search, i, &step, error))
            return false;
        if (step.gained == 0)
            continue;
        g_array_append_val(self->steps, step);
        announce(search, i, &step);
        search->previous = commits->pdata[i];
        search->obligations = step.run;
    }
    return true;
}

/* Fails early if the command names a passing test at neither end of the range. */
static bool check_command(struct miner *self, GError **error)
{
    const struct suite_run *run = own_run(self, 0, 0, error);
    if (run && run->pass_count == 0)
        run = own_run(self, self->range->commits->len - 1, 0, error);
    if (!run || run->pass_count > 0)
        return run;
    const char *cure =
        run->timed_out ? "Raise --timeout"
        : run->hides_passes || run->green
            ? "Have it name each test, as with -v, or print TAP or JUnit XML"
            : "It runs in a sandbox, on tracked files alone: show it what else it needs with "
              "--mount, --env or --network";
    return error_set(error,
                     "the test command names no passing test at either end of the range. %s. At "
                     "the last commit it printed:\n%s",
                     cure, run->output);
}

/* Old commits may have tests that today's toolchain cannot run. An agent cannot be asked for all of
 * those as one step, so the task starts after them. A start with no tests yet is fine. */
static bool find_start(struct search *search, GError **error)
{
    const struct commit_range *commits = search->miner->range;
    g_autoptr(GTree) tests = range_files(commits, commits->commits->pdata[0], FILES_TESTS, error);
    if (!tests || g_tree_nnodes(tests) == 0)
        return tests;
    const struct suite_run *run = NULL;
    while ((run = own_run(search->miner, search->start, 0, error)) && run->pass_count == 0)
        search->start++;
    if (run && search->start > 0)
        printf("[%u/%u] The task starts here: no test passes at an earlier commit.\n",
               search->start, commits->commits->len - 1);
    return run;
}

bool steps_choose(struct miner *self, GError **error)
{
    struct search search = {.miner = self};
    if (!check_command(self, error) || !find_start(&search, error))
        return false;
    do {
        if (!search_once(&search, error))
            return false;
    } while (search.found_flaky);
    return self->steps->len > 0 ||
           error_set(error, "no commit in the range makes a failing test pass. Give a longer "
                            "--range, or --test-files if the tests have unusual paths; and see "
                            "that they do not use an installed copy of the project");
}
