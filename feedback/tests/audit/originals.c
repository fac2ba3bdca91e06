#include "feedback/tests/audit/originals.h"

#include "base/read_gate.h"
#include "base/syntax/syntax.h"
#include "feedback/tests/audit/roles.h"

#include <sys/stat.h>
#include <unistd.h>

#define SAVED_TYPE "a(ayytt" VERSION_TYPE ")"

struct original {
    enum file_role role; /* ROLE_CODE: it turned out to be output, or private */
    gsize copied, seen;  /* its stamps when it was copied, and at the last update */
    struct version version;
};

struct originals {
    const char *root;
    char *file;
    GHashTable *by_path;
    size_t size;
};

static void original_free(void *data)
{
    version_clear(&((struct original *)data)->version);
    g_free(data);
}

static struct original *add(struct originals *self, const char *path, enum file_role role)
{
    struct original *original = g_new0(struct original, 1);
    original->role = role;
    g_hash_table_insert(self->by_path, g_strdup(path), original);
    return original;
}

static void load(struct originals *self, GVariant *list)
{
    GVariantIter each;
    g_variant_iter_init(&each, list);
    const char *path;
    guint8 role;
    guint64 copied, seen;
    GVariant *packed;
    while (g_variant_iter_next(&each, "(^&ayytt@" VERSION_TYPE ")", &path, &role, &copied, &seen,
                               &packed))
        *add(self, path, role) = (struct original){role, copied, seen, version_unpack_take(packed)};
}

struct originals *originals_new(const char *root, const char *file, bool resumes)
{
    g_autoptr(GVariant) list = resumes ? variant_load(file, SAVED_TYPE) : NULL;
    if (resumes && !list)
        return NULL;
    struct originals *self = g_new(struct originals, 1);
    *self = (struct originals){root, g_strdup(file)};
    self->by_path = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, original_free);
    if (list)
        load(self, list);
    return self;
}

void originals_free(struct originals *self)
{
    g_hash_table_unref(self->by_path);
    g_free(self->file);
    g_free(self);
}

void originals_include(struct originals *self, const char *path)
{
    if (!g_hash_table_contains(self->by_path, path))
        add(self, path, ROLE_TEST);
}

static void copy(struct originals *self, const char *path, struct original *original)
{
    struct version *version = &original->version;
    version_clear(version);
    original->copied = original->seen;
    *version = version_read(self->root, path);
    if (original->role == ROLE_MIXED && !has_test_parts(path, version_text(version)))
        version_clear(version);
    if (!version->bytes)
        return;
    g_autofree char *whole = g_build_filename(self->root, path, NULL);
    if (!read_gate_allows(whole)) /* the model may read the session's folder */
        original->role = ROLE_CODE;
    if (original->role == ROLE_CODE || self->size + version->bytes->len > ORIGINALS_SIZE_LIMIT)
        g_string_free(g_steal_pointer(&version->bytes), true);
    else
        self->size += version->bytes->len;
}

static bool may_be_output(const char *path, const struct original *original)
{
    return original->role == ROLE_TEST && !syntax_for_path(path) &&
           !g_str_has_suffix(path, ".snap");
}

bool originals_update(struct originals *self, const struct stamps *now, enum changed_by author)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, now->by_path);
    for (void *path; g_hash_table_iter_next(&each, &path, NULL);) {
        enum file_role role =
            g_hash_table_contains(self->by_path, path) ? ROLE_CODE : file_role(path);
        if (role != ROLE_CODE)
            add(self, path, role);
    }
    bool changed = false;
    g_hash_table_iter_init(&each, self->by_path);
    for (void *path, *value; g_hash_table_iter_next(&each, &path, &value);) {
        struct original *original = value;
        gsize stamp = stamps_get(now, self->root, path);
        if (stamp == original->seen || original->role == ROLE_CODE)
            continue;
        original->seen = stamp;
        changed = true;
        if (author == BY_BASELINE && may_be_output(path, original))
            original->role = ROLE_CODE;
        else if (author != BY_MODEL)
            copy(self, path, original);
    }
    return changed;
}

bool originals_save(const struct originals *self, GError **error)
{
    GVariantBuilder list;
    g_variant_builder_init(&list, G_VARIANT_TYPE(SAVED_TYPE));
    GHashTableIter each;
    g_hash_table_iter_init(&each, self->by_path);
    for (void *path, *value; g_hash_table_iter_next(&each, &path, &value);) {
        const struct original *original = value;
        g_variant_builder_add(&list, "(^ayytt@" VERSION_TYPE ")", path, original->role,
                              (guint64)original->copied, (guint64)original->seen,
                              version_pack(&original->version));
    }
    return variant_save(g_variant_builder_end(&list), self->file, error);
}

void originals_delete_file(const struct originals *self)
{
    unlink(self->file);
}

/* A mixed file that is gone stays gone: its tests are then missed by their names. */
static struct version with_original_parts(const char *path, const struct original *original,
                                          const struct version *now)
{
    g_autofree char *spliced =
        *version_text(now)
            ? with_test_parts_of(path, version_text(now), version_text(&original->version))
            : NULL;
    return spliced ? (struct version){now->mode, g_string_new(spliced)} : version_copy(now);
}

static int by_path(const void *a, const void *b)
{
    return strcmp((*(struct test_change *const *)a)->path, (*(struct test_change *const *)b)->path);
}

GPtrArray *originals_compare(const struct originals *self)
{
    GPtrArray *changes = test_changes_new();
    GHashTableIter each;
    g_hash_table_iter_init(&each, self->by_path);
    for (void *path, *value; g_hash_table_iter_next(&each, &path, &value);) {
        const struct original *original = value;
        if (original->seen == original->copied || original->role == ROLE_CODE)
            continue;
        struct version now = version_read(self->root, path);
        struct version old = original->role == ROLE_MIXED
                                 ? with_original_parts(path, original, &now)
                                 : version_copy(&original->version);
        bool is_new_and_huge =
            !version_is_known(&now) && (!old.mode || original->role == ROLE_MIXED);
        test_changes_add(changes, path, old, now);
        if (is_new_and_huge || version_equal(&old, &now))
            g_ptr_array_set_size(changes, changes->len - 1);
    }
    g_ptr_array_sort(changes, by_path);
    return changes;
}
