/* Whether a URL may be fetched. A request can carry data out, so this is about the host. */
#include "feedback/permissions/check.h"

#include "base/json_compare.h"
#include "base/secret.h"
#include "tools/fetch/address.h"

#define HEX_DIGITS G_CSET_DIGITS "abcdefABCDEF"
#define BASE64_DIGITS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+/-_"

enum { SHORTEST_ENCODING = 8 }; /* digits */

static void append_byte(GString *text, int byte)
{
    g_string_append_c(text, byte ? byte : ' ');
}

static void decode_hex(GString *out, const char *digits, size_t count)
{
    for (size_t i = 0; i + 1 < count; i += 2)
        append_byte(out,
                    g_ascii_xdigit_value(digits[i]) << 4 | g_ascii_xdigit_value(digits[i + 1]));
}

/* In either alphabet, and with or without padding. */
static void decode_base64(GString *out, const char *digits, size_t count)
{
    g_autofree char *padded = g_strdup_printf("%.*sAAA", (int)count, digits);
    gsize length;
    g_autofree guchar *bytes =
        g_base64_decode(g_strdelimit(g_strdelimit(padded, "-", '+'), "_", '/'), &length);
    for (gsize i = 0; i < length; i++)
        append_byte(out, bytes[i]);
}

/* Other letters may come right before an encoded text, so each run is read from `unit` starts. */
static bool hides_secret(const char *text, const char *digits, size_t unit,
                         void (*decode)(GString *, const char *, size_t))
{
    g_autoptr(GString) decoded = g_string_new(NULL);
    for (size_t count; *(text += strcspn(text, digits)); text += count) {
        count = strspn(text, digits);
        for (size_t skipped = 0; count >= SHORTEST_ENCODING && skipped < unit; skipped++)
            decode(g_string_append_c(decoded, ' '), text + skipped, count - skipped);
    }
    return secret_occurs(decoded->str);
}

/* GLib's decoder gives up on a whole URL at one bad escape. */
static bool holds_secret(const char *url)
{
    g_autoptr(GString) decoded = g_string_new(NULL);
    for (const char *at = url; *at; at++) {
        bool is_escape = *at == '%' && g_ascii_isxdigit(at[1]) && g_ascii_isxdigit(at[2]);
        int byte = is_escape ? g_ascii_xdigit_value(at[1]) << 4 | g_ascii_xdigit_value(at[2]) : *at;
        append_byte(decoded, byte);
        at += is_escape ? 2 : 0;
    }
    return secret_occurs(url) || secret_occurs(decoded->str) ||
           hides_secret(decoded->str, HEX_DIGITS, 2, decode_hex) ||
           hides_secret(decoded->str, BASE64_DIGITS, 4, decode_base64);
}

void check_url(struct check *check, const char *url, bool is_redirect)
{
    const struct permissions *self = check->permissions;
    g_auto(address) address = {0};
    g_autoptr(GError) error = NULL;
    if (!address_parse(&address, url, NULL, &error)) {
        check_refuse_take(check, g_strdup(error->message));
        return;
    }
    check_deny(check, rule_list_match_site(self->deny, address.host, address.port));
    if (address_is_link_local(&address))
        check_refuse_take(
            check,
            g_strdup("that is a link-local address, where a cloud keeps a machine's credentials"));
    /* A server that redirects may sign the new URL, and tells nobody what it did not know. */
    if (!is_redirect && holds_secret(url))
        check_refuse_take(check,
                          g_strdup("the URL holds a secret, which must not leave this machine"));
    if (self->mode != MODE_AUTO && !json_has_string(self->named_sites, address.site) &&
        !rule_list_match_site(self->allow, address.host, address.port))
        check_ask_take(check, g_strdup_printf("fetch(%s)", address.site),
                       g_strdup_printf("%s is a new host", address.site));
}
