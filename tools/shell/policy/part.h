/* One of the simple things that a shell command does, as command_parse.h finds them. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Those of a shell variable's name. */
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

/* The parts from `first` up to `end`. */
struct part_range {
    guint first, end;
};

struct word {
    char *text;                /* without its quotes; expansions stay as written */
    bool literal;              /* has no expansion */
    const char *raw;           /* as written */
    struct part_range sources; /* the commands that are substituted into it */
};

enum part_kind {
    PART_COMMAND,
    PART_ASSIGNMENT, /* words: the name, then its value, or each value of a loop */
    PART_READ,       /* words: the file of a redirection */
    PART_WRITE,
    PART_TEXT, /* words: a here-string */
};

struct part {
    enum part_kind kind;
    const struct word *words;
    guint count;             /* at least 1 */
    struct part_range input; /* what may feed its stdin */
    bool by_xargs;           /* its input becomes further arguments */
    const char *input_code;  /* the stages of its pipeline before it, as written; or NULL */
    guint wrapper;           /* one more than the index of the part that runs it; or 0 */
    bool in_loop;

    /* How far a cd or an assignment reaches. The later parts before `certain_end` run only after
     * this one has, in the same shell. Those from `possible_end` on are outside its subshell. */
    guint certain_end, possible_end;
};

/* The program without its folder; "" for a part that is no command. */
const char *part_program(const struct part *part);

/* Whether the program is one of `names`, such as "sh bash". */
bool part_runs(const struct part *part, const char *names);

/* The caller's text of its words from `first` on; an assignment reads NAME=VALUE. */
char *part_text(const struct part *part, guint first);

/* Whether `word` is in a list such as "sh bash". */
bool word_in(const char *word, const char *list);
