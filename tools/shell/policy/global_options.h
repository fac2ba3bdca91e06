/* Seeing through the options that come before a program's command, so that a rule for
 * `git push` also covers `git -C . push`. */
#pragma once

#include "tools/shell/policy/part.h"

/* Every way to read the part, for a rule that restricts: as it is, without the program's folder,
 * and without the options before its first two commands. Where we do not know whether an option
 * takes a value, both readings are there. */
GStrv part_readings(const struct part *part);

/* For a rule that allows: the part without those options that cannot change what it does, such as
 * --no-pager, or -C with a folder below this one. */
char *part_without_harmless_options(const struct part *part);

/* Whether the next word is the value of this global option of git. */
bool git_option_is_valued(const char *option);

/* Whether this one cannot change what git does. */
bool git_option_is_harmless(const char *option);
