#include "feedback/checkpoint/oid.h"

static const char digits[] = "0123456789abcdef";

git_oid oid_from_checksum(GChecksum *sum)
{
    git_oid id;
    g_checksum_get_digest(sum, id.id, &(gsize){sizeof id.id});
    return id;
}

git_oid oid_of(git_object_t type, const void *data, size_t length)
{
    static const char *const names[] = {
        [GIT_OBJECT_COMMIT] = "commit", [GIT_OBJECT_TREE] = "tree", [GIT_OBJECT_BLOB] = "blob"};
    char header[32];
    int size = g_snprintf(header, sizeof header, "%s %zu", names[type], length);
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA1);
    g_checksum_update(sum, (guchar *)header, size + 1);
    g_checksum_update(sum, data, length);
    return oid_from_checksum(sum);
}

guint oid_hash(const void *id)
{
    guint hash;
    memcpy(&hash, id, sizeof hash);
    return hash;
}

gboolean oid_equal(const void *a, const void *b)
{
    return oid_compare(a, b) == 0;
}

int oid_compare(const git_oid *a, const git_oid *b)
{
    return memcmp(a->id, b->id, GIT_OID_RAWSZ);
}

bool oid_is_zero(const git_oid *id)
{
    return oid_equal(id, &(git_oid){0});
}

char *oid_print(const git_oid *id)
{
    char *hex = g_malloc0(GIT_OID_HEXSZ + 1);
    for (size_t i = 0; i < GIT_OID_RAWSZ; i++) {
        hex[2 * i] = digits[id->id[i] >> 4];
        hex[2 * i + 1] = digits[id->id[i] & 0xf];
    }
    return hex;
}

git_oid oid_parse(const char *hex)
{
    git_oid id = {0};
    bool is_valid = strlen(hex) == GIT_OID_HEXSZ && strspn(hex, digits) == GIT_OID_HEXSZ;
    for (size_t i = 0; is_valid && i < GIT_OID_RAWSZ; i++)
        id.id[i] = g_ascii_xdigit_value(hex[2 * i]) << 4 | g_ascii_xdigit_value(hex[2 * i + 1]);
    return id;
}
