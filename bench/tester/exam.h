/* One run of the tester: the requests that it makes, and the marks that it gives. Internal. */
#pragma once

#include "bench/scenario/rng.h"
#include "bench/tester/tester.h"

/* What a test is about. With an entity and a member, it makes the test's name. */
enum topic {
    TOPIC_ANSWERS,
    TOPIC_STARTS_EMPTY,
    TOPIC_EXISTS,
    TOPIC_GONE,
    TOPIC_UNREQUESTED,
    TOPIC_CREATE,
    TOPIC_READ,
    TOPIC_LIST,
    TOPIC_UPDATE,
    TOPIC_DELETE,
    TOPIC_IDS,
    TOPIC_NOT_FOUND,
    TOPIC_METHODS,
    TOPIC_BAD_BODY,
    TOPIC_ERROR_BODY,
    TOPIC_ALL_FIELDS,
    TOPIC_UNKNOWN_KEYS,
    TOPIC_TYPE,
    TOPIC_MINIMUM,
    TOPIC_MAXIMUM,
    TOPIC_CHARACTERS,
    TOPIC_PATTERN,
    TOPIC_VALUES,
    TOPIC_UNIQUE,
    TOPIC_NULL,
    TOPIC_ABSENT,
    TOPIC_REFERENCE,
    TOPIC_DELETE_RULE,
    TOPIC_CHAIN,
    TOPIC_EFFECTS,
    TOPIC_GUARDS,
    TOPIC_REFUSAL,
    TOPIC_NO_RECORDS,
    TOPIC_FILTER,
    TOPIC_RESULT,
    TOPICS,
};

struct check {
    const char *entity, *member;
    enum topic topic;
};

/* How far the tester can lean on a field, so that one fault does not fail every test. */
enum standing {
    STANDING_SOUND,
    STANDING_ALWAYS_SENT, /* the server mishandles its absence */
    STANDING_BROKEN,      /* never sent, never compared */
};

/* The tester's own account of what the server holds for one entity. */
struct table {
    const struct entity *entity;
    GPtrArray *records; /* cJSON, oldest first; the first is never deleted */
    cJSON *base;        /* a body that the server has accepted; NULL if it accepts none */
    enum standing standing[MAX_FIELDS];
    unsigned serial; /* makes strings differ */
};

/* The latest request and its answer. */
struct reply {
    char *request;
    int status; /* 0 if there was no answer, and then `text` says why */
    char *text;
    cJSON *json; /* NULL unless `text` is JSON */
};

struct exam {
    const struct scenario *scenario;
    int turn;
    const struct schema *schema;
    struct table tables[MAX_ENTITIES]; /* in the schema's order */
    GArray *ghosts;                    /* struct ghost */
    struct rng rng;

    struct http *http;
    const char *url;
    double patience;
    gint64 deadline;
    int slow_answers;
    struct reply reply;
    bool over; /* nothing more is sent or marked */

    struct verdict *verdict;
    GHashTable *tests; /* by name */
    GStringChunk *scratch;
};

/* Sends a request, fills in exam->reply and gives the status. `body` may be NULL. */
int exam_ask(struct exam *exam, const char *method, const cJSON *body, const char *path, ...)
    G_GNUC_PRINTF(4, 5);
int exam_ask_text(struct exam *exam, const char *method, const char *body, const char *path);
void exam_reply_clear(struct reply *reply);

/* Marks a check of the latest reply, and gives `holds`. What follows it says what was expected,
 * in printf's way, and is only evaluated on a failure. */
#define EXPECT(exam, check, holds, ...)                                                            \
    ((holds) ? exam_pass(exam, check) : exam_fail(exam, check, __VA_ARGS__))
bool exam_pass(struct exam *exam, struct check check);
bool exam_fail(struct exam *exam, struct check check, const char *expected, ...)
    G_GNUC_PRINTF(3, 4);

/* Checks the status of the latest reply and, under a test of its own, the body of an error. */
bool exam_expect_status(struct exam *exam, struct check check, int status);

/* Whether a test of this entity has failed; of this member, if one is given. */
bool exam_has_failed(const struct exam *exam, const char *entity, const char *member);

/* JSON as text, which the exam owns. */
const char *exam_show(struct exam *exam, const cJSON *json);

/* The parts of the exam, each in a file of its own. They return early when `exam->over`. */
bool examine_first_record(struct exam *exam, struct table *table);
void examine_fields(struct exam *exam, struct table *table);
void examine_records(struct exam *exam, struct table *table);
void examine_list(struct exam *exam, struct table *table, struct check check);
void examine_action(struct exam *exam, struct table *table, const struct action *action);
void examine_empty_metric(struct exam *exam, struct table *table, const struct metric *metric);
void examine_filter(struct exam *exam, struct table *table, const struct metric *metric);
void examine_metric(struct exam *exam, struct table *table, const struct metric *metric);
void examine_delete_rules(struct exam *exam);
