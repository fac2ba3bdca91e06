/* A probe only chooses the requests of one test. The predictor says what each must answer, so the
 * same probe serves a requirement that holds, one that was taken back and one that is not yet due,
 * among whatever others. tester.c says which kinds each is for. */
#pragma once

#include "bench/tasks/rest/hard/tester/caller.h"

typedef void probe_function(struct caller *self, const struct requirement *wanted);

/* records.c */
probe_function probe_entity, probe_field, probe_rename, probe_limit, probe_normalize,
    probe_immutable, probe_ordered, probe_required_when, probe_workflow, probe_frozen;

/* relations.c */
probe_function probe_unique, probe_quota, probe_capacity, probe_overlap, probe_sole, probe_gate,
    probe_cascade, probe_set_null, probe_product, probe_total, probe_inherited;

/* queries.c */
probe_function probe_page, probe_filter, probe_range, probe_search, probe_sort, probe_select,
    probe_expand, probe_nested, probe_summary;

/* access.c */
probe_function probe_users, probe_owner, probe_reserved_field, probe_private, probe_lock,
    probe_timestamps, probe_edit_window, probe_rate_limit;

/* operations.c */
probe_function probe_trash, probe_version, probe_history, probe_idempotency, probe_dry_run,
    probe_batch, probe_copy, probe_transfer, probe_persistence, probe_import;
