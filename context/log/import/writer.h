/* Writes a session log from what a format finds in another agent's file, in the order found.
 *
 * Formats only say what happened. This is where it becomes a history that any provider accepts:
 * turns are numbered, calls get ids of their own and are paired with their results, and everything
 * is redacted. Any text may be NULL, and blank text is ignored. */
#pragma once

#include "context/log/import/import.h"

typedef struct writer writer;

struct writer *writer_new(const struct import_request *request, const char *format);

/* Removes the log, unless writer_finish succeeded. */
void writer_free(struct writer *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(writer, writer_free)

/* False once the log cannot be written, which writer_finish then reports. */
bool writer_is_sound(const struct writer *self);

/* Returns what import_session does, with only the damage that was counted here. */
cJSON *writer_finish(struct writer *self, GError **error);

/* For a record that is JSON, but that the format does not allow. */
void writer_count_damage(struct writer *self);

/* These hold for what follows. `time` is ISO 8601 text or Unix milliseconds. NULL changes nothing,
 * and only the first directory counts. */
void writer_set_time(struct writer *self, const cJSON *time);
void writer_set_directory(struct writer *self, const char *directory);
void writer_set_model(struct writer *self, const char *model);

/* The user's own words. They start a turn, unless the model is in the middle of one. */
void writer_user(struct writer *self, const char *text);

/* The user's words, which the model got in the middle of a turn. */
void writer_steer(struct writer *self, const char *text);

/* Text that the model was given and the user did not type. */
void writer_note(struct writer *self, const char *text);

/* Ends the current step. The calls below add to the next step's reply, in any order, and results
 * may come between them. */
void writer_next_step(struct writer *self);
void writer_text(struct writer *self, const char *text);
void writer_reasoning(struct writer *self, const char *text);

/* `arguments` is an object, or the JSON text of one. Other text becomes {"input": text}. */
void writer_call(struct writer *self, const char *id, const char *name, const cJSON *arguments);

/* Answers the first call of this step that has that id and no result yet. If there is none, the
 * result becomes a note. */
void writer_result(struct writer *self, const char *id, const char *text, bool failed);

/* Adds the images among the parts of a message to the user's message or the result just given. */
void writer_images(struct writer *self, const cJSON *parts);

struct token_usage {
    gint64 input; /* in all, with the two that follow */
    gint64 cached, cache_write, output;
    double cost; /* dollars; 0 if unknown */
};

/* Replaces what was said of this step before. */
void writer_usage(struct writer *self, struct token_usage usage);

/* The user or an error stopped the turn. */
void writer_interrupt(struct writer *self);

/* Names the present point of the conversation. NULL is ignored. */
void writer_mark(struct writer *self, const char *name);
bool writer_has_mark(const struct writer *self, const char *name);

/* False if there is no such mark. */
bool writer_user_spoke_since(const struct writer *self, const char *mark_name);

/* Takes the conversation back to a mark, if that is known and something has happened since. */
void writer_rewind(struct writer *self, const char *mark_name);

struct recorded_compaction {
    const char *summary;    /* without one, nothing is recorded and the model loses nothing */
    const char *ledger;     /* all that took the earlier events' place, if that is more */
    const char *first_kept; /* a mark; if there is none, nothing so far was kept */
    gint64 tokens_before;   /* 0 if unknown */
    bool was_a_reply;       /* the summary may just have been given as this step's reply */
};

void writer_compaction(struct writer *self, struct recorded_compaction compaction);
