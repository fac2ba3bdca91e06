#include "agent/subagent/definitions.h"

#include "base/error.h"
#include "base/front_matter.h"
#include "base/pattern.h"
#include "base/read_gate.h"
#include "base/sort.h"
#include "base/text.h"

#include <fnmatch.h>

enum { FILE_LIMIT = 256 << 10, VALUE_LIMIT = 1024, LIST_LIMIT = 8000, MOST_LISTED = 200 };
enum { DEEPEST = 3 };

#define VALID_NAME "\\A[\\w.:-]{1,64}\\z"

/* The tools of ours that one of Claude Code's stands for, where its name does not say it all. */
static const char *const counterparts[][3] = {
    {"read", "read", "outline"}, {"bash", "bash", "job"}, {"multiedit", "edit"}, {"ls", "glob"},
    {"webfetch", "fetch"},
};

static void definition_free(void *data)
{
    struct agent_definition *self = data;
    g_free(self->name);
    g_free(self->path);
    g_free(self->description);
    g_free(self->prompt);
    g_free(self->model);
    cJSON_Delete(self->tools);
    cJSON_Delete(self->denied_tools);
    g_free(self);
}

GPtrArray *agent_definitions_new(void)
{
    return g_ptr_array_new_with_free_func(definition_free);
}

const struct agent_definition *agent_definitions_find(const GPtrArray *all, const char *name)
{
    for (guint i = 0; i < all->len; i++)
        if (g_ascii_strcasecmp(((struct agent_definition *)all->pdata[i])->name, name) == 0)
            return all->pdata[i];
    return NULL;
}

bool agent_tools_include(const cJSON *list, const char *tool)
{
    g_autofree char *lower = g_ascii_strdown(tool, -1);
    json_foreach (item, list) {
        g_autofree char *server = g_strconcat(item->valuestring, "__*", NULL);
        if (fnmatch(item->valuestring, lower, 0) == 0 || fnmatch(server, lower, 0) == 0)
            return true;
    }
    return false;
}

static void add_tool(cJSON *tools, const char *written)
{
    g_autofree char *name = g_ascii_strdown(written, (gssize)strcspn(written, "("));
    for (size_t i = 0; i < G_N_ELEMENTS(counterparts); i++) {
        if (!text_equal(counterparts[i][0], name))
            continue;
        json_append(tools, json_string(counterparts[i][1]));
        json_append(tools, json_string(counterparts[i][2]));
        return;
    }
    json_append(tools, json_string(name));
}

/* Brackets, as in Bash(git diff *), cannot narrow a tool here. So they deny all of it, or allow
 * none of it. */
static cJSON *read_tools(const char *text, const char *path, bool allows, GString *problems)
{
    g_autoptr(cJSON) written = front_matter_list(text, allows ? "tools" : "disallowedTools");
    cJSON *tools = written ? json_array(NULL) : NULL;
    json_foreach (item, written) {
        if (!allows || !strchr(item->valuestring, '(') ||
            g_str_has_suffix(item->valuestring, "(*)"))
            add_tool(tools, item->valuestring);
        else if (!pattern_occurs("(?i)^(agent|task)\\(", item->valuestring))
            g_string_append_printf(
                problems,
                "%s: the tool %.80s is left out. Name the whole tool, and narrow "
                "it with permission rules\n",
                path, item->valuestring);
    }
    return tools;
}

static bool check(const char *text, const char *path, const char *name, const char *description,
                  GError **error)
{
    g_autofree char *hooks = front_matter_text(text, "hooks", FILE_LIMIT);
    if (!*description)
        return error_set(
            error, "%s needs a line \"description: ...\" between two lines of \"---\" at its top",
            path);
    if (!pattern_occurs(VALID_NAME, name))
        return error_set(error, "%s needs a name of letters, digits and hyphens", path);
    return !strstr(hooks, "PreToolUse") ||
           error_set(error,
                     "%s has a PreToolUse hook of its own, which would not run. Move it to "
                     "the config, where it can test agent_type",
                     path);
}

