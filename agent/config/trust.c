#include "agent/config/trust.h"

#include "agent/session/feature.h"
#include "base/file.h"
#include "base/front_matter.h"
#include "base/pattern.h"
#include "base/sort.h"
#include "base/text.h"
#include "tools/skills/skills.h"

enum { TRUST_VERSION = 1, FILE_LIMIT = 4 << 20, DEEPEST = 3, WIDEST_GAP = 16 };

_Static_assert((int)SKILL_DEPTH <= DEEPEST, "trust must cover all that is loaded");

char *trust_config_path(const struct workspace *workspace)
{
    g_auto(GStrv) folders = project_folders(workspace);
    for (char **folder = folders;; folder++) {
        g_autofree char *path = g_build_filename(*folder, ".stamina", "config.json", NULL);
        if (!folder[1] || g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
    }
}

static void add_if_present(GPtrArray *files, const char *root, const char *name)
{
    g_autofree char *path = g_build_filename(root, name, NULL);
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        g_ptr_array_add(files, g_strdup(name + strspn(name, "/")));
}

GPtrArray *trust_files(const struct workspace *workspace)
{
    GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *config = trust_config_path(workspace);
    add_if_present(files, workspace->root, config + strlen(workspace->root));
    for (const struct feature *const *feature = features; *feature; feature++)
        for (const char *const *name = (*feature)->project_files; name && *name; name++)
            add_if_present(files, workspace->root, *name);
    return files;
}

static GPtrArray *children_of(const char *path, int depth)
{
    g_autoptr(GDir) folder = depth < DEEPEST ? g_dir_open(path, 0, NULL) : NULL;
    GPtrArray *children = g_ptr_array_new_with_free_func(g_free);
    for (const char *child; folder && (child = g_dir_read_name(folder));)
        g_ptr_array_add(children, g_build_filename(path, child, NULL));
    sort_strings(children);
    return children;
}

/* The digest has `name` in place of the path. */
static void digest_path(GChecksum *sum, const char *path, const char *name, int depth)
{
    g_autoptr(GString) content = file_read(path, FILE_LIMIT, NULL);
    g_autofree char *label = g_strdup_printf("%s %zu", name, content ? content->len : 0);
    g_checksum_update(sum, (const guchar *)label, strlen(label) + 1);
    if (content)
        g_checksum_update(sum, (const guchar *)content->str, content->len);

    g_autoptr(GPtrArray) children = children_of(path, depth);
    for (guint i = 0; i < children->len; i++) {
        g_autofree char *inner = g_strconcat(name, (char *)children->pdata[i] + strlen(path), NULL);
        digest_path(sum, children->pdata[i], inner, depth + 1);
    }
}

static char *digest(const char *root, const GPtrArray *files)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    for (guint i = 0; i < files->len; i++) {
        g_autofree char *path = g_build_filename(root, files->pdata[i], NULL);
        digest_path(sum, path, path, 0);
    }
    return g_strdup(g_checksum_get_string(sum));
}

/* The caller's text of a skill or an agent, or NULL. */
static char *read_markdown(const char *path)
{
    return pattern_occurs("\\.md\\z", path) ? file_read_text(path, SKILL_LIMIT, NULL) : NULL;
}

static void digest_hooks(GChecksum *sum, const char *folder, int depth)
{
    g_autoptr(GPtrArray) children = children_of(folder, depth);
    for (guint i = 0; i < children->len; i++) {
        g_autofree char *text = read_markdown(children->pdata[i]);
        g_autoptr(cJSON) hooks = text ? front_matter_json(text, "hooks", NULL) : NULL;
        g_autofree char *printed = hooks ? json_print(hooks) : NULL;
        if (printed)
            g_checksum_update(sum, (const guchar *)printed, -1);
        digest_hooks(sum, children->pdata[i], depth + 1);
    }
}

/* Of what a sub-agent in `workspace` would run. To write a skill with no hooks changes nothing. */
static char *digest_for_subagents(const struct workspace *workspace)
{
    g_autoptr(GPtrArray) files = trust_files(workspace);
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    for (guint i = 0; i < files->len; i++) {
        g_autofree char *path = g_build_filename(workspace->root, files->pdata[i], NULL);
        if (g_file_test(path, G_FILE_TEST_IS_DIR))
            digest_hooks(sum, path, 0);
        else
            digest_path(sum, path, files->pdata[i], 0);
    }
    return g_strdup(g_checksum_get_string(sum));
}

