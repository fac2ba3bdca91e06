#include "feedback/tests/work.h"

#include "base/pattern.h"
#include "feedback/tests/audit/roles.h"
#include "feedback/tests/packages.h"
#include "tools/shell/shell.h"

void work_reset(struct work *self)
{
    g_clear_pointer(&self->stamps, stamps_free);
    g_clear_pointer(&self->originals, originals_free);
    *self = (struct work){self->site};
}

const char *work_files(struct work *self)
{
    if (!self->stamps)
        self->stamps = stamps_take(self->site->root);
    return self->stamps->id;
}

static struct originals *open_originals(const struct work *self, bool resumes)
{
    g_autofree char *file =
        g_build_filename(history_folder(self->site->history), "original-tests", NULL);
    return originals_new(self->site->root, file, resumes);
}

static void save_originals(const struct work *self)
{
    g_autoptr(GError) error = NULL;
    if (self->originals && !originals_save(self->originals, &error))
        history_warn(self->site->history, "The original tests will not outlast this process: %s",
                     error->message);
}

/* A script that a command names, such as ./check, decides what the tests demand. */
static void include_scripts(struct work *self, const struct test_suite *suite)
{
    g_autoptr(GPtrArray) paths = paths_in_command(self->site, suite->command);
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        if (pattern_occurs("(?:test|check|verify)[^/]*$", path) &&
            g_file_test(path, G_FILE_TEST_IS_REGULAR))
            originals_include(self->originals, path + strlen(self->site->root) + 1);
    }
}

void work_keep_originals(struct work *self, const GPtrArray *suites)
{
    work_files(self);
    if (self->originals || self->changes)
        return;
    self->originals = open_originals(self, false);
    for (guint i = 0; i < suites->len; i++)
        include_scripts(self, suites->pdata[i]);
    originals_update(self->originals, self->stamps, BY_USER);
    save_originals(self);
}

void work_absorb(struct work *self, enum changed_by author)
{
    g_clear_pointer(&self->stamps, stamps_free);
    work_files(self);
    if (self->originals && originals_update(self->originals, self->stamps, author) &&
        author != BY_MODEL)
        save_originals(self);
}

void work_resume(struct work *self, enum changed_by author)
{
    self->originals = open_originals(self, true);
    self->changed_code = true;
    work_absorb(self, author);
}

bool work_look(struct work *self, GHashTable *folders)
{
    g_autofree char *jobs = shell_jobs(self->site->shell);
    bool by_model = self->in_batch || self->had_jobs;
    self->had_jobs = jobs;
    self->in_batch = false;
    g_autoptr(stamps) before = g_steal_pointer(&self->stamps);
    work_absorb(self, by_model ? BY_MODEL : BY_USER);

    g_autoptr(GPtrArray) paths = stamps_compare(before, self->stamps);
    self->changes += by_model && paths->len;
    for (guint i = 0; i < paths->len; i++) {
        bool is_test = file_role(paths->pdata[i]) == ROLE_TEST;
        self->changed_code |= by_model && !is_test;
        self->user_changed_tests |= !by_model && is_test;
        g_autofree char *path = g_build_filename(self->site->root, paths->pdata[i], NULL);
        if (by_model)
            g_hash_table_add(folders, g_path_get_dirname(path));
    }
    return paths->len;
}

GPtrArray *work_test_changes(const struct work *self)
{
    return self->originals ? originals_compare(self->originals) : test_changes_new();
}

void work_end(struct work *self, bool stays_open)
{
    if (stays_open && self->in_batch)
        work_absorb(self, BY_MODEL);
    if (stays_open)
        save_originals(self);
    else if (self->originals)
        originals_delete_file(self->originals);
}
