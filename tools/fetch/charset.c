#include "tools/fetch/charset.h"

#include "base/bom.h"
#include "base/pattern.h"
#include "base/text.h"

#include <errno.h>

enum { DECLARATION_REACH = 4096 }; /* bytes */

static char *first_group(const char *source, const char *subject, gssize length)
{
    g_autoptr(pattern) compiled = pattern_new(source, PATTERN_IGNORE_CASE, NULL);
    g_autofree char *group =
        pattern_find(compiled, subject, length, 0) ? pattern_group(compiled, 1) : NULL;
    return group ? g_ascii_strdown(group, -1) : NULL;
}

/* Browsers read these labels as the larger sets that pages really use. */
static const char *superset_of(const char *label)
{
    static const char *const supersets[][2] = {
        {"iso-8859-1|latin1|us-ascii|ascii", "cp1252"},
        {"gb2312|gbk", "gb18030"},
        {"shift_jis|shift-jis|x-sjis", "cp932"},
        {"euc-kr|ks_c_5601-1987", "cp949"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(supersets); i++)
        if (text_is_among(label, supersets[i][0]))
            return supersets[i][1];
    return label;
}

/* Not g_convert, with which one bad byte would lose the whole page. An unknown encoding leaves the
 * bytes as they are. */
static void convert_to_utf8(GString *bytes, const char *encoding)
{
    GIConv converter = g_iconv_open("UTF-8", encoding);
    if ((gintptr)converter == -1)
        return;
    gsize left = bytes->len;
    g_autofree char *original = g_memdup2(bytes->str, left);
    g_string_truncate(bytes, 0);
    for (char *in = original; left;) {
        char block[4096], *out = block;
        bool failed = g_iconv(converter, &in, &left, &out, &(gsize){sizeof block}) == (gsize)-1;
        bool is_bad = failed && errno != E2BIG;
        g_string_append_len(bytes, block, out - block);
        if (is_bad) {
            g_string_append(bytes, "\uFFFD");
            in++;
            left--;
        }
    }
    g_iconv_close(converter);
}

char *charset_decode(const GString *body, const char *content_type)
{
    g_autoptr(GString) bytes = g_string_new_len(body->str, body->len);
    if (!utf16_decode(bytes) || memchr(bytes->str, '\0', MIN(bytes->len, DECLARATION_REACH)))
        return NULL;
    if (bom_length(bytes->str))
        return g_utf8_make_valid(bytes->str + strlen(BOM), bytes->len - strlen(BOM));
    g_autofree char *label = first_group("charset=[\"']?([\\w-]+)", content_type, -1);
    if (!label)
        label = first_group("<(?:meta[^>]+charset|\\?xml[^>]+encoding)\\s*=\\s*[\"']?([\\w-]+)",
                            bytes->str, MIN(bytes->len, DECLARATION_REACH));
    /* Servers call UTF-8 Latin-1 by default, and Latin-1 is next to never valid as UTF-8. */
    const char *encoding = label ? superset_of(label) : "cp1252";
    bool is_utf8 = g_str_has_prefix(encoding, "utf") ||
                   (text_equal(encoding, "cp1252") && g_utf8_validate(bytes->str, -1, NULL));
    if (!is_utf8)
        convert_to_utf8(bytes, encoding);
    return g_utf8_make_valid(bytes->str, bytes->len);
}
