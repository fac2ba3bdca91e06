#include "agent/ui/cli/print.h"

#include "base/text.h"

void print_text(FILE *stream, const char *text)
{
    g_autofree char *safe = text_for_terminal(text);
    fprintf(stream, "%s\n", g_strchomp(safe));
    fflush(stream);
}

void print_json(const cJSON *json)
{
    g_autofree char *line = json_print(json);
    puts(line);
    fflush(stdout);
}
