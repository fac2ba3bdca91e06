#include "tools/shell/policy/part.h"

bool word_in(const char *word, const char *list)
{
    size_t length = strlen(word);
    for (size_t span; *list; list += span + (list[span] == ' ')) {
        span = strcspn(list, " ");
        if (span == length && memcmp(list, word, span) == 0)
            return true;
    }
    return false;
}

const char *part_program(const struct part *part)
{
    const char *slash = strrchr(part->words[0].text, '/');
    return part->kind != PART_COMMAND ? "" : slash ? slash + 1 : part->words[0].text;
}

bool part_runs(const struct part *part, const char *names)
{
    return word_in(part_program(part), names);
}

char *part_text(const struct part *part, guint first)
{
    GString *text = g_string_new(NULL);
    for (guint i = first; i < part->count; i++) {
        if (i > first)
            g_string_append_c(text, part->kind == PART_ASSIGNMENT && i == 1 ? '=' : ' ');
        g_string_append(text, part->words[i].text);
    }
    return g_string_free(text, false);
}
