#include "base/cli.h"

#include "base/text.h"

#include <locale.h>

void cli_init(const char *program)
{
    g_set_prgname(program);
    if (!setlocale(LC_CTYPE, "C.UTF-8"))
        setlocale(LC_CTYPE, "en_US.UTF-8");
}

const struct command *cli_find(const struct command *const *commands, const char *name)
{
    while (*commands && !text_equal((*commands)->name, name))
        commands++;
    return *commands;
}

char *cli_list(const struct command *const *commands)
{
    GString *list = g_string_new("Commands:");
    for (; *commands; commands++)
        if ((*commands)->summary)
            g_string_append_printf(list, "\n  %-15s %s", (*commands)->name, (*commands)->summary);
    return g_string_free(list, false);
}

int cli_fail(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *safe = text_for_terminal(message);
    fprintf(stderr, "%s: %s\n", g_get_prgname(), safe);
    return status;
}

int cli_finish(int status)
{
    if (status == 0 && (fflush(stdout) != 0 || ferror(stdout)))
        return cli_fail(EXIT_FAILURE,
                        "cannot write the output: is its disk full, or its pipe closed?");
    return status;
}

/* GLib leaves "--" in place when a word after it starts with a dash. */
static void drop_separator(int *argc, char **argv)
{
    for (int i = 1; i < *argc; i++) {
        if (text_equal(argv[i], "--")) {
            memmove(&argv[i], &argv[i + 1], (*argc - i) * sizeof *argv);
            --*argc;
            return;
        }
    }
}

/* The flag of `table` that the word at the end of `complaint` may be a slip for, or NULL. */
static const char *nearest_flag(const GOptionEntry *table, const char *complaint)
{
    const char *typed = strstr(complaint, "Unknown option --");
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (; table && table->long_name; table++)
        g_ptr_array_add(names, (void *)table->long_name);
    g_ptr_array_add(names, NULL);
    return typed ? text_nearest(strstr(typed, "--") + 2, (const char *const *)names->pdata) : NULL;
}

bool cli_parse(const struct command *command, const GOptionEntry *options,
               const GOptionEntry *more_options, int least, int most, int *argc, char ***argv)
{
    g_autofree char *usage = g_strstrip(g_strjoin(" ", command->name, command->arguments, NULL));
    g_autoptr(GOptionContext) context = g_option_context_new(usage);
    g_option_context_set_summary(context, command->summary);
    g_option_context_set_description(context, command->details);
    if (options)
        g_option_context_add_main_entries(context, options, NULL);
    if (more_options)
        g_option_context_add_main_entries(context, more_options, NULL);

    g_autoptr(GError) error = NULL;
    const char *program = g_get_prgname();
    if (!g_option_context_parse(context, argc, argv, &error)) {
        const char *nearest = nearest_flag(options, error->message);
        if (nearest || (nearest = nearest_flag(more_options, error->message)))
            return cli_fail(false, "%s. Did you mean --%s?", error->message, nearest);
        return cli_fail(false, "%s. See `%s %s%s--help`.", error->message, program, command->name,
                        *command->name ? " " : "");
    }
    drop_separator(argc, *argv);
    if (*argc - 1 < least || *argc - 1 > most)
        return cli_fail(false, "%s. Usage: %s %s",
                        *argc - 1 < least ? "an argument is missing" : "too many arguments",
                        program, usage);
    return true;
}
