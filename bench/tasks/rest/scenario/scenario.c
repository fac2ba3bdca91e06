#include "bench/tasks/rest/scenario/scenario.h"

#include "base/error.h"
#include "bench/tasks/rest/hard/scenario/timeline.h"
#include "bench/tasks/rest/scenario/build.h"
#include "bench/tasks/rest/scenario/words.h"

const char *const language_names[] = {"python", "javascript", "rust", NULL};

const char *const level_names[] = {"basic", "hard", NULL};

static const char hard_conventions[] = {
#include "bench/tasks/rest/hard/scenario/conventions.md.inc"
};
static const char conventions[] = {
#include "bench/tasks/rest/scenario/conventions.md.inc"
};

bool language_parse(const char *name, enum language *language, GError **error)
{
    for (int i = 0; language_names[i]; i++) {
        if (g_ascii_strcasecmp(name, language_names[i]) == 0) {
            *language = i;
            return true;
        }
    }
    return error_set(error, "there is no language \"%s\": use python, javascript or rust", name);
}

bool level_parse(const char *name, bool is_dag, enum level *level, GError **error)
{
    bool is_hard = name ? g_ascii_strcasecmp(name, level_names[LEVEL_HARD]) == 0 : !is_dag;
    *level = is_hard ? LEVEL_HARD : LEVEL_BASIC;
    if (name && g_ascii_strcasecmp(name, level_names[*level]) != 0)
        return error_set(error, "there is no level \"%s\": use hard or basic", name);
    return !is_hard || !is_dag ||
           error_set(error, "a dependency task has no hard level: leave out --level");
}

struct scenario *scenario_new(const struct scenario_options *options)
{
    struct scenario *self = build_start(options);
    if (options->level == LEVEL_HARD) {
        const char *language = words_pick(NULL, "language", language_names[options->language]);
        build_from_timeline_take(self, timeline_draw(options->seed, options->turns, self->domain,
                                                     language, !options->no_rules));
        return self;
    }
    for (int turn = 0; turn <= (options->dag ? 0 : options->turns); turn++) {
        build_open_turn(self);
        build_draw_turn(self);
        build_close_turn(self);
    }
    return self;
}

void scenario_free(struct scenario *self)
{
    if (!self)
        return;
    g_ptr_array_unref(self->turns);
    g_ptr_array_unref(self->rules);
    g_string_chunk_free(self->text);
    timeline_free(self->timeline);
    g_free(self);
}

const struct turn *scenario_turn(const struct scenario *self, int turn)
{
    g_assert(turn >= 0 && turn <= self->options.turns);
    return self->turns->pdata[turn];
}

const struct schema *scenario_schema(const struct scenario *self, int turn)
{
    static const struct schema empty;
    return turn < 0 ? &empty : &scenario_turn(self, turn)->schema;
}

char *scenario_readme(const struct scenario *self)
{
    GString *readme = g_string_new(self->timeline ? hard_conventions : conventions);
    g_string_replace(readme, "@LANGUAGE@",
                     words_pick(NULL, "platform", language_names[self->options.language]), 1);
    return g_string_free(readme, false);
}
