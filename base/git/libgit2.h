/* libgit2, which is loaded and initialised on first use (base/library.h). Write git_tree_free(tree)
 * as libgit2()->tree_free(tree), and list any new function here. */
#pragma once

#include <git2.h>

// clang-format off
#define LIBGIT2_FUNCTIONS(EACH) \
    EACH(buf_dispose) EACH(config_delete_multivar) EACH(config_foreach) EACH(config_free) \
    EACH(config_open_ondisk) EACH(config_set_multivar) EACH(diff_buffers) EACH(diff_free) \
    EACH(diff_get_delta) EACH(diff_num_deltas) EACH(diff_status_char) EACH(diff_tree_to_tree) \
    EACH(error_last) EACH(libgit2_init) EACH(libgit2_opts) EACH(merge_file) \
    EACH(merge_file_result_free) EACH(odb_backend_loose) EACH(odb_free) EACH(odb_object_data) \
    EACH(odb_object_free) EACH(odb_object_size) EACH(odb_object_type) EACH(odb_open) \
    EACH(odb_read) EACH(odb_read_header) EACH(patch_free) EACH(patch_from_diff) \
    EACH(patch_get_delta) EACH(patch_line_stats) EACH(patch_to_buf) EACH(repository_free) \
    EACH(repository_wrap_odb) EACH(tree_entry_byindex) EACH(tree_entry_byname) \
    EACH(tree_entry_filemode_raw) EACH(tree_entry_id) EACH(tree_entry_name) EACH(tree_entrycount) \
    EACH(tree_free) EACH(tree_lookup)
// clang-format on

struct libgit2 {
#define DECLARE(name) __typeof__(git_##name) *(name);
    LIBGIT2_FUNCTIONS(DECLARE)
#undef DECLARE
};

const struct libgit2 *libgit2(void);
