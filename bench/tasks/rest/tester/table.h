/* Creating and changing records on the server, while keeping the tester's copy of them current. */
#pragma once

#include "bench/tasks/rest/tester/test_run.h"

struct table *table_named(struct test_run *run, const char *entity);

/* True for NULL, so that the optional parts of an action or a metric need no branch. */
bool table_can_use(const struct table *table, const char *field);

int record_id(const cJSON *record);

/* A body with the fields that must be sent, or with every usable one and no null. */
cJSON *table_least_body(struct test_run *run, struct table *table);
cJSON *table_full_body(struct test_run *run, struct table *table);

/* The record that `body` should make of `old`, or should create if `old` is NULL. */
cJSON *table_predict(const struct table *table, const cJSON *old, const cJSON *body);

/* Whether `got` has the id and the usable fields of `expected`. Fails a test for each extra key. */
bool table_agrees(struct test_run *run, const struct table *table, const cJSON *expected,
                  const cJSON *got);

/* Fails the test of a key that the server knows and should not. */
void table_reject_key(struct test_run *run, const struct table *table, const char *key);

/* Checks that the latest reply is a 200 with this record. */
bool table_expect_record(struct test_run *run, const struct table *table, struct check check,
                         const cJSON *record);

/* Each sends one request and records no check. The first returns the record, which the table owns,
 * or NULL; the second, whether the update went as predicted. The tester's copy follows the
 * server. */
cJSON *table_try_create(struct test_run *run, struct table *table, const cJSON *body);
bool table_try_update(struct test_run *run, struct table *table, cJSON *record, const cJSON *body);

/* The same, as preparation for `check`. If they fail, so does `check`, unless an earlier failure
 * explains it. They take `body`. */
cJSON *table_create_take(struct test_run *run, struct table *table, struct check check,
                         cJSON *body);
bool table_update_take(struct test_run *run, struct table *table, struct check check, cJSON *record,
                       cJSON *body);

/* Checks that deleting it gives 204, and if so frees `record`. */
bool table_delete(struct test_run *run, struct table *table, struct check check, cJSON *record);

/* After a write that should have been refused: deletes the new record, or copies the update. */
void table_undo_create(struct test_run *run, const struct table *table);
void table_adopt_update(const struct test_run *run, cJSON *record);

/* "201, an id and {...}" or "200 {...}", for the message of a failure. */
const char *table_show_prediction(struct test_run *run, const struct table *table, const cJSON *old,
                                  const cJSON *body);
