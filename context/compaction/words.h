/* The user's earlier messages in the ledger. They stay word for word while there is room. When
 * there is not, pasted bulk and repeats leave first, then what a summariser has marked as finished
 * or retired. Anything else leaves last, and the user is told which. */
#pragma once

#include "context/log/history.h"

typedef struct words words;

/* Borrows `messages`, which are "user" events, oldest first. */
struct words *words_new(const GPtrArray *messages);
void words_free(struct words *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(words, words_free)

struct words_request {
    gint64 end;            /* only the messages before this event */
    const cJSON *rules;    /* see rules.h */
    gint64 listed_after;   /* the rules from later events than this are shown elsewhere too */
    const cJSON *unpinned; /* [{"text", "seq"}]: never shown again */
    const cJSON *finished; /* [[seq, start, end]]: bytes of messages */
    size_t budget;         /* bytes; past it, what is pasted, repeated or spent leaves */
    size_t limit;          /* past this, so does the rest */
};

/* The caller's text of the messages, as far as they fit. */
char *words_write(struct words *self, const struct words_request *request);

/* What the last words_write left out, as the caller's [[turn, bytes]]. The bytes are those that
 * left with no evidence that they were spent, so they may be 0. */
cJSON *words_left_out(const struct words *self);

/* Tells the user what the last words_write left out, beyond the earlier list `known`. */
void words_tell_user(const struct words *self, const cJSON *known, struct history *history);

/* The turns in such a list that lost words with no evidence, as in "1-4, 7", or NULL. */
char *words_lost_turns(const cJSON *left_out);

/* If the last words_write was short of room: the caller's [{"text", "turn", "seq", "start", "end"}]
 * of the sentences that a summariser might mark as finished, in at most `bytes`. It goes round the
 * messages, starting at the event `*cursor`, which it moves on. It passes over what is still out of
 * the turns in the earlier list `known`: the words that withdrew it may be out too, and a
 * summariser that saw it alone would bring it back as a rule. */
cJSON *words_to_examine(const struct words *self, const cJSON *known, gint64 *cursor, size_t bytes);

/* Adds one of those sentences to a list for words_request.finished. */
void words_mark_finished(cJSON *finished, const cJSON *sentence);
