/* Properties of the store: random trees restore exactly, and a kill at any write loses nothing. */
#include "base/file.h"
#include "context/log/sessions.h"
#include "feedback/checkpoint/checkpoints.h"

#include <fcntl.h>
#include <setjmp.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

static char *home, *root;
static struct history *session_log;
static struct checkpoints *subject;

static void start(guint kept)
{
    static int projects;
    root = g_strdup_printf("%s/project%d", home, ++projects);
    assert_int_equal(mkdir(root, 0755), 0);
    assert_int_equal(chdir(root), 0);
    session_log = history_new(root);
    subject =
        checkpoints_new(root, session_log, &(struct store_limits){1 << 20, 1 << 30, 0, 1000, kept});
}

static void finish(void)
{
    checkpoints_free(subject);
    history_free(session_log);
    g_free(root);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* One line for each path, made without any of the code under test. */
static void describe(GPtrArray *lines, const char *folder)
{
    g_autoptr(GDir) names = g_dir_open(folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(names));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        struct stat status;
        assert_int_equal(lstat(path, &status), 0);
        g_autofree char *content = g_file_read_link(path, NULL);
        g_autoptr(GString) bytes = S_ISREG(status.st_mode) ? file_read(path, 1 << 20, NULL) : NULL;
        if (bytes)
            content = g_compute_checksum_for_string(G_CHECKSUM_MD5, bytes->str, bytes->len);
        g_ptr_array_add(lines,
                        g_strdup_printf("%s %o %s", path, status.st_mode, content ? content : ""));
        if (S_ISDIR(status.st_mode))
            describe(lines, path);
    }
}

static char *picture(void)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    describe(lines, ".");
    g_ptr_array_sort(lines, compare_names);
    g_ptr_array_add(lines, NULL);
    return g_strjoinv("\n", (char **)lines->pdata);
}

#define PICK(random, choices) (choices)[g_rand_int_range(random, 0, G_N_ELEMENTS(choices))]

static void write_random(GRand *random, const char *path)
{
    static const int sizes[] = {0, 1, 15, 16, 16, 16, 2047, 2048, 70000};
    size_t size = PICK(random, sizes);
    g_autofree char *bytes = g_malloc0(size + 1);
    for (size_t i = 0; i < MIN(size, 64); i++)
        bytes[g_rand_int_range(random, 0, size)] = PICK(random, "ab\r\n\r\n\xff");
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, 0644);
    if (fd >= 0) {
        assert_true(file_write_fd(fd, bytes, size));
        close(fd);
    }
}

/* Few names, so that changes collide; and ones that git and the walk sort differently. */
static char *random_path(GRand *random)
{
    static const char *const names[] = {"a", "a.c", "a-", "a0", "B b", "\xff\n", "-\xc3\xa9"};
    GString *path = g_string_new(".");
    struct stat status;
    do
        g_string_append_printf(path, "/%s", PICK(random, names));
    while (lstat(path->str, &status) == 0 && S_ISDIR(status.st_mode) &&
           g_rand_int_range(random, 0, 4));
    return g_string_free(path, false);
}

/* A change that the file system refuses is just one change fewer. */
static void change_randomly(GRand *random, int count)
{
    static const mode_t modes[] = {0700, 0755, 0500, 0555, 0775, 02750, 01777, 0751};
    static const char *const targets[] = {"a", "..", "/nowhere", "a0/a"};
    while (count--) {
        g_autofree char *path = random_path(random), *other = random_path(random);
        int kind = g_rand_int_range(random, 0, 10);
        G_GNUC_UNUSED int refused = 0;
        if (kind >= 8 || (kind < 6 && g_rand_boolean(random)))
            file_remove_tree(path);
        if (kind < 3)
            write_random(random, path);
        else if (kind < 5)
            mkdir(path, 0755);
        else if (kind == 5)
            refused = symlink(PICK(random, targets), path);
        else if (kind == 6 && !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            chmod(path, PICK(random, modes));
        else if (kind <= 8)
            rename(other, path);
    }
}

static void take(enum checkpoint_kind kind)
{
    checkpoints_begin(subject, kind, "work");
    assert_non_null(checkpoints_wait(subject));
}

static void roll_back(int id, enum restore_flags flags, const char *expected)
{
    g_autofree char *name = g_strdup_printf("%d", id);
    g_autoptr(GError) error = NULL;
    g_free(checkpoints_rollback(subject, name, RESTORE_FILES | flags, &error));
    assert_string_equal(error ? error->message : "", "");
    g_autofree char *found = picture();
    assert_string_equal(found, expected);
}

static int last_id(void)
{
    g_autoptr(cJSON) list = checkpoints_list(subject, true, NULL);
    return json_get_int(cJSON_GetArrayItem(list, cJSON_GetArraySize(list) - 1), "id", 0);
}

static void random_trees_restore_exactly(G_GNUC_UNUSED void **state)
{
    enum { TURNS = 4 };
    const char *seeds = g_getenv("SEEDS");
    for (guint seed = 1; seed <= (seeds ? g_ascii_strtoull(seeds, NULL, 10) : 4); seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GPtrArray) pictures = g_ptr_array_new_with_free_func(g_free);
        int ends[TURNS + 1];
        start(1000);
        change_randomly(random, 60);
        g_ptr_array_add(pictures, picture());
        for (int turn = 1; turn <= TURNS; turn++) {
            if (seed % 2 && turn % 2) /* until stamps are trusted, so that folders are skipped */
                g_usleep(G_USEC_PER_SEC / 16);
            take(CHECKPOINT_BEFORE);
            checkpoints_command_starts(subject);
            change_randomly(random, 15);
            checkpoints_command_ended(subject);
            take(CHECKPOINT_AFTER);
            ends[turn] = last_id();
            g_ptr_array_add(pictures, picture());
        }
        for (int turn = TURNS; turn > 0; turn--) {
            g_free(checkpoints_rollback(subject, NULL, RESTORE_FILES, NULL));
            g_autofree char *found = picture();
            assert_string_equal(found, pictures->pdata[turn - 1]);
        }
        for (int i = 0; i < 3; i++) {
            int turn = g_rand_int_range(random, 1, TURNS + 1);
            roll_back(ends[turn], 0, pictures->pdata[turn]);
        }
        change_randomly(random, 15);
        g_autofree char *by_hand = picture();
        roll_back(1, RESTORE_FORCE, pictures->pdata[0]);
        roll_back(last_id() - 1, 0, by_hand);
        finish();
    }
}

