#include "context/log/import/calls.h"

#include "base/file.h"
#include "base/secret.h"
#include "base/text.h"

enum { SUMMARY_LIMIT = 200 };

cJSON *call_arguments(const cJSON *recorded)
{
    if (cJSON_IsObject(recorded))
        return json_copy(recorded);
    const char *text = cJSON_GetStringValue(recorded);
    g_autoptr(cJSON) parsed = text ? json_parse(text, -1, NULL) : NULL;
    return cJSON_IsObject(parsed) ? g_steal_pointer(&parsed)
                                  : json_object("input", json_copy(recorded), NULL);
}

char *call_summary(const cJSON *call)
{
    static const char *const preferred[] = {"command", "pattern", "file_path"};
    const cJSON *arguments = json_get(call, "arguments");
    const char *text = NULL;
    for (size_t i = 0; !text && i < G_N_ELEMENTS(preferred); i++)
        text = json_get_string(arguments, preferred[i]);
    json_foreach (argument, arguments)
        text = text ? text : cJSON_GetStringValue(argument);
    /* Redacted first, because a secret that is cut short is no longer recognised. */
    return secret_one_line(text ? text : "", SUMMARY_LIMIT);
}

static void append_lines(GString *diff, char sign, const char *text)
{
    g_autofree char *safe = secret_redacted(text); /* a sign would split a secret's lines */
    for (const char *line = safe; *line;) {
        size_t length = strcspn(line, "\n");
        g_string_append_printf(diff, "%c%.*s\n", sign, (int)length, line);
        line += length + (line[length] == '\n');
    }
}

static void append_hunk(GString *diff, const cJSON *change)
{
    static const struct {
        char sign;
        const char *member;
    } sides[] = {{'-', "old_string"},
                 {'-', "oldText"},
                 {'+', "new_string"},
                 {'+', "newText"},
                 {'+', "content"}};
    g_string_append(diff, "@@ @@\n");
    for (size_t i = 0; i < G_N_ELEMENTS(sides); i++)
        append_lines(diff, sides[i].sign, json_get_text(change, sides[i].member));
}

/* The file is not at hand, so the hunks have neither line numbers nor context. */
static char *diff_of_edit(const cJSON *arguments, const char *path)
{
    GString *diff = g_string_new(NULL);
    g_string_printf(diff, "--- %s\n+++ %s\n", path, path);
    json_foreach (change, json_get(arguments, "edits"))
        append_hunk(diff, change);
    if (!json_get(arguments, "edits"))
        append_hunk(diff, arguments);
    return g_string_free(diff, false);
}

static const char *shorten(const char *path, const char *directory)
{
    return directory ? path_shorten(path, directory) : path;
}

/* A patch is close enough to a diff as it is. Details have room for its first file alone. */
static cJSON *details_of_patch(const char *patch, const char *directory)
{
    const char *label = strstr(patch, " File: ");
    if (!label)
        return NULL;
    label += strlen(" File: ");
    g_autofree char *path = g_strndup(label, strcspn(label, "\r\n"));
    return json_object("path", json_string(shorten(path, directory)), "diff", json_string(patch),
                       NULL);
}

cJSON *call_details(const cJSON *call, const char *directory)
{
    const cJSON *arguments = json_get(call, "arguments");
    const char *name = json_get_text(call, "name"), *path = json_get_string(arguments, "file_path");
    if (text_equal(name, "apply_patch"))
        return details_of_patch(
            json_get_text(arguments, json_get(arguments, "input") ? "input" : "patchText"),
            directory);
    if (!path || !text_is_among(name, "read|write|edit|MultiEdit"))
        return NULL;
    path = shorten(path, directory);
    return json_object(
        "path", json_string(path), "diff",
        text_equal(name, "read") ? NULL : json_string_take(diff_of_edit(arguments, path)), NULL);
}
