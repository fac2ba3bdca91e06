#include "bench/tasks/rest/rest.h"

#include "base/error.h"
#include "base/file.h"
#include "bench/tasks/rest/hard/scenario/spec.h"
#include "bench/tasks/rest/solution/solution.h"

enum { NAMED_FAILURES = 20 };

G_STATIC_ASSERT((int)TURNS_LIMIT <= (int)MAX_TURNS);

static const char *const interpreters[] =
    {[LANGUAGE_PYTHON] = "python3", [LANGUAGE_JAVASCRIPT] = "node", [LANGUAGE_RUST] = "cargo"};

static struct scenario_options options_of(const cJSON *settings)
{
    struct scenario_options options = {.turns = (int)json_get_int(settings, "turns", 0),
                                       .no_rules = json_get_bool(settings, "no_rules"),
                                       .dag = json_is(settings, "task", "dag")};
    language_parse(json_get_text(settings, "language"), &options.language, NULL);
    options.level = json_is(settings, "level", "hard") ? LEVEL_HARD : LEVEL_BASIC;
    return options;
}

static bool load_scenario(struct task *self, cJSON *settings, const char *path, GError **error)
{
    self->scenario = ((struct rest_task *)self)->scenario = scenario_load(path, error);
    if (!self->scenario)
        return false;
    const struct scenario_options *options = &self->scenario->options;
    self->kind = options->dag ? &task_kind_dag : &task_kind_rest;
    self->turns = MIN(self->turns, options->turns + 1);
    json_set(settings, "turns", json_number(self->turns - 1));
    json_set(settings, "language", json_string(language_names[options->language]));
    json_set(settings, "level", json_string(level_names[options->level]));
    json_set(settings, "no_rules", json_bool(options->no_rules));
    json_set(self->identity, "scenario", identity_checksum_take(scenario_to_json(self->scenario)));
    return true;
}

/* A dependency task is one turn, and its rounds are the attempts at it. */
static void count_rounds(struct task *self)
{
    self->turns = 1;
    self->attempts = (int)json_get_int(self->settings, "rounds", 1);
    json_set(self->identity, "rounds", NULL); /* so the setting stays in the results */
    json_set(self->identity, "retries", cJSON_CreateNull());
    json_set(self->identity, "turns", cJSON_CreateNull());
}

/* Results name only the hard level, so that those from before there were levels still compare. */
static bool choose_level(struct task *self, cJSON *settings, GError **error)
{
    enum level level;
    if (!level_parse(json_get_string(settings, "level"), self->kind == &task_kind_dag, &level,
                     error))
        return false;
    json_set(settings, "level", json_string(level_names[level]));
    if (level == LEVEL_BASIC)
        json_set(self->identity, "level", cJSON_CreateNull());
    return true;
}

bool rest_open(struct task *self, cJSON *settings, GError **error)
{
    const char *saved = json_get_string(settings, "scenario");
    if ((saved && !load_scenario(self, settings, saved, error)) ||
        !choose_level(self, settings, error))
        return false;
    json_set(settings, "task", json_string(self->kind == &task_kind_dag ? "dag" : "turns"));
    struct scenario_options options = options_of(settings);
    self->program = interpreters[options.language];
    if (options.dag)
        count_rounds(self);
    if (json_get_bool(settings, "prebuilt") && (options.language != LANGUAGE_PYTHON || options.dag))
        return error_set(error, "--prebuilt needs --language python and --task turns");
    return true;
}

void rest_clear(struct task *self)
{
    scenario_free(((struct rest_task *)self)->scenario);
}

void rest_draw(struct task *self, int seed)
{
    struct scenario_options options = options_of(self->settings);
    options.seed = seed;
    if (!self->scenario)
        self->scenario = ((struct rest_task *)self)->scenario = scenario_new(&options);
}

