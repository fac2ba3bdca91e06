#include "bench/tasks/rest/hard/solution/solution.h"

#include "base/text.h"

#define CONDITION "# when: "

static const struct {
    const char *path, *text;
} sources[] = {
    {"run.sh",
     (const char[]){
#include "bench/tasks/rest/hard/solution/python/run.sh.inc"
     }},
    {"server.py",
     (const char[]){
#include "bench/tasks/rest/hard/solution/python/server.py.inc"
     }},
    {"api/__init__.py",
     (const char[]){
#include "bench/tasks/rest/hard/solution/python/api/__init__.py.inc"
     }},
    {"api/checks.py",
     (const char[]){
#include "bench/tasks/rest/hard/solution/python/api/checks.py.inc"
     }},
    {"api/reads.py",
     (const char[]){
#include "bench/tasks/rest/hard/solution/python/api/reads.py.inc"
     }},
    {"api/request.py",
     (const char[]){
#include "bench/tasks/rest/hard/solution/python/api/request.py.inc"
     }},
    {"api/routes.py",
     (const char[]){
#include "bench/tasks/rest/hard/solution/python/api/routes.py.inc"
     }},
    {"api/spec.py",
     (const char[]){
#include "bench/tasks/rest/hard/solution/python/api/spec.py.inc"
     }},
    {"api/store.py",
     (const char[]){
#include "bench/tasks/rest/hard/solution/python/api/store.py.inc"
     }},
    {"api/writes.py",
     (const char[]){
#include "bench/tasks/rest/hard/solution/python/api/writes.py.inc"
     }},
};

static bool was_said(const struct spec *wanted, const char *name)
{
    for (int kind = 0; kind < KINDS; kind++)
        if (text_equal(hard_kinds[kind].name, name))
            return wanted->explained & KIND_BIT(kind);
    for (int i = 0; i < interaction_count; i++)
        if (text_equal(interactions[i].name, name))
            return wanted->settled & KIND_BIT(i);
    g_error("the reference solution has a condition on \"%s\", which is unknown", name);
}

static bool any_was_said(const struct spec *wanted, const char *condition)
{
    g_auto(GStrv) names = g_strsplit(condition, " | ", -1);
    bool said = false;
    for (char **name = names; *name; name++)
        said |= was_said(wanted, *name);
    return said;
}

/* The last line of the statement that starts at `line`, with the blank lines after a definition. */
static char **statement_end(char **line)
{
    size_t indent = strspn(*line, " ");
    bool is_definition = g_str_has_prefix(*line + indent, "def ");
    while (line[1] && (strspn(line[1], " ") > indent || (is_definition && !*line[1])))
        line++;
    return line;
}

static char *what_was_said(const struct spec *wanted, const char *source)
{
    g_auto(GStrv) lines = g_strsplit(source, "\n", -1);
    GString *text = g_string_new(NULL);
    for (char **line = lines; *line; line++) {
        const char *start = *line + strspn(*line, " ");
        if (!g_str_has_prefix(start, CONDITION))
            g_string_append_printf(text, "%s\n", *line);
        else if (!any_was_said(wanted, start + strlen(CONDITION)))
            line = statement_end(line + 1);
    }
    g_string_truncate(text, strlen(g_strchomp(text->str)));
    return g_string_free(g_string_append_c(text, '\n'), false);
}

/* One requirement on each line, so that a turn's change is a few lines of it. */
static char *spec_text(const struct spec *wanted)
{
    g_autoptr(cJSON) all = spec_to_json(wanted);
    GString *text = g_string_new("[\n");
    json_foreach (each, all) {
        g_autofree char *line = json_print(each);
        g_string_append_printf(text, "%s%s\n", line, each->next ? "," : "");
    }
    return g_string_free(g_string_append(text, "]\n"), false);
}

void hard_solution_add_files(const struct spec *wanted, GTree *files)
{
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
        g_tree_insert(files, g_strdup(sources[i].path), what_was_said(wanted, sources[i].text));
    g_tree_insert(files, g_strdup("spec.json"), spec_text(wanted));
}
