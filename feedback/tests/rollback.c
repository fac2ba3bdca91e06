#include "feedback/tests/rollback.h"

#include "base/secret.h"
#include "feedback/checkpoint/checkpoints.h"
#include "feedback/tests/notes.h"

enum { DIFF_SHOWN = 2000 };

bool roll_back(struct selection *selection, struct hook_event *event, const char *why)
{
    const struct test_site *site = &selection->site;
    g_autofree char *diff = checkpoints_diff(site->checkpoints, "green", NULL, false, NULL);
    if (diff && !*diff)
        return false;
    g_autoptr(GError) error = NULL;
    g_autofree char *report =
        checkpoints_rollback(site->checkpoints, "green", RESTORE_FILES, &error);
    if (!report) {
        history_warn(site->history, "Nothing was rolled back: %s", error->message);
        return false;
    }
    g_autofree char *valid = g_utf8_make_valid(diff ? diff : "", -1);
    g_autofree char *tried = secret_clip(valid, DIFF_SHOWN);
    history_notice(site->history, "%s", report);
    hook_note(event,
              "%s, so the files were rolled back to the last state in which the tests passed.\n%s\n"
              "This is what had been tried, and is now undone. Do not repeat it, and read "
              "files again before you edit them.\n%s",
              why, g_strchomp(report), tried);
    suite_foreach (suite, selection)
        if (suite_takes_part(suite) && selection_run(selection, suite, RUN_USUAL) &&
            suite_is_red(suite)) /* the user's changes were kept */
            note_run(suite, event, true);
    return true;
}

bool break_regression_loop(struct selection *selection, struct test_suite *suite,
                           struct hook_event *event, bool may)
{
    if (!suite->known->looping)
        return false;
    g_autofree char *why =
        g_strdup_printf("%s has broken for the third time", suite->known->looping);
    test_history_forget_relapses(suite->known);
    if (may && roll_back(selection, event, why))
        return true;
    hook_note(event, "%s. Your fixes undo each other: find one change that meets both needs.", why);
    return false;
}
