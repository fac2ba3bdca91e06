/* Skills: instructions in FOLDER/NAME/SKILL.md, of which the model sees only a line until it or the
 * user loads one. A file commands/NAME.md is a skill for the user alone, and it needs no front
 * matter. */
#pragma once

#include "base/json.h"

enum {
    SKILL_LIMIT = 256 << 10, /* bytes */
    SKILL_DEPTH = 3,         /* a/b/c.md is as far below its folder as a skill can be */
};

struct skill {
    char *name;        /* safe to type as a command */
    char *alias;       /* that of its folder, or of a command's file */
    char *description; /* one line, safe for a terminal */
    char *hint;        /* the same, about its arguments */
    char *path;
    bool is_command, user_only, model_only;

    /* As they were when the session opened, so that an edit by the model gains it nothing. The
     * first two are lists of Claude Code's rules. Each may be NULL. */
    cJSON *allowed, *denied, *hooks;
};

/* An empty array of struct skill pointers. */
GPtrArray *skills_new(void);

/* Adds the skills in `folder`, which need not exist, unless their names are taken. A line for each
 * that cannot be used goes to `problems`. */
void skills_add_folder(GPtrArray *skills, const char *folder, GString *problems);

/* By its name, or by an alias that no other has. */
const struct skill *skills_find(const GPtrArray *skills, const char *name);

/* The caller's text of its file as it now is. */
char *skill_read(const struct skill *skill, GError **error);

/* The caller's lines, for a person, on what a skill with this text runs and allows; or "". */
char *skill_describe_effects(const char *text);

/* A list for the system prompt, or NULL if the model can use none. */
char *skills_advertise(const GPtrArray *skills);
