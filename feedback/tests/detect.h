/* Guessing how a project runs its tests. */
#pragma once

/* The likely command for the project in `directory`, or NULL. It runs nothing. */
const char *test_command_detect(const char *directory);
