/* The results of one run, a file of JSON lines that only grows.
 * docs/bench/benchmark-scores.md describes the format. */
#pragma once

#include "bench/runner/traffic.h"

enum { RECORD_FORMAT = 1 };
#define RECORD_NAME "results.jsonl"

/* The paths of the results in `folder` and up to `depth` folders below it, in order. */
GPtrArray *record_find_all(const char *folder, int depth);

/* Its lines, as an array whose first item is the header; empty if no line is whole yet.
 * A last line that was cut short is ignored, and the header comes as amended by later lines. */
cJSON *record_read(const char *path, GError **error);

/* Opens and locks the file for appending, and removes a line that was cut short.
 * Returns -1 on failure. */
int record_open(const char *path, GError **error);

/* Appends an array of lines, in one write. */
bool record_append(int fd, const cJSON *lines, GError **error);

/* The time now, as a line gives it. */
cJSON *record_time(void);

/* Whether the line tells of an attempt, or of a replacement of the work by the reference. */
bool record_is_work(const cJSON *line);

/* How far a run has got. */
struct progress {
    int turn, attempt; /* what comes next */
    int restarts;      /* in this turn so far */
    int passed;        /* turns */
    int backup_label;  /* of the backup made before what comes next */
    struct last_request last_request;
    bool launched;  /* this arm's agent has made an attempt; shared turns do not count */
    bool half_done; /* an attempt was paused and not rolled back, as by release 0.1.0 */
    bool replaced;  /* the agent has yet to hear that the reference replaced its work */
    bool contacted; /* the agent has reached its model, and so has a session to go on with */
    bool ended;
};

void progress_advance(struct progress *progress, const cJSON *line);
