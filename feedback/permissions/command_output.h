/* Output that names the file it quotes, as that of `grep -r` and `git diff` does. Going by the name
 * also covers a file's older versions, and one too large for private_files.h to read. */
#pragma once

#include "feedback/permissions/decision.h"

/* Where the last piece of an output left off. It starts zeroed. */
struct output_place {
    bool denied, secret; /* the file whose diff this is */
    bool in_hunk, in_line;
    bool hides_text, hides_newline; /* of that line */
};

/* Replaces what the next piece of an output quotes of denied files, and has the values in the diff
 * of a secret file redacted. */
void command_output_filter(const struct permissions *permissions, struct output_place *place,
                           GString *piece);
