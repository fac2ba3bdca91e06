#include "bench/tasks/rest/scenario/shape.h"

#include "bench/tasks/rest/scenario/schema.h"

/* The tester makes thousands of strings for one entity, and in a unique field none may clash. */
enum { FEWEST_MATCHES = 10000, MOST_REPEATS = 20 };

static bool is_range(const char *at)
{
    return at[0] && at[1] == '-' && at[0] < at[2] &&
           ((g_ascii_isdigit(at[0]) && g_ascii_isdigit(at[2])) ||
            (g_ascii_islower(at[0]) && g_ascii_islower(at[2])) ||
            (g_ascii_isupper(at[0]) && g_ascii_isupper(at[2])));
}

/* Reads "[A-Z0-9]{4}" into its characters and its count. Returns what follows, or NULL. */
static const char *read_class(const char *at, GString *characters, int *count)
{
    for (at++; is_range(at); at += 3)
        for (char c = at[0]; c <= at[2]; c++)
            if (!strchr(characters->str, c))
                g_string_append_c(characters, c);
    if (!characters->len || !g_str_has_prefix(at, "]{") || at[2] < '1' || at[2] > '9')
        return NULL;
    char *end;
    long repeats = strtol(at + 2, &end, 10);
    *count = repeats;
    return *end == '}' && repeats <= MOST_REPEATS ? end + 1 : NULL;
}

char *shape_example(const char *pattern, unsigned serial)
{
    g_autoptr(GString) example = g_string_new(NULL);
    double matches = 1;
    const char *at = *pattern == '^' ? pattern + 1 : NULL;
    while (at && *at != '$') {
        if (g_ascii_isalnum(*at) || *at == '-' || *at == '_') {
            g_string_append_c(example, *at++);
            continue;
        }
        g_autoptr(GString) characters = g_string_new(NULL);
        int count = 0;
        at = *at == '[' ? read_class(at, characters, &count) : NULL;
        for (int i = 0; at && i < count; i++) {
            g_string_append_c(example, characters->str[(serial + i * 7) % characters->len]);
            serial /= characters->len;
            matches *= characters->len;
        }
    }
    bool usable = at && !at[1] && matches >= FEWEST_MATCHES && at - pattern <= LONGEST_STRING &&
                  example->len <= LONGEST_STRING;
    return usable ? g_string_free(g_steal_pointer(&example), false) : NULL;
}
