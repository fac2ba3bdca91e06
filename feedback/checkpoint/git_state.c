#include "feedback/checkpoint/git_state.h"

#include "base/git/query.h"
#include "base/text.h"

#define BRANCHES "refs/heads/"
#define TAGS "refs/tags/"
#define STASH "refs/stash"

enum { REF_DEPTH = 20 };

static bool add_stamp(struct stamp *sum, const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    struct stat status;
    if (lstat(path, &status) < 0)
        return false;
    struct stamp stamp = stamp_of(&status);
    *sum = (struct stamp){sum->inode * 31 + stamp.inode, sum->size + stamp.size,
                          sum->modified + stamp.modified, MAX(sum->changed, stamp.changed)};
    return S_ISDIR(status.st_mode);
}

/* Git writes a ref by a rename, which shows in the stamp of its folder. */
static void add_ref_folder(struct stamp *sum, const char *parent, const char *name, int depth,
                           struct watcher *watcher)
{
    g_autofree char *path = g_build_filename(parent, name, NULL);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    if (!folder)
        return;
    watcher_add(watcher, path, "");
    add_stamp(sum, parent, name);
    for (const char *inner; depth && (inner = g_dir_read_name(folder));)
        add_ref_folder(sum, path, inner, depth - 1, watcher);
}

struct stamp git_state_stamp(const struct repository *repository, struct watcher *watcher)
{
    struct stamp sum = {0};
    watcher_add(watcher, repository->own, "");
    watcher_add(watcher, repository->common, "");
    add_stamp(&sum, repository->own, "HEAD");
    add_stamp(&sum, repository->own, "index");
    add_stamp(&sum, repository->common, "packed-refs");
    add_stamp(&sum, repository->common, "config");
    add_ref_folder(&sum, repository->common, "reftable", 0, watcher);
    add_ref_folder(&sum, repository->common, "refs", 0, watcher);
    add_ref_folder(&sum, repository->common, BRANCHES, REF_DEPTH, watcher);
    add_ref_folder(&sum, repository->common, TAGS, REF_DEPTH, watcher);
    return sum;
}

/* The first line of git's answer, or NULL. */
static char *ask(const struct repository *repository, const char *const *arguments)
{
    g_autoptr(GString) answer = repository_query(repository, arguments);
    return answer && answer->len ? g_strndup(answer->str, strcspn(answer->str, "\n")) : NULL;
}

static void append_value_take(GString *out, const char *name, char *value)
{
    if (value)
        g_string_append_printf(out, "%s %s\n", value, name);
    g_free(value);
}

static char *read_head(const struct repository *repository)
{
    char *branch = ask(repository, (const char *[]){"symbolic-ref", "-q", "HEAD", NULL});
    return branch ? branch : ask(repository, (const char *[]){"rev-parse", "HEAD", NULL});
}

static char *digest_staged(const struct repository *repository)
{
    g_autoptr(GString) staged = repository_query(
        repository, (const char *[]){"diff-index", "--cached", "--raw", "HEAD", "--", NULL});
    return staged && staged->len
               ? g_compute_checksum_for_string(G_CHECKSUM_SHA1, staged->str, staged->len)
               : NULL;
}

/* Without the token that an address may hold. */
static char *read_origin(const struct repository *repository)
{
    g_autofree char *url = ask(repository, (const char *[]){"config", "remote.origin.url", NULL});
    if (!url || !g_str_has_prefix(url, "http"))
        return g_steal_pointer(&url);
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL);
    return uri ? g_uri_to_string_partial(uri, G_URI_HIDE_USERINFO | G_URI_HIDE_QUERY) : NULL;
}

bool git_state_read(const char *folder, GString *out)
{
    static const char *const list_refs[] = {
        "for-each-ref", "--format=%(objectname) %(refname)", BRANCHES, TAGS, STASH, NULL,
    };
    g_string_truncate(out, 0);
    g_autoptr(repository) repository = repository_at(folder);
    g_autoptr(GString) refs = repository ? repository_query(repository, list_refs) : NULL;
    if (!refs)
        return false;
    g_string_append(out, refs->str);
    append_value_take(out, "HEAD", read_head(repository));
    append_value_take(out, "staged", digest_staged(repository));
    append_value_take(out, "origin", read_origin(repository));
    if (!g_str_has_suffix(repository->own, "/.git"))
        append_value_take(out, "gitdir", g_strdup(repository->own));
    return true;
}

struct explainer {
    GHashTable *before, *after, *now; /* values by name */
    char *git;                        /* how a command for this repository starts */
    GPtrArray *sentences;
};

static GHashTable *parse(const char *state)
{
    GHashTable *values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_auto(GStrv) lines = g_strsplit(state ? state : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        const char *space = strrchr(*line, ' ');
        if (space)
            g_hash_table_insert(values, g_strdup(space + 1), g_strndup(*line, space - *line));
    }
    return values;
}

static char *quote(const char *word)
{
    bool is_plain = strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "/._-:@") == strlen(word);
    return is_plain ? g_strdup(word) : g_shell_quote(word);
}

/* A ref or an id as a user types it. */
static char *short_name(const char *ref)
{
    if (!g_str_has_prefix(ref, "refs/"))
        return g_strndup(ref, 12);
    const char *slash = strchr(ref + strlen("refs/"), '/');
    return quote(slash ? slash + 1 : ref);
}

static bool still_differs(const struct explainer *self, const char *name)
{
    const char *before = g_hash_table_lookup(self->before, name);
    return !text_equal(before, g_hash_table_lookup(self->after, name)) &&
           !text_equal(before, g_hash_table_lookup(self->now, name));
}

