/* The store's list of checkpoints: JSON lines, of which the first has the format's version. */
#pragma once

#include "feedback/checkpoint/trees.h"

/* Where a session stands: the checkpoints that open and close the last turn still in effect, and
 * the last green one. They are indexes into the journal, or -1. */
struct standing {
    int start, end, green;
};

struct record {
    cJSON *json; /* as checkpoints_list has it, with "tree", "seq" and "restored" */
    gint64 id;
    enum checkpoint_kind kind;
    const char *session;
    struct entry root; /* absent if the checkpoint failed */
};

/* The newest `limit` records, oldest first. */
GArray *journal_load(const struct store *store, guint limit, GError **error);

bool record_is_in_turn(const struct record *record);

#define journal_at(journal, index) (&g_array_index(journal, struct record, index))

/* The index of checkpoint `id`, or -1. */
int journal_find(const GArray *journal, gint64 id);

/* Where `session` stands now. */
struct standing journal_standing(const GArray *journal, const char *session);

/* The members of a new record, without its outcome. */
cJSON *journal_draft(struct history *history, enum checkpoint_kind kind, const char *label);

/* Gives `record` the next id, and appends it. */
bool journal_add(const struct store *store, cJSON *record, GError **error);

bool journal_mark(const struct store *store, gint64 id, bool green, GError **error);

/* Replaces the file with the records from index `first` on. */
bool journal_rewrite(const struct store *store, const GArray *journal, guint first, GError **error);
