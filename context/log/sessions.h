/* Where sessions are kept, and finding them. Returned values are the caller's. */
#pragma once

#include "base/json.h"

/* The path for a new session in `directory`. */
char *sessions_new_path(const char *directory);

/* The path for the log of the sub-agent `id`, which no list of sessions has. */
char *sessions_subagent_path(const char *parent_path, const char *id);

/* Has the sessions in `directory` follow it if it is renamed later. */
void sessions_remember(const char *directory);

char *sessions_id(const char *path);

/* The logs of the sessions in `directory`, or with NULL of all, last used first. */
GPtrArray *sessions_list(const char *directory);

/* The log of the session whose id is `id`, or starts or ends with it; with NULL, of the session
 * last used in `directory`. "ID.3" is that session's third sub-agent. */
char *sessions_find(const char *directory, const char *id, GError **error);

/* {"id", "directory", "updated" (Unix time), "turns", "title", "log"}, for a list. */
cJSON *sessions_describe(const char *path, GError **error);

/* Copies a session, up to event `seq` or with 0 whole, and returns the copy's path. */
char *sessions_fork(const char *path, gint64 seq, GError **error);
