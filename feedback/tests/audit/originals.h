/* The test files as the user last had them: copied before the model first acts, and kept, on disk
 * too, until a turn ends with its changes accepted. They need no checkpoint. */
#pragma once

#include "feedback/tests/audit/version.h"
#include "feedback/tests/stamps.h"

enum { ORIGINALS_SIZE_LIMIT = 256 << 20 }; /* of further files, only a change is noticed */

enum changed_by {
    BY_MODEL,
    BY_USER,     /* what the user saves is the new original */
    BY_BASELINE, /* data that the untouched tests write is their output, and no demand */
};

/* `root` is borrowed. It starts with what `file` holds if `resumes`, or else empty. NULL if it
 * resumes and the file is lost. */
struct originals *originals_new(const char *root, const char *file, bool resumes);
void originals_free(struct originals *self);

/* Counts the file at relative `path` as a test whatever its name, from the next update on. */
void originals_include(struct originals *self, const char *path);

/* Puts whatever changed since the last update down to `author`. Returns whether any test file
 * had changed. */
bool originals_update(struct originals *self, const struct stamps *now, enum changed_by author);

bool originals_save(const struct originals *self, GError **error);
void originals_delete_file(const struct originals *self);

/* The caller's struct test_change for each test file that the model had changed by the last update,
 * sorted by path. For a mixed file, `old` is today's file with the original test parts. */
GPtrArray *originals_compare(const struct originals *self);
