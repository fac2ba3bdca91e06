/* The format is in gitformat-index(5). */
#include "feedback/checkpoint/tracked.h"

#include "base/file.h"

enum { HEADER_SIZE = 12, FLAGS_AT = 60, MORE_FLAGS = 0x40, CHECKSUM_SIZE = 20 };

void tracked_init(struct tracked *self, const char *root)
{
    g_autofree char *folder = g_build_filename(root, ".git", NULL);
    g_autofree char *link = file_read_text(folder, PATH_MAX, NULL); /* in a linked worktree */
    if (link && g_str_has_prefix(link, "gitdir: ")) {
        g_free(folder);
        folder = g_canonicalize_filename(g_strchomp(link) + strlen("gitdir: "), root);
    }
    *self = (struct tracked){g_build_filename(folder, "index", NULL)};
}

void tracked_clear(struct tracked *self)
{
    if (self->names) {
        g_string_free(self->names, true);
        g_array_unref(self->starts);
    }
    g_free(self->path);
}

/* Version 4 starts a name with how many bytes to drop from the one before. Two bytes of that
 * number are enough for any path. */
static size_t read_dropped(const guchar **at)
{
    size_t dropped = *(*at)++;
    return dropped < 128 ? dropped : (dropped - 127) << 7 | *(*at)++;
}

/* Adds the entry's name, and returns the next entry or NULL. */
static const guchar *read_entry(struct tracked *self, const guchar *entry, const guchar *end,
                                int version, GString *name)
{
    if (end - entry < FLAGS_AT + CHECKSUM_SIZE)
        return NULL;
    const guchar *at = entry + FLAGS_AT + (entry[FLAGS_AT] & MORE_FLAGS ? 4 : 2);
    size_t dropped = version == 4 ? read_dropped(&at) : name->len;
    const guchar *stop = memchr(at, '\0', end - at);
    if (!stop || dropped > name->len || name->len - dropped + (stop - at) > PATH_MAX)
        return NULL;
    g_string_append_len(g_string_truncate(name, name->len - dropped), (const char *)at, stop - at);
    g_array_append_val(self->starts, self->names->len);
    g_string_append_len(self->names, name->str, name->len + 1);
    return version == 4 ? stop + 1 : entry + MIN((stop - entry + 8) & ~7, end - entry);
}

static void load(struct tracked *self)
{
    self->names = g_string_new(NULL);
    self->starts = g_array_new(false, false, sizeof(gsize));
    g_autoptr(GMappedFile) file = g_mapped_file_new(self->path, false, NULL);
    size_t length = file ? g_mapped_file_get_length(file) : 0;
    const guchar *bytes = length < HEADER_SIZE ? NULL : (guchar *)g_mapped_file_get_contents(file);
    if (!bytes || memcmp(bytes, "DIRC\0\0\0", 7) != 0)
        return;
    guint32 count;
    memcpy(&count, bytes + HEADER_SIZE - sizeof count, sizeof count);
    g_autoptr(GString) name = g_string_new(NULL);
    for (const guchar *at = bytes + HEADER_SIZE; at && self->starts->len < GUINT32_FROM_BE(count);)
        at = read_entry(self, at, bytes + length, bytes[7], name);
}

bool tracked_has(struct tracked *self, const char *path, bool is_folder)
{
    if (!self->names)
        load(self);
    g_autofree char *key = g_strconcat(path, is_folder ? "/" : "", NULL);
    size_t length = strlen(key) + !is_folder;
    for (guint low = 0, high = self->starts->len; low < high;) {
        guint middle = low + (high - low) / 2;
        const char *name = self->names->str + g_array_index(self->starts, gsize, middle);
        int order = strncmp(key, name, length);
        if (order == 0)
            return true;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return false;
}
