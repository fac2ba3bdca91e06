/* This uses libgit2 and not git, because the command may have replaced git too. */
#include "tools/shell/protect/git_config.h"

#include "base/file.h"
#include "base/git/libgit2.h"
#include "base/pattern.h"

enum { CONFIG_LIMIT = 4 << 20 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_config, libgit2()->config_free)

/* Matched against "name = value". */
static const char runs_program[] =
    "(?s)^(?:core\\.(?:hookspath|sshcommand|askpass|gitproxy|alternaterefscommand)|"
    "(?:core\\.(?:fsmonitor|editor|pager)|sequence\\.editor|pager\\..+?)"
    "(?! = (?:true|false|cat|)\\z)|"
    "diff\\.external|interactive\\.difffilter|init\\.templatedir|imap\\.tunnel|instaweb\\.httpd|"
    "uploadpack\\.packobjectshook|gc\\.recentobjectshook|protocol\\.(?:ext\\.)?allow|"
    "include\\.path|includeif\\..+\\.path|remote\\..+\\.(?:uploadpack|receivepack|vcs)|"
    "filter\\..+\\.(?:clean|smudge|process)|diff\\..+\\.(?:command|textconv)|merge\\..+\\.driver|"
    "credential(?:\\..+)?\\.helper(?! = "
    "(?:cache|)\\z)|gpg(?:\\..+)?\\.(?:program|defaultkeycommand)|"
    "(?:difftool|mergetool|browser|man|guitool|trailer|tar|hook)\\..+\\.(?:cmd|command|path)|"
    "lfs\\.(?:customtransfer|extension)\\..+|sendemail\\..*(?:cmd|smtpserver)|"
    "(?:alias\\..+?|submodule\\..+\\.update)(?= = .*(?:!|\\s-[cx]|--exec|foreach|bisect run)| = "
    "-)) = ";

static git_config *open_config(const char *path)
{
    git_config *config = NULL;
    return libgit2()->config_open_ondisk(&config, path) == 0 ? config : NULL;
}

static int add_setting(const git_config_entry *entry, void *settings)
{
    if (!entry->include_depth)
        g_ptr_array_add(settings, g_strconcat(entry->name, " = ", entry->value, NULL));
    return 0;
}

/* Each as "name = value". */
static GPtrArray *read_settings(const char *path)
{
    g_autoptr(git_config) config = open_config(path);
    g_autoptr(GPtrArray) settings = g_ptr_array_new_with_free_func(g_free);
    return config && libgit2()->config_foreach(config, add_setting, settings) == 0
               ? g_steal_pointer(&settings)
               : NULL;
}

static bool revert(const char *path, const char *setting, const GPtrArray *old)
{
    g_autoptr(git_config) config = open_config(path);
    size_t length = strstr(setting, " = ") - setting;
    g_autofree char *name = g_strndup(setting, length);
    if (!config)
        return false;
    libgit2()->config_delete_multivar(config, name, ".*");
    for (guint i = 0; i < old->len; i++) {
        const char *earlier = old->pdata[i];
        if (strncmp(earlier, setting, length + strlen(" = ")) == 0 &&
            libgit2()->config_set_multivar(config, name, "a^", earlier + length + strlen(" = ")) <
                0)
            return false;
    }
    return true;
}

/* The new settings that run a program, and then NULL. */
static GPtrArray *new_programs(const char *path, GPtrArray *old)
{
    GPtrArray *settings = read_settings(path);
    if (!settings)
        return NULL;
    for (guint i = settings->len; i-- > 0;)
        if (g_ptr_array_find_with_equal_func(old, settings->pdata[i], g_str_equal, NULL) ||
            !pattern_occurs(runs_program, settings->pdata[i]))
            g_ptr_array_remove_index(settings, i);
    g_ptr_array_add(settings, NULL);
    return settings;
}

char *git_config_revert_programs(const char *path, const char *old_path)
{
    g_autoptr(GPtrArray) old = read_settings(old_path);
    g_autoptr(GPtrArray) added = old ? new_programs(path, old) : NULL;
    for (guint i = 0; added && added->pdata[i]; i++)
        if (!revert(path, added->pdata[i], old))
            return NULL;
    g_autoptr(GPtrArray) left = added ? new_programs(path, old) : NULL;
    return left && !left->pdata[0] ? g_strjoinv(", ", (char **)added->pdata) : NULL;
}

void git_config_read_paths(const char *path, GPtrArray *hook_folders, GPtrArray *includes)
{
    /* Most files have neither, and starting libgit2 takes milliseconds. */
    g_autoptr(GString) text = file_read(path, CONFIG_LIMIT, NULL);
    if (!text || (!strcasestr(text->str, "hookspath") && !strcasestr(text->str, "[include")))
        return;
    g_autoptr(GPtrArray) settings = read_settings(path);
    for (guint i = 0; settings && i < settings->len; i++) {
        const char *setting = settings->pdata[i], *value = strstr(setting, " = ") + strlen(" = ");
        if (*value && g_str_has_prefix(setting, "core.hookspath = "))
            g_ptr_array_add(hook_folders, g_strdup(value));
        else if (*value && g_str_has_prefix(setting, "include"))
            g_ptr_array_add(includes, g_strdup(value));
    }
}
