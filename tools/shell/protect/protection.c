/* The agent does this work uncontained, on paths that a command has just had its hands on. So it
 * touches nothing that a command could not have, takes no folder's word for a link's target, and
 * keeps each version that it takes out. */
#include "tools/shell/protect/protection.h"

#include "base/file.h"
#include "base/git/query.h"
#include "base/text.h"
#include "tools/shell/protect/git_config.h"
#include "tools/shell/protect/places.h"
#include "tools/shell/protect/saved_file.h"
#include "tools/shell/protect/skill_hooks.h"
#include "tools/skills/skills.h"

#include <fcntl.h>
#include <unistd.h>

enum { MOST_FILES = 20000, MOST_DEPTH = 8, SETTINGS_SHOWN = 300 };

struct protection {
    struct protection_settings settings;
    struct places places;
    struct file_store *store;
    gint64 saved_at; /* seconds since 1970 */
    GPtrArray *changes;
};

#define PLACE(self, i) ((struct place *)(self)->places.all->pdata[i])

struct protection *protection_new(const struct protection_settings *settings)
{
    struct protection *self = g_new(struct protection, 1);
    *self = (struct protection){*settings, .store = file_store_new(settings->folder)};
    places_init(&self->places, &self->settings);
    return self;
}

void protection_free(struct protection *self)
{
    g_clear_pointer(&self->changes, g_ptr_array_unref);
    places_clear(&self->places);
    file_store_free(self->store);
    g_free(self);
}

GStrv protection_folders_to_mount(const struct protection *self)
{
    g_autoptr(GStrvBuilder) folders = g_strv_builder_new();
    for (guint i = 0; i < self->places.all->len; i++) {
        const struct place *place = PLACE(self, i);
        if (place->mountable && !path_is_within(self->settings.root, place->path) &&
            g_file_test(place->path, G_FILE_TEST_IS_DIR))
            g_strv_builder_add(folders, place->path);
    }
    return g_strv_builder_end(folders);
}

void protection_set_mounted(struct protection *self, const char *const *folders)
{
    for (guint i = 0; i < self->places.all->len; i++) {
        struct place *place = PLACE(self, i);
        if (place->mounted >= 0)
            close(place->mounted);
        place->mounted =
            g_strv_contains(folders, place->path) ? open(place->path, O_RDONLY | O_CLOEXEC) : -1;
    }
}

/* A command can move a parent of the folder away, and make another in its place. */
static bool is_read_only(const struct place *place)
{
    struct stat held, now;
    return place->mounted >= 0 && fstat(place->mounted, &held) == 0 &&
           lstat(place->path, &now) == 0 && held.st_dev == now.st_dev && held.st_ino == now.st_ino;
}

static bool is_flat(const struct place *place)
{
    return place->kind == PLACE_PROGRAMS || place->kind == PLACE_NAMED_HOOKS;
}

static bool covers(const struct place *place, const char *path)
{
    if (!path_is_within(path, place->path))
        return false;
    const char *name = path + strlen(place->path);
    return !*name ||
           (place_includes(place, name + 1) && !(is_flat(place) && strchr(name + 1, '/')));
}

const char *protection_describe(const struct protection *self, const char *path)
{
    for (guint i = 0; i < self->places.all->len; i++)
        if (PLACE(self, i)->kind != PLACE_SKILLS && covers(PLACE(self, i), path))
            return place_describe(PLACE(self, i));
    return NULL;
}

bool protection_is_read_only(const struct protection *self, const char *path)
{
    for (guint i = 0; i < self->places.all->len; i++)
        if (PLACE(self, i)->mounted >= 0 && path_is_within(path, PLACE(self, i)->path))
            return true;
    return false;
}

static bool may_enter(const struct place *place, const struct saved_file *file, int depth)
{
    if (!depth || place->kind == PLACE_SKILLS)
        return (!file || file->link) && depth < SKILL_DEPTH;
    return !file && !is_flat(place) && depth < MOST_DEPTH;
}

static void scan(struct protection *self, const struct place *place, const char *path, int depth,
                 GHashTable *files)
{
    if (place->kind == PLACE_SKILLS && depth && !skill_may_be_at(path))
        return;
    const struct saved_file *file = file_store_save(self->store, path);
    if (file)
        g_hash_table_insert(files, g_strdup(path), (void *)file);
    g_autoptr(GDir) listing = may_enter(place, file, depth) ? g_dir_open(path, 0, NULL) : NULL;
    for (const char *name;
         listing && g_hash_table_size(files) < MOST_FILES && (name = g_dir_read_name(listing));) {
        g_autofree char *inner =
            place_includes(place, name) ? g_build_filename(path, name, NULL) : NULL;
        if (inner)
            scan(self, place, inner, depth + 1, files);
    }
}

