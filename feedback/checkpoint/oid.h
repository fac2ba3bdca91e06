/* Object ids. libgit2 has such functions too, but a snapshot is quicker without loading it. */
#pragma once

#include <git2/oid.h>
#include <git2/types.h>
#include <glib.h>
#include <stdbool.h>

/* The id that git gives an object with this content. */
git_oid oid_of(git_object_t type, const void *data, size_t length);

/* The digest of a SHA-1 `sum`, which then takes no more data. */
git_oid oid_from_checksum(GChecksum *sum);

/* These two also serve a GHashTable whose keys point to ids. */
guint oid_hash(const void *id);
gboolean oid_equal(const void *a, const void *b);

int oid_compare(const git_oid *a, const git_oid *b);
bool oid_is_zero(const git_oid *id);

/* The caller's 40 hex digits. */
char *oid_print(const git_oid *id);

/* Zero for any text that oid_print could not have made. */
git_oid oid_parse(const char *hex);
