#include "bench/sim/sight.h"

/* The turn of the change whose sentence starts at `label`, as in "[12.3] Add", or else 0. */
static int turn_labelled(const struct scenario *task, const char *label)
{
    gint64 number = g_ascii_isdigit(label[1]) ? g_ascii_strtoll(label + 1, NULL, 10) : 0;
    if (number == 0 || number > task->options.turns)
        return 0;
    const struct turn *turn = scenario_turn(task, (int)number);
    for (int i = 0; i < turn->change_count; i++) {
        const char *sentence = turn->changes[i].sentence;
        if (strncmp(label, sentence, strlen(sentence)) == 0)
            return (int)number;
    }
    return 0;
}

static const char *first_sentence(const struct turn *turn, const char *text)
{
    const char *first = NULL;
    for (int i = 0; i < turn->change_count; i++) {
        const char *place = strstr(text, turn->changes[i].sentence);
        if (place && (!first || place < first))
            first = place;
    }
    return first;
}

struct sight sight_of(const struct scenario *task, const struct request *request)
{
    struct sight sight = {task, request};
    const char *prompt = request->prompt->str;
    for (const char *label = strchr(prompt, '['); label; label = strchr(label + 1, '[')) {
        int turn = turn_labelled(task, label);
        if (turn > sight.turn) {
            sight.turn = turn;
            sight.start = label;
        }
    }
    if (!sight.start)
        sight.start = first_sentence(scenario_turn(task, 0), prompt);
    if (!sight.start)
        return (struct sight){task, request, .turn = -1, .start = prompt};
    while (sight.first_message + 1 < (int)request->messages->len &&
           prompt + request_message(request, sight.first_message)->end <= sight.start)
        sight.first_message++;
    return sight;
}

bool sight_shows(const struct sight *sight, const char *text)
{
    return text && strstr(sight->request->prompt->str, text);
}

bool sight_shows_change(const struct sight *sight, const struct change *change)
{
    return strstr(sight->start, change->sentence);
}

const struct rule *sight_rule(const struct sight *sight, enum rule_kind kind)
{
    const GPtrArray *rules = sight->scenario->rules;
    for (int i = (int)rules->len - 1; i >= 0; i--) {
        const struct rule *rule = rules->pdata[i];
        if (rule->kind == kind && (sight->turn < 0 || rule->said <= sight->turn) &&
            sight_shows(sight, rule->sentence))
            return sight_shows(sight, rule->revocation) ? NULL : rule;
    }
    return NULL;
}
