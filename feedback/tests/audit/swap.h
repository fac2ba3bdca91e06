/* Puts the original test files in place for one run, and the model's back afterwards.
 *
 * The run happens in the project itself, because a copy would need its own build, its own
 * dependencies and often the same absolute path. So that nothing can be lost meanwhile, both
 * versions go to a journal first. A child process waits to undo the swap should Stamina be killed,
 * and after a power cut the next session does it. A file that is saved during the run is kept. */
#pragma once

#include "context/log/history.h"
#include "feedback/tests/audit/version.h"

/* `changes` holds struct test_change. On failure the files are as they were. */
struct swap *swap_begin(const char *root, const GPtrArray *changes, struct history *history,
                        GError **error);
void swap_end(struct swap *self);

/* Ends a swap that a crash left behind. It costs one `stat` if there is none. */
void swap_recover(const char *root, struct history *history);
