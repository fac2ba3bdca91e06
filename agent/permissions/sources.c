#include "agent/permissions/sources.h"

#include "base/error.h"
#include "base/file.h"
#include "base/pattern.h"
#include "base/text.h"
#include "feedback/permissions/mode.h"

enum { FILE_LIMIT = 4 << 20 };

#define GUARD_WORDS "\\b(deny|ask|read-only|plan|review|PreToolUse|disabledMcpjsonServers)\\b"

static cJSON *loaded, *imported; /* settings by path */

/* A slip in `name` would drop the rules under it in silence. */
static bool check_spelling(const cJSON *object, const char *name, const char *path, GError **error)
{
    json_foreach (member, cJSON_IsObject(object) && !json_member(object, name) ? object : NULL)
        if (strlen(member->string) <= strlen(name) + 1 &&
            text_nearest(member->string, (const char *[]){name, NULL}))
            return error_set(error, "%s: \"%s\" is unknown; did you mean \"%s\"?", path,
                             member->string, name);
    return true;
}

static cJSON *read_settings(const char *path, GError **tolerated, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return json_object(NULL);
    g_autoptr(GError) fault = NULL;
    g_autofree char *text = file_read_text(path, FILE_LIMIT, &fault);
    g_autoptr(cJSON) settings = text ? json_load(path, FILE_LIMIT, &fault) : NULL;
    if (settings && !cJSON_IsObject(settings))
        error_set(&fault, "%s must hold a JSON object", path);
    if (!fault && check_spelling(settings, "permissions", path, &fault) &&
        check_spelling(json_get(settings, "permissions"), "deny", path, &fault))
        return g_steal_pointer(&settings);
    if (text && !pattern_occurs(GUARD_WORDS, text)) {
        if (!cJSON_IsObject(settings) && !text_is_blank(text))
            g_propagate_error(tolerated, g_steal_pointer(&fault));
        return cJSON_IsObject(settings) ? g_steal_pointer(&settings) : json_object(NULL);
    }
    error_set(error, "%s\nThat file may restrict what Stamina does, so it must be fixed first.",
              fault->message);
    return NULL;
}

cJSON *sources_load(const char *path, GError **tolerated, GError **error)
{
    if (json_member(imported, path))
        return json_copy(json_member(imported, path));
    cJSON *settings = read_settings(path, tolerated, error);
    loaded = loaded ? loaded : json_object(NULL);
    json_set(loaded, path, json_copy(settings));
    return settings;
}

cJSON *sources_export(const char *root, const char *new_root)
{
    cJSON *exported = json_object(NULL);
    json_foreach (file, loaded) {
        g_autofree char *moved = path_is_within(file->string, root)
                                     ? g_build_filename(new_root, file->string + strlen(root), NULL)
                                     : NULL;
        json_set(exported, file->string, json_copy(file));
        if (moved)
            json_set(exported, moved, json_copy(file));
    }
    return exported;
}

void sources_import(const cJSON *exported)
{
    cJSON_Delete(imported);
    imported = json_copy(exported);
}

static bool restrict_by(struct session *session, const cJSON *settings, const char *path,
                        GError **error)
{
    static const char *const lists[] = {"permissions.deny", "permissions.ask"};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        const cJSON *list = settings_get(settings, lists[i]);
        g_autofree char *rules = cJSON_IsString(list)          ? g_strdup(list->valuestring)
                                 : list && !cJSON_IsNull(list) ? json_print(list)
                                                               : NULL;
        g_autofree char *assignment = g_strconcat(lists[i], "=", rules, NULL);
        if (rules && !config_assign(session->config, assignment, path, error))
            return false;
    }
    const char *written = cJSON_GetStringValue(settings_get(settings, "permissions.mode"));
    g_autofree char *mode = written ? g_strstrip(g_ascii_strdown(written, -1)) : NULL;
    g_autofree char *assignment = g_strconcat("permissions.mode=", mode, NULL);
    return !mode || config_is_from_flag(session->config, "permissions.mode") ||
           mode_from_name(mode) >=
               mode_from_name(config_string(session->config, "permissions.mode")) ||
           config_assign(session->config, assignment, path, error);
}

static bool restrict_by_file(struct session *session, const char *path, GError **error)
{
    if (g_ptr_array_find_with_equal_func((GPtrArray *)config_files(session->config), path,
                                         g_str_equal, NULL))
        return true;
    g_autoptr(cJSON) settings = sources_load(path, NULL, error);
    const char *name = config_string(session->config, "profile");
    const cJSON *profile = json_member(json_get(settings, "profiles"),
                                       name ? name : json_get_text(settings, "profile"));
    return settings && restrict_by(session, settings, path, error) &&
           restrict_by(session, profile, path, error);
}

bool sources_restrict_config(struct session *session, GError **error)
{
    g_auto(GStrv) folders = project_folders(session->workspace);
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *path = g_build_filename(*folder, ".stamina", "config.json", NULL);
        if (!restrict_by_file(session, path, error))
            return false;
    }
    return true;
}

static bool add_claude_file(cJSON *files, const char *path, const char *folder, const char *anchor,
                            bool trusted, GError **error)
{
    cJSON *settings = sources_load(path, NULL, error);
    json_append(files, json_object("path", json_string(path), "folder", json_string(folder),
                                   "anchor", json_string(anchor), "trusted", json_bool(trusted),
                                   "settings", settings, NULL));
    return settings;
}

/* The user's own allow rules were given to another program, and trust covers the root's files. */
static bool add_claude_files(cJSON *files, const struct session *session, GError **error)
{
    const char *root = session->workspace->root, *moved = g_getenv("CLAUDE_CONFIG_DIR");
    g_autofree char *own = text_is_blank(moved)
                               ? g_build_filename(g_get_home_dir(), ".claude", NULL)
                               : g_strdup(moved);
    g_autofree char *own_path = g_build_filename(own, "settings.json", NULL);
    bool ok = add_claude_file(files, own_path, root, own, false, error);
    g_auto(GStrv) folders = project_folders(session->workspace);
    for (size_t i = 0; ok && folders[i]; i++) {
        const char *folder = folders[i];
        bool trusted = session->trusted && text_equal(folder, root);
        g_autofree char *shared = g_build_filename(folder, ".claude/settings.json", NULL);
        g_autofree char *local = g_build_filename(folder, ".claude/settings.local.json", NULL);
        ok = add_claude_file(files, shared, folder, folder, trusted, error) &&
             add_claude_file(files, local, folder, folder, trusted, error);
    }
    return ok;
}

const cJSON *sources_claude_settings(struct session *session, GError **error)
{
    if (session->claude_settings)
        return session->claude_settings;
    g_autoptr(cJSON) files = json_array(NULL);
    if (config_boolean(session->config, "permissions.import_claude") &&
        !add_claude_files(files, session, error))
        return NULL;
    return session->claude_settings =
               session_own(session, g_steal_pointer(&files), (GDestroyNotify)cJSON_Delete);
}