static char *name_of(const char *text, const char *path)
{
    g_autofree char *name = front_matter_text(text, "name", VALUE_LIMIT);
    g_autofree char *file = g_path_get_basename(path);
    return pattern_occurs(VALID_NAME, name) ? g_steal_pointer(&name)
                                            : g_strndup(file, strlen(file) - strlen(".md"));
}

static bool add_file(GPtrArray *all, const char *path, GString *problems, GError **error)
{
    g_autofree char *text = read_gate_read_text(path, FILE_LIMIT, error);
    if (!text)
        return false;
    g_autofree char *name = name_of(text, path);
    g_autofree char *description = front_matter_text(text, "description", VALUE_LIMIT);
    if (!check(text, path, name, description, error))
        return false;
    if (agent_definitions_find(all, name))
        return true;
    g_autofree char *model = front_matter_text(text, "model", VALUE_LIMIT);
    g_autofree char *mode = front_matter_text(text, "permissionMode", VALUE_LIMIT);
    g_autofree char *steps = front_matter_text(text, "maxTurns", VALUE_LIMIT);
    guint64 max_steps = g_ascii_strtoull(steps, NULL, 10);
    struct agent_definition agent = {
        .name = g_steal_pointer(&name),
        .path = g_strdup(path),
        .description = g_steal_pointer(&description),
        .prompt = g_strstrip(g_strdup(front_matter_body(text))),
        .model = *model ? g_steal_pointer(&model) : NULL,
        .tools = read_tools(text, path, true, problems),
        .denied_tools = read_tools(text, path, false, problems),
        .only_reads = pattern_occurs("(?i)^(plan|read-only)\\b", mode),
        .max_steps = MIN(max_steps, G_MAXINT),
    };
    g_ptr_array_add(all, g_memdup2(&agent, sizeof agent));
    return true;
}

/* It goes no deeper than trust in a project looks. */
static void add_below(GPtrArray *all, const char *folder, int depth, GString *problems)
{
    g_autoptr(GDir) entries = depth < DEEPEST ? g_dir_open(folder, 0, NULL) : NULL;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *entry; entries && (entry = g_dir_read_name(entries));)
        if (g_ascii_strcasecmp(entry, "README.md") != 0)
            g_ptr_array_add(paths, g_build_filename(folder, entry, NULL));
    sort_strings(paths);
    for (guint i = 0; i < paths->len; i++) {
        g_autoptr(GError) error = NULL;
        if (!g_str_has_suffix(paths->pdata[i], ".md"))
            add_below(all, paths->pdata[i], depth + 1, problems);
        else if (!add_file(all, paths->pdata[i], problems, &error))
            g_string_append_printf(problems, "An agent is left out: %s\n", error->message);
    }
}

void agent_definitions_add_folder(GPtrArray *all, const char *folder, GString *problems)
{
    add_below(all, folder, 0, problems);
}

void agent_definitions_add_built_in(GPtrArray *all)
{
    if (agent_definitions_find(all, "explore"))
        return;
    struct agent_definition agent = {
        .name = g_strdup("explore"),
        .description = g_strdup("Searches and reads, and changes nothing"),
        .prompt = g_strdup("You can only read. Find what the task asks for, and report it."),
        .denied_tools = json_array(json_string("write"), json_string("edit"), NULL),
        .only_reads = true,
    };
    g_ptr_array_add(all, g_memdup2(&agent, sizeof agent));
}

char *agent_definitions_advertise(const GPtrArray *all)
{
    g_autoptr(GString) list = g_string_new(NULL);
    guint count = MIN(all->len, MOST_LISTED);
    for (guint i = 0; i < count; i++) {
        const struct agent_definition *agent = all->pdata[i];
        g_autofree char *brief = text_one_line(agent->description, LIST_LIMIT / count);
        if (agent->path)
            g_string_append_printf(list, "- %s: %s\n", agent->name, brief);
    }
    return list->len ? g_strconcat("# Agents\nWhen work fits one of these, give its name to the "
                                   "task tool.\n",
                                   list->str, NULL)
                     : NULL;
}
