#include "base/fence.h"

char *fence_for(const char *code, size_t shortest)
{
    size_t length = shortest;
    for (const char *at = code; (at = strchr(at, '`')); at += strspn(at, "`"))
        length = MAX(length, strspn(at, "`") + 1);
    return g_strnfill(length, '`');
}

char *fence_block(const char *code, const char *language)
{
    g_autofree char *fence = fence_for(code, 3);
    return g_strconcat(fence, language ? language : "", "\n", code,
                       g_str_has_suffix(code, "\n") ? "" : "\n", fence, "\n", NULL);
}