static GHashTable *files_of(struct protection *self, const struct place *place)
{
    GHashTable *files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    /* Programs are large, and a mount is only got round on purpose. */
    if (place->kind != PLACE_PROGRAMS || !is_read_only(place))
        scan(self, place, place->path, 0, files);
    return files;
}

static void save_place(struct protection *self, struct place *place)
{
    g_clear_pointer(&place->files, g_hash_table_unref);
    place->files = files_of(self, place);
}

void protection_save(struct protection *self, const char *command, const char *directory)
{
    places_update(&self->places, command, directory);
    self->saved_at = g_get_real_time() / G_USEC_PER_SEC;
    for (guint i = 0; i < self->places.all->len; i++)
        save_place(self, PLACE(self, i));
}

static void accept_in(struct protection *self, struct place *place, const char *path)
{
    const struct saved_file *file = file_store_save(self->store, path);
    if (file)
        g_hash_table_insert(place->files, g_strdup(path), (void *)file);
    else
        g_hash_table_remove(place->files, path);
}

void protection_accept(struct protection *self, const char *path)
{
    for (guint i = 0; i < self->places.all->len; i++)
        if (PLACE(self, i)->files && covers(PLACE(self, i), path))
            accept_in(self, PLACE(self, i), path);
}

static bool answers(const struct repository *repository, const char *const *arguments)
{
    g_autoptr(GString) output = repository_query(repository, arguments);
    return output && output->len;
}

/* Whether git brought this about from the commits that there were before, as a checkout, a pull or
 * a stash does. Putting that back would only leave the work tree changed. */
static bool is_from_history(const struct protection *self, const char *path, bool exists)
{
    g_autoptr(repository) found = repository_find(self->settings.root);
    if (!found || !path_is_within(path, found->top) || strstr(path, "/.git/"))
        return false;
    const char *name = path_shorten(path, found->top);
    g_autofree char *before = g_strdup_printf("--until=@%" G_GINT64_FORMAT, self->saved_at - 1);
    g_autofree char *since = g_strdup_printf("--since=@%" G_GINT64_FORMAT, self->saved_at);
    if (!exists)
        return !answers(found, (const char *[]){"ls-tree", "HEAD", "--", name, NULL}) &&
               !answers(found,
                        (const char *[]){"rev-list", "-1", since, "HEAD", "--", name, NULL}) &&
               answers(found,
                       (const char *[]){"rev-list", "-1", before, "--all", "--", name, NULL});
    g_autoptr(GString) id =
        repository_query(found, (const char *[]){"hash-object", "--no-filters", "--", name, NULL});
    g_autofree char *content = id ? g_strconcat("--find-object=", g_strchomp(id->str), NULL) : NULL;
    return content &&
           answers(found,
                   (const char *[]){"log", "-1", "--format=%H", "--no-show-signature", "--all",
                                    "--reflog", "-m", "-s", before, content, "--", name, NULL});
}

/* A repository that was moved here brings the hooks that it had. */
static bool was_moved_in(const struct protection *self, const struct place *place,
                         const struct saved_file *file)
{
    return place->tentative && file && file->status.st_mtime < self->saved_at - 1;
}

static bool may_stay(const struct protection *self, const struct place *place, const char *path,
                     const struct saved_file *now)
{
    bool went_with_repository =
        !now && place->repository && !g_file_test(place->repository, G_FILE_TEST_IS_DIR);
    return went_with_repository || (!now && place->kind == PLACE_GIT_CONFIG) ||
           !places_can_write(&self->places, path) || was_moved_in(self, place, now) ||
           is_from_history(self, path, now);
}

static char *keep_version(const struct protection *self, const struct saved_file *file,
                          const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    char *kept = g_strdup_printf("%s/reverted/%" G_GINT64_FORMAT "-%s", self->settings.folder,
                                 g_get_real_time(), name);
    if (!file || !file_store_restore(self->store, file, kept))
        g_clear_pointer(&kept, g_free);
    return kept;
}

