#include "bench/runner/agent.h"

#include "base/error.h"
#include "base/file.h"
#include "base/pattern.h"
#include "base/process.h"
#include "base/text.h"
#include "bench/sandbox/sandbox.h"

enum { AGENT_FORMAT = 1, AGENT_FILE_LIMIT = 1 << 20 };

static const struct {
    const char *name, *text;
} built_in[] = {
#include "bench/agents/all.inc"
};

static bool is_list_of(const cJSON *json, cJSON_bool (*is_item)(const cJSON *))
{
    json_foreach (item, json)
        if (!is_item(item))
            return false;
    return true;
}

static cJSON_bool is_words(const cJSON *json)
{
    return cJSON_IsArray(json) && is_list_of(json, cJSON_IsString);
}

static cJSON_bool is_command(const cJSON *json)
{
    return is_words(json) && json_first(json);
}

static cJSON_bool is_numbers(const cJSON *json)
{
    return cJSON_IsArray(json) && is_list_of(json, cJSON_IsNumber);
}

static cJSON_bool is_variables(const cJSON *json)
{
    return cJSON_IsObject(json) && is_list_of(json, cJSON_IsString);
}

static cJSON_bool is_content(const cJSON *json)
{
    return cJSON_IsString(json) || cJSON_IsObject(json) || is_words(json);
}

static cJSON_bool is_files(const cJSON *json)
{
    return cJSON_IsObject(json) && is_list_of(json, is_content);
}

static const struct member {
    const char *key, *shape;
    cJSON_bool (*has_shape)(const cJSON *);
    bool required;
} members[] = {
    {"version", "the number 1", cJSON_IsNumber, true},
    {"first", "a list of words: the command for the first request", is_command, true},
    {"next", "a list of words: the command for later requests", is_command, true},
    {"undo", "a list of words: the command that takes back a turn", is_command},
    {"description", "a string", cJSON_IsString},
    {"stdin", "a text, a list of lines or a JSON object", is_content},
    {"env", "an object of strings", is_variables},
    {"files", "an object of texts, lists of lines or JSON objects", is_files},
    {"mounts", "a list of paths", is_words},
    {"finished", "a list of exit statuses", is_numbers},
};

static bool check(const cJSON *agent, GError **error)
{
    const char *keys[G_N_ELEMENTS(members) + 1] = {0};
    if (!cJSON_IsObject(agent) || json_get_int(agent, "version", 0) != AGENT_FORMAT)
        return error_set(error, "expected an object with \"version\": %d", AGENT_FORMAT);
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++) {
        const cJSON *value = json_member(agent, members[i].key);
        keys[i] = members[i].key;
        if (value ? !members[i].has_shape(value) : members[i].required)
            return error_set(error, "\"%s\" must be %s", members[i].key, members[i].shape);
    }
    json_foreach (value, agent) {
        g_autofree char *known = g_strjoinv(", ", (char **)keys);
        if (!g_strv_contains(keys, value->string))
            return error_set(error, "\"%s\" is none of %s", value->string, known);
    }
    return true;
}

static cJSON *load_file(const char *path, GError **error)
{
    g_autoptr(cJSON) agent = json_load(path, AGENT_FILE_LIMIT, error);
    if (!agent)
        return NULL;
    if (!check(agent, error)) {
        g_prefix_error(error, "%s: ", path);
        return NULL;
    }
    g_autofree char *absolute = path_from_user(path), *name = g_path_get_basename(path);
    if (g_str_has_suffix(name, ".json"))
        *strrchr(name, '.') = '\0';
    json_set(agent, "name", json_string(name));
    json_set(agent, "folder", json_string_take(g_path_get_dirname(absolute)));
    return g_steal_pointer(&agent);
}

cJSON *agent_load(const char *name, GError **error)
{
    g_autofree char *own =
        g_strdup_printf("%s/stamina/agents/%s.json", g_get_user_config_dir(), name);
    if (strchr(name, '/') || g_str_has_suffix(name, ".json"))
        return load_file(name, error);
    if (g_file_test(own, G_FILE_TEST_EXISTS))
        return load_file(own, error);

    g_autoptr(GString) names = g_string_new("oracle, nop, ");
    for (size_t i = 0; i < G_N_ELEMENTS(built_in); i++) {
        g_string_append_printf(names, "%s, ", built_in[i].name);
        if (g_ascii_strcasecmp(name, built_in[i].name) != 0)
            continue;
        g_autoptr(cJSON) agent = json_parse_relaxed(built_in[i].text, error);
        if (!agent || !check(agent, error))
            return NULL;
        json_set(agent, "name", json_string(built_in[i].name));
        return g_steal_pointer(&agent);
    }
    error_set(error, "there is no agent \"%s\": give %sor the path of an agent file, or write %s",
              name, names->str, own);
    return NULL;
}