static char *record_path(const struct workspace *workspace)
{
    g_autofree char *config = trust_config_path(workspace);
    g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, config, -1);
    g_autofree char *name = g_strdup_printf("trust/%.32s.json", sum);
    return state_path(name);
}

static bool store_digest(const struct workspace *workspace, const char *sum, GError **error)
{
    g_autofree char *path = record_path(workspace);
    g_autoptr(cJSON) record =
        json_object("version", json_number(TRUST_VERSION), "root", json_string(workspace->root),
                    "digest", json_string(sum), NULL);
    g_autofree char *text = json_print(record);
    return file_write(path, text, -1, 0600, error);
}

bool trust_store(const struct workspace *workspace, bool trusted, GError **error)
{
    g_autoptr(GPtrArray) files = trust_files(workspace);
    g_autofree char *sum = trusted ? digest(workspace->root, files) : NULL;
    return store_digest(workspace, sum, error);
}

/* White space is folded, so that none can push a line out of sight. */
static void append_folded(GString *out, const char *indent, char *text)
{
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        if (text_is_blank(line))
            continue;
        g_string_append(out, indent);
        size_t blanks = 0;
        for (const char *at = line; *at; at++) {
            blanks = g_ascii_isspace(*at) ? blanks + 1 : 0;
            if (blanks <= WIDEST_GAP)
                g_string_append_c(out, *at);
        }
        g_string_append_c(out, '\n');
    }
}

/* The names in a folder of skills or agents, each with what its files run and allow. */
static void append_entries(GString *out, const char *top, const char *folder, int depth)
{
    g_autoptr(GPtrArray) children = children_of(folder, depth);
    for (guint i = 0; i < children->len; i++) {
        const char *path = children->pdata[i];
        g_autofree char *text = read_markdown(path);
        g_autofree char *effects = skill_describe_effects(text ? text : "");
        g_autofree char *name = g_strdup(path_shorten(path, top));
        if (!depth || *effects)
            append_folded(out, "  ", name);
        append_folded(out, "    ", effects);
        append_entries(out, top, path, depth + 1);
    }
}

enum { TRUST_ALWAYS, TRUST_ONCE }; /* places among the choices */

static int ask(struct session *session, const GPtrArray *files)
{
    static const struct choice choices[] = {{'y', CHOICE_ALLOW_ALWAYS, "Yes, until they change"},
                                            {'o', CHOICE_ALLOW_ONCE, "Once"},
                                            {'n', CHOICE_REJECT, "No"},
                                            {0}};
    g_autoptr(GString) body = g_string_new(NULL);
    for (guint i = 0; i < files->len; i++) {
        g_autofree char *path = g_build_filename(session->workspace->root, files->pdata[i], NULL);
        g_string_append_printf(body, "%s\n", (char *)files->pdata[i]);
        g_autofree char *text = file_read_text(path, FILE_LIMIT, NULL);
        append_folded(body, "", text);
        append_entries(body, path, path, 0);
    }
    return session_ask(session, &(struct question){"Trust this project's settings? They can run "
                                                   "commands and choose where your key goes.",
                                                   body->str, NULL, choices});
}

bool trust_decide(struct session *session, bool may_ask)
{
    g_autoptr(GPtrArray) files = trust_files(session->workspace);
    session->trust_digest = digest_for_subagents(session->workspace);
    if (session->options->trust || !files->len)
        return session->options->trust;
    g_autofree char *sum = digest(session->workspace->root, files);
    g_autofree char *path = record_path(session->workspace);
    g_autoptr(cJSON) record = json_load(path, FILE_LIMIT, NULL);
    if (json_is(record, "digest", sum))
        return true;

    g_autoptr(GError) error = NULL;
    int answer = may_ask && !session->options->yes ? ask(session, files) : NO_ANSWER;
    if (answer == TRUST_ALWAYS && !store_digest(session->workspace, sum, &error))
        history_warn(session->history, "Trusted for this run only: %s", error->message);
    if (answer == TRUST_ALWAYS || answer == TRUST_ONCE)
        return true;
    g_ptr_array_add(files, NULL);
    g_autofree char *names = g_strjoinv(", ", (char **)files->pdata);
    history_warn(session->history,
                 "Ignoring %s: %s. Only its restrictions hold. After a look, pass --trust or run "
                 "`stamina trust`.",
                 names,
                 json_get(record, "digest") ? "changed since you trusted it" : "not trusted");
    return false;
}

bool trust_extends_to(const struct session *session, const struct workspace *workspace)
{
    g_autofree char *sum = session->trusted ? digest_for_subagents(workspace) : NULL;
    return sum && text_equal(sum, session->trust_digest);
}
