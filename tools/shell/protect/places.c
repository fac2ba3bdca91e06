#include "tools/shell/protect/places.h"

#include "base/file.h"
#include "base/git/repository.h"
#include "base/text.h"
#include "tools/shell/exec/writable.h"
#include "tools/shell/policy/effects.h"
#include "tools/shell/protect/git_config.h"
#include "tools/skills/skills.h"

#include <sys/stat.h>
#include <unistd.h>

enum { MOST_PLACES = 512, MOST_DEPTH = 6, MOST_NEIGHBOURS = 200 };

const char *place_describe(const struct place *place)
{
    static const char *const texts[] = {
        [PLACE_PROGRAMS] = "a program in a folder of PATH",
        [PLACE_HOOKS] = "a git hook",
        [PLACE_NAMED_HOOKS] = "a git hook",
        [PLACE_GIT_CONFIG] = "git's config",
        [PLACE_GIT_POINTER] = "the way to git's hooks and config",
        [PLACE_AGENT_CONFIG] = "part of Stamina's config",
        [PLACE_AGENT_STATE] = "a record of what the user allows",
        [PLACE_SKILLS] = "a skill's hooks",
    };
    return texts[place->kind];
}

bool place_includes(const struct place *place, const char *name)
{
    static const char others[] = "commit-msg prepare-commit-msg applypatch-msg update proc-receive "
                                 "push-to-checkout reference-transaction fsmonitor-watchman "
                                 "sendemail-validate h husky.sh";
    if (place->kind != PLACE_NAMED_HOOKS)
        return place->kind != PLACE_HOOKS || !g_str_has_suffix(name, ".sample");
    return word_in(name, others) ||
           ((g_str_has_prefix(name, "pre-") || g_str_has_prefix(name, "post-")) &&
            !strchr(name, '.'));
}

static bool is_within_any(const char *path, const char *const *folders)
{
    while (*folders && !path_is_within(path, *folders))
        folders++;
    return *folders;
}

bool places_can_write(const struct places *self, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
    g_autofree char *real = path_destination(folder);
    g_autofree char *entry = g_build_filename(real, name, NULL);
    return !self->settings->writable || is_within_any(entry, self->settings->writable);
}

static void free_place(void *data)
{
    struct place *place = data;
    if (place->mounted >= 0)
        close(place->mounted);
    g_clear_pointer(&place->files, g_hash_table_unref);
    g_free(place->repository);
    g_free(place->path);
    g_free(place);
}

static bool is_known(const struct places *self, const char *path, enum place_kind kind)
{
    for (guint i = 0; i < self->all->len; i++) {
        const struct place *place = self->all->pdata[i];
        if (g_str_equal(place->path, path) &&
            (place->kind == PLACE_SKILLS) == (kind == PLACE_SKILLS))
            return true;
    }
    return false;
}

/* Adds a place like `model` at `path`, and another for what that links to. */
static void add(struct places *self, const char *path, struct place model)
{
    if (self->all->len >= MOST_PLACES || is_known(self, path, model.kind))
        return;
    g_autofree char *real = path_destination(path);
    if (g_strv_contains(self->settings->opened, real))
        return;
    if (places_can_write(self, path)) {
        struct place *place = g_memdup2(&model, sizeof model);
        place->path = g_strdup(path);
        place->repository = g_strdup(model.repository);
        place->mountable &= g_str_equal(path, real);
        place->mounted = -1;
        g_ptr_array_add(self->all, place);
    }
    if (!g_str_equal(path, real) &&
        !(places_can_write(self, path) && g_file_test(real, G_FILE_TEST_IS_DIR)))
        add(self, real, (struct place){.kind = model.kind});
}

static void add_below(struct places *self, const char *folder, const char *name, struct place model)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    add(self, path, model);
}

static char *resolve_setting(const char *value, const char *folder)
{
    bool at_home = g_str_has_prefix(value, "~/");
    return g_canonicalize_filename(value + (at_home ? 2 : 0), at_home ? g_get_home_dir() : folder);
}

/* A config file, with those that it includes and the hooks that it names for the tree `top`. */
static void add_git_config(struct places *self, const char *path, const char *top,
                           struct place model, int depth)
{
    model.kind = PLACE_GIT_CONFIG;
    add(self, path, model);
    g_autoptr(GPtrArray) hooks = g_ptr_array_new_with_free_func(g_free),
                         includes = g_ptr_array_new_with_free_func(g_free);
    git_config_read_paths(path, hooks, includes);
    for (guint i = 0; top && i < hooks->len; i++) {
        g_autofree char *folder = resolve_setting(hooks->pdata[i], top);
        g_autofree char *parent = g_path_get_dirname(folder);
        add(self, folder, (struct place){.kind = PLACE_NAMED_HOOKS});
        if (g_str_has_suffix(folder, "/_")) /* husky's, which only call those above them */
            add(self, parent, (struct place){.kind = PLACE_NAMED_HOOKS});
    }
    for (guint i = 0; depth < MOST_DEPTH && i < includes->len; i++) {
        g_autofree char *folder = g_path_get_dirname(path);
        g_autofree char *included = resolve_setting(includes->pdata[i], folder);
        add_git_config(self, included, top, (struct place){0}, depth + 1);
    }
}

