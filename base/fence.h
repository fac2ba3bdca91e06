/* Markdown fences that nothing in the code can close. Returned strings are the caller's. */
#pragma once

#include <glib.h>

/* At least `shortest` backticks, and more than any run of them in `code`. */
char *fence_for(const char *code, size_t shortest);

/* `code` as a fenced block that ends with a newline. `language` may be NULL. */
char *fence_block(const char *code, const char *language);
