/* A whole session's requests, drawn from a seed. Turn 0 builds the first schema from nothing, by
 * changes like any other turn's. The first N turns do not depend on how many follow. A scenario
 * never changes once made, so threads may share it, and it owns all that it lends. */
#pragma once

#include "bench/tasks/rest/scenario/change.h"

enum { CHANGES_PER_TURN = 5, MAX_TURNS = 5000 };

enum language { LANGUAGE_PYTHON, LANGUAGE_JAVASCRIPT, LANGUAGE_RUST };

extern const char *const language_names[];

bool language_parse(const char *name, enum language *language, GError **error);

enum level { LEVEL_BASIC, LEVEL_HARD };

extern const char *const level_names[];

/* No name gives the default: hard, but for a dependency task, which can only be basic. */
bool level_parse(const char *name, bool is_dag, enum level *level, GError **error);

struct scenario_options {
    guint32 seed;
    int turns; /* after turn 0; at most MAX_TURNS */
    enum language language;
    bool no_rules; /* no standing rules */
    bool dag;      /* a dependency task (dag.h): turn 0 alone, whatever `turns` says */
    enum level level;
};

struct turn {
    const char *prompt;
    int change_count;
    struct change *changes; /* in an order in which they apply */
    struct rules rules;     /* those that bind these changes, this turn's new one included */
    struct schema schema;   /* after the changes */
};

typedef struct scenario scenario;
struct scenario {
    struct scenario_options options; /* `turns` is the last turn's number */
    const char *domain;              /* such as "clinic" */
    GPtrArray *turns;                /* struct turn */
    GPtrArray *rules;                /* struct rule: all that are ever said, in order */
    GStringChunk *text;

    /* Of the hard level (hard/scenario/timeline.h), and else NULL. Its turns hold only the prompt
     * and each change's sentence. */
    struct timeline *timeline;
};

struct scenario *scenario_new(const struct scenario_options *options);
void scenario_free(struct scenario *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scenario, scenario_free)

const struct turn *scenario_turn(const struct scenario *self, int turn);

/* The schema after `turn`. Turn -1 gives the empty one. */
const struct schema *scenario_schema(const struct scenario *self, int turn);

/* The README.md that the agent finds in its workspace: the HTTP conventions. */
char *scenario_readme(const struct scenario *self);

/* The saved form, which has a version. It holds every sentence, so it replays alike whatever chose
 * its changes and however the wording changes later. Loading checks each change afresh. */
cJSON *scenario_to_json(const struct scenario *self);
struct scenario *scenario_load(const char *path, GError **error);