/* The settings that were taken out: "" for none, or NULL if all of the file must go back. */
static char *revert_settings(const struct protection *self, const char *path,
                             const struct saved_file *old, const struct saved_file *now)
{
    g_autofree char *copy = g_strdup_printf("%s/config-%d", self->settings.folder, getpid());
    if (now->link || (old && old->link) || !file_store_restore(self->store, old, copy))
        return NULL;
    char *settings = git_config_revert_programs(path, copy);
    unlink(copy);
    return settings;
}

static void free_change(void *data)
{
    struct reverted_change *change = data;
    g_free(change->path);
    g_free(change->description);
    g_free(change->kept);
    g_free(change);
}

static void check_file(struct protection *self, const struct place *place, const char *path,
                       bool by_job)
{
    const struct saved_file *old = g_hash_table_lookup(place->files, path);
    const struct saved_file *now = file_store_save(self->store, path);
    bool is_harmless =
        place->kind == PLACE_SKILLS && !skill_gains_hooks(self->store, path, old, now);
    if (is_harmless || file_store_equal(self->store, old, now) || may_stay(self, place, path, now))
        return;
    g_autofree char *settings =
        place->kind == PLACE_GIT_CONFIG ? revert_settings(self, path, old, now) : NULL;
    if (settings && !*settings)
        return;

    const char *shown = path_shorten(path, self->settings.root);
    g_autofree char *brief = settings ? text_one_line(settings, SETTINGS_SHOWN) : NULL;
    struct reverted_change *change = g_new(struct reverted_change, 1);
    *change = (struct reverted_change){g_strdup(path), .kept = keep_version(self, now, path),
                                       .by_job = by_job, .version = now};
    change->description =
        brief ? g_strdup_printf("set %s in %s (git would run a program)", brief, shown)
              : g_strdup_printf("%s %s (%s)",
                                !old  ? "added"
                                : now ? "changed"
                                      : "removed",
                                shown, place_describe(place));
    change->failed = !settings && !file_store_restore(self->store, old, path);
    if (!self->changes)
        self->changes = g_ptr_array_new_with_free_func(free_change);
    g_ptr_array_add(self->changes, change);
}

static GList *add_differing(GList *paths, GHashTable *files, GHashTable *others)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, files);
    for (void *path, *file; g_hash_table_iter_next(&each, &path, &file);)
        if (g_hash_table_lookup(others, path) != file)
            paths = g_list_prepend(paths, path);
    return paths;
}

static void check_place(struct protection *self, struct place *place, bool by_job)
{
    g_autoptr(GHashTable) now = files_of(self, place);
    GList *differing = add_differing(add_differing(NULL, now, place->files), place->files, now);
    /* Sorted, a link to a folder is put back before what seemed to be in it. */
    g_autoptr(GList) paths = g_list_sort(differing, (GCompareFunc)strcmp);
    bool unreachable = is_read_only(place) || (by_job && place->kind == PLACE_AGENT_STATE);
    for (GList *path = paths; path && !unreachable; path = path->next)
        if (!path->prev || !g_str_equal(path->prev->data, path->data))
            check_file(self, place, path->data, by_job);
    if (paths)
        save_place(self, place);
}

void protection_check(struct protection *self, bool by_job)
{
    for (guint i = 0; i < self->places.all->len; i++)
        if (PLACE(self, i)->files)
            check_place(self, PLACE(self, i), by_job);
}

void protection_save_skill(struct protection *self, const char *path)
{
    places_add_skills(&self->places);
    if (!self->saved_at)
        self->saved_at = g_get_real_time() / G_USEC_PER_SEC;
    for (guint i = 0; i < self->places.all->len; i++) {
        struct place *place = PLACE(self, i);
        if (place->kind != PLACE_SKILLS || !covers(place, path))
            continue;
        if (!place->files)
            save_place(self, place);
        accept_in(self, place, path);
    }
}

void protection_check_skill(struct protection *self, const char *path)
{
    for (guint i = 0; i < self->places.all->len; i++) {
        const struct place *place = PLACE(self, i);
        if (place->kind == PLACE_SKILLS && place->files && covers(place, path)) {
            check_file(self, place, path, false);
            return;
        }
    }
}

GPtrArray *protection_take_changes(struct protection *self)
{
    return g_steal_pointer(&self->changes);
}

bool protection_reapply(struct protection *self, const struct reverted_change *change)
{
    bool done = file_store_restore(self->store, change->version, change->path);
    protection_accept(self, change->path);
    return done;
}
