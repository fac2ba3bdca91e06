/* What one path holds at one moment: a file, a symbolic link, or nothing. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { VERSION_SIZE_LIMIT = 16 << 20 };

#define VERSION_TYPE "(uay)" /* as a GVariant */

typedef struct version version;
struct version {
    guint32 mode;   /* as from stat; 0: there is nothing */
    GString *bytes; /* a file's content or a link's target; NULL if that could not be read */
};

struct version version_read(const char *root, const char *path);
struct version version_copy(const struct version *self);
void version_clear(struct version *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(version, version_clear)

bool version_is_known(const struct version *self); /* absent, or read whole */
bool version_equal(const struct version *a, const struct version *b);
bool version_is_text(const struct version *self);     /* a file that was read, with no NUL in it */
const char *version_text(const struct version *self); /* borrowed; "" unless it is a text file */

/* Whether `part` is what a write of `whole` would leave if it was cut short. */
bool version_is_start_of(const struct version *part, const struct version *whole);

/* Whether a link is among the folders of `path`. Stamina is not contained as commands are, so a
 * link must not lead its writes elsewhere. */
bool version_is_behind_link(const char *root, const char *path);

/* Makes the path hold it. A file that stays a file keeps its inode, and so its links and its ACL.
 * Refuses a path that leads through a symbolic link. */
bool version_write(const struct version *self, const char *root, const char *path, GError **error);

GVariant *version_pack(const struct version *self); /* floating */
struct version version_unpack_take(GVariant *packed);

/* A file that says what the tests demand, and that the model has changed. */
struct test_change {
    char *path;
    struct version old, new;
};

/* An array that owns its struct test_change. */
GPtrArray *test_changes_new(void);

/* Takes both versions. */
void test_changes_add(GPtrArray *changes, const char *path, struct version old, struct version new);

/* Writes a list with the version of its format, taking it if it is floating. */
bool variant_save(GVariant *list, const char *file, GError **error);

/* The caller's list of that type, or NULL. */
GVariant *variant_load(const char *file, const char *type);
