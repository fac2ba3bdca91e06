#include "feedback/tests/audit/version.h"

#include "base/error.h"
#include "base/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FORMAT_VERSION = 1, PERMISSION_BITS = 07777 };

struct version version_read(const char *root, const char *path)
{
    g_autofree char *whole = g_build_filename(root, path, NULL);
    struct stat status;
    if (lstat(whole, &status) < 0)
        return (struct version){0};
    g_autofree char *target = S_ISLNK(status.st_mode) ? g_file_read_link(whole, NULL) : NULL;
    return (struct version){status.st_mode, target ? g_string_new(target)
                                                   : file_read(whole, VERSION_SIZE_LIMIT, NULL)};
}

struct version version_copy(const struct version *self)
{
    const GString *bytes = self->bytes;
    return (struct version){self->mode, bytes ? g_string_new_len(bytes->str, bytes->len) : NULL};
}

void version_clear(struct version *self)
{
    if (self->bytes)
        g_string_free(self->bytes, true);
    *self = (struct version){0};
}

bool version_is_known(const struct version *self)
{
    return !self->mode || self->bytes;
}

bool version_equal(const struct version *a, const struct version *b)
{
    return a->mode == b->mode &&
           (!a->mode || (a->bytes && b->bytes && g_string_equal(a->bytes, b->bytes)));
}

bool version_is_text(const struct version *self)
{
    return S_ISREG(self->mode) && self->bytes && strlen(self->bytes->str) == self->bytes->len;
}

const char *version_text(const struct version *self)
{
    return version_is_text(self) ? self->bytes->str : "";
}

bool version_is_start_of(const struct version *part, const struct version *whole)
{
    return part->bytes && whole->bytes && part->bytes->len <= whole->bytes->len &&
           memcmp(part->bytes->str, whole->bytes->str, part->bytes->len) == 0;
}

bool version_is_behind_link(const char *root, const char *path)
{
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        g_autofree char *folder = g_strdup_printf("%s/%.*s", root, (int)(slash - path), path);
        if (g_file_test(folder, G_FILE_TEST_IS_SYMLINK))
            return true;
    }
    return false;
}

static bool write_file(const struct version *self, const char *whole)
{
    int fd = open(whole, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd < 0)
        return false;
    bool ok = file_write_fd(fd, self->bytes->str, self->bytes->len);
    struct stat status;
    if (ok && fstat(fd, &status) == 0 && status.st_mode != self->mode)
        ok = fchmod(fd, self->mode & PERMISSION_BITS) == 0;
    return close(fd) == 0 && ok;
}

bool version_write(const struct version *self, const char *root, const char *path, GError **error)
{
    if (version_is_behind_link(root, path))
        return error_set(error, "%s lies behind a symbolic link", path);
    g_autofree char *whole = g_build_filename(root, path, NULL);
    g_autofree char *folder = g_path_get_dirname(whole);
    struct stat status;
    bool exists = lstat(whole, &status) == 0;
    bool stays = exists && S_ISREG(status.st_mode) && S_ISREG(self->mode) && !access(whole, W_OK);
    bool ok = !exists || stays || unlink(whole) == 0;
    if (ok && self->mode)
        ok =
            g_mkdir_with_parents(folder, 0777) == 0 &&
            (S_ISLNK(self->mode) ? symlink(self->bytes->str, whole) == 0 : write_file(self, whole));
    return ok || error_set_errno(error, "cannot write %s", path);
}

GVariant *version_pack(const struct version *self)
{
    /* A last byte tells an empty file from one that was not read. */
    const GString *bytes = self->bytes;
    return g_variant_new("(u@ay)", self->mode,
                         g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, bytes ? bytes->str : "",
                                                   bytes ? bytes->len + 1 : 0, 1));
}

struct version version_unpack_take(GVariant *packed)
{
    struct version self = {0};
    g_autoptr(GVariant) array = NULL;
    g_variant_get(packed, "(u@ay)", &self.mode, &array);
    g_variant_unref(packed);
    gsize length;
    const char *bytes = g_variant_get_fixed_array(array, &length, 1);
    self.bytes = length ? g_string_new_len(bytes, length - 1) : NULL;
    return self;
}

static void change_free(void *data)
{
    struct test_change *change = data;
    version_clear(&change->old);
    version_clear(&change->new);
    g_free(change->path);
    g_free(change);
}

GPtrArray *test_changes_new(void)
{
    return g_ptr_array_new_with_free_func(change_free);
}

void test_changes_add(GPtrArray *changes, const char *path, struct version old, struct version new)
{
    struct test_change change = {g_strdup(path), old, new};
    g_ptr_array_add(changes, g_memdup2(&change, sizeof change));
}

bool variant_save(GVariant *list, const char *file, GError **error)
{
    g_autoptr(GVariant) whole = g_variant_ref_sink(g_variant_new("(uv)", FORMAT_VERSION, list));
    return file_write(file, g_variant_get_data(whole), g_variant_get_size(whole), 0600, error);
}

GVariant *variant_load(const char *file, const char *type)
{
    GString *content = file_read(file, G_MAXINT, NULL);
    if (!content)
        return NULL;
    g_autoptr(GBytes) bytes = g_string_free_to_bytes(content);
    g_autoptr(GVariant) whole =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE("(uv)"), bytes, false));
    guint32 format;
    g_autoptr(GVariant) list = NULL;
    g_variant_get(whole, "(uv)", &format, &list);
    bool fits = format == FORMAT_VERSION && g_variant_is_of_type(list, G_VARIANT_TYPE(type));
    return fits ? g_steal_pointer(&list) : NULL;
}