/* A hook is often a link to a script in the work tree. */
static void add_linked_hooks(struct places *self, const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_str_has_suffix(name, ".sample") || !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            continue;
        g_autofree char *script = path_destination(path);
        if (g_file_test(script, G_FILE_TEST_IS_REGULAR))
            add(self, script, (struct place){.kind = PLACE_HOOKS});
    }
}

static void add_git_folder(struct places *self, const char *folder, const char *top,
                           struct place model)
{
    g_autofree char *hooks = g_build_filename(folder, "hooks", NULL);
    g_autofree char *config = g_build_filename(folder, "config", NULL);
    model.repository = (char *)folder;
    model.kind = PLACE_HOOKS;
    add(self, hooks, model);
    add_linked_hooks(self, hooks);
    model.mountable = false;
    add_git_config(self, config, top, model, 0);
}

/* Their git folders lie below `folder`, under names that may have slashes. */
static void add_submodules(struct places *self, const char *folder, int depth)
{
    g_autoptr(GDir) listing = depth < MOST_DEPTH ? g_dir_open(folder, 0, NULL) : NULL;
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autofree char *head = g_build_filename(path, "HEAD", NULL);
        g_autofree char *inner = g_build_filename(path, "modules", NULL);
        bool is_repository = g_file_test(head, G_FILE_TEST_EXISTS);
        if (is_repository)
            add_git_folder(self, path, NULL, (struct place){0});
        add_submodules(self, is_repository ? inner : path, depth + 1);
    }
}

/* The repository whose work tree is `top`, or the one that `git init` would make there. */
static void add_repository(struct places *self, const char *top, struct place model)
{
    g_autoptr(repository) found = repository_at(top);
    g_autofree char *usual = g_build_filename(top, ".git", NULL);
    char *own = found ? found->own : usual, *common = found ? found->common : usual;
    model.tentative &= !found;
    add_git_folder(self, common, top, model);

    model.mountable = false;
    model.repository = own;
    g_autofree char *own_config = g_build_filename(own, "config.worktree", NULL);
    add_git_config(self, own_config, top, model, 0);
    model.kind = PLACE_GIT_POINTER;
    if (model.tentative)
        return;
    add_below(self, own, "commondir", model);
    if (g_file_test(usual, G_FILE_TEST_IS_REGULAR))
        add(self, usual, model);
    g_autofree char *modules = g_build_filename(common, "modules", NULL);
    add_submodules(self, modules, 0);
}

static void add_repositories_in(struct places *self, const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    const char *name;
    for (int i = 0; listing && i < MOST_NEIGHBOURS && (name = g_dir_read_name(listing)); i++) {
        g_autofree char *top = g_build_filename(folder, name, NULL);
        g_autofree char *git = g_build_filename(top, ".git", NULL);
        if (g_file_test(git, G_FILE_TEST_IS_DIR))
            add_repository(self, top, (struct place){0});
    }
}

/* Installing into the project or the active virtual environment is ordinary work, and the
 * system's folders are its package manager's. */
static bool is_users_path_folder(const struct places *self, const char *folder)
{
    static const char *const system[] = {"/usr", "/bin", "/sbin", "/opt", "/snap", "/nix", NULL};
    const char *root = self->settings->root, *active = g_getenv("VIRTUAL_ENV");
    g_autofree char *home = path_destination(g_get_home_dir());
    g_autofree char *environment = active && *active == '/' ? path_destination(active) : NULL;
    struct stat status;
    return (!path_is_within(folder, root) || path_is_within(home, root)) &&
           !g_str_equal(folder, root) && !g_str_equal(folder, g_get_tmp_dir()) &&
           !(environment && path_is_within(folder, environment)) &&
           !(is_within_any(folder, system) && (stat(folder, &status) < 0 || status.st_uid == 0));
}

static void add_path_folders(struct places *self)
{
    /* A login shell adds the first two once they exist, and rustup's installer the third. */
    g_autofree char *path = g_strconcat("~/.local/bin:~/bin:~/.cargo/bin:", g_getenv("PATH"), NULL);
    g_auto(GStrv) folders = g_strsplit(path, ":", -1);
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *real =
            **folder == '/' || **folder == '~' ? path_destination(*folder) : NULL;
        if (real && is_users_path_folder(self, real))
            add(self, real, (struct place){.kind = PLACE_PROGRAMS, .mountable = true});
    }
}

