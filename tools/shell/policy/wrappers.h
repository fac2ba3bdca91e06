/* Programs that run other commands, and where in their arguments those are. */
#pragma once

#include "tools/shell/policy/part.h"

enum wrapped_kind {
    WRAPS_NOTHING,
    WRAPS_COMMAND, /* the words are a program and its arguments */
    WRAPS_SCRIPT,  /* the words, joined, are shell code */
    WRAPS_INPUT,   /* its stdin is shell code */
};

struct wrapped {
    enum wrapped_kind kind;
    guint first, end; /* words of the part */
};

/* The first thing that `part` runs, or the next one after word `after`. */
struct wrapped part_wrapped(const struct part *part, guint after);
