/* Byte order marks, which are the only sign of an encoding that Stamina goes by. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define BOM "\xEF\xBB\xBF"

/* The length of the byte order mark that `text` starts with, or 0. */
size_t bom_length(const char *text);

/* The UTF-16 encoding that a byte order mark at the start of `bytes` names, or NULL. */
const char *utf16_encoding(const char *bytes);

/* Converts `bytes` to UTF-8 if such a mark starts them. Damaged ones stay, and give false. */
bool utf16_decode(GString *bytes);
