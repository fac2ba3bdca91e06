/* Where an agent and its server run.
 *
 * The process that drives a run moves into a network namespace of its own, where only the relay
 * answers. Each program that it starts gets, from bubblewrap, a process namespace and a view of
 * the system's folders (read-only), the run's own folders, and nothing else. */
#pragma once

#include "base/json.h"

#include <stdatomic.h>

#define SANDBOX_TOOLS "tools" /* first on PATH */

/* The paths of a run's folders, outside or inside the sandbox. Its /tmp is kept between programs,
 * because runtimes cache their compiled code there. */
struct sandbox_paths {
    char *workspace, *home, *temporary, *tools;
};

typedef struct sandbox {
    bool isolated; /* false with --no-sandbox */
    bool is_copy;
    bool offline; /* each program gets an empty network of its own, without even the relay */
    char *folder; /* holds the outside paths */
    struct sandbox_paths outside, inside; /* a task may change the inside ones, if isolated */
    GPtrArray *visible;                   /* what else of this machine can be read */
    GPtrArray *hidden;       /* folders that cannot, even if they lie below one of those */
    GPtrArray *binds;        /* more words for bubblewrap */
    char **variables;        /* added to the environment; for g_environ_setenv */
    const atomic_bool *stop; /* the study's, or NULL */
} sandbox;

/* A sandbox's settings are the lists "mount" and "env" and the switches "network" and "no_sandbox",
 * as the flags of those names give them. Fails if a mount or a variable is wrong. */
bool sandbox_settings_check(const cJSON *settings, GError **error);

/* Makes the calling process, which must have one thread, the driver of a run that lives in
 * `folder`, below `results`. It adopts the run's orphans. `settings` must have passed the check. */
struct sandbox *sandbox_new(const char *folder, const char *results, const cJSON *settings,
                            GError **error);
void sandbox_free(struct sandbox *box);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sandbox, sandbox_free)

/* The same sandbox over a copy of the workspace and of the home, where packages may have been
 * installed, and with an empty /tmp. Freeing it erases all that. There is one at a time. */
struct sandbox *sandbox_copy(const struct sandbox *box, GError **error);

/* Removes the folders of the run in `folder`. */
void sandbox_erase(const char *folder);

/* Shows a file or a folder, read-only, at its own path. */
void sandbox_show(struct sandbox *box, const char *path);

/* Keeps a folder, given by its real path, out of sight. */
void sandbox_hide(struct sandbox *box, const char *folder);

/* Shows a file or a folder at another path. It has no effect with --no-sandbox. */
void sandbox_bind(struct sandbox *box, const char *outside, const char *inside, bool writable);

/* Whether the study was interrupted, so that a long wait should end. */
bool sandbox_is_stopping(const struct sandbox *box);

/* The text of a file in the workspace, or NULL. A link that leads out of it is not followed. */
char *sandbox_read(const struct sandbox *box, const char *name, size_t limit);

/* A clean environment: `variables`, and nothing of ours but the visible entries of PATH. */
char **sandbox_environment(const struct sandbox *box);

/* The command line that runs `argv` inside. */
char **sandbox_command(const struct sandbox *box, const char *const *argv);

/* Proves that programs can be started, and that they can see `needed`. */
bool sandbox_check(const struct sandbox *box, const char *needed, GError **error);

/* An absolute path. "~/" stands for the user's home. */
char *path_from_user(const char *path);
