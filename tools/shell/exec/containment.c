/* Landlock does most of the work. Its signal scope lets a process signal its own domain alone,
 * so all commands share one, held by the supervisor's spawning thread: a later command can stop
 * an earlier one's server, and neither can touch the supervisor's main thread. A seccomp filter
 * shields the spawning thread itself, and is what guards the agent on older kernels. */
#include "tools/shell/exec/containment.h"

const char *containment_describe(enum containment level)
{
    static const char *const texts[] = {
        [CONTAIN_NOTHING] = "none: only the command policy and the file tools' limits hold",
        [CONTAIN_GUARD] = "guard: commands cannot signal Stamina, but can write anywhere and "
                          "signal other programs (Landlock of Linux 6.12 would stop both)",
        [CONTAIN_WRITES] = "writes: commands write only to the allowed folders and cannot signal "
                           "Stamina, but can signal other programs (Linux 6.12 would stop that)",
        [CONTAIN_FULL] = "full: commands write only to the allowed folders and signal only what "
                         "they started",
    };
    return texts[level];
}

#if defined(__x86_64__) || defined(__aarch64__)

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/audit.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef __x86_64__
#define ARCHITECTURE AUDIT_ARCH_X86_64
#else
#define ARCHITECTURE AUDIT_ARCH_AARCH64
#endif

/* Newer than Debian 12's headers. */
enum { ABI_REFER = 2, ABI_TRUNCATE = 3, ABI_NETWORK = 4, ABI_SCOPE = 6 };
enum { ACCESS_REFER = 1 << 13, ACCESS_TRUNCATE = 1 << 14, NETWORK_TCP = 3, SCOPE_SIGNAL = 1 << 1 };
struct ruleset {
    guint64 files, network, scopes;
};

enum {
    ACCESS_WRITES = LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR |
                    LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_MAKE_DIR |
                    LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_SOCK |
                    LANDLOCK_ACCESS_FS_MAKE_FIFO | LANDLOCK_ACCESS_FS_MAKE_SYM | ACCESS_REFER,
    ACCESS_NEW_DEVICES = LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_BLOCK,
};

static const char devices[] = "/dev/{null,zero,full,random,urandom,tty,ptmx,pts,mqueue,dri,kfd,"
                              "kvm,nvidia*}";

static long landlock_abi(void)
{
    return syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

enum containment containment_probe(void)
{
    long abi = landlock_abi();
    if (syscall(SYS_seccomp, SECCOMP_GET_ACTION_AVAIL, 0, &(guint32){SECCOMP_RET_ERRNO}) < 0)
        return CONTAIN_NOTHING;
    /* The first ABI forbids every move between folders, which breaks ordinary work. */
    return abi >= ABI_SCOPE ? CONTAIN_FULL : abi >= ABI_REFER ? CONTAIN_WRITES : CONTAIN_GUARD;
}

void containment_hide_memory(void)
{
    prctl(PR_SET_DUMPABLE, 0);
}

static void allow(int ruleset, const char *path, guint64 access)
{
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        access &= LANDLOCK_ACCESS_FS_WRITE_FILE | ACCESS_TRUNCATE;
    struct landlock_path_beneath_attr rule = {access, open(path, O_PATH | O_CLOEXEC)};
    if (rule.parent_fd < 0)
        return;
    syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
    close(rule.parent_fd);
}

static bool enter_landlock(const char *const *writable, guint64 network, guint64 scopes)
{
    guint64 writes = ACCESS_WRITES | (landlock_abi() >= ABI_TRUNCATE ? ACCESS_TRUNCATE : 0);
    struct ruleset rules = {writes | ACCESS_NEW_DEVICES, network, scopes};
    int ruleset = syscall(SYS_landlock_create_ruleset, &rules, sizeof rules, 0);
    if (ruleset < 0)
        return false;
    for (; *writable; writable++)
        allow(ruleset, *writable, writes);
    glob_t found = {0};
    glob(devices, GLOB_BRACE, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        allow(ruleset, found.gl_pathv[i],
              writes & (LANDLOCK_ACCESS_FS_WRITE_FILE | ACCESS_TRUNCATE));
    globfree(&found);

    bool entered = syscall(SYS_landlock_restrict_self, ruleset, 0) == 0;
    close(ruleset);
    return entered;
}

/* Each of these lets root read any memory. With no_new_privs, exec does not bring them back. */
static bool drop_capabilities(void)
{
    static const int dropped[] = {CAP_SYS_ADMIN,  CAP_SYS_PTRACE, CAP_SYS_RAWIO,
                                  CAP_SYS_MODULE, CAP_PERFMON,    CAP_BPF};
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    if (syscall(SYS_capget, &header, sets) < 0)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(dropped); i++) {
        struct __user_cap_data_struct *set = &sets[CAP_TO_INDEX(dropped[i])];
        set->effective &= ~CAP_TO_MASK(dropped[i]);
        set->permitted &= ~CAP_TO_MASK(dropped[i]);
        set->inheritable &= ~CAP_TO_MASK(dropped[i]);
    }
    return syscall(SYS_capset, &header, sets) == 0;
}

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define IF_EQUAL(value, skip, otherwise) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, skip, otherwise)
#define RETURN(verdict) BPF_STMT(BPF_RET | BPF_K, verdict)

/* Refuses each call that signals, if its first argument names us, the agent or everyone. */
static bool guard_against_signals(GPid agent)
{
    struct sock_filter filter[] = {
        LOAD(arch),
        IF_EQUAL(ARCHITECTURE, 0, 7),
        LOAD(nr),
        IF_EQUAL(SYS_kill, 6, 0),
        IF_EQUAL(SYS_tkill, 5, 0),
        IF_EQUAL(SYS_tgkill, 4, 0),
        IF_EQUAL(SYS_rt_sigqueueinfo, 3, 0),
        IF_EQUAL(SYS_rt_tgsigqueueinfo, 2, 0),
        IF_EQUAL(SYS_pidfd_open, 1, 0),
        RETURN(SECCOMP_RET_ALLOW),
        LOAD(args[0]),
        IF_EQUAL(-1, 6, 0),
        IF_EQUAL(agent, 5, 0),
        IF_EQUAL(-MAX(getpgid(agent), 1), 4, 0),
        IF_EQUAL(getpid(), 3, 0),
        IF_EQUAL(-getpid(), 2, 0),
        IF_EQUAL(gettid(), 1, 0),
        RETURN(SECCOMP_RET_ALLOW),
        RETURN(SECCOMP_RET_ERRNO | EPERM),
    };
    struct sock_fprog program = {G_N_ELEMENTS(filter), filter};
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW,
                   &program) == 0;
}

bool containment_enter(enum containment level, const char *const *writable, GPid agent)
{
    if (level == CONTAIN_NOTHING)
        return true;
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && drop_capabilities() &&
           guard_against_signals(agent) &&
           (level < CONTAIN_WRITES ||
            enter_landlock(writable, 0, level == CONTAIN_FULL ? SCOPE_SIGNAL : 0));
}

bool containment_enter_read_only(const char *const *writable)
{
    return enter_landlock(writable, landlock_abi() >= ABI_NETWORK ? NETWORK_TCP : 0, 0);
}

#else

enum containment containment_probe(void)
{
    return CONTAIN_NOTHING;
}

void containment_hide_memory(void)
{
}

bool containment_enter(enum containment level, G_GNUC_UNUSED const char *const *writable,
                       G_GNUC_UNUSED GPid agent)
{
    return level == CONTAIN_NOTHING;
}

bool containment_enter_read_only(G_GNUC_UNUSED const char *const *writable)
{
    return false;
}

#endif