static void add_global_git_config(struct places *self)
{
    g_autofree char *in_home = g_build_filename(g_get_home_dir(), ".gitconfig", NULL);
    g_autofree char *in_config = g_build_filename(g_get_user_config_dir(), "git", "config", NULL);
    const char *paths[] = {in_home, in_config, g_getenv("GIT_CONFIG_GLOBAL")};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        if (paths[i] && *paths[i] == '/')
            add_git_config(self, paths[i], self->settings->root, (struct place){0}, 0);
}

/* Skills are often links to a shared copy. Half of the places are left for git's. */
static void add_linked_skills(struct places *self, const char *path, int depth)
{
    g_autofree char *real =
        !depth || g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? path_destination(path) : NULL;
    if (real && !g_str_equal(real, path) && self->all->len < MOST_PLACES / 2)
        add(self, real, (struct place){.kind = PLACE_SKILLS});
    g_autoptr(GDir) listing = depth < SKILL_DEPTH ? g_dir_open(path, 0, NULL) : NULL;
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *inner = g_build_filename(path, name, NULL);
        add_linked_skills(self, inner, depth + 1);
    }
}

void places_add_skills(struct places *self)
{
    for (const char *const *path = self->settings->skills; path && *path; path++) {
        add(self, *path, (struct place){.kind = PLACE_SKILLS});
        add_linked_skills(self, *path, 0);
    }
}

void places_init(struct places *self, const struct protection_settings *settings)
{
    *self = (struct places){settings, g_ptr_array_new_with_free_func(free_place)};
    add_path_folders(self); /* first, since putting the others back may run git */
    add_repository(self, settings->root, (struct place){.mountable = true});
    for (const char *const *path = settings->agent_config; path && *path; path++)
        add(self, *path,
            (struct place){.kind = PLACE_AGENT_CONFIG,
                           .mountable = !path_is_within(*path, settings->root)});
    for (const char *const *path = settings->agent_state; path && *path; path++)
        add(self, *path, (struct place){.kind = PLACE_AGENT_STATE});
    add_global_git_config(self);
    add_repositories_in(self, settings->root);
}

void places_clear(struct places *self)
{
    g_ptr_array_unref(self->all);
}

struct naming {
    struct places *places;
    const struct part *part;
};

/* Whether the part goes to the folder `path`, as cd and git -C do. */
static bool enters(const struct part *part, const char *path)
{
    for (guint i = 2; part_runs(part, "git") && i < part->count; i++)
        if (g_str_equal(part->words[i - 1].text, "-C") &&
            g_str_has_suffix(path, part->words[i].text))
            return true;
    return part_runs(part, "cd pushd");
}

/* A repository in a temporary folder is the model's own, to try things in. */
static bool is_scratch(const struct places *self, const char *top)
{
    const char *const temporary[] = {"/tmp", "/var/tmp", "/private/tmp", g_get_tmp_dir(), NULL};
    return !path_is_within(top, self->settings->root) && is_within_any(top, temporary) &&
           !is_within_any(top, self->settings->opened);
}

static void add_named(const struct file_use *use, void *data)
{
    const struct naming *naming = data;
    const char *git = strstr(use->path, "/.git/");
    if (!git && !enters(naming->part, use->path))
        return;
    g_autofree char *named = git ? g_strndup(use->path, git - use->path) : g_strdup(use->path);
    g_autofree char *folder = path_destination(named);
    g_autofree char *top = repository_top(folder);
    if (top && !g_str_equal(top, naming->places->settings->root) &&
        !is_scratch(naming->places, top))
        add_repository(naming->places, top, (struct place){0});
    if (!text_equal(top, folder) && !is_scratch(naming->places, folder))
        add_repository(naming->places, folder, (struct place){.tentative = true});
}

void places_update(struct places *self, const char *command, const char *directory)
{
    for (guint i = self->all->len; i-- > 0;) {
        struct place *place = self->all->pdata[i];
        if (place->tentative && !g_file_test(place->repository, G_FILE_TEST_IS_DIR))
            g_ptr_array_remove_index(self->all, i);
        else
            place->tentative = false;
    }
    add_repository(self, self->settings->root, (struct place){0});
    places_add_skills(self);

    g_autoptr(parsed_command) parsed = command_parse(command, NULL);
    if (!parsed)
        return;
    struct naming naming = {self};
    struct effects_request request = {directory, .on_file = add_named, .data = &naming};
    g_autoptr(effects) reading = effects_new(parsed, &request);
    for (guint i = 0; i < parsed->parts->len; i++) {
        naming.part = command_part(parsed, i);
        effects_next(reading);
    }
}
