/* A session's events as styled lines, with no I/O: those that are final, and those that show the
 * work in progress. */
#pragma once

#include "agent/api.h"
#include "agent/ui/terminal/render/markdown.h"

enum block { BLOCK_NONE, BLOCK_USER, BLOCK_REPLY, BLOCK_STEP, BLOCK_OTHER };

struct transcript {
    GString *out;    /* final lines, for the owner to take */
    int width;       /* set by the owner */
    enum block last; /* a blank line divides blocks of different kinds */

    struct markdown markdown;
    bool streaming;    /* the reply has come as deltas */
    char *activity;    /* what is being waited for, or NULL */
    cJSON *call;       /* the one that is running, or NULL */
    GString *progress; /* the end of its output, or of the model's reasoning */
    cJSON *planned;    /* the calls of the last reply */
    cJSON *begun;      /* the events of those that have begun, by id */
    cJSON *subagents;  /* the latest progress of each that is running, by id */
    cJSON *last_call, *last_result;
    bool tests_red;
    char *test_command, *failures; /* as last shown, so as not to say them again */
};

void transcript_init(struct transcript *self);
void transcript_clear(struct transcript *self);

void transcript_render(struct transcript *self, const cJSON *event);

/* Adds the last few turns of a session that is taken up again. */
void transcript_replay(struct transcript *self, struct session *session);

/* These add what the user typed, a warning, and styled lines from elsewhere. */
void transcript_echo(struct transcript *self, const char *text);
void transcript_warn(struct transcript *self, const char *text);
void transcript_add(struct transcript *self, enum block block, const char *lines);

/* Forgets the work in progress, and its output so far. */
void transcript_end_work(struct transcript *self);

/* Adds the whole of the last result. */
void transcript_expand(struct transcript *self);

/* Appends the unfinished reply, and a line about work that began `milliseconds` ago. */
void transcript_draw_work(const struct transcript *self, GString *frame, gint64 milliseconds,
                          bool stopping);
