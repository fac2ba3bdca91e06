#include "base/error.h"
#include "base/text.h"
#include "bench/tasks/rest/hard/scenario/timeline.h"
#include "bench/tasks/rest/scenario/build.h"
#include "bench/tasks/rest/scenario/words.h"

/* A basic scenario is still saved as version 1, which every release reads. */
enum { BASIC_VERSION = 1, HARD_VERSION = 2, LARGEST_FILE = 64 << 20, MOST_CHANGES = 100 };

/* The rule that a turn gives or withdraws. */
static cJSON *rule_event(const struct scenario *self, int turn)
{
    for (guint i = 0; i < self->rules->len; i++) {
        const struct rule *rule = self->rules->pdata[i];
        bool said = rule->said == turn;
        if (said || rule->revoked == turn)
            return json_object("kind", json_string(rule_kind_names[rule->kind]), "value",
                               json_number(rule->value), "withdrawn", json_bool(!said), "sentence",
                               json_string(said ? rule->sentence : rule->revocation), NULL);
    }
    return NULL;
}

static cJSON *turns_to_json(const struct scenario *self)
{
    cJSON *turns = cJSON_CreateArray();
    for (int number = 0; number <= self->options.turns; number++) {
        const struct turn *turn = scenario_turn(self, number);
        cJSON *changes = cJSON_CreateArray();
        for (int i = 0; i < turn->change_count; i++)
            json_append(changes, change_to_json(&turn->changes[i]));
        json_append(turns, json_object("prompt", json_string(turn->prompt), "rule",
                                       rule_event(self, number), "changes", changes, NULL));
    }
    return turns;
}

cJSON *scenario_to_json(const struct scenario *self)
{
    const struct scenario_options *options = &self->options;
    cJSON *json =
        json_object("version", json_number(self->timeline ? HARD_VERSION : BASIC_VERSION), "seed",
                    json_number(options->seed), "domain", json_string(self->domain), "language",
                    json_string(language_names[options->language]), "rules",
                    json_bool(!options->no_rules), "dag", json_bool(options->dag), NULL);
    if (self->timeline)
        timeline_save(self->timeline, json);
    else
        json_set(json, "turns", turns_to_json(self));
    return json;
}

static bool read_rule(struct scenario *self, const cJSON *json, const struct rules *rules,
                      GError **error)
{
    enum rule_kind kind = words_index(rule_kind_names, json_get_string(json, "kind"));
    if (kind == RULE_KINDS || json_get_bool(json, "withdrawn") == !rules->live[kind])
        return error_set(error, "its rule is unknown, given twice, or withdrawn but never given");
    const char *sentence = g_string_chunk_insert(self->text, json_get_text(json, "sentence"));
    if (rules->live[kind])
        build_revoke_rule(self, kind)->revocation = sentence;
    else
        build_give_rule(self, kind, (int)json_get_int(json, "value", 0))->sentence = sentence;
    return true;
}

static bool says(const struct turn *turn, const char *sentence)
{
    return !text_is_blank(sentence) && strstr(turn->prompt, sentence);
}

static bool read_turn(struct scenario *self, const cJSON *json, GError **error)
{
    struct turn *turn = build_open_bare_turn(self);
    const cJSON *changes = json_get(json, "changes"), *rule = json_get(json, "rule");
    turn->prompt = g_string_chunk_insert(self->text, json_get_text(json, "prompt"));
    if (!json_first(changes) || cJSON_GetArraySize(changes) > MOST_CHANGES)
        return error_set(error, "it must have 1 to %d changes", MOST_CHANGES);
    if (rule && !says(turn, json_get_string(rule, "sentence")))
        return error_set(error, "its prompt lacks the sentence of its rule");
    if (rule && !read_rule(self, rule, &turn->rules, error))
        return false;
    json_foreach (item, changes) {
        struct change change;
        if (!change_from_json(item, &change, error) || !build_add(self, &change, error))
            return false;
        if (!says(turn, change.sentence))
            return error_set(error, "its prompt lacks the sentence of a change");
    }
    return true;
}

static bool read_turns(struct scenario *self, const cJSON *json, GError **error)
{
    if (self->options.level == LEVEL_HARD) {
        struct timeline *source = timeline_load(self->options.seed, json, error);
        if (source)
            build_from_timeline_take(self, source);
        return source;
    }
    json_foreach (turn, json_get(json, "turns")) {
        if (!read_turn(self, turn, error)) {
            g_prefix_error(error, "turn %d: ", self->options.turns);
            return false;
        }
    }
    return true;
}

struct scenario *scenario_load(const char *path, GError **error)
{
    g_autoptr(cJSON) json = json_load(path, LARGEST_FILE, error);
    if (!json)
        return NULL;
    gint64 version = json_get_int(json, "version", 0);
    bool is_hard = version == HARD_VERSION;
    struct scenario_options options = {.seed = json_get_int(json, "seed", 0),
                                       .no_rules = !json_get_bool(json, "rules"),
                                       .dag = !is_hard && json_get_bool(json, "dag"),
                                       .level = is_hard ? LEVEL_HARD : LEVEL_BASIC};
    int count = cJSON_GetArraySize(json_get(json, is_hard ? "prompts" : "turns"));
    if ((version != BASIC_VERSION && !is_hard) || count < 1 || count > MAX_TURNS + 1 ||
        json_get_number(json, "seed", -1) != options.seed ||
        !language_parse(json_get_text(json, "language"), &options.language, NULL)) {
        error_set(error,
                  "%s is not a scenario of version %d or %d: give the scenario.json that "
                  "`stamina-bench generate` wrote",
                  path, BASIC_VERSION, HARD_VERSION);
        return NULL;
    }
    g_autoptr(scenario) self = build_start(&options);
    self->domain = g_string_chunk_insert(self->text, json_get_text(json, "domain"));
    if (!read_turns(self, json, error)) {
        g_prefix_error(error, "%s: ", path);
        return NULL;
    }
    return g_steal_pointer(&self);
}