/* Takes both strings. */
static void say(const struct explainer *self, char *what, char *arguments)
{
    g_ptr_array_add(self->sentences,
                    g_strdup_printf("%s; to take that back: %s %s", what, self->git, arguments));
    g_free(what);
    g_free(arguments);
}

static void explain_ref(const struct explainer *self, const char *ref)
{
    const char *old = g_hash_table_lookup(self->before, ref);
    const char *new = g_hash_table_lookup(self->after, ref);
    const char *kind = g_str_has_prefix(ref, TAGS) ? "tag" : "branch";
    bool is_head = text_equal(ref, g_hash_table_lookup(self->now, "HEAD"));
    bool was_head = text_equal(ref, g_hash_table_lookup(self->before, "HEAD"));
    g_autofree char *name = short_name(ref);
    if (g_str_equal(ref, STASH) && old)
        say(self, g_strdup_printf("the stash was changed, and its top was %.12s", old),
            g_strdup_printf("stash store %.12s", old));
    else if (g_str_equal(ref, STASH))
        say(self, g_strdup_printf("changes were stashed"), g_strdup_printf("stash drop"));
    else if (!old && was_head)
        say(self, g_strdup_printf("the first commit, %.12s, was made on %s", new, name),
            g_strdup_printf("update-ref -d HEAD"));
    else if (!old)
        say(self, g_strdup_printf("the %s %s was created", kind, name),
            g_strdup_printf("%s %s %s", kind, *kind == 't' ? "-d" : "-D", name));
    else if (!new)
        say(self, g_strdup_printf("the %s %s was deleted", kind, name),
            g_strdup_printf("%s %s %.12s", kind, name, old));
    else if (!text_equal(new, g_hash_table_lookup(self->now, ref)))
        say(self,
            g_strdup_printf("%s was moved to commit %.12s, and has moved on since", name, new),
            g_strdup_printf("revert %.12s..%.12s", old, new));
    else
        say(self, g_strdup_printf("%s was moved from commit %.12s to commit %.12s", name, old, new),
            is_head ? g_strdup_printf("reset %.12s", old)
                    : g_strdup_printf("%s -f %s %.12s", kind, name, old));
}

/* The files are back already, so none of these commands may touch them. */
static void explain_head(const struct explainer *self)
{
    const char *old = g_hash_table_lookup(self->before, "HEAD");
    const char *new = g_hash_table_lookup(self->after, "HEAD");
    if (!old || !new)
        return;
    g_autofree char *from = short_name(old), *to = short_name(new), *ref = quote(old);
    say(self, g_strdup_printf("HEAD was moved from %s to %s", from, to),
        g_str_has_prefix(old, "refs/")
            ? g_strdup_printf("symbolic-ref HEAD %s && %s reset", ref, self->git)
            : g_strdup_printf("update-ref --no-deref HEAD %s && %s reset", from, self->git));
}

static void explain_changes(const struct explainer *self)
{
    guint said = self->sentences->len;
    if (still_differs(self, "HEAD"))
        explain_head(self);
    g_autoptr(GList) names = g_list_sort(
        g_list_concat(g_hash_table_get_keys(self->before), g_hash_table_get_keys(self->after)),
        (GCompareFunc)strcmp);
    for (GList *name = names; name; name = name->next)
        if (g_str_has_prefix(name->data, "refs/") && still_differs(self, name->data) &&
            !(name->next && g_str_equal(name->data, name->next->data)))
            explain_ref(self, name->data);
    if (said == self->sentences->len && still_differs(self, "staged") &&
        g_hash_table_contains(self->now, "staged"))
        say(self, g_strdup_printf("changes were staged"),
            g_strdup_printf(g_hash_table_contains(self->before, "staged") ? "reset --patch"
                                                                          : "reset"));
}

static char *explain_deletion(const struct explainer *self, const char *dot_git)
{
    const char *gitdir = g_hash_table_lookup(self->before, "gitdir");
    const char *origin = g_hash_table_lookup(self->before, "origin");
    if (gitdir) {
        g_autofree char *line = g_strconcat("gitdir: ", gitdir, NULL), *quoted = quote(line);
        return g_strdup_printf("it was deleted; to bring it back: echo %s >%s", quoted, dot_git);
    }
    if (!origin)
        return g_strdup_printf(
            "it was deleted with its commits, and had no origin to fetch them from; "
            "to start anew: %s init",
            self->git);
    g_autofree char *url = quote(origin);
    return g_strdup_printf("it was deleted with its commits; to get back those that were pushed: "
                           "%s init && %s remote add origin %s && %s fetch",
                           self->git, self->git, url, self->git);
}

void git_state_explain(const char *folder, const char *before, const char *after, const char *now,
                       GPtrArray *sentences)
{
    g_autofree char *top = quote(folder), *path = g_build_filename(folder, ".git", NULL);
    g_autofree char *git = *folder ? g_strdup_printf("git -C %s", top) : g_strdup_printf("git");
    g_autofree char *dot_git = quote(path);
    g_autoptr(GHashTable) old = parse(before), new = parse(after), present = parse(now);
    struct explainer self = {old, new, present, git, sentences};
    if (before && !after && !now)
        g_ptr_array_add(sentences, explain_deletion(&self, dot_git));
    else if (!before && after && now)
        g_ptr_array_add(
            sentences, g_strdup_printf("it was created; to take that back: rm -rf -- %s", dot_git));
    else if (before && *before && after && *after && now && *now)
        explain_changes(&self);
}
