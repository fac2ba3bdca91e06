/* The tools that a request offers, told apart by the parameters in their schemas. */
#pragma once

#include "bench/sim/request.h"
#include "bench/sim/step.h"

/* For each kind of step, the "function" object of the tool for it, borrowed, or NULL. */
struct toolbox {
    const cJSON *tools[STEP_KINDS];
    bool wants_absolute_paths;
};

struct toolbox toolbox_from(const struct request *request);

/* A new {"name", "arguments"} object, with the arguments as a string. A step that has no tool
 * of its own goes to the shell, which must be there. A file tool gets the path below `root`,
 * if that is not NULL. */
cJSON *toolbox_encode(const struct toolbox *toolbox, const struct step *step, const char *root);

/* The step that `call` was, if it was any. New strings go into `texts`. */
bool toolbox_decode(const struct toolbox *toolbox, const struct past_call *call,
                    GStringChunk *texts, struct step *step);
