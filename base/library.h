/* Shared libraries that are loaded on first use. libcurl and libgit2 bring some forty others with
 * them, which cost 8 ms and 6 MiB in every process, and most of our processes need neither.
 *
 * A library stays loaded. If it is missing or too old, these end the program with a message, as the
 * system's loader would have at the start. */
#pragma once

void *library_open(const char *file);
void *library_function(void *library, const char *name);
