/* The reader of git's index, on indexes that git wrote. */
#include "base/file.h"
#include "base/process.h"
#include "feedback/checkpoint/tracked.h"

#include <setjmp.h>

#include <cmocka.h>

static char *root;

static char *random_path(GRand *random, const char *ending)
{
    GString *path = g_string_new(NULL);
    for (int depth = g_rand_int_range(random, 0, 4); depth >= 0; depth--) {
        g_autofree char *name =
            g_strnfill(g_rand_int_range(random, 1, 90), "a-0\xe9"[g_rand_int_range(random, 0, 4)]);
        g_string_append_printf(path, "%s%s", name, depth ? "/" : ending);
    }
    return g_string_free(path, false);
}

/* From version 3 on, one entry has the extended flags. */
static void write_index(int version, const GPtrArray *paths)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < paths->len; i++)
        g_string_append_printf(list, "100644 %040d\t%s\n", 1, (char *)paths->pdata[i]);
    g_autofree char *script = g_strdup_printf(
        "rm -rf .git && git init -q && git update-index --index-info && touch 0.new && "
        "{ test %d = 2 || git add -N 0.new; } && git update-index --index-version %d",
        version, version);
    const char *const environment[] = {"GIT_CONFIG_NOSYSTEM=1", NULL};
    const char *const argv[] = {"sh", "-c", script, NULL};
    g_autoptr(process_result) result =
        process_run(&(struct process_request){argv, root, environment, list->str}, NULL);
    assert_int_equal(result->status, 0);
}

static void survives_damage(GRand *random, const char *index)
{
    g_autoptr(GString) whole = file_read(index, 1 << 20, NULL);
    for (int round = 0; round < 100; round++) {
        int length = g_rand_int_range(random, 1, round % 2 ? 200 : whole->len);
        g_autofree char *bytes = g_memdup2(whole->str, length);
        for (int i = 0; i < round / 4; i++)
            bytes[g_rand_int_range(random, 0, length)] = g_rand_int(random);
        assert_true(g_file_set_contents_full(index, bytes, length, 0, 0600, NULL));
        struct tracked tracked;
        tracked_init(&tracked, root);
        assert_false(tracked_has(&tracked, "never tracked", false));
        tracked_clear(&tracked);
    }
}

static void reads_every_version(G_GNUC_UNUSED void **state)
{
    for (int version = 2; version <= 4; version++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(version);
        g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
        for (int i = 0; i < 200; i++)
            g_ptr_array_add(paths, random_path(random, ".c"));
        write_index(version, paths);

        struct tracked tracked;
        tracked_init(&tracked, root);
        for (guint i = 0; i < paths->len; i++) {
            const char *path = paths->pdata[i];
            g_autofree char *folder = g_path_get_dirname(path), *other = random_path(random, ".");
            assert_true(tracked_has(&tracked, path, false));
            assert_false(tracked_has(&tracked, path, true));
            assert_int_equal(tracked_has(&tracked, folder, true), strchr(path, '/') != NULL);
            assert_false(tracked_has(&tracked, folder, false));
            assert_false(tracked_has(&tracked, other, false));
        }
        survives_damage(random, tracked.path);
        tracked_clear(&tracked);
    }
}

int main(void)
{
    root = g_dir_make_tmp("tracked-XXXXXX", NULL);
    const struct CMUnitTest tests[] = {cmocka_unit_test(reads_every_version)};
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    file_remove_tree(root);
    g_free(root);
    return failures;
}