static bool is_about_to_write(pid_t pid)
{
    static const unsigned long writes[] = {
        SYS_write,    SYS_pwrite64, SYS_renameat, SYS_renameat2,
        SYS_unlinkat, SYS_mkdirat,  SYS_fchmod,   SYS_symlinkat,
#ifdef SYS_rename
        SYS_rename,   SYS_unlink,
#endif
    };
    struct __ptrace_syscall_info call = {0};
    ptrace(PTRACE_GET_SYSCALL_INFO, pid, sizeof call, &call);
    for (size_t i = 0; call.op == PTRACE_SYSCALL_INFO_ENTRY && i < G_N_ELEMENTS(writes); i++)
        if (call.entry.nr == writes[i])
            return true;
    return false;
}

/* Runs `work` in a child, and kills it and its own child just before their Nth write.
 * False if there were not so many. */
static bool run_until_write(void (*work)(void), int count)
{
    pid_t worker = fork();
    if (worker == 0) {
        setpgid(0, 0);
        ptrace(PTRACE_TRACEME, 0, 0, 0);
        raise(SIGSTOP);
        work();
        _exit(0);
    }
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, __WALL)) > 0;) {
        if (!WIFSTOPPED(status))
            continue;
        assert_int_not_equal(WSTOPSIG(status), SIGSEGV);
        if (WSTOPSIG(status) == SIGSTOP)
            ptrace(PTRACE_SETOPTIONS, pid, 0, PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEFORK);
        if (is_about_to_write(pid) && --count == 0)
            kill(-worker, SIGKILL);
        else
            ptrace(PTRACE_SYSCALL, pid, 0, 0);
    }
    return count <= 0;
}

static void lay_out(bool second)
{
    file_remove_tree("turns");
    file_remove_tree(second ? "gone" : "new");
    assert_true(file_write("same", "same", -1, 0644, NULL));
    assert_true(file_write("edited", second ? "two" : "one", -1, 0644, NULL));
    assert_true(file_write(second ? "turns/folder" : "turns", "x", -1, 0600, NULL));
    assert_int_equal(symlink("same", second ? "new" : "gone"), 0);
}

static void end_turn(void)
{
    checkpoints_begin(subject, CHECKPOINT_AFTER, NULL);
    checkpoints_wait(subject);
}

/* Of the store's limit of 3, the sixth checkpoint sets off a pruning. */
static void a_killed_checkpoint_or_pruning_loses_nothing(G_GNUC_UNUSED void **state)
{
    int point = 0;
    for (bool killed = true; killed; finish()) {
        start(3);
        lay_out(false);
        g_autofree char *before = picture();
        for (int i = 0; i < 5; i++)
            take(CHECKPOINT_BEFORE);
        lay_out(true);
        g_autofree char *after = picture();
        killed = run_until_write(end_turn, ++point);

        roll_back(5, RESTORE_FORCE, before);
        roll_back(last_id() - 1, RESTORE_FORCE, after);
    }
    assert_true(point > 20);
}

static void undo(void)
{
    g_free(checkpoints_rollback(subject, NULL, RESTORE_FILES, NULL));
}

static void a_killed_restore_loses_nothing(G_GNUC_UNUSED void **state)
{
    int point = 0;
    for (bool killed = true; killed; finish()) {
        start(1000);
        lay_out(false);
        g_autofree char *before = picture();
        take(CHECKPOINT_BEFORE);
        checkpoints_command_starts(subject);
        lay_out(true);
        checkpoints_command_ended(subject);
        take(CHECKPOINT_AFTER);
        assert_true(file_write("mine", "in no checkpoint yet", -1, 0644, NULL));
        g_autofree char *mine = picture();
        killed = run_until_write(undo, ++point);

        g_autofree char *edited = file_read_text("edited", 10, NULL);
        assert_true(g_strv_contains((const char *[]){"one", "two", NULL}, edited));
        bool began = last_id() > 3;
        roll_back(1, RESTORE_FORCE, before);
        roll_back(began ? 5 : last_id() - 1, RESTORE_FORCE, mine);
    }
    assert_true(point > 20);
}

int main(void)
{
    if (access("/dev/shm", W_OK) == 0) /* where the many fsyncs cost nothing */
        g_setenv("TMPDIR", "/dev/shm", true);
    home = g_dir_make_tmp("checkpoints-XXXXXX", NULL);
    g_setenv("HOME", home, true);
    g_setenv("XDG_STATE_HOME", home, true);
    g_unsetenv("XDG_CONFIG_HOME");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_trees_restore_exactly),
        cmocka_unit_test(a_killed_checkpoint_or_pruning_loses_nothing),
        cmocka_unit_test(a_killed_restore_loses_nothing),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    file_remove_tree(home);
    g_free(home);
    return failures;
}
