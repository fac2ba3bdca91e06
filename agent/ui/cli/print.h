/* Printing a whole line at once. */
#pragma once

#include "base/json.h"

/* Untrusted `text`, made safe for a terminal, with one newline at its end. */
void print_text(FILE *stream, const char *text);

/* On stdout. */
void print_json(const cJSON *json);
