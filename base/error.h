/* The project's one GError domain. A message names the cause and, where there is one, the cure. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define STAMINA_ERROR (stamina_error_quark())
GQuark stamina_error_quark(void);

enum error_code {
    ERROR_FAILED,
    ERROR_NOT_FOUND,
    ERROR_DENIED,
    ERROR_TIMED_OUT,
    ERROR_INTERRUPTED,
};

/* Each sets *error and returns false, for `return error_set(error, ...)`. */
bool error_set(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool error_set_code(GError **error, enum error_code code, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Appends ": " and the text of errno, which also chooses the code. */
bool error_set_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

bool error_is(const GError *error, enum error_code code);