bool rest_populate(const struct task *self, struct sandbox *box, GError **error)
{
    g_autofree char *path = g_build_filename(box->outside.workspace, "README.md", NULL);
    g_autofree char *text = scenario_readme(self->scenario);
    return file_write(path, text, -1, 0644, error);
}

static char *prompt(const struct task *self, int turn)
{
    return g_strdup(scenario_turn(self->scenario, turn)->prompt);
}

cJSON *rest_describe(const struct task *self, const struct verdict *outcome)
{
    enum feedback_level level = FEEDBACK_DETAILED;
    feedback_level_parse(json_get_text(self->settings, "feedback"), &level, NULL);
    cJSON *tests = verdict_to_json(outcome), *names = json_array(NULL);
    json_foreach (failure, json_get(tests, "failures"))
        if (cJSON_GetArraySize(names) < NAMED_FAILURES)
            json_append(names, json_copy(json_get(failure, "name")));
    json_set(tests, "failures", names);
    json_set(tests, "feedback", json_string_take(verdict_feedback(outcome, level)));
    return tests;
}

static cJSON *judge(const struct task *self, int turn, struct sandbox *copy, GError **error)
{
    g_autoptr(verdict) outcome = rest_test(self, turn, copy, error);
    return outcome ? rest_describe(self, outcome) : NULL;
}

bool rest_apply_reference(const struct task *self, int turn, struct sandbox *box, GError **error)
{
    return solution_write_take(solution_files_at(self->scenario, turn), box->outside.workspace,
                               error);
}

static void add_names(cJSON *names, const struct entity *entity)
{
    json_append(names, json_string(entity->name));
    for (int i = 0; i < entity->field_count; i++)
        json_append(names, json_string(entity->fields[i].name));
    for (int i = 0; i < entity->action_count; i++)
        json_append(names, json_string(entity->actions[i].name));
    for (int i = 0; i < entity->metric_count; i++)
        json_append(names, json_string(entity->metrics[i].name));
}

static cJSON *hard_facts(const struct timeline *source, int turn)
{
    g_autoptr(spec) now = spec_new(source, turn, NULL);
    cJSON *names = json_array(NULL);
    for (enum hard_kind kind = KIND_ENTITY; kind <= KIND_FIELD; kind++)
        requirements_foreach (each, now->of_kind[kind])
            json_append(names, json_string(spec_name(now, each)));
    return json_object("rules", timeline_to_remember(source, turn), "names", names, NULL);
}

cJSON *rest_facts(const struct task *self, int turn)
{
    if (self->scenario->timeline)
        return hard_facts(self->scenario->timeline, turn);
    const struct turn *now = scenario_turn(self->scenario, turn);
    cJSON *rules = json_array(NULL), *names = json_array(NULL);
    for (int kind = 0; kind < RULE_KINDS; kind++)
        if (now->rules.live[kind])
            json_append(rules, json_string(now->rules.live[kind]->sentence));
    for (int i = 0; i < now->schema.entity_count; i++)
        add_names(names, &now->schema.entities[i]);
    return json_object("rules", rules, "names", names, NULL);
}

static char *turn_identity(const struct task *self, int turn)
{
    const struct scenario *source = self->scenario;
    g_autoptr(cJSON) identity = json_array(
        json_string(STAMINA_VERSION), json_number(source->options.seed), json_number(turn),
        json_bool(source->options.no_rules), json_string(scenario_turn(source, turn)->prompt),
        schema_to_json(scenario_schema(source, turn)), NULL);
    return json_print(identity);
}

const struct task_kind task_kind_rest = {
    .size = sizeof(struct rest_task),
    .has_scenario = true,
    .open = rest_open,
    .clear = rest_clear,
    .draw = rest_draw,
    .populate = rest_populate,
    .prompt = prompt,
    .judge = judge,
    .apply_reference = rest_apply_reference,
    .reference_is_whole = true,
    .facts = rest_facts,
    .turn_identity = turn_identity,
};
