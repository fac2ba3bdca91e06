/* A `kill` is judged by where its targets come from. A search of the process table taints its
 * output, and the taint follows substitutions, pipes and variables. */
#include "tools/shell/policy/kill_policy.h"

#include "base/error.h"
#include "base/text.h"
#include "tools/shell/policy/command_parse.h"

enum { PART_SHOWN = 80 };

static const char by_name[] = "kills by name, which also hits processes that you did not start",
                  by_search[] = "kills whatever a search finds, which may include processes that "
                                "you did not start",
                  by_port[] = "kills whoever uses a port or a file, which may not be your process",
                  wholesale[] = "kills processes wholesale, Stamina and the user's among them",
                  harness[] = "signals a process that this session depends on";

/* Running totals over the parts before each, so that any range is judged at once. */
struct totals {
    guint tainted, computing, naming_kill;
};

struct flow {
    struct totals *before;
    GHashTable *variables; /* the tainted ones */
};

#define ANY_IN(flow, range, field)                                                                 \
    ((flow)->before[(range).end].field > (flow)->before[(range).first].field)

static bool has_word(const struct part *part, const char *words)
{
    for (guint i = 1; i < part->count; i++)
        if (word_in(part->words[i].text, words))
            return true;
    return false;
}

static bool has_flag(const struct part *part, char letter)
{
    for (guint i = 1; i < part->count; i++) {
        const char *word = part->words[i].text;
        if (word[0] == '-' && word[1] != '-' && strchr(word, letter))
            return true;
    }
    return false;
}

static bool uses_tainted_variable(const struct flow *flow, const char *text)
{
    while ((text = strchr(text, '$'))) {
        text += strspn(text, "${");
        g_autofree char *name = g_strndup(text, strspn(text, NAME_CHARACTERS));
        if (g_hash_table_contains(flow->variables, name))
            return true;
    }
    return false;
}

static bool is_tainted(const struct flow *flow, const struct word *word)
{
    return ANY_IN(flow, word->sources, tainted) ||
           (!word->literal &&
            (uses_tainted_variable(flow, word->text) || g_str_has_prefix(word->text, "/proc/[") ||
             g_str_has_prefix(word->text, "/proc/*")));
}

static bool has_tainted_word(const struct flow *flow, const struct part *part)
{
    for (guint i = 0; i < part->count; i++)
        if (is_tainted(flow, &part->words[i]))
            return true;
    return false;
}

/* Whether pgrep or pkill picks by a pid file, or by a given parent, group or session. */
static bool picks_by_id(const struct part *part)
{
    for (guint i = 1; i + 1 < part->count; i++)
        if (word_in(part->words[i].text, "-P -g -s -F --parent --pgroup --session --pidfile"))
            return !word_in(part->words[i + 1].text, "1 $PPID ${PPID}") && !has_word(part, "-v");
    return false;
}

static bool is_search(const struct part *part)
{
    if (part_runs(part, "pgrep"))
        return !picks_by_id(part);
    if (part_runs(part, "ps"))
        return !has_word(part, "-p --pid --ppid") &&
               !(part->count == 4 && has_word(part, "-o") && has_word(part, "pgid= sid="));
    return part_runs(part, "pidof lsof fuser ss netstat top pstree jps") ||
           (part_runs(part, "ls find") && has_word(part, "/proc /proc/"));
}

static void taint_variable(struct flow *flow, const char *text, bool tainted)
{
    if (tainted)
        g_hash_table_add(flow->variables, g_strndup(text, strspn(text, NAME_CHARACTERS)));
}

static void follow(struct flow *flow, const struct part *part, guint index)
{
    bool tainted = is_search(part) || has_tainted_word(flow, part);
    if (part->kind == PART_ASSIGNMENT)
        taint_variable(flow, part->words[0].text, tainted);
    for (guint i = 1; part_runs(part, "read mapfile readarray") && i < part->count; i++)
        taint_variable(flow, part->words[i].text, ANY_IN(flow, part->input, tainted));

    g_autofree char *text = part_text(part, 0);
    struct totals *next = &flow->before[index + 1];
    *next = flow->before[index];
    next->tainted += tainted;
    next->computing += part->kind == PART_COMMAND && !part_runs(part, "cat echo printf jobs");
    next->naming_kill += strstr(text, "kill ") != NULL;
}

static const char *judge_target(const struct flow *flow, const struct word *target)
{
    if (is_tainted(flow, target))
        return by_search;
    if (g_str_equal(target->text, "-1") || g_str_has_prefix(target->text, "$(seq ") ||
        (target->text[0] == '{' && strstr(target->text, "..")))
        return wholesale;
    return word_in(target->text, "1 $PPID ${PPID} -$PPID") ? harness : NULL;
}

static const char *judge_kill(const struct flow *flow, const struct part *part)
{
    const char *option = part->count > 1 ? part->words[1].text : "";
    bool valued = word_in(option, "-s -n --signal") && part->count > 2;
    if (word_in(option, "-0 -l -L --list") || (valued && g_str_equal(part->words[2].text, "0")))
        return NULL;
    if (part->by_xargs &&
        (ANY_IN(flow, part->input, tainted) || ANY_IN(flow, part->input, computing)))
        return by_search;

    /* The first word with a dash is the signal, unless nothing follows it. */
    bool signal_first = *option == '-' && (part->count > 2 || part->by_xargs);
    for (guint i = valued ? 3 : signal_first ? 2 : 1; i < part->count; i++) {
        const char *fault = judge_target(flow, &part->words[i]);
        if (fault)
            return fault;
    }
    return NULL;
}

/* As in `ps | awk '{print "kill " $1}' | sh`, or the same with awk's system(). */
static bool runs_generated_kill(const struct flow *flow, const struct part *part)
{
    if (!ANY_IN(flow, part->input, tainted))
        return false;
    if (part_runs(part, "sh bash"))
        return part->count == 1 && ANY_IN(flow, part->input, naming_kill);
    g_autofree char *text = part_text(part, 1);
    return part_runs(part, "awk gawk") && strstr(text, "system(") && strstr(text, "kill ");
}

static const char *judge(const struct flow *flow, const struct part *part)
{
    if (part->count == 2 && has_word(part, "--help --version -V -l"))
        return NULL;
    if (part_runs(part, "kill"))
        return judge_kill(flow, part);
    if (part_runs(part, "pkill") && picks_by_id(part))
        return has_tainted_word(flow, part) ? by_search : NULL;
    if (part_runs(part, "pkill killall skill fkill"))
        return has_word(part, "-0") ? NULL : by_name;
    if (part_runs(part, "kill-port killport") ||
        (part_runs(part, "fuser") && (has_flag(part, 'k') || has_word(part, "--kill"))))
        return by_port;
    if (part_runs(part, "killall5"))
        return wholesale;
    return runs_generated_kill(flow, part) ? by_search : NULL;
}

bool kill_policy_allows(const char *command, GError **error)
{
    g_autoptr(parsed_command) parsed = command_parse(command, error);
    if (!parsed)
        return false;
    g_autofree struct totals *before = g_new0(struct totals, parsed->parts->len + 1);
    g_autoptr(GHashTable) variables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct flow flow = {before, variables};
    for (guint i = 0; i < parsed->parts->len; i++) {
        const struct part *part = command_part(parsed, i);
        const char *fault = judge(&flow, part);
        if (fault) {
            g_autofree char *text = part_text(part, 0);
            g_autofree char *brief = text_one_line(text, PART_SHOWN);
            return error_set_code(error, ERROR_DENIED, "`%s` %s", brief, fault);
        }
        follow(&flow, part, i);
    }
    return true;
}
