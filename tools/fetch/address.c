#include "tools/fetch/address.h"

#include "base/error.h"
#include "base/libcurl.h"
#include "base/text.h"

#include <arpa/inet.h>

enum { URL_LIMIT = 8000 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURLU, libcurl()->url_cleanup)

static char *part_of(CURLU *parsed, CURLUPart part, unsigned flags)
{
    char *found = NULL;
    libcurl()->url_get(parsed, part, &found, flags);
    char *copy = g_strdup(found);
    libcurl()->free(found);
    return copy;
}

static bool read_host(struct address *self, CURLU *parsed, GError **error)
{
    g_autofree char *written = part_of(parsed, CURLUPART_HOST, 0);
    g_autofree char *ascii = written ? g_hostname_to_ascii(written) : NULL;
    if (!ascii || libcurl()->url_set(parsed, CURLUPART_HOST, ascii, 0) != CURLUE_OK)
        return error_set(error, "the URL's host is not a valid name");
    self->host = g_ascii_strdown(ascii, (gssize)strlen(ascii) - g_str_has_suffix(ascii, "."));
    g_autofree char *port = part_of(parsed, CURLUPART_PORT, CURLU_NO_DEFAULT_PORT);
    self->site = g_strjoin(":", self->host, port, NULL);
    g_autofree char *any_port = part_of(parsed, CURLUPART_PORT, CURLU_DEFAULT_PORT);
    self->port = (int)g_ascii_strtoll(any_port, NULL, 10);
    return true;
}

bool address_parse(struct address *self, const char *url, const char *base, GError **error)
{
    *self = (struct address){0};
    if (strlen(url) > URL_LIMIT)
        return error_set(error, "the URL is longer than %d bytes", URL_LIMIT);
    g_autoptr(CURLU) parsed = libcurl()->url();
    g_autofree char *trimmed = g_strstrip(g_strdup(url));
    /* Spaces and letters beyond ASCII are escaped in the path and the query, as a browser does. */
    const char *authority = strstr(trimmed, "//");
    int plain = authority ? authority + 2 - trimmed + strcspn(authority + 2, "/?#") : 0;
    g_autofree char *rest = g_uri_escape_string(trimmed + plain, "!#$%&'()*+,/:;=?@[]", false);
    g_autofree char *escaped = g_strdup_printf("%.*s%s", plain, trimmed, rest);
    if (base)
        libcurl()->url_set(parsed, CURLUPART_URL, base, 0);
    CURLUcode fault =
        libcurl()->url_set(parsed, CURLUPART_URL, escaped, base ? 0 : CURLU_DEFAULT_SCHEME);
    g_autofree char *scheme = part_of(parsed, CURLUPART_SCHEME, 0);
    g_autofree char *user = part_of(parsed, CURLUPART_USER, 0);
    if (fault != CURLUE_OK || !text_is_among(scheme, "http|https"))
        return error_set(error,
                         "that is not an http or https URL, such as https://example.com/page");
    if (user)
        return error_set(error, "the URL holds a user's name or a password");
    self->fragment = part_of(parsed, CURLUPART_FRAGMENT, CURLU_URLDECODE);
    libcurl()->url_set(parsed, CURLUPART_FRAGMENT, NULL, 0);
    return read_host(self, parsed, error) && (self->url = part_of(parsed, CURLUPART_URL, 0));
}

void address_clear(struct address *self)
{
    g_free(self->url);
    g_free(self->fragment);
    g_free(self->host);
    g_free(self->site);
    *self = (struct address){0};
}

static bool is_link_local_v4(const guint8 *bytes)
{
    static const guint8 alibaba[] = {100, 100, 100, 200}, azure[] = {168, 63, 129, 16};
    return (bytes[0] == 169 && bytes[1] == 254) || !memcmp(bytes, alibaba, sizeof alibaba) ||
           !memcmp(bytes, azure, sizeof azure);
}

static bool is_link_local_v6(const struct in6_addr *ip)
{
    static const guint8 nat64[12] = {0, 0x64, 0xFF, 0x9B};
    static const guint8 amazon[14] = {0xFD, 0, 0x0E, 0xC2}, google[14] = {0xFD, 0x20, 0, 0xCE};
    bool holds_v4 =
        IN6_IS_ADDR_V4MAPPED(ip) || IN6_IS_ADDR_V4COMPAT(ip) || !memcmp(ip, nat64, sizeof nat64);
    return IN6_IS_ADDR_LINKLOCAL(ip) || (holds_v4 && is_link_local_v4(ip->s6_addr + 12)) ||
           !memcmp(ip, amazon, sizeof amazon) || !memcmp(ip, google, sizeof google);
}

bool socket_address_is_link_local(const struct sockaddr *peer)
{
    if (peer->sa_family == AF_INET6)
        return is_link_local_v6(&((const struct sockaddr_in6 *)peer)->sin6_addr);
    return peer->sa_family == AF_INET &&
           is_link_local_v4((const guint8 *)&((const struct sockaddr_in *)peer)->sin_addr);
}

bool address_is_link_local(const struct address *self)
{
    const char *start = self->host + (*self->host == '[');
    g_autofree char *bare = g_strndup(start, strcspn(start, "]"));
    struct in_addr v4;
    struct in6_addr v6;
    if (inet_aton(bare, &v4))
        return is_link_local_v4((const guint8 *)&v4);
    return inet_pton(AF_INET6, bare, &v6) == 1 && is_link_local_v6(&v6);
}
