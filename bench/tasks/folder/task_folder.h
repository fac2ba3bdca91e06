/* A task folder as it was read: the same whichever format it is in. Paths are absolute and real. */
#pragma once

#include "base/json.h"

enum { STEP_TEST_FOLDERS = 2, INSTRUCTION_LIMIT = 1 << 20 };

struct task_step {
    char *name, *instruction;
    char *workdir;                  /* copied into the workspace before the step, or NULL */
    char *tests[STEP_TEST_FOLDERS]; /* laid over each other at /tests; either may be NULL */
    char *solution;                 /* shown at /solution, or NULL */
    char *required;                 /* a file that names the tests that must pass, or NULL */
    char **test_command, **solve_command;
    double test_seconds;
    cJSON *variables;  /* for the tests: {NAME: value}, or NULL */
    cJSON *min_reward; /* {reward: threshold}, or NULL */
};

/* A file or a folder that the task's environment has at a path inside the sandbox. */
struct placement {
    char *source, *destination;
};

struct task_folder {
    char *path;
    cJSON *config;
    GArray *steps;      /* struct task_step */
    GArray *placements; /* struct placement */
    char *workspace;    /* its path inside the sandbox */
    cJSON *variables;   /* {NAME: value}, where a value may be "${NAME}" or "${NAME:-default}" */
    cJSON *solve_variables;

    char **check_command; /* optional: succeeds if the first step's tests have what they need */
    char *origin;         /* optional: a folder that holds the answers, besides `path` */
    int skipped_commands; /* that would have built the environment's image */
};

void task_folder_init(struct task_folder *self, const char *path);
void task_folder_clear(struct task_folder *self);

/* Appends a zeroed step, which stays where it is until the next is added. */
struct task_step *task_folder_add_step(struct task_folder *self);
void task_folder_place(struct task_folder *self, const char *source, const char *destination);

/* The real path of what `name` is within the folder. NULL if there is no such thing, or if a link
 * leads out of the folder. */
char *task_folder_find(const struct task_folder *self, const char *name);

/* Reads a TOML or a YAML file of the folder into `config`. */
bool task_folder_read_config(struct task_folder *self, const char *name, GError **error);

/* Reads a request, without the marks against training that head a public benchmark's files. */
char *task_folder_read_instruction(const struct task_folder *self, const char *name,
                                   GError **error);

/* Changes whenever anything does that the steps are made of. */
cJSON *task_folder_checksum(const struct task_folder *self, GError **error);

/* harbor.c and slopcode.c */
bool harbor_read(struct task_folder *self, GError **error);
bool slopcode_read(struct task_folder *self, GError **error);

/* dockerfile.c: takes the working directory, the variables and the files from environment/. */
bool dockerfile_read(struct task_folder *folder, const char *path, GError **error);
