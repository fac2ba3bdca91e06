#include "feedback/checkpoint/pack.h"

#include "base/error.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

enum { HEADER_SIZE = 12, FLUSH_SIZE = 256 << 10 };

/* As it stands in a pack index of version 1. */
struct slot {
    guint32 offset; /* big-endian */
    git_oid id;
};

struct pack {
    const struct store *store;
    char *scratch, *stem; /* the lock makes one scratch name enough, so none is ever abandoned */
    int fd, failure;
    guint64 written;
    GString *buffer;
    GHashTable *slots; /* by id */
    z_stream zlib;
};

struct pack *pack_new(const struct store *store, bool compress)
{
    struct pack *self = g_new(struct pack, 1);
    *self = (struct pack){store, store_file(store, "scratch"), .fd = -1};
    self->buffer = g_string_new_len("PACK\0\0\0\2\0\0\0\0", HEADER_SIZE);
    self->slots = g_hash_table_new_full(oid_hash, oid_equal, NULL, g_free);
    deflateInit(&self->zlib, compress ? Z_BEST_SPEED : Z_NO_COMPRESSION);
    return self;
}

void pack_free(struct pack *self)
{
    if (self->fd >= 0)
        close(self->fd);
    unlink(self->scratch);
    deflateEnd(&self->zlib);
    g_hash_table_unref(self->slots);
    g_string_free(self->buffer, true);
    g_free(self->scratch);
    g_free(self->stem);
    g_free(self);
}

static void flush(struct pack *self)
{
    if (self->fd < 0)
        self->fd = open(self->scratch, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    self->written += self->buffer->len;
    if (self->written > G_MAXINT32) /* the most that this version of the index can address */
        self->failure = EFBIG;
    if (!self->failure &&
        (self->fd < 0 || !file_write_fd(self->fd, self->buffer->str, self->buffer->len)))
        self->failure = errno;
    g_string_truncate(self->buffer, 0);
}

static void append_deflated(struct pack *self, const void *data, size_t length)
{
    z_stream *zlib = &self->zlib;
    deflateReset(zlib);
    size_t start = self->buffer->len, bound = deflateBound(zlib, length);
    zlib->next_in = data;
    zlib->avail_in = length;
    zlib->next_out = (Bytef *)g_string_set_size(self->buffer, start + bound)->str + start;
    zlib->avail_out = bound;
    if (deflate(zlib, Z_FINISH) != Z_STREAM_END)
        self->failure = ENOMEM;
    g_string_truncate(self->buffer, start + zlib->total_out);
}

void pack_add(struct pack *self, const git_oid *id, git_object_t type, const void *data,
              size_t length)
{
    if (self->failure || g_hash_table_contains(self->slots, id))
        return;
    struct slot *slot = g_new(struct slot, 1);
    *slot = (struct slot){GUINT32_TO_BE(self->written + self->buffer->len), *id};
    g_hash_table_insert(self->slots, &slot->id, slot);

    guchar byte = type << 4 | (length & 15);
    for (size_t rest = length >> 4; rest; byte = rest & 127, rest >>= 7)
        g_string_append_c(self->buffer, byte | 128);
    g_string_append_c(self->buffer, byte);
    append_deflated(self, data, length);
    if (self->buffer->len >= FLUSH_SIZE)
        flush(self);
}

/* The checksum covers the count of objects, which is known only now, so it reads the file again. */
static bool seal(struct pack *self, git_oid *checksum)
{
    guint32 count = GUINT32_TO_BE(g_hash_table_size(self->slots));
    if (pwrite(self->fd, &count, sizeof count, HEADER_SIZE - sizeof count) < 0)
        return false;
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA1);
    guchar block[65536];
    for (guint64 done = 0; done < self->written;) {
        ssize_t length = pread(self->fd, block, sizeof block, done);
        if (length <= 0)
            return false;
        g_checksum_update(sum, block, length);
        done += length;
    }
    *checksum = oid_from_checksum(sum);
    return file_write_fd(self->fd, checksum, sizeof *checksum);
}

static int compare_slots(const void *a, const void *b)
{
    return oid_compare(&((const struct slot *)a)->id, &((const struct slot *)b)->id);
}

static GByteArray *make_index(const struct pack *self, const git_oid *checksum)
{
    g_autoptr(GList) slots = g_list_sort(g_hash_table_get_values(self->slots), compare_slots);
    GByteArray *index = g_byte_array_new();
    GList *next = slots;
    for (guint32 first_byte = 0, count = 0; first_byte < 256; first_byte++) {
        for (; next && ((struct slot *)next->data)->id.id[0] == first_byte; next = next->next)
            count++;
        g_byte_array_append(index, (guint8 *)&(guint32){GUINT32_TO_BE(count)}, sizeof count);
    }
    for (next = slots; next; next = next->next)
        g_byte_array_append(index, next->data, sizeof(struct slot));
    g_byte_array_append(index, checksum->id, sizeof *checksum);

    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA1);
    g_checksum_update(sum, index->data, index->len);
    git_oid own = oid_from_checksum(sum);
    return g_byte_array_append(index, own.id, sizeof own);
}

static bool publish(const struct pack *self, const char *suffix)
{
    g_autofree char *path = g_strconcat(self->stem, suffix, NULL);
    return rename(self->scratch, path) == 0;
}

bool pack_finish(struct pack *self, GError **error)
{
    if (!g_hash_table_size(self->slots))
        return true;
    flush(self);
    errno = self->failure;
    git_oid checksum;
    if (self->failure || !seal(self, &checksum))
        return error_set_errno(error, "cannot write to %s", self->store->path);

    g_autofree char *hex = oid_print(&checksum);
    self->stem = g_strdup_printf("%s/pack-%s", self->store->packs, hex);
    g_autoptr(GByteArray) index = make_index(self, &checksum);
    bool done = publish(self, ".pack");
    close(self->fd);
    self->fd = done ? open(self->scratch, O_WRONLY | O_CREAT | O_CLOEXEC, 0600) : -1;
    if (self->fd < 0 || !file_write_fd(self->fd, index->data, index->len) || !publish(self, ".idx"))
        return error_set_errno(error, "cannot write to %s", self->store->path);
    return true;
}

const char *pack_stem(const struct pack *self)
{
    return self->stem;
}
