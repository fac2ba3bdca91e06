/* Which files say what the tests demand, judged by the conventions of the common runners. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum file_role {
    ROLE_CODE,
    ROLE_TEST,  /* a test, a fixture, a snapshot, or a runner's own config */
    ROLE_MIXED, /* may hold some of that among other things, as a Makefile or Rust source does */
};

/* `path` is relative to the project, with no "..". */
enum file_role file_role(const char *path);

/* Whether a folder of that name holds tests. */
bool is_test_folder(const char *name);

/* For a file of ROLE_MIXED: whether `text` has any part that belongs to the tests. */
bool has_test_parts(const char *path, const char *text);

/* The caller's copy of `text` with those parts as `original` had them; NULL if none differs. */
char *with_test_parts_of(const char *path, const char *text, const char *original);
