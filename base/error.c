#include "base/error.h"

#include <errno.h>

G_DEFINE_QUARK(stamina, stamina_error)

bool error_set(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(STAMINA_ERROR, ERROR_FAILED, format, arguments));
    va_end(arguments);
    return false;
}

bool error_set_code(GError **error, enum error_code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(STAMINA_ERROR, code, format, arguments));
    va_end(arguments);
    return false;
}

bool error_set_errno(GError **error, const char *format, ...)
{
    int number = errno;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    enum error_code code = ERROR_FAILED;
    if (number == ENOENT)
        code = ERROR_NOT_FOUND;
    else if (number == EACCES || number == EPERM)
        code = ERROR_DENIED;
    return error_set_code(error, code, "%s: %s", what, g_strerror(number));
}

bool error_is(const GError *error, enum error_code code)
{
    return g_error_matches(error, STAMINA_ERROR, code);
}