char *agent_word(const cJSON *value)
{
    return cJSON_IsString(value) ? g_strdup(value->valuestring) : json_print(value);
}

static bool append_value(GString *out, const char *name, const cJSON *values, GError **error)
{
    const cJSON *value = json_member(values, name);
    if (!value)
        return error_set(error, "the agent's file uses {{%s}}, which has no value", name);
    g_autofree char *word = agent_word(value);
    g_string_append(out, word);
    return true;
}

/* In one pass, so that braces in a prompt stay as they are. */
static cJSON *expand_string(const char *text, const cJSON *values, GError **error)
{
    if (!strstr(text, "{{"))
        return json_string(text);
    g_autoptr(pattern) placeholder = pattern_new("\\{\\{([a-z_]+)\\}\\}", 0, NULL);
    g_autoptr(GString) out = g_string_new(NULL);
    size_t done = 0, start = 0, end = 0;
    for (; pattern_next(placeholder, text, -1, &start, &end); done = end) {
        g_autofree char *name = pattern_group(placeholder, 1);
        if (start == 0 && !text[end] && json_member(values, name))
            return json_copy(json_member(values, name));
        g_string_append_len(out, text + done, (gssize)(start - done));
        if (!append_value(out, name, values, error))
            return NULL;
    }
    return json_string(g_string_append(out, text + done)->str);
}

cJSON *agent_expand(const cJSON *json, const cJSON *values, GError **error)
{
    if (cJSON_IsString(json))
        return expand_string(json->valuestring, values, error);
    g_autoptr(cJSON) copy = cJSON_Duplicate(json, false);
    json_foreach (child, json) {
        g_autoptr(cJSON) value = agent_expand(child, values, error);
        if (!value)
            return NULL;
        if (cJSON_IsObject(json))
            json_set(copy, child->string, g_steal_pointer(&value));
        else if (cJSON_IsString(child) && cJSON_IsArray(value))
            json_foreach (item, value)
                json_append(copy, json_copy(item));
        else
            json_append(copy, g_steal_pointer(&value));
    }
    return g_steal_pointer(&copy);
}

char *agent_content(const cJSON *content)
{
    if (cJSON_IsString(content))
        return g_strdup(content->valuestring);
    if (cJSON_IsObject(content)) {
        g_autofree char *line = json_print(content);
        return g_strconcat(line, "\n", NULL);
    }
    GString *lines = g_string_new(NULL);
    json_foreach (line, content) {
        g_autofree char *word = agent_word(line);
        g_string_append_printf(lines, "%s\n", word);
    }
    return g_string_free(lines, false);
}

/* The agent owns its home, and may have left a link there that leads out of it. */
static bool stays_within(const char *path, const char *home)
{
    g_autofree char *parent = g_path_get_dirname(path);
    return path_is_within(path, home) && !g_file_test(path, G_FILE_TEST_IS_SYMLINK) &&
           (text_equal(parent, home) || stays_within(parent, home));
}

bool agent_write_files(const cJSON *agent, const char *home, GError **error)
{
    json_foreach (file, json_get(agent, "files")) {
        g_autofree char *path = g_canonicalize_filename(file->string, home);
        g_autofree char *content = agent_content(file);
        if (!stays_within(path, home))
            return error_set(error, "the agent's file \"%s\" would lie outside its home",
                             file->string);
        if (!file_write(path, content, -1, g_str_has_prefix(content, "#!") ? 0755 : 0644, error))
            return false;
    }
    return true;
}

char *agent_find_program(const char *name, GError **error)
{
    g_autofree char *self = process_self(), *folder = g_path_get_dirname(self);
    g_autofree char *path =
        strchr(name, '/') ? path_from_user(name) : g_build_filename(folder, name, NULL);
    char *found = g_find_program_in_path(path);
    if (!found && !strchr(name, '/'))
        found = g_find_program_in_path(name);
    if (!found)
        error_set(error, "the agent's program \"%s\" is not installed, or not on PATH%s", name,
                  strstr(name, "/stamina/peers/") ? ". `make peers` installs it" : "");
    return found;
}
