#include "bench/runner/retention.h"

#include "base/pattern.h"
#include "base/text.h"

/* A summary is sought in pieces that span its lines, because single lines of it, such as a
 * quoted rule, may be in the request for other reasons. */
enum { SUMMARY_PIECES = 32, PIECE_LENGTH = 160 };

static void append_folded(GString *out, const char *text)
{
    for (; *text; text++) {
        if (!g_ascii_isspace(*text))
            g_string_append_c(out, *text);
        else if (out->len > 0 && out->str[out->len - 1] != ' ')
            g_string_append_c(out, ' ');
    }
}

static char *folded(const char *text)
{
    GString *out = g_string_new(NULL);
    append_folded(out, text);
    return g_strchomp(g_string_free(out, false));
}

static void append_strings(GString *out, const cJSON *json)
{
    if (text_equal(json->string, "tools"))
        return;
    if (cJSON_IsString(json)) {
        /* A call's arguments are JSON inside a string. */
        g_autoptr(cJSON) inner =
            text_equal(json->string, "arguments") ? json_parse(json->valuestring, -1, NULL) : NULL;
        if (inner)
            append_strings(out, inner);
        else
            append_folded(out, json->valuestring);
        append_folded(out, " ");
    }
    json_foreach (child, json)
        append_strings(out, child);
}

char *request_text(const cJSON *request)
{
    GString *text = g_string_new(NULL);
    if (request)
        append_strings(text, request);
    return g_string_free(text, false);
}

size_t request_size(const cJSON *request)
{
    if (!request || text_equal(request->string, "tools"))
        return 0;
    size_t size = cJSON_IsString(request) ? strlen(request->valuestring) : 0;
    json_foreach (child, request)
        size += request_size(child);
    return size;
}

static bool in_identifier(char c)
{
    return g_ascii_isalnum(c) || c == '_';
}

static bool has_identifier(const char *text, const char *name)
{
    for (const char *at = strstr(text, name); at; at = strstr(at + 1, name))
        if ((at == text || !in_identifier(at[-1])) && !in_identifier(at[strlen(name)]))
            return true;
    return false;
}

int retention_missing_rules(const char *text, const cJSON *facts)
{
    g_autoptr(pattern) label = pattern_new("^\\[[\\w.]+\\] ", 0, NULL);
    int missing = 0;
    json_foreach (rule, json_get(facts, "rules")) {
        g_autofree char *sentence = folded(rule->valuestring);
        size_t start = 0, end = 0;
        bool has_label = pattern_next(label, sentence, -1, &start, &end);
        missing += !strstr(text, has_label ? sentence + end : sentence);
    }
    return missing;
}

cJSON *retention_measure(const char *text, const cJSON *facts)
{
    const cJSON *rules = json_get(facts, "rules"), *names = json_get(facts, "names");
    int rules_kept = cJSON_GetArraySize(rules) - retention_missing_rules(text, facts),
        names_kept = 0;
    json_foreach (name, names)
        names_kept += has_identifier(text, name->valuestring);
    return json_object("rules", json_number(cJSON_GetArraySize(rules)), "rules_kept",
                       json_number(rules_kept), "names", json_number(cJSON_GetArraySize(names)),
                       "names_kept", json_number(names_kept), NULL);
}

bool retention_has_summary(const char *text, const char *summary)
{
    g_autofree char *whole = folded(summary);
    size_t length = strlen(whole), piece = MIN(length / 4, PIECE_LENGTH),
           text_length = strlen(text);
    int found = 0;
    for (size_t i = 0; piece > 0 && i < SUMMARY_PIECES; i++)
        found +=
            memmem(text, text_length, whole + (length - piece) * i / SUMMARY_PIECES, piece) != NULL;
    return found > SUMMARY_PIECES / 2;
}

static char *file_shown_by(const char *command)
{
    g_autoptr(pattern) viewer = pattern_new(
        "(?:^|[;&] *)(?:cat|head|tail|nl|sed -n) (?:[^|;&<>\\n]* )?['\"]?([\\w./-]+\\.\\w+)", 0,
        NULL);
    return pattern_find(viewer, command, -1, 0) ? pattern_group(viewer, 1) : NULL;
}

const char *call_command(const cJSON *arguments)
{
    return json_get_string(arguments, "cmd") ?: json_get_text(arguments, "command");
}

char *call_file(const char *tool, const cJSON *arguments, bool *reads)
{
    static const char *const keys[] = {"file_path", "filePath", "absolute_path", "path"};
    g_autofree char *path = NULL;
    for (size_t i = 0; !path && i < G_N_ELEMENTS(keys); i++)
        path = g_strdup(json_get_string(arguments, keys[i]));
    *reads = !path || pattern_occurs("read|view", tool) || json_is(arguments, "command", "view");
    if (!path)
        path = file_shown_by(call_command(arguments));
    return path ? g_path_get_basename(path) : NULL;
}
