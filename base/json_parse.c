/* The parsing half of json.h. cJSON cuts a string at \u0000 or at a malformed escape, and
 * fails on a lone surrogate, so a pass over a copy of the text deals with those first. Every
 * change keeps the text's length, which keeps error positions true. */
#include "base/json.h"

#include "base/error.h"
#include "base/file.h"

#include <float.h>

#define DIGITS "0123456789"

static bool fail_at(const char *text, const char *place, const char *problem, GError **error)
{
    int line = 1;
    const char *line_start = text;
    for (const char *at = text; at < place; at++) {
        if (*at == '\n') {
            line++;
            line_start = at + 1;
        }
    }
    return error_set(error, "%s at line %d, column %ld", problem, line,
                     g_utf8_strlen(line_start, place - line_start) + 1);
}

/* The code unit of the \uXXXX at `escape`, or -1. */
static int code_unit(const char *escape)
{
    if (escape[0] != '\\' || escape[1] != 'u')
        return -1;
    int unit = 0;
    for (int i = 2; i < 6; i++) {
        if (!g_ascii_isxdigit(escape[i]))
            return -1;
        unit = unit * 16 + g_ascii_xdigit_value(escape[i]);
    }
    return unit;
}

static bool mend_escapes(char *text, bool exact, GError **error)
{
    for (char *at = text; (at = strchr(at, '\\')) && at[1]; at += 2) {
        if (at[1] != 'u')
            continue;
        int unit = code_unit(at);
        if (unit < 0)
            return fail_at(text, at, "\\u without four hexadecimal digits", error);
        if (unit >> 10 == 0xD800 >> 10 && code_unit(at + 6) >> 10 == 0xDC00 >> 10) {
            at += 6;
        } else if (unit == 0 || unit >> 11 == 0xD800 >> 11) {
            if (exact)
                return fail_at(text, at, unit ? "half a surrogate pair" : "a NUL character", error);
            memcpy(at + 2, (char[]){'f', 'f', 'f', 'd'}, 4);
        }
    }
    return true;
}

static char *past_string(char *quote)
{
    char *at = quote + 1;
    while (*at && *at != '"')
        at += at[0] == '\\' && at[1] ? 2 : 1;
    return *at ? at + 1 : at;
}

static const char *problem_at(char *text, const char *place)
{
    int depth = 0;
    for (char *at = text; at < place; at = *at == '"' ? past_string(at) : at + 1)
        depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
    if (depth >= CJSON_NESTING_LIMIT)
        return "nesting deeper than " G_STRINGIFY(CJSON_NESTING_LIMIT) " levels";
    return *place ? "invalid JSON" : "the JSON ends too early";
}

static bool may_lose_digits(const cJSON *json)
{
    json_foreach (item, json)
        if (may_lose_digits(item))
            return true;
    return cJSON_IsNumber(json) && (!json_is_whole(json) || ABS(json->valuedouble) >= 1e15);
}

/* cJSON also reads forms such as 007 and 1., which must not be passed on as they are. */
static bool is_standard(const char *number)
{
    const char *digits = number + (*number == '-');
    const char *after = digits + strspn(digits, DIGITS);
    return after > digits && (*digits != '0' || after == digits + 1) &&
           (*after != '.' || g_ascii_isdigit(after[1]));
}

/* The numbers of the tree are in the order of the text. Returns the place after the last one. */
static char *keep_long_numbers(cJSON *json, char *at)
{
    json_foreach (item, json)
        at = keep_long_numbers(item, at);
    if (!cJSON_IsNumber(json))
        return at;
    while (*(at += strcspn(at, "\"-" DIGITS)) == '"')
        at = past_string(at);
    size_t length = strspn(at, "+-.eE" DIGITS);
    if ((length > DBL_DIG || ABS(json->valuedouble) >= 1e15) && is_standard(at))
        json->valuestring = g_strndup(at, length);
    return at + length;
}

static cJSON *parse(const char *source, gssize length, bool exact, GError **error)
{
    if (exact && !g_utf8_validate(source, length, NULL)) {
        error_set(error, "the JSON is not valid UTF-8");
        return NULL;
    }
    g_autofree char *text = g_utf8_make_valid(source, length);
    if (!mend_escapes(text, exact, error))
        return NULL;

    const char *end = text;
    cJSON *json = cJSON_ParseWithOpts(text, &end, true);
    if (!json)
        fail_at(text, end, problem_at(text, end), error);
    else if (may_lose_digits(json))
        keep_long_numbers(json, text);
    return json;
}

cJSON *json_parse(const char *text, gssize length, GError **error)
{
    return parse(text, length, false, error);
}

cJSON *json_parse_exact(const char *text, gssize length, GError **error)
{
    return parse(text, length, true, error);
}

/* Blanks out the comment that the slash at `at` opens, if it opens one, and says so. */
static bool blank_comment(char *at)
{
    char *end = NULL;
    if (at[1] == '/')
        end = at + strcspn(at, "\n");
    else if (at[1] == '*' && (end = strstr(at + 2, "*/")))
        end += 2;
    for (; end && at < end; at++)
        *at = *at == '\n' ? '\n' : ' ';
    return end != NULL;
}

cJSON *json_parse_relaxed(const char *text, GError **error)
{
    g_autofree char *plain = g_strdup(text);
    char *comma = NULL;
    for (char *at = plain; *at; at = *at == '"' ? past_string(at) : at + 1) {
        if (*at == '/' && !blank_comment(at))
            break; /* the parser stops here too, and no later comment need be searched for an end */
        if (g_ascii_isspace(*at))
            continue;
        if (comma && (*at == '}' || *at == ']'))
            *comma = ' ';
        comma = *at == ',' ? at : NULL;
    }
    return json_parse(plain, -1, error);
}

cJSON *json_load(const char *path, size_t limit, GError **error)
{
    g_autofree char *text = file_read_text(path, limit, error);
    if (!text)
        return NULL;
    cJSON *json = json_parse_relaxed(text, error);
    if (!json)
        g_prefix_error(error, "%s: ", path);
    return json;
}
