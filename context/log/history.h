/* A session's events: the log on disk, and in memory the part of it that the model still sees.
 *
 * Events are JSON objects with a "type"; docs/reference/formats.md lists them. Whatever happens in
 * a session is recorded or announced here, and a front end only renders these events. */
#pragma once

#include "base/json.h"

typedef struct history history;

typedef void history_listener(const cJSON *event, void *data);

/* A new session in `directory`. Its file appears with its first event. */
struct history *history_new(const char *directory);

/* The same with its log at `path`, whose name gives its id. */
struct history *history_new_at(const char *path, const char *directory);

/* A session that is never written to disk. */
struct history *history_new_in_memory(void);

/* Opens the log at `path`. A writer holds its lock until history_free, and is refused with
 * ERROR_DENIED while another process does. What a reader records stays in memory. */
struct history *history_open(const char *path, bool writer, GError **error);

void history_free(struct history *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(history, history_free)

const char *history_id(const struct history *self);
const char *history_path(const struct history *self);

/* A private folder for this session's other files, such as whole outputs. The caller makes it. */
const char *history_folder(const struct history *self);

/* Sets the only listener, which is called with each event that is recorded or announced. */
void history_listen(struct history *self, history_listener *listener, void *data);

/* Both take `fields`, which may be NULL. history_record appends an event to the log and returns
 * its sequence number; history_announce only tells the listener. */
gint64 history_record(struct history *self, const char *type, cJSON *fields);
void history_announce(struct history *self, const char *type, cJSON *fields);

/* Records a note for the model from `source`, such as "tests". */
void history_note(struct history *self, const char *source, const char *text);

/* Announces a line for the user alone. */
void history_notice(struct history *self, const char *format, ...) G_GNUC_PRINTF(2, 3);
void history_warn(struct history *self, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Announces what the session is waiting for, until the next event. */
void history_activity(struct history *self, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Events that could not be written, as on a full disk, wait in memory. This writes them. */
bool history_flush(struct history *self, GError **error);

/* Like history_flush, and also waits until the data is on the disk. */
bool history_sync(struct history *self, GError **error);

/* How many stretches of the log were found unreadable, and skipped. */
int history_damage(const struct history *self);

/* Small values that survive compaction, rewinds and restarts. Setting takes `value` and logs it if
 * it changed; NULL removes it. The value that is returned is borrowed until the next set. */
const cJSON *history_state(struct history *self, const char *key);
void history_set_state(struct history *self, const char *key, cJSON *value);

/* The user, note, reply, call, result and image_mask events that make the view, oldest first.
 * Borrowed until the next of them, or a compaction or a rewind, is recorded. */
const GPtrArray *history_events(const struct history *self);

/* The number of the last reply among those, or 0. */
gint64 history_last_reply(const struct history *self);

/* The compaction and the setup in force, or NULL. */
const cJSON *history_compaction(const struct history *self);
const cJSON *history_setup(const struct history *self);

/* The next request. Borrowed until the next event is recorded. */
const struct view *history_view(struct history *self);

/* The last event's number, and the number of turns so far. */
gint64 history_last(const struct history *self);
int history_turns(const struct history *self);

/* Takes the conversation back to just after event `seq`. Nothing leaves the log. */
void history_rewind(struct history *self, gint64 seq);

/* Reading the log itself. A visitor borrows each event, and returns false to stop. */
enum scan_flags { SCAN_BACKWARD = 1, SCAN_REWOUND = 2 /* also what a rewind took back */ };
typedef bool history_visitor(const cJSON *event, void *data);

/* Visits the events of one type, or all if `type` is NULL. The others are not parsed. */
void history_scan(struct history *self, const char *type, enum scan_flags flags,
                  history_visitor *visit, void *data);

/* The caller's copy of one event, or NULL. */
cJSON *history_fetch(struct history *self, gint64 seq);

gint64 event_seq(const cJSON *event);
bool event_is(const cJSON *event, const char *type);

/* Whether it is a message of the user's, and no steering. */
bool event_starts_turn(const cJSON *event);

/* The size of its text and its calls. */
size_t event_bytes(const cJSON *event);
