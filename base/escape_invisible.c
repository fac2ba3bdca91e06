#include "base/escape_invisible.h"

#include <glib.h>
#include <stdbool.h>

char *escape_invisible(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *out = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        bool is_layout = c == '\n' || c == '\t' || (c == '\r' && at[1] == '\n');
        if (!is_layout && (g_unichar_iscntrl(c) || g_unichar_type(c) == G_UNICODE_FORMAT))
            g_string_append_printf(out, "<U+%04X>", c);
        else
            g_string_append_unichar(out, c);
    }
    return g_string_free(out, false);
}
