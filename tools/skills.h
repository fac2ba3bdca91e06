/* Skills: instructions in FOLDER/NAME/SKILL.md, of which the model sees only a line until it or the
 * user loads one. A file commands/NAME.md is a skill for the user alone, and needs no front matter.
 * A session keeps its own as the part "skills". */
#pragma once

#include "tools/tool.h"

struct skill {
    char *name;        /* safe to type as a command */
    char *description; /* one line, safe for a terminal */
    char *path;
    bool user_only; /* the model is not told of it */
};

/* An empty array of struct skill pointers. */
GPtrArray *skills_new(void);

/* Adds the skills in `folder`, which need not exist, unless their names are taken. A line for each
 * that cannot be used goes to `problems`. */
void skills_add_folder(GPtrArray *skills, const char *folder, GString *problems);

const struct skill *skills_find(const GPtrArray *skills, const char *name);

/* A prompt of the skill's instructions as they now are, with the user's `arguments` (or NULL). */
char *skill_load(const struct skill *skill, const char *arguments, GError **error);

/* A list for the system prompt, or NULL if the model can use none. */
char *skills_advertise(const GPtrArray *skills);

/* For the ledger: which ones the model has loaded, or NULL. */
char *skills_recall(struct history *log);

/* Its data is the array. */
extern const struct tool tool_skill;
