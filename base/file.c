#include "base/file.h"

#include "base/bom.h"
#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

static bool too_large(const char *name, size_t limit, GError **error)
{
    g_autofree char *size = g_format_size_full(limit, G_FORMAT_SIZE_IEC_UNITS);
    return error_set(error, "%s is larger than the limit of %s", name, size);
}

GString *file_read_fd(int fd, const char *name, size_t limit, GError **error)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    char block[65536];
    for (ssize_t count; (count = read(fd, block, sizeof block)) != 0;) {
        if (count < 0 && errno == EINTR)
            continue;
        if (count < 0) {
            error_set_errno(error, "cannot read %s", name);
            return NULL;
        }
        if (bytes->len + count > limit) {
            too_large(name, limit, error);
            return NULL;
        }
        g_string_append_len(bytes, block, count);
    }
    return g_steal_pointer(&bytes);
}

GString *file_read(const char *path, size_t limit, GError **error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stat status;
    GString *bytes = NULL;
    if (fd < 0 || fstat(fd, &status) < 0)
        error_set_errno(error, "cannot read %s", path);
    else if (!S_ISREG(status.st_mode))
        error_set(error, "%s is %s", path, S_ISDIR(status.st_mode) ? "a folder" : "not a file");
    else if ((guint64)status.st_size > limit)
        too_large(path, limit, error);
    else
        bytes = file_read_fd(fd, path, limit, error);
    if (fd >= 0)
        close(fd);
    return bytes;
}

char *file_decode_text(const GString *bytes, const char *name, GError **error)
{
    if (!g_utf8_validate_len(bytes->str, bytes->len, NULL)) {
        error_set(error, "%s is not UTF-8 text; save it as UTF-8", name);
        return NULL;
    }
    char *text = g_strdup(bytes->str + bom_length(bytes->str));
    char *out = text;
    for (const char *at = text; *at; at++)
        if (at[0] != '\r' || at[1] != '\n')
            *out++ = *at == '\r' ? '\n' : *at;
    *out = '\0';
    return text;
}

char *file_read_text(const char *path, size_t limit, GError **error)
{
    g_autoptr(GString) bytes = file_read(path, limit, error);
    return bytes ? file_decode_text(bytes, path, error) : NULL;
}

bool file_write(const char *path, const char *data, gssize length, int mode, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_mkdir_with_parents(folder, mode & 0077 ? 0777 : 0700) < 0)
        return error_set_errno(error, "cannot create %s", folder);
    return g_file_set_contents_full(
        path, data, length, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
        mode, error);
}

bool file_write_fd(int fd, const void *data, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t count = write(fd, (const char *)data + done, length - done);
        if (count < 0 && errno != EINTR)
            return false;
        done += MAX(count, 0);
    }
    return true;
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int kind, G_GNUC_UNUSED struct FTW *place)
{
    return remove(path);
}

bool file_remove_tree(const char *path)
{
    return nftw(path, remove_entry, 32, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT;
}

gint64 file_birth_time(int folder, const char *name)
{
    struct statx status;
    if (statx(folder, name, AT_SYMLINK_NOFOLLOW, STATX_BTIME, &status) == 0 &&
        status.stx_mask & STATX_BTIME)
        return status.stx_btime.tv_sec * G_USEC_PER_SEC + status.stx_btime.tv_nsec / 1000;
    return 0;
}

bool path_is_within(const char *path, const char *folder)
{
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || !path[length]);
}

const char *path_shorten(const char *path, const char *folder)
{
    if (!path_is_within(path, folder))
        return path;
    const char *rest = path + strlen(folder);
    rest += *rest == '/';
    return *rest == '~' ? path : *rest ? rest : ".";
}

char *state_path(const char *name)
{
    return g_build_filename(g_get_user_state_dir(), "stamina", name, NULL);
}
