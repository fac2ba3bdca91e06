#include "agent/ui/acp/tool_calls.h"

#include "base/fence.h"
#include "base/text.h"

enum { TITLE_LIMIT = 200 };

static const char *kind_of(const char *tool)
{
    static const char *const kinds[][2] = {
        {"read|outline|skill", "read"}, {"write|edit", "edit"}, {"grep|glob|recall", "search"},
        {"bash|job", "execute"},        {"plan", "think"},      {"fetch", "fetch"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (text_is_among(tool, kinds[i][0]))
            return kinds[i][1];
    return "other";
}

static cJSON *absolute_path(const char *name, const cJSON *status)
{
    g_autofree char *expanded = g_str_has_prefix(name, "~/")
                                    ? g_build_filename(g_get_home_dir(), name + 1, NULL)
                                    : g_strdup(name);
    return json_string_take(g_canonicalize_filename(expanded, json_get_text(status, "directory")));
}

cJSON *tool_call_describe(const cJSON *call, const cJSON *status)
{
    const cJSON *arguments = json_get(call, "arguments");
    const char *name = json_get_text(call, "name"), *subject = "";
    for (const char *const *key =
             (const char *[]){"command", "pattern", "url", "file_path", "path", "prompt", NULL};
         *key && !*subject; key++)
        subject = json_get_text(arguments, *key);
    g_autofree char *title = g_strjoin(" ", name, subject, NULL);

    const char *file =
        json_get_string(arguments, json_get(arguments, "path") ? "path" : "file_path");
    gint64 line = json_get_int(arguments, "offset", 0);
    cJSON *place = file ? json_object("path", absolute_path(file, status), "line",
                                      line > 0 && line < G_MAXINT ? json_number(line) : NULL, NULL)
                        : NULL;
    return json_object("title", json_string_take(text_one_line(title, TITLE_LIMIT)), "kind",
                       json_string(kind_of(name)), "locations", json_array(place, NULL), "rawInput",
                       json_copy(arguments), NULL);
}

cJSON *tool_call_text(const char *text, const char *language)
{
    cJSON *block = json_object("type", json_string("text"), "text",
                               json_string_take(fence_block(text, language)), NULL);
    return json_array(json_object("type", json_string("content"), "content", block, NULL), NULL);
}

/* Reads the lines after a hunk's header, and returns the first that is not the hunk's. */
static char **read_hunk(char **line, GString *before, GString *after)
{
    for (; *line && **line && strchr(" -+\\", **line); line++) {
        const char *end = line[1] && *line[1] == '\\' ? "" : "\n";
        if (strchr(" -", **line))
            g_string_append_printf(before, "%s%s", *line + 1, end);
        if (strchr(" +", **line))
            g_string_append_printf(after, "%s%s", *line + 1, end);
    }
    return line;
}

cJSON *tool_call_diffs(const char *diff, const char *name, const cJSON *status)
{
    g_auto(GStrv) lines = g_strsplit(diff, "\n", 0);
    cJSON *content = json_array(NULL);
    for (char **line = lines; *line;) {
        const char *header = *line++;
        if (!g_str_has_prefix(header, "@@ "))
            continue;
        g_autoptr(GString) before = g_string_new(NULL), after = g_string_new(NULL);
        line = read_hunk(line, before, after);
        bool is_new = g_str_has_prefix(header, "@@ -0,0 ");
        json_append(content,
                    json_object("type", json_string("diff"), "path", absolute_path(name, status),
                                "oldText", json_string(is_new ? NULL : before->str), "newText",
                                json_string(after->str), NULL));
    }
    return content;
}
