#include "tools/shell/policy/global_options.h"

enum { COMMAND_LEVELS = 2, MOST_READINGS = 256 };

bool git_option_is_valued(const char *option)
{
    return word_in(
        option,
        "-C -c --git-dir --work-tree --namespace --config-env --super-prefix --attr-source");
}

bool git_option_is_harmless(const char *option)
{
    return word_in(option, "--no-pager -P --no-optional-locks");
}

static bool is_option(const char *word)
{
    return (*word == '-' || *word == '+') && word[1]; /* as in cargo +nightly */
}

static void add_reading(const struct part *part, const char *start, guint at, GPtrArray *readings)
{
    g_autofree char *rest = part_text(part, at);
    g_ptr_array_add(readings, g_strconcat(start, *rest ? " " : "", rest, NULL));
}

/* What `git -c alias.NAME=COMMAND NAME` stands for, or else the word at `at`. */
static const char *without_alias(const struct part *part, guint at)
{
    g_autofree char *setting = g_strconcat("alias.", part->words[at].text, "=", NULL);
    for (guint i = 1; i < at; i++)
        if (g_str_has_prefix(part->words[i].text, setting))
            return part->words[i].text + strlen(setting);
    return part->words[at].text;
}

/* Adds the readings in which `start` stands for the words before `at`. */
static void skip_options(const struct part *part, const char *start, guint at, int level,
                         GPtrArray *readings)
{
    bool is_git = level == 1 && part_runs(part, "git");
    for (bool may_be_value = false; at < part->count && readings->len < MOST_READINGS; at++) {
        const char *word = part->words[at].text;
        if (is_option(word)) {
            may_be_value = !is_git && !strchr(word, '=');
            at += is_git && git_option_is_valued(word);
            continue;
        }
        g_autofree char *longer = g_strconcat(start, " ", without_alias(part, at), NULL);
        add_reading(part, longer, at + 1, readings);
        if (level < COMMAND_LEVELS)
            skip_options(part, longer, at + 1, level + 1, readings);
        if (!may_be_value)
            return;
        may_be_value = false;
    }
}

GStrv part_readings(const struct part *part)
{
    GPtrArray *readings = g_ptr_array_new();
    g_ptr_array_add(readings, part_text(part, 0));
    if (part->kind == PART_COMMAND) {
        add_reading(part, part_program(part), 1, readings);
        skip_options(part, part_program(part), 1, 1, readings);
    }
    g_ptr_array_add(readings, NULL);
    return (GStrv)g_ptr_array_free(readings, false);
}

static bool is_folder_below(const struct word *word)
{
    return word->literal && !strchr("/~", *word->text) && !strstr(word->text, "..");
}

char *part_without_harmless_options(const struct part *part)
{
    guint at = 1;
    while (part_runs(part, "git") && at + 1 < part->count) {
        if (git_option_is_harmless(part->words[at].text))
            at++;
        else if (g_str_equal(part->words[at].text, "-C") && is_folder_below(&part->words[at + 1]))
            at += 2;
        else
            break;
    }
    g_autofree char *rest = part_text(part, at);
    return at > 1 ? g_strconcat(part->words[0].text, " ", rest, NULL) : part_text(part, 0);
}
