/* A daemon leaves its parent, its session and often its environment behind, but it keeps its
 * resource limits. So the mark is the limit on file locks, which Linux has ignored since 2.4. */
#include "tools/shell/exec/process_tree.h"

#include "base/file.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

enum { FIRST_MARK = 1 << 30, STAT_LIMIT = 4096 };

void process_tree_adopt_orphans(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

void process_tree_mark(int id)
{
    struct rlimit limit;
    getrlimit(RLIMIT_LOCKS, &limit);
    limit.rlim_cur = FIRST_MARK + id;
    setrlimit(RLIMIT_LOCKS, &limit);
}

static bool belongs(GPid pid, const struct process_tree *tree)
{
    struct rlimit limit;
    if (!tree->id)
        return true;
    if (prlimit(pid, RLIMIT_LOCKS, NULL, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY &&
        limit.rlim_cur > FIRST_MARK)
        return limit.rlim_cur == (rlim_t)FIRST_MARK + tree->id;
    return getsid(pid) == tree->leader;
}

/* 0 at the end. */
static GPid next_process(GDir *processes)
{
    for (const char *name; processes && (name = g_dir_read_name(processes));)
        if (g_ascii_isdigit(*name))
            return strtol(name, NULL, 10);
    return 0;
}

static GPid parent_of(GPid pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", pid);
    g_autoptr(GString) stat = file_read(path, STAT_LIMIT, NULL);
    const char *end = stat ? strrchr(stat->str, ')') : NULL; /* "PID (NAME) S PARENT" */
    return end ? strtol(end + strlen(") S "), NULL, 10) : 0;
}

bool process_tree_lives(const struct process_tree *tree, GPid supervisor)
{
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    for (GPid pid; (pid = next_process(processes));)
        if (belongs(pid, tree) && parent_of(pid) == supervisor)
            return true;
    return false;
}

struct relation {
    GPid pid, parent;
};

static GArray *read_relations(void)
{
    GArray *relations = g_array_new(false, false, sizeof(struct relation));
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    for (GPid pid; (pid = next_process(processes));)
        g_array_append_vals(relations, &(struct relation){pid, parent_of(pid)}, 1);
    return relations;
}

GArray *process_tree_members(const struct process_tree *tree, GPid supervisor)
{
    GArray *members = g_array_new(false, false, sizeof(GPid));
    g_autoptr(GArray) relations = read_relations();
    const struct relation *all = (struct relation *)relations->data;
    for (guint i = 0; i < relations->len; i++)
        if (all[i].parent == supervisor && belongs(all[i].pid, tree))
            g_array_append_val(members, all[i].pid);
    for (guint known = 0; known < MIN(members->len, relations->len); known++)
        for (guint i = 0; i < relations->len; i++)
            if (all[i].parent == g_array_index(members, GPid, known))
                g_array_append_val(members, all[i].pid);
    return members;
}
